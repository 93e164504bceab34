"""`RunStore`: everything that is written to, or read from, one audit's part of the reports folder."""

import shutil
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from audit.common.errors import AuditError
from audit.common.files import move_into_place, replace_file, sync
from audit.common.names import safe_name
from audit.config.schema import Config
from audit.model.corpus import CorpusRecord
from audit.model.records import AuditHistory, Publication, Review
from audit.model.report import InputFile, Items, Report, Run
from audit.store import journal, paths
from audit.store.baselines import with_unneeded_decisions
from audit.store.corpus_records import read_record, write_record
from audit.store.stored_run import StoredRun
from audit.store.summaries import digest_truth, summarise

_SIGNATURE = b"<!-- Rebuilt by label-audit after every run. -->\n"
_RECENT_RUNS = 200  # how far back the index looks for an audit's models


@dataclass(frozen=True)
class RunStore:
    """The stored runs of one audit. Any number of processes may use it at once."""

    home: Path

    @classmethod
    def of(cls, config: Config) -> "RunStore":
        """The store that a config names."""
        return cls(Path(config.reports, safe_name(config.name)))

    @classmethod
    def holding(cls, folder: Path) -> tuple["RunStore", StoredRun]:
        """The run in a folder that a user named, and its store."""
        run = StoredRun(folder.resolve())
        if not (paths.is_run_id(run.id) and run.folder.is_dir()):
            example = next((other.folder for other in cls(folder).runs()), "REPORTS/NAME/RUN_ID")
            raise AuditError(f"{folder} is not a run's folder. Give the one that holds report.json, such as {example}.")
        return cls(run.folder.parent), run

    @property
    def history_page(self) -> Path:
        return self.home / paths.INDEX

    def runs(self) -> list[StoredRun]:
        """Newest first."""
        return [StoredRun(self.home / run_id) for run_id in paths.run_ids(self.home)]

    def new_run_id(self, started: datetime) -> str:
        """An id that sorts after those of all stored runs."""
        return paths.next_run_id(self.home, started)

    def running(self, run: Run) -> AbstractContextManager[None]:
        """Marks a run as in progress, so that it is noticed if its process is killed."""
        return journal.running(self.home, run)

    def killed_runs(self) -> Iterator[Run]:
        """The runs whose processes died in progress. Each is given to one caller."""
        return journal.abandoned_runs(self.home)

    def corpus_record(self, inputs: list[InputFile]) -> CorpusRecord | None:
        """What earlier runs remembered of the corpus from which the truth among `inputs` was drawn."""
        return read_record(self.home / paths.CORPUS, inputs)

    def first_items(self, inputs: list[InputFile]) -> Items | None:
        """The numbers of items in the oldest readable run that had the truth among `inputs`."""
        for run in reversed(self.runs()):
            with suppress(AuditError):
                if run.summary.truth == digest_truth(inputs):
                    return run.report.items
        return None

    def remember_corpus(self, inputs: list[InputFile], record: CorpusRecord) -> None:
        """Stores the record against which later runs are held."""
        write_record(self.home / paths.CORPUS, inputs, record)

    def save(
        self, report: Report, page: str, mistakes: bytes, decisions: Path | None = None, keep: int | None = None
    ) -> StoredRun:
        """Stores a run whole or not at all, and prunes the decisions of runs older than the newest `keep`."""
        run = StoredRun(self.home / report.run.id)
        staging = paths.staging_folder(self.home, run.id)
        try:
            _stage(StoredRun(staging / "run"), report, page, mistakes, decisions)
            with paths.reports_lock(self.home):
                move_into_place(staging / "run", run.folder)
                runs = self.runs()
                if runs[0] == run:  # a run that began later may have ended sooner
                    for name in paths.LATEST:
                        move_into_place(staging / name, self.home / name)
                with suppress(AuditError, OSError):  # when in doubt, keep everything
                    for old in with_unneeded_decisions(runs, keep) if keep else ():
                        old.decisions.rename(staging / old.id)  # in one step; it is deleted with the staging folder
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        return run

    def recover(self, run_id: str) -> StoredRun | None:
        """The run, if it was stopped only after it was stored. The copies of the newest report are then renewed."""
        if not (self.home / run_id).is_dir():
            return None
        with paths.reports_lock(self.home):
            newest = self.runs()[0]
            for name, original in paths.LATEST.items():
                replace_file(self.home / name, (newest.folder / original).read_bytes())
        return StoredRun(self.home / run_id)

    def add_review(self, run: StoredRun, review: Review) -> None:
        """Adds a line to the run's reviews."""
        with paths.reports_lock(self.home):
            _append(run.folder / paths.REVIEWS, bool(StoredRun(run.folder).reviews), review)

    def publish(
        self, run: StoredRun, write: Callable[[], Publication], unless_overtaken: Path | None
    ) -> Publication | None:
        """Calls `write` and records its publication, one at a time.

        It does neither if the run has been rejected meanwhile, or a later one has published to `unless_overtaken`.
        """
        with paths.reports_lock(self.home):
            run = StoredRun(run.folder)
            later = (each for other in self.runs() if other.id > run.id for each in other.history_entry().publications)
            if run.standing == "rejected" or (
                unless_overtaken and any(Path(each.path) == unless_overtaken for each in later)
            ):
                return None
            has_lines, publication = bool(run.publications), write()
            _append(run.folder / paths.PUBLICATIONS, has_lines, publication)
        return publication

    def rebuild_history(
        self, render_audit: Callable[[AuditHistory], str], render_all: Callable[[list[AuditHistory]], str]
    ) -> None:
        """Writes this audit's page, and the index of all audits, from the run folders alone."""
        with paths.reports_lock(self.home):  # from before the reading, so that the last to write has seen every run
            own = self._history(most=None)
            _write_page(self.history_page, render_audit(own))
            stores = map(RunStore, self.home.parent.iterdir())
            audits = [own if store == self else store._history(_RECENT_RUNS) for store in stores]
            _write_page(self.home.parent / paths.INDEX, render_all([audit for audit in audits if audit.entries]))

    def _history(self, most: int | None) -> AuditHistory:
        runs = []
        with suppress(PermissionError):
            runs = self.runs()
        entries = [run.history_entry() for run in runs[:most]]
        return AuditHistory(self.home.name, paths.INDEX, entries, recent=entries[:_RECENT_RUNS], run_count=len(runs))


def _append(path: Path, has_lines: bool, record: Review | Publication) -> None:
    """Swaps the file in whole: appending in place could leave half a line on a full disk."""
    earlier = path.read_bytes().splitlines() if has_lines else []
    replace_file(path, b"\n".join([*earlier, record.model_dump_json().encode(), b""]))


def _stage(draft: StoredRun, report: Report, page: str, mistakes: bytes, decisions: Path | None) -> None:
    """Takes all the space that the run needs, so that a full disk strikes before anything is visible."""
    folder = draft.folder
    folder.mkdir(parents=True)
    (folder / paths.REPORT_JSON).write_bytes(report.model_dump_json().encode() + b"\n")
    (folder / paths.REPORT_HTML).write_bytes(page.encode())
    (folder / paths.MISTAKES).write_bytes(mistakes)
    if decisions:
        shutil.move(decisions, draft.decisions)
    summary = summarise(report, draft.digest_decisions() if decisions else None)
    (folder / paths.SUMMARY).write_bytes(summary.model_dump_json().encode() + b"\n")
    for name, original in paths.LATEST.items():
        shutil.copyfile(folder / original, folder.with_name(name))
    sync(folder.parent)


def _write_page(path: Path, page: str) -> None:
    # `reports` may point into a web site, whose own index must survive.
    if path.is_file() and b"</" in (present := path.read_bytes()) and not present.startswith(_SIGNATURE):
        raise AuditError(f"{path} is a page that label-audit did not write. Move it, or choose another `reports`.")
    replace_file(path, _SIGNATURE + page.encode())
