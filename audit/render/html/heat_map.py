"""Slices by labels, so that a weak spot cannot hide in an average."""

import math
from typing import NamedTuple

from audit.common import limits
from audit.common.wording import percent
from audit.model.checks import Check
from audit.model.report import Figures, LabelFigures, Report, SliceFigures
from audit.model.terms import Metric, Scope
from audit.render.html.check_index import CheckIndex, Tone
from audit.render.html.scorecard import AVERAGES, shown_metrics


class HeatCell(NamedTuple):
    """One figure within one slice."""

    text: str
    items: int  # that the figure rests on
    too_few: bool
    shade: int  # the strength of its colour, in percent
    tone: Tone


class HeatHeading(NamedTuple):
    """The heading of a row or column: a label, or a slice."""

    title: str
    within: SliceFigures | None = None


class HeatMap(NamedTuple):
    """The section on slices."""

    rows: list[HeatHeading]
    columns: list[HeatHeading]
    cells: dict[Metric, list[list[HeatCell]]]
    slices_left_out: int
    labels_left_out: int
    weakest: SliceFigures | None  # of those that are weaker than chance explains
    failure: Check | None  # the worst within any slice


def heat_map(report: Report, worst_first: list[LabelFigures], checks: CheckIndex) -> HeatMap:
    """The figures of the weakest slices and labels, as a grid for each metric."""
    # A page has more room downwards, so many labels in few slices get a row each.
    labels_go_down = len(report.slices) <= limits.HEAT_MAP_COLUMNS < len(worst_first)
    labels = _weakest_labels(worst_first, checks)[: limits.HEAT_MAP_ROWS if labels_go_down else limits.HEAT_MAP_COLUMNS]
    weakest_first = _weakest_slices(report, checks)
    slices = [report.slices[at] for at in sorted(weakest_first)]
    by_label = [{counts.label: counts for counts in within.labels} for within in slices]

    def cell(figures: Figures | None, label: str | None, metric: Metric, within: SliceFigures) -> HeatCell:
        if figures is None:
            return HeatCell(percent(None), 0, True, 0, "unchecked")
        scope: Scope = "micro" if label is None else "label"
        check = checks.on(scope, label, metric, within)
        value = getattr(figures, metric).value
        items = _denominator(figures, metric)
        too_few = value is None or items < report.min_count
        shade = 0 if too_few else _shade(value)
        text = percent(value, beside=check.minimum if check else None)
        return HeatCell(text, items, too_few, shade, check.status if check else "unchecked")

    cells = {
        metric: [
            [cell(within.micro, None, metric, within), *(cell(row.get(name), name, metric, within) for name in labels)]
            for within, row in zip(slices, by_label, strict=True)
        ]
        for metric in shown_metrics(checks)
    }
    rows = [HeatHeading(within.value, within) for within in slices]
    columns = [HeatHeading(title) for title in (AVERAGES["micro"][0], *labels)]
    if labels_go_down:
        rows, columns = columns, rows
        cells = {metric: [list(line) for line in zip(*grid, strict=True)] for metric, grid in cells.items()}
    weakest = min((within for within in report.slices if within.weaker), key=_f1_of, default=None)
    failure = next((check for check in checks.all if check.slice and check.status == "fail"), None)
    left_out = len(report.slices) - len(slices), len(worst_first) - len(labels)
    return HeatMap(rows, columns, cells, *left_out, weakest, failure)


def _weakest_labels(worst_first: list[LabelFigures], checks: CheckIndex) -> list[str]:
    held_back = {check.label for check in checks.all if check.slice and check.status != "pass"}
    return sorted((label.label for label in worst_first), key=lambda name: name not in held_back)


def _weakest_slices(report: Report, checks: CheckIndex) -> list[int]:
    """Positions in the report: the slices that fail by most, then the lowest scoring of those large enough to tell."""
    failed = [(c.slice.column, c.slice.value) for c in checks.all if c.slice and c.status == "fail"]
    ranks = {place: rank for rank, place in enumerate(dict.fromkeys(failed))}

    def strength(at: int) -> tuple[int, bool, bool, float]:
        within = report.slices[at]
        rank = ranks.get((within.column, within.value), len(ranks))
        return rank, not within.weaker, _is_too_small(within, report), _f1_of(within)

    return sorted(range(len(report.slices)), key=strength)[: limits.HEAT_MAP_ROWS]


def _f1_of(within: SliceFigures) -> float:
    return within.micro.f1.value or 0


def _is_too_small(within: SliceFigures, report: Report) -> bool:
    return _denominator(within.micro, "f1") < max(report.min_count, 1)


def _shade(value: float) -> int:
    """Steepest near 100%, where minimums usually lie, and never too strong for text."""
    return round(60 * math.pow(1 - value, 0.8))


def _denominator(figures: Figures, metric: Metric) -> int:
    return figures.tp + (metric != "recall") * figures.fp + (metric != "precision") * figures.fn
