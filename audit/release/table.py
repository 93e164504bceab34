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

from audit.common.errors import AuditError
from audit.common.wording import quote
from audit.files.locations import AnyPath, as_path, real_location
from audit.files.writing import digest_file, replace_if, update_file
from audit.model.base import Record
from audit.store.log import Event, PublicationEvent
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


def replace_table(
    announcement: PublicationEvent,
    draft: Path,
    store: RunStore,
    is_overtaken: Callable[[list[Event]], bool],
    is_permitted: Callable[[], bool],
) -> bool:
    """Makes the draft live, unless another publication has come first, or it is no longer permitted."""

    def is_still_wanted() -> bool:
        *_, last = (each for each in events_at(announcement.path, store.log().events) if each.event == "publishing")
        return last.id == announcement.id and is_permitted()

    is_announced = store.record(announcement, unless=is_overtaken)
    return is_announced and replace_if(is_still_wanted, as_path(announcement.path), draft)


def confirm_publication(announcement: PublicationEvent, store: RunStore) -> PublicationEvent:
    """Logs that the table has been replaced."""
    done = announcement.model_copy(update={"event": "published"})
    store.record(done, unless=lambda events: done in events)
    return done


def confirm_interrupted(store: RunStore) -> None:
    """Logs the last publication, if it was cut off just after it had replaced the table."""
    publications = [event for event in store.log().events if isinstance(event, PublicationEvent)]
    if publications and (last := publications[-1]).event == "publishing":
        table = as_path(last.path)
        if table.is_file() and digest_file(table) == last.sha256:
            confirm_publication(last, store)


def events_at(table: str | AnyPath, events: list[Event]) -> Iterator[PublicationEvent]:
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
