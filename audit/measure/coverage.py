"""Counts the items and tags that the truth had no chance to cover: those outside the frame it was drawn from."""

import operator
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from audit.common.arrays import Floats, Hashes, Ints, Mask
from audit.dataset.batch import Batch
from audit.dataset.cells import Answers, Cells, is_in
from audit.model.corpus import CorpusRecord, IdSample
from audit.stats.counts import SUMS

KNOWN, OUTSIDE = range(2)  # items of which it is known whether they lie in the frame, and those that do not
ALL_ITEMS, EVERY_ITEM = -1, -2  # in place of a label: the items themselves, and those outside the frame too


@dataclass(frozen=True)
class CoverageCounts:
    """How the scored items lie to the frame. Of a large corpus, a record knows that for a fixed share of the ids."""

    scored: IdSample
    reviewed: IdSample
    items: Ints  # KNOWN and OUTSIDE, as are the next two
    tags: Ints  # and by label
    reviews: Floats  # and by number, weight and squared weight, for each label and last for ALL_ITEMS
    first_reviews: Ints  # reviewed items of which the record can tell, and those that it has not seen reviewed
    unreviewed_slices: Counter[tuple[int, str, int]]  # the items and tags in the frame, by column, value and label

    @classmethod
    def merge(cls, parts: Sequence["CoverageCounts"]) -> "CoverageCounts":
        """The counts of all the parts' items."""
        return cls(
            IdSample.merge([part.scored for part in parts]),
            IdSample.merge([part.reviewed for part in parts]),
            np.sum([part.items for part in parts], axis=0),
            np.sum([part.tags for part in parts], axis=0),
            np.sum([part.reviews for part in parts], axis=0),
            np.sum([part.first_reviews for part in parts], axis=0),
            reduce(operator.add, (part.unreviewed_slices for part in parts)),
        )


def count_coverage(batch: Batch, record: CorpusRecord | None, slices: Sequence[pl.Series]) -> CoverageCounts:
    """Holds a batch's scored items against the sample's design, or else against the record."""
    grid = batch.grid
    keys = batch.keys if batch.is_scored else batch.keys[:0]
    reviewed = batch.reviewed_rows[: len(keys)]
    is_known = np.full(grid.rows, batch.is_scored)
    is_outside = np.zeros(grid.rows, bool)
    reviewed_keys = keys if len(reviewed) == len(keys) else keys[reviewed]
    first_reviews = np.zeros(2, np.int64)
    if batch.is_scored and batch.design_weights is not None:
        is_outside = batch.design_weights == 0
    elif batch.is_scored and record:
        is_known, is_outside = _find_in_sample(keys, record.scored)
    if batch.is_scored and record:
        first_reviews = np.count_nonzero(_find_in_sample(reviewed_keys, record.reviewed), axis=1)
    masks = is_known, is_outside
    # Where the truth lists only yeses, its rows are the only sign that anyone looked at an item.
    is_seen = batch.is_listed if batch.spec.truth and batch.spec.truth.unlisted_is_negative else True
    return CoverageCounts(
        IdSample(len(keys), keys),
        IdSample(len(reviewed), reviewed_keys),
        np.array([np.count_nonzero(mask) for mask in masks]),
        np.array([tags_in(batch, mask) for mask in masks]),
        np.array([count_reviews(batch, batch.uncorrected, mask & is_seen) for mask in masks]),
        first_reviews,
        _unreviewed_slices(batch, slices, is_known, is_outside),
    )


def tags_in(batch: Batch, rows: Mask) -> Ints:
    """How many tags each label has in these rows."""
    return batch.grid.per_label(batch.grid.within(batch.flagged, rows))


def _find_in_sample(keys: Hashes, sample: IdSample) -> tuple[Mask, Mask]:
    """Of which keys the sample can tell, and which of those it lacks."""
    can_tell = sample.can_hold(keys)
    is_lacking = np.zeros(len(keys), bool)
    rows = np.flatnonzero(can_tell)
    in_order = np.sort(keys[rows])  # a search in order stays in the processor's cache, and few are lacking
    is_lacking[rows] = is_in(keys[rows], in_order[~is_in(in_order, sample.keys)])
    return can_tell, is_lacking


def count_reviews(batch: Batch, answers: Answers, among: Mask) -> Floats:
    """The SUMS of these rows' answers for each label, and last those of the rows that have any."""
    grid = batch.grid
    weights = batch.weights

    def of_rows(rows: Mask) -> Floats:
        if weights is None:
            return np.full((len(SUMS), 1), np.count_nonzero(rows & among), np.float64)
        return np.array([[(weights[rows & among] ** power).sum()] for power in range(len(SUMS))])

    def of_cells(cells: Cells) -> Floats:
        cells = grid.within(cells, among)
        each = np.ones(len(cells)) if weights is None else weights[grid.row_of(cells)]
        return np.array([np.bincount(grid.label_of(cells), each**power, grid.labels) for power in range(len(SUMS))])

    by_label = of_rows(answers.complete) + of_cells(answers.piecemeal) - of_cells(answers.unknown)
    return np.hstack([np.where(by_label[0] > 0, by_label, 0), of_rows(answers.known_per_row > 0)])


def _unreviewed_slices(
    batch: Batch, slices: Sequence[pl.Series], is_known: Mask, is_outside: Mask
) -> Counter[tuple[int, str, int]]:
    """Only a slice without a reviewed item in this batch can be without one in the corpus."""
    grid = batch.grid
    counts = Counter[tuple[int, str, int]]()
    for column, values in enumerate(slices if len(batch.reviewed_rows) < grid.rows else ()):
        is_unreviewed = is_known & ~values.is_in(values.gather(batch.reviewed_rows).unique().implode()).to_numpy()
        every = np.flatnonzero(is_unreviewed)
        inside = np.flatnonzero(is_unreviewed & ~is_outside)
        tags = grid.within(batch.flagged, is_unreviewed & ~is_outside)
        rows = np.concatenate([every, inside, grid.row_of(tags)])
        labels = np.concatenate([np.full_like(every, EVERY_ITEM), np.full_like(inside, ALL_ITEMS), grid.label_of(tags)])
        pairs = pl.DataFrame({"value": values.gather(rows), "label": labels}).group_by("value", "label").len()
        counts.update({(column, value, label): n for value, label, n in pairs.iter_rows()})
    return counts
