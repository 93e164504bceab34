"""What a layout must say and do. The engine knows a layout by this alone."""

from collections.abc import Sequence
from typing import Protocol

import polars as pl

from audit.config.schema import Config
from audit.inputs.chunks import Chunk, ChunkParser
from audit.inputs.options import ParseOptions
from audit.readers.table import Table


class Layout(Protocol):
    """One way in which a table holds labels. A layout subclasses this for the defaults."""

    is_dense: bool = False
    """Whether `parse` gives a column for each slot, named by its number. If not, it gives `names`, and `values`
    unless each name is a yes."""
    has_row_per_label: bool = False
    """Whether a row is one pair of an item and a label. If not, `names` and `values` are lists."""
    column_keys: tuple[str, ...] = ()
    """The config's keys that name its columns."""
    takes_lists: bool = False
    """Whether those columns may hold lists or records."""

    def label_paths(self, table: Table, options: ParseOptions) -> list[str]:
        """The dotted paths to a dense layout's candidate labels, if they lie within records."""
        return []

    def find_labels(self, table: Table, options: ParseOptions, taken: set[int]) -> dict[str, list[int]]:
        """The candidate labels of a dense layout, each with the positions of its columns, less those `taken`."""
        return {}

    def prepare(self, options: ParseOptions, chunks: Sequence[Chunk]) -> ParseOptions:
        """Settles whatever must hold for the whole input before any chunk is parsed."""
        return options

    def parse(self, parser: ChunkParser) -> dict[str, pl.Series]:
        """The frame's columns of labels. What their cells hold is noted in `parser.cell_stats`."""
        return {}

    def parse_unreviewed(self, parser: ChunkParser) -> dict[str, pl.Series | pl.Expr]:
        """What the frame keeps of the labels in rows that are marked as not reviewed."""
        return {}

    def column_problems(self, config: Config, options: ParseOptions, chunks: Sequence[Chunk]) -> list[str]:
        """What is wrong with the columns that it takes for labels, or leaves to other uses."""
        return []

    def name_problems(self, name: str, options: ParseOptions, found: list[str], labels: list[str]) -> list[str]:
        """What is wrong with the names `found` in the input, now that the audit's `labels` are known."""
        return []
