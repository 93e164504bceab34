"""Counts the labels on which the model is in doubt. It has less doubt about items that it was trained on."""

import numpy as np

from audit.common.arrays import Floats
from audit.dataset.batch import Batch
from audit.stats.bias import BandSums

_IN_DOUBT = (0.3, 0.7)


def sum_doubts(batch: Batch) -> BandSums:
    """With h an item's number of such labels, the last axis has the sums of 1, h and h²."""
    design = batch.design_weights
    is_exact = batch.answers.knows_all and batch.weights is None  # and so has nothing to compare
    if is_exact or not batch.is_scored or not batch.spec.model.has_scores:
        return BandSums(*np.zeros((len(BandSums._fields), 3)))
    doubts = batch.own_scores.count_between(*_IN_DOUBT)

    def add(by_row: Floats | None, rows: slice | np.ndarray = slice(None)) -> Floats:
        items = np.bincount(doubts[rows], None if by_row is None else by_row[rows])
        return items @ np.vander(np.arange(len(items), dtype=np.float64), 3, increasing=True)

    corpus = add(None if design is None else np.sign(design))
    reviewed = add(None, batch.reviewed_rows)
    if batch.weights is None:
        return BandSums(corpus, corpus, reviewed, reviewed, reviewed)
    weights, squares = (add(batch.weights**power, batch.reviewed_rows) for power in (1, 2))
    return BandSums(corpus, corpus if design is None else add(design), reviewed, weights, squares)
