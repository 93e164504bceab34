"""Cuts one label's scores into bands by rank, and adds up the corpus and the reviewed items in each."""

from collections.abc import Iterable, Sequence

import numpy as np

from audit.common.arrays import Floats, Ints
from audit.common.hashing import GLANCE
from audit.dataset.scores import ScoreArrays
from audit.measure.rankings import Ranking, all_scores, scores_of
from audit.measure.tracing import scores_from
from audit.stats.bias import BANDS, BandSums, edge_ranks
from audit.stats.counts import SUMS

_TAGS_AT_A_GLANCE = 2_000  # from which the glance alone gives edges that are near enough
_SPARE_RANKS = 40


def count_bands(rankings: Sequence[Ranking], label: int, tags: int, scored: int, totals: BandSums) -> BandSums:
    """Splits the `totals` of all items into a label's bands. Absent pairs are in the last."""
    corpus: Iterable[Floats] = (scores for ranking in rankings for scores in all_scores(ranking, label))
    ranks = edge_ranks(tags, scored)
    glance = np.sort(next(scores_of(rankings, "glance", label))["score"])
    if tags >= _TAGS_AT_A_GLANCE:
        edges = _at_ranks(glance, ranks // GLANCE)
    else:
        # Only the top needs sorting. Should the floor lie above the last edge by chance, that edge is left out.
        floor = min(_at_ranks(glance, 2 * ranks[-1:] // GLANCE + _SPARE_RANKS).tolist(), default=-np.inf)
        highest = np.sort(np.concatenate([scores_from(scores, floor) for scores in corpus]))
        edges = _at_ranks(highest, ranks)
        corpus = [highest]
    audited = (ranking.get("audited", ranking["reviewed"]).of(label) for ranking in rankings)
    reviewed, weights, squares = _reaching(audited, edges)
    if any("design" in ranking for ranking in rankings):
        frame, design, _ = _reaching((ranking["design"].of(label) for ranking in rankings), edges)
    else:
        frame, design, _ = _reaching(({"score": scores} for scores in corpus), edges)
    reaching = BandSums(frame, design, reviewed, weights, squares)
    # Where there are too few scores for an edge, all items reach it.
    reached_by_all = np.repeat(totals, BANDS - len(edges), axis=1)
    return BandSums(*np.diff(np.hstack([reaching, reached_by_all]), prepend=0))


def _at_ranks(rising: Floats, ranks: Ints) -> Floats:
    """The scores at these ranks from the top, as far as there are any."""
    scores = rising[-ranks[ranks <= len(rising)]]
    return scores[scores > -np.inf]


def _reaching(parts: Iterable[ScoreArrays], edges: Floats) -> Floats:
    """The number, the weight and the squared weight of the items that reach each edge. No weight counts as 1."""
    sums = np.zeros((len(SUMS), len(edges)))
    for part in parts:
        for at, edge in enumerate(edges):
            reaches = part["score"] >= edge
            if "weight" in part:
                weights = part["weight"][reaches]
                sums[:, at] += len(weights), weights.sum(), weights @ weights
            else:
                sums[:, at] += np.count_nonzero(reaches)
    return sums
