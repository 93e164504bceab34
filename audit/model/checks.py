"""The parts of a report that say what was checked, and what was waived."""

from collections.abc import Sequence
from datetime import date
from typing import Literal

from audit.common.names import fold
from audit.common.wording import day, metric_name, quote, shorten
from audit.model.base import Record
from audit.model.terms import Metric, Scope, Status


class Slice(Record):
    """The items that have one value in one column."""

    column: str
    """A column of [items] slices."""
    value: str
    """The value, or "(blank)"."""


def describe_slice(where: Slice) -> str:
    """A slice in words, to follow "where"."""
    return f"{shorten(where.column)} is {quote(where.value)}"


Finding = Literal[
    "undefined",  # no reviewed item bears on the metric
    "meets",  # its value meets the minimum, and that is enough
    "proven",  # so does its lower bound
    "unproven",  # its value does, and its lower bound does not
    "below",  # its value is under the minimum
    "far below",  # so far that even a small slice shows it
    "either side",  # with a `confidence`: its bounds lie on either side of the minimum
    "surely below",  # both lie under it
    "maybe by chance",  # they do, but among so many checks that could be chance
    "fell",  # from the baseline's value
]


class Doubt(Record):
    """Why a check does not pass, although its figures meet the minimum."""

    kind: Literal["guard", "uncovered", "too few", "tuned", "rivals"]
    """A guard, uncovered items, `min_count`, a cut-off that was tuned on this truth, or the number of models."""
    number: float | None = None
    """In that order: null, the value at worst, `min_count`, the value to expect on new data, or that number."""
    found: str | None = None
    """What the guard found."""


class Check(Record):
    """One metric held against one minimum."""

    kind: Literal["minimum", "regression"]
    """Whether the minimum comes from the config or from the baseline."""
    scope: Scope
    """Whether it is about one label, or about which average."""
    label: str | None = None
    """The label; null for an average."""
    slice: Slice | None = None
    """The slice; null for all items."""
    metric: Metric
    """The metric that was checked."""
    minimum: float | None
    """The lowest acceptable value. For a regression: the baseline's value less `max_drop`."""
    value: float | None
    """The metric's value; null where it is undefined."""
    count: int
    """The metric's denominator, in reviewed items."""
    groups: int | None = None
    """How many groups those belong to; null without [items] group, and for a regression."""
    bound: float | None = None
    """The one-sided bound that decided, or the value where all items were reviewed; null by `confidence = false`."""
    p_value: float | None = None
    """For the default bound on a sample: the chance of so good a figure, were the true one just at the minimum."""
    status: Status
    """How the check ended."""
    waived: bool = False
    """Whether it did not pass, but a waiver keeps it out of the verdict."""
    close_call: bool = False
    """Whether it was judged by its estimate, while its interval straddles the minimum."""
    finding: Finding | None = None
    """What its figures show; null if the corrections have mended it, and in a report of an earlier release."""
    span: tuple[float, float] | None = None
    """The lowest and highest that the value is taken to be. For a regression: the value, and the baseline's."""
    confidence: float | None = None
    """How sure those are, if the config says."""
    doubt: Doubt | None = None
    """What else keeps it from passing."""
    uncorrected: "Check | None" = None
    """The same check without the corrections, if that is what keeps it from passing."""
    reason: str = ""
    """All that in words."""

    @property
    def key(self) -> "CheckKey":
        """What tells it from the other checks of a run."""
        return self.kind, self.scope, self.label, self.slice, self.metric

    @property
    def is_exact(self) -> bool:
        """Whether it rests on every item that it is about, and so leaves nothing to chance."""
        return self.p_value is None and self.value is not None and self.bound == self.value


CheckKey = tuple[str, Scope, str | None, Slice | None, Metric]


def is_waived(checks: Sequence[Check]) -> bool:
    """Whether some of these checks do not pass, and all of those are waived."""
    unmet = [check.waived for check in checks if check.status != "pass"]
    return bool(unmet) and all(unmet)


class Waiver(Record):
    """A known failure that is accepted until a day."""

    scope: Scope
    """Whether it is about one label, or about which average."""
    label: str | None
    """The label; null for an average."""
    metric: Metric | None
    """The metric; null for all."""
    slice: Slice | None
    """The slice; null for the whole and every slice."""
    until: date
    """Its last day, in UTC."""
    by: str
    """Who accepted the failure."""
    why: str
    """Their reason."""

    def covers(self, check: Check) -> bool:
        """Whether it is about this check. Slices match whatever their letter case."""
        if (self.scope, self.label) != (check.scope, check.label) or self.metric not in (None, check.metric):
            return False
        own, theirs = ([fold(part) for _, part in where or ()] for where in (self.slice, check.slice))
        return self.slice is None or own == theirs

    @property
    def subject(self) -> str:
        """What is waived, in words."""
        whose = f"the {self.scope} average" if self.label is None else shorten(self.label)
        where = f" where {describe_slice(self.slice)}" if self.slice else ""
        return f"{metric_name(self.metric)} for {whose}{where}" if self.metric else whose + where

    @property
    def expiry(self) -> str:
        """That it has ended, in words."""
        return f"The waiver of {self.subject} ended on {day(self.until)}."

    @property
    def terms(self) -> str:
        """Who waived it, until when and why, in words."""
        return f"By {shorten(self.by)}, until {day(self.until)}: {shorten(self.why, 500)}"
