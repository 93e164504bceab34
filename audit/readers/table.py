"""A table of any format, opened: its header, and a way to read some of its rows."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Literal, Self

import numpy as np
import polars as pl

from audit.model.report import Notice
from audit.readers.file import File

DecimalMark = Literal[".", ",", "likely comma", "unknown"]
ColumnMaker = Callable[["Table", int, int], pl.Series]  # is given the table, the first row and the number of rows

_UUID_GROUPS = r"^(.{8})(.{4})(.{4})(.{4})"


@dataclass(frozen=True)
class Table:
    """An open table. Columns are known by position: Polars takes some names for patterns, so they stay in `header`."""

    name: str
    header: list[str]
    dtypes: list[pl.DataType]
    rows: int
    scan: Callable[[], pl.LazyFrame]
    is_text: bool = False  # numbers may arrive as the text that was saved
    is_escaped: bool = False  # ids carry the marks that keep them text in a spreadsheet
    omits_nulls: bool = False  # a column that it lacks is one of nulls
    decimal: DecimalMark = "unknown"
    sheet: str | None = None
    tags: str | None = None  # the column of lists, where the format can hold labels in no other way
    class_names: Mapping[str, list[str]] = field(default_factory=dict)  # by column: what its numbers stand for
    faults: Mapping[int, str] = field(default_factory=dict)  # problems that matter only if that column is used
    notices: Sequence[Notice] = ()
    files: Sequence[tuple[File, int]] = ()  # if it joins several: each with its number of rows
    made_columns: Mapping[int, ColumnMaker] = field(default_factory=dict)  # those that `scan` does not give
    virtual_columns: frozenset[int] = frozenset()  # made columns that say nothing of a row's content

    def with_column(self, name: str, dtype: pl.DataType, make: ColumnMaker, *, is_virtual: bool = False) -> Self:
        """The same table with a further column, which is made when it is read."""
        at = len(self.header)
        return replace(
            self,
            header=[*self.header, name],
            dtypes=[*self.dtypes, dtype],
            made_columns={**self.made_columns, at: make},
            virtual_columns=self.virtual_columns | {at} if is_virtual else self.virtual_columns,
        )

    def with_texts(self, name: str, runs: Sequence[tuple[str | None, int]], *, is_virtual: bool = False) -> Self:
        """The same table with a column that repeats each of some texts for so many rows."""
        return self.with_column(name, pl.String(), partial(_repeated, runs), is_virtual=is_virtual)

    def holding(self, header: list[str], cells: pl.DataFrame) -> Self:
        """The same file's table with other cells."""
        file, _ = self.files[0]
        held = replace(self, scan=cells.lazy, rows=cells.height, files=[(file, cells.height)], made_columns={})
        return replace(held, header=header, dtypes=cells.dtypes)

    def read(self, positions: Iterable[int], first: int = 0, rows: int | None = None) -> dict[int, pl.Series]:
        """Reads some rows of the columns at these positions."""
        rows = min(self.rows - first, self.rows if rows is None else rows)
        wanted = sorted(set(positions))
        stored = [at for at in wanted if at not in self.made_columns]
        cells = self.scan().slice(first, rows).select(pl.nth(stored)).collect()
        columns = {at: _plain(column.alias(str(at))) for at, column in zip(stored, cells, strict=True)}
        return columns | {at: _plain(self.made_columns[at](self, first, rows)) for at in wanted if at not in columns}


def from_frame(name: str, header: Sequence[str], frame: pl.DataFrame) -> Table:
    """A table that is held in memory."""
    return Table(name, list(header), frame.dtypes, frame.height, frame.lazy)


def from_scan(name: str, scan: Callable[[], pl.LazyFrame]) -> Table:
    """A table that stays in its file until rows are asked for."""
    frame = scan()
    schema = frame.collect_schema()
    return Table(name, schema.names(), schema.dtypes(), frame.select(pl.len()).collect().item(), scan)


def _repeated(runs: Sequence[tuple[str | None, int]], table: Table, first: int, rows: int) -> pl.Series:
    texts, lengths = zip(*runs, strict=True)
    return pl.Series(texts, dtype=pl.String).gather(
        np.searchsorted(np.cumsum(lengths), np.arange(rows) + first, "right")
    )


def _plain(column: pl.Series) -> pl.Series:
    if not isinstance(column.dtype, pl.BaseExtension | pl.Binary | pl.Categorical | pl.Enum | pl.Null):
        return column
    if isinstance(column.dtype, pl.BaseExtension):
        column = column.ext.storage()
    if column.dtype == pl.Binary:
        return _bytes_as_text(column)
    return column.cast(pl.String) if column.dtype in (pl.Categorical, pl.Enum, pl.Null) else column


def _bytes_as_text(column: pl.Series) -> pl.Series:
    """Polars gives Parquet's UUIDs, and some writers' text, as plain bytes."""
    has_uuid_size = (column.bin.size() == 16).all()
    with suppress(pl.exceptions.PolarsError):
        text = column.cast(pl.String)
        if not (has_uuid_size and text.str.contains(r"\p{Cc}").any()):
            return text
    digits = column.bin.encode("hex")
    return digits.str.replace(_UUID_GROUPS, "${1}-${2}-${3}-${4}-") if has_uuid_size else digits
