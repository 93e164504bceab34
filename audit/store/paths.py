"""The names in a reports folder: REPORTS/NAME/RUN_ID/report.json."""

import os
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta

REPORT_JSON = "report.json"
REPORT_HTML = "report.html"
MISTAKES = "mistakes.csv"
DISPUTES = "disputes.csv"
SUMMARY = "summary.json"
PAGE_DIGEST = "page.digest"  # of the reviews and publications that report.html shows
DECISIONS = "decisions"
LOG = "log.jsonl"
TAG_SETS = "tag-sets"
PUBLICATIONS = "publications"
STATUS = "status.json"
CORPUS = "corpus"
INDEX = "index.html"
LATEST_HTML = "latest.html"
LATEST = {"latest.json": REPORT_JSON, LATEST_HTML: REPORT_HTML}
CATALOG = "catalog.json.gz"  # in a bucket alone
UNFINISHED = ".unfinished"  # in a bucket: the run's files are still being uploaded

_RUN_ID = re.compile(r"\d{8}T\d{6}\.\d{3}Z-[0-9a-f]{4}", re.ASCII)
# Users' text is escaped, so only the page's own links to files can look like this.
_LINK_TO_A_FILE = re.compile(rb'<a href="(\.\.?)/')


def as_latest(name: str, run_id: str, content: bytes) -> bytes:
    """The content of the run's file `name` for its copy one folder up, in which its links still arrive."""
    if name != REPORT_HTML:
        return content
    starts = {b".": f'<a href="./{run_id}/'.encode(), b"..": b'<a href="./'}
    return _LINK_TO_A_FILE.sub(lambda found: starts[found[1]], content)


def is_run_id(name: str) -> bool:
    """Whether a folder's name has the form of a run's id."""
    return _RUN_ID.fullmatch(name) is not None


def next_run_id(newest: str | None, started: datetime) -> str:
    """A new id. It sorts after `newest` even if the clock was set back, or `latest` would stay on an old verdict."""
    with suppress(ValueError):
        after = datetime.strptime((newest or "")[:19], "%Y%m%dT%H%M%S.%f") + timedelta(milliseconds=1)
        started = max(started, after.replace(tzinfo=UTC))
    return f"{started:%Y%m%dT%H%M%S}.{started.microsecond // 1000:03}Z-{os.urandom(2).hex()}"
