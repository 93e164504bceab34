"""The five goals, each exact over every distinct score. docs/cutoffs.md explains them."""

from bisect import bisect_right
from collections.abc import Mapping
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from audit.common.arrays import Floats, Ints, Mask
from audit.model.terms import Goal, Metric, PricePair
from audit.stats.curves import ExactCurve, Sweep
from audit.stats.intervals import binomial_cdf, lower_limit


@dataclass(frozen=True)
class LabelTargets:
    """One label's minimums and prices, with the stops of today's cut-off and of tagging nothing."""

    minimums: Mapping[Metric, float]
    prices: PricePair | None
    risk: float  # of each of the two ways in which a safe cut-off can miss
    today: int
    nothing: int
    can_certify: bool  # which takes independent items without weights


@dataclass(frozen=True)
class CutoffChoice:
    """A stop of a sweep, and whether it is proven to meet the minimums on new data."""

    stop: int
    is_certified: bool = False


def choose_cutoff(sweep: Sweep, goal: Goal, targets: LabelTargets) -> CutoffChoice:
    """The stop that serves a goal best."""
    if goal == "cost":
        assert targets.prices is not None
        return CutoffChoice(cheapest_stop(sweep, targets.prices, targets.nothing))
    if not sweep.is_step.any():  # no cut-off catches anything, so there is nothing to go by
        return CutoffChoice(targets.today)
    if goal == "f1" or (goal == "safe" and "recall" not in targets.minimums):
        return CutoffChoice(best_stop(sweep.rate("f1"), sweep.is_step))
    meets = sweep.meets(targets.minimums) & sweep.is_step
    if not meets.any():
        return CutoffChoice(_nearest(sweep, targets.minimums))
    return _safe(sweep, meets, targets) if goal == "safe" else CutoffChoice(best_stop(sweep.rate(goal), meets))


def best_stop(values: Floats, among: Mask) -> int:
    """The stop with the highest value among some. Of equals it is the last, which has the highest recall."""
    return len(values) - 1 - int(np.argmax(np.where(among, values, -np.inf)[::-1]))


def cheapest_stop(sweep: Sweep, prices: PricePair, nothing: int) -> int:
    """The step with the lowest cost, or the stop `nothing` if tagging nothing is cheaper."""
    allowed = sweep.is_step.copy()
    costs = sweep.cost(*prices)
    allowed[nothing] = True
    # Prices such as 0.1 are inexact, and rounding must not break a tie.
    return int(np.flatnonzero(allowed & (costs <= costs[allowed].min() * (1 + 1e-12)))[-1])


def _nearest(sweep: Sweep, minimums: Mapping[Metric, float]) -> int:
    """Where no step meets the minimums: the best precision that still meets the one on recall."""
    enough = sweep.is_step & (sweep.rate("recall") >= minimums.get("recall", 0))
    return (
        best_stop(sweep.rate("precision"), enough) if enough.any() else best_stop(sweep.rate("recall"), sweep.is_step)
    )


def ranges_meeting(exact: ExactCurve, minimums: Mapping[Metric, float]) -> tuple[Ints, Ints]:
    """The steps that meet the minimums, and for each the number of its range, in which every cut-off does."""
    sweep = exact.sweep
    steps = np.flatnonzero(sweep.is_step)
    meets = sweep.meets(minimums)[steps]
    # The worst cut-off between two steps lies just above the lower: it has the false alarms, but not yet the catch.
    is_bridged = meets[:-1] & meets[1:]
    for metric, minimum in minimums.items():
        is_bridged &= sweep.rate_with(metric, sweep.caught.w[steps[:-1]], exact.above[steps[1:]]) >= minimum
    return steps[meets], np.concatenate([[0], np.cumsum(~is_bridged)])[: len(steps)][meets]


def widest_range(exact: ExactCurve, minimums: Mapping[Metric, float]) -> tuple[int, int] | None:
    """The highest and the lowest step of the longest range in which every cut-off meets the minimums."""
    steps, ranges = ranges_meeting(exact, minimums)
    if not len(steps):
        return None
    longest = steps[ranges == np.argmax(np.bincount(ranges))]
    return int(longest[0]), int(longest[-1])


def evenly(stops: Ints, most: int) -> Ints:
    """At most so many of the stops, evenly spread, with the first and the last."""
    places = np.linspace(0, len(stops) - 1, min(most, len(stops)))
    return stops.take(places.round().astype(np.intp))


def cross_fit(exact: ExactCurve, goal: Goal, targets: LabelTargets) -> Floats:
    """Chooses on four folds and counts on the fifth: the pooled number and weight of the catches and false alarms."""
    pooled = np.zeros((2, 2))
    for fold in exact.folds:
        stop = choose_cutoff(exact.sweep.without(fold), goal, targets).stop
        pooled += fold.flagged(stop)
    return pooled


def _safe(sweep: Sweep, meets: Mask, targets: LabelTargets) -> CutoffChoice:
    minimums = targets.minimums
    caught = sweep.caught.n
    stop = safe_stop(sweep, minimums["recall"], targets.risk) if targets.can_certify else None
    if stop is not None:
        # One test only: to search on for a score that passes would void the guarantee.
        precision = lower_limit(caught[stop], caught[stop] + sweep.false_alarms.n[stop], targets.risk)
        if meets[stop] and precision >= minimums.get("precision", 0):
            return CutoffChoice(stop, is_certified=True)
    positives_so_far = np.cumsum(np.diff(caught, prepend=0) * meets)
    return CutoffChoice(int(np.searchsorted(positives_so_far, positives_so_far[-1] // 2 + 1)))


def safe_stop(sweep: Sweep, recall: float, risk: float) -> int | None:
    """The highest stop that keeps the recall on new data, or None if there are too few positives to tell."""
    rank = _safe_rank(sweep.positives, recall, risk)
    return int(np.searchsorted(sweep.caught.n, sweep.positives - rank + 1)) if rank else None


@lru_cache(maxsize=4096)
def _safe_rank(positives: int, recall: float, risk: float) -> int:
    """Counted from the lowest, the last positive whose score is low enough to keep the recall on new data."""
    return bisect_right(range(positives), risk, key=lambda missed: float(binomial_cdf(missed, positives, 1 - recall)))
