"""Leases: what a bucket has in the place of a lock. The holder keeps rewriting an object, so a silent one has died."""

import os
import threading
import time
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import datetime, timedelta
from pathlib import Path

import psutil
from pydantic import BaseModel, Field, ValidationError

from audit.common.errors import AuditError
from audit.files.bucket import BucketPath, Content

_RENEWAL_SECONDS = 15.0
_SILENCE = timedelta(minutes=2)  # after which the holder counts as dead


def _this_machine() -> str | None:
    """Equal for processes that can see each other's ids. None where the system does not tell."""
    with suppress(OSError):
        return f"{Path('/proc/sys/kernel/random/boot_id').read_text().strip()} {Path('/proc/self/ns/pid').readlink()}"
    return None


class _Holder(BaseModel):
    note: str
    machine: str | None = Field(default_factory=_this_machine)
    pid: int = Field(default_factory=os.getpid)
    nonce: str = Field(default_factory=lambda: uuid.uuid4().hex)  # so that each renewal is another version

    def has_ended(self) -> bool:
        if self.machine is None or self.machine != _this_machine():
            return False
        with suppress(psutil.NoSuchProcess):
            return bool(psutil.Process(self.pid).status() == psutil.STATUS_ZOMBIE)
        return True


class Lease:
    """The lease that is kept at `path`. `clock` is an object that anyone may rewrite to learn the bucket's time."""

    def __init__(self, path: BucketPath, clock: BucketPath) -> None:
        self._path = path
        self._clock = clock
        self.note = ""  # what its holder is doing

    def take(self, note: str = "") -> bool:
        """Takes the lease if nobody has it."""
        self.note = note
        return self._take(None)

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
        return (holder.has_ended() or self._now() - present.written > _SILENCE) and self._take(present)

    def wait(self) -> None:
        """Takes the lease as soon as its holder lets go or has died."""
        while not (self.take() or self.take_over()):
            time.sleep(1)

    @contextmanager
    def holding(self) -> Iterator[None]:
        """Renews a lease that was taken for as long as the block lasts, and then gives it up."""
        ended = threading.Event()
        renewals = threading.Thread(target=self._renew, args=(ended,), name="lease", daemon=True)
        renewals.start()
        try:
            yield
        finally:
            ended.set()
            renewals.join()
            with suppress(AuditError):  # it then runs out by itself
                self._path.unlink()

    def _take(self, present: Content | None) -> bool:
        mine = self._signed()
        if self._path.write_if(present.version if present else None, mine):
            return True
        found = self._path.read()  # a write whose answer was lost is tried again, and then conflicts with itself
        return found is not None and found.data == mine

    def _renew(self, ended: threading.Event) -> None:
        while not ended.wait(_RENEWAL_SECONDS):
            with suppress(AuditError):
                self._path.write_bytes(self._signed())

    def _signed(self) -> bytes:
        return _Holder(note=self.note).model_dump_json().encode()

    def _now(self) -> datetime:
        """The workers' own clocks may be wrong."""
        self._clock.write_bytes(b"")
        ticked = self._clock.read()
        assert ticked is not None
        return ticked.written
