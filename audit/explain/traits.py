"""A trait is something that an item may have in one column: some words, a value, or a number in a range."""

import math
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from audit.common.arrays import Floats, Ints, Mask
from audit.explain.words import as_written, spaced
from audit.inputs.bins import range_name
from audit.model.patterns import Match

# Three digits after a comma could be thousands, so such a cell is no number.
_DECIMAL_COMMA = r"^(-?[0-9]+),([0-9]{1,2}|[0-9]{4,})$"


@dataclass(frozen=True)
class ItemColumn:
    """One attribute of some items. Each view of it depends on the cell alone, so batches agree."""

    texts: pl.Series
    lengths: Floats  # NaN for a blank

    @classmethod
    def of(cls, texts: pl.Series) -> "ItemColumn":
        return cls(texts, texts.str.len_chars().cast(pl.Float64).to_numpy())

    @cached_property
    def spaced(self) -> pl.Series:
        return spaced(self.texts).rechunk()

    @cached_property
    def numbers(self) -> Floats:
        """NaN for whatever is no finite number."""
        numbers = self.texts.str.replace(_DECIMAL_COMMA, "$1.$2").cast(pl.Float64, strict=False).to_numpy()
        return np.where(np.isfinite(numbers), numbers, np.nan)


@dataclass(frozen=True)
class Trait:
    """A range holds its `low` end, and not its `high` one."""

    attribute: str
    match: Match
    text: str = ""
    low: float = -math.inf
    high: float = math.inf

    @property
    def value(self) -> str:
        """As a report has it."""
        if self.match in ("range", "length"):
            return range_name(self.low, self.high)
        return as_written(self.text) if self.match == "words" else self.text

    def among(self, column: ItemColumn, rows: Ints) -> Mask:
        """Which of these rows have it."""
        if self.match == "blank":
            return np.asarray(np.isnan(column.lengths[rows]))
        if self.match == "words":
            return column.spaced.gather(rows).str.contains(f" {self.text} ", literal=True).fill_null(False).to_numpy()
        if self.match == "value":
            return column.texts.gather(rows).eq_missing(self.text).to_numpy()
        numbers = (column.numbers if self.match == "range" else column.lengths)[rows]
        return (numbers >= self.low) & (numbers < self.high)
