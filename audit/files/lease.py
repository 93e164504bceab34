"""Leases: what a bucket has in the place of a lock. The holder keeps rewriting an object, so a silent one has died."""

import os
import threading
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from datetime import datetime, timedelta
from pathlib import Path

from pydantic import BaseModel, Field, ValidationError

from audit.common.errors import AuditError
from audit.files.bucket import BucketPath

_RENEWAL_SECONDS = 15.0
_PATIENCE = 8  # seconds for a request, so that one that hangs is sent again long before the lease runs out
_SILENCE = timedelta(minutes=2)  # after which the holder counts as dead


def _this_machine() -> str | None:
    """Equal for processes that can see each other's ids. None where the system does not tell."""
    with suppress(OSError):
        return f"{Path('/proc/sys/kernel/random/boot_id').read_text().strip()} {Path('/proc/self/ns/pid').readlink()}"
    return None


class _Holder(BaseModel):
    note: str
    id: str = ""
    machine: str | None = Field(default_factory=_this_machine)
    pid: int = Field(default_factory=os.getpid)
    nonce: str = Field(default_factory=lambda: uuid.uuid4().hex)  # so that each renewal is another version

    def has_ended(self) -> bool:
        if self.machine is None or self.machine != _this_machine():
            return False
        import psutil  # which no run on a disk needs

        with suppress(psutil.NoSuchProcess):
            return bool(psutil.Process(self.pid).status() == psutil.STATUS_ZOMBIE)
        return True


class Lease:
    """The lease that is kept at `path`. `clock` is an object that anyone may rewrite to learn the bucket's time."""

    def __init__(self, path: BucketPath, clock: BucketPath) -> None:
        self._path = replace(path, patience=_PATIENCE)
        self._clock = clock
        self._holder = uuid.uuid4().hex
        self._version: str | None = None  # as this holder last wrote it
        self.note = ""  # what its holder is doing

    def take(self, note: str = "") -> bool:
        """Takes the lease if nobody has it."""
        self.note = note
        return self._sign(None)

    def take_over(self) -> bool:
        """Takes the lease, with its note, if its holder has died. Of several who try, one succeeds."""
        present = self._path.read()
        if present is None:
            return False
        try:
            holder = _Holder.model_validate_json(present.data)
        except ValidationError:
            holder = _Holder(note="", machine=None)
        self.note = holder.note
        return (holder.has_ended() or self._now() - present.written > _SILENCE) and self._sign(present.version)

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Renews a lease that was taken for as long as the block lasts, and then gives it up."""
        ended = threading.Event()
        renewals = threading.Thread(target=self._keep_renewing, args=(ended,), name="lease", daemon=True)
        renewals.start()
        try:
            yield
        finally:
            ended.set()
            renewals.join()
            with suppress(AuditError):  # it then runs out by itself
                if self._renew():  # a bucket cannot delete on a condition, but nobody takes a fresh lease over
                    self._path.unlink()

    def _keep_renewing(self, ended: threading.Event) -> None:
        while not ended.wait(_RENEWAL_SECONDS):
            with suppress(AuditError):
                self._renew()

    def _renew(self) -> bool:
        """False once another has taken the lease over."""
        return self._sign(self._version)

    def _sign(self, version: str | None) -> bool:
        """Writes the lease as this holder's, if it still has that version."""
        signed = _Holder(note=self.note, id=self._holder).model_dump_json().encode()
        written = self._path.write_if(version, signed)
        if written is None:  # a write whose answer was lost conflicts with its own repetition
            found = self._path.read()
            if found is None or self._holder.encode() not in found.data:
                return False
            written = found.version
        self._version = written
        return True

    def _now(self) -> datetime:
        """The workers' own clocks may be wrong."""
        self._clock.write_bytes(b"")
        ticked = self._clock.read()
        assert ticked is not None
        return ticked.written
