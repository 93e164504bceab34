"""Whether the reviewed items could be a random sample of the corpus."""

import math
from typing import NamedTuple

import numpy as np
from scipy.special import chdtrc, gammaln, ndtr, xlogy

from audit.common.arrays import Floats, Ints
from audit.stats.counts import FP, TP
from audit.stats.intervals import divide
from audit.stats.rates import ConfusionArray, N

BANDS = 6
BIASED_BELOW = 0.001
_Z_BIASED = 3.29  # the same chance, on both sides of a normal curve


class BandSums(NamedTuple):
    """The corpus beside its sample. The last axis of each array is the band."""

    corpus: Floats  # the items that could have been drawn
    design: Floats  # the weights that a design gives them; without one, their number again
    reviewed: Floats
    weights: Floats  # of the reviewed items
    squares: Floats  # of those weights


def chance_of_fair_sample(corpus: int, flagged: int, reviewed: int, reviewed_flagged: int) -> float:
    """The two-sided hypergeometric p-value of the number of reviewed items that have a tag."""
    mean = reviewed * flagged / corpus
    reach = 50 + 40 * math.sqrt(mean)  # what lies further out is below the smallest float
    first = max(0, reviewed + flagged - corpus, math.floor(mean - reach))
    last = min(reviewed, flagged, math.ceil(mean + reach))
    if not first <= reviewed_flagged <= last:
        return 0.0
    hits = np.arange(first, last + 1)
    cells = (hits, flagged - hits, reviewed - hits, corpus - flagged - reviewed + hits)
    logs = -np.sum([gammaln(cell + 1) for cell in cells], axis=0)
    chances = np.exp(logs - logs.max())
    at = reviewed_flagged - first
    smaller_tail = min(chances[: at + 1].sum(), chances[at:].sum())
    return float(min(1, 2 * smaller_tail / chances.sum()))


def labels_reviewed_where_flagged(confusion: ConfusionArray, tagged: Ints, corpus: int, audited: int) -> list[int]:
    """The labels whose unknown cells lie mostly where the model gave no tag, which is where its misses would be."""
    flagged = confusion[N, TP] + confusion[N, FP]
    reviewed = confusion[N].sum(axis=0)
    is_lopsided = 2 * (reviewed - flagged) * tagged < flagged * (corpus - tagged)
    return [
        label
        for label in np.flatnonzero(is_lopsided & (reviewed < min(audited, corpus))).tolist()
        if chance_of_fair_sample(corpus, int(tagged[label]), int(reviewed[label]), int(flagged[label])) * len(tagged)
        < BIASED_BELOW
    ]


def edge_ranks(tags: int, corpus: int) -> Ints:
    """The ranks at which a label's scores are cut into bands, closest together around its cut-off."""
    ranks = (tags // 2, tags * 4 // 5, tags, tags * 3 // 2, tags * 3)
    return np.array([min(max(rank, 1), corpus) for rank in ranks])


def chance_of_fair_bands(corpus: Floats, reviewed: Floats, inflation: float = 1) -> Floats:
    """For each row of items by band: the p-value of the G-test that the reviewed ones are spread like the corpus.

    It is NaN for a row with one band. The statistic is divided by `inflation`, such as the size of a group.
    """
    total = corpus.sum(axis=1, keepdims=True)
    # A few items that were left out would make the statistic explode, so the smaller part is tested.
    part = np.where(2 * reviewed.sum(axis=1, keepdims=True) > total, corpus - reviewed, reviewed)
    share = part.sum(axis=1, keepdims=True) / total
    statistic = 2 * (xlogy(part, divide(part, share * corpus, 1)) / (1 - share)).sum(axis=1)
    freedom = np.count_nonzero(corpus, axis=1) - 1
    return np.where(freedom > 0, chdtrc(freedom, np.maximum(statistic, 0) / inflation), np.nan)


def chance_of_fair_weights(bands: BandSums, has_design: bool, inflation: float = 1) -> Floats:
    """For each row of bands: the chance that a fair sample's weights miss some band's share of the corpus by so much.

    It is NaN for a row with one band. The variance is multiplied by `inflation`, such as the size of a group.
    """
    items = bands.corpus.sum(axis=1, keepdims=True)
    total = bands.weights.sum(axis=1, keepdims=True)
    share = bands.corpus / items

    def spread(sums: Floats) -> Floats:
        """Adds up each item's entry times the square of its excess, which is 1 - share in the band, and else -share."""
        return np.asarray((1 - share) ** 2 * sums + share**2 * (sums.sum(axis=1, keepdims=True) - sums))

    if has_design:
        # The sample's own spread allows for a few heavy items in a small band, and the rest for unanswered rows.
        variance = np.maximum(spread(bands.design - bands.corpus), spread(bands.squares - bands.weights))
        variance += share * (1 - share) * np.abs(items - total) + 1
    else:
        variance = np.maximum(spread(bands.squares), share * (1 - share) * bands.squares.sum(axis=1, keepdims=True))
    z = divide(np.abs(bands.weights - share * total), np.sqrt(variance * inflation), 0).max(axis=1)
    tested = np.count_nonzero(bands.corpus, axis=1)
    return np.where(tested > 1, 2 * BANDS * ndtr(-z), np.nan)


def chance_of_so_little_doubt(sums: BandSums, has_design: bool, inflation: float = 1) -> float:
    """The chance that a fair sample's mean of some h is so far below the corpus's, given the sums of 1, h and h²."""
    if not (sums.corpus[1] and sums.weights[0]):
        return 1
    mean = sums.corpus[1] / sums.corpus[0]
    corpus, design, _, weights, squares = np.array(sums) @ [mean**2, -2 * mean, 1]  # the sums of (h - mean)²
    variance = max(design - corpus, squares - weights)
    if not has_design:
        variance = max(squares, corpus / sums.corpus[0] * sums.squares[0])
    excess = sums.weights[1] - mean * sums.weights[0]
    error = math.sqrt(max(variance, 0) * inflation + 1)
    return float(ndtr(excess / error))


def is_skewed_across_groups(sizes: Floats, flagged: Floats, share: float) -> bool:
    """Whether the reviewed groups have more, or fewer, tagged items than the corpus's `share` explains."""
    excess = flagged - sizes * share
    return bool(abs(excess.sum()) > _Z_BIASED * np.sqrt(excess @ excess))
