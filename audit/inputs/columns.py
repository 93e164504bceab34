"""Which column of a table serves which purpose."""

import polars as pl

from audit.common.errors import AuditError, Problems
from audit.common.names import Names
from audit.common.wording import quote, suggestion
from audit.inputs.chunks import ColumnPositions
from audit.inputs.layouts.registry import layout_columns, layout_of
from audit.inputs.nested import paths_in
from audit.inputs.options import ParseOptions
from audit.readers.header import is_index
from audit.readers.table import Table


def find_columns(table: Table, options: ParseOptions) -> ColumnPositions:
    """Finds the id, the named columns and the labels. Raises one error with all that are missing or ambiguous."""
    header = Names(table.header)
    problems = Problems()
    layout = layout_of(options)
    key = []
    named = {}
    for name in options.key:
        with problems.gathering():
            row_names = _row_names(table) if len(options.key) == 1 and name not in header else None
            key.append(_find(table, header, name, options.section, "id") if row_names is None else row_names)
    for purpose, name in layout_columns(options.source).items():
        with problems.gathering():
            named[purpose] = _find(table, header, name, options.section, purpose)
    for purpose, name in options.extras.items():
        with problems.gathering():
            if name in header:
                named[purpose] = _find(table, header, name, options.section, purpose)
    where = {}
    for name, values in options.source.where.items():
        with problems.gathering():
            where[_find(table, header, name, options.section, "where")] = values
    plain = [at for purpose, at in named.items() if not (layout.takes_lists and purpose in layout.column_keys)]
    for at in [*key, *plain]:
        if table.dtypes[at].is_nested():
            problems.append(f"In {table.name}, {quote(table.header[at])} holds lists or records. Give it plain values.")
    labels: dict[str, list[int]] = {}
    with problems.gathering():
        # A label that `labels` lists may describe items too.
        taken = {*key, *where, *(at for purpose, at in named.items() if not purpose.startswith(("slice", "explained")))}
        labels = layout.find_labels(table, options, taken)
    problems.raise_any()
    return ColumnPositions(key, named, labels, where)


def _find(table: Table, header: Names, name: str, section: str, key: str) -> int:
    found = header.matches(name)
    if len(found) > 1:
        raise AuditError(f"{table.name} has {len(found)} columns called {quote(name)}. Rename or drop all but one.")
    if found:
        return found[0]
    hint = f"{suggestion(name, [*table.header, *paths_in(table)])} Set it as [{section}] {key}"
    if key == "id":
        index = next((column for column in table.header if is_index(column)), None)
        hint += "" if index is None else f" ({quote(index)} for the unnamed index)"
        hint += ", or set id = false to match rows by position"
    elif table.is_text and not table.omits_nulls:
        hint += f", or name the columns in [{section}] header if the file has no header"
    raise AuditError(f"{table.name} has no column {quote(name)}. {hint}.")


def _row_names(table: Table) -> int | None:
    """An unnamed index of text is surely the id. One of numbers may only count the rows."""
    at = next((at for at, name in enumerate(table.header) if is_index(name)), None)
    if at is None or table.dtypes[at] != pl.String:
        return None
    return at if table.read([at], rows=1000)[at].str.contains(r"[^\s0-9.]").any() else None
