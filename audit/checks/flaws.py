"""Flaws of the truth that keep checks from passing, such as a biased, outdated or unfinished sample."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audit.checks.outdated import Growth
from audit.checks.remedies import restore_rows, review_anew, review_new_items
from audit.common.wording import count, percent, quote
from audit.dataset.join_stats import JoinTopic
from audit.dataset.load import Dataset
from audit.measure.tally import Tally
from audit.model.terms import METRICS, Metric


@dataclass(frozen=True)
class Flaw:
    """Something about the truth that keeps checks from passing."""

    doubt: str
    remedy: str
    metrics: tuple[Metric, ...] = METRICS
    labels: frozenset[str | None] | None = None  # if not all; None among them stands for the averages

    def bears_on(self, label: str | None, metric: Metric) -> bool:
        """Whether it holds back this check of a label, or of an average."""
        return metric in self.metrics and (self.labels is None or label in self.labels)


def flaw_of(flaws: Sequence[Flaw], label: str | None, metric: Metric) -> Flaw | None:
    """The first flaw that holds back this check of a label, or of an average."""
    return next((flaw for flaw in flaws if flaw.bears_on(label, metric)), None)


def find_flaws(dataset: Dataset, tally: Tally, growth: Growth, is_biased: bool) -> list[Flaw]:
    """The flaws of the truth, the one to mend first at the front."""
    flaws = []
    if tally.join_stats["truth", JoinTopic.UNFINISHED]:
        remedy = f"Finish reviewing the sample first.{restore_rows(dataset, tally)}"
        flaws.append(Flaw("the sample is not finished", remedy))
    elif _seems_to_lack_a_sheet(dataset, tally):
        remedy = (
            f"Put back the sample's design, which says what is missing. If it is lost: {review_anew(dataset, tally)}"
        )
        flaws.append(Flaw("the curators' sheets stand for only part of the items", remedy))
    if disputes := int(tally.curation.disputed.sum()):
        labels = frozenset([None, *(dataset.spec.labels.names[at] for at in np.flatnonzero(tally.curation.disputed))])
        remedy = "Settle the disputes first: in the curators' app, or in a copy of disputes.csv among the corrections."
        flaws.append(Flaw(f"curators are evenly split on {count(disputes, 'answer')}", remedy, labels=labels))
    if growth.is_outdated.any():
        names = [*dataset.spec.labels.names, None]
        labels = frozenset(names[at] for at in np.flatnonzero(growth.is_outdated))
        doubt = f"the review does not cover {uncovered_part(dataset, growth, dataset.config.truth.max_new)}"
        flaws.append(Flaw(doubt, f"Bring the review up to date. {review_new_items(dataset, tally)}", labels=labels))
    if is_biased and not dataset.config.truth.allow_biased:
        remedy = f"Review a fair sample first. {review_anew(dataset, tally)}"
        flaws.append(Flaw("the reviewed items are not a random sample", remedy))
    if dataset.spec.truth and not dataset.spec.truth.says_no:
        remedy = 'Mark the noes in the truth, or remove [truth] blank = "unreviewed".'
        flaws.append(Flaw("the truth never says no, so no tag could count as wrong", remedy, ("precision", "f1")))
    return flaws


def uncovered_part(dataset: Dataset, growth: Growth, limit: float) -> str:
    """In words: the share of the items that is uncovered, or the worst label's where not all are past `limit`."""
    shares = np.maximum(growth.of_items, growth.of_tags)[:-1]
    worst, past = int(np.argmax(shares)), int((shares > limit).sum())
    if growth.of_items.min() > limit or not past:
        return f"{_above(growth.of_items[-1], limit)} of today's items"
    what = "the tags" if growth.of_tags[worst] > growth.of_items[worst] else "today's items"
    others = f", nor enough for {count(past - 1, 'other label')}" if past > 1 else ""
    return f"{_above(shares[worst], limit)} of {what} for {quote(dataset.spec.labels.names[worst])}{others}"


def _seems_to_lack_a_sheet(dataset: Dataset, tally: Tally) -> bool:
    """Without the design, all that shows it is that a sample's weights add up to about the number of items."""
    spec = dataset.spec
    if dataset.has_design or not (spec.truth and spec.truth.is_sample_sheet and spec.curators):
        return False
    return tally.counts.whole.represented < (1 - dataset.config.truth.max_new) * tally.coverage.scored.total


def _above(value: float, limit: float) -> str:
    return percent(float(value), beside=math.nextafter(limit, 2))
