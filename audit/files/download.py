"""Copies of remote files in scratch. Readers see only those, so every format is read alike wherever it is kept."""

import hashlib
from pathlib import Path

from audit.common.errors import AuditError, TransientError
from audit.common.redaction import redact
from audit.common.wording import shorten
from audit.files.bucket import BucketPath, Stamp
from audit.files.connection import is_passing
from audit.files.locations import as_path, is_web, scheme_of


def local_copy(url: str, stamp: Stamp, scratch: Path) -> Path | None:
    """Downloads that version of a file, unless scratch has it already. None if it has been replaced or deleted."""
    copy = scratch / f"{hashlib.sha256(f'{url} {stamp.version}'.encode()).hexdigest()}.download"
    if copy.exists():
        return copy
    draft = copy.with_suffix(".partial")
    if is_web(url):
        (_from_hugging_face if scheme_of(url) == "hf" else _from_web)(url, draft)
    elif isinstance(path := as_path(url), BucketPath) and not path.download(draft, stamp):
        return None
    return draft.replace(copy)


def _from_web(url: str, target: Path) -> None:
    import httpx

    try:
        with httpx.stream("GET", url, follow_redirects=True, timeout=60) as answer, target.open("wb") as stream:
            stream.writelines(answer.raise_for_status().iter_bytes())
    except httpx.HTTPStatusError as error:
        status = error.response.status_code
        kind, fix = (TransientError, "Try again later.") if is_passing(status) else (AuditError, "Check the URL.")
        raise kind(f"Cannot read {redact(url)} ({status} {error.response.reason_phrase}). {fix}") from None
    except (httpx.HTTPError, httpx.InvalidURL) as error:
        kind = TransientError if isinstance(error, httpx.TransportError) else AuditError
        raise kind(f"Cannot read {redact(url)} ({type(error).__name__}). Check the URL and the network.") from None


def _from_hugging_face(url: str, target: Path) -> None:
    """Polars knows that hub's folders and globs, and joins their Parquet files into one."""
    import polars as pl

    try:
        pl.scan_parquet(url).sink_parquet(target, compression="lz4")
    except (pl.exceptions.PolarsError, OSError) as error:
        cause = shorten(redact(str(error).strip().partition("\n")[0]), 200)
        raise AuditError(f"Cannot read {redact(url)} as Parquet ({cause}). Check the URL, and HF_TOKEN.") from None
