"""Finding the check that goes with a figure, so that the two are never printed at odds."""

from collections import defaultdict
from typing import Literal

from audit.model.checks import Check, Slice
from audit.model.terms import Metric, Scope, severity_rank

Tone = Literal["fail", "inconclusive", "waived", "pass", "unchecked"]


class CheckIndex:
    """A report's checks, gravest first, to be looked up by scope, label and metric."""

    def __init__(self, checks: list[Check]) -> None:
        self.all = sorted(checks, key=_urgency)
        self._of: dict[tuple[Scope, str | None], list[Check]] = defaultdict(list)
        for check in self.all:
            self._of[check.scope, check.label].append(check)

    def of(self, scope: Scope, label: str | None = None) -> list[Check]:
        """The checks of one label or average, in slices and against the baseline too."""
        return self._of.get((scope, label), [])

    def on(self, scope: Scope, label: str | None, metric: Metric, within: Slice | None = None) -> Check | None:
        """The check of one figure against its minimum."""
        for check in self.of(scope, label):
            if check.kind == "minimum" and check.metric == metric and _place(check.slice) == _place(within):
                return check
        return None

    def minimum(self, scope: Scope, label: str | None, metric: Metric) -> float | None:
        """The minimum that one figure is held against, if any."""
        check = self.on(scope, label, metric)
        return check.minimum if check else None

    def slice_minimum(self, within: Slice, metric: Metric) -> float | None:
        """The minimum that all tags together are held against in one slice, if any."""
        check = self.on("micro", None, metric, within)
        return check.minimum if check else None


def _urgency(check: Check) -> tuple[int, bool, bool, float]:
    """Among checks that end alike, those on all items come first, and then the worst slice."""
    margin = (check.value or 0) - (check.minimum or 0) if check.slice else 0
    return severity_rank(check.status), check.status == "pass" and not check.close_call, bool(check.slice), margin


def _place(within: Slice | None) -> tuple[str, str] | None:
    return (within.column, within.value) if within else None
