"""The names in a reports folder: REPORTS/NAME/RUN_ID/report.json."""

import hashlib
import os
import re
import unicodedata
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from pathlib import Path

from audit.config.model import Config

REPORT_JSON = "report.json"
REPORT_HTML = "report.html"
MISTAKES = "mistakes.csv"
SUMMARY = "summary.json"
REVIEWS = "reviews.jsonl"
DECISIONS = "decisions"
INDEX = "index.html"
LATEST = {"latest.json": REPORT_JSON, "latest.html": REPORT_HTML}

_RUN_ID = re.compile(r"\d{8}T\d{6}\.\d{3}Z-[0-9a-f]{4}", re.ASCII)
_PLAIN_NAME = re.compile(r"\w([\w .+-]*\w)?")
_RESERVED_NAME = re.compile(r"(?i)index\.html|readme\.md|(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


def safe_name(name: str) -> str:
    """`name` itself where every system allows it. Otherwise its plain part, and a hash that keeps it distinct."""
    raw = name.encode(errors="backslashreplace")
    is_plain = _PLAIN_NAME.fullmatch(name) and unicodedata.is_normalized("NFC", name) and len(raw) <= 120
    if is_plain and not _RESERVED_NAME.fullmatch(name):
        return name
    words = "-".join(re.findall(r"\w+", name))[:40] or "audit"
    return f"{words}~{hashlib.sha256(raw).hexdigest()[:10]}"


def audit_folder(config: Config) -> Path:
    return Path(config.reports, safe_name(config.name))


def run_ids(folder: Path) -> list[str]:
    """An audit's runs, newest first."""
    try:
        with os.scandir(folder) as entries:
            return sorted((entry.name for entry in entries if is_run_id(entry.name) and entry.is_dir()), reverse=True)
    except (FileNotFoundError, NotADirectoryError):
        return []


def is_run_id(name: str) -> bool:
    return _RUN_ID.fullmatch(name) is not None


def next_run_id(folder: Path, started: datetime) -> str:
    """Sorts after every stored run even if the clock was set back, or `latest` would stay on an old verdict."""
    with suppress(OSError, ValueError):
        for newest in run_ids(folder)[:1]:
            after = datetime.strptime(newest[:19], "%Y%m%dT%H%M%S.%f") + timedelta(milliseconds=1)
            started = max(started, after.replace(tzinfo=UTC))
    return f"{started:%Y%m%dT%H%M%S}.{started.microsecond // 1000:03}Z-{os.urandom(2).hex()}"
