"""Everything on one report's page, cut to a bounded size."""

from typing import NamedTuple

from markupsafe import Markup

from audit.common import limits
from audit.model.checks import Check
from audit.model.report import LabelFigures, Option, Report
from audit.render.baseline import as_comment, judged_at, lines_to_pin
from audit.render.html.changes import change_in_words, comparison_table, corrected_rows
from audit.render.html.charts import Chart, cost_chart, precision_recall_chart
from audit.render.html.check_index import CheckIndex
from audit.render.html.heat_map import heat_map
from audit.render.html.scorecard import AVERAGES, scorecard
from audit.render.html.what_if import slider_data
from audit.render.html.workbench import workbench

_AIMS = {
    "today": "the cut-off in use",
    "recommended": "with room to spare",
    "precision alone": "whatever it does to recall",
    "precision within the minimums": "leaves no room for chance",
    "cheapest": "at the prices below",
}
_ON_PURPOSE = ("labels-left-out",)  # warnings that only repeat what the config asks for


class LabelCard(NamedTuple):
    """One label in full."""

    label: LabelFigures
    anchor: str
    concerns: list[Check]  # not passed, or only just passed on the whole truth
    curve_chart: Chart | None
    cost_chart: Chart | None
    slider: Markup | None


class PageContents:
    """Every section of one report's page, ready for the templates."""

    change_in_words = staticmethod(change_in_words)

    def __init__(self, report: Report, squeeze: int) -> None:
        """`squeeze` divides the room for labels and mistakes."""
        worst_first = sorted(report.labels, key=lambda label: label.rank)
        self.checks = CheckIndex(report.checks)
        self.warnings = [each for each in report.warnings if each.code not in _ON_PURPOSE]
        self.left_out_on_purpose = [each for each in report.warnings if each.code in _ON_PURPOSE]
        self.weighted = report.items.represented is not None
        self.labels = worst_first[: limits.LABELS_IN_PAGE // squeeze]
        detailed = [label for label in worst_first if label.detailed][: limits.DETAILED_LABELS // squeeze]
        self.cards = [_card(label, self.checks) for label in detailed]
        self.anchors = {card.label.label: card.anchor for card in self.cards}
        self.scorecard = scorecard(report, self.labels, self.checks, self.anchors)
        self.compared = comparison_table(report.comparison, worst_first) if report.comparison else None
        self.judged_at = judged_at(report.comparison) if report.comparison else None
        self.pinning = as_comment(lines_to_pin(report.comparison, {each.label: each.cutoff for each in report.labels}))
        if len(self.pinning) > limits.MISTAKE_BYTES_IN_PAGE // squeeze:
            self.pinning = "# Give the baseline today's cut-offs too, as [baseline] cutoffs in the config.\n"
        self.corrected = corrected_rows(report, report.corrections, worst_first) if report.corrections else None
        self.heat_map = heat_map(report, worst_first, self.checks) if report.slices else None
        self.workbench = workbench(report, limits.MISTAKE_BYTES_IN_PAGE // squeeze)

    @staticmethod
    def subject_of(check: Check) -> str:
        return AVERAGES[check.scope][0] if check.label is None else check.label

    @staticmethod
    def in_order(options: list[Option]) -> list[Option]:
        """The rows of a trade-off, with the recommended cut-off right under today's."""
        return sorted(options, key=lambda option: option.choice not in ("today", "recommended"))

    @staticmethod
    def aim_of(option: Option, label: LabelFigures) -> tuple[str, str]:
        """A title and a note for a row of the trade-off. Only what can be safe is called so."""
        if option.choice != "safe":
            return option.choice.capitalize(), _AIMS[option.choice]
        if "recall" not in label.minimums:
            return "Best balance", "of precision and recall"
        if not option.meets_minimums:
            return "Recall first", "since no cut-off is safe"
        if option.blocked_by:
            return "Within the minimums", "but another check stands in the way"
        if option.certified:
            return "Safe", "very likely to hold on new items"
        return "Safe", "in the middle of those that meet the minimums"


def _card(label: LabelFigures, checks: CheckIndex) -> LabelCard:
    anchor = f"label-{label.rank}"
    concerns = [
        check
        for check in checks.of("label", label.label)
        if check.status != "pass" or (check.close_call and not check.slice)
    ]
    if label.curve is None:
        return LabelCard(label, anchor, concerns, None, None, None)
    curve = precision_recall_chart(label, label.curve)
    cost = cost_chart(label, label.curve)
    return LabelCard(
        label, anchor, concerns, curve, cost, slider_data(label, label.curve, {"curve": curve, "cost": cost})
    )
