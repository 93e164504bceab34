"""The geometry of a label's two charts. Positions run from 0 to 100, rightwards and downwards."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from audit.model.report import Curve, LabelFigures
from audit.model.terms import Metric
from audit.render.html.axis import Axis, spanning, zoomed

Position = tuple[float, float]
_FAR = 1e4  # browsers drop a line that runs too far off the chart


class Chart(NamedTuple):
    """The axes, the line and the marks of one of a label's charts."""

    x: Axis
    y: Axis
    stops: list[Position | None]  # one for each point of the curve; none where a value is undefined
    today: Position | None
    region: Sequence[Position] = ()
    cheapest: Position | None = None


def outline(positions: Sequence[Position | None]) -> str:
    """The `points` of an SVG line."""
    return " ".join(f"{x},{y}" for x, y in filter(None, positions))


def precision_recall_chart(label: LabelFigures, curve: Curve) -> Chart:
    """Precision by recall, zoomed in on today's cut-off and the minimums."""
    corners = _acceptable_region(label.minimums)
    balanced = max(zip(curve.recall, curve.precision, strict=True), key=lambda rates: min(rate or 0 for rate in rates))
    shown = [(label.recall.value, label.precision.value), balanced]
    floor = label.minimums.get("f1")
    x = zoomed([*(recall for recall, _ in shown), label.minimums.get("recall", floor), 0.8])
    y = zoomed([*(precision for _, precision in shown), label.minimums.get("precision", floor), 0.8])
    stops = [_position(x, y, *rates) for rates in zip(curve.recall, curve.precision, strict=True)]
    region = [position for corner in corners if (position := _position(x, y, *corner))]
    return Chart(x, y, stops, stops[curve.today], region)


def cost_chart(label: LabelFigures, curve: Curve) -> Chart | None:
    """Cost by cut-off, without the steep ends that would flatten the part worth seeing."""
    if not curve.cost or not label.prices or not (cheapest := label.prices.cheapest):
        return None
    dearest = max(curve.cost)
    top = min(dearest, max(1.5 * curve.cost[curve.today], 4 * min(curve.cost))) or dearest or 1
    x = spanning(min(curve.cutoff), max(curve.cutoff))
    y = spanning(0, top * 1.05)
    stops = [_position(x, y, *point) for point in zip(curve.cutoff, curve.cost, strict=True)]
    return Chart(x, y, stops, stops[curve.today], cheapest=_position(x, y, cheapest.cutoff, cheapest.cost))


def _acceptable_region(minimums: Mapping[Metric, float]) -> list[Position]:
    """Its outline as (recall, precision). A minimum on F1 rounds off the lower left corner."""
    if not minimums:
        return []
    precision = minimums.get("precision", 0)
    f1 = minimums.get("f1", 0)
    left = max(minimums.get("recall", 0), f1 / (2 - f1))
    steps = 32 if f1 else 1
    recalls = [left + (1 - left) * (step / steps) ** 2 for step in range(steps + 1)]
    edge = [(recall, max(precision, f1 * recall / (2 * recall - f1) if f1 else 0)) for recall in recalls]
    return [(left, 1), *edge, (1, 1)]


def _position(x: Axis, y: Axis, across: float | None, up: float | None) -> Position | None:
    if across is None or up is None:
        return None
    return x.at(across), max(round(100 - y.at(up), 1), -_FAR)
