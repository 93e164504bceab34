"""Parts of the corpus that a truth without weights reviewed less often than the rest, so that they count too little."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from audit.common.arrays import Floats, Ints, Mask
from audit.common.wording import listing
from audit.dataset.load import Dataset
from audit.measure.coverage import ALL_ITEMS, KNOWN, OUTSIDE
from audit.measure.tally import NO_SLICE, Tally
from audit.model.checks import Slice, describe_slice
from audit.stats.coverage import is_too_few, made_up
from audit.stats.rates import N

_CUTS = (4, 16, 64)  # into so many stretches


class ThinPart(NamedTuple):
    """Items that have fewer reviews than chance explains."""

    name: str
    of_items: float  # its share of them
    of_reviews: float

    @property
    def uncovered(self) -> float:
        return float(self.of_items * (1 - made_up(np.asarray(self.of_reviews), self.of_items)))


def find_thin_part(dataset: Dataset, tally: Tally) -> ThinPart | None:
    """The one that leaves most uncovered. Parts without any review have rules of their own."""
    if dataset.has_design or dataset.config.truth.is_vouched_for or not (tally.is_partial and tally.is_evenly_weighted):
        return None
    found = [*_older_items(tally), *_thin_slices(dataset, tally), *_thin_stretches(dataset, tally)]
    return max(found, key=lambda part: part.uncovered, default=None)


def _older_items(tally: Tally) -> Iterator[ThinPart]:
    counts = np.array([tally.coverage.items, tally.coverage.reviews[:, N, ALL_ITEMS]])
    old_and_new = np.column_stack([counts[:, KNOWN] - counts[:, OUTSIDE], counts[:, OUTSIDE]])
    if old_and_new[1].any() and (is_thin := _is_thin(old_and_new, tally, 2))[0]:
        yield _as_part("the items from before the corpus grew", old_and_new, is_thin)


def _thin_slices(dataset: Dataset, tally: Tally) -> Iterator[ThinPart]:
    parts = tally.parts
    for at, column in enumerate(dataset.config.items.sliced):
        # Where the truth holds a column, an unreviewed item is blank in it for that reason alone.
        if "truth" in dataset.spec.providers[f"slice {at}"] and NO_SLICE in tally.slice_values[at]:
            continue
        values = sorted(value for own, value in parts.slice_reviews if own == at)
        counts = np.array([[each[at, value] for value in values] for each in (parts.slice_items, parts.slice_reviews)])
        if values and (is_thin := _is_thin(counts, tally, len(parts.slice_reviews))).any():
            thin = [describe_slice(Slice(column=column, value=values[place])) for place in np.flatnonzero(is_thin)]
            yield _as_part(f"the items where {listing(thin, 3, 'or')}", counts, is_thin)


def _thin_stretches(dataset: Dataset, tally: Tally) -> Iterator[ThinPart]:
    """Between the first review and the last."""
    reviewed = np.flatnonzero(tally.parts.stretches[1])
    if len(reviewed) < 2:
        return
    fine = tally.parts.stretches[:, reviewed[0] : reviewed[-1] + 1]
    share_before = (np.cumsum(fine[0]) - fine[0]) / fine[0].sum()
    for cuts in _CUTS:
        counts = np.array([np.bincount((share_before * cuts).astype(np.intp), row) for row in fine])
        if (is_thin := _is_thin(counts, tally, cuts * len(_CUTS))).any():
            yield _as_part(f"the items in some stretches of {dataset.shards.names['predictions']}", counts, is_thin)


def _is_thin(counts: Floats | Ints, tally: Tally, parts: int) -> Mask:
    """`counts` has a row of items and a row of reviews."""
    of_items, of_reviews = counts / counts.sum(axis=1, keepdims=True)
    reviews = counts[1].sum() / tally.counts.whole.group_size
    return is_too_few(of_reviews, reviews, of_items, parts)


def _as_part(name: str, counts: Floats | Ints, is_thin: Mask) -> ThinPart:
    return ThinPart(name, *(counts[:, is_thin].sum(axis=1) / counts.sum(axis=1)).tolist())
