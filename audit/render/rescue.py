"""A report as it reads once curators have answered the queues that it asked for."""

from collections.abc import Sequence
from typing import NamedTuple

from audit.common.wording import listing, shorten
from audit.model.records import Publication
from audit.model.report import Report

_ANSWERED = "Curators have answered its doubtful items, and with their answers its tags meet the minimums."


class Rescued(NamedTuple):
    """The labels of a run whose queue is wholly answered."""

    labels: Sequence[str] = ()
    is_enough: bool = False  # for every label to be published
    is_published: bool = False

    @classmethod
    def by(cls, publications: Sequence[Publication]) -> "Rescued":
        """As the run's last publication found them."""
        return cls(publications[-1].triaged, not publications[-1].withheld, True) if publications else cls()

    @property
    def names(self) -> str:
        return listing([shorten(label) for label in self.labels], 3)

    @property
    def summary(self) -> str | None:
        """What takes the place of the report's, if anything does."""
        if not (self.labels and self.is_enough):
            return None
        outcome = "were published" if self.is_published else "can be published"
        return f"The model alone did not pass, but curators have rescued {self.names}, and so these tags {outcome}."


def as_rescued(report: Report, rescued: Rescued) -> Report:
    """The report without its advice for the rescued labels, and with a summary that names them."""
    if not rescued.labels:
        return report
    words = {"message": _ANSWERED, "message_in_app": None}
    labels = [
        each.model_copy(update={"advice": each.advice.model_copy(update=words)})
        if each.advice and each.label in rescued.labels
        else each
        for each in report.labels
    ]
    if report.verdict != "pass" and rescued.summary:
        return report.model_copy(update={"labels": labels, "summary": rescued.summary, "advice": None})
    summary = f"{report.summary} Curators have rescued {rescued.names}."
    return report.model_copy(update={"labels": labels, "summary": summary})
