"""The wide layout: a column for each label."""

from collections import Counter, defaultdict
from collections.abc import Sequence

import polars as pl

from audit.common.errors import AuditError
from audit.common.names import Names, label_in
from audit.common.wording import quote, quoted
from audit.config.schema import Config
from audit.inputs.chunks import Chunk, ChunkParser
from audit.inputs.layouts.protocol import Layout
from audit.inputs.nested import paths_in
from audit.inputs.options import ParseOptions
from audit.inputs.values import parse_numbers
from audit.model.terms import REVIEWED_COLUMN
from audit.readers.header import is_index
from audit.readers.table import Table


class WideLayout(Layout):
    """A row for each item, and a score or an answer in each label's column."""

    is_dense = True

    def label_paths(self, table: Table, options: ParseOptions) -> list[str]:
        pattern = options.source.columns
        is_path = "." in pattern and not any(label_in(column, pattern) for column in table.header)
        return [path for path in paths_in(table, everywhere=True) if label_in(path, pattern)] if is_path else []

    def find_labels(self, table: Table, options: ParseOptions, taken: set[int]) -> dict[str, list[int]]:
        pattern = options.source.columns
        other_uses = Names(options.other_uses)
        found = [
            (label, at)
            for at, column in enumerate(table.header)
            if at not in taken and at not in table.virtual_columns and not is_index(column) and column not in other_uses
            if not (options.other_pattern and label_in(column, options.other_pattern))
            if (label := label_in(column, pattern))
        ]
        repeated = [label for label, times in Counter(label for label, _ in found).items() if times > 1]
        if repeated:
            raise AuditError(f"{table.name} has more than one column called {quoted(repeated)}. Rename or drop one.")
        if not found and pattern != "{label}":
            raise AuditError(
                f"No column of {table.name} fits [{options.section}] columns = {quote(pattern)}. "
                f"Its columns are {quoted(table.header, 12)}."
            )
        merged = defaultdict(list)
        for label, at in found:
            merged[options.aliases[label]].append(at)
        return merged

    def parse(self, parser: ChunkParser) -> dict[str, pl.Series]:
        header = parser.table.header
        labels = parser.columns.labels
        return {
            str(slot): parser.parse_label(name, {header[at]: parser.cells.pop(at) for at in labels[name]})
            for slot, name in enumerate(parser.options.slots)
            if name in labels
        }

    def column_problems(self, config: Config, options: ParseOptions, chunks: Sequence[Chunk]) -> list[str]:
        """A column with another use is no label, and a label must not drop out of the audit that way unnoticed."""
        table = chunks[0].table
        if options.section != "predictions" or config.labels or options.source.columns != "{label}":
            return []
        return [
            f"In {table.name}, {quote(name)} looks like a label's scores, but that name has another use. "
            "List the labels to audit in `labels`, with it or without."
            for name in (*config.items.sliced, *config.items.explained, config.truth.reviewed or REVIEWED_COLUMN)
            if (at := Names(table.header).find(name)) is not None and _has_fractions(table, at)
        ]


def _has_fractions(table: Table, at: int) -> bool:
    values = parse_numbers(table.read([at], rows=1000)[at], table.decimal)
    return bool(((values > 0) & (values < 1)).any())
