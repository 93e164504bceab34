"""A rejection binds a run's tags, in whichever run they come again, until someone accepts them."""

import heapq
from collections.abc import Callable
from contextlib import suppress
from itertools import dropwhile
from typing import cast

from audit.common.errors import DamageError
from audit.common.names import Aliases
from audit.common.wording import day, shorten
from audit.model.report import Notice, Report
from audit.model.tag_set import TagSet
from audit.store.earlier import has_same_source
from audit.store.log import ReviewEvent
from audit.store.run_store import RunStore
from audit.store.stored_run import StoredRun
from audit.store.tag_sets import read_tag_set


def rejection_of(report: Report, own_tags: Callable[[], TagSet | None], store: RunStore) -> ReviewEvent | None:
    """The run's own rejection, or else the last review of any run with the same tags, if that was a rejection."""
    runs = {run.id: run for run in store.runs()}
    reviews = _last_reviews(runs, store)
    own = reviews.get(report.run.id)
    if own and own.decision == "rejected":
        return own
    since_a_rejection = list(dropwhile(lambda review: review.decision == "accepted", reviews.values()))
    for review in reversed(since_a_rejection):
        if review is own or _is_about(review, runs.get(review.run), report, own_tags(), store):
            return review if review.decision == "rejected" else None
    return None


def with_rejection(report: Report, tags: TagSet, store: RunStore) -> Report:
    """The report of a new run, which says so if its tags were rejected before."""
    review = None
    with suppress(DamageError):  # which stops a publication, but no audit
        review = rejection_of(report, lambda: tags, store)
    if review is None:
        return report
    by = shorten(review.by)
    note = f": “{shorten(review.note, 300)}”" if review.note else "."
    message = (
        "These tags cannot be published until a curator accepts them, since "
        f"{by} rejected the same ones on {day(review.at.date())}{note}"
    )
    changes: dict[str, object] = {"warnings": [Notice(code="rejected-before", message=message), *report.warnings]}
    if report.verdict == "pass":
        passed = "pass with a waiver" if report.waivers else "meet every minimum"
        changes["summary"] = f"These tags {passed}, but {by} rejected the same ones in an earlier run."
    return report.model_copy(update=changes)


def _last_reviews(runs: dict[str, StoredRun], store: RunStore) -> dict[str, ReviewEvent]:
    """The last review of each run, by the run's id, and oldest first."""
    unlogged = [
        ReviewEvent(**dict(review), run=run.id, tag_set=None)
        for run in runs.values()
        for review in run.reviews_in_folder
    ]
    unlogged.sort(key=lambda review: review.at)
    logged = [event for event in store.log().events if isinstance(event, ReviewEvent)]
    last: dict[str, ReviewEvent] = {}
    for review in heapq.merge(unlogged, logged, key=lambda review: review.at):
        last.pop(review.run, None)
        last[review.run] = review
    return last


def _is_about(
    review: ReviewEvent, reviewed: StoredRun | None, report: Report, tags: TagSet | None, store: RunStore
) -> bool:
    """Whether a review of another run, whose folder may be gone, is about this run's tags."""
    if review.tag_set:
        reviewed_tags: TagSet | None = read_tag_set(store.home, review.tag_set)
    else:
        reviewed_tags = reviewed.tag_set if reviewed else None
    if reviewed_tags is None or tags is None:
        return reviewed is not None and has_same_source(reviewed.report, report)
    aliases = Aliases(cast(dict[str, list[str]], report.run.config.get("aliases", {})))
    # One more label is no way around a rejection, and to accept some of the labels is not to accept the rest.
    covers_all = review.decision == "rejected" or tags.recurs_in(reviewed_tags, aliases)
    return covers_all and reviewed_tags.recurs_in(tags, aliases)
