"""A rejection binds a run's tags, in whichever run they come again, until someone accepts them."""

import heapq
from collections.abc import Sequence
from itertools import dropwhile
from typing import NamedTuple

from audit.common.errors import DamageError
from audit.common.wording import day, shorten
from audit.config.schema import Config
from audit.model.report import Notice, Report
from audit.model.tag_set import TagSet
from audit.release.run_tags import RunTags
from audit.store.log import ReviewEvent
from audit.store.publications import Publications
from audit.store.run_store import RunStore


class _Reviewed(NamedTuple):
    review: ReviewEvent
    tags: RunTags


def records_of(config: Config) -> list[Publications]:
    """Those of the audit's folder, and then of the config's own if --reports names another: that is no way around."""
    return [RunStore.of(config, reports).publications() for reports in (None, *config.replaced_reports)]


def rejection_of(own: RunTags, records: Sequence[Publications]) -> ReviewEvent | None:
    """The run's own rejection, or that of another with the same tags which no later acceptance has lifted."""
    last = _last_reviews(records)
    if own.id in last and last[own.id].review.decision == "rejected":
        return last[own.id].review
    since_a_rejection = list(dropwhile(lambda each: each.review.decision == "accepted", last.values()))
    accepted: list[RunTags] = []
    for review, other in reversed(since_a_rejection):
        if other.id == own.id:
            return None
        if not own.is_same_as(other, own.chooses_cutoffs):  # or a few more answers would be a way around it
            continue
        if review.decision == "accepted":
            accepted.append(other)
        elif not any(_lifts(each, other, own) for each in accepted):
            return review
    return None


def with_rejection(report: Report, tags: TagSet, config: Config) -> Report:
    """The report of a new run, which says so if its tags were rejected before."""
    try:
        review = rejection_of(RunTags.in_progress(report, tags, RunStore.of(config).home), records_of(config))
    except DamageError as error:  # which stops a publication, but no audit
        return _with_warning(report, f"These tags may have been rejected. {error}")
    if review is None:
        return report
    by = shorten(review.by)
    note = f": “{shorten(review.note, 300)}”" if review.note else "."
    message = (
        "These tags cannot be published until a curator accepts them, since "
        f"{by} rejected the same ones on {day(review.at.date())}{note}"
    )
    if report.verdict == "pass":
        passed = "pass with a waiver" if report.waivers else "meet every minimum"
        summary = f"These tags {passed}, but {by} rejected the same ones in an earlier run."
        report = report.model_copy(update={"summary": summary})
    return _with_warning(report, message)


def _with_warning(report: Report, message: str) -> Report:
    return report.model_copy(update={"warnings": [Notice(code="rejected-before", message=message), *report.warnings]})


def _lifts(accepted: RunTags, rejected: RunTags, own: RunTags) -> bool:
    """To accept a few items, or some of the labels, is not to accept the rest of what was rejected."""
    if not (accepted.tags and rejected.tags and own.tags):
        return True
    has_the_items = 2 * accepted.tags.corpus >= min(rejected.tags.corpus, own.tags.corpus)
    bound = rejected.tags.names(own.aliases) & own.tags.names(own.aliases)
    return has_the_items and accepted.tags.names(own.aliases) >= bound


def _last_reviews(records: Sequence[Publications]) -> dict[str, _Reviewed]:
    """The last review of each run, by the run's id, and oldest first."""
    last: dict[str, _Reviewed] = {}
    for each in heapq.merge(*map(_reviews_in, records), key=lambda each: each.review.at):
        last.pop(each.review.run, None)
        last[each.review.run] = each
    return last


def _reviews_in(records: Publications) -> list[_Reviewed]:
    runs = records.runs.values()
    log = records.log
    if not log.events and any(run.has_lost_its_records for run in runs):
        raise DamageError(f"{log.path} is missing, and with it any rejection. Restore it, or review those runs again.")
    unlogged = [ReviewEvent(**dict(each), run=run.id, tag_set=None) for run in runs for each in run.reviews_in_folder]
    unlogged.sort(key=lambda review: review.at)
    logged = [event for event in log.events if isinstance(event, ReviewEvent)]
    reviews = heapq.merge(unlogged, logged, key=lambda review: review.at)
    return [_Reviewed(review, RunTags.named(review.run, review.tag_set, records)) for review in reviews]
