"""One label's exact curve: the counts at every cut-off that can matter.

Between two positives' scores a lower cut-off only adds false alarms, so the positives' scores are the steps of the
curve.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audit.common.arrays import Floats, Ints, Mask
from audit.model.terms import Metric
from audit.stats.intervals import ratio


@dataclass(frozen=True)
class Cumulative:
    """How many entries score at least as high as each stop, and their weight."""

    n: Ints
    w: Floats | Ints

    def __add__(self, other: "Cumulative") -> "Cumulative":
        n = self.n + other.n
        return Cumulative(n, n if self.w is self.n and other.w is other.n else self.w + other.w)

    def __sub__(self, other: "Cumulative") -> "Cumulative":
        n = self.n - other.n
        return Cumulative(n, n if self.w is self.n else np.where(n > 0, self.w - other.w, 0))


@dataclass(frozen=True)
class Sweep:
    """The counts at each stop, from the highest score down. The last stop lies below every score."""

    stops: Floats
    caught: Cumulative
    false_alarms: Cumulative

    @property
    def positives(self) -> int:
        return int(self.caught.n[-1])

    @cached_property
    def is_step(self) -> Mask:
        """Which stops catch a further true item."""
        is_step = _gains(self.caught.n) > 0
        is_step[-1] = False  # no cut-off flags an absent pair
        return is_step

    @cached_property
    def _rates(self) -> dict[Metric, Floats]:
        return {}

    def flagged(self, stop: int) -> Floats:
        """The number and the weight of the catches and of the false alarms at a stop."""
        numbers = self.caught.n[stop], self.false_alarms.n[stop]
        weights = self.caught.w[stop], self.false_alarms.w[stop]
        return np.array([numbers, weights], np.float64)

    def rate(self, metric: Metric) -> Floats:
        """A metric at each stop."""
        if metric not in self._rates:
            self._rates[metric] = self.rate_with(metric, self.caught.w, self.false_alarms.w)
        return self._rates[metric]

    def rate_with(self, metric: Metric, tp: Floats | Ints, fp: Floats | Ints) -> Floats:
        """A metric for other weights of catches and false alarms, among the same true items."""
        positives = self.caught.w[-1:]
        if metric == "f1":
            return ratio(2 * tp, tp + fp + positives)
        return ratio(tp, tp + fp if metric == "precision" else positives)

    def meets(self, minimums: Mapping[Metric, float]) -> Mask:
        """Which stops meet all these minimums."""
        meets = np.ones(len(self.stops), bool)
        for metric, minimum in minimums.items():
            meets &= self.rate(metric) >= minimum
        return meets

    def cost(self, miss: float, false_alarm: float) -> Floats:
        """The cost at each stop."""
        return np.asarray(miss * (self.caught.w[-1] - self.caught.w) + false_alarm * self.false_alarms.w, np.float64)

    def index_of(self, score: float) -> int:
        """The position of the stop at a score."""
        return len(self.stops) - 1 - int(np.searchsorted(self.stops[::-1], self.stops.dtype.type(score)))

    def at(self, stops: list[int]) -> "Sweep":
        """The same sweep at some of its stops."""
        caught, false_alarms = (Cumulative(each.n[stops], each.w[stops]) for each in (self.caught, self.false_alarms))
        return Sweep(self.stops[stops], caught, false_alarms)

    def without(self, other: "Sweep") -> "Sweep":
        """The same sweep without the items of another, such as a fold."""
        return Sweep(self.stops, self.caught - other.caught, self.false_alarms - other.false_alarms)


@dataclass(frozen=True)
class ExactCurve:
    """One label's sweep over all items, and over each fold where they are needed."""

    sweep: Sweep
    above: Floats | Ints  # the weight of the negatives that score strictly higher than each stop
    folds: list[Sweep]

    def areas(self, negatives: float) -> tuple[float | None, float | None]:
        """Average precision, and the area under the ROC curve."""
        if not self.sweep.positives:
            return None, None
        caught = self.sweep.caught.w
        false_alarms = self.sweep.false_alarms.w.astype(np.float64)
        false_alarms[-1] = negatives  # a list does not hold its absent ones
        gains = _gains(caught)
        positives = float(caught[-1])
        precision = caught / np.maximum(caught + false_alarms, np.finfo(np.float64).tiny)
        average_precision = min(1.0, float((gains * precision).sum()) / positives)
        if not negatives:
            return average_precision, None
        outranked = float((gains * (false_alarms + self.above)).sum()) / (2 * positives * negatives)
        return average_precision, max(0.0, 1 - outranked)


def _gains(totals: Floats | Ints) -> Floats | Ints:
    gains = totals.copy()
    gains[1:] -= totals[:-1]
    return gains
