"""The checks of the kind `minimum`: each metric against its minimum, overall and within slices."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from audit.checks.flaws import Flaw, flaw_of
from audit.common.arrays import Floats, Mask
from audit.common.wording import count, metric_name, percent, share
from audit.config.schema import MinimumsSection
from audit.inputs.spec import AuditSpec
from audit.model.checks import Check, Slice
from audit.model.terms import METRICS, Metric, Scope, Status
from audit.stats.intervals import RateEstimate, survives_holm
from audit.stats.rates import ConfusionArray, RateTable, macro_value, value_of

UNDEFINED: dict[Metric, str] = {
    "precision": "no reviewed item is tagged",
    "recall": "no reviewed item has the label",
    "f1": "no reviewed item is tagged or has the label",
}
_COUNTED: dict[Metric, str] = {"precision": "tag", "recall": "true case", "f1": "tagged or true case"}
_Targets = dict[Scope, list[dict[Metric, float]]]  # the minimums of each label, or of an average
_Optimism = dict[tuple[Scope, Metric], Floats]


class _Figure(NamedTuple):
    minimum: float
    value: float
    size: int
    groups: int | None
    low: float
    high: float
    on_new_data: float
    meets: bool
    has_evidence: bool
    passes: bool


@dataclass(frozen=True)
class MinimumTest:
    """One metric held against its minimums. Its entries are the labels, an average, or the cut-offs of one label.

    The audit's checks and its advice both go by `passes`, so that they cannot disagree.
    """

    scope: Scope
    slice: Slice | None
    metric: Metric
    estimate: RateEstimate
    minimum: Floats
    rules: MinimumsSection
    optimism: Floats | float = 0  # how far tuning on this truth flatters the estimate

    @cached_property
    def limits(self) -> tuple[Floats, Floats]:
        """The bounds that decide with `confidence`, and otherwise the interval."""
        return self.estimate.limits(1 - self.rules.confidence) if self.rules.confidence else self.estimate.interval

    @cached_property
    def chances(self) -> Floats:
        """The chance of a result this low, if the true value were the minimum."""
        return self.estimate.chance_if_at(self.minimum)

    @cached_property
    def meets(self) -> Mask:
        return (self.limits[0] if self.rules.confidence else self.estimate.value) >= self.minimum

    @cached_property
    def has_evidence(self) -> Mask:
        return self.estimate.evidence >= self.rules.min_count

    @cached_property
    def on_new_data(self) -> Floats:
        return np.where(self.optimism, np.round(self.estimate.value - self.optimism, 12), self.estimate.value)

    @cached_property
    def passes(self) -> Mask:
        return self.meets & self.has_evidence & (self.on_new_data >= self.minimum)

    @cached_property
    def applies(self) -> Mask:
        """Which entries are checked. A slice needs `min_count` items, and in fewer groups than that can only fail."""
        if self.slice is None:
            return np.ones(len(self.minimum), bool)
        falls_short = (self.limits[1] if self.rules.confidence else self.estimate.value) < self.minimum
        return (self.estimate.count >= max(1, self.rules.min_count)) & (self.has_evidence | falls_short)

    @cached_property
    def _figures(self) -> list[_Figure]:
        estimate = self.estimate
        groups = np.full(len(self.minimum), None) if estimate.groups is None else estimate.groups
        columns = (self.minimum, estimate.value, estimate.count, groups, *self.limits, self.on_new_data)
        masks = (self.meets, self.has_evidence, self.passes)
        return [_Figure(*row) for row in zip(*(column.tolist() for column in (*columns, *masks)), strict=True)]

    def check(self, at: int, label: str | None, is_sure: bool = True, flaw: Flaw | None = None) -> Check:
        """The check of one entry. `is_sure` says whether a shortfall is more than the number of checks explains."""
        figure, confidence = self._figures[at], self.rules.confidence
        status, bound, reason = _by_the_figures(self.metric, figure, is_sure, confidence)
        if figure.meets and (flaw or not figure.passes):
            status, reason = "inconclusive", f"{reason}, but {flaw.doubt if flaw else self._doubt(figure)}"
        return Check(
            kind="minimum",
            scope=self.scope,
            label=label,
            slice=self.slice,
            metric=self.metric,
            minimum=figure.minimum,
            value=None if math.isnan(figure.value) else figure.value,
            count=figure.size,
            groups=figure.groups,
            bound=bound,
            status=status,
            close_call=confidence is None and figure.low < figure.minimum <= figure.high,
            reason=f"{reason[0].upper()}{reason[1:]}.",
        )

    def _doubt(self, figure: _Figure) -> str:
        if not figure.has_evidence:
            few = count(figure.size, _COUNTED[self.metric]) if figure.groups is None else count(figure.groups, "group")
            return f"it rests on only {few}, and {self.rules.min_count:,} are needed"
        expected = "undefined" if math.isnan(figure.on_new_data) else percent(figure.on_new_data, figure.minimum)
        return f"the cut-off was tuned on this very truth, and the figure to expect on new data is {expected}"


def check_minimums(
    whole: RateTable,
    slices: Mapping[Slice, RateTable],
    spec: AuditSpec,
    minimums: MinimumsSection,
    flaws: Sequence[Flaw],
    cross_fitted: ConfusionArray | None,
) -> list[Check]:
    """A check for each minimum that is set. `cross_fitted` has those counts for cut-offs that were tuned here."""
    names, optimism = spec.labels.names, _optimism(whole, cross_fitted)
    targets: _Targets = {
        "label": spec.minimums,
        "micro": [minimums.micro.active()],
        "macro": [minimums.macro.active()],
        "any": [minimums.any.active()],
    }
    entries = list(_tests(whole, None, targets, minimums, optimism))
    targets = {"label": [minimums.slices.active()] * len(names), "micro": [minimums.slices.micro.active()]}
    for where, tables in slices.items():
        entries += _tests(tables, where, targets, minimums, optimism)
    are_sure = np.ones(len(entries), bool)
    if minimums.confidence:
        chances = np.nan_to_num([test.chances[at] for test, at in entries], nan=1)
        are_sure = survives_holm(chances, 1 - minimums.confidence)
    labels = (names[at] if test.scope == "label" else None for test, at in entries)
    return [
        test.check(at, label, is_sure, flaw_of(flaws, label, test.metric))
        for (test, at), label, is_sure in zip(entries, labels, are_sure.tolist(), strict=True)
    ]


def _tests(
    tables: RateTable, where: Slice | None, targets: _Targets, rules: MinimumsSection, optimism: _Optimism
) -> Iterator[tuple[MinimumTest, int]]:
    """Each test with each of its entries that is checked, in the order of the report."""
    for scope, each in targets.items():
        tests = {}
        for metric in METRICS:
            if (wanted := np.array([minimums.get(metric, 0) for minimums in each])).any():
                estimate, flattered_by = tables.estimates[scope, metric], optimism.get((scope, metric), 0)
                tests[metric] = MinimumTest(scope, where, metric, estimate, wanted, rules, flattered_by)
        for at, minimums in enumerate(each):
            yield from ((tests[metric], at) for metric in minimums if tests[metric].applies[at])


def _optimism(whole: RateTable, cross_fitted: ConfusionArray | None) -> _Optimism:
    """How far each figure lies above its cross-fitted one. Slices borrow that from the whole, and `any` from micro."""
    optimism: _Optimism = {}
    if cross_fitted is None:
        return optimism
    for metric in METRICS:
        expected: dict[Scope, Floats | float] = {
            "label": value_of(cross_fitted, metric),
            "micro": value_of(cross_fitted.sum(axis=2, keepdims=True), metric),
            "macro": macro_value(cross_fitted, metric),
        }
        for scope, value in expected.items():
            optimism[scope, metric] = whole.estimates[scope, metric].value - value
        optimism["any", metric] = optimism["micro", metric]
    return optimism


def _by_the_figures(
    metric: Metric, figure: _Figure, is_sure: bool, confidence: float | None
) -> tuple[Status, float | None, str]:
    name, minimum = metric_name(metric), figure.minimum
    if math.isnan(figure.value):
        return "inconclusive", None, f"{name} cannot be worked out, because {UNDEFINED[metric]}"
    across = "" if figure.groups is None else f" across {count(figure.groups, 'group')}"
    stated, wanted = f"{name} is {percent(figure.value, minimum)}{across}", f"the minimum of {share(minimum)}"
    if confidence is None:
        meets = figure.meets
        return "pass" if meets else "fail", None, f"{stated}, {'which meets' if meets else 'below'} {wanted}"
    low, high = percent(figure.low, minimum), percent(figure.high, minimum)
    surely = f"with {share(confidence)} confidence"
    if figure.meets:
        return "pass", figure.low, f"{stated}, and {surely} at least {low}, which meets {wanted}"
    if figure.high >= minimum:
        bound = figure.low if figure.value >= minimum else figure.high
        return "inconclusive", bound, f"{stated}, but could lie from {low} to {high}, on either side of {wanted}"
    if is_sure:
        return "fail", figure.high, f"{stated}, and {surely} at most {high}, below {wanted}"
    return "inconclusive", figure.high, f"{stated}, below {wanted}, but among this many checks that could be chance"
