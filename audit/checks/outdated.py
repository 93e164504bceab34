"""Whether the corpus has outgrown the truth, and whether a run's corpus is the one to remember."""

import math
from dataclasses import dataclass

import numpy as np

from audit.common.arrays import Floats, Ints, Mask
from audit.dataset.load import Dataset
from audit.measure.coverage import ALL_ITEMS, EVERY_ITEM, KNOWN, OUTSIDE
from audit.measure.tally import NO_SLICE, Tally
from audit.model.checks import Slice
from audit.model.report import Coverage
from audit.stats.coverage import is_passed_over, is_too_few, made_up
from audit.stats.intervals import divide
from audit.stats.rates import W

_RENEWED_PAST = 0.1  # the share of new reviews; with less, the record stays, so that slow growth adds up


@dataclass(frozen=True)
class Growth:
    """What the truth does not cover. A share is 0 where reviews make up for it, or chance could explain it."""

    new_items: int
    slices: list[Slice]  # that a fair sample would have reached, and the truth did not
    of_items: Floats  # for each label, and last for the averages
    of_tags: Floats  # likewise
    is_outdated: Mask  # likewise
    more_reviews: int  # of new items, to cover them as well as the rest
    has_outgrown_a_run: bool  # by more than `max_new`, where that run left no record
    all_reviewed_before: int  # the size of a much smaller corpus that the same truth covered whole, or 0

    def as_reported(self, dataset: Dataset, tally: Tally, run_id: str) -> Coverage:
        """The report's `coverage`, which names this run if its corpus is to be remembered."""
        counts, record = tally.coverage, dataset.record
        remembered_by = record.run_id if record else None
        if record:
            # Growth that is allowed but not covered must go on adding up.
            is_renewed = counts.first_reviews[1] > _RENEWED_PAST * counts.first_reviews[0] and not self.of_items.any()
        else:
            is_renewed = counts.reviewed.total < counts.scored.total and not self.has_outgrown_a_run
        if is_renewed and not (dataset.has_design and self.of_items.any()):
            remembered_by = run_id
        names = dataset.spec.labels.names
        outdated = [names[at] for at in np.flatnonzero(self.is_outdated[:-1])]
        return Coverage(
            new_items=self.new_items, uncovered=self.of_items[-1], outdated_labels=outdated, remembered_by=remembered_by
        )


def find_growth(dataset: Dataset, tally: Tally) -> Growth:
    """Holds the scored items and their tags against the frame from which the truth could have been drawn."""
    counts = tally.coverage
    slices, in_slices = _passed_over_slices(dataset, tally)
    known, outside = (np.append(counts.tags[at], counts.items[at]) for at in (KNOWN, OUTSIDE))
    outside += in_slices
    share = float(divide(outside[ALL_ITEMS], known[ALL_ITEMS], 0))
    earlier = dataset.first_items() if _lacks_a_record(dataset, tally) else None
    grown = max(0, 1 - earlier.scored / counts.scored.total) if earlier else 0
    is_outgrown, was_partial = grown > dataset.config.truth.max_new, bool(earlier and earlier.unlisted)
    share = max(share, grown * was_partial)
    of_tags = divide(np.append(outside[:-1], outside[:-1].sum()), np.append(known[:-1], known[:-1].sum()), 0)
    shortage = _shortage_of_reviews(dataset, tally, share)
    shortage[-1] = max(shortage[-1], shortage[:-1].mean())
    # Rounded, so that noise in the last digit does not carry a share past `max_new`.
    of_items, of_tags = np.round(share * shortage, 12), np.round(of_tags * shortage, 12)
    is_outdated = np.maximum(of_items, of_tags) > dataset.config.truth.max_new
    more = math.ceil(counts.reviewed.total * divide(of_items.max(), 1 - share, 1))
    before = earlier.scored if earlier and is_outgrown and not was_partial else 0
    new_items = round(share * counts.scored.total)
    return Growth(new_items, slices, of_items, of_tags, is_outdated, more, is_outgrown and was_partial, before)


def _lacks_a_record(dataset: Dataset, tally: Tally) -> bool:
    """Whether nothing says what a partial truth was drawn from. Earlier runs' numbers of items then stand in."""
    return not (dataset.record or dataset.has_design) and tally.coverage.reviewed.total < tally.coverage.scored.total


def _shortage_of_reviews(dataset: Dataset, tally: Tally, outside: float) -> Floats:
    """How far the reviews fall short of covering the items outside the frame, from 0 to 1: by label, then for all."""
    counts, group_size = tally.coverage, tally.counts.whole.group_size
    _, total, squares = counts.reviews[KNOWN]
    of_reviews = divide(counts.reviews[OUTSIDE, W], total, 0)
    of_reviews[total == 0] = of_reviews[ALL_ITEMS]  # a label that nobody has reviewed is held back as it is
    is_sure = is_too_few(of_reviews, divide(total**2, squares, 0) / group_size, outside)
    if dataset.record and not dataset.record.scored.is_whole and not dataset.has_design:
        # The record can place few of the reviews. But only those that it has not seen can be of new items.
        seen, first = counts.first_reviews
        is_sure |= not first or is_too_few(divide(first, seen), seen / group_size, outside)
    else:
        is_sure |= of_reviews == 0
    return np.asarray(is_sure * (1 - made_up(of_reviews, outside)))


def _passed_over_slices(dataset: Dataset, tally: Tally) -> tuple[list[Slice], Ints]:
    """The slices that the truth passed over, and within the frame their tags by label and then their items.

    The slices of two columns overlap, so each count is that of the column with the most.
    """
    counts, columns = tally.coverage, dataset.config.items.slices
    found: list[Slice] = []
    by_column = np.zeros((max(1, len(columns)), len(dataset.spec.labels.names) + 1), np.int64)
    if not tally.is_evenly_weighted:
        return found, by_column[0]
    reviews, slices = counts.reviewed.total / tally.counts.whole.group_size, sum(map(len, tally.slice_values))
    # Where the truth holds a column, an unreviewed item is blank in it for that reason alone.
    reviewed = [
        {*counted.items["slice"].unique(), *([NO_SLICE] if "truth" in dataset.spec.providers[f"slice {at}"] else [])}
        for at, counted in enumerate(tally.counts.slices)
    ]
    for (at, value, label), n in sorted(counts.unreviewed_slices.items()):
        share = counts.unreviewed_slices[at, value, EVERY_ITEM] / counts.items[KNOWN]
        if value not in reviewed[at] and is_passed_over(share, reviews, slices):
            if label == EVERY_ITEM:
                found.append(Slice(column=columns[at], value=value))
            else:
                by_column[at, label] += n
    return found, by_column.max(axis=0)
