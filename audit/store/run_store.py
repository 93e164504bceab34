"""`RunStore`: everything that is written to, or read from, one audit's part of the reports folder."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass
from datetime import datetime
from functools import partial
from itertools import islice
from pathlib import Path

from pydantic import ValidationError

from audit.common.errors import AuditError, DamageError
from audit.common.names import Aliases, safe_name
from audit.config.schema import BaselineSection, Config
from audit.files.bucket import BucketPath
from audit.files.locations import AnyPath, as_path, real_location, writable_path
from audit.model.corpus import CorpusRecord
from audit.model.live import AuditStatus, LiveNote
from audit.model.records import AuditHistory, BaselineChoice, Publication, Review, RunSummary
from audit.model.report import InputFile, Items, Report, Run
from audit.model.tag_set import TagSet
from audit.store import paths
from audit.store.backend import Backend, RunDraft
from audit.store.baselines import baseline_run, choose_baseline, with_unneeded_decisions
from audit.store.bucket import BucketBackend
from audit.store.corpus_records import read_record, write_record
from audit.store.disk import DiskBackend
from audit.store.log import Event, Log
from audit.store.publications import Publications
from audit.store.stored_run import StoredRun, digest_decisions, remember_report
from audit.store.summaries import digest_truth, summarise
from audit.store.tag_sets import write_tag_set

_PageRenderer = Callable[[str, Report, list[Review], list[Publication], LiveNote | None], str]
_SIGNATURE = b"<!-- Rebuilt by label-audit after every run. -->\n"
_RECENT_RUNS = 200  # how far back the index looks for an audit's models


@dataclass(frozen=True)
class RunStore:
    """The stored runs of one audit. Any number of processes may use it at once."""

    _backend: Backend

    @classmethod
    def at(cls, home: AnyPath) -> "RunStore":
        """The store in an audit's folder."""
        return cls(BucketBackend(home) if isinstance(home, BucketPath) else DiskBackend(home))

    @classmethod
    def of(cls, config: Config, reports: str | None = None) -> "RunStore":
        """The store that a config names, or its audit's in another reports folder."""
        return cls.at(as_path(reports or config.reports) / safe_name(config.name))

    @classmethod
    def holding(cls, location: str) -> tuple["RunStore", StoredRun]:
        """The run in a folder that a user named, and its store."""
        folder = writable_path(location)
        run = StoredRun.at(as_path(real_location(folder)))
        store = cls.at(run.folder.parent)
        if not (paths.is_run_id(run.id) and run in store.runs(verified=run.id)):
            example = next((other.folder for other in cls.at(folder).runs()), "REPORTS/NAME/RUN_ID")
            raise AuditError(f"{folder} is not a run's folder. Give the one that holds report.json, such as {example}.")
        return store, run

    @property
    def home(self) -> AnyPath:
        return self._backend.home

    @property
    def history_page(self) -> AnyPath:
        return self.home / paths.INDEX

    def readers_file(self, name: str) -> AnyPath | None:
        """The file at this path from the audit's folder, if it is one that people read."""
        run_id, _, own = name.partition("/")
        of_a_run = (paths.REPORT_HTML, paths.REPORT_JSON, paths.MISTAKES, paths.DISPUTES)
        is_known = name in (paths.INDEX, *paths.LATEST) or (paths.is_run_id(run_id) and own in of_a_run)
        return self.home / name if is_known else None

    def runs(self, verified: str | None = None) -> list[StoredRun]:
        """Newest first. What is known of the run `verified` comes from its own files, however old it is."""
        return self._backend.runs(verified)

    def log(self) -> Log:
        """The reviews and publications so far."""
        return Log(self.home)

    def publications(self) -> Publications:
        """The runs, the log and the publications as they are now."""
        return Publications(self.home, self.runs())

    def neighbours(self) -> list["RunStore"]:
        """The stores of the audits that share the reports folder, this one included."""
        return [RunStore(backend) for backend in self._backend.neighbours()]

    def new_run_id(self, started: datetime) -> str:
        """An id that sorts after those of all stored runs."""
        newest = None
        with suppress(AuditError, OSError):  # the run itself will say what is wrong with the folder
            newest = next((run.id for run in self.runs()), None)
        return paths.next_run_id(newest, started)

    def running(self, run: Run) -> AbstractContextManager[None]:
        """Marks a run as in progress, so that it is noticed if its process is killed."""
        return self._backend.running(run)

    def killed_runs(self) -> Iterator[Run]:
        """The runs whose processes died in progress. Each is given to one caller."""
        return self._backend.abandoned_runs()

    def baseline(self, section: BaselineSection | None) -> BaselineChoice:
        """The stored run to compare with, if [baseline] asks for one."""
        runs = self.runs() if section and not section.path else []
        likely = baseline_run(section, runs)
        return choose_baseline(section, self.runs(verified=likely.id) if likely else runs)

    def corpus_record(self, inputs: list[InputFile]) -> CorpusRecord | None:
        """What earlier runs remembered of the corpus from which the truth among `inputs` was drawn."""
        return read_record(self.home / paths.CORPUS, inputs)

    def first_items(self, inputs: list[InputFile]) -> Items | None:
        """The numbers of items in the oldest readable run that had the truth among `inputs`."""
        for run in reversed(self.runs()):
            with suppress(DamageError):
                if run.summary.truth == digest_truth(inputs):
                    return run.report.items
        return None

    def judged_runs(self) -> Iterator[StoredRun]:
        """The readable runs that have a verdict, newest first."""
        for run in self.runs():
            with suppress(DamageError):
                if run.summary.verdict != "error":
                    yield run

    def ledgers_read(self) -> list[InputFile | None]:
        """The ledger that each of those read, if any."""
        return [run.summary.ledger for run in self.judged_runs()]

    def remember_corpus(self, inputs: list[InputFile], record: CorpusRecord) -> None:
        """Stores the record against which later runs are held."""
        write_record(self.home / paths.CORPUS, inputs, record)

    def save(
        self,
        report: Report,
        page: str,
        mistakes: bytes,
        disputes: bytes | None,
        decisions: Path | None,
        tag_set: TagSet | None,
        measured: str | None,
        keep: int | None,
    ) -> StoredRun:
        """Stores a run whole or not at all, and prunes the decisions of runs older than the newest `keep`."""
        digests = digest_decisions(decisions) if decisions else None
        summary = summarise(report, digests)
        name = write_tag_set(self.home, tag_set) if tag_set else None
        version = self._version_of(summary, tag_set) or (report.run.id if tag_set else None)
        summary = summary.model_copy(update={"tag_set": name, "measured": measured, "version": version})
        files = {
            paths.REPORT_JSON: report.model_dump_json().encode() + b"\n",
            paths.REPORT_HTML: page.encode(),
            paths.MISTAKES: mistakes,
            paths.SUMMARY: summary.model_dump_json().encode() + b"\n",
        } | ({paths.DISPUTES: disputes} if disputes else {})
        draft = RunDraft(report.run.id, files, [decisions / name for name in digests or ()] if decisions else [])
        self._backend.commit(draft, partial(with_unneeded_decisions, keep=keep))
        remember_report(files[paths.REPORT_JSON], report)
        return StoredRun.at(self.home / draft.id)

    def recover(self, run_id: str) -> StoredRun | None:
        """The run, if it was stopped only after it was stored. The copies of the newest report are then renewed."""
        run = next((run for run in self.runs(verified=run_id) if run.id == run_id), None)
        for name, original in paths.LATEST.items() if run else ():
            self._backend.update(self.home / name, partial(self._newest, original))
        return run

    def record(self, event: Event, unless: Callable[[list[Event]], bool] = lambda _: False) -> bool:
        """Adds an event to the log, `unless` the events that would come before it forbid that."""
        log = self.log()
        is_recorded = False

        def change(present: bytes | None) -> bytes:
            nonlocal is_recorded
            is_recorded = not unless(log.parse(present))
            if present and not is_recorded:
                return present
            return b"\n".join([*(present or b"").splitlines(), event.model_dump_json().encode(), b""])

        self._backend.update(log.path, change)
        return is_recorded

    def refresh_page(self, run_id: str, live: LiveNote | None, render: _PageRenderer) -> None:
        """Writes a run's page again with its reviews and publications, and latest.html if the run is the newest."""
        folder = self.home / run_id
        shown = b""

        def page(present: bytes | None) -> bytes:
            nonlocal shown
            run = StoredRun.at(folder)  # read within the update, so that the last to write has seen every review
            shown = run.page_digest(live)
            text = (present or b"").decode(errors="replace")
            return render(text, run.report, run.reviews, run.publications, live).encode()

        self._backend.update(folder / paths.REPORT_HTML, page)
        if self.runs()[0].id == run_id:
            self._backend.update(self.home / paths.LATEST_HTML, partial(self._newest, paths.REPORT_HTML))
        # Last, so that after a kill at any earlier step the page counts as outdated.
        self._backend.update(folder / paths.PAGE_DIGEST, lambda _: shown)

    def saved_status(self) -> AuditStatus | None:
        """The status that the history shows."""
        with suppress(OSError, ValidationError):
            return AuditStatus.model_validate_json((self.home / paths.STATUS).read_bytes())
        return None

    def save_status(self, status: Callable[[], AuditStatus]) -> None:
        """It is worked out within the update, so that the last to write has seen the most."""
        self._backend.update(self.home / paths.STATUS, lambda _: status().model_dump_json().encode() + b"\n")

    def rebuild_history(
        self, render_audit: Callable[[AuditHistory], str], render_all: Callable[[list[AuditHistory]], str]
    ) -> None:
        """Writes this audit's page, and the index of all audits."""

        def index() -> str:
            audits = (store._history(_RECENT_RUNS) for store in self.neighbours())
            return render_all([audit for audit in audits if audit.entries])

        self._write_page(self.history_page, lambda: render_audit(self._history(most=None)))
        self._write_page(self.home.parent / paths.INDEX, index)

    def _version_of(self, summary: RunSummary, tags: TagSet | None) -> str | None:
        """That of the last run of this name and file, unless the file now holds another model."""
        namesakes = (run for run in self.judged_runs() if run.summary.identity[:2] == summary.identity[:2])
        for last in islice(namesakes, 1):
            if tags is None or last.summary.scores == summary.scores:
                return last.summary.version
            with suppress(DamageError):
                if last.tag_set and last.tag_set.is_same_as(tags, Aliases(summary.aliases)):
                    return last.summary.version
        return None

    def _write_page(self, path: AnyPath, render: Callable[[], str]) -> None:
        """The runs are read within the update, so that the last to write has seen them all."""

        def change(present: bytes | None) -> bytes:
            # `reports` may point into a web site, whose own index must survive.
            if present and b"</" in present and not present.startswith(_SIGNATURE):
                raise AuditError(
                    f"{path} is a page that label-audit did not write. Move it, or choose another `reports`."
                )
            return _SIGNATURE + render().encode()

        self._backend.update(path, change)

    def _newest(self, name: str, present: bytes | None) -> bytes:
        newest = self.runs()[0]
        return paths.as_latest(name, newest.id, (newest.folder / name).read_bytes())

    def _history(self, most: int | None) -> AuditHistory:
        runs = []
        with suppress(PermissionError):
            runs = self.runs()
        entries = [run.history_entry() for run in runs[:most]]
        status = self.saved_status() if runs else None
        return AuditHistory(self.home.name, paths.INDEX, entries, entries[:_RECENT_RUNS], len(runs), status)
