"""Clopper-Pearson limits and the estimates built on them. docs/statistics.md has the methods and their evidence."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import betainc, betaincinv

from audit.common.arrays import Floats, Ints, Mask

FEWEST_TRIALS = 20  # for the agreement of two curators
SHOWN_ALPHA = 0.025  # of each end of an interval, and so of the bound that decides a check by default
_MOST_TRIALS = 1e8  # past which the limits are slow to work out, and hardly move
_Shares = TypeVar("_Shares", float, Floats)


def divide(top: ArrayLike, bottom: ArrayLike, otherwise: ArrayLike = np.nan) -> Floats:
    """Divides, with `otherwise` wherever the bottom is not positive."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return np.where(np.greater(bottom, 0), np.divide(top, bottom), otherwise)


def ratio(top: Floats | Ints, bottom: Floats | Ints) -> Floats:
    """Divides whole numbers exactly, and rounds other weights to 12 digits so that their noise decides no check."""
    exact = divide(top, bottom)
    if top.dtype.kind != "f":
        return exact
    return np.where((top == np.floor(top)) & (bottom == np.floor(bottom)), exact, np.round(exact, 12))


def lower_limit(successes: ArrayLike, trials: ArrayLike, alpha: float) -> Floats:
    """The one-sided Clopper-Pearson lower limit of a share."""
    return np.where(np.greater(successes, 0), betaincinv(successes, np.subtract(trials, successes) + 1, alpha), 0.0)


def _upper_limit(successes: ArrayLike, trials: ArrayLike, alpha: float) -> Floats:
    return 1 - lower_limit(np.subtract(trials, successes), trials, alpha)


def binomial_cdf(successes: ArrayLike, trials: ArrayLike, chance: ArrayLike) -> Floats:
    """The chance of at most so many successes. The counts may be fractions."""
    failures = np.subtract(trials, successes)
    return np.where(failures > 0, betainc(failures, np.add(successes, 1), np.subtract(1, chance)), 1.0)


def jaccard_to_f1(jaccard: Floats) -> Floats:
    """F1 from tp / (tp + fp + fn)."""
    return 2 * jaccard / (1 + jaccard)


def f1_to_jaccard(f1: _Shares) -> _Shares:
    """The share tp / (tp + fp + fn) from F1."""
    return f1 / (2 - f1)


@dataclass(frozen=True)
class RateEstimate:
    """One metric, for each label or for an average, as a `share` of an effective number of independent trials."""

    value: Floats  # NaN where it is undefined
    count: Ints  # the denominator, in reviewed items
    share: Floats
    trials: Floats
    is_jaccard: bool = False
    guarded: tuple[Floats, Floats] | None = None  # the share and the trials after one more heavy failure
    scale: float = 1  # the part of a macro average's labels that are defined
    lower_by: float = 0
    raise_by: float = 0
    groups: Ints | None = None  # how many groups of related items stand behind it
    ungrouped: "RateEstimate | None" = None  # the same as if the items were independent

    @property
    def evidence(self) -> Ints:
        """What `min_count` counts: groups where there are any, and otherwise the denominator."""
        return self.count if self.groups is None else self.groups

    @cached_property
    def interval(self) -> tuple[Floats, Floats]:
        """The 95% interval."""
        return self.limits(SHOWN_ALPHA)

    def limits(self, alpha: float) -> tuple[Floats, Floats]:
        """The lower and the upper limit, each one-sided at `alpha`."""
        return self.lower(alpha), self.upper(alpha)

    def lower(self, alpha: float) -> Floats:
        """The one-sided lower limit."""
        low = lower_limit(self.share * self.trials, self.trials, alpha)
        if self.guarded:
            share, trials = self.guarded
            low = np.fmin(low, betaincinv(share * trials, (1 - share) * trials, alpha))
        low = jaccard_to_f1(low) if self.is_jaccard else low
        ceiling = self.ungrouped.lower(alpha) if self.ungrouped else self.value
        return np.asarray(np.minimum(np.maximum(low - self.lower_by, 0) * self.scale, ceiling))

    def upper(self, alpha: float) -> Floats:
        """The one-sided upper limit."""
        high = _upper_limit(self.share * self.trials, self.trials, alpha)
        high = jaccard_to_f1(high) if self.is_jaccard else high
        return np.asarray(np.maximum(np.minimum(high + self.raise_by, 1) * self.scale, self.value))

    def within_corpus(self, reviewed: Floats) -> "RateEstimate":
        """The estimate whose lower limit is about the corpus itself, given the share of it that was `reviewed`."""
        trials = np.minimum(divide(self.trials, 1 - reviewed, np.inf), np.maximum(self.trials, _MOST_TRIALS))
        return replace(self, share=self.share - divide(reviewed / 2, self.trials, 0), trials=trials)

    def chance_by_luck(self, minimums: Floats) -> Floats:
        """The least `alpha` at which the lower limit meets the minimum: the chance of so good a result by luck."""
        shares = np.minimum(divide(minimums, self.scale, 1) + self.lower_by, 1)
        shares = f1_to_jaccard(shares) if self.is_jaccard else shares
        successes = self.share * self.trials
        chance = np.where(successes > 0, betainc(successes, self.trials - successes + 1, shares), 1.0)
        if self.guarded:
            share, trials = self.guarded
            chance = np.fmax(chance, betainc(share * trials, (1 - share) * trials, shares))
        return np.fmax(chance, self.ungrouped.chance_by_luck(minimums)) if self.ungrouped else chance

    def chance_if_at(self, minimums: Floats) -> Floats:
        """The chance of a result this low or lower, if the true value were exactly the minimum."""
        shares = f1_to_jaccard(minimums) if self.is_jaccard else minimums
        return binomial_cdf(self.share * self.trials, self.trials, np.minimum(divide(shares, self.scale, 1), 1))


def proportion(
    successes: Floats, failures: Floats, guard: Floats | None = None, is_jaccard: bool = False
) -> RateEstimate:
    """Estimates a share from each label's three sums. `guard` is the weight of a failure that a sample may hide."""
    (n_yes, yes, yes_squares) = successes
    (n_no, no, no_squares) = failures
    share, trials = _effective(yes, no, yes_squares, no_squares)
    value = ratio(2 * yes, 2 * yes + no) if is_jaccard else ratio(yes, yes + no)
    guarded = None if guard is None else _effective(yes, no + guard, yes_squares, no_squares + guard**2)
    return RateEstimate(value, (n_yes + n_no).astype(np.int64), share, trials, is_jaccard, guarded)


def _effective(yes: Floats, no: Floats, yes_squares: Floats, no_squares: Floats) -> tuple[Floats, Floats]:
    total = yes + no
    share = divide(yes, total)
    variance = divide((1 - share) ** 2 * yes_squares + share**2 * no_squares, total**2)
    return share, divide(share * (1 - share), variance, divide(total**2, yes_squares + no_squares))


def survives_holm(p_values: Floats, alpha: float) -> Mask:
    """Which p-values stay below `alpha` after Holm's correction for their number."""
    order = np.argsort(p_values, kind="stable")
    survives = np.empty(len(order), bool)
    survives[order] = np.logical_and.accumulate(p_values[order] * np.arange(len(order), 0, -1) < alpha)
    return survives


def agreement_on_yeses(both: Ints, one: Ints) -> RateEstimate:
    """One curator's F1 against the other, from the items on which `both` or only `one` said yes."""
    estimate = proportion(np.tile(both, (3, 1)), np.tile(one, (3, 1)), is_jaccard=True)
    return replace(estimate, value=np.where(both + one < FEWEST_TRIALS, np.nan, estimate.value))
