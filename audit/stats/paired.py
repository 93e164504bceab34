"""The candidate against the baseline, on the items and labels that both have."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import ndtr, ndtri

from audit.common.arrays import Floats, Mask
from audit.model.terms import METRICS, Metric, Scope
from audit.stats.counts import FN, FP, STATES, TN, TP, CountTables
from audit.stats.groups import GroupSums
from audit.stats.intervals import divide, survives_holm
from audit.stats.rates import (
    FAILURES,
    W2,
    ConfusionArray,
    N,
    effective_count,
    in_macro,
    influence,
    macro_value,
    sides,
    value_of,
)

# A cell's state has three bits: it is true, the candidate flags it, and the baseline does.
IS_TRUE, FLAGGED_AFTER, FLAGGED_BEFORE = 4, 2, 1
_STATE = np.arange(STATES)
OUTCOME_OF_STATE = {
    model: np.where(_STATE & IS_TRUE, np.where(_STATE & model, TP, FN), np.where(_STATE & model, FP, TN))
    for model in (FLAGGED_BEFORE, FLAGGED_AFTER)
}
_IS_RIGHT = {model: np.isin(outcomes, (TP, TN)) for model, outcomes in OUTCOME_OF_STATE.items()}
_ALPHA = 0.05
_Z_ONE_SIDED = 1.645
_Z_TWO_SIDED = 1.96


@dataclass(frozen=True)
class Difference:
    """One metric before and after, with the standard error of the change. NaN stands for what is undefined."""

    before: Floats
    after: Floats
    error: Floats
    count: Floats  # the candidate's denominator
    evidence: Floats  # the smaller of the two denominators, in groups where there are any

    @property
    def change(self) -> Floats:
        return self.after - self.before

    def limits(self) -> tuple[Floats, Floats]:
        margin = _Z_TWO_SIDED * self.error
        return np.maximum(self.change - margin, -1), np.minimum(self.change + margin, 1)

    def z(self, max_drop: float, min_count: int = 0) -> Floats:
        """By how many standard errors the change lies above the allowed drop. NaN on too little evidence."""
        return np.where(self.evidence >= min_count, divide(self.change + max_drop, self.error), np.nan)


def label_difference(sums: Floats, metric: Metric, groups: GroupSums | None) -> Difference:
    """The difference for each entry of the sums by state: each label, or each cut-off of one."""
    return _difference(sums, metric, groups, lambda moves: (sums[W2] * moves**2).sum(axis=0))


def confusion_by(sums: Floats, model: int) -> ConfusionArray:
    """One model's outcomes, from the sums by state."""
    outcomes = OUTCOME_OF_STATE[model]
    by_outcome = [sums[:, outcomes == each].sum(axis=1) for each in (TP, FP, FN, TN)]
    return np.stack(by_outcome, axis=1)


class PairedComparison:
    """The difference in every metric between two models, from the counts of their paired cells."""

    def __init__(self, counted: CountTables, labels: int, max_drop: float, min_count: int) -> None:
        self._counted = counted.of_averages()
        self._averaged = slice(counted.averaged)
        self.max_drop = max_drop
        self._min_count = min_count
        self._sums = counted.per_state(labels)
        self.items = int(counted.items["n"].sum())
        self.fixed = self._sums[N, _IS_RIGHT[FLAGGED_AFTER] & ~_IS_RIGHT[FLAGGED_BEFORE]].sum(axis=0).astype(np.int64)
        self.broken = self._sums[N, _IS_RIGHT[FLAGGED_BEFORE] & ~_IS_RIGHT[FLAGGED_AFTER]].sum(axis=0).astype(np.int64)
        by_label = pooled = None
        if counted.is_grouped:
            rows, _, label = counted.by_group_and_label(labels)
            by_label = GroupSums.of(rows, label, labels)
            pooled = counted.by_group(self._counted.cells, self._counted.unpack()[2], STATES)
        self.differences: dict[tuple[Scope, Metric], Difference] = {}
        totals = self._sums[:, :, self._averaged].sum(axis=2, keepdims=True)
        for metric in METRICS:
            each = label_difference(self._sums, metric, by_label)
            micro = _difference(totals, metric, pooled, self._spread_of_items)
            self.differences["label", metric] = each
            self.differences["micro", metric] = micro
            self.differences["macro", metric] = self._macro(metric, each, micro)

    @cached_property
    def statuses(self) -> dict[tuple[Scope, Metric], list[str]]:
        """Whether each figure is worse, no worse or unclear, allowing for their number."""
        z = np.concatenate([each.z(self.max_drop, self._min_count) for each in self.differences.values()])
        is_no_worse = np.concatenate([each.z(self.max_drop) for each in self.differences.values()]) > _Z_ONE_SIDED
        return self._by_figure(np.select([_stands_out(ndtr(z)), is_no_worse], ["worse", "no worse"], "unclear"))

    @cached_property
    def beyond_chance(self) -> dict[tuple[Scope, Metric], list[bool]]:
        """Whether each figure differs either way, allowing for their number."""
        z = np.concatenate([each.z(0, self._min_count) for each in self.differences.values()])
        return self._by_figure(_stands_out(2 * ndtr(-np.abs(z))))

    def worse_between(self) -> tuple[float, Floats]:
        """The z under which a label is surely worse at another cut-off, and each label's from which it is surely not.

        Between the two it depends on the averages, since Holm's level loosens with each figure that is worse.
        """
        in_the_running = sum(
            ~np.isnan(self.differences["label", metric].z(self.max_drop, self._min_count))
            & np.not_equal(self.statuses["label", metric], "worse")
            for metric in METRICS
        )
        most = sum(map(len, self.statuses.values()))
        fewest = np.sum(in_the_running) - in_the_running + len(METRICS)
        return float(ndtri(_ALPHA / most)), np.asarray(ndtri(_ALPHA / fewest))

    def _by_figure(self, values: NDArray[Any]) -> dict[tuple[Scope, Metric], list[Any]]:
        split = np.split(values, np.cumsum([len(each.error) for each in self.differences.values()])[:-1])
        return {key: part.tolist() for key, part in zip(self.differences, split, strict=True)}

    def _spread_of_items(self, moves: Floats) -> Floats:
        items = self._counted.items
        per_item = sum(items[str(state)].to_numpy() * moves[state, 0] for state in range(1, STATES))
        return np.array([items["w2"].to_numpy() @ np.square(per_item)])

    def _macro(self, metric: Metric, each: Difference, micro: Difference) -> Difference:
        sums = self._sums[:, :, self._averaged]
        before, after = (confusion_by(sums, model) for model in OUTCOME_OF_STATE)
        members = [max(1, int(in_macro(confusion, metric).sum())) for confusion in (before, after)]
        label, bucket, state = self._counted.unpack()
        moves = _moves(before, after, metric, *members)
        spread = (np.bincount(bucket, moves[state, label] * self._counted.cells["w"].to_numpy()) ** 2).sum()
        if self._counted.is_grouped:  # a few groups can look alike by chance
            spread = max(spread, (sums[W2] * moves**2).sum())
        # A label with too little evidence may be off by its whole change, so that it cannot decide the average alone.
        thin = np.nansum((each.change**2 * (each.evidence < self._min_count))[self._averaged])
        error = np.sqrt([spread + (np.nansum(_floor(before, after, metric)) + thin) / np.mean(members) ** 2])
        if not all(_count(confusion, metric).any() for confusion in (before, after)):
            error[:] = np.nan
        old, new = (np.array([macro_value(confusion, metric)]) for confusion in (before, after))
        return Difference(old, new, error, micro.count, micro.evidence)


def _difference(
    sums: Floats, metric: Metric, groups: GroupSums | None, spread_of: Callable[[Floats], Floats]
) -> Difference:
    before, after = (confusion_by(sums, model) for model in OUTCOME_OF_STATE)
    moves = _moves(before, after, metric)
    spread = spread_of(moves)
    evidence = np.minimum(_count(before, metric), _count(after, metric))
    if groups:
        spread = np.maximum(spread, groups.squares(moves))
        counted = (np.flatnonzero(np.isin(each, [TP, *FAILURES[metric]])) for each in OUTCOME_OF_STATE.values())
        evidence = np.minimum(*(groups.having(states.tolist()) for states in counted))
    error = np.sqrt(spread + _floor(before, after, metric))
    return Difference(value_of(before, metric), value_of(after, metric), error, _count(after, metric), evidence)


def _stands_out(chances: Floats) -> Mask:
    is_compared = ~np.isnan(chances)
    stands_out = np.zeros(len(chances), bool)
    stands_out[is_compared] = survives_holm(chances[is_compared], _ALPHA)
    return stands_out


def _moves(
    before: ConfusionArray, after: ConfusionArray, metric: Metric, labels_before: int = 1, labels_after: int = 1
) -> Floats:
    """How far one unit of weight in each state moves the difference."""
    moved_after = influence(after, metric)[OUTCOME_OF_STATE[FLAGGED_AFTER]] / labels_after
    return moved_after - influence(before, metric)[OUTCOME_OF_STATE[FLAGGED_BEFORE]] / labels_before


def _floor(before: ConfusionArray, after: ConfusionArray, metric: Metric) -> Floats:
    """Keeps the variance above zero where the models differ on few items or none."""
    return divide(2, ((effective_count(before, metric) + effective_count(after, metric)) / 2) ** 2)


def _count(confusion: ConfusionArray, metric: Metric) -> Floats:
    return np.asarray(np.add(*sides(confusion, metric))[N])
