"""The names in a reports folder: REPORTS/NAME/RUN_ID/report.json."""

import os
import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from filelock import FileLock

REPORT_JSON = "report.json"
REPORT_HTML = "report.html"
MISTAKES = "mistakes.csv"
SUMMARY = "summary.json"
REVIEWS = "reviews.jsonl"
PUBLICATIONS = "publications.jsonl"
DECISIONS = "decisions"
CORPUS = "corpus"
INDEX = "index.html"
LATEST = {"latest.json": REPORT_JSON, "latest.html": REPORT_HTML}

_RUN_ID = re.compile(r"\d{8}T\d{6}\.\d{3}Z-[0-9a-f]{4}", re.ASCII)


def run_ids(folder: Path) -> list[str]:
    """The ids of an audit's runs, newest first."""
    try:
        with os.scandir(folder) as entries:
            return sorted((entry.name for entry in entries if is_run_id(entry.name) and entry.is_dir()), reverse=True)
    except (FileNotFoundError, NotADirectoryError):
        return []


def is_run_id(name: str) -> bool:
    """Whether a folder's name has the form of a run's id."""
    return _RUN_ID.fullmatch(name) is not None


def next_run_id(folder: Path, started: datetime) -> str:
    """A new id. It sorts last even if the clock was set back, or `latest` would stay on an old verdict."""
    with suppress(OSError, ValueError):
        for newest in run_ids(folder)[:1]:
            after = datetime.strptime(newest[:19], "%Y%m%dT%H%M%S.%f") + timedelta(milliseconds=1)
            started = max(started, after.replace(tzinfo=UTC))
    return f"{started:%Y%m%dT%H%M%S}.{started.microsecond // 1000:03}Z-{os.urandom(2).hex()}"


def staging_folder(home: Path, run_id: str) -> Path:
    """Where a run is written before it is renamed into place."""
    return home / f".partial-{run_id}"


def reports_lock(home: Path) -> FileLock:
    """The lock to hold while anything that runs share is changed. The system releases it when its holder dies."""
    return FileLock(home.parent / ".lock")
