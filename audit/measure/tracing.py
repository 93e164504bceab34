"""Traces one label's exact curve from its scores in every batch. They are sorted by value, which needs no argsort."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import polars as pl

from audit.common.arrays import Floats, Ints
from audit.common.hashing import FOLDS
from audit.dataset.scores import ScoreArrays
from audit.measure.rankings import Ranking, scores_of
from audit.stats.curves import Cumulative, ExactCurve, Sweep

SCORES_AT_ONCE = 16_000_000
_TRACED = ("score", "weight", "fold")
_SCORES_WORTH_A_FILTER = 50_000


def trace_curve(rankings: Sequence[Ranking], label: int, also_at: Iterable[float], with_folds: bool) -> ExactCurve:
    """One label's curve, with a stop at each true item's score and at those of `also_at`."""
    positives = next(scores_of(rankings, "positives", label, only=_TRACED))
    further = np.array([*also_at, -np.inf], positives["score"].dtype)
    scores = np.sort(np.concatenate([positives["score"], further]))
    rising = scores[np.concatenate([[True], scores[1:] != scores[:-1]])]
    folds = range(FOLDS) if with_folds else [None]

    def tally(portions: Iterable[ScoreArrays]) -> tuple[list[Cumulative], Floats | Ints]:
        totals: list[Cumulative] = []
        above: Any = 0
        for entries in portions:
            found = [_at_least(_in_fold(entries, fold), rising) for fold in folds]
            counts = [each for each, _ in found]
            totals = [old + new for old, new in zip(totals, counts, strict=True)] if totals else counts
            above = sum((each for _, each in found), above)
        return totals, above

    caught, positives_above = tally([positives])
    flagged, above = tally(scores_of(rankings, "reviewed", label, SCORES_AT_ONCE, _TRACED))
    false_alarms = [everything - true for everything, true in zip(flagged, caught, strict=True)]
    stops = rising[::-1]
    whole = Sweep(stops, sum(caught[1:], caught[0]), sum(false_alarms[1:], false_alarms[0]))
    parts = [Sweep(stops, *pair) for pair in zip(caught, false_alarms, strict=True)]
    return ExactCurve(whole, np.maximum(above - positives_above, 0), parts if with_folds else [])


def count_unreviewed(rankings: Sequence[Ranking], label: int, stops: Floats) -> Ints:
    """How many of a label's unreviewed items score at least as high as each stop."""
    counts = np.zeros(len(stops), np.int64)
    lowest = float(stops.min())
    for scores in (ranking["unreviewed"].of(label)["score"] for ranking in rankings if "unreviewed" in ranking):
        tagged = np.sort(scores_from(scores, lowest))
        counts += len(tagged) - np.searchsorted(tagged, stops)
    return counts


def _in_fold(entries: ScoreArrays, fold: int | None) -> ScoreArrays:
    if fold is None:
        return entries
    rows = np.flatnonzero(entries["fold"] == fold)
    return {name: values[rows] for name, values in entries.items() if name != "fold"}


def scores_from(scores: Floats, lowest: float) -> Floats:
    """The scores that reach `lowest`, read-only. Polars filters several times faster than NumPy."""
    column = pl.Series(scores)
    return column.filter(column >= lowest).to_numpy()


def _sort_for_search(scores: Floats, rising: Floats) -> None:
    """Sorts in place. Scores between the two lowest stops, often most, count alike and all become the lowest score."""
    low = 0
    if len(scores) > _SCORES_WORTH_A_FILTER and len(rising) > 1 and (lowest := scores.min()) > rising[0]:
        kept = scores_from(scores, float(rising[1]))
        low = len(scores) - len(kept)
        scores[low:] = kept
        scores[:low] = lowest
    scores[low:].sort()


def _at_least(entries: ScoreArrays, rising: Floats) -> tuple[Cumulative, Floats | Ints]:
    """Also the weight that lies strictly above each stop. May reorder `entries`."""
    scores = entries["score"]
    weights = entries.get("weight")
    if weights is None:
        _sort_for_search(scores, rising)
    else:
        order = np.argsort(scores)
        scores = scores[order]
        weights = weights[order]
    below = np.searchsorted(scores, rising)
    not_above = below.copy()
    if len(scores):  # most stops equal one score, their own, and need no second search
        not_above += scores.take(below, mode="clip") == rising
        tied = np.flatnonzero(scores.take(not_above, mode="clip") == rising)
        not_above[tied] = np.searchsorted(scores, rising[tied], side="right")
    n = len(scores) - below[::-1]
    n_above = len(scores) - not_above[::-1]
    if weights is None:
        return Cumulative(n, n), n_above
    from_the_top = np.concatenate([[0], np.cumsum(weights[::-1])])
    return Cumulative(n, from_the_top[n]), from_the_top[n_above]
