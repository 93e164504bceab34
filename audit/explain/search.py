"""Finds the traits that stand out among one kind of a label's mistakes."""

import math
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from audit.common.arrays import Floats, Ints, Mask
from audit.explain.candidates import FEWEST_CASES, Source
from audit.explain.traits import ItemColumn, Trait
from audit.explain.words import whole_phrase
from audit.stats.association import Cases, has_odds_ratio, log_chance

_MOST_PATTERNS = 3
_LEAST_ODDS_RATIO = 2
_COMMON = 0.2  # a word that so many items have, and so many of the right ones, says nothing
_BEYOND_LENGTH = 0.01  # the p-value under which a trait stands out among texts of like length
_NEARLY_ALL = 0.9


class PatternSearch:
    """One search, among the cases at some `rows` of the columns."""

    def __init__(self, sources: Sequence[Source], columns: Mapping[str, ItemColumn], rows: Ints) -> None:
        self._columns = columns
        self._rows = rows
        self._candidates = [source(rows) for source in sources]
        self._breadth = np.concatenate([each.breadth for each in self._candidates])
        self._handicap = np.log(np.concatenate([each.handicap for each in self._candidates]))
        self._firsts = np.cumsum([0, *(len(each.breadth) for each in self._candidates)])

    def find(self, cases: Cases, alpha: float) -> Iterator[Trait]:
        """Takes the strongest, sets its items aside, and repeats."""
        having = self._add_up(cases)
        mistakes_at_first = having[0]
        for _ in range(_MOST_PATTERNS):
            is_fresh = 2 * having[0] > mistakes_at_first  # or it would mostly repeat an earlier pattern
            real = self._strongest_first(having, cases.totals, is_fresh, alpha)
            if not len(real):
                return
            trait = self._most_telling(real, cases)
            has_it = self._has(trait)
            yield self._in_full(trait, has_it & cases.is_wrong)
            cases = cases.without(has_it)
            having = self._add_up(cases)

    def _strongest_first(self, having: Floats, totals: Floats, is_fresh: Mask, alpha: float) -> Ints:
        """Those that stand out by number and by weight. A tie goes to the one that other items have least."""
        is_tried = having[0] + having[1] > FEWEST_CASES - 1e-9
        is_common = (self._breadth > _COMMON) & (having[1] > _COMMON * totals[1])
        is_marked = has_odds_ratio(having[2:], totals[2:], _LEAST_ODDS_RATIO)
        fit = np.flatnonzero(is_tried & ~is_common & is_fresh & is_marked)
        by_number = log_chance(having[:2, fit], totals[:2])
        by_weight = log_chance(having[2:, fit], totals[2:])
        is_real = np.maximum(by_number, by_weight) < math.log(alpha / max(1, is_tried.sum()))
        real = fit[is_real]
        weakness = by_weight[is_real] + self._handicap[real]
        return real[np.lexsort((self._breadth[real], weakness.round(6)))]

    def _most_telling(self, real: Ints, cases: Cases) -> Trait:
        """Some words make a text long, and a long text has more words. The length stands if it explains the rest."""
        strongest = self._trait(real[0])
        if strongest.match != "length":
            return strongest
        rivals = real[[self._trait(at).match != "length" for at in real]]
        alike = cases.without(~self._has(strongest))
        having = self._add_up(alike)[:2, rivals]
        stands_out = log_chance(having, alike.totals[:2]) < math.log(_BEYOND_LENGTH / max(1, len(rivals)))
        says_as_much = having[0] >= _NEARLY_ALL * alike.totals[0]
        return next(map(self._trait, rivals[stands_out | says_as_much]), strongest)

    def _in_full(self, trait: Trait, mistakes: Mask) -> Trait:
        if trait.match != "words":
            return trait
        texts = self._columns[trait.attribute].spaced.gather(self._rows[mistakes])
        return replace(trait, text=whole_phrase(trait.text, texts))

    def _add_up(self, cases: Cases) -> Floats:
        return np.array([np.concatenate([each.add_up(part) for each in self._candidates]) for part in cases.parts])

    def _trait(self, at: int) -> Trait:
        source = int(np.searchsorted(self._firsts, at, side="right")) - 1
        return self._candidates[source].trait(at - self._firsts[source])

    def _has(self, trait: Trait) -> Mask:
        return trait.among(self._columns[trait.attribute], self._rows)
