"""What a workbook's own XML says and its reader does not: how far sheets reach, merges, stale formulas and strikes."""

import re
import zipfile
from dataclasses import dataclass, field
from typing import IO
from xml.etree import ElementTree

from audit.common import limits
from audit.common.errors import AuditError
from audit.readers.file import File

_CELL = re.compile(rb"""<(?:\w+:)?c\s[^<>]*?\br\s*=\s*["']([A-Za-z]+)([0-9]+)["'][^<>]*?(?<!/)>""")
_BARE_ROW = re.compile(rb"""\br\s*=\s*["']([0-9]+)["'][^<>]*>\s*<(?:\w+:)?c(?![^<>]*\br\s*=)[\s>]""")
_FORMULA_CELL = re.compile(
    rb'<c r="([A-Z]+)([0-9]+)"([^<>]*)><f\b[^<>]*(?:/>|>[^<>]*</f>)(?:<v ?/>|<v>([^<>]*)</v>)?</c>'
)
_STYLED_CELL = re.compile(rb'<c r="([A-Z]+)([0-9]+)"[^<>]*? s="([0-9]+)"[^<>]*(?<!/)><(?!/c>)')
_MERGE = re.compile(rb"""mergeCell\s+ref\s*=\s*["']([A-Z]+)([0-9]+):([A-Z]+)([0-9]+)""")
_SPANNED_ROWS = re.compile(rb'number-rows-spanned="(?!1")')  # OpenDocument's merges
_OVERLAP = 10_000  # bytes that are searched twice, so that no cell is cut in two


@dataclass
class SheetXml:
    """What was found in one sheet. Rows and columns count from 0."""

    merges: set[tuple[int, int, int, int]] = field(default_factory=set)  # first row and column, and last
    stale_formulas: dict[int, str] = field(default_factory=dict)  # by column: the first such cell
    struck_through: dict[int, str] = field(default_factory=dict)  # likewise


def inspect_workbook(file: File) -> dict[str, SheetXml]:
    """Looks through every sheet, by name. Raises for a workbook that could exhaust the reader's memory."""
    with zipfile.ZipFile(file.path) as archive:
        if sum(member.file_size for member in archive.infolist()) > limits.WORKBOOK_BYTES:
            raise AuditError(
                f"{file.name} unpacks to over {limits.WORKBOOK_BYTES // limits.MIB} MiB, the limit for a workbook. "
                "Save it as CSV or Parquet."
            )
        if "content.xml" in archive.namelist() and _SPANNED_ROWS.search(archive.read("content.xml")):
            raise AuditError(f"{file.name} has cells that are merged over several rows. Save it as .xlsx.")
        if "xl/workbook.xml" not in archive.namelist():
            return {}
        settings = ElementTree.fromstring(archive.read("xl/workbook.xml")).findall("{*}calcPr")
        is_uncalculated = any(each.get("fullCalcOnLoad") in ("1", "true") for each in settings)
        parts = _sheet_parts(archive)
        struck = _struck_styles(archive)
        return {name: _inspect_sheet(file, archive.open(part), is_uncalculated, struck) for name, part in parts.items()}


def _struck_styles(archive: zipfile.ZipFile) -> set[bytes]:
    if "xl/styles.xml" not in archive.namelist():
        return set()
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    strikes = [font.find("{*}strike") for font in styles.findall("{*}fonts/{*}font")]
    fonts = {str(at) for at, each in enumerate(strikes) if each is not None and each.get("val") not in ("0", "false")}
    return {b"%d" % at for at, style in enumerate(styles.findall("{*}cellXfs/{*}xf")) if style.get("fontId") in fonts}


def _sheet_parts(archive: zipfile.ZipFile) -> dict[str, str]:
    """The member of an .xlsx file that holds each sheet, by the sheet's name."""
    book, links = (
        ElementTree.fromstring(archive.read(f"xl/{part}")) for part in ("workbook.xml", "_rels/workbook.xml.rels")
    )
    targets = {link.get("Id"): link.get("Target", "").removeprefix("/").removeprefix("xl/") for link in links}
    return {
        sheet.get("name", ""): f"xl/{targets[link]}"
        for sheet in book.findall("{*}sheets/{*}sheet")
        for key, link in sheet.items()
        if key.endswith("}id")
    }


def _inspect_sheet(file: File, stream: IO[bytes], is_uncalculated: bool, struck: set[bytes]) -> SheetXml:
    found = SheetXml()
    text = b""
    rows = {0}
    columns = {0}
    zeros: dict[int, str] = {}
    with_results: dict[int, str] = {}
    while block := stream.read(limits.MIB):
        text = text[-_OVERLAP:] + block
        cells = _CELL.findall(text)
        rows |= {int(row) - 1 for row in {row for _, row in cells}.union(_BARE_ROW.findall(text))}
        columns |= {_column_number(letters) for letters in {letters for letters, _ in cells}}
        for left, top, right, bottom in _MERGE.findall(text):
            found.merges.add((int(top) - 1, _column_number(left), int(bottom) - 1, _column_number(right)))
        for letters, row, style in _STYLED_CELL.findall(text) if struck else ():
            if style in struck:
                found.struck_through.setdefault(_column_number(letters), (letters + row).decode())
        for letters, row, attributes, result in _FORMULA_CELL.findall(text):
            # A library that cannot calculate writes no result, or 0 and asks the spreadsheet to calculate on opening.
            at = _column_number(letters)
            cell = (letters + row).decode()
            if not result and b't="str"' not in attributes:
                found.stale_formulas.setdefault(at, cell)
            elif is_uncalculated:
                (zeros if result == b"0" else with_results).setdefault(at, cell)
    span = (max(rows) + 1) * (max(columns) + 1)
    if span > min(limits.WORKBOOK_CELLS, max(limits.WORKBOOK_FREE_CELLS, 4 * len(rows) * len(columns))):
        raise AuditError(
            f"{file.name} has a sheet that spans over {span - 1:,} cells, which is past the limit. "
            "Delete stray cells far from the table, or save it as CSV."
        )
    found.stale_formulas |= {at: cell for at, cell in zeros.items() if at not in with_results}
    return found


def _column_number(letters: bytes) -> int:
    """The position of a column such as AB, from 0."""
    return sum((letter - ord("@")) * 26**place for place, letter in enumerate(reversed(letters.upper()))) - 1
