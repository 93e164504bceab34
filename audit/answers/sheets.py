"""A sheet that a person fills in, as CSV or as a workbook: reading its cells, and writing it without losing any."""

import io
import re
import shutil
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count as numbers
from pathlib import Path

import polars as pl

from audit.common.errors import AuditError
from audit.common.names import Names
from audit.common.spreadsheet import spreadsheet_csv, unescape
from audit.files.locations import AnyPath
from audit.files.writing import replacing, update_file
from audit.inputs.ids import as_text, combine_key, id_text
from audit.inputs.sheets import as_sample_sheet
from audit.readers.table import Table

_WORKBOOK_ROWS = 1_048_576
_WORKBOOK_COLUMNS = 16_384
_WORKBOOK_LINKS = 65_000
_LINK = re.compile(r"https?://[\w./?&=%~:+-]{1,250}")


@dataclass(frozen=True, eq=False)
class Sheet:
    """The cells of one file. Columns are known by position, as in a `Table`."""

    name: str
    header: list[str]
    columns: list[pl.Series]

    @classmethod
    def of(cls, tables: Sequence[Table]) -> "Sheet":
        """Every cell of one file's tables as it was typed, with any columns that the curator added."""
        first = as_sample_sheet(tables[0])
        positions = range(len(first.header))
        parts = [table.read(positions) for table in tables]
        columns = [as_text(pl.concat(part[at] for part in parts)) for at in positions]
        return cls(first.name, first.header, list(map(unescape, columns)) if first.is_escaped else columns)

    @cached_property
    def names(self) -> Names:
        return Names(self.header)

    @property
    def height(self) -> int:
        return len(self.columns[0])

    @property
    def frame(self) -> pl.DataFrame:
        """The cells, in columns that are named after their positions."""
        return pl.DataFrame({str(at): column for at, column in enumerate(self.columns)})

    def column(self, name: str) -> pl.Series:
        """The column of that name. One that it lacks is blank."""
        at = self.names.find(name)
        return pl.repeat(None, self.height, dtype=pl.String, eager=True) if at is None else self.columns[at]

    def ids(self, key: Sequence[str]) -> pl.Series:
        """Each row's id, from the columns of `key`."""
        return combine_key([id_text(self.column(name), is_saved_as_text=True) for name in key])

    def rows_where(self, is_kept: pl.Series) -> "Sheet":
        """The same sheet with some of its rows."""
        return Sheet(self.name, self.header, [column.filter(is_kept) for column in self.columns])

    def with_column(self, name: str, cells: pl.Series) -> "Sheet":
        """The same sheet with that column replaced, or else added."""
        at = self.names.find(name)
        if at is None:
            return Sheet(self.name, [*self.header, name], [*self.columns, cells])
        return Sheet(self.name, self.header, [*self.columns[:at], cells, *self.columns[at + 1 :]])

    def followed_by(self, other: "Sheet") -> "Sheet":
        """The same sheet with the other's rows below, in its own columns."""
        pairs = zip(self.columns, map(other.column, self.header), strict=True)
        return Sheet(self.name, self.header, [pl.concat([own, more.cast(own.dtype)]) for own, more in pairs])

    def as_csv(self) -> bytes:
        """The sheet in a form in which a spreadsheet keeps its text as text."""
        return spreadsheet_csv(self.frame, self.header)

    def as_workbook(self, tab: str) -> bytes:
        """Likewise, with a header that stays in view."""
        if self.height >= _WORKBOOK_ROWS or len(self.header) > _WORKBOOK_COLUMNS:
            raise AuditError("The sample has more rows or labels than a workbook holds. Write it as .csv.")
        import xlsxwriter

        stream = io.BytesIO()
        with xlsxwriter.Workbook(stream, {"in_memory": True}) as book:
            page = book.add_worksheet(tab)
            text_format = book.add_format({"num_format": "@"})
            heading = book.add_format({"bold": True, "text_wrap": True, "valign": "bottom", "bottom": 1})
            page.freeze_panes(1, 1)
            for at, (name, column) in enumerate(zip(self.header, self.columns, strict=True)):
                is_text = column.dtype == pl.String
                longest = max(map(len, column.drop_nulls()), default=0) if is_text else 0
                page.set_column(at, at, min(60, max(14, longest + 2)), text_format if is_text else None)
                page.write_string(0, at, name, heading)
                for row, cell in enumerate(column, start=1):
                    if isinstance(cell, float):
                        page.write_number(row, at, cell)
                    elif cell and row < _WORKBOOK_LINKS and _LINK.fullmatch(cell):
                        page.write_url(row, at, cell)
                    elif cell:
                        page.write_string(row, at, cell)
        return stream.getvalue()


def save_sheet(path: AnyPath, content: Callable[[], bytes]) -> AnyPath | None:
    """Writes a sheet. A file that it replaces is kept beside it, under a name that no audit reads, and returned."""
    kept = None

    def change(present: bytes | None) -> bytes:
        nonlocal kept
        new = content()
        if present and present != new:
            _refuse_if_open(path)
            kept = _keep_beside(path, present)
        return new

    update_file(path, change)
    return kept


def _refuse_if_open(path: AnyPath) -> None:
    for lock in (path.with_name(f"~${path.name}"), path.with_name(f".~lock.{path.name}#")):  # Excel's, LibreOffice's
        if lock.is_file():
            raise AuditError(
                f"{path.name} is open in a spreadsheet, which would save over the new rows. "
                f"Close it there. If it is closed already, delete {lock.name}."
            )


def _keep_beside(path: AnyPath, content: bytes) -> AnyPath:
    names = (path.with_name(f"_{path.stem}.earlier-{number}{path.suffix}") for number in numbers(1))
    kept = next(name for name in names if not name.is_file())
    with replacing(kept) as draft:
        if isinstance(path, Path):
            shutil.copy(path, draft)  # with its permissions
        else:
            draft.write_bytes(content)
    return kept
