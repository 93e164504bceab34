"""An audit's publications, and what is kept of each in publications/ID/: its table, its labels and its decisions."""

import heapq
import shutil
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from pydantic import ValidationError

from audit.common.errors import DamageError
from audit.files.bucket import BucketPath
from audit.files.locations import AnyPath, as_path
from audit.files.writing import replace_file, replacing
from audit.model.base import Record
from audit.model.live import LiveLabel
from audit.model.records import PublicationEvent
from audit.store import earlier, paths
from audit.store.live_labels import labels_of_run
from audit.store.log import Log
from audit.store.stored_run import StoredRun

_LABELS = "labels.json"
_ANSWERS = "answers.parquet"


class _Labels(Record):
    format: int = 1
    labels: list[LiveLabel]


class Publications:
    """As they were when it was made. The newest is live."""

    def __init__(self, home: AnyPath, runs: list[StoredRun]) -> None:
        self.home = home
        self.runs = {run.id: run for run in runs}  # newest first
        self.log = runs[0].log if runs else Log(home)
        self._labels: dict[str, list[LiveLabel]] = {}

    @cached_property
    def all(self) -> list[PublicationEvent]:
        """Oldest first, and without copies. A publication's number is its place here, from 1."""
        events = [event for event in self.log.events if isinstance(event, PublicationEvent) and event.kept]
        confirmed = {event.id: event for event in events if event.event == "published"}
        announced = dict.fromkeys(event.id for event in events)  # in the order in which they replaced the table
        logged = [confirmed[each] for each in announced if each in confirmed]
        return list(heapq.merge(self._unlogged(), logged, key=lambda event: event.at))

    @property
    def live(self) -> PublicationEvent | None:
        return self.all[-1] if self.all else None

    def live_labels(self) -> list[LiveLabel]:
        """Those of the live publication, if there is one."""
        return self.labels_of(self.live) if self.live else []

    def labels_of(self, publication: PublicationEvent) -> list[LiveLabel]:
        """Raises if it is not known which it has."""
        kept = publication.kept or ""
        if kept not in self._labels:
            self._labels[kept] = self._read_labels(publication) if publication.labels else []
        return self._labels[kept]

    def table_of(self, publication: PublicationEvent) -> AnyPath:
        """Where its table is kept, if it is."""
        return self._folder(publication.kept) / f"table{as_path(publication.path).suffix.lower()}"

    def is_kept(self, publication: PublicationEvent) -> bool:
        """Whether all that there is to keep of it is there."""
        return (self._folder(publication.kept) / _LABELS).is_file()

    def decisions_of(self, kept: str) -> AnyPath:
        """The folder with the `id` and `tags` of every item, without the truth's own answers."""
        run = self.runs.get(kept.partition("+")[0])
        is_in_its_run = run and not (self._folder(kept) / _LABELS).is_file()
        return run.decisions if run and is_in_its_run else self._folder(kept) / paths.DECISIONS

    def answers_of(self, kept: str) -> AnyPath:
        """The file of the curators' answers among those decisions, if it has any."""
        return self._folder(kept) / _ANSWERS

    def keep(
        self,
        publication: PublicationEvent,
        labels: list[LiveLabel],
        table: AnyPath,
        decisions: Iterable[AnyPath],
        answers: Path | None = None,
    ) -> None:
        """Copies the files. The labels are written last, and show that it is whole."""
        folder = self._folder(publication.kept)
        _copy(table, self.table_of(publication))
        for file in decisions:
            _copy(file, folder / paths.DECISIONS / file.name)
        if answers:
            _copy(answers, folder / _ANSWERS)
        replace_file(folder / _LABELS, _Labels(labels=labels).model_dump_json().encode())

    def prune(self, earlier_models: int) -> None:
        """Keeps the last table of the live model and of so many others, and all from which a live label comes."""
        if self.live is None:
            return
        last = {each.family: each.kept for each in self.all if each.labels}
        newest_first = list(dict.fromkeys(each.family for each in reversed(self.all) if each.labels))
        wanted = {last[family] for family in newest_first[: earlier_models + 1]}
        wanted |= {self.live.kept, *(label.origin for label in self.live_labels())}
        # Whatever was announced after the live one may be about to replace it.
        events = [event for event in self.log.events if isinstance(event, PublicationEvent)]
        last_settled = next((at for at, event in enumerate(events) if event.id == self.live.id), 0)
        wanted |= {event.kept for event in events[last_settled:]}
        known = {event.kept for event in (*self.all, *events)}
        root = self.home / paths.PUBLICATIONS
        for folder in root.iterdir() if root.is_dir() else ():
            if folder.name in known - wanted:
                _remove(folder)

    def _unlogged(self) -> list[PublicationEvent]:
        """Those of an earlier release."""
        found = [(run, each) for run in self.runs.values() for each in run.publications_in_folder]
        if len({each.path for _, each in found}) > 1:
            found = [(run, each) for run, each in found if not earlier.is_copy(each, run.report)]
        return sorted(
            (earlier.as_event(each, run.id, run.summary.model) for run, each in found), key=lambda each: each.at
        )

    def _read_labels(self, publication: PublicationEvent) -> list[LiveLabel]:
        path = self._folder(publication.kept) / _LABELS
        try:
            return _Labels.model_validate_json(path.read_bytes()).labels
        except (FileNotFoundError, ValidationError):
            run = self.runs.get(publication.run)
            if run is None or publication.carried:
                raise DamageError(
                    f"{path} is missing or damaged, so it is not known what is live. Restore it, or withdraw the tags "
                    "with `label-audit rollback --to 0` and publish again."
                ) from None
            return _labels_in_report(run, publication)

    def _folder(self, kept: str | None) -> AnyPath:
        return self.home / paths.PUBLICATIONS / (kept or "")


def _labels_in_report(run: StoredRun, publication: PublicationEvent) -> list[LiveLabel]:
    """For a publication of which nothing is kept. The run's figures and decisions say nothing of a rescue."""
    has_decisions = "+" in publication.id and run.has_intact_decisions
    acceptance = next((each for each in reversed(run.reviews) if each.decision == "accepted"), None)
    labels = labels_of_run(run.report, publication, acceptance)
    return [each.model_copy(update={"has_decisions": has_decisions and each.how != "rescued"}) for each in labels]


def _copy(source: AnyPath, target: AnyPath) -> None:
    with replacing(target) as draft:
        if isinstance(source, Path):
            shutil.copy(source, draft)
        else:
            draft.write_bytes(source.read_bytes())


def _remove(folder: AnyPath) -> None:
    with suppress(FileNotFoundError):
        (folder / _LABELS).unlink()  # first, so that half a folder is not taken for a whole one
    if isinstance(folder, BucketPath):
        folder.clear()
    else:
        shutil.rmtree(folder, ignore_errors=True)
