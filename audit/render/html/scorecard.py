"""Labels and averages, each drawn against its minimums."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from audit.common.wording import count, listing
from audit.model.checks import Check, is_waived
from audit.model.report import LabelFigures, Rate, Rates, Report
from audit.model.terms import METRICS, Metric, Scope, gravest
from audit.render.formatting import format_cutoff, short_name
from audit.render.html.axis import Axis, zoomed
from audit.render.html.check_index import CheckIndex, Tone
from audit.render.tree import as_tree

_UNFOLDED = 10
AVERAGES: dict[Scope, tuple[str, str]] = {
    "micro": ("All tags together", "Every tag counts the same (micro)"),
    "macro": ("The average label", "Every label counts the same (macro)"),
    "any": ("Any label at all", "Does the item get a tag, whichever it is (any)"),
}


class Gauge(NamedTuple):
    """One rate, drawn against its minimum."""

    metric: Metric
    rate: Rate
    minimum: float | None
    tone: Tone
    close_call: bool


class ScorecardRow(NamedTuple):
    """One label or average."""

    title: str
    tone: Tone
    notes: list[str]
    readings: list[Gauge]
    anchor: str | None = None
    depth: int = 0  # in the tree of [parents]


class Scorecard(NamedTuple):
    """The section that holds every label against its minimums."""

    metrics: list[Metric]
    axis: Axis
    labels: list[ScorecardRow]
    unfolded: int  # how many of those rows it takes to show the worst labels
    averages: list[ScorecardRow]


def scorecard(report: Report, labels: list[LabelFigures], checks: CheckIndex, anchors: Mapping[str, str]) -> Scorecard:
    """A row for each of these labels and for each average, on one axis."""
    metrics = shown_metrics(checks)

    def row(title: str, rates: Rates, scope: Scope, label: str | None, *notes: str) -> ScorecardRow:
        own = checks.of(scope, label)
        readings = [_gauge(metric, getattr(rates, metric), checks.on(scope, label, metric)) for metric in metrics]
        anchor = None if label is None else anchors.get(label)
        tone: Tone = "waived" if is_waived(own) else gravest(check.status for check in own) or "unchecked"
        return ScorecardRow(title, tone, [*notes, *_failures_elsewhere(own)], readings, anchor)

    def about(label: LabelFigures) -> Iterator[str]:
        if label.children:
            yield f"Includes {listing([short_name(child, 40) for child in label.children], 3)}"
        if report.run.chooses_cutoffs and label.cutoff is not None:
            yield f"At a cut-off of {format_cutoff(label.cutoff)}"

    label_rows = [
        row(label.label, label, "label", label.label, *about(label))._replace(depth=depth)
        for label, depth in as_tree(labels)
    ]
    worst = {label.label for label in labels[:_UNFOLDED]}
    unfolded = max((at + 1 for at, each in enumerate(label_rows) if each.title in worst), default=0)
    averages = [
        row(title, rates, scope, None, meaning)
        for scope, (title, meaning) in AVERAGES.items()
        if (rates := getattr(report, scope))
    ]
    readings = [reading for row in label_rows + averages for reading in row.readings]
    axis = zoomed(share for reading in readings for share in (reading.rate.low, reading.rate.value, reading.minimum))
    return Scorecard(metrics, axis, label_rows, unfolded, averages)


def shown_metrics(checks: CheckIndex) -> list[Metric]:
    """The metrics that get a column: precision, recall, and F1 only where it has a minimum."""
    has_f1 = any(check.metric == "f1" and check.kind == "minimum" for check in checks.all)
    return [metric for metric in METRICS if metric != "f1" or has_f1]


def _gauge(metric: Metric, rate: Rate, check: Check | None) -> Gauge:
    if check is None:
        return Gauge(metric, rate, None, "unchecked", False)
    return Gauge(metric, _as_decided(rate, check), check.minimum, check.status, check.close_call)


def _as_decided(rate: Rate, check: Check) -> Rate:
    """The rate with the bound that decided its check as one end of its range. An exact one has no range."""
    if check.bound is None or check.value is None:
        return rate
    if check.is_exact:
        return rate.model_copy(update={"low": None, "high": None})
    return rate.model_copy(update={"high" if check.bound > check.value else "low": check.bound})


def _failures_elsewhere(checks: list[Check]) -> list[str]:
    """Why a row can be held back although each figure in it passes."""
    notes = ["Worse than the baseline"] if any(check.kind == "regression" for check in checks) else []
    for status, wording in (("fail", "Fails"), ("inconclusive", "Inconclusive")):
        if slices := {check.slice for check in checks if check.slice and check.status == status}:
            notes.append(f"{wording} in {count(len(slices), 'slice')}")
    return notes
