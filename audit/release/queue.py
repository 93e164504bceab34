"""A run's queue of doubtful items: which labels its answers have rescued, and its file for curators."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from audit.answers.files import AnswerFiles, locate_answers
from audit.answers.ledger import Ledger
from audit.answers.sheets import Sheet, save_sheet
from audit.answers.votes import NO_VOTES, Pair
from audit.checks.live import figures_of_tags
from audit.common.errors import AuditError
from audit.common.hashing import EMPTY_DIGEST, digest_json
from audit.common.wording import count, quoted
from audit.compute.workspace import Workspace, open_workspace
from audit.config.schema import Config
from audit.files.locations import AnyPath, real_location
from audit.inputs.opening import staging_in
from audit.inputs.spec import AuditSpec
from audit.inputs.values import parse_numbers, widen
from audit.measure.guards import choose_guards
from audit.model.report import LiveFigures, Notice, Report, Triage
from audit.readers.format import ReadOptions
from audit.readers.locate import fetch
from audit.readers.opened import digest_input, open_files
from audit.release.reload import reload_inputs
from audit.release.tags import Tagged, tag_dataset
from audit.render.mistakes_csv import MISTAKE_COLUMNS
from audit.stats.counts import CountTables
from audit.stats.rates import RateTable, confusion_of
from audit.store.publications import Publications
from audit.store.run_store import RunStore
from audit.store.stored_run import StoredRun

_QUEUE_COLUMNS = [name for name in MISTAKE_COLUMNS if name != "mistake"]
_NO_ANSWERS = digest_json([])
_GIVEN = ("id", "label", "score", "title", "link")


@dataclass(frozen=True)
class Rescue:
    """A run's tags, with the answers to its queue laid over them."""

    config: Config
    spec: AuditSpec
    tagged: Tagged
    labels: list[str]  # those whose queue is wholly answered
    waiting: dict[str, int]  # the answers that each other label's queue still needs
    digest: str  # of the answers
    _answers: pl.DataFrame
    _notices: list[Notice]

    @classmethod
    def of(cls, config: Config, run: StoredRun, tables: Mapping[str, object], workspace: Workspace) -> "Rescue":
        """Reads the run's inputs again, and the answers."""
        dataset = reload_inputs(config, run.report, tables, workspace)
        dataset.ledger.hold_against(RunStore.of(config).ledgers_read())
        files = AnswerFiles.read(locate_answers(config), config, dataset.spec.labels, workspace)
        answers = files.poll("queue", dataset.spec.labels, dataset.ledger.answers).settled()
        digest = digest_answers([file.sha256 for file in files.files], dataset.ledger)
        queues = _queues_of(run.report)
        tagged = tag_dataset(dataset, answers, queues, workspace)
        counts = np.bincount(tagged.queue["label"].to_numpy(), minlength=len(tagged.labels))
        left = dict(zip(tagged.labels, counts.tolist(), strict=True))
        waiting = {label: left[label] for label in queues if left[label]}
        rescued = [label for label in rescuable_labels(run.report, digest) if not left[label]]
        return cls(config, dataset.spec, tagged, rescued, waiting, digest, answers, files.notices)

    @property
    def has_answers(self) -> bool:
        return self.digest != _NO_ANSWERS

    def figures(self) -> list[LiveFigures]:
        """How good the tags of the rescued labels are, by the run's truth."""
        if not self.labels:
            return []
        counted = CountTables.merge(self.tagged.rescue_counts)
        labels = len(self.tagged.labels)
        heaviest = np.full(labels, self.tagged.heaviest)
        guards = choose_guards({}, confusion_of(counted, labels), heaviest) if heaviest.any() else None
        return figures_of_tags(RateTable(counted, labels, guards), self.spec, self.labels, is_exact=False)

    def notes(self, queue: AnyPath | None, is_waiting: bool, publications: Publications) -> Iterator[str]:
        """What is odd about the answers, and how to give those that are lacking."""
        yield from (notice.message for notice in self._notices)
        if queue is None and is_waiting and not self.config.publish.answers:
            yield "Answer them in `label-audit ui`; or list them with --queue FILE, and name that as [publish] answers."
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
            yield f"In the queue, {overrule} the truth or a correction. Withdraw them if they are out of date."
        if not self.has_answers and any(each.answers != self.digest for each in publications.all if each.labels):
            yield "Earlier tags had the answers of a queue, and this now finds none. Check [publish] answers."


def rescuable_labels(report: Report, digest: str) -> list[str]:
    """The labels that the answers with this digest may have rescued. Only the inputs can tell whether they have."""
    # Without any answers, a queue that the truth happens to cover would rescue a label unasked.
    return [] if digest == _NO_ANSWERS else list(_queues_of(report))


def digest_answers(files: list[str], ledger: Ledger) -> str:
    """A digest of a queue's answers, from those of its files and from the ledger."""
    return digest_json([digest for digest in (*files, ledger.digest("queue")) if digest != EMPTY_DIGEST])


def todays_answers(config: Config, workspace: Workspace) -> str:
    """That digest, without reading the files as tables."""
    files = fetch(locate_answers(config).files, workspace.scratch)
    return digest_answers(list(map(digest_input, files)), Ledger.of(config))


def waiting_pairs(config: Config, run: StoredRun) -> list[Pair]:
    """Every pair in a run's queue, whether it has been answered or not."""
    queues = _queues_of(run.report)
    if not queues:
        return []
    with open_workspace(config.compute) as workspace:
        dataset = reload_inputs(config, run.report, {}, workspace)
        tagged = tag_dataset(dataset, NO_VOTES, queues, workspace)
    pairs = tagged.queue.sort("label", "id").select("id", "label")
    return [Pair(item, tagged.labels[label]) for item, label in pairs.iter_rows()]


def _queues_of(report: Report) -> dict[str, Triage]:
    return {each.label: each.triage for each in report.labels if each.triage and each.triage.low is not None}


def write_queue(path: AnyPath, tagged: Tagged, workspace: Workspace) -> AnyPath | None:
    """Writes the rows that curators have touched, and the others that are waiting. Returns any earlier version."""

    def content() -> bytes:
        waiting = _as_sheet(path.name, tagged)
        if not (path.is_file() and path.read_bytes()):
            return waiting.as_csv()
        touched = _touched_rows(path, workspace)
        is_listed = waiting.ids(["id", "label"]).is_in(touched.ids(["id", "label"]).implode())
        return touched.followed_by(waiting.rows_where(~is_listed)).as_csv()

    return save_sheet(path, content)


def _as_sheet(name: str, tagged: Tagged) -> Sheet:
    rows = tagged.queue.sort("label", "score", "id", descending=[False, True, False])
    rows = rows.with_columns(
        label=pl.Series(tagged.labels).gather(rows["label"]),
        score=widen(rows["score"]),
        **{name: pl.lit(None, pl.String) for name in _QUEUE_COLUMNS if name not in _GIVEN},
    )
    return Sheet(name, _QUEUE_COLUMNS, rows.select(_QUEUE_COLUMNS).get_columns())


def _touched_rows(path: AnyPath, workspace: Workspace) -> Sheet:
    sheet = Sheet.of(open_files(str(path), ReadOptions(staging_in(workspace), "truth", wanted=_GIVEN[:2])).tables)
    if "mistake" in sheet.names or any(sheet.names.find(name) is None for name in _QUEUE_COLUMNS):
        columns = quoted(_QUEUE_COLUMNS, 7)
        raise AuditError(f"{path} exists, and is not a queue with the columns {columns}. Choose another name.")
    given = [str(sheet.names.find(name)) for name in _GIVEN]
    is_touched = sheet.frame.select(pl.any_horizontal(pl.exclude(given).is_not_null())).to_series()
    scores = pl.Series(parse_numbers(sheet.column("score")), nan_to_null=True)
    return sheet.with_column("score", scores).rows_where(is_touched)
