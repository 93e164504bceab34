"""One input, opened: its tables, their columns, and the chunks in which it will be read."""

from dataclasses import dataclass, replace

import polars as pl

from audit.common import limits
from audit.common.errors import AuditError, Problems
from audit.common.names import Names
from audit.common.wording import quote, quoted
from audit.inputs.chunks import Chunk, ChunkParser
from audit.inputs.columns import find_columns
from audit.inputs.layouts.protocol import Layout
from audit.inputs.layouts.registry import layout_columns, layout_of
from audit.inputs.nested import with_paths
from audit.inputs.options import ParseOptions
from audit.model.terms import Role
from audit.readers.file import explaining_errors
from audit.readers.opened import OpenedFiles
from audit.readers.table import Table

_CHUNK_CELLS = 128_000_000


@dataclass(frozen=True)
class Input:
    """The predictions, the truth or another input, opened and cut into chunks."""

    role: Role
    name: str
    options: ParseOptions
    opened: OpenedFiles
    chunks: list[Chunk]

    @property
    def rows(self) -> int:
        return sum(chunk.rows for chunk in self.chunks)

    @property
    def layout(self) -> Layout:
        return layout_of(self.options)

    def distinct_ids(self) -> pl.Series:
        """Reads the ids alone."""
        chunks = (replace(chunk, columns=replace(chunk.columns, named={}, labels={})) for chunk in self.chunks)
        return pl.concat(ChunkParser(chunk, self.options).ids for chunk in chunks).drop_nulls().unique()

    def has(self, purpose: str) -> bool:
        """Whether any of its tables has the column for a purpose, such as `weight`."""
        return any(purpose in chunk.columns.named for chunk in self.chunks)


def arrange(
    role: Role, name: str, opened: OpenedFiles, options: ParseOptions, chunk_rows: int, file_column: str | None
) -> Input:
    """Finds the columns of an input's tables, and cuts their rows into chunks."""
    problems = Problems()
    slots = Names()
    layout = layout_of(options)
    tables = [with_file_columns(table, file_column) for table in opened.tables]
    paths = [*options.key, *layout_columns(options.source).values(), *options.extras.values(), *options.source.where]
    tables = with_paths(tables, [*paths, *(path for table in tables for path in layout.label_paths(table, options))])
    chunks: list[Chunk] = []
    for table in tables:
        with problems.gathering(), explaining_errors(table.files[0][0]):
            columns = find_columns(table, options)
            columns = replace(columns, labels=_by_slot(columns.labels, slots))
            step = max(1, min(chunk_rows, _CHUNK_CELLS // max(1, len(columns.labels))))
            for first in range(0, table.rows, step):
                span = min(step, table.rows - first)
                before = chunks[-1].rows_before + chunks[-1].rows if chunks else 0
                chunk = Chunk(table, columns, first, span, span, before)
                if columns.where:
                    chunk = replace(chunk, rows=len(chunk.column(next(iter(columns.where)))))
                chunks += [chunk] if chunk.rows else []
    problems.raise_any()
    if not chunks:
        raise AuditError(_no_rows_problem(name, tables, options))
    if len(slots.names) > limits.LABELS:
        raise AuditError(f"{name} has more than {limits.LABELS:,} label columns, which is the limit. Drop some.")
    return Input(role, name, layout.prepare(replace(options, slots=slots.names), chunks), opened, chunks)


def without_outer_empty_rows(table: Table, keep_if_ambiguous: bool) -> Table:
    """Drops the empty rows above and below a table without ids, if it has another way to say no.

    An empty row may be an item with no marks, and to drop one in the middle would shift the rest.
    """
    if not table.is_text or not table.rows or keep_if_ambiguous:
        return table
    cells = pl.DataFrame({str(at): column for at, column in table.read(range(len(table.header))).items()})
    text = pl.all().cast(pl.String).str.strip_chars().fill_null("")
    filled = cells.select(pl.any_horizontal(text != "")).to_series().arg_true()
    says_no = text.str.contains(r"(?i)^([0-9.,]*0[0-9.,%e-]*|false|no?|\[.*\])$")
    if len(filled) == table.rows or not cells.select(pl.any_horizontal(says_no).any()).item():
        return table
    kept = cells[filled[0] : filled[-1] + 1]
    return table.holding(table.header, kept)


def with_file_columns(table: Table, file_column: str | None) -> Table:
    """Adds the `key=value` folders, and the name of each row's file, unless the table has such columns."""
    values = [(({file_column: file.stem} if file_column else {}) | file.partitions, rows) for file, rows in table.files]
    header = Names(table.header)
    for name in (name for name in values[0][0] if name not in header):
        table = table.with_texts(name, [(own[name], rows) for own, rows in values], is_virtual=True)
    return table


def _no_rows_problem(name: str, tables: list[Table], options: ParseOptions) -> str:
    table = next((table for table in tables if table.rows), None)
    if table is None:
        return f"{name} has no rows. Check that it is the right file, and that it was written in full."
    cells = table.read(find_columns(table, options).where, rows=100_000)
    found = (
        f"{quote(table.header[at])} holds {quoted(each.unique(maintain_order=True), 8)}" for at, each in cells.items()
    )
    return f"No row of {name} fits [{options.section}] where: {'; '.join(found)}. Correct `where`."


def _by_slot(labels: dict[str, list[int]], slots: Names) -> dict[str, list[int]]:
    """Spells a table's labels as the input's earlier tables did."""
    known = slots.pair_with(Names(labels))
    respelled = {known.get(label, label): at for label, at in labels.items()}
    for label in labels:
        if label not in known:
            slots.add(label)
    return respelled
