"""The gate: which of a run's labels may go live. The command line, the flow and the app all ask here."""

from collections import defaultdict
from collections.abc import Container, Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from typing import Literal

from audit.checks.winners import narrow_passes
from audit.common.names import Names
from audit.files.locations import AnyPath
from audit.model.checks import Check, Waiver
from audit.model.records import PublicationEvent
from audit.model.report import Report
from audit.release.live import replaced_publication
from audit.release.rejections import rejection_of
from audit.release.run_tags import RunTags
from audit.store.log import ReviewEvent
from audit.store.publications import Publications
from audit.store.stored_run import StoredRun

Refusal = Literal["error", "rejected", "replaced", "fewer", "unchecked", "labels", "average"]
_MAY_LACK = 0.1  # of the items behind the live tags


@dataclass(frozen=True)
class PublishRequest:
    """What to write. Either path may be left out."""

    out: AnyPath | None
    queue: AnyPath | None = None
    is_partial: bool = False
    is_forced: bool = False  # and so replaces another audit's table, or a file of another kind
    is_automatic: bool = False  # and so gives way to any later run that has published
    allows_fewer: bool = False
    is_copy: bool = False  # to another file than the live one
    is_preview: bool = False  # and so writes nothing
    previewed: str | None = None  # the terms of the preview that was confirmed


@dataclass(frozen=True)
class Permission:
    """The labels that may be published, or why none may."""

    labels: Sequence[str] = ()
    refusal: Refusal | None = None
    rejection: ReviewEvent | None = None  # of this run, or of another with the same tags
    replaced: PublicationEvent | None = None  # the earlier publication of the same tags
    is_also_unmet: bool = False  # so that the verdict would refuse them too
    live: PublicationEvent | None = None  # where that stands in the way
    lacking: float = 0  # the share of its items that the run did not score
    lost: Sequence[str] = ()  # its labels that the run does not have
    at_fault: Sequence[str] = ()  # the labels that did not pass
    too_narrow: Sequence[str] = ()  # those that passed, but not by enough to be picked from among many
    ended_waivers: Sequence[Waiver] = ()
    has_unmet_average: bool = False
    could_be_partial: bool = False

    def includes(self, other: "Permission") -> bool:
        """Whether it permits every label that the other does."""
        return set(self.labels) >= set(other.labels)


def gate(
    run: StoredRun, request: PublishRequest, rescued: Container[str], records: Sequence[Publications]
) -> Permission:
    """Goes by the reviews, the live tags, the verdict and the waivers.

    `rescued` are the labels whose queue is answered. The first of `records` are those of the run's own folder.
    """
    if run.report.verdict == "error":
        return Permission(refusal="error")
    own = RunTags.of(run)
    if rejection := rejection_of(own, records):
        return Permission(refusal="rejected", rejection=rejection)
    publications = records[0]
    live = publications.live
    permission = _by_the_verdict(run, rescued, request.is_partial)
    if live is None or request.is_copy:
        return permission

    if request.is_automatic and (last := replaced_publication(own, permission.labels, publications)):
        return Permission(refusal="replaced", replaced=last, live=live, is_also_unmet=permission.refusal is not None)
    if permission.refusal or request.allows_fewer or not live.labels:
        return permission
    lacking = RunTags.named(live.run, live.tag_set, publications).share_lacking_in(own)
    known = Names(each.label for each in run.report.labels)
    lost = [each.label for each in publications.live_labels() if own.aliases[each.label] not in known]
    if lost or lacking > _MAY_LACK:
        return Permission(refusal="fewer", lacking=lacking * (lacking > _MAY_LACK), lost=lost, live=live)
    return permission


def _by_the_verdict(run: StoredRun, rescued: Container[str], is_partial: bool) -> Permission:
    report = run.report
    # A waiver's last day holds for publishing too, or an old run would be a way around it.
    today = datetime.now(UTC).date()
    waivers = [waiver for waiver in report.waivers if waiver.until >= today]
    unmet = [check for check in report.checks if _is_unmet(check, report, rescued, waivers)]
    if run.standing == "accepted" or (report.checks and not unmet):
        return Permission([each.label for each in report.labels])
    if not report.checks:
        return Permission(refusal="unchecked")

    at_fault = list(dict.fromkeys(check.label for check in unmet if check.label is not None))
    refused = Permission(
        refusal="labels" if at_fault else "average",
        at_fault=at_fault,
        ended_waivers=[waiver for waiver in report.waivers if waiver.until < today],
        has_unmet_average=any(check.label is None for check in unmet),
    )
    if not at_fault:
        return refused  # or partial publishing would be a way around the average

    too_narrow = narrow_passes(_rivals(report, rescued, waivers))
    passed = _passed_labels(report, rescued, withheld={*at_fault, *too_narrow})
    if not is_partial:
        return replace(refused, could_be_partial=bool(passed))
    return replace(refused, labels=passed, refusal=None if passed else "labels", too_narrow=too_narrow)


def _is_unmet(check: Check, report: Report, rescued: Container[str], waivers: list[Waiver]) -> bool:
    if check.status == "pass" or check.label in rescued or any(waiver.covers(check) for waiver in waivers):
        return False
    return not (_follows_from_labels(check, report, rescued) or _fell_by_a_rescued_label(check, report, rescued))


def _fell_by_a_rescued_label(check: Check, report: Report, rescued: Container[str]) -> bool:
    """An average falls behind the live tags with any label that was rescued there, until that is rescued again."""
    if check.kind != "regression" or check.label or not (report.comparison and report.comparison.publication):
        return False
    fallen = (each.label for each in report.checks if each.kind == "regression" and each.metric == check.metric)
    return any(label in rescued for label in fallen)


def _follows_from_labels(check: Check, report: Report, rescued: Container[str]) -> bool:
    """Whether a minimum on micro or macro is met for sure, as every label meets one that is at least as high."""
    if check.kind != "minimum" or check.scope not in ("micro", "macro") or check.slice or check.minimum is None:
        return False
    return any(each.label in rescued for each in report.labels) and all(
        (each.status == "pass" or each.label in rescued) and each.minimums.get(check.metric, 0) >= check.minimum
        for each in report.labels
    )


def _rivals(report: Report, rescued: Container[str], waivers: list[Waiver]) -> dict[str, list[Check]]:
    """The checks by which each label is picked for partial publishing."""
    rivals = defaultdict(list)
    for check in report.checks:
        is_waived = check.status != "pass" and any(each.covers(check) for each in waivers)
        if check.label is not None and check.label not in rescued and not is_waived:
            rivals[check.label].append(check)
    return rivals


def _passed_labels(report: Report, rescued: Container[str], withheld: Container[str]) -> list[str]:
    passed = [each for each in report.labels if each.status and each.label not in withheld]
    if all(each.waived and each.label not in rescued for each in passed):
        return []  # or the live tags would give way to the worst labels alone
    return [each.label for each in passed]
