"""The queue of doubtful items, as a CSV for curators. Writing it again keeps what they have put in it."""

import polars as pl

from audit.commands.publish.reload import reload_inputs
from audit.commands.publish.tags import tag_dataset
from audit.common.errors import AuditError
from audit.common.names import Names
from audit.common.spreadsheet import spreadsheet_csv, unescape
from audit.common.wording import quoted
from audit.compute.workspace import Workspace, open_workspace
from audit.config.schema import Config
from audit.dataset.load import Dataset
from audit.files.locations import AnyPath
from audit.files.writing import update_file
from audit.inputs.corrections import NO_CORRECTIONS
from audit.inputs.ids import as_text
from audit.inputs.opening import staging_in
from audit.readers.format import ReadOptions
from audit.readers.opened import open_files
from audit.render.mistakes_csv import MISTAKE_COLUMNS
from audit.store.stored_run import StoredRun

_QUEUE_COLUMNS = [name for name in MISTAKE_COLUMNS if name != "mistake"]
_GIVEN = ("id", "label", "score", "title", "link")


def waiting_pairs(config: Config, run: StoredRun) -> list[tuple[str, str]]:
    """The id and the label of every pair in a run's queue, whether it has been answered or not."""
    queued = [each for each in run.report.labels if each.triage and each.triage.low is not None]
    if not queued:
        return []
    with open_workspace(config.compute) as workspace:
        dataset = reload_inputs(config, run.report.run, {}, workspace)
        names = dataset.spec.labels.names
        triage = {names.index(each.label): each.triage for each in queued if each.triage}
        queue = tag_dataset(dataset, NO_CORRECTIONS, triage, workspace).queue
    return [(item, names[label]) for item, label in queue.sort("label", "id").select("id", "label").iter_rows()]


def write_queue(path: AnyPath, waiting: pl.DataFrame, dataset: Dataset, workspace: Workspace) -> None:
    """Writes the rows that curators have already touched, and then the other items that are `waiting`."""
    update_file(
        path, lambda present: _queue_bytes(_touched_rows(path, workspace) if present else None, waiting, dataset)
    )


def _queue_bytes(touched: tuple[list[str], pl.DataFrame] | None, waiting: pl.DataFrame, dataset: Dataset) -> bytes:
    rows = waiting.sort("label", "score", "id", descending=[False, True, False]).cast({"score": pl.String})
    rows = rows.with_columns(label=pl.Series(dataset.spec.labels.names).gather(rows["label"]))
    header, kept = touched or (_QUEUE_COLUMNS, None)
    position = {name: str(Names(header).find(name)) for name in _QUEUE_COLUMNS}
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
    if "mistake" in header or any(header.find(name) is None for name in _QUEUE_COLUMNS):
        raise AuditError(
            f"{path} exists, and is not a queue with the columns {quoted(_QUEUE_COLUMNS, 7)}. Choose another name."
        )
    cells = pl.concat(
        pl.DataFrame({str(at): unescape(as_text(each)) for at, each in table.read(range(len(header.names))).items()})
        for table in tables
    )
    given = [str(header.find(name)) for name in _GIVEN]
    return header.names, cells.filter(pl.any_horizontal(pl.exclude(given).is_not_null()))
