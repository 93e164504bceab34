"""The connection to a bucket, and what its failures mean."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial
from pathlib import Path
from typing import Any

from audit.common.errors import AuditError, DeniedError, TransientError
from audit.common.redaction import redact
from audit.common.wording import shorten

S3_SCHEMES = ("s3", "s3a")
BUCKET_SCHEMES = (*S3_SCHEMES, "gs", "gcs", "az", "azure", "abfs", "abfss", "adl")

_RETRIES = 7  # with growing pauses: a few seconds in all
_STATUS = re.compile(r"non-2xx status code: (\d{3})([\w ]*)(?:.*?<Code>(\w+)</Code>)?", re.DOTALL)
_PASSING_CODES = ("RequestTimeout", "ConditionalRequestConflict", "OperationAborted", "IncompleteBody")
_BROKEN_OFF = re.compile(r"HTTP error: |response body|invalid list response")
_AWS_FILES = {"AWS_SHARED_CREDENTIALS_FILE": "~/.aws/credentials", "AWS_CONFIG_FILE": "~/.aws/config"}
_CLOUD_VARIABLES = ("AWS_", "GOOGLE_", "AZURE_")


def connect_bucket(bucket: str, patience: int) -> Any:
    """The obstore client for a bucket, given as `scheme://name`. It is kept while its settings stay the same."""
    return _client(bucket, patience, _surroundings())


def s3_options(bucket: str) -> dict[str, str]:
    """The settings and today's credentials of an S3 bucket, for a library that connects by itself."""
    options, credentials = _s3_settings(bucket, _surroundings())
    keys = _current_keys(credentials) if credentials else {}
    return options | {name: key for name, key in keys.items() if isinstance(key, str)} | {"allow_http": "true"}


def is_passing(status: int) -> bool:
    """Whether an HTTP status says that the same request may succeed later."""
    return status >= 500 or status in (408, 429)


@contextmanager
def explaining_failures(verb: str, url: str) -> Iterator[None]:
    """Raises `FileNotFoundError` for an absent object, and turns any other failure into a problem.

    An outage is a `TransientError`. It is never an `OSError`, which callers take for a missing or damaged file.
    """
    from botocore.exceptions import BotoCoreError, ClientError
    from obstore.exceptions import BaseError

    # Nothing is chained: the libraries' messages may hold credentials.
    try:
        yield
    except (BotoCoreError, ClientError) as error:
        raise AuditError(f"Cannot {verb} {redact(url)} ({error}). Check the AWS credentials and profile.") from None
    except (BaseError, FileNotFoundError) as error:
        message = str(error).partition("\n\nDebug source")[0]
        if isinstance(error, FileNotFoundError) and "<Code>NoSuchBucket<" not in message:
            raise FileNotFoundError(error.errno, "there is no such object", url) from None
        problem = _as_problem(f"Cannot {verb} {redact(url)}", message)
        if not isinstance(problem, DeniedError):  # the region may have been guessed during an outage
            _s3_settings.cache_clear()
            _client.cache_clear()
        raise problem from None


def outage_in(failure: str, message: str) -> TransientError | None:
    """The problem, if the message of a client of buckets tells of one that may pass."""
    answer = _STATUS.search(message)
    if answer and (is_passing(int(answer[1])) or answer[3] in _PASSING_CODES):
        return TransientError(f"{failure} ({_cause_of(answer)}). The service has a fault; try again later.")
    if not answer and _BROKEN_OFF.search(message):
        return TransientError(f"{failure}: the service does not answer. Check the network, and any AWS_ENDPOINT_URL.")
    return None


def _cause_of(answer: re.Match[str]) -> str:
    return ", ".join(filter(None, [answer[1] + answer[2], answer[3]]))


def _as_problem(failure: str, message: str) -> AuditError:
    if outage := outage_in(failure, message):
        return outage
    if answer := _STATUS.search(message):
        cause = f"{failure} ({_cause_of(answer)})"
        if answer[1] in ("401", "403"):
            return DeniedError(f"{cause}. Check the credentials, and what they may do there.")
        fix = "Check the bucket's name." if answer[1] == "404" else "Check the credentials, and the bucket's settings."
        return AuditError(f"{cause}. {fix}")
    if odd := re.search(r'Path "(.*?)" contained empty path segment|Error parsing Path "(.*?)"', message):
        return AuditError(f"{failure}: the key {odd[1] or odd[2]} is no valid path. Rename or delete that object.")
    cause = shorten(redact(message.rpartition(" - ")[2]), 200).rstrip(".")
    return AuditError(f"{failure} ({cause}). Check the URL, the region and the credentials.")


def _surroundings() -> frozenset[tuple[str, object]]:
    """What a client's settings come from: the variables, and when AWS's files were last written."""
    found: dict[str, object] = {name: value for name, value in os.environ.items() if name.startswith(_CLOUD_VARIABLES)}
    for variable, default in _AWS_FILES.items():
        with suppress(OSError, RuntimeError):
            found[default] = Path(os.environ.get(variable, default)).expanduser().stat().st_mtime_ns
    return frozenset(found.items())


@lru_cache(maxsize=16)
def _client(bucket: str, patience: int, surroundings: frozenset[tuple[str, object]]) -> Any:
    from obstore.store import from_url

    options: dict[str, Any] = {}
    if bucket.partition(":")[0] in S3_SCHEMES:
        settings, credentials = _s3_settings(bucket, surroundings)
        options |= settings | {"checksum_algorithm": "SHA256"}  # without one, Object Lock refuses a write
        options |= {"credential_provider": partial(_current_keys, credentials)} if credentials else {}
    return from_url(
        bucket,
        client_options={"allow_http": True, "timeout": f"{patience}s"},  # plain HTTP only where an endpoint asks for it
        retry_config={"max_retries": _RETRIES},
        **options,
    )


@lru_cache(maxsize=16)
def _s3_settings(bucket: str, surroundings: frozenset[tuple[str, object]]) -> tuple[dict[str, str], Any]:
    """botocore knows every place in which AWS's own tools look: variables, profiles, SSO and roles."""
    from botocore.configprovider import ConfiguredEndpointProvider
    from botocore.session import Session

    session = Session()
    endpoint = ConfiguredEndpointProvider(session.full_config, session.get_scoped_config(), "s3").provide()
    endpoint = endpoint or os.environ.get("AWS_ENDPOINT")
    usual = os.environ.get("AWS_REGION") or session.get_config_variable("region") or "us-east-1"
    service = (endpoint or f"https://s3.{usual}.amazonaws.com").rstrip("/")
    settings = {"region": _region_of(f"{service}/{bucket.partition('://')[2]}") or usual}
    credentials = session.get_credentials()
    settings |= {"endpoint": endpoint} if endpoint else {}
    return settings | ({} if credentials else {"skip_signature": "true"}), credentials  # a public bucket needs none


def _region_of(url: str) -> str | None:
    """S3 names a bucket's region even as it refuses the request."""
    import httpx

    with suppress(httpx.HTTPError, httpx.InvalidURL):
        return str(httpx.head(url, timeout=10).headers.get("x-amz-bucket-region", ""))
    return None


def _current_keys(credentials: Any) -> dict[str, Any]:
    keys = credentials.get_frozen_credentials()
    return {
        "access_key_id": keys.access_key,
        "secret_access_key": keys.secret_key,
        "token": keys.token,
        "expires_at": datetime.now(UTC) + timedelta(minutes=9),  # botocore renews them ten minutes before they end
    }
