"""Cuts one label's scores into bands by rank, and counts the scored and the reviewed items in each."""

from collections.abc import Iterator, Sequence

import numpy as np

from audit.common.arrays import Floats, Ints
from audit.measure.rankings import Ranking, ScoreGroup
from audit.stats.bias import BANDS, edge_ranks

_TAGS_RANKED = 20_000  # with more, every so many scores give edges that are near enough


def count_bands(rankings: Sequence[Ranking], label: int, tags: int, scored: int, reviewed: int) -> Ints:
    """The items in each band: a row for the corpus, and one for the reviewed. Absent pairs are in the last."""
    stride = max(1, tags // _TAGS_RANKED)
    ranks = np.maximum(edge_ranks(tags, scored) // stride, 1)
    highest = _highest((scores[::stride] for scores in _corpus(rankings, label)), ranks[-1])
    edges = highest[ranks[ranks <= len(highest)] - 1]
    audited: Iterator[Floats] = (ranking.get("audited", ranking["reviewed"]).of(label)["score"] for ranking in rankings)
    at_least = [_at_or_above(_corpus(rankings, label), edges, scored), _at_or_above(audited, edges, reviewed)]
    return np.diff(at_least, prepend=0)


def _corpus(rankings: Sequence[Ranking], label: int) -> Iterator[Floats]:
    groups: tuple[ScoreGroup, ...] = ("reviewed", "unreviewed")
    return (ranking[group].of(label)["score"] for ranking in rankings for group in groups if group in ranking)


def _highest(parts: Iterator[Floats], most: int) -> Floats:
    """The highest finite scores, from the top down."""
    kept, floor = next(parts), -np.inf
    for scores in parts:
        kept = np.concatenate([kept, scores[scores > floor]])
        if len(kept) > 2 * most:
            kept = np.partition(kept, -most)[-most:]
            floor = kept[0]
    return np.sort(kept[kept > -np.inf])[::-1][:most]


def _at_or_above(parts: Iterator[Floats], edges: Floats, items: int) -> Ints:
    """How many items reach each edge. Where there are too few scores for an edge, all do."""
    counts = np.sum([[np.count_nonzero(scores >= edge) for edge in edges] for scores in parts], axis=0, dtype=np.int64)
    return np.append(counts, [items] * (BANDS - len(edges)))
