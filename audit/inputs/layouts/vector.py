"""The vector layout: one cell holds a score, or a yes or no, for each label."""

from collections import defaultdict

import polars as pl

from audit.common.errors import AuditError
from audit.common.names import Names
from audit.common.wording import count, quote
from audit.inputs.chunks import ChunkParser
from audit.inputs.layouts.protocol import Layout
from audit.inputs.options import ParseOptions
from audit.inputs.vectors import read_vectors
from audit.readers.table import Table


class VectorLayout(Layout):
    """A row for each item. `names`, the file's metadata or `labels` says which label each place stands for."""

    is_dense = True
    column_keys = ("vector",)
    takes_lists = True

    def find_labels(self, table: Table, options: ParseOptions, taken: set[int]) -> dict[str, list[int]]:
        at = Names(table.header).find(options.source.vector or "")
        return {} if at is None else {options.aliases[name]: [at] for name in _places(table, at, options)}

    def parse(self, parser: ChunkParser) -> dict[str, pl.Series]:
        at = parser.columns.named["vector"]
        options = parser.options
        vectors = read_vectors(parser.cells[at])
        names = _places(parser.table, at, options)
        is_sound = vectors.has_size(len(names))
        detail = f"without a value for each of the {count(len(names), 'label')}"
        fix = f"Correct that, or name every place, in order, in [{options.section}] names."
        parser.note_fault(at, ~is_sound, "vector", detail, fix)
        if not is_sound.all():
            return {}
        slots = Names(options.slots)
        by_slot = defaultdict[int, dict[str, pl.Series]](dict)
        for name, column in zip(names, vectors.columns(len(names)), strict=True):
            by_slot[slots.matches(options.aliases[name])[0]][name] = column
        return {str(slot): parser.parse_label(slots.names[slot], columns) for slot, columns in by_slot.items()}


def _places(table: Table, at: int, options: ParseOptions) -> list[str]:
    names = options.source.names or table.class_names.get(table.header[at]) or options.labels
    if not names:
        raise AuditError(
            f"Nothing says which label each place of {quote(table.header[at])} in {table.name} stands for. "
            f"List them, in order, in [{options.section}] names."
        )
    return list(names)
