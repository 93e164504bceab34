"""Whether the reviewed items could be a random sample of the corpus."""

import math

import numpy as np
from scipy.special import gammaln

BIASED_BELOW = 0.001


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
