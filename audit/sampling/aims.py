"""What the next round is aimed at, going by an audit of the last."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from audit.common.arrays import Mask
from audit.model.checks import Check
from audit.model.report import Report

GROWTH_TO_ALLOW = 0.02
_UNPROVEN = ("unproven", "either side", "maybe by chance")


class Aims(NamedTuple):
    """For each label: whether more reviews are due, and whether that is because of misses."""

    is_due: Mask
    on_recall: Mask


def aims_of(report: Report | None, labels: list[str], leaves_room: bool) -> Aims:
    """Without a report, as while a round is unfinished, there are none. An average is aimed at through every label."""
    checks = _open_checks(report) if report else []
    checks += narrow_proofs(report) if report and leaves_room else []
    metrics = defaultdict(set)
    for check in checks:
        metrics[check.label].add(check.metric)
    own = [metrics[label] | metrics[None] for label in labels]
    return Aims(np.array([bool(each) for each in own]), np.array([bool(each - {"precision"}) for each in own]))


def narrow_proofs(report: Report) -> list[Check]:
    """The checks that pass, and that a little growth would undo."""
    failed = {each.label for each in report.labels if each.status == "fail"}
    passes = (
        each for each in report.checks if each.status == "pass" and not each.is_exact and each.label not in failed
    )
    return [check for check in passes if check.bound and check.bound * (1 - GROWTH_TO_ALLOW) < (check.minimum or 0)]


def _open_checks(report: Report) -> list[Check]:
    """Those of the labels that reviews can settle, or once there are none, those of the averages."""
    labels: set[str | None] = {each.label for each in report.open_labels if each.advice and each.advice.more_items}
    disputed = {each.label for each in report.open_labels if each.disputed}  # whose advice is only about that
    labels |= {check.label for check in report.checks if check.label in disputed and check.finding in _UNPROVEN}
    if report.advice and not labels:
        labels = {None}
    return [check for check in report.checks if check.label in labels and check.status == "inconclusive"]
