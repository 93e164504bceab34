"""What an audit learns from one label's curve."""

import math
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from audit.arrays import Floats
from audit.config.model import METRICS, Goal
from audit.cutoffs.goals import best, cheapest, choose, cross_fit, widest_range
from audit.cutoffs.view import LabelView, tidy_cost
from audit.metrics.rankings import batches
from audit.report.model import Curve, Option, Point, PriceRatio

_STOPS_ALONG_THE_CURVE = 100
_STOPS_NEAR_THE_MINIMUMS = 60
_PRICE_RATIOS = (0.2, 1, 5, 20)


@dataclass(frozen=True)
class Questions:
    tuned_goal: Goal | None = None  # if the cut-offs of `tuned_labels` were tuned on this very truth
    tuned_labels: frozenset[int] = frozenset()
    design: tuple[float, float] = (0, 0)  # how many items a sample was drawn from, and the sum of their weights
    in_detail: bool = False


@dataclass(frozen=True)
class Detail:
    curve: Curve
    trade_off: list[Option]
    other_ratios: list[PriceRatio]


@dataclass(frozen=True)
class Study:
    average_precision: float | None = None
    roc_auc: float | None = None
    cheapest: Point | None = None
    range: tuple[Point, Point] | None = None  # at the lowest and the highest of the cut-offs that meet the minimums
    nearest: Point | None = None  # if there are none
    cross_fitted: Point | None = None
    cross_fitted_outcomes: Floats | None = None  # only where the cut-off is not certified
    guards: dict[str, float] = field(default_factory=dict)
    detail: Detail | None = None


def study_label(questions: Questions, view: LabelView) -> Study:
    sweep, demands = view.sweep, view.demands
    found: dict[str, Any] = {}
    if demands.prices:
        found["cheapest"] = view.point(cheapest(sweep, demands.prices, demands.nothing))
    if demands.minimums and sweep.is_step.any():
        found |= _way_out(view)
    if questions.tuned_goal and view.label in questions.tuned_labels:
        found |= _cross_fitted(view, questions.tuned_goal)
    if questions.design[0]:
        found["guards"] = _design_guards(view, *questions.design)
    detail = study_in_detail(view) if questions.in_detail else None
    return Study(*view.curve.areas(view.negatives), detail=detail, **found)


def study_in_detail(view: LabelView) -> Detail:
    sweep, demands = view.sweep, view.demands
    options = {"today": (demands.today, False)}
    if sweep.is_step.any():
        options["precision alone"] = best(sweep.rate("precision"), sweep.is_step), False
        if demands.minimums and (sweep.meets(demands.minimums) & sweep.is_step).any():
            options["precision within the minimums"] = choose(sweep, "precision", demands).stop, False
        safe = choose(sweep, "safe", demands)
        options["safe"] = safe.stop, safe.is_certified
    ratios = {}
    if demands.prices:
        options["cheapest"] = choose(sweep, "cost", demands).stop, False
        ratios = {ratio: cheapest(sweep, (ratio, 1), demands.nothing) for ratio in _PRICE_RATIOS}

    stops = sorted({demands.nothing, *(stop for stop, _ in options.values()), *ratios.values(), *_stops_to_draw(view)})
    tagged = dict(zip(stops, view.tagged(stops).tolist(), strict=True))
    points = {stop: view.fields(stop) | {"tagged": tagged[stop]} for stop, _ in options.values()}
    points[demands.today] = view.today(tagged[demands.today]).model_dump()
    false_alarm = (demands.prices[1] if demands.prices else 0) or 1
    return Detail(
        _curve(view, stops, list(tagged.values())),
        [
            Option.model_validate(points[stop] | {"choice": choice, "certified": is_certified})
            for choice, (stop, is_certified) in options.items()
        ],
        [
            PriceRatio(ratio=ratio, cheapest=view.point(stop, tagged[stop], (ratio * false_alarm, false_alarm)))
            for ratio, stop in ratios.items()
        ],
    )


def _curve(view: LabelView, stops: list[int], tagged: list[int]) -> Curve:
    sweep, demands, today = view.sweep.at([*stops, -1]), view.demands, stops.index(view.demands.today)
    cutoffs = [view.cutoff(stop) for stop in stops]
    cutoffs[today] = view.todays_cutoff
    precision, recall = (
        [None if math.isnan(rate) else rate for rate in sweep.rate(metric)[:-1].tolist()] for metric in METRICS[:2]
    )
    return Curve(
        cutoff=cutoffs,
        tp=sweep.caught.n[:-1].tolist(),
        fp=sweep.false_alarms.n[:-1].tolist(),
        precision=precision,
        recall=recall,
        cost=list(map(tidy_cost, sweep.cost(*demands.prices)[:-1].tolist())) if demands.prices else None,
        tagged=tagged,
        meets_minimums=sweep.meets(demands.minimums)[:-1].tolist(),
        today=today,
    )


def _stops_to_draw(view: LabelView) -> list[int]:
    """Evenly spread over the steps, and closer together where a person would choose."""
    sweep = view.sweep
    steps = np.flatnonzero(sweep.is_step)
    floors = {metric: max(0, 2 * minimum - 1.05) for metric, minimum in view.demands.minimums.items()}
    near = np.flatnonzero(sweep.is_step & sweep.meets(floors))
    picks = [
        among[np.linspace(0, len(among) - 1, min(most, len(among))).round().astype(int)].tolist()
        for among, most in ((steps, _STOPS_ALONG_THE_CURVE), (near, _STOPS_NEAR_THE_MINIMUMS))
    ]
    return [*picks[0], *picks[1], *(widest_range(view.curve, view.demands.minimums) or ())]


def _way_out(view: LabelView) -> dict[str, Any]:
    minimums = view.demands.minimums
    if view.sweep.meets(minimums)[view.demands.today]:
        return {}
    found = widest_range(view.curve, minimums)
    if found:
        return {"range": (view.point(found[1]), view.point(found[0]))}
    stop = choose(view.sweep, "f1" if list(minimums) == ["f1"] else "precision", view.demands).stop
    return {"nearest": view.point(stop)}


def _cross_fitted(view: LabelView, goal: Goal) -> dict[str, Any]:
    """Certification is worked out anew, as the file may have been edited, or the minimums changed."""
    goal = "f1" if goal == "cost" and view.demands.prices is None else goal
    flagged = cross_fit(view.curve, goal, view.demands)
    safe = choose(view.sweep, "safe", view.demands)
    is_certified = safe.is_certified and safe.stop == view.demands.today
    return {
        "cross_fitted": Point(**view.fields_from(flagged), cutoff=None),
        "cross_fitted_outcomes": None if is_certified else view.outcomes(flagged),
    }


def _design_guards(view: LabelView, items: float, total_weight: float) -> dict[str, float]:
    """The weight that a hidden false alarm, and a hidden miss, would likely have had in the sample."""
    corpus = next(batches(view.rankings, "design", view.label))
    order = np.argsort(corpus["score"])
    scores, weights = corpus["score"][order], corpus["weight"][order]
    unflagged = int(np.searchsorted(scores, view.sweep.stops[view.demands.today]))
    present = int(np.searchsorted(scores, -np.inf, side="right"))
    ranks = len(scores) - np.searchsorted(scores, scores[present:unflagged])
    # Absent pairs tie for the last rank.
    pull = np.append(1.0 / ranks**2, 1 / items**2)
    weight = np.append(weights[present:unflagged], total_weight - weights[present:].sum()) @ pull
    number = np.append(np.ones(len(ranks)), items - (len(scores) - present)) @ pull
    guards = {"precision": float(weights[unflagged:].mean())} if unflagged < len(scores) else {}
    return guards | ({"recall": float(weight / number)} if number > 0 else {})
