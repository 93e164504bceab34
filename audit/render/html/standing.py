"""How a run stands once its last review, or a rescue by curators, is laid over its verdict."""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from typing import NamedTuple

from audit.common.wording import day, verdict_name
from audit.model.live import LiveNote
from audit.model.records import HistoryEntry, Review
from audit.model.report import Report
from audit.model.terms import Verdict
from audit.render.formatting import short_name
from audit.render.rescue import Rescued


class Standing(NamedTuple):
    """What a page leads with."""

    tone: str
    name: str
    sentence: str
    overruled: str | None = None  # what the audit itself found, where something else takes its place


def standing_of(
    verdict: Verdict,
    is_waived: bool,
    waived_until: date | None,
    summary: str,
    reviews: Sequence[Review],
    rescued: Rescued,
) -> Standing:
    """A rejected run never repeats a summary that speaks of its tags as fit to be published."""
    name = verdict_name(verdict, is_waived)
    said = f"The audit itself said: “{summary}”"
    if verdict != "pass" and not reviews and rescued.summary:
        return Standing("waived", "rescued", rescued.summary)
    if verdict == "pass" and not reviews and waived_until and waived_until < datetime.now(UTC).date():
        return Standing(
            "fail", "waiver ended", f"These tags passed only by a waiver, which ended on {day(waived_until)}."
        )
    if not reviews or verdict == "error" or (reviews[-1].decision, verdict) == ("accepted", "pass"):
        return Standing("waived" if verdict == "pass" and is_waived else verdict, name, summary)
    by = short_name(reviews[-1].by, 80)
    found = f"The audit's own verdict was “{name}”."
    if reviews[-1].decision == "rejected":
        sentence = f"These tags must not be published: {by} rejected this run."
        return Standing("fail", "rejected", sentence, f"{found} {summary}" if verdict == "fail" else found)
    although = "failed" if verdict == "fail" else "was inconclusive"
    sentence = f"{by} accepted these tags for publishing, although the audit {although}."
    return Standing("waived", "accepted", sentence, said)


def standing_of_report(report: Report, reviews: Sequence[Review], rescued: Rescued, live: LiveNote | None) -> Standing:
    """How a run stands on its own page, where the live tags are known too."""
    if live and live.is_rejected and not (reviews and reviews[-1].decision == "rejected"):
        return Standing("fail", "rejected", "These tags are live, although the same ones were rejected in another run.")
    waived_until = min((waiver.until for waiver in report.waivers), default=None)
    return standing_of(report.verdict, bool(report.waivers), waived_until, report.summary, reviews, rescued)


def standing_of_entry(entry: HistoryEntry) -> Standing | None:
    """How a run of the history stands. A damaged one has no standing."""
    if (summary := entry.summary) is None:
        return None
    return standing_of(
        summary.verdict,
        summary.is_waived,
        summary.waived_until,
        summary.sentence,
        entry.reviews,
        Rescued.by(entry.publications),
    )
