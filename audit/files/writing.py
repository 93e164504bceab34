"""Writing files so that a kill, a full disk or a power cut leaves the old content or the new, and digesting them."""

import hashlib
import os
import shutil
import stat
import tempfile
import uuid
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext, suppress
from pathlib import Path

from filelock import FileLock

from audit.common.errors import AuditError, naming_a_full_disk
from audit.files.bucket import BucketPath
from audit.files.locations import AnyPath
from audit.files.tree import is_folder

Edit = Callable[[bytes | None], bytes]  # from a file's content, if it exists, to its new content


@contextmanager
def replacing(path: AnyPath, *, is_locked: bool = False) -> Iterator[Path]:
    """Yields a draft to write, which takes the place of `path` if the block ends well. Missing folders are made.

    The file keeps its permissions, and a symbolic link still leads to it. Writers who hold a lock share one draft, so
    that the next clears away what a killed one left.
    """
    if is_folder(path):
        raise AuditError(f"{path} is a folder, and cannot be written as a file. Move it, or choose another name.")
    if isinstance(path, BucketPath):
        with naming_a_full_disk(tempfile.gettempdir()), tempfile.TemporaryDirectory() as folder:
            yield Path(folder, "draft")
            path.write_bytes(Path(folder, "draft"))
        return
    path = path.resolve()
    owner = "" if is_locked else f".{uuid.uuid4().hex[:8]}"
    draft = path.with_name(f".{path.name}{owner}.partial")
    try:
        with _writing_in(path.parent):
            _copy_permissions(path, draft, also=stat.S_IWUSR)  # before it has any content
            yield draft
            sync(draft)
            _copy_permissions(path, draft)
            move_into_place(draft, path)
    finally:
        draft.unlink(missing_ok=True)


def replace_file(path: AnyPath, content: bytes, *, is_locked: bool = False) -> None:
    """Replaces the file's content in one step."""
    with replacing(path, is_locked=is_locked) as draft:
        draft.write_bytes(content)


def update_file(path: AnyPath, change: Edit) -> None:
    """Replaces a file with what `change` makes of it, so that no other update is lost. `change` may be called again."""
    if isinstance(path, BucketPath):
        path.update(change)
        return
    with _locking(path):
        present = path.read_bytes() if path.exists() else None
        content = change(present)
        if content != present:
            replace_file(path, content, is_locked=True)


def replace_if(is_wanted: Callable[[], bool], path: AnyPath, source: Path) -> bool:
    """Replaces a file with a copy of `source`. No other such call replaces it between the question and the write."""
    if isinstance(path, BucketPath):
        return path.write_while(is_wanted, source)
    with _locking(path):
        if not is_wanted():
            return False
        with replacing(path, is_locked=True) as draft:
            shutil.copyfile(source, draft)
    return True


def move_into_place(synced: Path, path: Path) -> None:
    """Renames a file or folder, and forces the new name to disk."""
    synced.replace(path)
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


@contextmanager
def _locking(path: Path) -> Iterator[None]:
    path = path.resolve()
    with _writing_in(path.parent):
        lock = FileLock(path.with_name(f".{path.name.lstrip('.')}.lock")).acquire(poll_interval=0.002)
    with lock:
        yield


@contextmanager
def _writing_in(folder: Path) -> Iterator[None]:
    """Makes the folder. A failure names that, and not a hidden draft or lock."""
    try:
        with naming_a_full_disk(folder):
            folder.mkdir(parents=True, exist_ok=True)
            yield
    except PermissionError as error:
        raise PermissionError(error.errno, error.strerror, str(folder)) from error


def _copy_permissions(original: Path, draft: Path, also: int = 0) -> None:
    if not original.exists():
        return
    status = original.stat()
    draft.touch(mode=0o600)
    with suppress(OSError, AttributeError):  # only root may give a file away, and Windows has no such call
        os.chown(draft, -1, status.st_gid)
        os.chown(draft, status.st_uid, -1)
    with suppress(PermissionError):  # some file systems have no modes
        draft.chmod(stat.S_IMODE(status.st_mode) | also)


def _sync_entry(path: Path) -> None:
    is_dir = path.is_dir()
    with suppress(OSError) if is_dir else nullcontext():  # Windows and some network drives cannot sync a folder
        descriptor = os.open(path, os.O_RDONLY if is_dir else os.O_RDWR)
        try:
            os.fsync(descriptor)
        finally:
            os.close(descriptor)
