"""The queue of doubtful items, as a CSV for curators. Writing it again keeps what they have put in it."""

import polars as pl

from audit.common.errors import AuditError
from audit.common.names import Names
from audit.common.spreadsheet import spreadsheet_csv, unescape
from audit.common.wording import quoted
from audit.compute.workspace import Workspace
from audit.dataset.load import Dataset
from audit.files.locations import AnyPath
from audit.files.writing import update_file
from audit.inputs.ids import as_text
from audit.inputs.opening import staging_in
from audit.readers.format import ReadOptions
from audit.readers.opened import open_files
from audit.render.mistakes_csv import MISTAKE_COLUMNS

QUEUE_COLUMNS = [name for name in MISTAKE_COLUMNS if name != "mistake"]
_GIVEN = ("id", "label", "score", "title", "link")


def write_queue(path: AnyPath, waiting: pl.DataFrame, dataset: Dataset, workspace: Workspace) -> None:
    """Writes the rows that curators have already touched, and then the other items that are `waiting`."""
    update_file(
        path, lambda present: _queue_bytes(_touched_rows(path, workspace) if present else None, waiting, dataset)
    )


def _queue_bytes(touched: tuple[list[str], pl.DataFrame] | None, waiting: pl.DataFrame, dataset: Dataset) -> bytes:
    rows = waiting.sort("label", "score", "id", descending=[False, True, False]).cast({"score": pl.String})
    rows = rows.with_columns(label=pl.Series(dataset.spec.labels.names).gather(rows["label"]))
    header, kept = touched or (QUEUE_COLUMNS, None)
    position = {name: str(Names(header).find(name)) for name in QUEUE_COLUMNS}
    blank = pl.DataFrame(schema={str(at): pl.String for at in range(len(header))})
    rows = pl.concat([blank, rows.rename({name: position[name] for name in _GIVEN})], how="diagonal")
    if kept is not None:
        pair = [position["id"], position["label"]]
        rows = pl.concat([kept, rows.join(kept, on=pair, how="anti", maintain_order="left")])
    scores = pl.col(position["score"]).str.replace(",", ".").cast(pl.Float64, strict=False)
    return spreadsheet_csv(rows.with_columns(scores), header)


def _touched_rows(path: AnyPath, workspace: Workspace) -> tuple[list[str], pl.DataFrame]:
    tables = open_files(str(path), ReadOptions(staging_in(workspace), "truth", wanted=_GIVEN[:2])).tables
    header = Names(tables[0].header)
    if "mistake" in header or any(header.find(name) is None for name in QUEUE_COLUMNS):
        raise AuditError(
            f"{path} exists, and is not a queue with the columns {quoted(QUEUE_COLUMNS, 7)}. Choose another name."
        )
    cells = pl.concat(
        pl.DataFrame({str(at): unescape(as_text(each)) for at, each in table.read(range(len(header.names))).items()})
        for table in tables
    )
    given = [str(header.find(name)) for name in _GIVEN]
    return header.names, cells.filter(pl.any_horizontal(pl.exclude(given).is_not_null()))
