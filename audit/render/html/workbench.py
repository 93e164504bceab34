"""The mistakes that a curator works through in the page."""

import hashlib
import re
from functools import cache
from pathlib import PurePath
from typing import NamedTuple

from markupsafe import Markup

from audit.common import limits
from audit.common.spreadsheet import NEEDS_ESCAPE
from audit.common.wording import shorten
from audit.model.report import Mistake, Report
from audit.model.terms import CURATOR_COLUMN, WITHDRAWN
from audit.render.formatting import format_score, script_data, short_name
from audit.render.mistakes_csv import MISTAKE_COLUMNS

_WEB_ADDRESS = re.compile(r"https?://[^\x00-\x1f\x7f]+", re.IGNORECASE)
_DOWNLOAD = "corrections-"  # and then the time
_DOWNLOAD_ENDING = re.compile(rf"-?{_DOWNLOAD}\d{{8}}T\d{{6}}\.\d{{3}}Z.*")

_Entry = dict[str, object]  # a mistake as the script reads it; the first six keys are columns of mistakes.csv


class Workbench(NamedTuple):
    """The section on mistakes."""

    entries: list[_Entry]
    data: Markup
    confirmed: int


def workbench(report: Report, most_bytes: int) -> Workbench:
    """As many of the report's mistakes as fit in `most_bytes`, with their JSON for the script."""
    entries = _entries_of(report)
    settings = {
        "run": report.run.id,
        "auditKey": _storage_key(report.name, report.run.config.get("reports")),
        "pageKey": _storage_key(report.name, *(f"{file.role} {file.sha256}" for file in report.run.inputs)),
        "filePrefix": _file_prefix(report),
        "columns": [*MISTAKE_COLUMNS, CURATOR_COLUMN],
        "withdrawn": WITHDRAWN,
        "needsEscape": NEEDS_ESCAPE,
    }
    while True:
        data = script_data({"mistakes": entries, **settings})
        if len(data.encode()) <= most_bytes:
            return Workbench(entries, data, sum("confirmed" in entry for entry in entries))
        entries = entries[: len(entries) * 3 // 4]


def _entries_of(report: Report) -> list[_Entry]:
    cutoffs = {label.label: label.cutoff for label in report.labels}
    name = cache(short_name)

    def entry(mistake: Mistake) -> _Entry:
        link = mistake.link if mistake.link and len(mistake.link) <= limits.NAME_IN_PAGE else ""
        below = cutoffs.get(mistake.label) if mistake.mistake == "miss" else None
        confirmed = {"by": mistake.confirmed_by, "note": mistake.note or ""}
        return {
            "id": mistake.id,
            "label": mistake.label,
            "mistake": mistake.mistake,
            "score": mistake.score,
            "title": shorten(mistake.title or "", 300),
            "link": link,
            "linked": bool(_WEB_ADDRESS.fullmatch(link)),
            "name": name(mistake.label),
            "scored": "" if mistake.score is None else format_score(mistake.score, below),
            "truth": ", ".join(map(name, mistake.true_labels)),
            "given": ", ".join(map(name, mistake.predicted_labels)),
            "slices": [f"{name(column)}: {name(value)}" for column, value in mistake.slices.items()],
            "new": mistake.new,
        } | ({"confirmed": confirmed} if mistake.confirmed else {})

    # An answer is only of use with its id and label intact, so those are never shortened.
    fitting = (found for found in report.mistakes.shown if max(len(found.id), len(found.label)) <= limits.NAME_IN_PAGE)
    return [entry(mistake) for mistake in fitting]


def _storage_key(*identity: object) -> str:
    """Browsers give all local files one storage, so each audit, and each set of inputs, has a key of its own."""
    return "label-audit:" + hashlib.sha256(ascii(list(identity)).encode()).hexdigest()[:20]


def _file_prefix(report: Report) -> str:
    """How a download's name begins, so that it sorts after the run's corrections and can overrule them."""
    last = max((PurePath(file.path).stem for file in report.run.inputs if file.role == "corrections"), default="")
    stem = _DOWNLOAD_ENDING.sub("", last)
    return f"{stem}-{_DOWNLOAD}" if stem >= _DOWNLOAD else _DOWNLOAD
