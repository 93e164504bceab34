"""Proposed cut-offs as a screenful of text."""

import io
from collections.abc import Iterable

from rich.console import Console
from rich.text import Text

from audit.common.names import Names
from audit.common.wording import count, number, percent
from audit.config.schema import MinimumsSection
from audit.model.report import Point
from audit.model.terms import METRICS, Metric
from audit.model.tuning import TunedLabel, Tuning
from audit.render.formatting import OBSTACLES, format_cutoff, short_name
from audit.render.printing import print_paragraph, print_prose, print_table, print_warnings
from audit.render.scoreboard import TextCell, TextRow

_MOST_TUNED = 40


def format_tuning(tuning: Tuning, minimums: MinimumsSection, *, for_terminal: bool = False) -> str:
    """A table of each label's cut-off today, the proposed one, and what to expect of it."""
    console = Console(file=(text := io.StringIO()), force_terminal=for_terminal)
    shown = sorted(tuning.labels, key=lambda label: (label.kept, label.feasible, label.today.meets_minimums))[
        :_MOST_TUNED
    ]
    priced = any(label.cost is not None for label in shown)
    header = ["Label", "", "Cut-off", "Precision", "Recall", "F1", "Tags", *(["Cost"] if priced else []), ""]
    rows = [row for label in shown for row in _tuned_rows(label, _minimums_of(label.label, minimums), priced)]
    print_prose(console, Text(f"Cut-offs for the goal {tuning.goal}", "bold"))
    console.line()
    print_table(console, header, rows, words=2)
    notes = ['"Tags" counts all scored items. "expect" is cross-fitted: what this way of choosing gives on new data.']
    if tuning.goal != "safe" and any(label.feasible and label.blocked_by for label in shown):
        notes.append("The goal `safe` proposes a cut-off that passes every check, where there is one.")
    if len(tuning.labels) > len(shown):
        notes.append(f"The worst {len(shown)} of {count(len(tuning.labels), 'label')}; --json and --write have all.")
    print_paragraph(console, map(Text, notes))
    print_warnings(console, tuning.warnings)
    console.line()
    return text.getvalue()


def _tuned_rows(label: TunedLabel, minimums: dict[Metric, float], priced: bool) -> Iterable[TextRow]:
    def row(first: str, stage: str, point: Point, remark: str = "") -> TextRow:
        figures = [
            "" if point.cutoff is None or stage == "expect" else format_cutoff(point.cutoff),
            *(percent(getattr(point, metric), minimums.get(metric)) for metric in METRICS),
            "" if point.tagged is None else f"{point.tagged:,}",
            *([number(point.cost)] if priced else []),
        ]
        is_good = point.meets_minimums and not (point is label and label.blocked_by)
        remark = remark or ("" if point.meets_minimums else OBSTACLES["minimum"])
        return [*map(TextCell, (first, stage, *figures)), TextCell(remark, "pass" if is_good else "fail")]

    yield row(short_name(label.label, 40), "today", label.today, "passes, and is kept" if label.kept else "")
    remark = OBSTACLES[label.blocked_by] if label.blocked_by else "certified" if label.certified else ""
    if not label.kept:
        yield row("", "proposed", label, remark if label.feasible else "no cut-off meets the minimums")
    if label.cross_fitted:
        yield row("", "expect", label.cross_fitted)


def _minimums_of(label: str, minimums: MinimumsSection) -> dict[Metric, float]:
    position = Names(minimums.labels).find(label)
    return minimums.active(None if position is None else list(minimums.labels.values())[position])
