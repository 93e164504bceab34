"""The first rows of an input, with its columns sorted into possible ids, scores and answers."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from pathlib import Path

import numpy as np
import polars as pl

from audit.common.arrays import Floats
from audit.common.errors import AuditError
from audit.common.names import Names
from audit.common.redaction import redact
from audit.config.schema import SourceSection
from audit.inputs.chunks import is_among
from audit.inputs.ids import id_text
from audit.inputs.nested import paths_in, with_paths
from audit.inputs.sources import with_file_columns
from audit.inputs.values import holds_values, parse_numbers
from audit.readers.excel import EXCEL, sheet_names
from audit.readers.file import File
from audit.readers.format import ReadOptions
from audit.readers.header import is_index
from audit.readers.locate import fetch, locate
from audit.readers.opened import open_files
from audit.readers.table import Table

FILE_COLUMN = "file name"
_ID_ROWS = 2_000_000
_SAMPLE_CELLS = 500_000
_MOST_TABLES = 2_000
_MOST_IDS = 20


class Profile:
    """Its columns are the stored ones, the `key=value` folders, the files' names, and the paths into records."""

    def __init__(self, tables: Sequence[Table], section: str, keys: SourceSection) -> None:
        self.section = section
        self.keys = keys
        self.rows = sum(table.rows for table in tables)
        has_many_files = len({file for table in tables for file, _ in table.files}) > 1
        tables = [with_file_columns(table, FILE_COLUMN if has_many_files else None) for table in tables[:_MOST_TABLES]]
        self.first_path = len(tables[0].header)
        self._tables = with_paths(tables, paths_in(tables[0]))
        self.table = self._tables[0]
        self.header = self.table.header
        self._is_unique: dict[tuple[int, ...], bool] = {}
        rows = max(1000, _SAMPLE_CELLS // len(self.header)) // (1 if self.first_path == len(self.header) else 10)
        self.cells = self._read(range(len(self.header)), rows)

    @cached_property
    def numbers(self) -> dict[int, Floats]:
        """Each column as numbers, with NaN for anything else."""
        numbers: dict[int, Floats] = {}
        width = 1 + len(self.cells) // 100  # a call for each of thousands of columns is slow
        for _, group in groupby(self.cells, lambda at: (at // width, self.table.dtypes[at])):
            alike = list(group)
            stacked = parse_numbers(pl.concat(self.cells[at] for at in alike), self.table.decimal)
            numbers.update(zip(alike, stacked.reshape(len(alike), -1), strict=True))
        return numbers

    @cached_property
    def numeric(self) -> set[int]:
        """The columns that hold any number."""
        return {at for at, numbers in self.numbers.items() if not np.isnan(numbers).all()}

    @cached_property
    def scores(self) -> set[int]:
        """The columns that hold fractions."""
        return {at for at in self.numeric if (np.floor(self.numbers[at]) < self.numbers[at]).any()}

    @cached_property
    def answers(self) -> set[int]:
        """The columns that mostly hold yes and no, or nothing."""
        others = self.cells.keys() - self.scores
        binary = {at for at in others if (self.numbers[at] ** 2 == self.numbers[at]).all()}  # quick to tell
        return binary | {at for at in others - binary if holds_values(self.cells[at], self.table.decimal, self.keys)}

    @cached_property
    def worded(self) -> set[int]:
        """The other columns that hold so few texts that those could be words for yes and no."""
        others = self.cells.keys() - self.numeric - self.answers
        return {at for at in others if self.cells[at].dtype == pl.String and self.cells[at].n_unique() <= 4}

    @cached_property
    def ids(self) -> dict[int, pl.Series]:
        """The columns that could be an id or part of one. An unnamed index of numbers may only count the rows."""
        found = [
            at
            for at in self.cells
            if at not in self.answers or re.search(r"(?i)(^|[^a-z])(id|row|line)$", self.header[at])
            if at not in self.scores and not self.holds_lists(at)
            if not is_index(self.header[at]) or np.isnan(self.numbers[at]).all()
        ]
        found = sorted(sorted(found, key=lambda at: -self.cells[at].n_unique())[:_MOST_IDS])
        return {at: id_text(column, self.table.is_text) for at, column in self._read(found, _ID_ROWS).items()}

    @cached_property
    def index(self) -> int | None:
        """The position of the unnamed index."""
        indexes = (at for at, name in enumerate(self.header) if is_index(name) and not self.cells[at].has_nulls())
        return next(indexes, None)

    @property
    def only_counts_rows(self) -> bool:
        """Whether the unnamed index runs in steps of 1. If not, it came from another table and can match it."""
        return self.index is not None and bool((np.diff(self.numbers[self.index]) == 1).all())

    def holds_lists(self, at: int) -> bool:
        """Whether a column holds lists or records, real or printed."""
        column = self.cells[at]
        is_printed = (
            column.dtype == pl.String
            and column.drop_nulls().head(20).str.contains(r"(?s)^(\[.*\]|\{.*\}|```.*)$").all()
        )
        return column.dtype.is_nested() or (is_printed and column.count() > 0)

    @property
    def lacks_a_header(self) -> bool:
        """Whether the first column's name, and at least half of all names, look like the cells below them."""

        def is_like_its_cells(at: int) -> bool:
            cells = pl.Series([self.header[at], *self.cells[at].cast(pl.String)], dtype=pl.String)
            shapes = cells.str.replace_all(r"\d", "0") if len(self.header[at]) > 1 else cells
            return at not in self.answers - self.numeric and shapes[0] in shapes[1:]

        if not self.table.is_text or self.table.omits_nulls or self.keys.header or not is_like_its_cells(0):
            return False
        return 2 * sum(map(is_like_its_cells, range(self.first_path)[:20])) >= min(self.first_path, 20)

    def is_unique(self, key: list[int]) -> bool:
        """Whether the columns of `key` tell the rows apart, but for exact repeats."""
        if key and key != [self.index] and tuple(key) not in self._is_unique:
            columns = self.ids if self.ids.keys() >= set(key) else self.cells
            rows = pl.DataFrame({str(at): columns[at] for at in key}).drop_nulls()
            self._is_unique[tuple(key)] = rows.n_unique() == rows.height or self._repeats_are_exact(key)
        return self._is_unique.get(tuple(key), True)

    def _repeats_are_exact(self, key: list[int]) -> bool:
        rows = pl.DataFrame(
            {str(at): column for at, column in self.cells.items() if not is_index(self.header[at]) or at in key}
        )
        return rows.height > rows.n_unique() == rows.n_unique([str(at) for at in key])

    def _read(self, positions: Sequence[int], rows: int) -> dict[int, pl.Series]:
        """The first rows of every table that has the first one's columns, since each may hold another label."""
        tables = [table for table in self._tables if (table.header, table.dtypes) == (self.header, self.table.dtypes)]
        where = {Names(self.header).find(name): values for name, values in self.keys.where.items()}
        filters = {at: values for at, values in where.items() if at is not None}
        wanted = {*positions, *filters}
        parts = [table.read(wanted, rows=None if filters else max(20, rows // len(tables))) for table in tables]
        frame = pl.concat(pl.DataFrame({str(at): part[at] for at in sorted(wanted)}) for part in parts)
        if filters:
            frame = frame.filter(*(is_among(frame[str(at)], values) for at, values in filters.items())).head(rows)
        return {at: frame.get_column(str(at)) for at in positions}


def profiles_of(location: str, options: ReadOptions, keys: SourceSection) -> list[Profile]:
    """One for the input, or one for each sheet of a workbook that holds a table."""
    is_workbook = File("", Path(redact(location)).name).suffix in EXCEL.suffixes and not keys.sheet
    files = fetch(locate(location).files, options.staging.scratch) if is_workbook else []
    sheets = sheet_names(files[0]) if len(files) == 1 else []
    profiles = []
    errors = []
    for own in [keys.model_copy(update={"sheet": sheet}) for sheet in sheets] if len(sheets) > 1 else [keys]:
        try:
            tables = [table for table in open_files(location, replace(options, keys=own)).tables if table.rows]
        except AuditError as error:
            errors.append(error)
        else:
            profiles += [Profile(tables, options.section, own)] if tables else []
    if not profiles:
        raise errors[0] if errors else AuditError(f"{location} has no rows. Check that it was written in full.")
    return profiles
