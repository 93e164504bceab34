"""From counts to rates: for each label, micro, macro and `any`."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property

import numpy as np

from audit.common.arrays import Floats, Mask
from audit.common.hashing import BUCKETS
from audit.model.terms import METRICS, Metric, Scope
from audit.stats.counts import EXCLUDED, FN, FP, INCLUDED, STATES, SUMS, TN, TP, CountTables
from audit.stats.groups import GroupSums, within_groups
from audit.stats.intervals import RateEstimate, divide, jaccard_to_f1, proportion, ratio

N, W, W2 = range(3)
FAILURES: dict[Metric, list[int]] = {"precision": [FP], "recall": [FN], "f1": [FP, FN]}
Guards = Mapping[Metric, Floats]  # for each label of a weighted sample
ConfusionArray = Floats  # by sum (N, W, W2), outcome (TP, FP, FN, TN) and label


def confusion_of(counted: CountTables, labels: int) -> ConfusionArray:
    """Each label's four outcomes. The true negatives are what is left of the cells that have an answer."""
    sums = counted.per_state(labels)
    complete = np.array([counted.items.filter(complete=1)[name].to_numpy().sum() for name in SUMS])
    known = complete[:, np.newaxis] + sums[:, INCLUDED] - sums[:, EXCLUDED]
    rest = np.maximum(known - sums[:, :TN].sum(axis=1), 0)
    sums[:, TN] = np.where(rest[N] > 0, rest, 0)
    return sums[:, : TN + 1]


def sides(confusion: ConfusionArray, metric: Metric) -> tuple[Floats, Floats]:
    """The sums of a metric's successes and of its failures."""
    return confusion[:, TP], confusion[:, FAILURES[metric]].sum(axis=1)


def value_of(confusion: ConfusionArray, metric: Metric) -> Floats:
    """Each label's value of a metric, or NaN."""
    successes, failures = sides(confusion, metric)
    top = successes[W] * (2 if metric == "f1" else 1)
    return ratio(top, top + failures[W])


def in_macro(confusion: ConfusionArray, metric: Metric) -> Mask:
    """Which labels count in a macro average. One that is true and never predicted counts, as 0, in precision."""
    outcomes = [TP, FN] if metric == "recall" else [TP, FP, FN]
    return np.asarray(confusion[N, outcomes].sum(axis=0) > 0)


def macro_value(confusion: ConfusionArray, metric: Metric) -> float:
    """The exact mean of the labels' values, rounded once: three recalls of 7/10 meet a minimum of 0.7."""
    successes, failures = sides(confusion, metric)
    tops = successes[W] * (2 if metric == "f1" else 1)
    bottoms = tops + failures[W]
    members = int(in_macro(confusion, metric).sum())
    if not members:
        return np.nan
    if (tops % 1).any() or (bottoms % 1).any():
        return round(float(divide(tops, bottoms, 0).sum()) / members, 12)
    by_bottom: Counter[int] = Counter()
    for top, bottom in zip(tops.tolist(), bottoms.tolist(), strict=True):
        by_bottom[int(bottom)] += int(top)
    return float(sum(Fraction(top, bottom) for bottom, top in by_bottom.items() if bottom) / Fraction(members))


def influence(confusion: ConfusionArray, metric: Metric) -> Floats:
    """How far one unit of weight with each outcome moves each label's metric."""
    successes, failures = sides(confusion, metric)
    total = successes[W] + failures[W]
    share = divide(successes[W], total, 0)
    slope = divide(2 / (1 + share) ** 2 if metric == "f1" else 1, total, 0)
    moves = np.zeros((STATES, len(total)))
    moves[TP] = slope * (1 - share)
    moves[FAILURES[metric]] = -slope * share
    return moves


def effective_count(confusion: ConfusionArray, metric: Metric) -> Floats:
    """The number of equal weights that would give each label's metric the same certainty."""
    totals = np.add(*sides(confusion, metric))
    return divide(totals[W] ** 2, totals[W2], 0)


def estimate_rate(
    confusion: ConfusionArray, metric: Metric, guards: Guards | None, groups: GroupSums | None
) -> RateEstimate:
    """Estimates a metric for each entry of the outcomes: each label, or each cut-off of one."""
    estimate = proportion(*sides(confusion, metric), guards[metric] if guards else None, metric == "f1")
    return within_groups(estimate, groups, [TP], FAILURES[metric])


@dataclass(frozen=True)
class RateTable:
    """The figures of one set of items: all of them, or a slice."""

    counted: CountTables
    labels: int
    guards: Guards | None = None

    @property
    def averaged(self) -> slice:
        """Which labels count in micro and macro."""
        return slice(self.counted.averaged)

    @cached_property
    def confusions(self) -> dict[Scope, ConfusionArray]:
        """The four outcomes of each scope but macro, which has none."""
        by_label = confusion_of(self.counted, self.labels)
        items = self.counted.items
        sums = [np.bincount(items["any"].to_numpy(), items[name].to_numpy(), STATES)[: TN + 1] for name in SUMS]
        return {
            "label": by_label,
            "micro": by_label[:, :, self.averaged].sum(axis=2, keepdims=True),
            "any": np.array(sums, np.float64)[:, :, np.newaxis],
        }

    @cached_property
    def group_sums(self) -> dict[Scope, GroupSums]:
        """The sums over groups of each scope but macro. Empty without groups."""
        counted = self.counted
        if not counted.is_grouped:
            return {}
        pooled = counted.of_averages()
        return {
            "label": _label_group_sums(counted, self.labels),
            "micro": pooled.by_group(pooled.cells, pooled.unpack()[2], TN),
            "any": counted.by_group(counted.items, counted.items["any"].to_numpy(), TN),
        }

    @cached_property
    def audited(self) -> int:
        return int(self.counted.items["n"].sum())

    @cached_property
    def estimates(self) -> dict[tuple[Scope, Metric], RateEstimate]:
        """Every metric in every scope."""
        estimates: dict[tuple[Scope, Metric], RateEstimate] = {}
        confusions = self.confusions
        groups = self.group_sums
        heaviest = {metric: guard.max(keepdims=True) for metric, guard in (self.guards or {}).items()}
        for metric in METRICS:
            each = estimate_rate(confusions["label"], metric, self.guards, groups.get("label"))
            micro = within_groups(self._micro(metric), groups.get("micro"), [TP], FAILURES[metric])
            estimates["label", metric] = each
            estimates["micro", metric] = micro
            estimates["macro", metric] = _macro_within_groups(self._macro(metric), each, micro, self.averaged)
            estimates["any", metric] = estimate_rate(confusions["any"], metric, heaviest, groups.get("any"))
        return estimates

    def accuracy(self) -> RateEstimate:
        """Each label's share of right answers."""
        confusion = self.confusions["label"]
        guard = self.guards["recall"] if self.guards else None
        estimate = proportion(confusion[:, TP] + confusion[:, TN], confusion[:, FP] + confusion[:, FN], guard)
        return within_groups(estimate, self.group_sums.get("label"), [TP, TN], [FP, FN])

    def npv(self) -> RateEstimate:
        """Each label's share of untagged items that truly lack it."""
        confusion = self.confusions["label"]
        estimate = proportion(confusion[:, TN], confusion[:, FN], self.guards["recall"] if self.guards else None)
        return within_groups(estimate, self.group_sums.get("label"), [TN], [FN])

    def _micro(self, metric: Metric) -> RateEstimate:
        pooled = proportion(*sides(self.confusions["micro"], metric), is_jaccard=metric == "f1")
        items = self.counted.items
        a, weight, squares = (items[name].to_numpy() for name in ("tp", "w", "w2"))
        d = a + sum(items[("tp", "fp", "fn")[at]].to_numpy() for at in FAILURES[metric])
        share = pooled.share
        total = weight @ d
        spread = squares @ (a - share * d) ** 2 * self.audited / max(self.audited - 1, 1)
        variance = divide(spread, total**2, 0)
        if variance > 1e-15:
            trials = np.minimum(total**2 / (squares @ d), share * (1 - share) / variance)
        else:
            trials = divide([total**2], squares @ d**2)
        return RateEstimate(pooled.value, pooled.count, share, trials, pooled.is_jaccard)

    def _macro(self, metric: Metric) -> RateEstimate:
        confusion = self.confusions["label"][:, :, self.averaged]
        value = np.array([macro_value(confusion, metric)])
        sizes = effective_count(confusion, metric)
        successes, failures = sides(confusion, metric)
        count = np.array([(successes[N] + failures[N]).sum()], np.int64)
        defined = sizes > 0
        if not defined.any():
            return RateEstimate(value, count, np.zeros(1), np.zeros(1), raise_by=1)
        shares = successes[W, defined] / (successes[W] + failures[W])[defined]
        mean = (jaccard_to_f1(shares) if metric == "f1" else shares).mean()

        counted = self.counted.of_averages()
        label, bucket, state = counted.unpack()
        moves = influence(confusion, metric)[state, label] * counted.cells["w"].to_numpy() / defined.sum()
        correction = BUCKETS / (BUCKETS - 1)
        variance = correction * (np.bincount(bucket, moves) ** 2).sum()
        runs = np.flatnonzero(np.diff(label * BUCKETS + bucket, prepend=-1))  # the cells are sorted
        if_independent = correction * (np.add.reduceat(moves, runs) ** 2).sum()
        trials = defined.sum() ** 2 / (1 / sizes[defined]).sum()
        if variance > 1e-30:
            trials = min(trials / max(1, variance / if_independent), mean * (1 - mean) / variance)

        raise_by = lower_by = 0.0
        if metric == "f1":  # F1 is concave in the counts, so a rare label's tends to read low
            smoothed = (shares * sizes[defined] + 1) / (sizes[defined] + 2)
            raise_by = (2 * smoothed * (1 - smoothed) / ((1 + smoothed) ** 3 * sizes[defined])).mean()
        if metric == "recall" and self.guards:
            guard = self.guards["recall"][self.averaged][defined]
            lower_by = (shares * guard / ((successes[W] + failures[W])[defined] + guard)).mean()
        scale = defined.sum() / in_macro(confusion, metric).sum()
        return RateEstimate(value, count, np.array([mean]), np.array([trials]), False, None, scale, lower_by, raise_by)


def _label_group_sums(counted: CountTables, labels: int) -> GroupSums:
    """As in `confusion_of`, the true negatives are what is left of each group's cells that have an answer."""
    rows, group, label = counted.by_group_and_label(labels)
    is_complete = counted.items["complete"].to_numpy()
    complete = np.array([counted.per_group(is_complete * counted.items[name].to_numpy()) for name in SUMS[:2]])
    answered = complete[:, group] + rows[:, INCLUDED] - rows[:, EXCLUDED]
    rows[:, TN] = answered - rows[:, :TN].sum(axis=1)
    all_clear = np.zeros((2, TN + 1, len(counted.groups)))
    all_clear[:, TN] = complete
    # Every group starts as all clear for every label. The rows then take the place of those that are not.
    everyone = GroupSums.of(all_clear, np.zeros(len(counted.groups), np.int64), 1)
    return everyone.exchanged(
        GroupSums.of(all_clear[:, :, group], label, labels), GroupSums.of(rows[:, : TN + 1], label, labels)
    )


def _macro_within_groups(macro: RateEstimate, each: RateEstimate, micro: RateEstimate, averaged: slice) -> RateEstimate:
    """Buckets show no spread where few groups all do well, so macro also borrows from the labels and from micro."""
    defined = np.flatnonzero(each.count[averaged])
    if not (each.guarded and micro.guarded and micro.groups is not None and len(defined)):
        return replace(macro, groups=micro.groups)
    trials = np.minimum(np.minimum(macro.trials, micro.trials), len(defined) ** 2 / (1 / each.trials[defined]).sum())
    shares = each.guarded[0][defined]
    guarded = (jaccard_to_f1(shares) if each.is_jaccard else shares).mean(keepdims=True)
    guarded_trials = np.fmin(micro.guarded[1], trials + 1)
    return replace(macro, trials=trials, guarded=(guarded, guarded_trials), groups=micro.groups, ungrouped=macro)
