"""The tasks of one audit under one version of its config. Each is kept until the files or the run behind it change."""

import threading
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from functools import partial
from itertools import islice
from typing import Any, Literal, TypeVar, get_args

from audit.answers.files import AnswerFiles
from audit.answers.ledger import Answer, Ledger, Purpose
from audit.answers.sample import SampleFiles, SampleRows
from audit.answers.votes import Pair, Poll
from audit.common.errors import AuditError
from audit.compute.workspace import Workspace, open_workspace
from audit.config.digest import own_path
from audit.config.schema import Config
from audit.curation.cards import Pile, Reply, StaleCardError, Task
from audit.curation.catalog import ItemCatalog, ItemDetails
from audit.curation.labelling import Labelling
from audit.curation.questions import Questions, pairs_listed_in
from audit.curation.watch import WatchedFiles
from audit.model.report import Report, digests_of
from audit.release.queue import digest_answers, rescuable_labels, waiting_pairs
from audit.store.run_store import RunStore
from audit.store.stored_run import StoredRun

TaskName = Literal["sample", "labels", "disputes", "queue", "mistakes"]  # the most pressing first
TASK_NAMES: tuple[TaskName, ...] = get_args(TaskName)
_PURPOSES: dict[TaskName, Purpose] = {
    "sample": "truth",
    "labels": "label",
    "disputes": "correction",
    "queue": "queue",
    "mistakes": "correction",
}
_Kept = TypeVar("_Kept")


class Tasks:
    """Any number of threads may use it at once."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self.store = RunStore.of(config)
        self.judged: list[StoredRun] = []  # the newest run that has a verdict, and the one before
        self._newest: list[StoredRun] = []  # whatever its verdict
        self._ledger = Ledger(None)
        self._files: dict[Purpose, WatchedFiles] = {
            "truth": WatchedFiles(config.truth.path),
            "label": WatchedFiles(None),
            "correction": WatchedFiles(config.truth.corrections),
            "queue": WatchedFiles(config.publish.answers),
        }
        self._looked_at: set[Purpose] = set()  # since the last refresh
        self._kept: dict[str, tuple[object, Any]] = {}
        self._lacked: str | None = None  # the last item that the catalog did not know
        self._lock = threading.RLock()

    def refresh(self) -> None:
        """Finds what others have done: their runs, their answers, and any change to their files."""
        with self._lock:
            self._looked_at.clear()
            self.judged = list(islice(self.store.judged_runs(), 2))
            self._newest = self.store.runs()[:1]
            if self._ledger.folder:
                self._ledger.refresh()
            else:
                self._ledger = Ledger.of(self.config)

    def task(self, name: TaskName) -> Task:
        """A task, with every answer that the ledger is known to have."""
        with self._lock:
            return self.labelling() if name == "sample" else self._questions(name)

    def pile(self, name: TaskName, curator: str) -> Pile:
        """A curator's cards."""
        with self._lock:
            return self.task(name).pile(curator)

    def reply(self, name: TaskName, curator: str, key: Pair) -> Reply:
        """A curator's answer on a card."""
        with self._lock:  # or another's answer could land on a shared row as it is read
            return self.task(name).reply(curator, key)

    def save(self, name: TaskName, curator: str, key: Pair, reply: Reply, seen: str) -> Reply:
        """Adds an answer to the ledger, and returns the one before it. Raises unless that has the digest `seen`."""
        before = Reply()

        def make_answer() -> Answer:
            nonlocal before
            task = self.task(name)
            before = task.reply(curator, key)
            if before.digest != seen and before != reply:  # to save one twice does no harm
                raise StaleCardError(before)
            return task.as_answer(curator, key, reply)

        with self._lock:
            self._looked_at.discard(_PURPOSES[name])  # the answer notes what the curator's files say now
            self.task(name)  # whatever is slow, before other processes have to wait
            self._ledger.append(make_answer)
        return before

    def team(self) -> dict[str, tuple[int, int]]:
        """How many rows of the sample each curator has reviewed, and of how many."""
        with self._lock:
            return self.labelling().progress()

    def catalog(self) -> ItemCatalog:
        """Of the model of the newest verdict."""
        model = [(run.summary.predictions, run.summary.tag_set, run.summary.truth) for run in self.judged[:1]]
        return self._keep("catalog", (model, self._lacked), partial(self._load_catalog, self.judged[:1]))

    def details(self, item: str) -> ItemDetails:
        """The catalog is read again for an item that it lacks, as it does when the corpus has grown."""
        if item not in self.catalog():
            self._lacked = item
        return self.catalog().details(item)

    def labelling(self) -> Labelling:
        """The task of labelling the sample."""
        catalog = self.catalog()
        if self._newest != self.judged[:1]:  # it may have stopped because the sample lacks a new label
            catalog = self._keep("newest catalog", self._newest, partial(self._load_catalog, self._newest))
        version = self._look_at("truth").version, catalog.labels.asked
        labelling = self._keep("sample", version, lambda: Labelling(self._sample().sheets, self.config, catalog))
        labelling.catch_up(self._ledger.answers)
        return labelling

    def corrected_labels(self, item: str) -> list[str]:
        """The labels of an item on which corrections, and not the sample, have the last word."""
        with suppress(AuditError), self._lock:  # a fault in those files must not stop the labelling
            poll = self._questions("mistakes").poll
            votes = {label: poll.votes_on(Pair(item, label)).values() for label in self.catalog().labels.names}
            return [label for label in votes if any(vote.said != "withdrawn" for vote in votes[label])]
        return []

    def has_answers_since(self, run: StoredRun) -> bool:
        """Whether the ledger, the sample's sheets or the corrections are no longer those that the run read."""
        read = run.report.run.inputs
        with self._lock:
            now = self._ledger.as_input() + self._answer_files("correction").files
            is_same_sample = set(self._sample().digests) <= set(digests_of(read, "truth"))
        roles = "ledger", "corrections"
        return not is_same_sample or set(digests_of(now, *roles)) != set(digests_of(read, *roles))

    def tied(self, name: TaskName) -> list[Pair]:
        """The cards on which curators are evenly split."""
        with self._lock:
            return [] if name == "sample" else self._questions(name).tied()

    def is_tied(self, name: TaskName, key: Pair) -> bool:
        """Whether one card is among those, without a pass over every vote."""
        with self._lock:
            return name != "sample" and self._questions(name).is_tied(key)

    def rescued_labels(self, run: StoredRun) -> list[str]:
        """The labels of the newest run with a verdict whose queue is wholly answered."""
        with self._lock:
            digest = digest_answers([file.sha256 for file in self._answer_files("queue").files], self._ledger)
            waiting = self._questions("queue").open_labels() | _not_worth_a_queue(run.report)
        return [label for label in rescuable_labels(run.report, digest) if label not in waiting]

    def _questions(self, name: TaskName) -> Questions:
        purpose = _PURPOSES[name]
        run = next(iter(self.judged), None)
        asked = self._keep(f"asked {name}", run, lambda: self._pairs_of(run, name) if run else [])
        files = self._answer_files(purpose)
        catalog = self.catalog()
        disputed_at = run.summary.started if run and name == "disputes" else None

        labelling = self.labelling() if purpose == "correction" else None
        sample = labelling.sample if labelling else SampleRows([], self.config)
        sample_version = labelling and (labelling, labelling.version)

        def make() -> Questions:
            return Questions(asked, Poll(purpose, catalog.labels, files.votes), catalog, sample, disputed_at)

        questions = self._keep(name, (run, self._files[purpose].version, catalog.labels.names, sample_version), make)
        questions.catch_up(self._ledger.answers)
        return questions

    def _pairs_of(self, run: StoredRun, name: TaskName) -> list[Pair]:
        """What a run asks about, whoever has answered it since."""
        labels = [each.label for each in sorted(run.report.labels, key=lambda label: label.rank)]
        if name == "queue":
            passed_over = _not_worth_a_queue(run.report)
            return [pair for pair in waiting_pairs(self.config, run) if pair.label not in passed_over]
        if name == "labels":
            return self.catalog().unasked if run.report.has_warning("new-label") else []
        if name == "disputes":
            return sorted(pairs_listed_in(run.disputes, labels))
        if run.report.is_under_review:
            return []  # they would tell curators how the model does, while they still have items to label
        return pairs_listed_in(run.mistakes, labels)

    def _sample(self) -> SampleFiles:
        files = self._look_at("truth")

        def read() -> SampleFiles:
            with self._workspace() as workspace:
                return SampleFiles.read(files.located, self.config, workspace)

        return self._keep("sheets", files.version, read)

    def _answer_files(self, purpose: Purpose) -> AnswerFiles:
        files = self._look_at(purpose)
        labels = self.catalog().labels

        def read() -> AnswerFiles:
            with self._workspace() as workspace:
                return AnswerFiles.read(files.located, self.config, labels, workspace)

        return self._keep(f"files {purpose}", (files.version, labels.names), read)

    def _look_at(self, purpose: Purpose) -> WatchedFiles:
        if purpose not in self._looked_at:
            self._files[purpose].look()
            self._looked_at.add(purpose)
        return self._files[purpose]

    def _load_catalog(self, runs: list[StoredRun]) -> ItemCatalog:
        """A run after a retraining may have had other predictions than the config's."""
        for run in runs:
            with suppress(AuditError):
                if path := own_path(run.report.run.config, self.config, "predictions"):
                    predictions = self.config.predictions.model_copy(update={"path": path})
                    return ItemCatalog.load(self.config.model_copy(update={"predictions": predictions}))
        return ItemCatalog.load(self.config)

    def _workspace(self) -> AbstractContextManager[Workspace]:
        return open_workspace(self.config.compute.model_copy(update={"dask": None}))

    def _keep(self, name: str, version: object, make: Callable[[], _Kept]) -> _Kept:
        with self._lock:
            if name not in self._kept or self._kept[name][0] != version:
                self._kept[name] = version, make()
            kept: _Kept = self._kept[name][1]
            return kept


def _not_worth_a_queue(report: Report) -> set[str]:
    """The labels whose queue is no rescue, or dearer than the rounds that curators can start themselves."""
    better = ("model", "reviews") if report.round else ("model",)
    advised = ((each, each.advice) for each in report.labels if each.advice and each.triage and each.triage.items)
    return {each.label for each, advice in advised if advice.best_way in better}
