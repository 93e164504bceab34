"""Picking the winners among many: some pass by luck, unless the bar rises with their number."""

from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from audit.model.checks import Check, Doubt
from audit.model.report import Advice, Report
from audit.render.reasons import luck_among, worded
from audit.stats.intervals import SHOWN_ALPHA, survives_holm

_Rival = TypeVar("_Rival")


def narrow_passes(rivals: Mapping[_Rival, Sequence[Check]]) -> list[_Rival]:
    """The rivals that pass all their checks, but not after Holm's correction. Only default bounds take part."""
    chances = {}
    for rival, checks in rivals.items():
        if p_values := [check.p_value for check in checks if check.p_value is not None]:
            chances[rival] = max(p_values) if all(check.status == "pass" for check in checks) else 1
    is_clear = survives_holm(np.array(list(chances.values())), SHOWN_ALPHA)
    return [rival for rival, clear in zip(chances, is_clear, strict=True) if chances[rival] < 1 and not clear]


def among_rivals(reports: Sequence[Report]) -> list[Report]:
    """The reports of models that were judged on one truth, with each narrow pass made inconclusive."""
    standing = {at: [check for check in report.checks if not check.waived] for at, report in enumerate(reports)}
    narrow = narrow_passes(standing)
    return [_unproven(report, len(reports)) if at in narrow else report for at, report in enumerate(reports)]


def _unproven(report: Report, rivals: int) -> Report:
    doubt = Doubt(kind="rivals", number=rivals)
    checks = [
        worded(check, status="inconclusive", doubt=doubt)
        if check.status == "pass" and (check.p_value or 0) * rivals >= SHOWN_ALPHA
        else check
        for check in report.checks
    ]
    narrow = {check.label for check in checks if check.status != "pass" and not check.waived}
    advice = Advice(kind="review-more", message="If you choose this model, confirm it on newly reviewed items.")
    labels = [
        each.model_copy(update={"status": "inconclusive", "advice": advice})
        if each.label in narrow and each.status == "pass"
        else each
        for each in report.labels
    ]
    return report.model_copy(
        update={
            "verdict": "inconclusive",
            "summary": f"These tags look good, but are not yet proven: {luck_among(rivals)}. {advice.message}",
            "blocking": [each.label for each in sorted(labels, key=lambda each: each.rank) if each.label in narrow],
            "checks": checks,
            "labels": labels,
        }
    )
