"""The traits that a search tries: each column's values, its words, and ranges of its numbers or of its length."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl
from numpy.typing import ArrayLike

from audit.common.arrays import Floats, Ints, Mask, runs
from audit.explain.traits import ItemColumn, Trait
from audit.explain.words import terms_in
from audit.inputs.bins import MISSING_NUMBER
from audit.model.patterns import Match

FEWEST_CASES = 5
_LONGEST_VALUE = 80
_MOST_CATEGORIES = 50  # a column with more values than this, or with longer ones, is a text
_LONGEST_CATEGORY = 40
_SECOND_END = 20  # a range has so many to choose from that one of them fits a little better by chance
_QUANTILES = np.linspace(0, 1, 21)


@dataclass(frozen=True)
class Candidates:
    """Some traits of one column, among the cases of one search."""

    add_up: Callable[[Floats], ArrayLike]  # from a value for each case to its sum for each trait
    trait: Callable[[int], Trait]
    breadth: Floats  # the share of all reviewed items that have each word; 0 for any other trait
    handicap: Floats  # a factor on each p-value in the ranking


Source = Callable[[Ints], Candidates]  # given the rows of the cases


def sources_in(attribute: str, column: ItemColumn, is_background: Mask) -> Iterator[Source]:
    """The kinds of trait that suit a column. Of two that fit the mistakes alike, the earlier is reported."""
    texts = column.texts
    is_title = attribute == "title"
    is_usable = texts.str.len_chars().le(0 if is_title else _LONGEST_VALUE).fill_null(True)
    values = pl.DataFrame({"term": texts.fill_null("")}).with_row_index("row").filter(is_usable)
    yield _TermIndex.of(attribute, "value", values, np.zeros(len(texts), bool)).among

    distinct = texts.drop_nulls().n_unique()
    is_missing = texts.str.contains(MISSING_NUMBER).fill_null(True).to_numpy()
    if (np.isfinite(column.numbers) | is_missing).all():
        yield from [partial(_ranges, attribute, "range", column.numbers)] if distinct > 2 else []
    elif is_title or (not attribute.startswith("slice") and _is_text(distinct, column.lengths)):
        yield _TermIndex.of(attribute, "words", terms_in(column.spaced), is_background).among
        yield partial(_ranges, attribute, "length", column.lengths)


def _is_text(distinct: int, lengths: Floats) -> bool:
    return distinct > _MOST_CATEGORIES or bool(np.nanmean(lengths) > _LONGEST_CATEGORY)


@dataclass(frozen=True)
class _TermIndex:
    """The words or values that each row has."""

    attribute: str
    match: Match
    terms: pl.Series
    starts: Ints  # of each row's entries
    entries: Ints
    breadth: Floats

    @classmethod
    def of(cls, attribute: str, match: Match, found: pl.DataFrame, is_background: Mask) -> "_TermIndex":
        terms = found.group_by("term", maintain_order=True).agg(pl.col("row").unique())
        terms = terms.filter(pl.col("row").list.len() >= FEWEST_CASES)
        terms = (_without_idle_pairs(terms) if match == "words" else terms).with_row_index("entry")
        pairs = terms.select("entry", "row").explode("row", empty_as_null=False).sort("row", "entry")
        rows, entries = (pairs[name].to_numpy().astype(np.int64) for name in ("row", "entry"))
        breadth = np.bincount(entries[is_background[rows]], minlength=terms.height) / max(1, is_background.sum())
        return cls(
            attribute, match, terms["term"], np.searchsorted(rows, np.arange(len(is_background) + 1)), entries, breadth
        )

    def among(self, rows: Ints) -> Candidates:
        lengths = self.starts[rows + 1] - self.starts[rows]
        entries = self.entries[runs(self.starts[rows], lengths)]
        is_frequent = np.bincount(entries, minlength=len(self.terms)) >= FEWEST_CASES
        frequent = np.flatnonzero(is_frequent)
        is_kept = is_frequent[entries]
        cases = np.repeat(np.arange(len(rows)), lengths)[is_kept]
        traits = (np.cumsum(is_frequent) - 1)[entries[is_kept]]

        def trait(at: int) -> Trait:
            term = self.terms[int(frequent[at])]
            return Trait(self.attribute, self.match if term else "blank", term)

        def add_up(each: Floats) -> ArrayLike:
            return np.bincount(traits, each[cases], len(frequent))

        return Candidates(add_up, trait, self.breadth[frequent], np.ones(len(frequent)))


def _without_idle_pairs(terms: pl.DataFrame) -> pl.DataFrame:
    """A pair says nothing more than one of its words, if that never stands without the other."""
    rows = terms["row"].list.len()
    words = terms["term"].str.split_exact(" ", 1).struct.unnest()
    first, second = (each.replace_strict(terms["term"], rows, default=0, return_dtype=rows.dtype) for each in words)
    return terms.filter(words.to_series(1).is_null() | ((first != rows) & (second != rows)))


def _ranges(attribute: str, match: Match, numbers: Floats, rows: Ints) -> Candidates:
    """Every range between two of about twenty edges."""
    own = numbers[rows]
    known = np.flatnonzero(~np.isnan(own))
    ends = np.concatenate([[-np.inf], _edges(own[known]), [np.inf]])
    steps = np.searchsorted(ends, own[known], side="right")
    lows, highs = np.delete(np.triu_indices(len(ends), 1), len(ends) - 2, axis=1)  # less the one without a limit
    is_closed = np.isfinite(ends[lows] - ends[highs])

    def add_up(each: Floats) -> ArrayLike:
        below = np.cumsum(np.bincount(steps, each[known], len(ends)))
        return np.asarray(below[highs] - below[lows])

    def trait(at: int) -> Trait:
        return Trait(attribute, match, low=float(ends[lows[at]]), high=float(ends[highs[at]]))

    return Candidates(add_up, trait, np.zeros(len(lows)), np.where(is_closed, _SECOND_END, 1.0))


def _edges(numbers: Floats) -> Floats:
    """Quantiles, each with no more digits than it takes to stay apart from its neighbours."""
    if not len(numbers):
        return numbers
    ordered = np.sort(numbers)
    edges = np.unique(ordered[(_QUANTILES * (len(ordered) - 1)).astype(np.int64)])
    gaps = np.diff(edges)
    digits = -np.floor(np.log10(np.minimum(gaps, np.append(gaps[1:], np.inf))) + 1e-9)
    return np.unique([round(edge, int(own)) + 0.0 for edge, own in zip(edges[1:].tolist(), digits, strict=True)])
