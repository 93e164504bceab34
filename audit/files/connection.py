"""The connection to a bucket, and what its failures mean."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial
from typing import Any

from audit.common.errors import AuditError, TransientError
from audit.common.redaction import redact
from audit.common.wording import shorten

S3_SCHEMES = ("s3", "s3a")
BUCKET_SCHEMES = (*S3_SCHEMES, "gs", "gcs", "az", "azure", "abfs", "abfss", "adl")

_RETRIES = 7  # with growing pauses: a few seconds in all
_STATUS = re.compile(r"non-2xx status code: (\d{3})([\w ]*)(?:.*?<Code>(\w+)</Code>)?", re.DOTALL)
_CLOUD_VARIABLES = ("AWS_", "GOOGLE_", "AZURE_")


def connect_bucket(bucket: str, patience: int) -> Any:
    """The obstore client for a bucket, given as `scheme://name`. It is kept while the environment stays the same."""
    environment = frozenset(each for each in os.environ.items() if each[0].startswith(_CLOUD_VARIABLES))
    return _client(bucket, patience, environment)


def s3_options(bucket: str) -> dict[str, str]:
    """The settings and today's credentials of an S3 bucket, for a library that connects by itself."""
    options, credentials = _s3_settings(bucket)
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
        raise _as_problem(f"Cannot {verb} {redact(url)}", message) from None


def _as_problem(failure: str, message: str) -> AuditError:
    if answer := _STATUS.search(message):
        status = int(answer[1])
        cause = ", ".join(filter(None, [answer[1] + answer[2], answer[3]]))
        if is_passing(status):
            return TransientError(f"{failure} ({cause}). The service has a fault; try again later.")
        fix = "Check the bucket's name." if status == 404 else "Check the credentials, and what they may do there."
        return AuditError(f"{failure} ({cause}). {fix}")
    if " - HTTP error: " in message:
        return TransientError(f"{failure}: the service does not answer. Check the network, and any AWS_ENDPOINT_URL.")
    if odd := re.search(r'Path "(.*?)" contained empty path segment|Error parsing Path "(.*?)"', message):
        return AuditError(f"{failure}: the key {odd[1] or odd[2]} is no valid path. Rename or delete that object.")
    cause = shorten(redact(message.rpartition(" - ")[2]), 200).rstrip(".")
    return AuditError(f"{failure} ({cause}). Check the URL, the region and the credentials.")


@lru_cache(maxsize=16)
def _client(bucket: str, patience: int, environment: frozenset[tuple[str, str]]) -> Any:
    from obstore.store import from_url

    options: dict[str, Any] = {}
    if bucket.partition(":")[0] in S3_SCHEMES:
        settings, credentials = _s3_settings(bucket)
        options |= settings | ({"credential_provider": partial(_current_keys, credentials)} if credentials else {})
    return from_url(
        bucket,
        client_options={"allow_http": True, "timeout": f"{patience}s"},  # plain HTTP only where an endpoint asks for it
        retry_config={"max_retries": _RETRIES},
        **options,
    )


def _s3_settings(bucket: str) -> tuple[dict[str, str], Any]:
    """botocore knows every place in which AWS's own tools look: variables, profiles, SSO and roles."""
    from botocore.session import Session

    session = Session()
    endpoint = os.environ.get("AWS_ENDPOINT_URL_S3") or os.environ.get("AWS_ENDPOINT_URL")
    endpoint = endpoint or os.environ.get("AWS_ENDPOINT") or session.get_scoped_config().get("endpoint_url")
    region = os.environ.get("AWS_REGION") or session.get_config_variable("region")
    settings = {"region": region or ("us-east-1" if endpoint else _region_of(bucket))}
    credentials = session.get_credentials()
    settings |= {"endpoint": endpoint} if endpoint else {}
    return settings | ({} if credentials else {"skip_signature": "true"}), credentials  # a public bucket needs none


def _region_of(bucket: str) -> str:
    from pyarrow.fs import resolve_s3_region

    try:
        return str(resolve_s3_region(bucket.partition("://")[2]))
    except (OSError, ValueError):
        raise TransientError(f"Cannot find the region of {bucket}. Check its name, or set AWS_REGION.") from None


def _current_keys(credentials: Any) -> dict[str, Any]:
    keys = credentials.get_frozen_credentials()
    return {
        "access_key_id": keys.access_key,
        "secret_access_key": keys.secret_key,
        "token": keys.token,
        "expires_at": datetime.now(UTC) + timedelta(minutes=9),  # botocore renews them ten minutes before they end
    }
