"""Excel and OpenDocument workbooks."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np
import polars as pl

from audit.common.errors import AuditError
from audit.common.names import Names
from audit.common.wording import count, quote, quoted, suggestion
from audit.readers.file import File, explaining_errors
from audit.readers.format import Format, ReadOptions
from audit.readers.header import ROWS_TO_SEARCH, count_wanted, find_header, rows_of_given_header
from audit.readers.table import Table
from audit.readers.workbook_xml import SheetXml, inspect_workbook

if TYPE_CHECKING:
    from fastexcel import ExcelReader, ExcelSheet


def _open_workbook(file: File, options: ReadOptions) -> list[Table]:
    with _reading_workbook(file) as (book, sheets):
        sheet, first_row, header = _choose_sheet(book, file.name, options)
        columns, left = _exact_text(book, sheet)
    xml = sheets.get(sheet, SheetXml())
    for top, first, bottom, last in xml.merges:
        # What is merged from the first column across others is a heading or a note.
        if top >= first_row and (first > left or first == last):
            _fill(columns[max(0, first - left) : max(0, last - left + 1)], top, bottom)
    if len(header) != len(columns) and options.keys.header:
        raise AuditError(f"{file.name} has {count(len(columns), 'column')}. Name each in [{options.section}] header.")
    frame = pl.DataFrame({str(at): column for at, column in enumerate(columns)}).slice(first_row)
    faults = {
        at - left: f"{file.name} has formulas that were never worked out, as in {cell}. "
        "Open it in a spreadsheet and save it again."
        for at, cell in xml.stale_formulas.items()
    }
    faults |= {
        at - left: f"{file.name} has cells that are struck through, as in {cell}, and would count like any other. "
        "Delete them, or remove the line."
        for at, cell in xml.struck_through.items()
    }
    return [replace(options.staging.keep_text(file.name, header, frame), sheet=sheet, faults=faults)]


def sheet_names(file: File) -> list[str]:
    """The names of a workbook's visible sheets."""
    with explaining_errors(file), _reading_workbook(file) as (book, _):
        return [name for name in book.sheet_names if _top_of(book, name).visible == "visible"]


@contextmanager
def _reading_workbook(file: File) -> Iterator[tuple["ExcelReader", dict[str, SheetXml]]]:
    import fastexcel

    try:
        sheets = inspect_workbook(file)
        yield fastexcel.read_excel(file.path.read_bytes()), sheets
    except (fastexcel.FastExcelError, KeyError, SyntaxError) as error:
        raise AuditError(f"Cannot read {file.name} as a workbook. Save it again as .xlsx or CSV.") from error


def _top_of(book: "ExcelReader", sheet: str) -> "ExcelSheet":
    return book.load_sheet(sheet, header_row=None, skip_rows=0, n_rows=ROWS_TO_SEARCH, dtypes="string")


def _fill(columns: list[pl.Series], top: int, bottom: int) -> None:
    """Gives every cell of a merged range the value that it shows."""
    if columns and top < len(columns[0]):
        shown = columns[0][top]
        for column in columns:
            column.scatter(np.arange(top, min(bottom + 1, len(column))), shown)


def _choose_sheet(book: "ExcelReader", name: str, options: ReadOptions) -> tuple[str, int, list[str]]:
    """The sheet that holds the table, its first row of data, and its header."""
    sheets = book.sheet_names
    chosen = options.keys.sheet
    given = options.keys.header
    if chosen is not None:
        at = Names(sheets).find(chosen)
        if at is None:
            raise AuditError(f"{name} has no sheet {quote(chosen)}. {suggestion(chosen, sheets)}")
        sheets = [sheets[at]]
    tables = []
    hidden = []
    for sheet in sheets:
        top = _top_of(book, sheet)
        rows = [[cell or "" for cell in row] for row in top.to_polars().rows()]
        if top.visible != "visible" and chosen is None:
            hidden.append(sheet)
        elif (at := find_header(rows, options.wanted)) is not None:
            tables.append((sheet, rows_of_given_header(rows, given), given) if given else (sheet, at + 1, rows[at]))
    if hidden and not any(count_wanted(header, options.wanted) or not options.wanted for _, _, header in tables):
        raise AuditError(
            f"No visible sheet of {name} has the table. To read a hidden one, such as {quote(hidden[0])}, "
            f"name it as [{options.section}] sheet."
        )
    if not tables:
        raise AuditError(f"{name} has no table. Its first row should name the columns.")
    most = max(count_wanted(header, options.wanted) for _, _, header in tables)
    fitting = [table for table in tables if count_wanted(table[2], options.wanted) == most]
    if len(fitting) > 1:
        choices = quoted(sheet for sheet, _, _ in fitting)
        raise AuditError(f"{name} has tables on the sheets {choices}. Choose one with [{options.section}] sheet.")
    return fitting[0]


def _exact_text(book: "ExcelReader", sheet: str) -> tuple[list[pl.Series], int]:
    """The columns from the sheet's first row on, and the position of the first in the sheet."""
    whole = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="string")
    batch, errors = whole.to_arrow_with_errors()
    # Read as text, a number loses digits and a cell such as #N/A turns blank. Both are put back.
    numbers = book.load_sheet(sheet, header_row=None, skip_rows=0, dtypes="float").to_polars()
    columns = []
    for text, number in zip(pl.DataFrame(batch), numbers, strict=True):
        lost_digits = (text.cast(pl.Float64, strict=False) != number).fill_null(False)
        columns.append(number.cast(pl.String).zip_with(lost_digits, text))
    for error in errors.errors if errors else ():
        row, column = error.offset_position
        columns[column].scatter(row, "#N/A" if "Error(NA)" in error.detail else "#ERROR")
    return columns, whole.selected_columns[0].absolute_index


EXCEL = Format(_open_workbook, (".xlsx", ".xlsm", ".ods"), (b"PK\x03\x04",))
