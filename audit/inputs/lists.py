"""Parses a whole column of lists, real or written as text. `list_text` takes the cells that Polars cannot."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from audit.common.arrays import Ints, Mask
from audit.common.names import Names, fold
from audit.inputs.ids import as_text
from audit.inputs.list_text import BRACKETED, WRAPPED, parse_list, unwrap
from audit.readers.json_document import json_text

SEPARATORS = (";", "|", ",")
_NAMES = pl.List(pl.String)
_VECTOR_ENTRY = r"(?i)^(-?[01]|-?[0-9]\.[0-9]*(e-[0-9]+)?|[0-9]e-[0-9]+|true|false)$"
_FLOAT_NAME = r"^(-?[0-9]+)\.0?$"
_CELLS_AT_ONCE = 20_000
_NAME = r'"[^"\\\x00-\x1f]*"'
_NUMBER = r"-?(0|[1-9][0-9]{0,15})(\.[0-9]+)?([eE][-+]?[0-9]{1,2})?"
_RECORD = rf'\{{("label": ?{_NAME}, ?"score": ?{_NUMBER}|"score": ?{_NUMBER}, ?"label": ?{_NAME})\}}'
_FIRST_RECORD = re.compile(
    r"""\[(?P<opening>\{(?P<mark>['"])label\2:(?P<space> ?)\2)[^'"]*(?P<between>\2,\3\2score\2:\3)"""
)
_ONLY_NUMBERS = r"^[-+.0-9\s]+$"
_NAMES_WITH_SCORES = r"^(\S+\s+[-+.0-9e]+\s*)+$"  # as fastText prints them


@dataclass(frozen=True)
class LabelLists:
    """A column of lists, parsed."""

    names: pl.Series  # lists of text; null for a blank cell
    scores: pl.Series | None = None  # lists of the same lengths
    is_scored: Mask | None = None  # by cell
    unreadable: Mask | None = None
    typed_names: frozenset[str] = frozenset()  # those from plain text, which may yet hold several labels

    def without(self, cells: Mask) -> "LabelLists":
        """The same, with null for these cells."""
        rows = np.flatnonzero(cells)
        return replace(
            self,
            names=_with_nulls(self.names, rows),
            scores=None if self.scores is None else _with_nulls(self.scores, rows),
        )


def _with_nulls(lists: pl.Series, rows: Ints) -> pl.Series:
    return lists.gather(pl.int_range(len(lists), eager=True).scatter(rows, None))


def find_separator(columns: Iterable[pl.Series], prefix: str = "") -> str | None:
    """The first of the usual separators that the text uses outside brackets, or a space if that precedes `prefix`."""
    used: set[str] = set()
    for column in (column for column in columns if column.dtype == pl.String):
        text = column.filter(~column.str.starts_with("[") | ~column.str.ends_with("]")).unique().str.strip_chars()
        text = unwrapped(text)
        plain = text.filter(~text.str.contains(BRACKETED))
        used |= {separator for separator in SEPARATORS if plain.str.contains(separator, literal=True).any()}
        if prefix and plain.str.contains(rf"[^;|,\s]\s+{pl.escape_regex(prefix)}|^\S+\s+[0-9.e-]+$").any():
            return " "
    return next((separator for separator in SEPARATORS if separator in used), None)


def read_lists(
    column: pl.Series, separator: str | None, whole_names: Sequence[str], is_saved_as_text: bool
) -> LabelLists:
    """Parses native or written lists. `whole_names` stay whole even if they hold the separator or brackets."""
    if isinstance(column.dtype, pl.Array):
        column = column.arr.to_list()
    if isinstance(column.dtype, pl.List) and not isinstance(column.dtype.inner, pl.List):
        return _from_native(column)
    if isinstance(column.dtype, pl.Struct) and all(each.dtype.is_numeric() for each in column.dtype.fields):
        return _from_fields(column)
    if column.dtype.is_nested():  # several annotations, or a record
        column = pl.Series([json_text(cell or None) for cell in column.to_list()], dtype=pl.String)
    text = unwrapped(as_text(column))
    if column.dtype == pl.String and not is_saved_as_text:
        text = text.fill_null("").zip_with(column.is_not_null(), text)  # here "" and null are different things
    return _from_text(text, separator, whole_names)


def read_joined_lists(
    column: pl.Series, separator: str | None, whole_names: Sequence[str], is_saved_as_text: bool
) -> LabelLists:
    """Parses a column that lists each row's cells of several others, each of which may hold a list itself."""
    parts = read_lists(flatten(column), separator, whole_names, is_saved_as_text)
    rows = np.repeat(np.arange(len(column)), lengths_of(column))

    def per_row(values: Ints | Mask | None) -> Ints:
        return np.bincount(rows, np.zeros(len(rows)) if values is None else values, len(column)).astype(np.int64)

    lengths = per_row(lengths_of(parts.names))
    names = regroup(flatten(parts.names), lengths)
    scores = None if parts.scores is None else regroup(flatten(parts.scores), lengths)
    return LabelLists(names, scores, per_row(parts.is_scored) > 0, per_row(parts.unreadable) > 0, parts.typed_names)


def unwrapped(text: pl.Series) -> pl.Series:
    """The cells without code fences, and with names in quotes as JSON."""
    odd = text.filter(text.str.contains(WRAPPED)).unique()
    return text.replace({cell: unwrap(cell) for cell in odd}) if len(odd) else text


def are_vectors(column: pl.Series, names: pl.Series, lengths: Ints) -> bool:
    """Whether the lists hold a value for each label, which would otherwise pass for labels called 0 and 1."""
    lengths = lengths[lengths > 0]
    if not len(lengths) or not 1 < lengths.min() == lengths.max():
        return False
    is_float = isinstance(column.dtype, pl.List | pl.Array) and column.dtype.inner.is_float()
    first = names.head(10_000).str.strip_chars()
    return bool(first.str.contains(_VECTOR_ENTRY).all() or (is_float and first.str.contains(".", literal=True).any()))


def lengths_of(lists: pl.Series) -> Ints:
    """The length of each list, and 0 for a null."""
    return lists.list.len().fill_null(0).to_numpy().astype(np.int64)


def flatten(lists: pl.Series) -> pl.Series:
    """The lists' entries, end to end."""
    return lists.explode(empty_as_null=False, keep_nulls=False)


def regroup(values: pl.Series, lengths: Ints) -> pl.Series:
    """Cuts the values into lists of these lengths."""
    import pyarrow

    offsets = np.concatenate([[0], np.cumsum(lengths)])
    return pl.Series(pyarrow.LargeListArray.from_arrays(offsets, values.rechunk().to_arrow()))


def _from_native(column: pl.Series) -> LabelLists:
    inner = column.dtype.inner  # type: ignore[attr-defined]
    if not inner.is_nested():
        whole = pl.element().cast(pl.String).str.strip_suffix(".0")
        return LabelLists(column.list.eval(whole) if inner.is_float() else column.cast(_NAMES))
    fields = [field.name for field in inner.fields] if isinstance(inner, pl.Struct) else []
    known = Names(fields)
    label = known.find("label")
    score = known.find("score")
    if fields == ["key", "value"]:  # a map
        label = 0
        score = 1
    if label is None or (score is None and len(fields) > 1):
        return LabelLists(pl.Series([None] * len(column), dtype=_NAMES), unreadable=lengths_of(column) > 0)
    names = column.list.eval(pl.element().struct[label]).cast(_NAMES)
    if score is None:
        return LabelLists(names)
    return LabelLists(names, column.list.eval(pl.element().struct[score]), np.ones(len(column), bool))


def _from_fields(records: pl.Series) -> LabelLists:
    """A record with a score under each label's name, and null for a label that it lacks."""
    fields = records.struct.unnest()
    scores = pl.select(pl.concat_list(pl.lit(column) for column in fields)).to_series()
    entries = pl.DataFrame(
        {"score": flatten(scores), "at": np.tile(np.arange(fields.width), fields.height)}
    ).drop_nulls()
    lengths = lengths_of(scores.list.drop_nulls())
    names = regroup(pl.Series(fields.columns).gather(entries["at"]), lengths)
    names = pl.select(pl.when(records.is_not_null()).then(names)).to_series()
    return LabelLists(names, regroup(entries["score"], lengths), np.ones(len(records), bool))


def _from_text(text: pl.Series, separator: str | None, whole_names: Sequence[str]) -> LabelLists:
    """Each distinct cell is parsed once."""
    if lists := _from_uniform_records(text):
        return lists
    distinct = text.drop_nulls().unique()
    is_bracketed = distinct.str.contains(BRACKETED)
    if odd_names := [fold(name) for name in whole_names if re.match(BRACKETED, name.strip())]:
        is_bracketed &= ~distinct.str.normalize("NFC").str.to_lowercase().is_in(odd_names)
    plain = _parse_plain(distinct.filter(~is_bracketed), separator, whole_names)
    meanings = pl.concat([plain, *_parse_bracketed(distinct.filter(is_bracketed))])
    names = flatten(meanings["names"])
    # pandas saves the class 1 as 1.0
    if not any(re.match(_FLOAT_NAME, name) for name in whole_names) and names.str.contains(_FLOAT_NAME).any():
        meanings = meanings.with_columns(pl.col("names").list.eval(pl.element().str.replace(_FLOAT_NAME, "$1")))
    rows = pl.DataFrame({"text": text}).join(meanings, on="text", how="left", maintain_order="left")
    is_scored, unreadable = (rows[name].fill_null(False).to_numpy() for name in ("is_scored", "unreadable"))
    typed = frozenset(flatten(plain["names"]).unique())
    return LabelLists(rows["names"], rows["scores"] if is_scored.any() else None, is_scored, unreadable, typed)


def _from_uniform_records(text: pl.Series) -> LabelLists | None:
    """Records that one program printed, as JSON or as Python does, need only be cut at their fixed parts."""
    first = text.filter(text.str.starts_with("[{")).first()
    found = _FIRST_RECORD.match(str(first))
    if not found:
        return None
    opening, mark, between, space = found.group("opening", "mark", "between", "space")
    record = rf"{pl.escape_regex(opening)}[^{mark}\\\x00-\x1f]*{between}{_NUMBER}\}}"
    if not text.str.contains(rf"^\[({record}(,{space}{record})*)?\]$").all():
        return None
    records = text.str.strip_prefix(f"[{opening}").str.strip_suffix("}]").str.split(f"}},{space}{opening}")
    records = records.list.head(0).zip_with((text == "[]").fill_null(False), records)
    names, scores = flatten(records).str.splitn(between, 2).struct.unnest()
    if names.str.ends_with(".0").any() or names.str.ends_with(".").any():  # classes that pandas saved as floats
        return None
    lengths = lengths_of(records)
    is_filled = text.is_not_null()
    lists = (pl.select(pl.when(is_filled).then(regroup(each, lengths))).to_series() for each in (names, scores))
    return LabelLists(next(lists), next(lists), lengths > 0)


def _parse_plain(cells: pl.Series, separator: str | None, whole_names: Sequence[str]) -> pl.DataFrame:
    names = _split(cells, separator, whole_names)
    # A list that was cut short would otherwise pass for names that begin with a bracket.
    meanings = _meanings(cells, names).with_columns(unreadable=cells.str.contains(r"""^\[\s*['"{]"""))
    if separator != " ":
        return meanings
    has_scores = cells.str.contains(_NAMES_WITH_SCORES) & ~cells.str.contains(_ONLY_NUMBERS)
    pairs = names.filter(has_scores)
    scored = _meanings(cells.filter(has_scores), pairs.list.gather_every(2), pairs.list.gather_every(2, 1))
    return pl.concat([meanings.filter(~has_scores), scored])


def _parse_bracketed(cells: pl.Series) -> Iterator[pl.DataFrame]:
    """Polars reads the plainest forms, as JSON or as Python prints them. Only the rest are parsed one by one."""
    as_json = cells.zip_with(cells.str.contains('"', literal=True), cells.str.replace_all("'", '"', literal=True))
    are_names, are_records = (as_json.str.contains(rf"^\[{each}(, ?{each})*\]$") for each in (_NAME, _RECORD))
    yield _meanings(cells.filter(are_names), as_json.filter(are_names).str.json_decode(_NAMES))
    records = as_json.filter(are_records).str.json_decode(pl.List(pl.Struct({"label": pl.String, "score": pl.String})))
    yield _meanings(cells.filter(are_records), *(records.list.eval(pl.element().struct[at]) for at in range(2)))
    rest = cells.filter(~are_names & ~are_records)
    yield from (_parse_each(rest.slice(first, _CELLS_AT_ONCE)) for first in range(0, len(rest), _CELLS_AT_ONCE))


def _meanings(cells: pl.Series, names: pl.Series, scores: pl.Series | None = None) -> pl.DataFrame:
    nulls = (
        names.list.eval(pl.element().replace_strict({}, default=None, return_dtype=pl.String))
        if scores is None
        else scores
    )
    frame = pl.DataFrame({"text": cells, "names": names, "scores": nulls})
    return frame.with_columns(is_scored=scores is not None, unreadable=False)


def _parse_each(cells: pl.Series) -> pl.DataFrame:
    parsed = [parse_list(cell) for cell in cells]
    columns = {
        "text": cells,
        "names": _as_lists([[name for name, _ in entries or ()] for entries in parsed]),
        "scores": _as_lists([[score for _, score in entries or ()] for entries in parsed]),
        "is_scored": [any(score is not None for _, score in entries or ()) for entries in parsed],
        "unreadable": [entries is None for entries in parsed],
    }
    return pl.DataFrame(columns)


def _as_lists(lists: Sequence[Sequence[str | None]]) -> pl.Series:
    """Polars takes a flat list from Python many times faster than a nested one."""
    flat = pl.Series([text for texts in lists for text in texts], dtype=pl.String)
    return regroup(flat, np.array([len(texts) for texts in lists], np.int64))


def _split(cells: pl.Series, separator: str | None, whole_names: Sequence[str]) -> pl.Series:
    protected = sorted({fold(name) for name in whole_names if separator and separator in name}, key=len, reverse=True)
    if separator and protected:
        between = re.escape(separator)
        name = re.compile(rf"(?is)\s*({'|'.join(map(re.escape, protected))}|.*?)\s*(?:{between}|$)")
        names = _as_lists([name.findall(cell) for cell in cells.str.normalize("NFC")])
    elif separator in (None, " "):  # numbers beside each other are never one name
        is_split = cells.str.contains(_ONLY_NUMBERS) | bool(separator)
        names = cells.str.replace_all(r"\s+", "\0").zip_with(is_split, cells).str.split("\0")
    else:
        names = cells.str.split(str(separator))
    return names.list.eval(pl.element().filter(pl.element().str.strip_chars() != ""))
