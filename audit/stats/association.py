"""Whether mistakes have a trait more often than chance explains. docs/statistics.md has the method."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import gammaln

from audit.common.arrays import Floats, Ints, Mask
from audit.stats.intervals import divide


@dataclass(frozen=True)
class Cases:
    """The items among which one kind of mistake is looked into."""

    is_wrong: Mask
    counts: Floats  # how much of an independent item each is; 0 for one that is set aside
    weights: Floats

    @classmethod
    def of(cls, is_wrong: Mask, weights: Floats, groups: Ints) -> "Cases":
        """The cases of a group count as one between them."""
        _, group, sizes = np.unique(groups, return_inverse=True, return_counts=True)
        return cls(is_wrong, 1 / sizes[group], weights)

    def without(self, cases: Mask) -> "Cases":
        return Cases(self.is_wrong, self.counts * ~cases, self.weights)

    @cached_property
    def parts(self) -> Floats:
        """What each case adds to four sums: the wrong and the right, by number and then by weight.

        Each side's weights are scaled to add up to its effective number, so that uneven weights count as fewer items.
        """
        numbers = np.array([self.is_wrong, ~self.is_wrong]) * self.counts
        weighted = numbers * self.weights
        scale = divide(weighted.sum(axis=1), weighted @ self.weights, 0)
        return np.concatenate([numbers, weighted * scale[:, np.newaxis]])

    @property
    def totals(self) -> Floats:
        return np.asarray(self.parts.sum(axis=1))


def log_chance(having: Floats, totals: Floats) -> Floats:
    """The log of Fisher's one-sided p-value, from the wrong and the right cases that have each trait, and in all.

    The counts may be fractions. The tail is summed as a geometric series, which can only overstate it.
    """
    a, c = having
    b, d = np.maximum(totals[:, np.newaxis] - having, 0)
    margins = gammaln(a + c + 1) + gammaln(b + d + 1) + gammaln(totals + 1).sum() - gammaln(totals.sum() + 1)
    point = margins - gammaln(np.array([a, b, c, d]) + 1).sum(axis=0)
    ratio = b * c / ((a + 1) * (d + 1))
    return np.where(ratio < 1, np.minimum(point - np.log1p(-ratio * (ratio < 1)), 0), 0)


def has_odds_ratio(having: Floats, totals: Floats, least: float) -> Mask:
    """Whether each trait multiplies the odds of a mistake by at least so much."""
    a, c = having
    b, d = totals[:, np.newaxis] - having
    return np.asarray((a * d >= least * b * c) & (a * d > 0))
