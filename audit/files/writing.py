"""Writing files so that a kill, a full disk or a power cut leaves the old content or the new, and digesting them."""

import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock

from audit.common.errors import AuditError
from audit.files.bucket import BucketPath
from audit.files.locations import AnyPath
from audit.files.tree import is_folder


@contextmanager
def replacing(path: AnyPath, draft: Path | None = None) -> Iterator[Path]:
    """Yields a draft to write, which takes the place of `path` if the block ends well. Missing folders are made.

    On a disk the default draft is a hidden file beside `path`, which the next writer clears away after a kill. Writers
    that may overlap there must hold a lock, or each give a draft of their own.
    """
    if is_folder(path):
        raise AuditError(f"{path} is a folder, and cannot be written as a file. Move it, or choose another name.")
    if isinstance(path, BucketPath):
        with tempfile.TemporaryDirectory(prefix="label-audit-upload-") as folder:
            yield Path(folder, "draft")
            path.write_bytes(Path(folder, "draft"))
        return
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = draft or path.with_name(f".{path.name}.partial")
    try:
        yield draft
        move_into_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def replace_file(path: AnyPath, content: bytes) -> None:
    """Replaces the file's content in one step."""
    with replacing(path) as draft:
        draft.write_bytes(content)


def update_file(path: AnyPath, change: Callable[[bytes | None], bytes]) -> None:
    """Replaces a file with what `change` makes of its content, if it has any, so that no other update is lost."""
    if isinstance(path, BucketPath):
        path.update(change)
        return
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")).acquire(poll_interval=0.002), replacing(path) as draft:
        draft.write_bytes(change(path.read_bytes() if path.exists() else None))
        with suppress(FileNotFoundError):
            shutil.copymode(path, draft)


def move_into_place(draft: Path, path: Path) -> None:
    """Renames a file or folder, with its content on disk before the rename and the rename on disk after it."""
    sync(draft)
    draft.replace(path)
    _sync_entry(path.parent)


def sync(path: Path) -> None:
    """Forces a file, or a folder and all within it, to disk."""
    for each in (*path.rglob("*"), path):
        _sync_entry(each)


def digest_file(path: AnyPath) -> str:
    """The SHA-256 of a file's bytes."""
    if isinstance(path, BucketPath):
        return hashlib.sha256(path.read_bytes()).hexdigest()
    with path.open("rb") as stream:
        return hashlib.file_digest(stream, "sha256").hexdigest()


def _sync_entry(path: Path) -> None:
    is_dir = path.is_dir()
    with suppress(OSError) if is_dir else nullcontext():  # Windows and some network drives cannot sync a folder
        descriptor = os.open(path, os.O_RDONLY if is_dir else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
