"""An audit's log: its reviews and publications, in the order in which they were decided. Lines are only added."""

from collections import defaultdict
from datetime import datetime
from functools import cached_property
from typing import Literal

from pydantic import ValidationError

from audit.common.errors import DamageError
from audit.files.locations import AnyPath
from audit.model.base import Record
from audit.model.records import PublicationEvent, Review
from audit.store import paths


class ReviewEvent(Review):
    """A run was accepted or rejected. The decision outlives the run's folder."""

    event: Literal["review"] = "review"
    run: str
    tag_set: str | None


class AlertEvent(Record):
    """An alarm about the live tags was notified."""

    format: Literal[1] = 1
    event: Literal["alert"] = "alert"
    run: str
    at: datetime
    key: str


Event = ReviewEvent | PublicationEvent | AlertEvent


class _Line(Record):
    content: Event


class Log:
    """The log in an audit's folder, as it was when it was first needed."""

    def __init__(self, home: AnyPath) -> None:
        self.path = home / paths.LOG

    @cached_property
    def events(self) -> list[Event]:
        """Oldest first. A line that cannot be read is an error, since it may be a rejection."""
        try:
            return self.parse(self.path.read_bytes())
        except (FileNotFoundError, NotADirectoryError):
            return []

    def of_run(self, run_id: str) -> list[Event]:
        """The events of one run."""
        return self._by_run.get(run_id, [])

    def parse(self, content: bytes | None) -> list[Event]:
        """The events in a version of the file. It is never written without a line, so an empty one has lost some."""
        if content is None:
            return []
        if not content.strip():
            raise DamageError(f"{self.path} is empty. Restore it, or delete it and review its runs again.")
        lines = enumerate(content.splitlines(), start=1)
        return [self._parse_line(line, number) for number, line in lines if line]

    def _parse_line(self, line: bytes, number: int) -> Event:
        try:
            return _Line.model_validate_json(b'{"content": %b}' % line).content
        except ValidationError:
            raise DamageError(
                f"Line {number} of {self.path} is damaged, or a later version wrote it. Restore the file, or delete "
                "that line, and if it was a review, give that again."
            ) from None

    @cached_property
    def _by_run(self) -> dict[str, list[Event]]:
        by_run = defaultdict(list)
        for event in self.events:
            by_run[event.run].append(event)
        return by_run
