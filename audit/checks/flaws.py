"""A flaw: a doubt about the truth or the config, which keeps checks from passing."""

from collections.abc import Sequence
from dataclasses import dataclass

from audit.model.checks import Check, CheckKey
from audit.model.report import Notice
from audit.model.terms import METRICS, Metric

NO_LABELS = frozenset[str | None]()


@dataclass(frozen=True)
class Flaw:
    """What a guard found. With `NO_LABELS` it is only a warning, as when the config overrules it."""

    code: str  # of its warning
    doubt: str  # to follow "because"
    evidence: str  # what shows it, and the key that overrules it
    remedy: str
    labels: frozenset[str | None] | None = None  # if not all; None among them stands for the averages
    metrics: tuple[Metric, ...] = METRICS
    tips: frozenset[CheckKey] = frozenset()  # further checks, which would pass with more room

    @property
    def notice(self) -> Notice:
        return Notice(code=self.code, message=f"{self.evidence} {self.remedy}".strip())

    def bears_on(self, label: str | None, metric: Metric) -> bool:
        """Whether it holds back this check of a label, or of an average, whatever the figures."""
        return metric in self.metrics and (self.labels is None or label in self.labels)


def flaw_of(flaws: Sequence[Flaw], label: str | None, metric: Metric) -> Flaw | None:
    """The first flaw that holds back this check of a label, or of an average, whatever the figures."""
    return next((flaw for flaw in flaws if flaw.bears_on(label, metric)), None)


def flaw_barring(checks: Sequence[Check], flaws: Sequence[Flaw]) -> Flaw | None:
    """The first flaw that holds back any of these checks at every cut-off."""
    return next((flaw for flaw in flaws if any(flaw.bears_on(check.label, check.metric) for check in checks)), None)


def flaw_behind(checks: Sequence[Check], flaws: Sequence[Flaw]) -> Flaw | None:
    """The first flaw that holds back any of these checks today."""
    tipping = (flaw for flaw in flaws if flaw.tips and any(check.key in flaw.tips for check in checks))
    return flaw_barring(checks, flaws) or next(tipping, None)
