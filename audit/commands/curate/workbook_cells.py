"""Setting cells in a workbook's own XML. A library would write it all anew, slowly, and drop what it does not know."""

import io
import re
import zipfile
from collections import defaultdict
from collections.abc import Mapping
from xml.sax.saxutils import escape

from xlsxwriter.utility import xl_col_to_name

from audit.common.errors import AuditError
from audit.readers.workbook_xml import column_number, sheet_parts

CellChanges = Mapping[tuple[int, int], str]  # by row and column, from 0

_ROW_START = re.compile(r'<row\b[^>]*?\br="(\d+)"[^>]*>')
_CELL_ELEMENT = re.compile(r'<c\b([^>]*?\br="([A-Z]+)\d+"[^>]*?)(?:/>|>.*?</c>)', re.DOTALL)
_HINTS = re.compile(r'<dimension [^>]*/>| spans="[^"]*"')  # of how far the cells reach, which may change


def with_cells(name: str, workbook: bytes, tab: str, changes: CellChanges) -> bytes:
    """The workbook with these cells holding text, in the styles that they had."""
    by_row: dict[int, dict[int, str]] = defaultdict(dict)
    for (row, column), text in changes.items():
        by_row[row + 1][column] = text
    stream = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook)) as old,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        part = sheet_parts(old)[tab]
        xml = old.read(part).decode()
        for row, cells in by_row.items():
            xml = _with_row(name, xml, row, cells)
        for member in old.namelist():
            new.writestr(member, _HINTS.sub("", xml, 1) if member == part else old.read(member))
    return stream.getvalue()


def _with_row(name: str, xml: str, row: int, texts: dict[int, str]) -> str:
    start = next((found for found in _ROW_START.finditer(xml) if int(found[1]) >= row), None)
    if start is None or int(start[1]) > row:
        at = start.start() if start else xml.find("</sheetData>")
        before, opening, inside, after = xml[:at], f'<row r="{row}">', "", xml[at:]
    else:
        inside, _, after = (
            ("", "", xml[start.end() :]) if start[0].endswith("/>") else xml[start.end() :].partition("</row>")
        )
        before, opening = xml[: start.start()], _HINTS.sub("", start[0]).replace("/>", ">")
    cells = {column_number(found[2].encode()): found for found in _CELL_ELEMENT.finditer(inside)}
    is_usual = _ROW_START.search(xml) and not _CELL_ELEMENT.sub("", inside).strip()
    if not is_usual or any("<f" in cells[at][0] for at in texts.keys() & cells.keys()):
        raise AuditError(
            f"Row {row} of {name} has a formula where this answer goes, or an unusual form. Save it as CSV."
        )
    elements = {at: found[0] for at, found in cells.items()}
    for at, text in texts.items():
        style = "".join(re.findall(r' s="\d+"', cells[at][1])) if at in cells else ""
        literal = re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", escape(text))  # Excel's own escapes
        value = f' t="inlineStr"><is><t xml:space="preserve">{literal}</t></is></c>' if text else "/>"
        elements[at] = f'<c r="{xl_col_to_name(at)}{row}"{style}{value}'
    return f"{before}{opening}{''.join(element for _, element in sorted(elements.items()))}</row>{after}"
