"""What a cell means: a score, a yes or no, a blank, or none of those."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cache

import numpy as np
import polars as pl

from audit.common.arrays import Floats, Mask
from audit.common.names import fold
from audit.config.schema import SourceSection, Words
from audit.inputs.cell_stats import CellKind
from audit.readers.table import DecimalMark

NO, YES, UNKNOWN, BLANK = 0, 1, 2, 3  # how the truth's cells are kept

PRECEDENCE = np.array([0, 3, 2, 1], np.int8)  # of those where two labels become one: a yes to either is a yes

_TICKS = [*"✓✔☑✅√"]
_WORDS = dict.fromkeys(["true", "yes", "y", "x", "accept", "accepted", "present", *_TICKS], 1.0)
_WORDS |= dict.fromkeys(["false", "no", "n", "reject", "rejected", "absent", *"✗✘❌☐"], 0.0)
_NO_WORDS = Words.model_construct(yes=[], no=[])
_THOUSANDS_OR_DECIMAL = r"^[+-]?[1-9][0-9]{0,2},[0-9]{3}$"
_POINT_OR_THOUSANDS = r"^[+-]?[1-9][0-9]{0,2}\.[0-9]{3}$"
_WITH_COMMA = r"^[+-]?[0-9]*,[0-9]+(e.*)?$"
_GROUPED = {
    ".": r"^\s*[+-]?[1-9][0-9]{0,2}(,[0-9]{3})+(\.[0-9]*)?\s*$",
    ",": r"^\s*[+-]?[1-9][0-9]{0,2}(\.[0-9]{3})+(,[0-9]*)?\s*$",
}


@dataclass(frozen=True)
class ParsedColumn:
    """A column's values, with a mask for each kind of cell, or a count where no message needs examples."""

    values: pl.Series
    kinds: dict[CellKind, Mask | int]


def count_of(cells: Mask | int) -> int:
    """How many cells are of a kind."""
    return cells if isinstance(cells, int) else int(np.count_nonzero(cells))


def parse_scores(column: pl.Series, decimal: DecimalMark = "unknown", words: Words = _NO_WORDS) -> ParsedColumn:
    """Parses a model's values, which keep their own precision. A yes is 1, a no is 0, and a blank is below all."""
    if column.dtype == pl.Boolean:
        return ParsedColumn(column.fill_null(False), _boolean_kinds(column) | {CellKind.WORD: column.count()})
    numbers, kinds = _with_words(column, *_to_numbers(column, decimal), words)
    kinds[CellKind.DOUBLE] = len(column) * (numbers.dtype == np.float64)
    kinds[CellKind.FRACTION] = int((np.floor(numbers[:256]) < numbers[:256]).sum())
    if kinds[CellKind.FRACTION] and numbers.min() >= 0 and numbers.max() <= 1:
        return ParsedColumn(pl.Series(numbers), kinds | {CellKind.NUMBER: len(numbers)})
    kinds = _number_kinds(numbers, kinds)
    kinds[CellKind.OUTSIDE] = np.isfinite(numbers) & ((numbers < 0) | (numbers > 1))
    kinds[CellKind.NEGATIVE] = int(np.count_nonzero(numbers < 0))
    return ParsedColumn(pl.Series(np.nan_to_num(numbers, nan=-np.inf, posinf=0, neginf=0)), kinds)


def parse_truth(
    column: pl.Series, decimal: DecimalMark = "unknown", unknown: Sequence[float | str] = (), words: Words = _NO_WORDS
) -> ParsedColumn:
    """Parses a truth's values to Booleans, or else to NO, YES, UNKNOWN and BLANK."""
    is_usual = not (unknown or words.yes or words.no)
    if is_usual and column.dtype.is_integer() and {column.min(), column.max()} <= {0, 1}:
        column = column.cast(pl.Boolean)
    if column.dtype == pl.Boolean and not unknown:
        values = column.cast(pl.Int8).fill_null(BLANK) if column.has_nulls() else column
        return ParsedColumn(values, _boolean_kinds(column))
    numbers, kinds = _to_numbers(column, decimal)
    if is_usual and (numbers == (is_yes := numbers == 1)).all():
        return ParsedColumn(pl.Series(is_yes), kinds | {CellKind.YES: is_yes, CellKind.NO: ~is_yes})
    is_unknown = _listed(column, numbers, unknown)
    numbers, kinds = _with_words(column, numbers, kinds, words)
    kinds = _number_kinds(numbers, kinds)
    kinds = {kind: np.logical_and(mask, ~is_unknown) for kind, mask in kinds.items()}
    kinds[CellKind.UNKNOWN] = is_unknown
    codes = np.select([is_unknown, numbers == 1, numbers == 0], [UNKNOWN, YES, NO], BLANK)
    return ParsedColumn(pl.Series(codes.astype(np.int8)), kinds)


def holds_values(column: pl.Series, decimal: DecimalMark, keys: SourceSection, *, or_scores: bool = False) -> bool:
    """Whether nine in ten of the filled cells are answers. -1 is a common way to say "unsure"."""
    kinds = parse_truth(column, decimal, [-1, *getattr(keys, "unknown", ())], keys.words).kinds
    odd = count_of(kinds.get(CellKind.TEXT, 0))
    if not or_scores:
        odd += count_of(kinds.get(CellKind.NUMBER, 0))
    return 10 * odd <= len(column) - count_of(kinds[CellKind.BLANK])


def parse_numbers(column: pl.Series, decimal: DecimalMark = "unknown") -> Floats:
    """Parses numbers, with NaN for whatever is not one."""
    numbers, kinds = _to_numbers(column, decimal)
    return np.where(kinds.get(CellKind.WORD, False), np.nan, numbers.astype(np.float64))


def parse_weights(column: pl.Series, decimal: DecimalMark) -> Floats:
    """Parses weights, which run into the thousands: where commas are likely, 1.200 alone is no number but NaN."""
    numbers = parse_numbers(column, decimal)
    if decimal == "likely comma" and column.dtype == pl.String:
        text = column.fill_null("").str.strip_chars()
        is_ambiguous = text.str.contains(_POINT_OR_THOUSANDS)
        if (is_ambiguous == text.str.contains(".", literal=True)).all():
            numbers[is_ambiguous.to_numpy()] = np.nan
    return numbers


def decimal_hint(examples: Iterable[str], section: str) -> str:
    """A sentence on the key `decimal`, if one of the values could be read with either mark. Otherwise nothing."""
    is_ambiguous = any(re.search(r"[1-9][0-9]*[.,][0-9]{3}\b", example) for example in examples)
    return f' If a comma or a point groups thousands, set [{section}] decimal = "." or ",".' * is_ambiguous


def is_yes(column: pl.Series) -> Mask:
    """Which cells say yes."""
    mask: Mask = _to_numbers(column, "unknown")[0] == 1
    return mask


def merge_values(columns: Sequence[pl.Series], are_answers: bool) -> pl.Series:
    """The parsed values of labels that become one: the highest score, or the answer that has precedence."""
    if len(columns) == 1:
        return columns[0]
    if not are_answers:
        is_mixed = any(column.dtype == pl.Float64 for column in columns)
        return pl.select(pl.max_horizontal(map(widen, columns) if is_mixed else columns)).to_series()
    highest = np.max([PRECEDENCE[column.cast(pl.Int8).to_numpy()] for column in columns], axis=0)
    return pl.Series(np.argsort(PRECEDENCE).astype(np.int8)[highest])


def widen(scores: pl.Series) -> pl.Series:
    """Converts scores to double precision by way of the shortest decimal, so that a Float32 0.7 still meets 0.7."""
    if scores.dtype == pl.Float32:
        return scores.cast(pl.String).cast(pl.Float64)
    if scores.dtype == pl.List(pl.Float32):
        return scores.cast(pl.List(pl.String)).cast(pl.List(pl.Float64))
    return scores


def _boolean_kinds(column: pl.Series) -> dict[CellKind, Mask | int]:
    yes = int(column.sum())
    blank = column.is_null().to_numpy() if column.has_nulls() else 0
    return {CellKind.YES: yes, CellKind.NO: len(column) - column.null_count() - yes, CellKind.BLANK: blank}


def _number_kinds(numbers: Floats, known: dict[CellKind, Mask | int]) -> dict[CellKind, Mask | int]:
    yes = numbers == 1
    no = numbers == 0
    return known | {
        CellKind.YES: yes,
        CellKind.NO: no,
        CellKind.BLANK: np.isnan(numbers) & np.logical_not(known.get(CellKind.TEXT, False)),
        CellKind.NUMBER: np.isfinite(numbers) & ~yes & ~no,
        CellKind.INFINITE: np.isinf(numbers),
    }


def _to_numbers(column: pl.Series, decimal: DecimalMark) -> tuple[Floats, dict[CellKind, Mask | int]]:
    dtype = column.dtype
    if dtype == pl.Float16:
        return _half_floats()[column.cast(pl.Float32).to_numpy().astype(np.float16).view(np.uint16)], {}
    if dtype.is_float():
        return column.to_numpy(), {}
    if dtype.is_integer() or dtype == pl.Boolean:
        return column.cast(pl.Float64).to_numpy(), {}
    if dtype != pl.String and not dtype.is_decimal():
        return np.full(len(column), np.nan), {CellKind.TEXT: column.is_not_null().to_numpy()}
    text = column.cast(pl.String) if dtype.is_decimal() else column
    if decimal in _GROUPED:
        is_grouped = text.str.contains(_GROUPED[decimal]).fill_null(False)
        text = text.str.replace_all("," if decimal == "." else ".", "", literal=True).zip_with(is_grouped, text)
    numbers = text.cast(pl.Float64, strict=False)
    if numbers.null_count() == text.null_count():
        return numbers.to_numpy(), {}
    text = text.str.strip_chars().str.strip_suffix("\N{VARIATION SELECTOR-16}").str.to_lowercase()
    known = _WORDS | {"x": None} if text.is_in(_TICKS).any() else _WORDS  # beside ticks, it may well mean no
    words = text.replace_strict(known, default=None, return_dtype=pl.Float64)
    numbers = numbers.fill_null(words)
    unread = numbers.is_null() & (text.fill_null("") != "")
    if unread.any():
        numbers = numbers.fill_null(_as_people_write_numbers(text, decimal))
        if decimal != "." and text.str.contains(_WITH_COMMA).any():  # then a point may group thousands
            is_ambiguous = text.str.contains(_POINT_OR_THOUSANDS).fill_null(False)
            numbers = numbers.set(is_ambiguous, None)
            unread = unread | is_ambiguous
    kinds: dict[CellKind, Mask | int] = {
        CellKind.WORD: words.is_not_null().to_numpy(),
        CellKind.TEXT: (unread & numbers.is_null()).to_numpy(),
    }
    return numbers.to_numpy(), kinds


def _with_words(
    column: pl.Series, numbers: Floats, kinds: dict[CellKind, Mask | int], words: Words
) -> tuple[Floats, dict[CellKind, Mask | int]]:
    """The user's own words come before the usual ones."""
    if not (words.yes or words.no):
        return numbers, kinds
    is_yes, is_no = (_listed(column, numbers, own) for own in (words.yes, words.no))
    is_word = is_yes | is_no
    kinds = {
        CellKind.WORD: np.logical_or(is_word, kinds.get(CellKind.WORD, False)),
        CellKind.TEXT: np.logical_and(~is_word, kinds.get(CellKind.TEXT, False)),
    }
    return np.where(is_word, is_yes, numbers), kinds


def _as_people_write_numbers(text: pl.Series, decimal: DecimalMark) -> pl.Series:
    # Moving the point, rather than dividing by 100, keeps 7% exactly equal to 0.07.
    text = text.str.replace("\N{MINUS SIGN}", "-").str.replace(r"\s*%$", "e-2")
    ambiguous = text.str.contains(_THOUSANDS_OR_DECIMAL)
    if decimal in (".", "unknown") and not (text.str.contains(_WITH_COMMA) & ~ambiguous).any():
        text = text.set(ambiguous.fill_null(False), "?")
    return text.str.replace(",", ".").cast(pl.Float64, strict=False)


def _listed(column: pl.Series, numbers: Floats, values: Sequence[float | str]) -> Mask:
    if not values:
        return np.zeros(len(column), bool)
    words = pl.Series([fold(str(value)) for value in values], dtype=pl.String)
    mask = np.isin(numbers, words.cast(pl.Float64, strict=False).drop_nulls().to_numpy().astype(numbers.dtype))
    if column.dtype == pl.String:
        text = column.fill_null("").str.strip_chars().str.normalize("NFC").str.to_lowercase()
        mask |= text.is_in(words.to_list()).to_numpy()
    return mask


@cache
def _half_floats() -> Floats:
    return np.arange(2**16, dtype=np.uint16).view(np.float16).astype(str).astype(np.float64)
