"""Converts one label's curve and minimums to the report's points, and spreads such work over the workers."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any

import numpy as np

from audit.common.arrays import Floats, Ints
from audit.compute.workers import Result, SerialWorkers
from audit.compute.workspace import Workspace
from audit.dataset.scores import ScoreArrays
from audit.inputs.spec import AuditSpec
from audit.measure.guards import DesignScores
from audit.measure.rankings import Ranking, preload, scores_of
from audit.measure.tracing import count_unreviewed, trace_curve
from audit.model.checks import Slice
from audit.model.report import Point
from audit.model.terms import Metric, PricePair
from audit.stats.counts import FN, FP, TN, TP
from audit.stats.cutoffs import LabelTargets
from audit.stats.rates import ConfusionArray, N, W

_SCORES_PER_JOB = 4_000_000
_LABELS_PER_JOB = 2_000
_SCORES_WORTH_A_THREAD = 20_000  # with fewer to a label, threads only fight over the interpreter's lock


@dataclass(frozen=True)
class CurveInputs:
    """What the counting pass learned that the curves need."""

    spec: AuditSpec
    rankings: Sequence[Ranking]
    confusion: ConfusionArray
    lowest_flagged: Floats
    highest: Floats
    risk: float
    group_size: float  # 1 for independent items
    design: tuple[float, float]  # how many items a sample was drawn from, and the sum of their weights
    heaviest: float  # the largest weight of a reviewed item, or 0 without weights
    slices: Mapping[Slice, tuple[str, int]]  # in which each label has minimums: the field, and the value's hash
    is_grouped: bool
    is_all_paired: bool  # the baseline scored every item, or there is none


def tidy_cost(cost: float) -> float:
    """Rounds a cost to 14 digits, so that three mistakes at 0.1 cost 0.3."""
    return float(f"{cost:.14g}")


def point_fields(
    counts: Sequence[float], weights: Sequence[float], minimums: Mapping[Metric, float], prices: PricePair | None
) -> dict[str, Any]:
    """The fields of a `Point`, less its cut-off and tags, from the number and the weight of each outcome."""
    tp = weights[TP]
    fp = weights[FP]
    fn = weights[FN]
    is_whole = tp % 1 == fp % 1 == fn % 1 == 0
    fractions = {"precision": (tp, tp + fp), "recall": (tp, tp + fn), "f1": (2 * tp, 2 * tp + fp + fn)}
    rates = {
        metric: None if bottom <= 0 else top / bottom if is_whole else round(top / bottom, 12)
        for metric, (top, bottom) in fractions.items()
    }
    return {
        **dict(zip(("tp", "fp", "fn", "tn"), map(int, counts), strict=True)),
        **rates,
        "cost": None if prices is None else tidy_cost(prices[0] * fn + prices[1] * fp),
        "meets_minimums": all((rates[metric] or 0) >= minimum for metric, minimum in minimums.items()),
    }


class LabelCurve:
    """One label's exact curve and targets, and the `Point` at any stop: a score at which a cut-off could be set."""

    def __init__(self, inputs: CurveInputs, rankings: Sequence[Ranking], label: int, with_folds: bool) -> None:
        self.inputs = inputs
        self.rankings = rankings
        self.label = label
        self._model = inputs.spec.model
        self._type = np.float64 if self._model.is_double[label] else np.float32
        self._confusion = inputs.confusion[:, :, label]
        self.negatives = float(self._confusion[W, FP] + self._confusion[W, TN])
        today = inputs.lowest_flagged[label]
        highest = inputs.highest[label]
        nothing = np.nextafter(self._type(highest), np.inf) if np.isfinite(highest) else today
        self.exact = trace_curve(rankings, label, [today, nothing], with_folds)
        self.sweep = self.exact.sweep
        self.todays_cutoff = float(self._model.cutoffs[label])
        prices = inputs.spec.prices[label] if inputs.spec.prices else None
        stops = self.sweep.index_of(today), self.sweep.index_of(nothing)
        self.targets = LabelTargets(
            inputs.spec.minimums[label], prices, inputs.risk, *stops, not inputs.heaviest and inputs.group_size == 1
        )

    @cached_property
    def design(self) -> DesignScores | None:
        """The label's scores in the sample's design, if there is one."""
        return DesignScores(self.rankings, self.label, *self.inputs.design) if self.inputs.design[0] else None

    @cached_property
    def changes(self) -> ScoreArrays | None:
        """The cells that undo the label's corrections, if it has any."""
        cells = next(scores_of(self.rankings, "changes", self.label), None)
        return cells if cells and len(cells["n"]) else None

    def lowest_flagged(self, cutoff: float) -> float:
        """The lowest score that a cut-off in a config would flag."""
        score = self._type(cutoff)
        return float(np.nextafter(score, np.inf) if self._model.is_strict else score)

    def cutoff(self, stop: int) -> float:
        """The number to write in a config in order to flag exactly the scores from this stop up."""
        score = self._type(self.sweep.stops[stop])
        is_below = self._model.is_strict and (stop != self.targets.nothing or self.sweep.is_step[stop])
        if stop == self.targets.today and not self.sweep.is_step[stop] and stop != self.targets.nothing:
            return self.todays_cutoff
        return float(np.nextafter(score, -np.inf) if is_below else score)

    def tagged(self, stops: Sequence[int]) -> Ints:
        """How many items, reviewed or not, each of these stops tags."""
        at = list(stops)
        reviewed = self.sweep.caught.n[at] + self.sweep.false_alarms.n[at]
        return np.asarray(reviewed + count_unreviewed(self.rankings, self.label, self.sweep.stops[at]))

    def fields(self, stop: int, prices: PricePair | None = None) -> dict[str, Any]:
        """The fields of the `Point` at a stop, less `tagged`."""
        return self.fields_from(self.sweep.flagged(stop), prices) | {"cutoff": self.cutoff(stop)}

    def fields_from(self, flagged: Floats, prices: PricePair | None = None) -> dict[str, Any]:
        """The fields of a `Point`, less its cut-off, from the number and weight of the catches and false alarms."""
        counts, weights = self.outcomes(flagged).tolist()
        return point_fields(counts, weights, self.targets.minimums, prices or self.targets.prices)

    def outcomes(self, flagged: Floats) -> Floats:
        """The number and the weight of all four outcomes, from those of the catches and the false alarms."""
        rest = np.maximum(self._confusion[:2, [TP, FP]] + self._confusion[:2, [FN, TN]] - flagged, 0)
        return np.hstack([flagged, np.where(rest[N] > 0, rest, 0)])

    def point(self, stop: int, tagged: int | None = None, prices: PricePair | None = None) -> Point:
        """The `Point` at a stop."""
        return Point(**self.fields(stop, prices), tagged=tagged)

    def point_at(self, cutoff: float, flagged: Floats) -> Point:
        """The `Point` at any cut-off, from the number and the weight of its catches and false alarms."""
        lowest = np.array([self.lowest_flagged(cutoff)], self.sweep.stops.dtype)
        tagged = flagged[N].sum() + count_unreviewed(self.rankings, self.label, lowest)[0]
        return Point(**self.fields_from(flagged), cutoff=cutoff, tagged=int(tagged))

    def gap_around(self, score: float) -> tuple[float, float]:
        """The highest reviewed score under this one, and the lowest from it up. All between give the same counts."""
        below = -np.inf
        above = np.inf
        for scores in (ranking["reviewed"].of(self.label)["score"] for ranking in self.rankings):
            is_under = scores < score
            below = max(below, float(scores.max(where=is_under, initial=-np.inf)))
            above = min(above, float(scores.min(where=~is_under, initial=np.inf)))
        return below, above

    def today(self, tagged: int | None = None) -> Point:
        """The `Point` at the cut-off in use."""
        fields = self.fields(self.targets.today) | {"cutoff": self.todays_cutoff}
        return Point.model_validate(fields | {"tagged": tagged})


def map_curves(
    inputs: CurveInputs,
    labels: Sequence[int],
    with_folds: bool,
    analyse: Callable[[LabelCurve], Result],
    workspace: Workspace,
) -> dict[int, Result]:
    """Traces each label's curve and calls `analyse` on it, on the workers."""
    scores = [each for ranking in inputs.rankings for each in ranking.values()]
    sizes = np.diff(np.sum([each.starts for each in scores], axis=0))
    if workspace.workers.share_memory and sizes.mean() < _SCORES_WORTH_A_THREAD:
        workspace = replace(workspace, workers=SerialWorkers())
    work = partial(_analyse_each, inputs, with_folds, analyse)
    parts = workspace.map("Tracing curves", work, list(_jobs(labels, sizes.tolist())))
    return {label: found for part in parts for label, found in part.items()}


def _jobs(labels: Sequence[int], sizes: Sequence[int]) -> Iterator[range]:
    job = range(0)
    size = 0
    for label in sorted(labels):
        if job and (label != job.stop or size + sizes[label] > _SCORES_PER_JOB or len(job) == _LABELS_PER_JOB):
            yield job
            job = range(0)
            size = 0
        job = range(job.start if job else label, label + 1)
        size = size + sizes[label]
    if job:
        yield job


def _analyse_each(
    inputs: CurveInputs, with_folds: bool, analyse: Callable[[LabelCurve], Result], labels: range
) -> dict[int, Result]:
    rankings = preload(inputs.rankings, labels)
    return {label: analyse(LabelCurve(inputs, rankings, label, with_folds)) for label in labels}
