"""A run's queue of doubtful items: which labels its answers have rescued, and its file for curators."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from audit.common.errors import AuditError
from audit.common.hashing import digest_json
from audit.common.names import Names
from audit.common.spreadsheet import spreadsheet_csv, unescape
from audit.common.wording import count, quoted
from audit.compute.workspace import Workspace, open_workspace
from audit.config.schema import Config
from audit.files.locations import AnyPath, real_location
from audit.files.writing import update_file
from audit.inputs.corrections import NO_CORRECTIONS, locate_answers, read_corrections
from audit.inputs.ids import as_text
from audit.inputs.opening import staging_in
from audit.model.report import Notice, Report, Triage
from audit.readers.format import ReadOptions
from audit.readers.locate import fetch
from audit.readers.opened import digest_input, open_files
from audit.release.reload import reload_inputs
from audit.release.tags import Tagged, tag_dataset
from audit.render.mistakes_csv import MISTAKE_COLUMNS
from audit.store.run_store import RunStore
from audit.store.stored_run import StoredRun

_QUEUE_COLUMNS = [name for name in MISTAKE_COLUMNS if name != "mistake"]
_GIVEN = ("id", "label", "score", "title", "link")


@dataclass(frozen=True)
class Rescue:
    """A run's tags, with the answers to its queue laid over them."""

    config: Config
    tagged: Tagged
    labels: list[str]  # those whose queue is wholly answered
    waiting: dict[str, int]  # the answers that each other label's queue still needs
    has_answers: bool
    digest: str  # of the answers
    _answers: pl.DataFrame
    _notices: list[Notice]

    @classmethod
    def of(cls, config: Config, run: StoredRun, tables: Mapping[str, object], workspace: Workspace) -> "Rescue":
        """Reads the run's inputs again, and the answers."""
        dataset = reload_inputs(config, run.report.run, tables, workspace)
        digest = answers_digest(config, workspace)
        answers, files, notices = read_corrections(locate_answers(config), config, dataset.spec.labels, workspace)
        queues = _queues_of(run.report)
        tagged = tag_dataset(dataset, answers, queues, workspace)
        counts = np.bincount(tagged.queue["label"].to_numpy(), minlength=len(tagged.labels))
        left = dict(zip(tagged.labels, counts.tolist(), strict=True))
        waiting = {label: left[label] for label in queues if left[label]}
        # Without any answers, a queue that the truth happens to cover would rescue a label unasked.
        rescued = [label for label in queues if files and not left[label]]
        return cls(config, tagged, rescued, waiting, bool(files), digest, answers, notices)

    def notes(self, queue: AnyPath | None, is_waiting: bool, store: RunStore) -> Iterator[str]:
        """What is odd about the answers, and how to give those that are lacking."""
        yield from (notice.message for notice in self._notices)
        if queue is None and is_waiting and not self.config.publish.answers:
            yield "List the items with --queue FILE, and name that file as [publish] answers."
        if queue and real_location(queue) not in {real_location(f.location) for f in locate_answers(self.config).files}:
            yield f"Answers count only where [publish] answers finds them. Name {queue} there, or move it."
        if tied := self._answers.filter(pl.col("applies").is_null()).select("id", "label").rows():
            pairs = quoted((f"{item}: {self.tagged.labels[label]}" for item, label in tied), 3)
            yield f"In the queue, curators are evenly split on {pairs}. A further or a changed answer settles that."
        known, contradicted = self.tagged.answers.tolist()
        if unknown := self._answers["applies"].count() - known:
            are = count(unknown, "answer is", "answers are")
            yield f"In the queue, {are} about items that the run lacks. Check that no spreadsheet changed the ids."
        if contradicted:
            overrule = count(contradicted, "answer overrules", "answers overrule")
            yield f"In the queue, {overrule} the truth or a correction. Delete those rows if they are out of date."
        publications = (each for run in store.runs() for each in run.history_entry().publications)
        if not self.has_answers and any(each.answers != self.digest for each in publications):
            yield "Earlier tags had the answers of a queue, and [publish] answers now finds none. Check that key."


def rescuable_labels(config: Config, report: Report) -> list[str]:
    """The labels that answers may have rescued. Only reading the inputs can tell whether they have."""
    queues = _queues_of(report)
    return list(queues) if queues and locate_answers(config).files else []


def answers_digest(config: Config, workspace: Workspace) -> str:
    """A digest of the queue's answers."""
    return digest_json([digest_input(file) for file in fetch(locate_answers(config).files, workspace.scratch)])


def waiting_pairs(config: Config, run: StoredRun) -> list[tuple[str, str]]:
    """The id and the label of every pair in a run's queue, whether it has been answered or not."""
    queues = _queues_of(run.report)
    if not queues:
        return []
    with open_workspace(config.compute) as workspace:
        dataset = reload_inputs(config, run.report.run, {}, workspace)
        tagged = tag_dataset(dataset, NO_CORRECTIONS, queues, workspace)
    pairs = tagged.queue.sort("label", "id").select("id", "label")
    return [(item, tagged.labels[label]) for item, label in pairs.iter_rows()]


def _queues_of(report: Report) -> dict[str, Triage]:
    return {each.label: each.triage for each in report.labels if each.triage and each.triage.low is not None}


def write_queue(path: AnyPath, rescue: Rescue, workspace: Workspace) -> None:
    """Writes the rows that curators have already touched, and then the other items that are waiting."""
    update_file(path, lambda present: _queue_bytes(_touched_rows(path, workspace) if present else None, rescue.tagged))


def _queue_bytes(touched: tuple[list[str], pl.DataFrame] | None, tagged: Tagged) -> bytes:
    rows = tagged.queue.sort("label", "score", "id", descending=[False, True, False]).cast({"score": pl.String})
    rows = rows.with_columns(label=pl.Series(tagged.labels).gather(rows["label"]))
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
