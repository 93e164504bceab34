"""Each stop of a label's slider, ready to show: the script looks figures up and never works one out."""

from markupsafe import Markup

from audit.common import limits
from audit.common.wording import number, percent
from audit.model.report import Curve, LabelFigures
from audit.render.formatting import format_cutoff, script_data
from audit.render.html.charts import Chart


def slider_data(label: LabelFigures, curve: Curve, charts: dict[str, Chart | None]) -> Markup:
    """The JSON from which the script shows each stop of a label's slider."""
    positives = label.tp + label.fn
    negatives = label.fp + label.tn
    stops = {
        "label": label.label if len(label.label) <= limits.NAME_IN_PAGE else None,
        "today": curve.today,
        "cutoffs": curve.cutoff,
        "outcomes": [obstacle or "pass" for obstacle in curve.blocked_by],
        "figures": {
            "cutoff": [format_cutoff(cutoff) for cutoff in curve.cutoff],
            "tp": curve.tp,
            "fp": curve.fp,
            "fn": [positives - tp for tp in curve.tp],
            "tn": [negatives - fp for fp in curve.fp],
            "precision": [percent(value, label.minimums.get("precision")) for value in curve.precision],
            "recall": [percent(value, label.minimums.get("recall")) for value in curve.recall],
            "cost": [number(cost) for cost in curve.cost or []],
            "tagged": curve.tagged,
        },
        "positions": {kind: chart.stops for kind, chart in charts.items() if chart},
    }
    return script_data(stops)
