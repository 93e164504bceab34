"""How many items, and how many reviews, lie in each slice and in each stretch of the predictions."""

import operator
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce

import numpy as np
import polars as pl

from audit.common.arrays import Ints
from audit.dataset.batch import Batch

_STRETCHES = 2**14  # many, since the items of a long file may all begin in its first rows


@dataclass(frozen=True)
class PartCounts:
    """The scored items and the reviewed ones, by two ways of parting the corpus."""

    stretches: Ints  # a row of items, and a row of reviews
    slice_items: Counter[tuple[int, str]]  # by column and value
    slice_reviews: Counter[tuple[int, str]]

    @classmethod
    def merge(cls, parts: Sequence["PartCounts"]) -> "PartCounts":
        """The counts of all the batches' items."""
        return cls(
            np.sum([part.stretches for part in parts], axis=0),
            reduce(operator.add, (part.slice_items for part in parts)),
            reduce(operator.add, (part.slice_reviews for part in parts)),
        )


def count_parts(batch: Batch, slices: Sequence[pl.Series], rows_in_all: int) -> PartCounts:
    """The counts of one batch. `rows_in_all` is the length of the predictions."""
    if not batch.is_scored:
        return PartCounts(np.zeros((2, _STRETCHES), np.int64), Counter(), Counter())
    reviewed = np.flatnonzero(batch.uncorrected.known_per_row) if len(batch.corrected) else batch.reviewed_rows
    places = batch.places(np.arange(batch.grid.rows))
    edges = np.arange(_STRETCHES + 1) * rows_in_all // _STRETCHES
    first_rows = np.searchsorted(places, edges)
    return PartCounts(
        np.array([np.diff(first_rows), np.diff(np.searchsorted(reviewed, first_rows))]),
        _count_values(slices),
        _count_values([values.gather(reviewed) for values in slices]),
    )


def _count_values(columns: Sequence[pl.Series]) -> Counter[tuple[int, str]]:
    counts = enumerate(column.value_counts().iter_rows() for column in columns)
    return Counter({(at, value): times for at, rows in counts for value, times in rows})
