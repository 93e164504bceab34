"""Judges one label at other cut-offs, by the very tests that the audit's checks go by."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import ndtri

from audit.checks.flaws import Flaw, flaw_of
from audit.checks.minimums import MinimumTest
from audit.checks.regression import regression_check
from audit.common.arrays import Floats, Mask
from audit.config.schema import MinimumsSection
from audit.measure.cutoff_counts import CutoffCounts
from audit.measure.label_analysis import CrossFit
from audit.model.checks import Check
from audit.model.terms import METRICS, Metric, Obstacle
from audit.stats.intervals import SHOWN_ALPHA, divide, f1_to_jaccard
from audit.stats.paired import Difference, label_difference
from audit.stats.rates import estimate_rate, value_of

AMPLE_ROOM = 2.5  # standard errors, past which more room is not worth a worse balance


@dataclass(frozen=True)
class LabelRules:
    """All that one label is held to, whatever its cut-off."""

    label: str
    minimums: Mapping[Metric, float]
    section: MinimumsSection
    flaws: Sequence[Flaw]
    cross_fit: CrossFit | None
    max_drop: float
    worse_between: tuple[float, float]  # the z against the baseline under which it surely is, and from which not


class WhatIf:
    """A label's checks at each of some cut-offs. The averages over labels are not foreseen."""

    def __init__(self, rules: LabelRules, counts: CutoffCounts) -> None:
        self._rules, self._counts = rules, counts
        self.size = len(counts.lowest_flagged)
        self.tests = list(self._minimum_tests())
        pairs = counts.pairs
        self._differences: dict[Metric, Difference] = (
            {metric: label_difference(pairs.sums, metric, pairs.groups) for metric in METRICS} if pairs else {}
        )

    @cached_property
    def obstacles(self) -> list[Obstacle | None]:
        """The first thing that keeps the label from passing at each cut-off, or None."""
        rules, found = self._rules, np.full(self.size, None)
        reasons: list[tuple[Obstacle, Mask]] = []
        for test in self.tests:
            reasons.append(("slice" if test.slice else "minimum", test.applies & (test.estimate.value < test.minimum)))
        reasons += [("baseline", room < 0) for room in self._room_to_baseline.values()]
        for test in self.tests:
            reasons.append(("truth", test.applies & (flaw_of(rules.flaws, rules.label, test.metric) is not None)))
            reasons.append(("evidence", test.applies & ~(test.meets & test.has_evidence)))
            reasons.append(("tuning", test.applies & ~test.passes))
        for obstacle, where in reversed(reasons):
            found[where] = obstacle
        return list(found)

    @cached_property
    def passes(self) -> Mask:
        return np.array([obstacle is None for obstacle in self.obstacles])

    @cached_property
    def could_pass(self) -> Mask:
        """Where no upper limit is under its minimum, and the label is not surely worse than the baseline."""
        is_ruled_out = [test.applies & (test.chances < SHOWN_ALPHA) for test in self.tests]
        surely, possibly = self._rules.worse_between
        is_ruled_out += [room < surely - possibly for room in self._room_to_baseline.values()]
        return np.asarray(~np.any([np.zeros(self.size, bool), *is_ruled_out], axis=0))

    @cached_property
    def room(self) -> Floats:
        """By how many standard errors the tightest check is cleared, up to AMPLE_ROOM. Below 0 it is missed."""
        rooms = [np.full(self.size, AMPLE_ROOM), *map(_room_to_minimum, self.tests), *self._room_to_baseline.values()]
        return np.asarray(np.min(rooms, axis=0))

    def unmet(self, at: int) -> list[Check]:
        """The checks that do not pass at one cut-off, the furthest from it first."""
        label, max_drop = self._rules.label, self._rules.max_drop
        tests = ((test, flaw_of(self._rules.flaws, label, test.metric)) for test in self.tests if test.applies[at])
        found = [
            (_room_to_minimum(test)[at], test.check(at, label, flaw=flaw))
            for test, flaw in tests
            if flaw or not test.passes[at]
        ]
        for metric, room in self._room_to_baseline.items():
            if room[at] < 0:
                found.append(
                    (room[at], regression_check("label", label, metric, self._differences[metric], at, max_drop))
                )
        return [check for _, check in sorted(found, key=lambda pair: pair[0])]

    @cached_property
    def _room_to_baseline(self) -> dict[Metric, Floats]:
        rules = self._rules
        return {
            metric: np.nan_to_num(each.z(rules.max_drop, rules.section.min_count) - rules.worse_between[1], nan=np.inf)
            for metric, each in self._differences.items()
        }

    def _minimum_tests(self) -> Iterator[MinimumTest]:
        rules, counts = self._rules, self._counts
        for where, counted in [(None, counts.whole), *counts.slices.items()]:
            for metric, minimum in (rules.section.slices.active() if where else rules.minimums).items():
                estimate = estimate_rate(counted.sums, metric, counts.guards, counted.groups)
                wanted = np.full(self.size, minimum)
                yield MinimumTest("label", where, metric, estimate, wanted, rules.section, self._optimism(metric))

    def _optimism(self, metric: Metric) -> Floats | float:
        tuned, counts = self._rules.cross_fit, self._counts
        if tuned is None:
            return 0
        above = value_of(counts.whole.sums, metric) - value_of(tuned.applied_to(counts.whole.sums), metric)
        return np.where(counts.lowest_flagged == tuned.certified, 0, above)


def _room_to_minimum(test: MinimumTest) -> Floats:
    confidence, estimate = test.rules.confidence, test.estimate
    minimum = f1_to_jaccard(test.minimum) if estimate.is_jaccard else test.minimum
    # Half a trial keeps the error above 0 at a minimum of 100%.
    error = np.sqrt(divide(minimum * (1 - minimum) + divide(0.5, estimate.trials), estimate.trials))
    room = divide(estimate.share - minimum, error, -np.inf) - (ndtri(confidence) if confidence else 0)
    return np.where(test.applies, room, np.inf)
