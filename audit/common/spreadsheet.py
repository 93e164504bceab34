"""CSV files for curators, in which a spreadsheet will take text for text."""

from collections.abc import Sequence

import polars as pl

_FORMULA = r"['\s]*[=+\-@]|'*[\t\r]"
# What a spreadsheet turns into a number, date or truth value, and saves in another spelling.
_REWRITTEN = (
    r"0[0-9]+|[0-9]{12,}|[0-9.]+e[+-]?[0-9]+|[0-9]*([-/:.,][0-9]+)+|[0-9.,]+%|true|false"
    r"|(jan|feb|march|mar|april|apr|may|june|jun|july|jul|aug|sept|sep|oct|nov|dec)[- ]?[0-9]{1,4}"
)
_NEEDS_ESCAPE = f"(?i)^(?:{_FORMULA}|'*(?:{_REWRITTEN})$)"


def _escape(text: pl.Series) -> pl.Series:
    """Puts an apostrophe before each cell that a spreadsheet would rewrite."""
    return ("'" + text).zip_with(_needs_escape(text), text).alias(text.name)


def unescape(text: pl.Series) -> pl.Series:
    """Removes the apostrophes that keep a spreadsheet from rewriting cells."""
    if not text.str.starts_with("'").any():  # the pattern is slow to compile
        return text
    bare = text.str.strip_prefix("'")
    return bare.zip_with(_needs_escape(bare), text)


def _needs_escape(text: pl.Series) -> pl.Series:
    return text.str.contains(_NEEDS_ESCAPE).fill_null(False)


def spreadsheet_csv(frame: pl.DataFrame, header: Sequence[str]) -> bytes:
    """A CSV with its text escaped, and with the byte-order mark without which Excel misreads UTF-8."""
    names = pl.DataFrame([_escape(pl.Series(header, dtype=pl.String)).to_list()], orient="row")
    cells = pl.DataFrame([_escape(column) if column.dtype == pl.String else column for column in frame])
    return (names.write_csv(include_header=False) + cells.write_csv(include_header=False)).encode("utf-8-sig")
