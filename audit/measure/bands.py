"""Cuts one label's scores into bands by rank, and counts the scored and the reviewed items in each."""

from collections.abc import Iterable, Sequence

import numpy as np

from audit.common.arrays import Floats, Ints
from audit.common.hashing import GLANCE
from audit.measure.rankings import Ranking, all_scores, scores_of
from audit.measure.tracing import scores_from
from audit.stats.bias import BANDS, edge_ranks

_TAGS_AT_A_GLANCE = 2_000  # from which the glance alone gives edges that are near enough
_SPARE_RANKS = 40


def count_bands(rankings: Sequence[Ranking], label: int, tags: int, scored: int, reviewed: int) -> Ints:
    """The items in each band: a row for the corpus, and one for the reviewed. Absent pairs are in the last."""
    corpus: Iterable[Floats] = (scores for ranking in rankings for scores in all_scores(ranking, label))
    audited = (ranking.get("audited", ranking["reviewed"]).of(label)["score"] for ranking in rankings)
    ranks, glance = edge_ranks(tags, scored), np.sort(next(scores_of(rankings, "glance", label))["score"])
    if tags >= _TAGS_AT_A_GLANCE:
        edges = _at_ranks(glance, ranks // GLANCE)
    else:
        # Only the top needs sorting. Should the floor lie above the last edge by chance, that edge is left out.
        floor = min(_at_ranks(glance, 2 * ranks[-1:] // GLANCE + _SPARE_RANKS).tolist(), default=-np.inf)
        highest = np.sort(np.concatenate([scores_from(scores, floor) for scores in corpus]))
        edges, corpus = _at_ranks(highest, ranks), [highest]
    reaching = np.array([_reaching(corpus, edges, scored), _reaching(audited, edges, reviewed)])
    return np.asarray(reaching[:, 1:] - reaching[:, :-1])


def _at_ranks(rising: Floats, ranks: Ints) -> Floats:
    """The scores at these ranks from the top, as far as there are any."""
    scores = rising[-ranks[ranks <= len(rising)]]
    return scores[scores > -np.inf]


def _reaching(parts: Iterable[Floats], edges: Floats, items: int) -> list[int]:
    """0, and then how many items reach each edge. Where there are too few scores for an edge, all do."""
    counts = [[np.count_nonzero(row) for row in scores >= edges[:, np.newaxis]] for scores in parts]
    return [0, *map(sum, zip(*counts, strict=True)), *[items] * (BANDS - len(edges))]
