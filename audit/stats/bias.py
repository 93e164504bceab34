"""Whether the reviewed items could be a random sample of the corpus."""

import math

import numpy as np
from scipy.special import chdtrc, gammaln, xlogy

from audit.common.arrays import Floats, Ints
from audit.stats.counts import FP, TP
from audit.stats.intervals import divide
from audit.stats.rates import ConfusionArray, N

BANDS = 6
BIASED_BELOW = 0.001
_Z_BIASED = 3.29  # the same chance, on both sides of a normal curve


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
    return float(min(1, 2 * min(chances[: at + 1].sum(), chances[at:].sum()) / chances.sum()))


def labels_reviewed_where_flagged(confusion: ConfusionArray, tagged: Ints, corpus: int, audited: int) -> list[int]:
    """The labels whose unknown cells lie mostly where the model gave no tag, which is where its misses would be."""
    flagged, reviewed = confusion[N, TP] + confusion[N, FP], confusion[N].sum(axis=0)
    is_lopsided = 2 * (reviewed - flagged) * tagged < flagged * (corpus - tagged)
    return [
        label
        for label in np.flatnonzero(is_lopsided & (reviewed < min(audited, corpus))).tolist()
        if chance_of_fair_sample(corpus, int(tagged[label]), int(reviewed[label]), int(flagged[label])) * len(tagged)
        < BIASED_BELOW
    ]


def edge_ranks(tags: int, corpus: int) -> Ints:
    """The ranks at which a label's scores are cut into bands, closest together around its cut-off."""
    return np.array([min(max(rank, 1), corpus) for rank in (tags // 2, tags * 4 // 5, tags, tags * 3 // 2, tags * 3)])


def chance_of_fair_bands(corpus: Ints, reviewed: Ints, inflation: float = 1) -> Floats:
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


def is_skewed_across_groups(sizes: Floats, flagged: Floats, share: float) -> bool:
    """Whether the reviewed groups have more, or fewer, tagged items than the corpus's `share` explains."""
    excess = flagged - sizes * share
    return bool(abs(excess.sum()) > _Z_BIASED * np.sqrt(excess @ excess))
