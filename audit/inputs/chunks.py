"""A chunk of an input's rows, and the parser with which every layout reads its cells."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import zip_longest

import numpy as np
import polars as pl

from audit.common import limits
from audit.common.arrays import Ints, Mask
from audit.common.errors import AuditError
from audit.common.names import fold, label_in
from audit.common.spreadsheet import unescape
from audit.config.schema import TruthSection, Words
from audit.inputs import ids
from audit.inputs.cell_stats import (
    EXAMPLES,
    ROWS_FOR_EXAMPLES,
    CellFault,
    CellKind,
    CellStats,
    Occurrences,
    distinct_examples,
)
from audit.inputs.list_text import parse_list
from audit.inputs.options import ParseOptions
from audit.inputs.values import ParsedColumn, count_of, merge_values, parse_scores, parse_truth
from audit.readers.file import File, explaining_errors
from audit.readers.json_document import json_text
from audit.readers.table import Table

_NEEDS_EXAMPLES = (CellKind.BLANK, CellKind.NUMBER, CellKind.INFINITE, CellKind.TEXT, CellKind.WORD, CellKind.OUTSIDE)


@dataclass(frozen=True)
class ColumnPositions:
    """Where a table has the columns that are read."""

    key: list[int]
    named: dict[str, int]  # `tags`, `label`, `value` and the extras that the table has
    labels: dict[str, list[int]]  # the columns of a dense table that may be labels; several where aliases merge them
    where: dict[int, list[str]]  # the values that a row must have in order to be read

    @property
    def of_labels(self) -> list[int]:
        """The columns of all labels."""
        return [at for own in self.labels.values() for at in own]


@dataclass(frozen=True)
class Chunk:
    """Consecutive rows of one table, which one job parses."""

    table: Table
    columns: ColumnPositions
    first: int
    span: int  # how many of the table's rows it covers
    rows: int  # how many of those `where` keeps
    rows_before: int  # in the whole input

    @property
    def file(self) -> File:
        """The file that it comes from, or the first of them."""
        return self.table.files[0][0]

    def read(self, positions: Sequence[int]) -> dict[int, pl.Series]:
        """The chunk's rows of these columns."""
        with explaining_errors(self.file):
            cells = self.table.read([*positions, *self.columns.where], self.first, self.span)
            if not self.columns.where:
                return cells
            is_kept = pl.DataFrame({str(at): is_among(cells[at], values) for at, values in self.columns.where.items()})
            is_kept = is_kept.select(pl.all_horizontal(pl.all()))
            return {at: cells[at].filter(is_kept.to_series()) for at in positions}

    def column(self, at: int) -> pl.Series:
        """The chunk's rows of one column."""
        return self.read([at])[at]


class ChunkParser:
    """Holds a chunk's cells and ids while they are parsed, and gathers the `CellStats` of what is found."""

    def __init__(self, chunk: Chunk, options: ParseOptions) -> None:
        self.chunk = chunk
        self.options = options
        self.table = chunk.table
        self.columns = chunk.columns
        self.cell_stats = CellStats()
        self.cells = chunk.read([*self.columns.key, *self.columns.named.values(), *self.columns.of_labels])
        self.ids = self._read_ids()

    def keep(self, rows: pl.Series) -> None:
        """Drops the other rows."""
        self.ids = self.ids.filter(rows)
        self.cells = {at: column.filter(rows) for at, column in self.cells.items()}

    def text(self, at: int) -> pl.Series:
        """A column as ids are spelled, without the marks that a sample's sheet adds."""
        text = ids.id_text(self.cells[at], self.table.is_text)
        return unescape(text) if self.table.is_escaped else text

    def occurrences(self, mask: Mask, written: pl.Series | None = None) -> Occurrences:
        """How many rows are in the mask, with some of their ids and of the cells `written`."""
        return Occurrences.among(mask, self.ids, self.table.name, written)

    def note_fault(
        self, at: int, mask: Mask, noun: str, detail: str, fix: str, may_be_failed_call: bool = False
    ) -> None:
        """Records a fault of one column's cells, which will stop the audit."""
        fault = CellFault(self.table.header[at], noun, detail, fix, may_be_failed_call)
        self.cell_stats.fault(fault, self.occurrences(mask, self.cells[at]))

    def label_of(self, name: str) -> str | None:
        """The label that a name in a cell stands for, by the pattern, `names` and the aliases. None if it is unfit."""
        names = self.options.source.names or ()
        label = label_in(name, self.options.source.columns)
        if label is not None and label.strip().isdecimal() and int(label[:20]) < len(names):
            label = names[int(label)]
        return None if label is None else self.options.aliases[label]

    def count_names(self, written: pl.Series, typed: Collection[str] = ()) -> dict[str, str]:
        """Records how often each label is named, and returns the names that stand for another, or for none as ""."""
        counts = written.alias("name").drop_nulls().value_counts()
        source = self.options.source
        stats = self.cell_stats
        respelled = {}
        if counts.height > 2 * limits.LABELS and source.columns == "{label}":
            raise too_many_labels(self.table.name)
        for name, times in counts.iter_rows():
            if (label := self.label_of(name)) is None:
                stats.unfit_names = sorted({name, *stats.unfit_names})[:EXAMPLES]
                label = ""
            stats.names[label] += times
            if self.options.aliases:
                stats.written_as.add((label, fold(name)))
            if name in typed:
                stats.typed_names.add(label)
            if label != name:
                respelled[name] = label
        return respelled

    def parse_label(self, name: str, columns: Mapping[str, pl.Series]) -> pl.Series:
        """Parses one label's scores or answers, one for each row, from its columns by their own names."""
        parsed = [self._parse_column(name, *column) for column in columns.items()]
        return merge_values(parsed, isinstance(self.options.source, TruthSection))

    def _parse_column(self, name: str, heading: str, written: pl.Series) -> pl.Series:
        parsed = self._parse(written, self.options.source.words)
        words = self.options.source.words
        if count_of(parsed.kinds.get(CellKind.TEXT, 0)):  # a form repeats the option that was ticked
            parsed = self._parse(written, words.model_copy(update={"yes": [*words.yes, name, heading]}))
        for kind, found in parsed.kinds.items():
            if isinstance(found, int) or kind not in _NEEDS_EXAMPLES:
                self.cell_stats.note(name, kind, Occurrences(count_of(found), self.table.name))
            else:
                self.cell_stats.note(name, kind, self.occurrences(found, None if kind is CellKind.BLANK else written))
        return parsed.values

    def parse_pairs(self, written: pl.Series, names: pl.Series, rows: Ints) -> pl.Series:
        """Parses the scores or answers of any labels, each with its label's name and its row."""
        parsed = self._parse(written, self.options.source.words)
        has_name = names.is_not_null().to_numpy()
        is_truth = isinstance(self.options.source, TruthSection)
        for kind, found in parsed.kinds.items():
            found = found if isinstance(found, int) else found & has_name
            self.cell_stats.note(None, kind, Occurrences(count_of(found), self.table.name))
            # Cells that may be at fault are also noted by name, as their label may not be audited.
            is_suspect = kind in _NEEDS_EXAMPLES and (kind is not CellKind.NUMBER or is_truth)
            if is_suspect and not isinstance(found, int) and found.any():
                shown = None if kind is CellKind.BLANK or written.dtype.is_nested() else written
                self._note_by_name(kind, np.flatnonzero(found), names, rows, shown)
        return parsed.values

    def _parse(self, column: pl.Series, words: Words) -> ParsedColumn:
        if isinstance(self.options.source, TruthSection):
            return parse_truth(column, self.table.decimal, self.options.source.unknown, words)
        return parse_scores(column, self.table.decimal, words)

    def _note_by_name(self, kind: CellKind, cells: Ints, names: pl.Series, rows: Ints, shown: pl.Series | None) -> None:
        groups = pl.DataFrame({"name": names.gather(cells), "cell": cells}).group_by("name", maintain_order=True)
        for name, times, first in groups.agg(pl.len(), pl.col("cell").head(ROWS_FOR_EXAMPLES)).iter_rows():
            owners = tuple(dict.fromkeys(self.ids[int(rows[cell])] for cell in first[:EXAMPLES]))
            values = () if shown is None else distinct_examples(shown.gather(first))
            self.cell_stats.note(name, kind, Occurrences(times, self.table.name, owners, values))

    def _read_ids(self) -> pl.Series:
        if not self.columns.key:
            first = self.chunk.rows_before + 1
            return pl.int_range(first, first + self.chunk.rows, eager=True).cast(pl.String)
        kinds = zip_longest(self.columns.key, self.options.key_types[: len(self.columns.key)])
        texts = [ids.as_date(self.text(at), dtype) if dtype else self.text(at) for at, dtype in kinds]
        for at, text in zip(self.columns.key, texts, strict=True):
            if text.has_nulls():
                missing = text.is_null().to_numpy() & ~self._empty_rows()
                self._fault_in_ids(at, missing, "without an id", "Give each an id, or delete it.")
            if self.cells[at].dtype.is_float():
                detail = "whose id is a fraction, or a float too large to be exact"
                self._fault_in_ids(
                    at, ids.inexact_floats(self.cells[at]), detail, "Save the ids as text or as integers."
                )
        combined = ids.combine_key(texts)
        respelled = self.options.respelled_ids
        return combined.replace(respelled) if respelled else combined

    def _fault_in_ids(self, at: int, mask: Mask, detail: str, fix: str) -> None:
        numbers = pl.int_range(self.chunk.first + 1, self.chunk.first + self.chunk.rows + 1, eager=True)
        seen = replace(Occurrences.among(mask, numbers.cast(pl.String), self.table.name), by="data row")
        self.cell_stats.fault(CellFault(self.table.header[at], "row", detail, fix), seen)

    def _empty_rows(self) -> Mask:
        empty = np.ones(self.chunk.rows, bool)
        for at, column in self.cells.items():
            if at not in self.table.virtual_columns:
                empty &= (column if column.dtype.is_nested() else ids.as_text(column)).is_null().to_numpy()
        return empty


def is_among(column: pl.Series, values: list[str]) -> pl.Series:
    """Which cells hold one of the values of a `where`. A list passes if all its entries do."""
    if isinstance(column.dtype, pl.List):
        column = pl.Series([json_text(cell) for cell in column.to_list()], dtype=pl.String)
    text = ids.as_text(column).fill_null("")
    wanted = {fold(value).removesuffix(".0") for value in values}

    def is_wanted(cell: str) -> bool:
        entries = [name for name, _ in parse_list(cell) or ()] if cell.startswith("[") else ()
        return all(fold(each).removesuffix(".0") in wanted for each in entries or [cell])

    return text.is_in(list(filter(is_wanted, text.unique())))


def too_many_labels(name: str) -> AuditError:
    """The error for an input that names more labels than the limit."""
    return AuditError(
        f"{name} names more than {limits.LABELS:,} labels, which is the limit. "
        "Check that `tags` or `label` is the right column."
    )
