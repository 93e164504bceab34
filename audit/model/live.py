"""What is live: the labels of a publication, and the status that every view shows."""

from datetime import date, datetime
from typing import Literal, NamedTuple

from audit.model.base import Record
from audit.model.report import LiveFigures

AlarmKind = Literal["rejected", "short", "waiver", "changed"]
How = Literal["passed", "rescued", "waived", "accepted"]


class LiveLabel(LiveFigures):
    """One label of a publication, which an earlier publication may have handed down."""

    model: str | None
    run: str
    tag_set: str | None
    """That run's."""
    cutoff: float | None
    how: How
    by: str | None = None
    """Who accepted the run, or waived the label."""
    until: date | None = None
    """The waiver's last day."""
    since: datetime
    """When these tags first went live."""
    tags: int
    origin: str
    """The id of the publication that made them."""
    has_decisions: bool = True
    """Whether they can be measured again, and serve as a baseline."""
    uncovered: int = 0
    """The items of the publication's own run that this label's model never scored."""
    rejected: bool = False


class LivePublication(Record):
    """The newest publication."""

    publication: int
    """Its number, from 1."""
    at: datetime
    path: str
    sha256: str
    intact: bool
    """Whether the file is still the one that was written."""
    restores: int | None
    """For a rollback: the publication that it made live again, or 0."""
    by: str | None
    """Who rolled back."""
    labels: list[LiveLabel]


class Alarm(Record):
    """Something that is wrong with the live tags."""

    kind: AlarmKind
    key: str
    """The same for as long as it is the same fault, so that it is notified once."""
    message: str


class Fallback(Record):
    """The publication that a rollback would restore."""

    publication: int
    model: str | None


class AuditStatus(Record):
    """What is live, how good it is, what is waiting, and what to do next."""

    format: Literal[1] = 1
    name: str
    summary: str
    alarms: list[Alarm]
    waiting: list[str]
    next: list[str]
    fallback: Fallback | None
    live: LivePublication | None
    """Null before the first publication."""

    @property
    def exit_code(self) -> int:
        """That of `label-audit status`."""
        if self.alarms:
            return 1
        return 0 if self.live and self.live.labels else 3


class LiveNote(NamedTuple):
    """What a run's page says of the live tags."""

    is_live: bool  # whether any are this run's
    is_rejected: bool  # and whether those were rejected, here or in another run
    alarms: list[str]
