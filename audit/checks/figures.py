"""From arrays of figures to the report's counts and rates."""

import math
from collections.abc import Sequence
from typing import Any

from audit.model.terms import METRICS, Scope
from audit.render.reasons import UNDEFINED
from audit.stats.intervals import RateEstimate
from audit.stats.rates import N, RateTable, W

ReportFields = dict[str, Any]  # validated all at once, which is far quicker than model by model

_OUTCOMES = ("tp", "fp", "fn", "tn")


def defined(value: float) -> float | None:
    """The value, or None for NaN."""
    return None if math.isnan(value) else value


def rates_of(estimate: RateEstimate, reason: str) -> list[ReportFields]:
    """The fields of a `Rate` for each entry of an estimate. An undefined one gets the `reason`."""
    columns = (column.tolist() for column in (estimate.value, *estimate.interval))
    groups = [None] * len(estimate.value) if estimate.groups is None else estimate.groups.tolist()
    return [
        {"reason": reason} if math.isnan(value) else {"value": value, "low": low, "high": high, "groups": behind}
        for value, low, high, behind in zip(*columns, groups, strict=True)
    ]


def figures_of(tables: RateTable, scope: Scope) -> list[ReportFields]:
    """The fields of the counts and rates: an entry for each label, or a single one for an average."""
    columns = {metric: rates_of(tables.estimates[scope, metric], UNDEFINED[metric]) for metric in METRICS}
    figures: list[ReportFields] = [
        dict(zip(columns, rates, strict=True)) for rates in zip(*columns.values(), strict=True)
    ]
    if scope != "macro":
        confusion = tables.confusions[scope]
        for fields, counts, weights in zip(figures, confusion[N].T.tolist(), confusion[W].T.tolist(), strict=True):
            fields.update(zip(_OUTCOMES, map(int, counts), strict=True))
            if tables.guards:
                fields["estimated"] = dict(zip(_OUTCOMES, weights, strict=True))
    return figures


def summary_of(tables: RateTable, labels: Sequence[str]) -> ReportFields:
    """The fields `labels`, `micro` and `macro`, as a slice and the uncorrected audit have them."""
    return {
        "labels": [{"label": name, **fields} for name, fields in zip(labels, figures_of(tables, "label"), strict=True)],
        "micro": figures_of(tables, "micro")[0],
        "macro": figures_of(tables, "macro")[0],
    }
