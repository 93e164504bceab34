"""Rounds of sampling: a dial for each label and for the floor, and what turning them costs. See docs/statistics.md."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from audit.common.arrays import Floats, Ints, Mask
from audit.common.names import Aliases, Names
from audit.model.plan import RoundPlan
from audit.model.terms import METRICS, Metric
from audit.stats.forecast import LIKELY_IN_ROUNDS, trials_to_prove

FIRST_ROUND = 1_000
_LABEL_GROWTH, _FLOOR_GROWTH = 2.25, 1.5  # by less, the many looks would let bad labels pass by luck
_MOST_ROUNDS = 30
_STEPS = 200  # of the integrals


@dataclass(frozen=True)
class Dials:
    """An item's chance is the floor, plus the greatest of dial * corpus / max(rank, tags) over the labels."""

    floor: float
    labels: Floats

    @classmethod
    def of(cls, plan: RoundPlan, labels: Sequence[str], aliases: Aliases) -> "Dials":
        """A plan's, for today's labels."""
        known = Names(aliases[name] for name in plan.dials)
        dials = list(plan.dials.values())
        return cls(
            plan.floor, np.array([plan.first if (at := known.find(each)) is None else dials[at] for each in labels])
        )

    def after(self, rounds: Ints, on_recall: Mask) -> "Dials":
        """The dials once each label has been open for so many more rounds, on recall or not."""
        floor = self.floor * _FLOOR_GROWTH ** int(rounds.max(where=on_recall, initial=0))
        return Dials(min(floor, 1), np.minimum(self.labels * _LABEL_GROWTH**rounds, 1))

    def size(self, tags: Ints, corpus: int) -> float:
        """About how many items they choose, were the labels' ranks unrelated."""
        highest = self.labels * corpus / np.maximum(tags, 1)
        ceiling = 1 - self.floor
        if not ceiling:
            return corpus
        edges = np.geomspace(ceiling * 1e-7, ceiling, _STEPS + 1)
        chances = np.sqrt(edges[1:] * edges[:-1])[:, np.newaxis]
        above = np.minimum(self.labels / chances, 1) * (chances < highest)  # the share of the items, by label
        return corpus * (self.floor + float(np.diff(edges) @ (1 - np.prod(1 - above, axis=1))))

    def trials(self, tags: Ints, corpus: int) -> dict[Metric, Floats]:
        """How many random reviews of each label's tags, or of its true items, they are as good as."""
        tags = np.maximum(tags, 1)
        tagged = np.minimum(1, self.floor + self.labels * corpus / tags)
        # A hidden miss lies at a rank r with a chance that goes as 1 / r², and so evenly on the scale tags / r.
        nearness = (np.arange(_STEPS)[:, np.newaxis] + 0.5) / _STEPS
        weight = (1 / np.minimum(1, self.floor + nearness * self.labels * corpus / tags)).mean(axis=0)
        recall = np.where(self.floor < 1, tags / weight, np.inf)
        return {"precision": np.where(tagged < 1, tags * tagged, np.inf), "recall": recall, "f1": recall}


def rounds_to_grow(factor: float) -> int:
    """About how many rounds it takes for a label's evidence to grow by a factor."""
    return max(1, round(min(math.log(factor, _LABEL_GROWTH), _MOST_ROUNDS))) if factor > 1 else 1


def rounds_to_prove(
    dials: Dials, minimums: Sequence[Mapping[Metric, float]], tags: Ints, corpus: int
) -> tuple[Ints, Mask]:
    """How many more rounds each label of a good model is open for, and whether it is on recall."""
    needed = {metric: np.zeros(len(tags)) for metric in METRICS}
    for at in np.flatnonzero(tags).tolist():
        for metric, minimum in minimums[at].items():
            needed[metric][at] = trials_to_prove(metric, minimum, LIKELY_IN_ROUNDS)
    rounds = np.zeros(len(tags), np.int64)
    on_recall = np.zeros(len(tags), bool)
    for _ in range(_MOST_ROUNDS):
        trials = dials.after(rounds, on_recall).trials(tags, corpus)
        is_short = {metric: trials[metric] < needed[metric] for metric in needed}
        on_recall |= is_short["recall"] | is_short["f1"]
        rounds += np.any(list(is_short.values()), axis=0)
    return rounds, on_recall


def added_by(dials: Dials, rounds: Ints, on_recall: Mask, tags: Ints, corpus: int) -> float:
    """How many reviews so many more rounds add."""
    return dials.after(rounds, on_recall).size(tags, corpus) - dials.size(tags, corpus)
