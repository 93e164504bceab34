"""How far the corpus has outgrown the truth, and whether a run's corpus is the one to remember."""

from dataclasses import dataclass

import numpy as np

from audit.common.arrays import Floats, Ints
from audit.dataset.load import Dataset
from audit.measure.coverage import ALL_ITEMS, EVERY_ITEM, KNOWN, OUTSIDE
from audit.measure.tally import NO_SLICE, Tally
from audit.model.checks import Slice
from audit.model.report import Items
from audit.stats.coverage import is_passed_over, is_too_few, made_up
from audit.stats.intervals import divide
from audit.stats.rates import W

_RENEWED_PAST = 0.1  # the share of new reviews; with less, the record stays, so that slow growth adds up


@dataclass(frozen=True)
class Growth:
    """The items that the truth had no chance to include. The arrays have an entry for each label."""

    share: float  # of the scored items
    slices: list[Slice]  # that a fair sample would have reached, and the truth did not
    of_items: Floats  # that share, less what reviews of such items make up for, or chance could explain
    of_tags: Floats  # the same among the label's tags
    of_old_items: Floats  # the share of the other items, for a label that was reviewed mostly on the new ones
    follows_a_test_set: bool  # earlier runs scored the reviewed items alone
    is_remembered: bool  # later runs are to be held against this corpus


def find_growth(dataset: Dataset, tally: Tally) -> Growth:
    """Holds the scored items and their tags against the frame from which the truth could have been drawn."""
    counts = tally.coverage
    record = dataset.record
    slices, in_slices = _passed_over_slices(dataset, tally)
    known = np.append(counts.tags[KNOWN], counts.items[KNOWN])
    outside = np.append(counts.tags[OUTSIDE], counts.items[OUTSIDE])
    shares = divide(outside, known, 0)
    earlier = _first_run_without_a_record(dataset, tally)
    if earlier:
        shares = np.maximum(shares, 1 - earlier.scored / counts.scored.total)

    was_all_reviewed = record.reviewed.total == record.scored.total if record else earlier and not earlier.unlisted
    can_have_unreviewed = dataset.config.truth.unlisted == "unreviewed" and not dataset.has_design
    follows_a_test_set = bool(was_all_reviewed and can_have_unreviewed and shares[ALL_ITEMS])
    is_vouched_for = follows_a_test_set and dataset.config.truth.is_vouched_for
    if is_vouched_for:
        shares[:] = 0
    shares = np.minimum(shares + divide(in_slices, known, 0), 1)
    share = float(shares[ALL_ITEMS])
    shortage = _shortage_of_reviews(dataset, tally, share)[:ALL_ITEMS]
    of_old_items = (1 - share) * _shortage_on_old_items(tally)

    seen, unseen = counts.first_reviews
    is_due = not record or is_vouched_for or unseen > _RENEWED_PAST * seen
    return Growth(
        share=share,
        slices=slices,
        of_items=share * shortage,
        of_tags=shares[:ALL_ITEMS] * shortage,
        of_old_items=of_old_items,
        follows_a_test_set=follows_a_test_set,
        # What is allowed but not covered must go on adding up.
        is_remembered=bool(is_due and not (share * shortage).any() and not of_old_items.any()),
    )


def _first_run_without_a_record(dataset: Dataset, tally: Tally) -> Items | None:
    """Where nothing says what the truth was drawn from, the number of items in its first run stands in."""
    may_lack_items = tally.is_partial or dataset.config.truth.unlisted == "negative"
    return dataset.first_items() if may_lack_items and not (dataset.record or dataset.has_design) else None


def _shortage_on_old_items(tally: Tally) -> Floats:
    """How far each label's reviews fall short of the whole truth's on the items within the frame, from 0 to 1."""
    _, total, squares = tally.coverage.reviews[KNOWN]
    on_old = 1 - divide(tally.coverage.reviews[OUTSIDE, W], total, 0)
    reviews = divide(total**2, squares, 0) / tally.counts.whole.group_size
    is_sure = is_too_few(on_old, reviews, on_old[ALL_ITEMS]) & (on_old < on_old[ALL_ITEMS])
    return np.asarray(is_sure * (1 - made_up(on_old, on_old[ALL_ITEMS])))[:ALL_ITEMS]


def _shortage_of_reviews(dataset: Dataset, tally: Tally, outside: float) -> Floats:
    """How far the reviews fall short of covering the items outside the frame, from 0 to 1: by label, then for all."""
    counts = tally.coverage
    group_size = tally.counts.whole.group_size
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
    counts = tally.coverage
    columns = dataset.config.items.sliced
    found: list[Slice] = []
    by_column = np.zeros((max(1, len(columns)), len(dataset.spec.labels.names) + 1), np.int64)
    if not tally.is_evenly_weighted:
        return found, by_column[0]
    reviews = counts.reviewed.total / tally.counts.whole.group_size
    slices = sum(map(len, tally.slice_values))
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
