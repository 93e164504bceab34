"""An annotation tool's export has one row for an item, with a list of annotations. Each curator's become a row."""

from collections import defaultdict
from dataclasses import replace
from typing import Any

import polars as pl

from audit.common.names import Names
from audit.inputs.nested import as_nested, first_step, follow_path, is_withdrawn
from audit.readers.json_document import json_text
from audit.readers.table import Table, from_frame


def row_per_curator(table: Table, path: str) -> Table:
    """The table with a row for each curator that `path` leads to, and a column of that name. Others stay as is."""
    step = None if path in Names(table.header) else first_step(table.header, path)
    if step is None:
        return table
    at, rest = step
    cells = table.read(range(len(table.header)))
    parts = [(row, *part) for row, cell in enumerate(cells[at].to_list()) for part in _by_curator(cell, rest)]
    if all(curator is None for _, curator, _ in parts):
        return table
    rows, curators, own = zip(*parts, strict=True)
    columns = [cells[each].gather(rows) for each in range(len(table.header))]
    columns[at] = pl.Series(list(map(json_text, own)), dtype=pl.String)
    frame = pl.DataFrame({str(each): column for each, column in enumerate([*columns, pl.Series(curators)])})
    split = from_frame(table.name, [*table.header, path], frame)
    fields = {name: getattr(split, name) for name in ("header", "dtypes", "rows", "scan", "made_columns")}
    return replace(table, **fields, files=[(table.files[0][0], frame.height)])


def _by_curator(value: Any, path: str) -> list[tuple[str | None, Any]]:
    """Each curator, with the value less the others' records. The first list on the path holds those."""
    value = as_nested(value)
    if isinstance(value, dict) and (step := first_step(keys := list(value), path)):
        key = keys[step[0]]
        rest = step[1]
        return [(curator, value | {key: own}) for curator, own in _by_curator(value[key], rest)]
    if not isinstance(value, list):
        return [(None if path else json_text(value), value)]
    records: dict[str | None, list[Any]] = defaultdict(list)
    for record in (record for record in value if not is_withdrawn(record)):
        records[json_text(follow_path(record, path))].append(record)
    return list(records.items()) or [(None, value)]
