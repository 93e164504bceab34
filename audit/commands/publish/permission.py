"""Which of a run's labels may be published."""

from collections import defaultdict
from collections.abc import Container
from dataclasses import dataclass
from datetime import date

from audit.checks.winners import narrow_passes
from audit.common.wording import count, quote, quoted
from audit.model.checks import Check, Waiver
from audit.model.report import Report
from audit.store.stored_run import StoredRun


@dataclass(frozen=True)
class Permission:
    """The labels that may be published, or why none may."""

    labels: list[str]
    refusal: str | None = None
    caveat: str | None = None


def permission_for(run: StoredRun, rescued: Container[str], is_partial: bool, today: date) -> Permission:
    """Goes by the verdict, the last review and the waivers. `rescued` are the labels whose queue is answered."""
    report = run.report
    if run.standing == "rejected":
        return Permission([], f"{quote(run.reviews[-1].by)} rejected this run.")
    # A waiver's last day holds for publishing too, or an old run would be a way around it.
    valid = [waiver for waiver in report.waivers if waiver.until >= today]
    unmet = [
        check
        for check in report.checks
        if check.status != "pass" and check.label not in rescued and not any(each.covers(check) for each in valid)
    ]
    unmet = [check for check in unmet if not _follows_from_labels(check, report, rescued)]
    if run.standing == "accepted" or (report.checks and not unmet):
        return Permission([each.label for each in report.labels])
    held_back = dict.fromkeys(check.label for check in unmet)
    at_fault = [label for label in held_back if label is not None]
    narrow = narrow_passes(_rivals(report, rescued, valid))
    withheld = {*at_fault, *narrow}
    passed = [each for each in report.labels if each.status and each.label not in withheld]
    if all(each.waived and each.label not in rescued for each in passed):
        passed = []  # or the live tags would give way to the worst labels alone
    if not at_fault:
        passed = []  # or it would be a way around the average
    caveats = [_about_narrow_passes(narrow, report)] if narrow and at_fault and is_partial else []
    if not (is_partial and passed):
        return Permission([], " ".join([_refusal(report, at_fault, bool(passed), today), *caveats]))
    if None in held_back:
        caveats.append("An average over the labels did not pass. Partial publishing goes by each label's own checks.")
    return Permission([each.label for each in passed], caveat=" ".join(caveats) or None)


def _rivals(report: Report, rescued: Container[str], waivers: list[Waiver]) -> dict[str, list[Check]]:
    """The checks by which each label is picked for partial publishing."""
    rivals = defaultdict(list)
    for check in report.checks:
        is_waived = check.status != "pass" and any(each.covers(check) for each in waivers)
        if check.label is not None and check.label not in rescued and not is_waived:
            rivals[check.label].append(check)
    return rivals


def _about_narrow_passes(narrow: list[str], report: Report) -> str:
    return (
        f"{quoted(narrow)} passed too narrowly to be picked from among {count(len(report.labels), 'label')}, of which "
        "some could pass by luck. More reviews will settle that."
    )


def _follows_from_labels(check: Check, report: Report, rescued: Container[str]) -> bool:
    """Whether a minimum on micro or macro is met for sure, as every label meets one that is at least as high."""
    if check.kind != "minimum" or check.scope not in ("micro", "macro") or check.slice or check.minimum is None:
        return False
    return any(each.label in rescued for each in report.labels) and all(
        (each.status == "pass" or each.label in rescued) and each.minimums.get(check.metric, 0) >= check.minimum
        for each in report.labels
    )


def _refusal(report: Report, held_back: list[str], could_be_partial: bool, today: date) -> str:
    ended = [each.expiry for each in report.waivers if each.until < today]
    why = f"{quoted(held_back)} did not pass." if held_back else "An average over the labels did not pass."
    hint = "With --partial, or [publish] partial, the labels that passed are published."
    hints = [hint] if could_be_partial else []
    if report.verdict == "inconclusive":
        hints.append(
            "To publish tags that are not proven, accept the run first: in the app, or with `label-audit review`."
        )
    return " ".join([*ended, why if report.checks else "Nothing was checked against a minimum.", *hints])
