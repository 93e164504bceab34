"""Where the work of one run happens: its scratch folder, its workers and its progress."""

import os
import shutil
import tempfile
import uuid
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from audit.common.errors import naming_a_full_disk
from audit.common.sizes import DEFAULT_SIZES, Sizes
from audit.compute.workers import Job, Result, ThreadWorkers, Workers
from audit.config.schema import ComputeSection

Progress = Callable[[str, int, int], None]  # what is being done, jobs finished, jobs in all

_SCRATCH_PREFIX = "label-audit-scratch-"


@dataclass(frozen=True)
class Workspace:
    """The scratch folder, the workers and the sizes with which one command works."""

    scratch: Path
    workers: Workers
    progress: Progress | None = None
    sizes: Sizes = DEFAULT_SIZES
    opened: dict[str, Any] | None = None  # for a command that reads the same files again and again

    def subfolder(self, name: str) -> Path:
        """Makes a folder in scratch, to which the same accounts may write."""
        folder = self.scratch / name
        folder.mkdir(exist_ok=True)
        shutil.copymode(self.scratch, folder)
        return folder

    def map(self, doing: str, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        """Runs the jobs on the workers, and reports their progress under the title `doing`."""
        report = self.progress or (lambda *_: None)
        report(doing, 0, len(jobs))
        for done, result in enumerate(self.workers.map(work, jobs), start=1):
            report(doing, done, len(jobs))
            yield result


@contextmanager
def open_workspace(
    compute: ComputeSection, progress: Progress | None = None, sizes: Sizes = DEFAULT_SIZES
) -> Iterator[Workspace]:
    """Makes a scratch folder and starts the workers. Both are gone when the block ends."""
    with ExitStack() as stack:
        parent = Path(compute.scratch or tempfile.gettempdir())
        stack.enter_context(naming_a_full_disk(parent, "Free some space, or point [compute] scratch at a larger disk."))
        scratch = stack.enter_context(_scratch_folder(parent))
        workers: Workers = ThreadWorkers()
        if compute.dask:
            from audit.compute.dask_workers import dask_workers

            scratch = _for_any_account(scratch)
            workers = stack.enter_context(dask_workers(compute.dask, scratch))
        yield Workspace(scratch, workers, progress, sizes)


@contextmanager
def _scratch_folder(parent: Path) -> Iterator[Path]:
    parent.mkdir(parents=True, exist_ok=True)
    _sweep(parent)
    folder = Path(tempfile.mkdtemp(prefix=_SCRATCH_PREFIX, dir=parent))
    try:
        with FileLock(folder / "lock"):
            (folder / "owner").write_text(str(os.getpid()))
            yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


def _for_any_account(private: Path) -> Path:
    """A folder within, for workers that run as another user. Only they are told its name, and nobody can list it."""
    shared = private / uuid.uuid4().hex
    shared.mkdir()
    shared.chmod(shared.stat().st_mode | 0o777)
    private.chmod(private.stat().st_mode | 0o011)
    return shared


def _sweep(parent: Path) -> None:
    """Removes what killed runs left behind. A live run holds its folder's lock."""
    for owner in parent.glob(f"{_SCRATCH_PREFIX}*/owner"):
        try:
            with FileLock(owner.with_name("lock"), timeout=0):
                shutil.rmtree(owner.parent, ignore_errors=True)
        except (Timeout, OSError):
            continue
