"""Adds up a weighted sample's weights on each label's tags, and on all scored items."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from audit.common.arrays import Floats
from audit.dataset.batch import Batch


class WeightSums(NamedTuple):
    """Each array has an entry for each label's tags, and last one for all scored items."""

    listed: Floats  # the weights of the truth's rows
    reviewed: Floats  # the weights of those that have an answer
    squares: Floats  # and their squares
    frame: Floats  # how many items the sample's design could have drawn
    design: Floats  # and the weights that they would have had

    @classmethod
    def merge(cls, parts: Sequence["WeightSums"]) -> "WeightSums":
        """The sums of all the parts' items."""
        return cls(*np.sum(parts, axis=0))


def sum_weights(batch: Batch) -> WeightSums:
    """The sums of one batch, which are all 0 if the truth has no weights."""
    grid = batch.grid
    nothing = np.zeros(grid.labels + 1)
    if batch.weights is None or not batch.is_scored:
        return WeightSums(nothing, nothing, nothing, nothing, nothing)
    labels = grid.label_of(batch.flagged)
    rows = grid.row_of(batch.flagged)

    def add(by_row: Floats) -> Floats:
        return np.append(np.bincount(labels, by_row[rows], grid.labels), by_row.sum())

    reviewed = batch.weights * (batch.answers.known_per_row > 0)
    design = batch.design_weights
    return WeightSums(
        listed=add(batch.weights),
        reviewed=add(reviewed),
        squares=add(reviewed**2),
        frame=nothing if design is None else add(np.sign(design)),
        design=nothing if design is None else add(design),
    )
