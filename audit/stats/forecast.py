"""How many reviews it will take to settle a check. docs/statistics.md has the method and its evidence."""

import math
from collections.abc import Iterable, Mapping
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from scipy.special import ndtr, ndtri

from audit.common.arrays import Floats, Mask
from audit.model.terms import Metric
from audit.stats.intervals import SHOWN_ALPHA, f1_to_jaccard

BY_RANK = 0.7  # of a chosen sample; the rest is spread evenly, so that an item the model is blind to has a fair chance
_GROWTHS = np.geomspace(1.05, 10_000, 200)
_LOW, _LIKELY, _HIGH = 0.1, 0.75, 0.9  # the chances that a check is settled by then
LIKELY_IN_ROUNDS = 0.5  # for each label; their costs add up, and so their luck evens out
_HOPE = 50  # in rounds, a good model is expected until about so many trials say otherwise
_GOOD_MODEL = 2 / 3  # of the way from its minimum to 100%
_HEAVY_MISSES = 2  # how many of a chosen sample's true items say as much about recall as a random one


class Span(NamedTuple):
    """A forecast: the amount that will probably do, and a likely range around it."""

    low: float
    likely: float
    high: float

    @classmethod
    def covering(cls, spans: Iterable["Span"]) -> "Span":
        """What serves them all."""
        return cls(*map(max, zip(*spans, strict=True)))


class Prospect(NamedTuple):
    """What a check that is not settled shows so far. For F1, the shares are those of the Jaccard index."""

    share: float
    trials: float
    minimum: float
    alpha: float  # of the bounds that decide it
    reviewed: float  # the share of the corpus, where that narrows the lower bound
    allowance: float  # by how much mistakes that a weighted or grouped sample may hide lower it
    fails_by_estimate: bool  # and not only by its upper bound
    is_in_rounds: bool = False


@lru_cache(maxsize=4096)
def growth_to_settle(prospect: Prospect) -> Span:
    """By what factor the sample must grow. It allows for the true figure's being other than the one measured."""
    share = prospect.share
    trials = prospect.trials
    minimum = prospect.minimum
    later = trials * _GROWTHS
    margin = ndtri(1 - prospect.alpha) * np.sqrt(minimum * (1 - minimum) / later)
    unreviewed = np.maximum(1 - prospect.reviewed * _GROWTHS, 0)
    passes_from = minimum + margin * np.sqrt(unreviewed) + 0.5 / later + prospect.allowance / _GROWTHS
    fails_under = minimum if prospect.fails_by_estimate else minimum - margin - 0.5 / later

    # On the scale of its arcsine, a share's spread does not depend on the share.
    hope = _HOPE * prospect.is_in_rounds
    good = minimum + _GOOD_MODEL * (1 - minimum)
    of_new_reviews = (share * trials + good * hope + 3 / 8) / (trials + hope + 3 / 4)
    centre = _arcsine((share + (_GROWTHS - 1) * of_new_reviews) / _GROWTHS)
    spread = (1 - 1 / _GROWTHS) * np.sqrt((1 / (trials + hope) + 1 / (later - trials)) / 4)
    passes = ndtr((centre - _arcsine(passes_from)) / spread) * (passes_from < 1)
    fails = ndtr((_arcsine(fails_under) - centre) / spread)
    settled = passes + fails
    low = _first_growth((passes if prospect.fails_by_estimate else settled) >= _LOW)
    likely = _first_growth(settled >= (LIKELY_IN_ROUNDS if prospect.is_in_rounds else _LIKELY))
    return Span(min(low, likely), likely, _first_growth(settled >= _HIGH))


def growth_to_reach(count: int, wanted: int) -> Span:
    """By what factor a sample must grow for a `count` of rare items in it to reach the `wanted` one."""
    spread = math.sqrt(1 / count - 1 / wanted)
    factors = wanted / count * np.exp(ndtri([_LOW, _LIKELY, _HIGH]) * spread)
    return Span(*np.maximum(factors, _GROWTHS[0]).tolist())


def random_reviews_to_prove(minimums: Mapping[Metric, float], tags: int, corpus: int) -> float:
    """How many random reviews prove the minimums of a label with so many tags, if the model is good."""
    return min(corpus, max(trials_to_prove(*each) for each in minimums.items()) * corpus / tags)


def chosen_reviews_to_prove(minimums: list[dict[Metric, float]], tags: list[int], corpus: int) -> list[float]:
    """The same for each label, in a sample that `sample` chooses. It is 0 without minimums or tags."""
    # A tag's share of the sample depends on the interest of all items. Labels that overlap have less than this.
    interest = sum(1 + math.log(corpus / own) for own in tags if own)
    sizes = []
    for own, number in zip(minimums, tags, strict=True):
        trials = (trials_to_prove(*each) * (1 if each[0] == "precision" else _HEAVY_MISSES) for each in own.items())
        tags_per_review = BY_RANK / max(interest, 1) + (1 - BY_RANK) * number / corpus
        sizes.append(min(corpus, max(trials, default=0) / tags_per_review) if number else 0)
    return sizes


def trials_to_prove(metric: Metric, minimum: float, chance: float = _HIGH) -> float:
    """The denominator at which a good model has that chance to pass."""
    minimum = f1_to_jaccard(minimum) if metric == "f1" else minimum
    room = _GOOD_MODEL * (1 - minimum)
    if not room:
        return math.inf
    good = minimum + room
    for_the_bound = ndtri(1 - SHOWN_ALPHA) * math.sqrt(minimum * (1 - minimum))
    for_bad_luck = ndtri(chance) * math.sqrt(good * (1 - good))
    spread = for_the_bound + for_bad_luck
    return float((spread / room) ** 2 + 1 / room)


def _arcsine(share: Floats | float) -> Floats:
    return np.asarray(np.arcsin(np.sqrt(np.clip(share, 0, 1))))


def _first_growth(is_enough: Mask) -> float:
    return float(_GROWTHS[np.argmax(is_enough)]) if is_enough.any() else math.inf
