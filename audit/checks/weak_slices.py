"""Slices in which the model does worse than chance explains."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from audit.common.arrays import Floats
from audit.common.wording import metric_name, percent, shorten
from audit.config.schema import MinimumsSection
from audit.inputs.spec import AuditSpec
from audit.model.checks import Slice, describe_slice
from audit.model.terms import METRICS, Metric, Scope
from audit.stats.intervals import SHOWN_ALPHA, RateEstimate
from audit.stats.rates import RateTable

_FALSE_ALARMS = 0.005  # at most, in an audit whose every slice lies exactly at its minimums


@dataclass(frozen=True)
class WeakFigure:
    """A figure within a slice whose upper limit is under the general minimum."""

    slice: Slice
    label: str | None  # None for all tags together
    metric: Metric
    value: float
    minimum: float
    count: int

    def __str__(self) -> str:
        subject = "over all tags" if self.label is None else f"for {shorten(self.label)}"
        figure = percent(self.value, self.minimum)
        return f"{metric_name(self.metric)} {subject} is only {figure} where {describe_slice(self.slice)}"


def find_weak_slices(
    whole: RateTable, slices: Mapping[Slice, RateTable], spec: AuditSpec, minimums: MinimumsSection
) -> list[WeakFigure]:
    """The worst figure of each weak slice, the worst first. A shortfall that the whole shares is no slice's own."""
    watched = dict(_watched(whole, spec, minimums)) if slices else {}
    tested = sum(
        np.count_nonzero((tables.estimates[key].count > 0) & (wanted > 0))
        for tables in slices.values()
        for key, wanted in watched.items()
    )
    found = []
    for where, tables in slices.items():
        weak = []
        for (scope, metric), wanted in watched.items():
            estimate = _as_groups(tables.estimates[scope, metric])
            chances = estimate.chance_if_at(np.fmin(wanted, whole.estimates[scope, metric].value))
            for at in np.flatnonzero((wanted > 0) & (estimate.count > 0) & (chances * tested < _FALSE_ALARMS)):
                label = spec.labels.names[at] if scope == "label" else None
                weak.append(
                    WeakFigure(
                        where, label, metric, float(estimate.value[at]), float(wanted[at]), int(estimate.count[at])
                    )
                )
        found += sorted(weak, key=_shortfall)[:1]
    return sorted(found, key=_shortfall)


def weaker_slices(whole: RateTable, slices: Mapping[Slice, RateTable]) -> set[Slice]:
    """Those whose precision or recall over all tags is under the whole's by more than chance, among so many."""
    chances = [
        (where, _as_groups(estimate).chance_if_at(whole.estimates["micro", metric].value)[0])
        for where, tables in slices.items()
        for metric in METRICS[:2]
        if (estimate := tables.estimates["micro", metric]).count[0]
    ]
    return {where for where, chance in chances if chance * len(chances) < SHOWN_ALPHA}


def _as_groups(estimate: RateEstimate) -> RateEstimate:
    """The few groups of a slice can look alike by chance, so each counts as one trial at most."""
    if estimate.groups is None:
        return estimate
    return replace(estimate, trials=np.minimum(estimate.trials, estimate.groups))


def _watched(
    whole: RateTable, spec: AuditSpec, minimums: MinimumsSection
) -> Iterator[tuple[tuple[Scope, Metric], Floats]]:
    """The general minimums of each metric that has none in slices, where even 0 counts as one."""
    for metric in METRICS:
        if getattr(minimums.slices, metric) is None and getattr(minimums.slices.micro, metric) is None:
            each = np.array([own.get(metric, 0) for own in spec.minimums])
            pooled = getattr(minimums.micro, metric) or each.min() or getattr(minimums.macro, metric) or 0
            if (whole.estimates["label", metric].value < each).any():
                pooled = 0  # a label that falls short everywhere would drag down the slices in which it is common
            pairs: list[tuple[Scope, Floats]] = [("label", each), ("micro", np.array([pooled]))]
            yield from (((scope, metric), wanted) for scope, wanted in pairs if wanted.any())


def _shortfall(figure: WeakFigure) -> float:
    return figure.value - figure.minimum
