"""`status` and `rollback`: what is live, and taking it back."""

from contextlib import suppress
from dataclasses import dataclass

from audit.common.errors import AuditError
from audit.compute.workspace import open_workspace
from audit.config.schema import Config
from audit.model.live import AuditStatus
from audit.model.records import PublicationEvent
from audit.release.pages import show_decision
from audit.release.rollback import roll_back
from audit.release.status import status_of
from audit.release.table import confirm_interrupted
from audit.store.run_store import RunStore


@dataclass(frozen=True)
class RollbackResult:
    """A rollback that was made."""

    publication: PublicationEvent
    status: AuditStatus | None
    problems: list[str]  # that came after it


def read_status(config: Config) -> AuditStatus:
    """The status as it is now. It reads no input."""
    store = RunStore.of(config)
    with suppress(AuditError, PermissionError):  # whoever may only read still gets an answer
        confirm_interrupted(store)
    return status_of(config.name, store.publications(), config.publish.path)


def restore(config: Config, to: int | None, by: str | None, note: str | None) -> RollbackResult:
    """Makes publication `to` live again, or else the last good one, and shows that in the history."""
    with open_workspace(config.compute.model_copy(update={"dask": None})) as workspace:
        publication, problems = roll_back(config, to, by, note, workspace.scratch)
    status, problem = show_decision(RunStore.of(config), config.name, publication.run)
    return RollbackResult(publication, status, [*problems, *filter(None, [problem])])
