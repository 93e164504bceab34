"""A reports folder in a bucket, which has no rename and no lock, but can refuse a write that another came before."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial

from pydantic import ValidationError

from audit.common.errors import AuditError
from audit.files.bucket import BucketPath
from audit.files.lease import Lease
from audit.files.locations import AnyPath
from audit.files.writing import Edit
from audit.model.report import Run
from audit.store import paths
from audit.store.backend import Pruning, RunDraft
from audit.store.catalog import read_runs, update_catalog
from audit.store.stored_run import StoredRun

_JOURNAL = ".running"


@dataclass(frozen=True)
class BucketBackend:
    """A run appears with its report.json, which is uploaded last. While in progress it holds a lease."""

    home: BucketPath

    def runs(self, verified: str | None = None) -> list[StoredRun]:
        return read_runs(self.home, verified)

    def neighbours(self) -> list["BucketBackend"]:
        # Other folders may be vast, and are never listed.
        return [BucketBackend(each) for each in self.home.parent.iterdir() if (each / paths.CATALOG).is_file()]

    @contextmanager
    def running(self, run: Run) -> Iterator[None]:
        entry = self.home / _JOURNAL / run.id
        lease = self._lease(entry)
        lease.take(run.model_dump_json())
        with lease.holding():
            if entry.write_if(None, b""):
                raise AuditError(
                    f"The service behind {self.home.bucket} ignores conditional writes, so runs could overwrite each "
                    "other's work. Upgrade it, or keep `reports` elsewhere."
                )
            yield

    def abandoned_runs(self) -> Iterator[Run]:
        for name, _ in list((self.home / _JOURNAL).objects()):
            lease = self._lease(self.home / _JOURNAL / name)
            if name and lease.take_over():
                with lease.holding():
                    try:
                        run = Run.model_validate_json(lease.note)
                    except ValidationError:
                        continue
                    yield run

    def commit(self, draft: RunDraft, pruning: Pruning) -> None:
        self._upload(draft)
        for name, original in paths.LATEST.items():
            (self.home / name).update(partial(self._latest, draft, original))
        pruned = [old.id for old in pruning(self.runs())]
        for run_id in pruned:
            (self.home / run_id / paths.DECISIONS).clear()
        update_catalog(self.home, [draft.id, *pruned])

    def update(self, path: AnyPath, change: Edit) -> None:
        assert isinstance(path, BucketPath)
        path.update(change)
        if path.parent.parent == self.home and path.name != paths.REPORT_HTML:  # whose digest follows it
            update_catalog(self.home, [path.parent.name])

    def _upload(self, draft: RunDraft) -> None:
        """It may be called again after any failure, and for a killed run's error report."""
        folder = self.home / draft.id
        report = folder / paths.REPORT_JSON
        if not report.is_file():
            (folder / paths.UNFINISHED).write_bytes(b"")
            (folder / paths.DECISIONS).clear()
            for file in draft.decisions:
                (folder / paths.DECISIONS / file.name).write_bytes(file)
            for name in sorted(draft.files.keys() - {report.name}):
                (folder / name).write_bytes(draft.files[name])
        if not report.write_if(None, draft.files[report.name]) and report.read_bytes() != draft.files[report.name]:
            raise AuditError(f"Run {draft.id} was silent for so long that another recorded it as killed. Run it again.")
        (folder / paths.UNFINISHED).unlink()

    def _latest(self, draft: RunDraft, name: str, present: bytes | None) -> bytes:
        """A run that began later may have ended sooner, and this one may have been reviewed since it appeared."""
        newest = None if present is None else self.runs()[0]
        if present is not None and newest and newest.id != draft.id:
            return present
        content = (newest.folder / name).read_bytes() if newest and newest.has_records else draft.files[name]
        return paths.as_latest(name, draft.id, content)

    def _lease(self, path: BucketPath) -> Lease:
        return Lease(path, clock=self.home.parent / ".clock")
