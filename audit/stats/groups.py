"""Items that are not independent, such as one patient's images. docs/statistics.md has the method."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import combinations_with_replacement
from typing import NamedTuple

import numpy as np

from audit.common.arrays import Floats, Ints
from audit.stats.intervals import RateEstimate, divide


class GroupSums(NamedTuple):
    """The sums over groups from which their spread follows. The last axis is a label, an average or a cut-off."""

    totals: Floats  # by state: its weight
    products: Floats  # by two states: the product of a group's weights in them
    patterns: Floats  # by set of states, as bits: how many groups have cells in just those

    @classmethod
    def of(cls, per_group: Floats, entry: Ints, entries: int) -> "GroupSums":
        """Adds up rows that each hold one group's number and weight of cells in each state, for one `entry`."""
        numbers, weights = per_group
        states = len(numbers)
        products = np.zeros((states, states, entries))
        for one, other in combinations_with_replacement(np.flatnonzero(weights.any(axis=1)), 2):
            products[one, other] = products[other, one] = np.bincount(entry, weights[one] * weights[other], entries)
        pattern = (1 << np.arange(states)) @ (numbers > 0)
        patterns = np.bincount(pattern * entries + entry, minlength=entries << states).reshape(-1, entries)
        totals = np.array([np.bincount(entry, each, entries) for each in weights], np.float64)
        return cls(totals, products, patterns.astype(np.float64))

    @classmethod
    def along(cls, start: Floats, moves: Floats, group: Ints, step: Ints, steps: int) -> "GroupSums":
        """The sums after each of some steps, as `moves` change the groups' rows from `start`.

        The moves are sorted by `group`, and then by `step`. One at the step `steps` never happens.
        """
        running = np.cumsum(moves, axis=2)
        firsts = np.searchsorted(group, np.arange(start.shape[2]))
        after = running + (start - (running - moves)[:, :, firsts])[:, :, group]
        old, new = (
            cls(*(np.cumsum(part, axis=-1)[..., :steps] for part in cls.of(rows, step, steps + 1)))
            for rows in (after - moves, after)
        )
        return cls.of(start, np.zeros_like(firsts), 1).exchanged(old, new)

    def exchanged(self, old: "GroupSums", new: "GroupSums") -> "GroupSums":
        """These sums, with some rows taken out and others put in."""
        return GroupSums(*(own + (added - removed) for own, removed, added in zip(self, old, new, strict=True)))

    def having(self, states: Sequence[int]) -> Ints:
        """How many groups have a cell in any of these states."""
        wanted = sum(1 << state for state in states)
        return np.asarray(self.patterns[np.arange(len(self.patterns)) & wanted > 0].sum(axis=0), np.int64)

    def squares(self, factors: Floats) -> Floats:
        """The sum over groups of the square of a group's weights, each times its state's factor."""
        return np.asarray(np.maximum(np.einsum("se,ste,te->e", factors, self.products, factors), 0))


def rows_by_group(row: Ints, rows: int, state: Ints, states: int, numbers: Floats | Ints, weights: Floats) -> Floats:
    """The number and the weight of cells in each state and row, as `GroupSums` takes them."""
    sums = [np.bincount(state * rows + row, values, states * rows) for values in (numbers, weights)]
    return np.array(sums, np.float64).reshape(2, states, rows)


def within_groups(
    estimate: RateEstimate, groups: GroupSums | None, successes: Sequence[int], failures: Sequence[int]
) -> RateEstimate:
    """Widens the estimate of a share for the spread between groups, and for one unseen group that fails whole."""
    if groups is None:
        return estimate
    states = np.indices(groups.totals.shape)[0]
    number = groups.having([*successes, *failures])
    is_success = np.isin(states, successes) * 1.0
    is_counted = np.isin(states, [*successes, *failures]) * 1.0
    share = estimate.share
    total = (is_counted * groups.totals).sum(axis=0)
    sizes = groups.squares(is_counted)
    correction = number / np.maximum(number - 1, 1)

    variance = divide(correction * groups.squares(is_success - share * is_counted), total**2)
    is_spread = (variance > 1e-15) & (share > 0) & (share < 1)
    trials = np.where(is_spread, divide(share * (1 - share), variance), divide(total**2, sizes))

    unseen = divide(sizes, total)
    guarded = share * divide(total, total + unseen)
    spread = correction * (groups.squares(is_success - guarded * is_counted) + (guarded * unseen) ** 2)
    guarded_trials = divide(guarded * (1 - guarded) * (total + unseen) ** 2, spread)
    trials = np.minimum(estimate.trials, trials)
    return replace(estimate, trials=trials, guarded=(guarded, guarded_trials), groups=number, ungrouped=estimate)
