"""What the store needs from the place in which reports are kept."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol, Self

from audit.files.locations import AnyPath
from audit.files.writing import Edit
from audit.model.report import Run
from audit.store.stored_run import StoredRun

Pruning = Callable[[list[StoredRun]], list[StoredRun]]  # from all runs to those whose decisions may go


@dataclass(frozen=True)
class RunDraft:
    """A run's files, before they are stored."""

    id: str
    files: Mapping[str, bytes]
    decisions: list[Path]


class Backend(Protocol):
    """One audit's folder. Any number of processes may use it at once, and any of them may be killed."""

    @property
    def home(self) -> AnyPath:
        """The folder."""

    def runs(self, verified: str | None = None) -> list[StoredRun]:
        """Newest first. What is known of the run `verified` comes from its own files, however old it is."""

    def neighbours(self) -> list[Self]:
        """The folders of the audits that share the reports folder, this one included."""

    def running(self, run: Run) -> AbstractContextManager[None]:
        """Marks a run as in progress, so that it is noticed if its process is killed."""

    def abandoned_runs(self) -> Iterator[Run]:
        """Yields each killed run to one caller, and forgets it when that caller asks for the next."""

    def commit(self, draft: RunDraft, pruning: Pruning) -> None:
        """Makes a run appear whole, points `latest` at it unless a later one is there, and prunes decisions."""

    def update(self, path: AnyPath, change: Edit) -> None:
        """Changes a file in one step, so that no other writer's change is lost. `change` may be called again."""
