"""`BucketPath`: an object, or a folder of objects, with as much of `pathlib.Path` as an audit needs."""

import mimetypes
import posixpath
import random
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from datetime import datetime
from pathlib import Path, PurePosixPath
from typing import Any, NamedTuple, Self

from audit.common import limits
from audit.common.errors import DeniedError, TransientError
from audit.files.connection import connect_bucket, explaining_failures

_RANGE_BYTES = 32 * limits.MIB  # of one request, so that each ends well within its time limit
_MOST_CONFLICTS = 50
_SLOWEST_UPLOAD = 100_000  # bytes a second


class Stamp(NamedTuple):
    """What tells one version of a file from the next."""

    size: int
    version: str  # an object's ETag, or the time at which a file on disk was written


class Content(NamedTuple):
    """An object as it was read."""

    data: bytes
    version: str
    written: datetime  # by the bucket's clock


@dataclass(frozen=True)
class BucketPath:
    """A place in a bucket. Its key is taken as it is written: no character in it is an escape or a pattern."""

    bucket: str  # with its scheme, as in s3://name
    key: str = ""
    patience: int = field(default=120, compare=False)  # the seconds that one request may take

    def __str__(self) -> str:
        return f"{self.bucket}/{self.key}".removesuffix("/")

    def __truediv__(self, name: str) -> Self:
        return replace(self, key=posixpath.normpath(f"/{self.key}/{name}").lstrip("/"))

    @property
    def name(self) -> str:
        return str(self).rpartition("/")[2]

    @property
    def stem(self) -> str:
        return PurePosixPath(self.name).stem

    @property
    def suffix(self) -> str:
        return PurePosixPath(self.name).suffix

    @property
    def parent(self) -> Self:
        return self / ".."

    @property
    def parents(self) -> list[Self]:
        return [self.parent, *self.parent.parents] if self.key else []

    def with_name(self, name: str) -> Self:
        return self.parent / name

    def with_suffix(self, suffix: str) -> Self:
        return self.with_name(self.stem + suffix)

    def stamp(self) -> Stamp | None:
        """None if there is no such object."""
        try:
            with suppress(FileNotFoundError), self._asking("read") as client:
                return _stamp_of(client.head(self.key)) if self.key else None
        except DeniedError:
            # A role for a folder may not ask about the folder's own name, nor learn that an object is absent.
            if not self._is_surely_no_object():
                raise
        return None

    def is_file(self) -> bool:
        return self.stamp() is not None

    def is_dir(self) -> bool:
        return not self.key or any(True for _ in self.objects())

    def exists(self) -> bool:
        return self.is_file() or self.is_dir()

    def iterdir(self) -> list[Self]:
        """The objects and folders directly within."""
        with self._asking("list") as client:
            found = client.list_with_delimiter(self.key or None)
        keys = {*found["common_prefixes"], *(each["path"] for each in found["objects"])} - {self.key}
        return [replace(self, key=key) for key in sorted(keys)]

    def objects(self, after: str = "") -> Iterator[tuple[str, Stamp]]:
        """The name and stamp of every object within, at any depth. A request lists the next thousand, in order."""
        with self._asking("list") as client:
            offset = (self / after).key if after else None
            for (found,) in client.list(self.key or None, offset=offset, chunk_size=1):
                yield found["path"][len(self.key) :].lstrip("/"), _stamp_of(found)

    def read(self) -> Content | None:
        """None if there is no such object."""
        with suppress(FileNotFoundError):
            return self._read()
        return None

    def read_bytes(self) -> bytes:
        return self._read().data

    def read_part(self, start: int, size: int) -> bytes:
        """Some bytes of an object that is not empty."""
        with self._asking("read") as client:
            return bytes(client.get_range(self.key, start=start, length=size))

    def download(self, target: Path, stamp: Stamp) -> bool:
        """Copies that version of the object. False if it has been replaced or deleted."""
        from obstore.exceptions import PreconditionError

        with suppress(FileNotFoundError), self._asking("read") as client, suppress(PreconditionError):
            with target.open("wb") as stream:
                for start in range(0, stamp.size, _RANGE_BYTES):
                    options = {"if_match": stamp.version, "range": (start, min(start + _RANGE_BYTES, stamp.size))}
                    stream.write(client.get(self.key, options=options).bytes())
            return True
        return False

    def write_bytes(self, content: bytes | Path) -> None:
        """Stores these bytes, or those of a file. The object appears whole or not at all."""
        with self._asking("write") as client:
            client.put(self.key, content, attributes=self._attributes())

    def write_if(self, version: str | None, content: bytes | Path) -> str | None:
        """Stores the bytes only if the object still has that version, or for None is absent. Returns the new one."""
        from obstore.exceptions import AlreadyExistsError, PreconditionError

        mode = {"e_tag": version} if version else "create"
        for _ in self._attempts():
            with self._asking("write") as client:
                try:
                    return str(client.put(self.key, content, mode=mode, attributes=self._attributes())["e_tag"])
                except (AlreadyExistsError, PreconditionError) as error:
                    if "ConditionalRequestConflict" not in str(error):  # which says nothing about who won
                        break
        return None

    def write_while(self, is_wanted: Callable[[], bool], source: Path) -> bool:
        """Stores a file's bytes if `is_wanted`. If another writer came between, it asks again."""
        # An upload with a condition is a single request.
        patient = replace(self, patience=self.patience + source.stat().st_size // _SLOWEST_UPLOAD)
        for _ in self._attempts():
            stamp = self.stamp()
            if not is_wanted():
                break
            if patient.write_if(stamp.version if stamp else None, source):
                return True
        return False

    def update(self, change: Callable[[bytes | None], bytes]) -> None:
        """Stores what `change` makes of the content. If another writer came between, it starts again."""
        tried = None
        for _ in self._attempts():
            present = self.read()
            if present and present.data == tried:  # it was stored after all, and only the answer was lost
                return
            tried = change(present.data if present else None)
            if (present and present.data == tried) or self.write_if(present.version if present else None, tried):
                return

    def unlink(self) -> None:
        """Deletes the object, if it is there."""
        with suppress(FileNotFoundError), self._asking("delete") as client:
            client.delete(self.key)

    def clear(self) -> None:
        """Deletes every object within."""
        if keys := [(self / name).key for name, _ in self.objects()]:
            with self._asking("delete") as client:
                client.delete(keys)

    def _is_surely_no_object(self) -> bool:
        with suppress(DeniedError):
            if self.is_dir():
                return True
            return self not in self.parent.iterdir()
        return False

    def _attempts(self) -> Iterator[None]:
        for conflicts in range(_MOST_CONFLICTS):
            yield
            time.sleep(random.uniform(0, 0.05 * (conflicts + 1)))
        raise TransientError(f"Cannot write {self}: others keep changing it. Try again later.")

    def _read(self) -> Content:
        with self._asking("read") as client:
            answer = client.get(self.key)
            version = answer.meta["e_tag"]
            written = answer.meta["last_modified"]
            return Content(bytes(answer.bytes()), version, written)

    def _attributes(self) -> dict[str, str]:
        """With these, a browser shows a page that is served from the bucket, and never an outdated one."""
        kind = mimetypes.guess_type(self.name)[0] or "application/octet-stream"
        return {"Content-Type": kind + "; charset=utf-8" * kind.startswith("text/"), "Cache-Control": "no-cache"}

    @contextmanager
    def _asking(self, verb: str) -> Iterator[Any]:
        with explaining_failures(verb, str(self)):
            yield connect_bucket(self.bucket, self.patience)


def _stamp_of(found: Mapping[str, Any]) -> Stamp:
    return Stamp(found["size"], found["e_tag"])
