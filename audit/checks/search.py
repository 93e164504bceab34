"""Searches one label's curve for the cut-off to recommend, or else for the check that stands in the way."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal
from itertools import chain, islice

import numpy as np

from audit.checks.what_if import LabelRules, WhatIf
from audit.common.arrays import Floats, Ints, Mask
from audit.measure.cutoff_counts import count_at_cutoffs
from audit.measure.label_curve import LabelCurve
from audit.model.checks import Check
from audit.model.report import Point
from audit.stats.counts import FP, TP
from audit.stats.cutoffs import best_stop, choose_cutoff, evenly, ranges_meeting
from audit.stats.forecast import Prospect

_STEPS_JUDGED = 300  # of those that meet the minimums, and again of those that come nearest
_NEARLY_AS_ROOMY, _NEARLY_AS_BALANCED = 0.25, 0.005  # in standard errors, and in F1
_ROUNDINGS_TRIED = 4


@dataclass(frozen=True)
class Recommendation:
    """A cut-off at which a label passes all its checks."""

    point: Point
    flagged: Floats  # the number and the weight of its catches and false alarms
    low: float
    high: float
    room: float  # in standard errors, to its tightest check


@dataclass(frozen=True)
class Impasse:
    """Why a label passes at no cut-off."""

    nearest: Point
    unmet: list[Check]  # at that cut-off, the furthest from passing first
    can_meet_minimums: bool  # those of the label as a whole, by the estimate
    is_ruled_out: bool  # at every cut-off, and even by the upper limits
    hopeful: list[Prospect]  # of what is unmet at the cut-off that more reviews are likeliest to bear out


def search_cutoffs(rules: LabelRules, curve: LabelCurve) -> Recommendation | Impasse | None:
    """Judges a label at its steps. None if no cut-off would catch a true item."""
    sweep = curve.sweep
    if not sweep.is_step.any():
        return None
    meeting, ranges = ranges_meeting(curve.exact, rules.minimums)
    nearest = choose_cutoff(sweep, "f1" if list(rules.minimums) == ["f1"] else "precision", curve.targets).stop
    safe = choose_cutoff(sweep, "safe", curve.targets).stop
    steps = np.unique([*evenly(meeting, _STEPS_JUDGED), *_most_promising(curve), nearest, safe])
    what_if = WhatIf(rules, count_at_cutoffs(curve, sweep.stops[steps]))
    meets = np.isin(steps, meeting)
    if (what_if.passes & meets).any():
        return _recommend(
            curve, rules, steps, what_if, ranges[np.searchsorted(meeting, steps).clip(max=len(ranges) - 1)]
        )
    likeliest = best_stop(what_if.room, what_if.could_pass if what_if.could_pass.any() else sweep.is_step[steps])
    is_ruled_out = not what_if.could_pass.any()
    at = int(np.searchsorted(steps, nearest))
    if meets.any():
        at = best_stop(what_if.room, meets) if is_ruled_out else likeliest
    if rules.is_auto:
        shares = [sweep.rate(metric)[steps] / minimum for metric, minimum in rules.minimums.items()]
        is_hopeless = is_ruled_out and shares and not meets.any()  # where room would favour the fewest tags
        at = best_stop(np.nan_to_num(np.min(shares, axis=0)), sweep.is_step[steps]) if is_hopeless else likeliest
    point = _short_point(curve, int(steps[at])) if rules.is_auto else curve.point(int(steps[at]))
    return Impasse(point, what_if.unmet(at), bool(meets.any()), is_ruled_out, what_if.prospects(likeliest))


def _short_point(curve: LabelCurve, stop: int) -> Point:
    """The point at a stop, with the shortest cut-off that gives its counts."""
    cutoff = next(_round_cutoffs(curve, *curve.gap_around(curve.sweep.stops[stop])), curve.cutoff(stop))
    return curve.point_at(cutoff, curve.sweep.flagged(stop))


def _most_promising(curve: LabelCurve) -> Ints:
    """The steps whose worst figure lies fewest standard errors under its minimum."""
    sweep = curve.sweep
    steps = np.flatnonzero(sweep.is_step)
    if len(steps) <= _STEPS_JUDGED or not curve.targets.minimums:
        return evenly(steps, _STEPS_JUDGED)
    flagged = (sweep.caught.n + sweep.false_alarms.n)[steps]
    margins = [
        (sweep.rate(metric)[steps] - minimum)
        * np.sqrt((flagged if metric == "precision" else sweep.positives) / (minimum * (1 - minimum) + 1e-6))
        for metric, minimum in curve.targets.minimums.items()
    ]
    return steps[np.argpartition(np.min(margins, axis=0), -_STEPS_JUDGED)[-_STEPS_JUDGED:]]


def _recommend(curve: LabelCurve, rules: LabelRules, steps: Ints, what_if: WhatIf, ranges: Ints) -> Recommendation:
    """Of the steps with about the most room, the best balanced; then a round number near it that passes too."""
    f1 = curve.sweep.rate("f1")[steps]
    room = what_if.room
    is_roomy = what_if.passes & (room >= room[what_if.passes].max() - _NEARLY_AS_ROOMY)
    best = best_stop(f1, is_roomy)
    high, low = steps[_run_around(best, what_if.passes & (ranges == ranges[best]))]
    first, last = steps[_run_around(best, is_roomy & (f1 >= f1[best] - _NEARLY_AS_BALANCED) & (ranges == ranges[best]))]

    stops = curve.sweep.stops
    point = curve.point(int(steps[best]), int(curve.tagged([steps[best]])[0]))
    flagged = curve.sweep.flagged(int(steps[best]))
    near = (curve.gap_around(stops[last])[0], float(stops[first]))
    exact = curve.gap_around(stops[steps[best]])
    for cutoff in chain(_round_cutoffs(curve, *near), _round_cutoffs(curve, *exact)):
        counts = count_at_cutoffs(curve, np.array([curve.lowest_flagged(cutoff)]))
        if (there := WhatIf(rules, counts)).passes[0] and there.room[0] >= room[best] - 2 * _NEARLY_AS_ROOMY:
            flagged = counts.whole.sums[:2, [TP, FP], 0]
            point = curve.point_at(cutoff, flagged)
            break
    assert point.cutoff is not None
    ends = curve.cutoff(int(low)), curve.cutoff(int(high)), point.cutoff
    return Recommendation(point, flagged, min(ends), max(ends), float(room[best]))


def _run_around(at: int, mask: Mask) -> list[int]:
    """The first and the last position of the unbroken run in `mask` that holds `at`."""
    gaps = np.concatenate([[-1], np.flatnonzero(~mask), [len(mask)]])
    after = int(np.searchsorted(gaps, at))
    return [gaps[after - 1] + 1, gaps[after] - 1]


def _round_cutoffs(curve: LabelCurve, below: float, highest: float) -> Iterator[float]:
    """Cut-offs that tag the score `highest` and not `below`, the shortest first, each as short as its counts allow."""
    for cutoff in islice(_roundings_between(curve, below, highest), _ROUNDINGS_TRIED):
        yield next(_roundings_between(curve, *curve.gap_around(curve.lowest_flagged(cutoff))), cutoff)


def _roundings_between(curve: LabelCurve, below: float, highest: float) -> Iterator[float]:
    middle = (below + highest) / 2 if below > -np.inf else highest
    return _roundings(middle, lambda cutoff: below < curve.lowest_flagged(cutoff) <= highest)


def _roundings(target: float, fits: Callable[[float], bool]) -> Iterator[float]:
    """The target rounded up and down to ever more digits, the nearer first, as far as the result `fits`."""
    exact = Decimal(repr(target))
    for digits in range(1, 18):
        both = {float(Context(digits, way).plus(exact)) for way in (ROUND_FLOOR, ROUND_CEILING)}
        yield from filter(fits, sorted(both, key=lambda value: (abs(value - target), value)))
