"""The published table: whose it is, and replacing it. It takes no lock, so it works alike on a disk and in a bucket.

A publisher announces itself in the log, replaces the table only while that is the last announcement, and then logs
that it has.
"""

import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from audit.common.errors import AuditError, problems_of
from audit.common.wording import quote
from audit.files.locations import AnyPath, as_path, real_location
from audit.files.writing import replace_if, update_file
from audit.model.base import Record
from audit.model.records import PublicationEvent
from audit.release.kept import is_table_of
from audit.store.log import Event
from audit.store.outputs import is_replaceable
from audit.store.run_store import RunStore

_PARQUET = rb"label_audit_run"
_CSV = rb"\A[^\n]*,label,score,source\r?\n(\Z|.*?,(model|curator)\r?\n)"
_JSON_LINES = rb'\A[^\n]*,"source":"(model|curator)"\}\r?\n'
_TABLE_OF_TAGS = re.compile(b"|".join([_PARQUET, _CSV, _JSON_LINES]), re.DOTALL)
_FORCE = "Choose another place, or replace it with `label-audit publish --force`."


class _Marker(Record):
    format: Literal[1] = 1
    audit: str


def take_table(table: AnyPath, audit: str, store: RunStore, *, by_force: bool) -> None:
    """Marks a table as this audit's. Unless `by_force`, raises if it is another's, or is no table of tags."""
    if not (by_force or is_replaceable(table, _TABLE_OF_TAGS)):
        raise AuditError(f"{table} exists, and is not a table of tags. {_FORCE}")

    def mark(present: bytes | None) -> bytes:
        owner = audit if by_force else _owner_of(table, present, store)
        if owner not in (None, audit):
            raise AuditError(f"{table} holds the tags of another audit, {quote(owner)}. {_FORCE}")
        return _Marker(audit=audit).model_dump_json().encode() + b"\n"

    real = as_path(real_location(table))
    update_file(real.with_name(f".{real.name}.audit.json"), mark)


def is_overtaken(own: PublicationEvent, events_before: int, later_runs: set[str], events: list[Event]) -> bool:
    """Whether a rollback, or tags at least as new, were announced since this began, or one of `later_runs` is out."""
    for each in _events_at(own.path, events[events_before:]):
        if each.event == "publishing" and each.id != own.id and (each.run >= own.run or each.restores is not None):
            return True
    return any(each.event == "published" and each.run in later_runs for each in _events_at(own.path, events))


def replace_table(
    announcement: PublicationEvent, draft: Path, store: RunStore, is_permitted: Callable[[], bool]
) -> bool:
    """Makes an announced draft live, unless another has been announced since, or it is no longer permitted."""

    def is_still_wanted() -> bool:
        *_, last = (each for each in _events_at(announcement.path, store.log().events) if each.event == "publishing")
        return last.id == announcement.id and is_permitted()

    return replace_if(is_still_wanted, as_path(announcement.path), draft)


def confirm_and_prune(announcement: PublicationEvent, store: RunStore, keep: int) -> tuple[PublicationEvent, list[str]]:
    """The publication, which stands whatever fails now, and any such problem."""
    try:
        done = confirm_publication(announcement, store)
    except (AuditError, OSError) as error:
        return announcement, [f"The new tags are live, but the history lacks them for now. {problems_of(error)[0]}"]
    with suppress(AuditError, OSError):  # the next publication will try again
        store.publications().prune(keep)
    return done, []


def confirm_publication(announcement: PublicationEvent, store: RunStore) -> PublicationEvent:
    """Logs that the table has been replaced."""
    done = announcement.model_copy(update={"event": "published"})
    store.record(done, unless=lambda events: done in events)
    return done


def confirm_interrupted(store: RunStore) -> None:
    """Logs the last publication to a table, if it was cut off just after it had replaced the table."""
    publications = [event for event in store.log().events if isinstance(event, PublicationEvent)]
    confirmed = {each.id for each in publications if each.event == "published"}
    last_by_table = {each.path: each for each in publications if each.event == "publishing"}
    for last in last_by_table.values():
        if last.id in confirmed or not is_table_of(last, as_path(last.path)):
            continue
        if last.kept is None or not last.labels or store.publications().is_kept(last):
            confirm_publication(last, store)


def _events_at(table: str | AnyPath, events: list[Event]) -> Iterator[PublicationEvent]:
    """The events of publications to one table, however its path was spelled."""
    publications = [event for event in events if isinstance(event, PublicationEvent)]
    spellings = {path for path in {each.path for each in publications} if real_location(path) == real_location(table)}
    return (each for each in publications if each.path in spellings)


def _owner_of(table: AnyPath, marker: bytes | None, store: RunStore) -> str | None:
    """By its marker. Without one, by the last publication there that the reports folder knows of."""
    with suppress(ValidationError):
        return _Marker.model_validate_json(marker or b"").audit
    if not table.exists():
        return None
    entries = (run.history_entry() for neighbour in store.neighbours() for run in neighbour.runs())
    owners = [
        (publication.at, entry.summary.name)
        for entry in entries
        for publication in entry.publications
        if entry.summary and real_location(publication.path) == real_location(table)
    ]
    return max(owners)[1] if owners else None
