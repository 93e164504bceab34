"""The weight of a mistake that a weighted sample may hide, by the sample's design. See docs/statistics.md."""

from collections.abc import Mapping, Sequence

import numpy as np

from audit.common.arrays import Floats, Ints
from audit.measure.rankings import Ranking, scores_of
from audit.model.terms import Metric
from audit.stats.counts import FP, TP
from audit.stats.intervals import divide
from audit.stats.rates import ConfusionArray, Guards, N, W


class DesignScores:
    """One label's scores among the items that a sample was drawn from, with the weight that each would have had."""

    def __init__(self, rankings: Sequence[Ranking], label: int, items: float, total_weight: float) -> None:
        corpus = next(scores_of(rankings, "design", label))
        order = np.argsort(corpus["score"])[np.count_nonzero(corpus["score"] == -np.inf) :]
        self._scores = corpus["score"][order]
        self._weights = corpus["weight"][order]
        # Absent pairs tie for the last rank.
        self._absent = np.array([total_weight - self._weights.sum(), items - len(order)]) / items**2

    def guards(self, lowest_flagged: Floats) -> dict[Metric, Floats]:
        """The likely weight of a hidden false alarm, and of a hidden miss, at each cut-off; NaN if none can be."""
        scores = self._scores
        weights = self._weights
        unflagged = np.searchsorted(scores, lowest_flagged)
        pull = 1.0 / (len(scores) - np.searchsorted(scores, scores)) ** 2
        squares, total = (_sums_up_to(each[::-1], len(scores) - unflagged) for each in (weights**2, weights))
        weight, number = (_sums_up_to(each, unflagged) for each in (pull * weights, pull))
        return {
            "precision": divide(squares, total),
            "recall": divide(weight + self._absent[0], number + self._absent[1]),
        }


def choose_guards(by_design: Mapping[Metric, Floats], confusion: ConfusionArray, heaviest: Floats) -> Guards:
    """The design's guards where there are any, and else the mean weight of the tagged items, and the `heaviest`."""
    flagged = confusion[:, [TP, FP]].sum(axis=1)
    own: dict[Metric, Floats] = {"precision": divide(flagged[W], flagged[N], 0), "recall": heaviest}
    guards = own | {metric: np.where(np.isnan(each), own[metric], each) for metric, each in by_design.items()}
    return guards | {"f1": guards["recall"]}


def _sums_up_to(values: Floats, ends: Ints) -> Floats:
    return np.concatenate([[0], np.cumsum(values)])[ends]
