"""From a path or a URL, as a user writes it, to the place that it names."""

import os
import re
from pathlib import Path, PurePath
from urllib.parse import urlsplit

from audit.common.errors import AuditError
from audit.common.redaction import is_url, redact
from audit.files.bucket import BucketPath
from audit.files.connection import BUCKET_SCHEMES, S3_SCHEMES

AnyPath = Path | BucketPath

_WEB_SCHEMES = ("http", "https", "hf")
_BROKEN_URL = re.compile(rf"(?i)\s*({'|'.join((*BUCKET_SCHEMES, *_WEB_SCHEMES))}):[/\\]")


def scheme_of(location: str) -> str | None:
    """A URL's scheme in lower case; None for a path."""
    return location.partition(":")[0].lower() if is_url(location) else None


def is_web(location: str) -> bool:
    """Whether a location can only be downloaded, and has no folder to look into."""
    return scheme_of(location) in _WEB_SCHEMES


def as_path(location: str) -> AnyPath:
    """The place on a disk or in a bucket. Raises for any other URL."""
    scheme = scheme_of(location)
    if scheme == "file":
        from urllib.request import url2pathname  # slow to import

        return Path(url2pathname(urlsplit(location).path))
    if scheme is None:
        if _BROKEN_URL.match(location):
            raise AuditError(f"{location} looks like a damaged URL. Write it as in s3://bucket/key, and as text.")
        return Path(location)
    if scheme not in BUCKET_SCHEMES:
        raise AuditError(f"{redact(location)} cannot be used: {scheme}:// is not supported here. Use a path or s3://.")
    host, _, key = location.partition("://")[2].partition("/")
    # Azure names its container before the @. What stands there for S3 is a secret, and is not used.
    bucket = host.rpartition("@")[2] if scheme in S3_SCHEMES else host
    if not bucket:
        raise AuditError(f"{redact(location)} names no bucket. Write it as in s3://bucket/key.")
    return BucketPath(f"{scheme}://{bucket}") / key


def writable_path(location: str) -> AnyPath:
    """The place on a disk or on S3. Raises for any other URL."""
    if (scheme := scheme_of(location)) not in (None, "file", *S3_SCHEMES):
        raise AuditError(f"{redact(location)} cannot be written to: {scheme}:// is not supported. Use a path or s3://.")
    return as_path(location)


def local_path(location: str, what: str) -> Path:
    """The place on a disk. Raises for a URL, and names `what` it was given for."""
    if scheme_of(location) in (None, "file") and isinstance(path := as_path(location), Path):
        return path
    raise AuditError(f"{what} must be on a disk, and {redact(location)} is not. Give a path.")


def absolute_location(location: str, folder: AnyPath) -> str:
    """A URL as it is, or a path made absolute from `folder`."""
    if scheme_of(location) not in (None, "file"):
        return location
    path = local_path(location, "A path").expanduser()
    return str(path if path.is_absolute() else folder / str(path))


def lies_in(path: AnyPath, location: str | AnyPath) -> bool:
    """Whether a file is the one at a location, or would be found in that folder or by that glob."""
    real = PurePath(real_location(path))
    place = real_location(location)
    return real.is_relative_to(place) or real.match(place)


def real_location(location: str | AnyPath) -> str:
    """One spelling for all the ways to name a file."""
    text = str(location)
    if scheme_of(text) in BUCKET_SCHEMES:
        return re.sub("^s3a:", "s3:", str(as_path(text)))
    return text if is_url(text) else os.path.realpath(text)
