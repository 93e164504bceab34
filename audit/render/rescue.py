"""A report as it reads once curators have answered the queues that it asked for."""

from collections.abc import Collection, Sequence

from audit.common.wording import listing, shorten
from audit.model.records import Publication
from audit.model.report import Report

_ANSWERED = "Curators have answered its doubtful items, and with their answers its tags meet the minimums."


def as_published(report: Report, publications: Sequence[Publication]) -> Report:
    """The report, given the labels that its last publication rescued."""
    return as_rescued(report, publications[-1].triaged if publications else (), is_published=True)


def as_rescued(report: Report, rescued: Collection[str], is_published: bool) -> Report:
    """The report without its advice for these labels, and with another summary if no other label is at fault."""
    if not rescued:
        return report
    words = {"message": _ANSWERED, "message_in_app": None}
    labels = [
        each.model_copy(update={"advice": each.advice.model_copy(update=words)})
        if each.advice and each.label in rescued
        else each
        for each in report.labels
    ]
    at_fault = {check.label for check in report.checks if check.status != "pass" and not check.waived} - {None}
    names = listing([shorten(label) for label in rescued], 3)
    if report.verdict == "pass" or not at_fault.issubset(rescued):
        return report.model_copy(
            update={"labels": labels, "summary": f"{report.summary} Curators have rescued {names}."}
        )
    summary = (
        f"These tags were published, after curators rescued {names}."
        if is_published
        else f"Curators have rescued {names}."
    )
    return report.model_copy(update={"labels": labels, "summary": summary, "advice": None})
