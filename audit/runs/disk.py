"""Writing that survives a kill, a full disk and other runs."""

import hashlib
import os
from pathlib import Path

from filelock import FileLock


def reports_lock(audit_folder: Path) -> FileLock:
    """Held while anything that runs share is changed. The system releases it when its holder dies."""
    return FileLock(audit_folder.parent / ".lock")


def replace_file(path: Path, content: bytes) -> None:
    """Readers find the old content or the new, never a part. Writers must hold `reports_lock`."""
    draft = path.with_name(f".{path.name}.partial")
    try:
        draft.write_bytes(content)
        flush(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def flush(path: Path) -> None:
    """Without this, a power cut can leave a renamed file empty."""
    with path.open("rb+") as stream:
        os.fsync(stream.fileno())


def digest_files(folder: Path) -> dict[str, str]:
    digests = {}
    for path in sorted(folder.rglob("*.parquet")):
        with path.open("rb") as stream:
            digests[path.relative_to(folder).as_posix()] = hashlib.file_digest(stream, "sha256").hexdigest()
    return digests
