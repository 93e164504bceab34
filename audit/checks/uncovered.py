"""The part of the corpus that the truth says nothing about, label by label. docs/statistics.md has the rules."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np

from audit.checks.growth import Growth, find_growth
from audit.checks.thin_parts import ThinPart, find_thin_part
from audit.common import limits
from audit.common.arrays import Floats, Ints, Mask
from audit.dataset.join_stats import JoinTopic
from audit.dataset.load import Dataset
from audit.measure.coverage import ALL_ITEMS
from audit.measure.tally import Tally
from audit.model.report import Coverage
from audit.model.terms import Metric, Scope
from audit.stats.counts import FP, TP
from audit.stats.coverage import is_passed_over
from audit.stats.intervals import divide
from audit.stats.rates import N, W, confusion_of

MOST_UNCOVERED = 0.1  # unless [truth] max_new is set
GapCause = Literal["new items", "unknown", "old items", "file end", "thin part"]


class Gap(NamedTuple):
    """What one cause leaves uncovered, as a share for each label."""

    cause: GapCause
    of_items: Floats
    of_tags: Floats


@dataclass(frozen=True)
class Uncovered:
    """The gaps of a truth. They are mostly the same items, so for each label the widest counts."""

    growth: Growth
    thin: ThinPart | None
    gaps: list[Gap]
    tags: Ints  # of each label
    max_new: float | None

    @property
    def limit(self) -> float:
        return MOST_UNCOVERED if self.max_new is None else self.max_new

    @cached_property
    def of_items(self) -> Floats:
        # Rounded, so that noise in the last digit does not carry a share past the limit.
        return np.asarray(np.max([gap.of_items for gap in self.gaps], axis=0).round(12))

    @cached_property
    def of_tags(self) -> Floats:
        return np.asarray(np.max([gap.of_tags for gap in self.gaps], axis=0).round(12))

    @cached_property
    def is_past_the_limit(self) -> Mask:
        """For each label, and last for the averages."""
        by_label = np.maximum(self.of_items, self.of_tags)
        return np.append(by_label, self.share("micro", "f1")) > self.limit

    @property
    def widest(self) -> Gap:
        """Of the gaps that are about as wide as any, the first, whose cause is the most specific."""
        widths = [max(gap.of_items.max(), gap.of_tags.max()) for gap in self.gaps]
        return next(gap for gap, width in zip(self.gaps, widths, strict=True) if width >= max(widths) / 2)

    def share(self, scope: Scope, metric: Metric) -> Floats:
        """The uncovered share of what a metric is about: for each label, or for an average."""
        items = self.of_items
        tags = self.of_tags
        if scope == "macro":
            items = items.mean(keepdims=True)
            tags = tags.mean(keepdims=True)
        elif scope != "label":
            items = items.mean(keepdims=True)
            tags = divide([tags @ self.tags], self.tags.sum(), 0)
        return np.round({"precision": tags, "recall": items, "f1": np.maximum(items, tags)}[metric], 12)

    def as_reported(self, dataset: Dataset, tally: Tally, run_id: str) -> Coverage:
        """The report's `coverage`, which names this run if its corpus is to be remembered."""
        earlier_run = dataset.record.run_id if dataset.record else None
        is_remembered = self.growth.is_remembered and not (self.thin and earlier_run)  # which may be what shows it
        return Coverage(
            new_items=round(self.growth.share * tally.coverage.scored.total),
            uncovered=self.share("micro", "recall")[0],
            outdated_labels=[dataset.spec.labels.names[at] for at in np.flatnonzero(self.is_past_the_limit[:-1])],
            remembered_by=run_id if is_remembered else earlier_run,
        )


def find_uncovered(dataset: Dataset, tally: Tally) -> Uncovered:
    """Looks for every kind of gap that applies to this truth."""
    growth = find_growth(dataset, tally)
    gaps = [Gap("new items", growth.of_items, growth.of_tags)]
    if dataset.is_weighted and not tally.join_stats["truth", JoinTopic.UNFINISHED]:
        gaps.append(_unknown_weight(dataset, tally))
    gaps.append(Gap("old items", growth.of_old_items, growth.of_old_items))
    if _could_have_missed_an_end(dataset, tally):
        gaps.append(_unreviewed_ends(dataset, tally))
    if thin := find_thin_part(dataset, tally):
        gaps.append(Gap("thin part", *np.full((2, len(tally.tags[0])), thin.uncovered)))
    return Uncovered(growth, thin, gaps, tally.tags[0], dataset.config.truth.max_new)


def _unknown_weight(dataset: Dataset, tally: Tally) -> Gap:
    """The items that rows of a weighted truth stand for, where those rows have no answer for a label."""
    listed = tally.weights.listed
    answered = tally.counts.reviews[W, :ALL_ITEMS]
    answered_tags = confusion_of(tally.counts.whole, len(answered))[W, [TP, FP]].sum(axis=0)
    of_items = 1 - divide(answered, listed[ALL_ITEMS], 1)
    of_tags = 1 - divide(answered_tags, listed[:ALL_ITEMS], 1)
    # Sums of the same weights in another order differ in their last digits. Disputes and new labels have guards.
    is_new = np.isin(dataset.spec.labels.names, list({pair.label for pair in dataset.unasked}))
    is_unguarded = (tally.curation.disputed == 0) & ~is_new
    shares = (each.round(9).clip(min=0) * is_unguarded for each in (of_items, of_tags))
    return Gap("unknown", *shares)


def _could_have_missed_an_end(dataset: Dataset, tally: Tally) -> bool:
    """A design says what was missed. So do uneven weights that add up to the corpus: nothing."""
    if dataset.has_design or dataset.config.truth.is_vouched_for:
        return False
    represented = tally.weights.listed[ALL_ITEMS] / tally.coverage.scored.total
    return bool(tally.is_evenly_weighted or represented < 1 - MOST_UNCOVERED)


def _unreviewed_ends(dataset: Dataset, tally: Tally) -> Gap:
    """The rows at either end of the predictions that a fair sample would hardly have missed."""
    ends = tally.ends
    counts = tally.uncorrected or tally.counts
    scale = max(1, dataset.prediction_rows / limits.REMEMBERED_IDS)
    of_items = np.minimum(ends.count_items() * scale / tally.coverage.scored.total, 1)
    of_tags = divide(ends.count_tags() * scale, tally.tags[0], 0)
    reviews = counts.reviews[W] / tally.heaviest if tally.heaviest else counts.reviews[N]
    stretches = len(set(zip(ends.first.tolist(), ends.last.tolist(), strict=True)))
    is_missed = is_passed_over(of_items, reviews[:ALL_ITEMS] / counts.whole.group_size, 2 * stretches)
    return Gap("file end", (of_items * is_missed).sum(axis=0), np.minimum((of_tags * is_missed).sum(axis=0), 1))
