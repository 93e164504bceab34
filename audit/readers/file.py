"""One file of an input, and the errors that reading it can raise."""

import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path, PurePosixPath
from urllib.parse import unquote

import polars as pl

from audit.common.errors import AuditError, is_disk_full
from audit.common.redaction import redact
from audit.common.wording import shorten
from audit.files.bucket import Stamp

_UNREADABLE = (
    *(pl.exceptions.PolarsError, pl.exceptions.PanicException),
    *(OSError, EOFError, ValueError, zlib.error, zipfile.BadZipFile),
)


@dataclass(frozen=True)
class File:
    """A file's path or URL, and its name for messages."""

    location: str
    name: str
    stamp: Stamp | None = field(default=None, compare=False)  # as it was when it was found; None for a table in memory
    copy: Path | None = field(default=None, compare=False)  # of a remote file or a sheet, once it is fetched

    @property
    def path(self) -> Path:
        """Where its bytes are on a disk."""
        return self.copy or Path(self.location)

    @cached_property
    def _base(self) -> PurePosixPath:
        return PurePosixPath(re.sub(r"(?i)\.gz$", "", self.name.rpartition("/")[2]))

    @property
    def suffix(self) -> str:
        """Its ending in lower case, less any .gz."""
        return self._base.suffix.lower()

    @property
    def stem(self) -> str:
        """Its name, less its folders and ending."""
        return self._base.stem

    @property
    def partitions(self) -> dict[str, str | None]:
        """The hive partitions, `key=value` folders, that lie between the given path and the file."""
        pairs = (part.split("=", 1) for part in self.name.split("/")[:-1] if "=" in part)
        return {unquote(key): None if value == "__HIVE_DEFAULT_PARTITION__" else unquote(value) for key, value in pairs}


@contextmanager
def explaining_errors(file: File) -> Iterator[None]:
    """Turns a library's complaint about a file into a problem that names the file."""
    try:
        yield
    except _UNREADABLE as error:
        if is_disk_full(error):
            raise
        cause = shorten(redact(str(error).strip().split("\n")[0]), 200).rstrip(".")
        is_denied = isinstance(error, PermissionError)
        fix = "Check its permissions." if is_denied else "It may be damaged or half-written. Save it again."
        raise AuditError(f"Cannot read {file.name} ({cause}). {fix}") from error
