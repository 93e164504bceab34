"""A curator's own CSV or workbook, changed cell by cell so that all else stays as they saved it."""

import csv
import io
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice
from pathlib import Path

import polars as pl

from audit.commands.sample.workbook_cells import with_cells
from audit.common.encoding import guess_encoding
from audit.common.errors import AuditError
from audit.common.names import Names
from audit.common.spreadsheet import escape_cells, unescape
from audit.files.locations import AnyPath
from audit.files.writing import update_file
from audit.inputs.ids import as_text
from audit.readers.excel import EXCEL, visible_cells
from audit.readers.file import File
from audit.readers.header import ROWS_TO_SEARCH, count_wanted, find_header


@dataclass(frozen=True)
class Worksheet:
    """A table and the bytes that it was read from. Rows are numbered from the one below the header."""

    name: str
    content: bytes
    lines: list[list[str]]  # as they are saved, with the header and whatever is above it
    top: int  # the header's line
    delimiter: str = ","
    tab: str | None = None  # of a workbook
    _records: Sequence[str] = ()  # the text of each line of a CSV, once it has been written

    @classmethod
    def parse(cls, name: str, content: bytes, wanted: Sequence[str]) -> "Worksheet | None":
        """The table that has all the `wanted` columns; None if the file has none."""
        if content.startswith(EXCEL.signatures):
            with tempfile.TemporaryDirectory() as folder:
                (copy := Path(folder, "copy")).write_bytes(content)
                tabs = visible_cells(File(str(copy), name))
            tops = ((tab, _header_line(lines, wanted)) for tab, lines in tabs.items())
            return next((cls(name, content, tabs[tab], top, tab=tab) for tab, top in tops if top is not None), None)
        text = content.decode(guess_encoding(content, name, "Save it as UTF-8.")[0])
        try:
            for delimiter in ",;\t|":
                first = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)
                if (top := _header_line(list(islice(first, ROWS_TO_SEARCH)), wanted)) is not None:
                    reader = csv.reader(io.StringIO(text, newline=""), delimiter=delimiter, strict=True)
                    return cls(name, content, list(reader), top, delimiter)
        except csv.Error as error:
            raise AuditError(f"Cannot read {name} ({error}). Open it in a spreadsheet and save it again.") from None
        return None

    @classmethod
    def blank(cls, name: str, header: Sequence[str]) -> "Worksheet":
        """A CSV that has yet to be saved."""
        return cls(name, b"", [list(header)], 0)

    @cached_property
    def header(self) -> Names:
        return Names(self._as_typed(self.lines[self.top]).fill_null(""))

    @property
    def height(self) -> int:
        return len(self.lines) - self.top - 1

    def column(self, name: str) -> pl.Series:
        """A column's cells, with null for a blank. One that it lacks is blank."""
        at = self.header.find(name)
        return self._as_typed(
            [line[at] if at is not None and at < len(line) else "" for line in self.lines[self.top + 1 :]]
        )

    def cells(self, row: int, names: Sequence[str]) -> pl.Series:
        """One row's cells in these columns, likewise."""
        line, positions = self.lines[self.top + 1 + row], map(self.header.find, names)
        return self._as_typed([line[at] if at is not None and at < len(line) else "" for at in positions])

    def edited(self, row: int, values: Mapping[str, str], copy_of: int | None = None) -> "Worksheet":
        """With some cells of a row set, in columns that are added if need be. The row `height` is a new one."""
        header, line = Names(self.header.names), self.top + 1 + row
        changes = (
            {} if copy_of is None else {(line, at): cell for at, cell in enumerate(self.lines[self.top + 1 + copy_of])}
        )
        texts = pl.Series(list(values.values()), dtype=pl.String)
        for name, text in zip(values, texts if self.tab else escape_cells(texts), strict=True):
            if name not in header:
                changes[self.top, header.add(name)] = name
            changes[line, header.matches(name)[0]] = text
        lines = [*self.lines, *[[]] * (row == self.height)]
        for number in {number for number, _ in changes}:
            lines[number] = [*lines[number], *[""] * (len(header.names) - len(lines[number]))]
        for (number, at), text in changes.items():
            lines[number][at] = text
        if self.tab:
            return replace(self, lines=lines, content=with_cells(self.name, self.content, self.tab, changes))
        records = [*self._records[:line], self._record(lines[line], 0), *self._records[line + 1 :]]
        if not self._records or len(header.names) > len(self.header.names):
            records = [self._record(cells, len(header.names) * (at > self.top)) for at, cells in enumerate(lines)]
        return replace(self, lines=lines, content="".join(records).encode("utf-8-sig"), _records=records)

    def _as_typed(self, cells: list[str]) -> pl.Series:
        text = as_text(pl.Series(cells, dtype=pl.String))
        return text if self.tab else unescape(text)

    def _record(self, cells: list[str], width: int) -> str:
        padded = cells + [""] * (width - len(cells)) if cells else cells
        csv.writer(stream := io.StringIO(), delimiter=self.delimiter).writerow(padded)
        return stream.getvalue()


def edit_worksheet(path: AnyPath, change: Callable[[bytes | None], Worksheet]) -> None:
    """Saves what `change` makes of the file's content at that moment. It is on disk when this returns."""
    for lock in (path.with_name(f"~${path.name}"), path.with_name(f".~lock.{path.name}#")):  # Excel's, LibreOffice's
        if lock.is_file():
            raise AuditError(
                f"{path.name} is open in a spreadsheet, which would save over this answer. "
                f"Close it there. If it is closed already, delete {lock.name}."
            )
    update_file(path, lambda content: change(content).content)


def _header_line(lines: list[list[str]], wanted: Sequence[str]) -> int | None:
    top = find_header(lines[:ROWS_TO_SEARCH], wanted)
    return top if top is not None and count_wanted(lines[top], wanted) == len(wanted) else None
