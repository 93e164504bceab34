"""The mistakes that a curator works through in the page."""

import re
from functools import cache
from typing import NamedTuple

from markupsafe import Markup

from audit.common import limits
from audit.common.wording import shorten
from audit.model.report import Mistake, Report
from audit.render.formatting import format_score, script_data, short_name
from audit.render.patterns import pattern_title

_LONGEST_GUIDELINE = 2_000
WEB_ADDRESS = re.compile(r"https?://[^\x00-\x1f\x7f]+", re.IGNORECASE)

_Entry = dict[str, object]  # a mistake as the script reads it


class Workbench(NamedTuple):
    """The section on mistakes."""

    entries: list[_Entry]
    data: Markup
    confirmed: int


def workbench(report: Report, most_bytes: int) -> Workbench:
    """As many of the report's mistakes as fit in `most_bytes`, with their JSON for the script."""
    entries = _entries_of(report)
    while True:
        listed = {entry["label"] for entry in entries}
        guidelines = [
            (short_name(each.label), shorten(each.guideline, _LONGEST_GUIDELINE))
            for each in report.labels
            if each.guideline and each.label in listed
        ]
        data = script_data({"mistakes": entries, "guidelines": guidelines, "run": report.run.id})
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
        patterns = [pattern_title(mistake.label, mistake.mistake, each) for each in mistake.patterns]
        fields: _Entry = {
            "id": mistake.id,
            "label": mistake.label,
            "mistake": mistake.mistake,
            "score": mistake.score,
            "title": shorten(mistake.title or "", 300),
            "link": link,
            "linked": bool(WEB_ADDRESS.fullmatch(link)),
            "name": name(mistake.label),
            "scored": "" if mistake.score is None else format_score(mistake.score, below),
            "truth": ", ".join(map(name, mistake.true_labels)),
            "given": ", ".join(map(name, mistake.predicted_labels)),
            "slices": [f"{name(column)}: {name(value)}" for column, value in mistake.slices.items()],
            "new": mistake.new,
        }
        return (
            fields
            | ({"confirmed": confirmed} if mistake.confirmed else {})
            | ({"patterns": patterns} if patterns else {})
        )

    # An answer is only of use with its id and label intact, so those are never shortened.
    fitting = (found for found in report.mistakes.shown if max(len(found.id), len(found.label)) <= limits.NAME_IN_PAGE)
    return [entry(mistake) for mistake in fitting]
