"""The sheet that a curator fills in, as CSV or as a workbook."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import polars as pl

from audit.commands.sample.workbook_cells import with_cells
from audit.commands.sample.worksheet import Worksheet
from audit.common.errors import AuditError
from audit.common.names import Aliases, Names
from audit.common.spreadsheet import spreadsheet_csv, unescape
from audit.common.wording import quoted
from audit.config.schema import Config
from audit.files.locations import AnyPath
from audit.files.writing import update_file
from audit.inputs import ids
from audit.inputs.opening import attribute_columns
from audit.inputs.sheets import as_sample_sheet, is_sample_sheet
from audit.model.terms import CURATOR_COLUMN, NOTE_COLUMN, REVIEWED_COLUMN, WEIGHT_COLUMN
from audit.readers.format import ReadOptions, Staging
from audit.readers.opened import open_files

_WORKBOOK_ROWS, _WORKBOOK_COLUMNS, _WORKBOOK_LINKS = 1_048_576, 16_384, 65_000


@dataclass(frozen=True)
class Sheet:
    """The cells of a sample's sheet. Columns are known by position, as in a `Table`."""

    header: list[str]
    columns: list[pl.Series]

    def column(self, name: str) -> pl.Series | None:
        """The column of that name, if there is one."""
        at = Names(self.header).find(name)
        return None if at is None else self.columns[at]

    def curators(self) -> pl.Series:
        """Each row's curator in lower case, which is empty for none."""
        names = self.column(CURATOR_COLUMN)
        blank = pl.repeat("", len(self.columns[0]), eager=True)
        return blank if names is None else names.str.normalize("NFC").str.to_lowercase().fill_null("")

    def ids(self, key: Sequence[str]) -> pl.Series:
        """Each row's id, from the columns of `key`."""
        return ids.combine_key([column for name in key if (column := self.column(name)) is not None])


SheetReader = Callable[[AnyPath], Sheet]


def blank_sheet(config: Config, key: list[str], labels: list[str], chosen: pl.DataFrame) -> Sheet:
    """A sheet of the chosen items, with empty columns for the labels and for `reviewed`.

    If the items have a `curator`, so has the sheet, and a column for notes.
    """
    described = {name: column for name, column in attribute_columns(config).items() if name in chosen.columns}
    shown = {column: chosen[name] for name, column in described.items() if column not in Names(key)}
    shown = {column: cells for column, cells in shown.items() if cells.count()}  # the truth may hold them alone
    empty = pl.repeat(None, chosen.height, dtype=pl.String, eager=True)
    own = {REVIEWED_COLUMN: empty}
    own |= {NOTE_COLUMN: empty, CURATOR_COLUMN: chosen["curator"]} if "curator" in chosen.columns else {}
    own |= {WEIGHT_COLUMN: chosen["weight"]}
    taken = Names([*key, *shown, *own])
    if clashing := [label for label in labels if label in taken]:
        raise AuditError(
            f"The sheet needs the column {quoted(clashing)} for itself. Rename that label, or leave it out."
        )
    columns = [*ids.split_key(chosen["id"], len(key)), *shown.values(), *[empty] * len(labels), *own.values()]
    return Sheet([*key, *shown, *labels, *own], columns)


def require_labels(earlier: Sheet, labels: list[str]) -> None:
    """Raises if a sheet that is to be extended lacks a label."""
    known = Names(earlier.header)
    if added := [name for name in labels if name not in known]:
        raise AuditError(
            f"The earlier sheet has no column for {quoted(added)}, and its reviewed rows would count as noes. "
            "Add the column and review those rows for it, or leave the label out of `labels`."
        )


def with_answers(blank: Sheet, earlier: Sheet, key: list[str]) -> Sheet:
    """The earlier sheet with new weights, followed by the rows of `blank` that it lacks."""
    rows = blank.ids(key).alias("id").to_frame().with_row_index("row")
    old = earlier.ids(key).alias("id").to_frame().join(rows, on="id", how="left", maintain_order="left")["row"]
    new = rows.filter(~pl.col("row").is_in(old.implode()))["row"]
    columns = []
    for name, answers in zip(earlier.header, earlier.columns, strict=True):
        fresh = blank.column(name)
        if fresh is None:
            columns.append(answers.extend_constant(None, len(new)))
        elif fresh.dtype == pl.Float64:
            columns.append(fresh.gather(pl.concat([old, new])))
        else:
            columns.append(pl.concat([answers, fresh.gather(new)]))
    return Sheet(earlier.header, columns)


def read_sheet(path: AnyPath, key: Sequence[str], staging: Staging, aliases: Aliases) -> Sheet:
    """Reads every cell as it was typed, with any columns that the curator added."""
    tables = open_files(str(path), ReadOptions(staging, "truth", wanted=key)).tables
    table, needed = as_sample_sheet(tables[0]), [*key, REVIEWED_COLUMN, WEIGHT_COLUMN]
    if not is_sample_sheet(tables[0]) or any(Names(table.header).find(name) is None for name in key):
        raise AuditError(f"{path.name} is not a sample's sheet: it needs the columns {quoted(needed)}.")
    frames = [
        pl.DataFrame({str(at): ids.as_text(column) for at, column in each.read(range(len(each.header))).items()})
        for each in tables
    ]
    cells = pl.concat(frames).filter(pl.any_horizontal(pl.all().is_not_null()))
    return Sheet(
        [aliases[name] for name in table.header], [unescape(column) if table.is_escaped else column for column in cells]
    )


def store_sheet(blank: Sheet, out: AnyPath, earlier: AnyPath | None, read: SheetReader, key: list[str]) -> None:
    """Writes a sheet with the answers that the `earlier` one has at that moment, for curators may be at work."""

    def change(_: bytes | None) -> bytes:
        sheet = with_answers(blank, read(earlier), key) if earlier else blank
        as_workbook = out.suffix.lower() == ".xlsx"
        if earlier and as_workbook and earlier.suffix.lower() == ".xlsx":
            return _extended_workbook(earlier, sheet, key)
        return _sheet_bytes(sheet, as_workbook)

    update_file(out, change)


def _extended_workbook(path: AnyPath, sheet: Sheet, key: list[str]) -> bytes:
    """The workbook with the sheet's weights and further rows. Its other tabs, comments and colours stay."""
    book = Worksheet.parse(path.name, path.read_bytes(), [*key, REVIEWED_COLUMN, WEIGHT_COLUMN])
    if book is None or book.tab is None:
        return _sheet_bytes(sheet, as_workbook=True)  # a CSV by another name, which has nothing else to keep
    weight, own_weight = (names.matches(WEIGHT_COLUMN)[0] for names in (book.header, Names(sheet.header)))
    rows = dict(zip(sheet.ids(key), zip(*sheet.columns, strict=True), strict=True))
    present = ids.combine_key([book.column(name) for name in key])
    lines = {line: item for line, item in enumerate(present, book.top + 1) if item is not None}
    changes = {(line, weight): rows[item][own_weight] for line, item in lines.items()}
    known, first_column = set(lines.values()), weight - own_weight
    for line, item in enumerate((item for item in rows if item not in known), max(lines, default=book.top) + 1):
        changes |= {(line, at): cell for at, cell in enumerate(rows[item], first_column) if cell is not None}
    return with_cells(path.name, book.content, book.tab, changes)


def _sheet_bytes(sheet: Sheet, as_workbook: bool) -> bytes:
    """The sheet in a form in which a spreadsheet keeps its text as text."""
    frame = pl.DataFrame({str(at): column for at, column in enumerate(sheet.columns)})
    if not as_workbook:
        return spreadsheet_csv(frame, sheet.header)
    if frame.height >= _WORKBOOK_ROWS or frame.width > _WORKBOOK_COLUMNS:
        raise AuditError("The sample has more rows or labels than a workbook holds. Write it as .csv.")
    import xlsxwriter

    with xlsxwriter.Workbook(stream := io.BytesIO(), {"in_memory": True}) as book:
        page, as_text = book.add_worksheet("Sample"), book.add_format({"num_format": "@"})
        heading = book.add_format({"bold": True, "text_wrap": True, "valign": "bottom", "bottom": 1})
        page.freeze_panes(1, 1)
        for at, (name, column) in enumerate(zip(sheet.header, frame, strict=True)):
            is_text = column.dtype == pl.String
            longest = max((len(cell) for cell in column.drop_nulls()), default=0) if is_text else 0
            page.set_column(at, at, min(60, max(14, longest + 2)), as_text if is_text else None)
            page.write_string(0, at, name, heading)
            for row, cell in enumerate(column, start=1):
                if isinstance(cell, float):
                    page.write_number(row, at, cell)
                elif cell and row < _WORKBOOK_LINKS and re.fullmatch(r"https?://[\w./?&=%~:+-]{1,250}", cell):
                    page.write_url(row, at, cell)
                elif cell:
                    page.write_string(row, at, cell)
    return stream.getvalue()
