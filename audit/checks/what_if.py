"""Judges one label at other cut-offs, by the very tests that the audit's checks go by."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from audit.checks.corrections import as_doubt
from audit.checks.flaws import Flaw, flaw_of
from audit.checks.minimum_test import MinimumTest
from audit.checks.regression import regression_check
from audit.checks.standard import Standard, has_every_tag
from audit.common.arrays import Floats, Mask
from audit.config.schema import MinimumsSection
from audit.measure.cutoff_counts import CutoffCounts
from audit.measure.label_analysis import CrossFit
from audit.model.checks import Check
from audit.model.terms import METRICS, Metric, Obstacle
from audit.stats.forecast import Prospect
from audit.stats.intervals import SHOWN_ALPHA
from audit.stats.paired import Difference, label_difference
from audit.stats.rates import estimate_rate, value_of

AMPLE_ROOM = 2.5  # standard errors, past which more room is not worth a worse balance
_GRAVEST_OBSTACLES: tuple[Obstacle, ...] = ("minimum", "slice", "baseline", "truth", "evidence", "tuning")


@dataclass(frozen=True)
class LabelRules:
    """All that one label is held to, whatever its cut-off."""

    at: int  # its position
    minimums: Mapping[Metric, float]
    slice_minimums: Mapping[Metric, float]
    standards: Sequence[Standard]  # of the truth, and then of the uncorrected one if it must pass on that too
    cross_fit: CrossFit | None
    max_drop: float
    worse_between: tuple[float, float]  # the z against the baseline under which it surely is, and from which not
    is_auto: bool  # whether the run chooses its cut-off

    @property
    def label(self) -> str:
        return self.standards[0].labels[self.at]

    @property
    def section(self) -> MinimumsSection:
        return self.standards[0].rules

    @property
    def flaw(self) -> Flaw | None:
        """The first flaw that holds back a check of the label at every cut-off."""
        metrics = [*self.minimums, *self.slice_minimums]
        return next(filter(None, (flaw_of(self.standards[0].flaws, self.label, metric) for metric in metrics)), None)


class WhatIf:
    """A label's checks at each of some cut-offs. The averages over labels are not foreseen."""

    def __init__(self, rules: LabelRules, counts: CutoffCounts) -> None:
        self._rules = rules
        self._counts = counts
        self.size = len(counts.lowest_flagged)
        self._tests = list(self._minimum_tests())
        pairs = counts.pairs
        self._differences: dict[Metric, Difference] = (
            {metric: label_difference(pairs.sums, metric, pairs.groups) for metric in METRICS} if pairs else {}
        )
        self._uncorrected: WhatIf | None = None
        if counts.uncorrected and rules.standards[1:]:
            self._uncorrected = WhatIf(replace(rules, standards=rules.standards[1:]), counts.uncorrected)

    @cached_property
    def obstacles(self) -> list[Obstacle | None]:
        """The gravest thing that keeps the label from passing at each cut-off, or None."""
        found = np.full(self.size, None)
        if self._uncorrected:
            found[~self._uncorrected.passes] = "corrections"
        reasons = [(name, test.applies & where) for test in self._tests for name, where in test.obstacles.items()]
        reasons += [("baseline", room < 0) for room in self._room_to_baseline.values()]
        for name, where in sorted(reasons, key=lambda reason: -_GRAVEST_OBSTACLES.index(reason[0])):
            found[where] = name
        return list(found)

    @cached_property
    def passes(self) -> Mask:
        return np.array([obstacle is None for obstacle in self.obstacles])

    @cached_property
    def could_pass(self) -> Mask:
        """Where no upper limit is under its minimum, and the label is not surely worse than the baseline."""
        is_ruled_out = [test.applies & (test.chances < SHOWN_ALPHA) for test in self._tests]
        is_ruled_out += [test.applies & test.is_known_to_miss for test in self._tests]
        surely, possibly = self._rules.worse_between
        is_ruled_out += [room < surely - possibly for room in self._room_to_baseline.values()]
        return np.asarray(~np.any([np.zeros(self.size, bool), *is_ruled_out], axis=0))

    @cached_property
    def room(self) -> Floats:
        """By how many standard errors the tightest check is cleared, up to AMPLE_ROOM. Below 0 it is missed."""
        rooms = [self._uncorrected.room if self._uncorrected else np.full(self.size, AMPLE_ROOM)]
        rooms += [*(test.room for test in self._tests), *self._room_to_baseline.values()]
        return np.asarray(np.min(rooms, axis=0))

    def unmet(self, at: int) -> list[Check]:
        """The checks that do not pass at one cut-off, the furthest from it first."""
        label = self._rules.label
        max_drop = self._rules.max_drop
        found = [(test.room[at], test.check(at, label)) for test in self._unmet_tests(at)]
        for metric, room in self._room_to_baseline.items():
            if room[at] < 0:
                check = regression_check("label", label, metric, self._differences[metric], at, max_drop)
                found.append((room[at], check))
        if self._uncorrected and not found:
            return [as_doubt(check) for check in self._uncorrected.unmet(at)]
        return [check for _, check in sorted(found, key=lambda pair: pair[0])]

    def prospects(self, at: int) -> list[Prospect]:
        """Those of the minimums that are not met at one cut-off, as far as any reviewed item bears on them."""
        own = [test.prospect(at) for test in self._unmet_tests(at) if test.estimate.count[at]]
        return own + (self._uncorrected.prospects(at) if self._uncorrected else [])

    def _unmet_tests(self, at: int) -> list[MinimumTest]:
        return [test for test in self._tests if test.applies[at] and not test.passes[at]]

    @cached_property
    def _room_to_baseline(self) -> dict[Metric, Floats]:
        rules = self._rules
        return {
            metric: np.nan_to_num(each.z(rules.max_drop, rules.section.min_count) - rules.worse_between[1], nan=np.inf)
            for metric, each in self._differences.items()
        }

    def _minimum_tests(self) -> Iterator[MinimumTest]:
        rules = self._rules
        counts = self._counts
        is_whole = counts.unreviewed_tags is not None and has_every_tag(counts.whole.sums, counts.unreviewed_tags)
        for where, counted in [(None, counts.whole), *counts.slices.items()]:
            for metric, minimum in (rules.slice_minimums if where else rules.minimums).items():
                yield rules.standards[0].test(
                    ("label", where, metric),
                    estimate_rate(counted.sums, metric, counts.guards, counted.groups),
                    minimum,
                    optimism=self._optimism(metric),
                    has_every_tag=is_whole,
                    label=rules.at,
                )

    def _optimism(self, metric: Metric) -> Floats | float:
        tuned = self._rules.cross_fit
        counts = self._counts
        if tuned is None:
            return 0
        above = value_of(counts.whole.sums, metric) - value_of(tuned.applied_to(counts.whole.sums), metric)
        return np.where(counts.lowest_flagged == tuned.certified, 0, above)
