"""The one judge: whether a figure passes its minimum, and why not. Checks, advice, tuning and triage all ask it."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, TypeVar

import numpy as np
from scipy.special import ndtri

from audit.checks.flaws import Flaw
from audit.common.arrays import Floats, Mask
from audit.config.schema import MinimumsSection
from audit.model.checks import Check, Doubt, Finding, Slice
from audit.model.terms import Metric, Obstacle, Scope, Status
from audit.render.reasons import worded
from audit.stats.forecast import Prospect
from audit.stats.intervals import SHOWN_ALPHA, RateEstimate, divide, f1_to_jaccard, lower_limit

_STATUSES: dict[Finding, Status] = {
    "meets": "pass",
    "proven": "pass",
    "below": "fail",
    "far below": "fail",
    "surely below": "fail",
}
_Figures = TypeVar("_Figures", float, Floats)


class _TestEntry(NamedTuple):
    """One entry of a test, as plain numbers."""

    minimum: float
    value: float
    size: int
    groups: int | None
    low: float  # the bounds that decide with a `confidence`, and otherwise the interval
    high: float
    sampled_bound: float
    bound: float
    p_value: float
    on_new_data: float
    is_proof: bool
    passes: bool


@dataclass(frozen=True)
class MinimumTest:
    """One metric held against its minimums. Its entries are the labels, an average, or the cut-offs of one label."""

    scope: Scope
    slice: Slice | None
    metric: Metric
    estimate: RateEstimate
    minimum: Floats
    rules: MinimumsSection
    flaws: list[Flaw | None]  # that holds each entry back
    reviewed: Floats  # the share of the items, as far as that narrows the bound; at 1, the figure is exact
    uncovered: Floats  # the share that counts as wrong
    optimism: Floats | float  # how far tuning on this truth flatters the estimate
    small_slice_alpha: float  # at which a slice under `min_count` fails
    is_in_rounds: bool  # and so only a sure failure fails

    @cached_property
    def is_proof(self) -> Mask:
        """Which entries go by the default bound on a sample."""
        return (self.reviewed < 1) & (self.rules.confidence is None)

    @property
    def alpha(self) -> float:
        return 1 - self.rules.confidence if self.rules.confidence else SHOWN_ALPHA

    @cached_property
    def sampled_bound(self) -> Floats:
        """The least that the figure is taken to be, among the items that the truth covers."""
        if self.rules.confidence:
            return self.estimate.lower(self.alpha)
        if not self.is_proof.any():
            return self.estimate.value
        return np.where(self.is_proof, self._within_corpus.lower(self.alpha), self.estimate.value)

    @cached_property
    def bound(self) -> Floats:
        """The same among all items. It must meet the minimum."""
        return self.sampled_bound * (1 - self.uncovered)

    @cached_property
    def chances(self) -> Floats:
        """The chance of a result this low, if the true value were the minimum."""
        return self.estimate.chance_if_at(self.minimum)

    @cached_property
    def is_tipped(self) -> Mask:
        """Which entries would meet their minimum, but for the uncovered items."""
        return (self.sampled_bound >= self.minimum) & (self.bound < self.minimum)

    @property
    def is_known_to_miss(self) -> Mask:
        """Which entries the rounds have reviewed wholly, and found under their minimum."""
        return np.asarray((self.reviewed == 1) & (self.estimate.value < self.minimum) & self.is_in_rounds)

    @cached_property
    def obstacles(self) -> dict[Obstacle, Mask]:
        """Where each thing that keeps an entry from passing does so, the gravest first."""
        is_flawed = np.array([flaw is not None for flaw in self.flaws])
        return {
            "slice" if self.slice else "minimum": self.estimate.value < self.minimum,
            "truth": is_flawed | self.is_tipped,
            "evidence": ~((self.sampled_bound >= self.minimum) & self._has_evidence),
            "tuning": ~(self._on_new_data >= self.minimum),
        }

    @cached_property
    def passes(self) -> Mask:
        return np.asarray(~np.any(list(self.obstacles.values()), axis=0))

    @cached_property
    def applies(self) -> Mask:
        """Which entries are checked. A slice with fewer items than `min_count`, or fewer groups, can only fail."""
        if self.slice is None:
            return np.ones(len(self.minimum), bool)
        size = self.estimate.count
        highest = self.estimate.upper(self.alpha) if self.rules.confidence else self.estimate.value
        is_checked = self._has_evidence | (highest < self.minimum)
        is_hopeless = self.chances < self.small_slice_alpha
        return (size > 0) & np.where(size >= self.rules.min_count, is_checked, is_hopeless)

    @cached_property
    def room(self) -> Floats:
        """By about how many standard errors each entry clears its minimum. Below 0 it does not."""
        trials = self.estimate.trials
        minimum = self._as_share(self.minimum)
        # Half a trial keeps the error above 0 at a minimum of 100%.
        variance = divide(minimum * (1 - minimum) + divide(0.5, trials), trials)
        variance *= np.where(self.is_proof, 1 - self.reviewed, 1)
        room = divide(self.estimate.share * (1 - self.uncovered) - minimum, np.sqrt(variance), -np.inf)
        needed = ndtri(1 - self.alpha) * (self.is_proof | bool(self.rules.confidence))
        return np.where(self.applies, room - needed, np.inf)

    def prospect(self, at: int) -> Prospect:
        """What one entry shows so far, for a forecast of the reviews that will settle it."""
        entry = self._entries[at]
        estimate = self.estimate
        share = float(estimate.share[at])
        trials = float(estimate.trials[at])
        plain_limit = float(lower_limit(share * trials, trials, self.alpha))
        own_limit = entry.sampled_bound if entry.is_proof and not self.reviewed[at] else entry.low
        return Prospect(
            share=share,
            trials=trials,
            minimum=self._as_share(entry.minimum),
            alpha=self.alpha,
            reviewed=float(self.reviewed[at]) * entry.is_proof,
            allowance=max(0, round(plain_limit - self._as_share(own_limit), 9)),
            fails_by_estimate=entry.is_proof and not self.is_in_rounds and entry.value >= entry.minimum,
            is_in_rounds=self.is_in_rounds,
        )

    def check(self, at: int, label: str | None, is_sure: bool = True) -> Check:
        """The check of one entry. `is_sure` says whether a shortfall is more than the number of checks explains."""
        entry = self._entries[at]
        confidence = self.rules.confidence
        finding = self._finding(entry, is_sure)
        status = _STATUSES.get(finding, "inconclusive")
        doubt = self._doubt(entry, self.flaws[at]) if status == "pass" and not entry.passes else None
        is_defined = not math.isnan(entry.value)
        is_under = entry.value < entry.minimum
        bound = entry.high if confidence and is_under else entry.bound
        is_by_the_estimate = not confidence and (not entry.is_proof or (is_under and not self.is_in_rounds))
        low = entry.bound if entry.bound >= entry.minimum else entry.sampled_bound
        check = Check(
            kind="minimum",
            scope=self.scope,
            label=label,
            slice=self.slice,
            metric=self.metric,
            minimum=entry.minimum,
            value=entry.value if is_defined else None,
            count=entry.size,
            groups=entry.groups,
            bound=bound if is_defined and confidence is not False else None,
            p_value=entry.p_value if entry.is_proof else None,
            status="inconclusive" if doubt else status,
            close_call=is_by_the_estimate and entry.low < entry.minimum <= entry.high,
            finding=finding,
            span=(low, entry.high) if is_defined else None,
            confidence=confidence or None,
            doubt=doubt,
        )
        return worded(check)

    @cached_property
    def _within_corpus(self) -> RateEstimate:
        return self.estimate.within_corpus(self.reviewed * self.is_proof)

    @cached_property
    def _has_evidence(self) -> Mask:
        return self.estimate.evidence >= self.rules.min_count

    @cached_property
    def _on_new_data(self) -> Floats:
        """The default bound leaves room for a cut-off that was chosen on the same reviews."""
        optimism = np.where(self.is_proof, 0, self.optimism)
        return np.where(optimism, np.round(self.estimate.value - optimism, 12), self.estimate.value)

    @cached_property
    def _entries(self) -> list[_TestEntry]:
        estimate = self.estimate
        groups = np.full(len(self.minimum), None) if estimate.groups is None else estimate.groups
        limits = estimate.limits(self.alpha) if self.rules.confidence else estimate.interval
        p_values = np.ones(len(self.minimum))
        if self.is_proof.any():
            needed = np.minimum(divide(self.minimum, 1 - self.uncovered, 1), 1)
            p_values = np.nan_to_num(self._within_corpus.chance_by_luck(needed), nan=1)
        figures = (self.minimum, estimate.value, estimate.count, groups, *limits)
        decisions = (self.sampled_bound, self.bound, p_values, self._on_new_data, self.is_proof, self.passes)
        return [_TestEntry(*row) for row in zip(*(column.tolist() for column in (*figures, *decisions)), strict=True)]

    def _as_share(self, value: _Figures) -> _Figures:
        return f1_to_jaccard(value) if self.estimate.is_jaccard else value

    def _finding(self, entry: _TestEntry, is_sure: bool) -> Finding:
        if math.isnan(entry.value):
            return "undefined"
        if self.slice and entry.size < self.rules.min_count:
            return "far below"
        is_proven = entry.sampled_bound >= entry.minimum
        if not self.rules.confidence:
            if entry.value >= entry.minimum:
                return "meets" if not entry.is_proof else "proven" if is_proven else "unproven"
            if not (self.is_in_rounds and entry.is_proof):
                return "below"
        if is_proven:
            return "proven"
        if entry.high >= entry.minimum:
            return "either side"
        return "surely below" if is_sure else "maybe by chance"

    def _doubt(self, entry: _TestEntry, flaw: Flaw | None) -> Doubt:
        """Why an entry that meets its minimum does not pass."""
        if flaw:
            return Doubt(kind="guard", found=flaw.doubt)
        if entry.bound < entry.minimum:
            return Doubt(kind="uncovered", number=entry.bound)
        if (entry.size if entry.groups is None else entry.groups) < self.rules.min_count:
            return Doubt(kind="too few", number=self.rules.min_count)
        return Doubt(kind="tuned", number=None if math.isnan(entry.on_new_data) else entry.on_new_data)
