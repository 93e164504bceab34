"""How much of a corpus is left uncovered by its truth. docs/statistics.md has the method."""

import numpy as np

from audit.common.arrays import Floats, Mask
from audit.stats.intervals import binomial_cdf, divide

_UNLIKELY = 0.001


def made_up(of_reviews: Floats, of_items: float) -> Floats:
    """How well the items outside the frame are reviewed beside the rest, from 0 to 1, given both shares outside it."""
    return np.minimum(1, divide(of_reviews * (1 - of_items), of_items * (1 - of_reviews), 1))


def is_too_few(of_reviews: Floats, reviews: Floats | float, of_items: Floats | float, parts: int = 1) -> Mask:
    """Whether a fair sample of so many reviews would hardly have had so small a share in one of so many parts."""
    return np.asarray(parts * binomial_cdf(of_reviews * reviews, reviews, of_items) < _UNLIKELY)


def is_passed_over(share: Floats | float, reviews: Floats | float, parts: int) -> Mask:
    """Whether a fair sample would hardly have missed a part with this share of the corpus, among so many parts."""
    return np.asarray(parts * np.power(1 - share, reviews) < _UNLIKELY)
