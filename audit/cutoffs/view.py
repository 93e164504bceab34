"""One label's curve beside its demands, in the report's terms."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, TypeVar

import numpy as np

from audit.arrays import Floats, Ints
from audit.config.model import Metric
from audit.cutoffs.goals import Demands
from audit.inputs.plan import Plan, Prices
from audit.metrics.counts import FN, FP, TN, TP
from audit.metrics.curves import count_unreviewed, trace
from audit.metrics.figures import Confusion, N, W
from audit.metrics.rankings import Ranking, preload
from audit.report.model import Point
from audit.workspace import InTurn, Workspace

Result = TypeVar("Result")

_SCORES_PER_JOB = 4_000_000
_LABELS_PER_JOB = 2_000
_SCORES_WORTH_A_THREAD = 20_000  # with fewer to a label, threads only fight over the interpreter's lock


@dataclass(frozen=True)
class Context:
    """What the counting pass learned that the curves need."""

    plan: Plan
    rankings: Sequence[Ranking]
    confusion: Confusion
    lowest_flagged: Floats
    highest: Floats
    risk: float


def tidy_cost(cost: float) -> float:
    """Three mistakes at 0.1 cost 0.3, not 0.30000000000000004."""
    return float(f"{cost:.14g}")


def point_fields(
    counts: Sequence[float], weights: Sequence[float], minimums: Mapping[Metric, float], prices: Prices | None
) -> dict[str, Any]:
    """A `Point`, less its cut-off and tags, from the number and the weight of each outcome."""
    tp, fp, fn = weights[TP], weights[FP], weights[FN]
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


class LabelView:
    def __init__(self, context: Context, rankings: Sequence[Ranking], label: int, with_folds: bool) -> None:
        self.label, self.rankings, self._model = label, rankings, context.plan.model
        self._type = np.float64 if self._model.is_double[label] else np.float32
        self._confusion = context.confusion[:, :, label]
        self.negatives = float(self._confusion[W, FP] + self._confusion[W, TN])
        today, highest = context.lowest_flagged[label], context.highest[label]
        nothing = np.nextafter(self._type(highest), np.inf) if np.isfinite(highest) else today
        self.curve = trace(rankings, label, [today, nothing], with_folds)
        self.sweep, self.todays_cutoff = self.curve.sweep, float(self._model.cutoffs[label])
        prices = context.plan.prices[label] if context.plan.prices else None
        stops = self.sweep.index_of(today), self.sweep.index_of(nothing)
        self.demands = Demands(context.plan.minimums[label], prices, context.risk, *stops)

    def cutoff(self, stop: int) -> float:
        """The number to write in a config in order to flag exactly the scores from this stop up."""
        score = self._type(self.sweep.stops[stop])
        is_below = self._model.is_strict and (stop != self.demands.nothing or self.sweep.is_step[stop])
        if stop == self.demands.today and not self.sweep.is_step[stop] and stop != self.demands.nothing:
            return self.todays_cutoff
        return float(np.nextafter(score, -np.inf) if is_below else score)

    def tagged(self, stops: Sequence[int]) -> Ints:
        at = list(stops)
        reviewed = self.sweep.caught.n[at] + self.sweep.false_alarms.n[at]
        return np.asarray(reviewed + count_unreviewed(self.rankings, self.label, self.sweep.stops[at]))

    def fields(self, stop: int, prices: Prices | None = None) -> dict[str, Any]:
        caught, false_alarms = self.sweep.caught, self.sweep.false_alarms
        flagged = np.array([[caught.n[stop], false_alarms.n[stop]], [caught.w[stop], false_alarms.w[stop]]])
        return self.fields_from(flagged, prices) | {"cutoff": self.cutoff(stop)}

    def fields_from(self, flagged: Floats, prices: Prices | None = None) -> dict[str, Any]:
        counts, weights = self.outcomes(flagged).tolist()
        return point_fields(counts, weights, self.demands.minimums, prices or self.demands.prices)

    def outcomes(self, flagged: Floats) -> Floats:
        """The number and the weight of all four outcomes, from those of the catches and the false alarms."""
        rest = np.maximum(self._confusion[:2, [TP, FP]] + self._confusion[:2, [FN, TN]] - flagged, 0)
        return np.hstack([flagged, np.where(rest[N] > 0, rest, 0)])

    def point(self, stop: int, tagged: int | None = None, prices: Prices | None = None) -> Point:
        return Point(**self.fields(stop, prices), tagged=tagged)

    def today(self, tagged: int | None = None) -> Point:
        fields = self.fields(self.demands.today) | {"cutoff": self.todays_cutoff}
        return Point.model_validate(fields | {"tagged": tagged})


def view_labels(
    context: Context,
    labels: Sequence[int],
    with_folds: bool,
    study: Callable[[LabelView], Result],
    workspace: Workspace,
) -> dict[int, Result]:
    """Runs `study` on each of the labels, spread over the workers."""
    runs = [each for ranking in context.rankings for each in ranking.values()]
    sizes = np.diff(np.sum([each.starts for each in runs], axis=0))
    if workspace.workers.share_memory and sizes.mean() < _SCORES_WORTH_A_THREAD:
        workspace = replace(workspace, workers=InTurn())
    work = partial(_study_each, context, with_folds, study)
    parts = workspace.map("Tracing curves", work, list(_jobs(labels, sizes.tolist())))
    return {label: found for part in parts for label, found in part.items()}


def _jobs(labels: Sequence[int], sizes: Sequence[int]) -> Iterator[range]:
    job, size = range(0), 0
    for label in sorted(labels):
        if job and (label != job.stop or size + sizes[label] > _SCORES_PER_JOB or len(job) == _LABELS_PER_JOB):
            yield job
            job, size = range(0), 0
        job, size = range(job.start if job else label, label + 1), size + sizes[label]
    if job:
        yield job


def _study_each(
    context: Context, with_folds: bool, study: Callable[[LabelView], Result], labels: range
) -> dict[int, Result]:
    rankings = preload(context.rankings, labels)
    return {label: study(LabelView(context, rankings, label, with_folds)) for label in labels}
