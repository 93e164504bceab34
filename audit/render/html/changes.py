"""Before and after: the model against its baseline, and the audit against itself without corrections."""

from collections import defaultdict
from typing import NamedTuple

from audit.common import limits
from audit.model.report import Change, Comparison, Corrections, LabelFigures, LabelMovement, Rates, Report
from audit.model.terms import Scope
from audit.render.html.axis import Axis, spanning
from audit.render.html.check_index import Tone
from audit.render.html.scorecard import AVERAGES


class ComparisonRow(NamedTuple):
    """The changes of one label or average."""

    title: str
    changes: list[Change]


class ComparisonTable(NamedTuple):
    """The section on the baseline."""

    axis: Axis
    labels: list[ComparisonRow]
    averages: list[ComparisonRow]
    movements: list[LabelMovement]
    labels_left_out: int


class CorrectedRow(NamedTuple):
    """One label or average, without the corrections and with them."""

    title: str
    scope: Scope
    label: str | None
    without: Rates
    corrected: Rates


def comparison_table(comparison: Comparison, worst_first: list[LabelFigures]) -> ComparisonTable:
    """The rows of the comparison with the baseline, with the labels that got worse first."""
    changes: dict[tuple[Scope, str | None], list[Change]] = defaultdict(list)
    for change in comparison.changes:
        changes[change.scope, change.label].append(change)
    names = [label.label for label in worst_first if ("label", label.label) in changes]
    names.sort(key=lambda name: all(change.status != "worse" for change in changes["label", name]))
    shown = names[: limits.DETAILED_LABELS]

    labels = [ComparisonRow(name, changes["label", name]) for name in shown]
    averages = [
        ComparisonRow(title, found) for scope, (title, _) in AVERAGES.items() if (found := changes[scope, None])
    ]
    rates = [change.change for row in labels + averages for change in row.changes]
    ends = [-0.02, 0.02, *(end for rate in rates for end in (rate.low, rate.value, rate.high) if end is not None)]
    movements = {movement.label: movement for movement in comparison.labels}
    moved = [movements[name] for name in shown if name in movements]
    return ComparisonTable(spanning(min(ends), max(ends)), labels, averages, moved, len(names) - len(shown))


def change_in_words(change: Change) -> tuple[str, Tone]:
    """What to call a change, and its tone. The status only says whether it fails, so the likely range has a say too."""
    low = change.change.low
    high = change.change.high
    if change.status == "worse":
        return "worse", "fail"
    if low is not None and low > 0:
        return "better" if change.beyond_chance else "probably better", "pass"
    if high is not None and high < 0:
        return ("lower, but allowed", "unchecked") if change.status == "no worse" else ("probably lower", "waived")
    return change.status, "pass" if change.status == "no worse" else "unchecked"


def corrected_rows(report: Report, corrections: Corrections, worst_first: list[LabelFigures]) -> list[CorrectedRow]:
    """The figures with and without corrections: the averages, then the labels that they moved."""
    uncorrected: dict[Scope, Rates] = {"micro": corrections.micro, "macro": corrections.macro}
    averages = [
        CorrectedRow(AVERAGES[scope][0], scope, None, without, getattr(report, scope))
        for scope, without in uncorrected.items()
    ]
    before = {label.label: label for label in corrections.labels}
    return averages + [
        CorrectedRow(label.label, "label", label.label, without, label)
        for label in worst_first
        if (without := before.get(label.label))
        and (without.tp, without.fp, without.fn) != (label.tp, label.fp, label.fn)
    ]
