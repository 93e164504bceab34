"""[items] bins: slices of a number."""

import math
from collections.abc import Sequence
from itertools import pairwise

import numpy as np
import polars as pl

from audit.inputs.chunks import ChunkParser
from audit.inputs.values import decimal_hint, parse_numbers

MISSING_NUMBER = r"(?i)^(na|n/a|nan|null|none)$"


def range_name(low: float, high: float) -> str:
    """A range that holds its low end and not its high one, in words. Either may be infinite."""
    if math.isinf(low):
        return f"under {high:.15g}"
    return f"{low:.15g} or more" if math.isinf(high) else f"{low:.15g} to under {high:.15g}"


def bin_names(edges: Sequence[float]) -> list[str]:
    """The slices that some edges make, from the lowest to the highest."""
    return [range_name(*ends) for ends in pairwise([-math.inf, *edges, math.inf])] if edges else []


def parse_bins(parser: ChunkParser, at: int, edges: Sequence[float]) -> pl.Series:
    """The slice of each cell of a column, or null for a blank. Text in place of a number is a fault."""
    text = parser.text(at)
    numbers = parse_numbers(text, parser.table.decimal)
    is_blank = np.isnan(numbers)
    is_text = is_blank & ~text.str.contains(MISSING_NUMBER).fill_null(True).to_numpy()
    is_text |= text.str.ends_with("%").fill_null(False).to_numpy()  # the edges could be shares, or per cent
    hint = decimal_hint(parser.occurrences(is_text, text).values, parser.options.section)
    fix = f"[items] bins needs numbers or blanks there.{hint}"
    parser.note_fault(at, is_text, "cell", "with something other than a plain number", fix)
    names = pl.Series(bin_names(edges)).gather(np.searchsorted(edges, numbers, side="right"))
    return names.set(pl.Series(is_blank), None)
