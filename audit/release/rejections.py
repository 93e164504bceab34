"""A rejection binds a run's tags, in whichever run they come again, until someone accepts them."""

import heapq
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import dropwhile
from typing import cast

from audit.common.errors import DamageError
from audit.common.names import Aliases
from audit.common.wording import day, shorten
from audit.config.schema import Config
from audit.model.report import Notice, Report
from audit.model.tag_set import TagSet
from audit.store.earlier import has_same_source
from audit.store.log import ReviewEvent
from audit.store.run_store import RunStore
from audit.store.stored_run import StoredRun
from audit.store.tag_sets import read_tag_set


@dataclass(frozen=True)
class _Reviewed:
    """A run and one of its reviews. The run's folder may be gone."""

    review: ReviewEvent
    store: RunStore
    run: StoredRun | None

    @cached_property
    def tags(self) -> TagSet | None:
        if self.review.tag_set:
            return read_tag_set(self.store.home, self.review.tag_set)
        return self.run.tag_set if self.run else None

    def gave(self, report: Report, tags: TagSet | None, aliases: Aliases) -> bool:
        """Whether it had the same tags as another run."""
        if self.tags and tags:
            return self.tags.is_same_as(tags, aliases)
        return self.run is not None and has_same_source(self.run.report, report)

    def lifts(self, rejected: TagSet | None, tags: TagSet | None, aliases: Aliases) -> bool:
        """To accept a few items, or some of the labels, is not to accept the rest of what was rejected."""
        if not (self.tags and rejected and tags):
            return True
        has_the_items = 2 * self.tags.corpus >= min(rejected.corpus, tags.corpus)
        return has_the_items and self.tags.names(aliases) >= rejected.names(aliases) & tags.names(aliases)


def rejection_of(report: Report, own_tags: Callable[[], TagSet | None], config: Config) -> ReviewEvent | None:
    """The run's own rejection, or that of another with the same tags which no later acceptance has lifted."""
    last = _last_reviews(config)
    own = last.get(report.run.id)
    if own and own.review.decision == "rejected":
        return own.review
    aliases = Aliases(cast(dict[str, list[str]], report.run.config.get("aliases", {})))
    since_a_rejection = list(dropwhile(lambda each: each.review.decision == "accepted", last.values()))
    accepted: list[_Reviewed] = []
    for other in reversed(since_a_rejection):
        if other is own:
            return None
        if not other.gave(report, own_tags(), aliases):
            continue
        if other.review.decision == "accepted":
            accepted.append(other)
        elif not any(each.lifts(other.tags, own_tags(), aliases) for each in accepted):
            return other.review
    return None


def with_rejection(report: Report, tags: TagSet, config: Config) -> Report:
    """The report of a new run, which says so if its tags were rejected before."""
    try:
        review = rejection_of(report, lambda: tags, config)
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


def _last_reviews(config: Config) -> dict[str, _Reviewed]:
    """The last review of each run, by the run's id, and oldest first. --reports is no way around the config's own."""
    stores = [RunStore.of(config), *(RunStore.of(config, reports) for reports in config.replaced_reports)]
    last: dict[str, _Reviewed] = {}
    for each in heapq.merge(*map(_reviews_in, stores), key=lambda each: each.review.at):
        last.pop(each.review.run, None)
        last[each.review.run] = each
    return last


def _reviews_in(store: RunStore) -> list[_Reviewed]:
    runs = {run.id: run for run in store.runs()}
    log = next((run.log for run in runs.values()), store.log())
    if not log.events and any(run.has_lost_its_records for run in runs.values()):
        raise DamageError(f"{log.path} is missing, and with it any rejection. Restore it, or review those runs again.")
    unlogged = [
        ReviewEvent(**dict(review), run=run.id, tag_set=None)
        for run in runs.values()
        for review in run.reviews_in_folder
    ]
    unlogged.sort(key=lambda review: review.at)
    logged = [event for event in log.events if isinstance(event, ReviewEvent)]
    reviews = heapq.merge(unlogged, logged, key=lambda review: review.at)
    return [_Reviewed(review, store, runs.get(review.run)) for review in reviews]
