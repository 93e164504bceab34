"""A reports folder on a disk, which has renames and locks."""

import os
import shutil
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock
from pydantic import ValidationError

from audit.common.errors import naming_a_full_disk
from audit.files.locations import AnyPath
from audit.files.writing import Edit, move_into_place, replace_file, sync
from audit.model.report import Run
from audit.store import paths
from audit.store.backend import Pruning, RunDraft
from audit.store.log import Log
from audit.store.stored_run import StoredRun

_ENTRY = ".running-"


@dataclass(frozen=True)
class DiskBackend:
    """A run is renamed into place. While in progress it locks a hidden entry, so one that nobody holds was killed."""

    home: Path

    def runs(self, verified: str | None = None) -> list[StoredRun]:
        try:
            with os.scandir(self.home) as entries:
                ids = [entry.name for entry in entries if paths.is_run_id(entry.name) and entry.is_dir()]
        except (FileNotFoundError, NotADirectoryError):
            return []
        log = Log(self.home)
        return [StoredRun(self.home / run_id, log) for run_id in sorted(ids, reverse=True)]

    def neighbours(self) -> list["DiskBackend"]:
        return [DiskBackend(folder) for folder in self.home.parent.iterdir()]

    @contextmanager
    def running(self, run: Run) -> Iterator[None]:
        entry = self.home / f"{_ENTRY}{run.id}"
        with ExitStack() as stack:
            with naming_a_full_disk(self.home):
                self.home.mkdir(parents=True, exist_ok=True)
                with self._lock():  # or another run could find the entry before it is held
                    stack.enter_context(_holding(entry))
                (entry / "run.json").write_bytes(run.model_dump_json().encode())
            yield

    def abandoned_runs(self) -> Iterator[Run]:
        if not any(self.home.glob(f"{_ENTRY}*")):
            return
        with self._lock():
            entries = sorted(self.home.glob(f"{_ENTRY}*"))
        for entry in entries:
            with ExitStack() as stack:
                try:
                    stack.enter_context(_holding(entry))
                    shutil.rmtree(self._staging(entry.name.removeprefix(_ENTRY)), ignore_errors=True)
                    run = Run.model_validate_json((entry / "run.json").read_bytes())
                except (OSError, ValidationError):  # it is still running, has just ended, or had hardly begun
                    continue
                yield run

    def commit(self, draft: RunDraft, pruning: Pruning) -> None:
        staging = self._staging(draft.id)
        try:
            with naming_a_full_disk(self.home):
                _stage(draft, staging)
            with self._lock():
                move_into_place(staging / "run", self.home / draft.id)
                self._void_catalog()
                runs = self.runs()
                if runs[0].id == draft.id:  # a run that began later may have ended sooner
                    for name in paths.LATEST:
                        move_into_place(staging / name, self.home / name)
                with suppress(OSError):
                    for old in pruning(runs):  # each in one step; they are deleted with the staging folder
                        (self.home / old.id / paths.DECISIONS).rename(staging / old.id)
        finally:
            shutil.rmtree(staging, ignore_errors=True)

    def update(self, path: AnyPath, change: Edit) -> None:
        with self._lock():
            replace_file(path, change(path.read_bytes() if path.is_file() else None), is_locked=True)
            self._void_catalog()

    def _void_catalog(self) -> None:
        """A folder that was copied from a bucket has one. If it is copied back, an empty one replaces the bucket's."""
        with suppress(OSError):
            os.truncate(self.home / paths.CATALOG, 0)

    def _lock(self) -> FileLock:
        """Held while anything that runs share is changed. The system releases it when its holder dies."""
        return FileLock(self.home.parent / ".lock")

    def _staging(self, run_id: str) -> Path:
        return self.home / f".partial-{run_id}"


def _stage(draft: RunDraft, staging: Path) -> None:
    """Takes all the space that the run needs, so that a full disk strikes before anything is visible."""
    folder = staging / "run"
    (folder / paths.DECISIONS if draft.decisions else folder).mkdir(parents=True)
    for name, content in draft.files.items():
        (folder / name).write_bytes(content)
    for file in draft.decisions:  # copied, since a Dask worker's account may own them
        shutil.copyfile(file, folder / paths.DECISIONS / file.name)
    for name, original in paths.LATEST.items():
        (staging / name).write_bytes(paths.as_latest(original, draft.id, draft.files[original]))
    sync(staging)


@contextmanager
def _holding(entry: Path) -> Iterator[None]:
    entry.mkdir(exist_ok=True)
    lock = FileLock(entry / "lock")
    lock.acquire(timeout=0)
    try:
        yield
    finally:
        (entry / "run.json").unlink(missing_ok=True)  # while it is still held, so that nobody takes it for killed
        lock.release()
        shutil.rmtree(entry, ignore_errors=True)
