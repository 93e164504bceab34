"""What an audit learns from one label's curve."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from audit.common.arrays import Floats, Ints
from audit.measure.bands import count_bands
from audit.measure.cutoff_counts import CutoffCounts, count_at_cutoffs
from audit.measure.label_curve import LabelCurve, tidy_cost
from audit.model.report import Curve, Option, Point, PriceRatio
from audit.model.terms import METRICS, Goal, Metric
from audit.stats.bias import BandSums
from audit.stats.counts import FN, FP, TN, TP
from audit.stats.cutoffs import best_stop, cheapest_stop, choose_cutoff, cross_fit, evenly, widest_range
from audit.stats.rates import ConfusionArray, N

_STOPS_ALONG_THE_CURVE = 100
_STOPS_NEAR_THE_MINIMUMS = 60
_PRICE_RATIOS = (0.2, 1, 5, 20)


@dataclass(frozen=True)
class CurveOptions:
    """What to work out from each label's curve, beyond its areas."""

    tuned_goal: Goal | None  # if the cut-offs of `tuned_labels` were tuned on this very truth
    tuned_labels: frozenset[int]
    tags: Ints  # of each label
    scored: int
    totals: BandSums | None  # of all items, if the truth is to be tested by bands
    in_detail: bool


@dataclass(frozen=True)
class LabelDetail:
    """The curve to draw and the trade-off table, which only the labels that most need attention get."""

    curve: Curve
    trade_off: list[Option]
    other_ratios: list[PriceRatio]
    option_points: list[int]  # the point of the curve for each row of the trade-off
    meeting: list[int]  # the points of the curve that meet the minimums
    counts: CutoffCounts | None  # at those, if there are any


@dataclass(frozen=True)
class CrossFit:
    """How a goal's cut-off does on new data, beside on this truth. That holds for any cut-off but the certified one."""

    shift: Floats  # in the number and the weight of the catches and of the false alarms
    certified: float | None  # the lowest score that the certified cut-off tags

    def applied_to(self, confusion: ConfusionArray) -> ConfusionArray:
        """The outcomes to expect on new data, for each entry of those on this truth."""
        expected = confusion.copy()
        shift = self.shift[:, :, np.newaxis]
        positives = confusion[:2, TP] + confusion[:2, FN]
        expected[:2, TP] = np.clip(confusion[:2, TP] + shift[:, 0], 0, positives)
        expected[:2, FP] = np.maximum(confusion[:2, FP] + shift[:, 1], 0)
        expected[:2, FN] = positives - expected[:2, TP]
        expected[:2, TN] = np.maximum(confusion[:2, TN] + confusion[:2, FP] - expected[:2, FP], 0)
        return np.where(expected[N] > 0, expected, 0)

    def point(self, curve: LabelCurve, flagged: Floats) -> Point:
        """The `Point` to expect on new data, from the catches and false alarms on this truth."""
        expected = self.applied_to(curve.outcomes(flagged)[:, :, np.newaxis])
        return Point(**curve.fields_from(expected[:, [TP, FP], 0]), cutoff=None)


@dataclass(frozen=True)
class LabelAnalysis:
    """What one label's curve says: its areas, its cheapest cut-off, and what the guards need."""

    average_precision: float | None = None
    roc_auc: float | None = None
    cheapest: Point | None = None
    cross_fit: CrossFit | None = None
    cross_fitted: Point | None = None  # at today's cut-off
    guards: dict[Metric, Floats] = field(default_factory=dict)
    bands: BandSums | None = None
    two_scores: set[float] | None = None  # the reviewed items' distinct scores, unless there are more than two
    detail: LabelDetail | None = None


def analyse_label(options: CurveOptions, curve: LabelCurve) -> LabelAnalysis:
    """Works out a label's areas, its cheapest cut-off, and what the guards need."""
    sweep = curve.sweep
    targets = curve.targets
    found: dict[str, Any] = {}
    if targets.prices:
        found["cheapest"] = curve.point(cheapest_stop(sweep, targets.prices, targets.nothing))
    if options.tuned_goal and curve.label in options.tuned_labels:
        found["cross_fit"] = tuned = cross_fit_label(curve, options.tuned_goal)
        found["cross_fitted"] = tuned.point(curve, curve.sweep.flagged(targets.today))
    if curve.design:
        found["guards"] = curve.design.guards(sweep.stops[[targets.today]])
    if options.totals and (tags := int(options.tags[curve.label])):
        found["bands"] = count_bands(curve.rankings, curve.label, tags, options.scored, options.totals)
    if np.count_nonzero(sweep.is_step) <= 2:
        found["two_scores"] = _two_scores(curve)
    detail = detail_label(curve) if options.in_detail else None
    return LabelAnalysis(*curve.exact.areas(curve.negatives), detail=detail, **found)


def _two_scores(curve: LabelCurve) -> set[float] | None:
    distinct: set[float] = set()
    for scores in (ranking["reviewed"].of(curve.label)["score"] for ranking in curve.rankings):
        scores = scores[scores > -np.inf]
        ends = {float(scores.min()), float(scores.max())} if len(scores) else set()
        distinct |= ends
        if len(distinct) > 2 or not np.isin(scores, list(ends)).all():
            return None
    return distinct


def detail_label(curve: LabelCurve) -> LabelDetail:
    """Picks the points of a label's curve to draw, and the rows of its trade-off table."""
    sweep = curve.sweep
    targets = curve.targets
    options = {"today": (targets.today, False)}
    if sweep.is_step.any():
        options["precision alone"] = best_stop(sweep.rate("precision"), sweep.is_step), False
        if targets.minimums and (sweep.meets(targets.minimums) & sweep.is_step).any():
            options["precision within the minimums"] = choose_cutoff(sweep, "precision", targets).stop, False
        safe = choose_cutoff(sweep, "safe", targets)
        options["safe"] = safe.stop, safe.is_certified
    ratios = {}
    if targets.prices:
        options["cheapest"] = choose_cutoff(sweep, "cost", targets).stop, False
        ratios = {ratio: cheapest_stop(sweep, (ratio, 1), targets.nothing) for ratio in _PRICE_RATIOS}

    stops = sorted({targets.nothing, *(stop for stop, _ in options.values()), *ratios.values(), *_stops_to_draw(curve)})
    tagged = dict(zip(stops, curve.tagged(stops).tolist(), strict=True))
    points = {stop: curve.fields(stop) | {"tagged": tagged[stop]} for stop, _ in options.values()}
    points[targets.today] = curve.today(tagged[targets.today]).model_dump()
    false_alarm = (targets.prices[1] if targets.prices else 0) or 1
    meeting = np.flatnonzero(sweep.meets(targets.minimums)[stops])
    return LabelDetail(
        _curve(curve, stops, list(tagged.values())),
        [
            Option.model_validate(points[stop] | {"choice": choice, "certified": is_certified})
            for choice, (stop, is_certified) in options.items()
        ],
        [
            PriceRatio(ratio=ratio, cheapest=curve.point(stop, tagged[stop], (ratio * false_alarm, false_alarm)))
            for ratio, stop in ratios.items()
        ],
        [stops.index(stop) for stop, _ in options.values()],
        meeting.tolist(),
        count_at_cutoffs(curve, sweep.stops[stops][meeting]) if len(meeting) else None,
    )


def _curve(curve: LabelCurve, stops: list[int], tagged: list[int]) -> Curve:
    sweep = curve.sweep.at([*stops, -1])
    targets = curve.targets
    today = stops.index(curve.targets.today)
    cutoffs = [curve.cutoff(stop) for stop in stops]
    cutoffs[today] = curve.todays_cutoff
    precision, recall = (
        [None if math.isnan(rate) else rate for rate in sweep.rate(metric)[:-1].tolist()] for metric in METRICS[:2]
    )
    return Curve(
        cutoff=cutoffs,
        tp=sweep.caught.n[:-1].tolist(),
        fp=sweep.false_alarms.n[:-1].tolist(),
        precision=precision,
        recall=recall,
        cost=list(map(tidy_cost, sweep.cost(*targets.prices)[:-1].tolist())) if targets.prices else None,
        tagged=tagged,
        meets_minimums=sweep.meets(targets.minimums)[:-1].tolist(),
        today=today,
    )


def _stops_to_draw(curve: LabelCurve) -> list[int]:
    """Evenly spread over the steps, and closer together where a person would choose."""
    sweep = curve.sweep
    steps = np.flatnonzero(sweep.is_step)
    floors = {metric: max(0, 2 * minimum - 1.05) for metric, minimum in curve.targets.minimums.items()}
    near = np.flatnonzero(sweep.is_step & sweep.meets(floors))
    picks = np.concatenate([evenly(steps, _STOPS_ALONG_THE_CURVE), evenly(near, _STOPS_NEAR_THE_MINIMUMS)])
    return [*picks.tolist(), *(widest_range(curve.exact, curve.targets.minimums) or ())]


def cross_fit_label(curve: LabelCurve, goal: Goal) -> CrossFit:
    """Cross-fits a goal. Certification is worked out anew, as the file may be edited, or the minimums changed."""
    goal = "f1" if goal == "cost" and curve.targets.prices is None else goal
    shift = cross_fit(curve.exact, goal, curve.targets) - curve.sweep.flagged(
        choose_cutoff(curve.sweep, goal, curve.targets).stop
    )
    safe = choose_cutoff(curve.sweep, "safe", curve.targets)
    certified = float(curve.sweep.stops[safe.stop]) if safe.is_certified else None
    return CrossFit(shift, certified)
