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

CellChanges = Mapping[tuple[int, int], str | float]  # by row and column, from 0

_ROW_ELEMENT = re.compile(r'<row\b([^>]*?\br="(\d+)"[^>]*?)(?:/>|>(.*?)</row>)', re.DOTALL)
_CELL_ELEMENT = re.compile(r'<c\b([^>]*?\br="([A-Z]+)\d+"[^>]*?)(?:/>|>.*?</c>)', re.DOTALL)
_HINTS = re.compile(r'<dimension [^>]*/>| spans="[^"]*"')  # of how far the cells reach, which may change


def with_cells(name: str, workbook: bytes, tab: str, changes: CellChanges) -> bytes:
    """The workbook with these cells holding text or numbers, in the styles that they had."""
    by_row: dict[int, dict[int, str | float]] = defaultdict(dict)
    for (row, column), text in changes.items():
        by_row[row + 1][column] = text
    stream = io.BytesIO()
    with (
        zipfile.ZipFile(io.BytesIO(workbook)) as old,
        zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as new,
    ):
        part = sheet_parts(old)[tab]
        xml = _with_rows(name, old.read(part).decode(), by_row)
        for member in old.namelist():
            new.writestr(member, _HINTS.sub("", xml, 1) if member == part else old.read(member))
    return stream.getvalue()


def _with_rows(name: str, xml: str, by_row: Mapping[int, Mapping[int, str | float]]) -> str:
    found = list(_ROW_ELEMENT.finditer(xml))
    if not found or len(found) != len(re.findall(r"<row\b", xml)):
        raise AuditError(f"{name} has rows of an unusual form. Save it as CSV.")
    rows = {int(row[2]): (row[1], row[3] or "") for row in found}
    for number, values in by_row.items():
        attributes, inside = rows.get(number, (f' r="{number}"', ""))
        rows[number] = _HINTS.sub("", attributes), _with_values(name, inside, number, values)
    elements = (f"<row{attributes}>{inside}</row>" for _, (attributes, inside) in sorted(rows.items()))
    return xml[: found[0].start()] + "".join(elements) + xml[found[-1].end() :]


def _with_values(name: str, inside: str, row: int, values: Mapping[int, str | float]) -> str:
    cells = {column_number(found[2].encode()): found for found in _CELL_ELEMENT.finditer(inside)}
    if _CELL_ELEMENT.sub("", inside).strip() or any("<f" in cells[at][0] for at in values.keys() & cells.keys()):
        raise AuditError(
            f"Row {row} of {name} has a formula where a value must go, or an unusual form. Save it as CSV."
        )
    elements = {at: found[0] for at, found in cells.items()}
    for at, value in values.items():
        style = "".join(re.findall(r' s="\d+"', cells[at][1])) if at in cells else ""
        elements[at] = f'<c r="{xl_col_to_name(at)}{row}"{style}{_rest_of_cell(value)}'
    return "".join(element for _, element in sorted(elements.items()))


def _rest_of_cell(value: str | float) -> str:
    if not isinstance(value, str):
        return f"><v>{value!r}</v></c>"
    literal = re.sub(r"_(?=x[0-9A-Fa-f]{4}_)", "_x005F_", escape(value))  # Excel's own escapes
    literal = re.sub(r"[\x00-\x08\x0b-\x1f]", lambda found: f"_x{ord(found[0]):04X}_", literal)
    return f' t="inlineStr"><is><t xml:space="preserve">{literal}</t></is></c>' if value else "/>"
