"""Marks each point of a label's curve, and each row of its trade-off, with whether the label would pass there."""

from audit.checks.search import Impasse, Recommendation
from audit.checks.what_if import LabelRules, WhatIf
from audit.measure.label_analysis import LabelDetail
from audit.model.report import Curve, Option, Point
from audit.model.terms import Obstacle, Status


def judge_detail(
    detail: LabelDetail, rules: LabelRules, status: Status | None, found: Recommendation | Impasse | None
) -> tuple[Curve, list[Option]]:
    """The curve and the trade-off with their obstacles, and with the recommended cut-off if there is one."""
    obstacles: list[Obstacle | None] = ["minimum"] * len(detail.curve.cutoff)
    if detail.counts:
        for at, obstacle in zip(detail.meeting, WhatIf(rules, detail.counts).obstacles, strict=True):
            obstacles[at] = obstacle
    if status == "pass":  # other cut-offs are judged with a little caution, and today's needs none
        obstacles[detail.curve.today] = None
    curve = detail.curve.model_copy(update={"blocked_by": obstacles})
    options = []
    for option, at in zip(detail.trade_off, detail.option_points, strict=True):
        is_certified = option.certified and obstacles[at] not in ("truth", "corrections")
        options.append(option.model_copy(update={"blocked_by": obstacles[at], "certified": is_certified}))
    if isinstance(found, Recommendation):
        options.append(Option(**dict(found.point), choice="recommended"))
        curve = _with_point(curve, found.point)
    return curve, options


def _with_point(curve: Curve, point: Point) -> Curve:
    assert point.cutoff is not None
    if point.cutoff in curve.cutoff:
        return curve
    at = sum(cutoff > point.cutoff for cutoff in curve.cutoff)
    values = dict(point) | {"blocked_by": None}
    lists = {name: [*each[:at], values[name], *each[at:]] for name, each in curve if isinstance(each, list)}
    return curve.model_copy(update=lists | {"today": curve.today + (at <= curve.today)})
