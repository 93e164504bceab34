"""The tasks of one audit under one version of its config, with all that is slow to work out kept for next time."""

import hashlib
import threading
from collections.abc import Callable
from contextlib import suppress
from typing import Any, Literal, TypeVar, get_args

from audit.commands.curate.answer_files import AnswerFiles, Ballots
from audit.commands.curate.cards import CardKey, Task
from audit.commands.curate.catalog import ItemCatalog, ItemDetails
from audit.commands.curate.labelling import Labelling
from audit.commands.curate.questions import Questions, pairs_listed_in
from audit.commands.curate.sample_sheets import SampleSheets
from audit.common.errors import AuditError, DamageError
from audit.config.schema import Config
from audit.release.queue import waiting_pairs
from audit.store.run_store import RunStore
from audit.store.stored_run import StoredRun

TaskName = Literal["sample", "disputes", "queue", "mistakes"]  # the most pressing first
TASK_NAMES: tuple[TaskName, ...] = get_args(TaskName)
_Kept = TypeVar("_Kept")

_NO_CORRECTIONS = 'Answers on mistakes and disputes have no place. Add corrections = "corrections" under [truth].'
_NO_ANSWERS = 'Answers to a queue have no place. Add answers = "answers" under [publish].'


class Tasks:
    """Any number of threads may use it at once."""

    def __init__(self, config: Config) -> None:
        self.config, self.store, self._sheets = config, RunStore.of(config), SampleSheets(config)
        self._kept: dict[str, tuple[object, Any]] = {}
        self._model: tuple[str | None, str | None] = None, None  # its predictions' path, and a digest of its tags
        self._lacked: str | None = None
        self._locks: dict[str, threading.Lock] = {}

    def lacking_places(self) -> list[str]:
        """What to add to the config so that every kind of answer can be saved."""
        places = ((self.config.truth.corrections, _NO_CORRECTIONS), (self.config.publish.answers, _NO_ANSWERS))
        return [advice for place, advice in places if not place]

    def judged_runs(self, most: int) -> list[StoredRun]:
        """The newest runs that have a verdict."""
        found: list[StoredRun] = []
        for run in self.store.runs():
            with suppress(DamageError):
                if len(found) < most and run.summary.verdict != "error":
                    found.append(run)
        return found

    def catalog(self) -> ItemCatalog:
        """Of the model that the curators were last asked about."""
        return self._keep("catalog", (self._model, self._lacked), self._load_catalog)

    def details(self, item: str) -> ItemDetails:
        """The catalog is read again for an item that it lacks, as it does when the corpus has grown."""
        if (details := self.catalog().details(item)).is_known:
            return details
        self._lacked = item
        return self.catalog().details(item)

    def labelling(self) -> Labelling:
        """The task of labelling the sample, which has no cards if the truth is none."""
        return Labelling(self._sheets, self.catalog())

    def task(self, name: TaskName) -> Task:
        """Raises if the config has no place for its answers."""
        if name == "sample":
            return self.labelling()
        with_earlier = name in ("queue", "mistakes")
        asked = self.asked(name)
        return Questions(asked, self._answer_files(name == "queue"), self.catalog(), with_earlier=with_earlier)

    def asked(self, name: TaskName) -> list[CardKey]:
        """The pairs that the newest verdict asks about, whoever has answered them since."""
        if not (runs := self.judged_runs(1)):
            return []
        self._model = runs[0].summary.predictions, runs[0].summary.tag_set
        return self._keep(name, runs[0].id, lambda: self._pairs_of(runs[0], name))

    def corrected_labels(self, item: str) -> list[str]:
        """The labels of an item on which corrections, and not the sheets, have the last word."""
        ballots: Ballots = {}
        with suppress(AuditError):  # a fault in those files must not stop the labelling
            ballots = self._answer_files(False).ballots()
        own = ((key.label, each.values()) for key, each in ballots.items() if key.item == item)
        return [label for label, votes in own if any(vote.applies is not None for vote in votes)]

    def has_answers_since(self, run: StoredRun) -> bool:
        """Whether the sample's sheets or the corrections are no longer those that the run read."""
        read = {
            role: {file.sha256 for file in run.report.run.inputs if file.role == role}
            for role in ("truth", "corrections")
        }
        sheets = {hashlib.sha256(content).hexdigest() for content in self.labelling().contents()}
        corrections = set(self._answer_files(False).digests()) if self.config.truth.corrections else set()
        return not sheets <= read["truth"] or corrections != read["corrections"]

    def _load_catalog(self) -> ItemCatalog:
        """A run after a retraining may have had other predictions than the config's."""
        predictions = self.config.predictions.model_copy(
            update={"path": self._model[0] or self.config.predictions.path}
        )
        with suppress(AuditError):
            return ItemCatalog.load(self.config.model_copy(update={"predictions": predictions}))
        return ItemCatalog.load(self.config)

    def _pairs_of(self, run: StoredRun, name: TaskName) -> list[CardKey]:
        labels = sorted(run.report.labels, key=lambda label: label.rank)
        if name == "queue":
            return [CardKey(*pair) for pair in waiting_pairs(self.config, run)]
        if name == "disputes":
            return sorted(pairs_listed_in(run.disputes, (each.label for each in labels)))
        if any(warning.code == "unfinished-sample" for warning in run.report.warnings):
            return []  # they would tell curators what the model thinks of items that they have yet to label
        return pairs_listed_in(run.mistakes, (each.label for each in labels))

    def _answer_files(self, is_queue: bool) -> AnswerFiles:
        location = self.config.publish.answers if is_queue else self.config.truth.corrections
        if location is None:
            raise AuditError(_NO_ANSWERS if is_queue else _NO_CORRECTIONS)
        labels = self.catalog().labels
        return self._keep(
            f"files {is_queue}", labels.names, lambda: AnswerFiles(location, self.config, labels, is_queue, {})
        )

    def _keep(self, name: str, version: object, make: Callable[[], _Kept]) -> _Kept:
        with self._locks.setdefault(name, threading.Lock()):
            if name not in self._kept or self._kept[name][0] != version:
                self._kept[name] = version, make()
            kept: _Kept = self._kept[name][1]
            return kept
