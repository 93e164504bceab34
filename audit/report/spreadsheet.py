"""CSV files for curators, in which a spreadsheet will take text for text."""

from pathlib import Path

import polars as pl

MISTAKE_COLUMNS = ("id", "label", "mistake", "score", "title", "link", "label_applies", "note")

_FORMULA = r"['\s]*[=+\-@]|'*[\t\r]"
# What a spreadsheet turns into a number, date or truth value, and saves in another spelling.
_REWRITTEN = (
    r"0[0-9]+|[0-9]{12,}|[0-9.]+e[+-]?[0-9]+|[0-9]*([-/:.,][0-9]+)+|[0-9.,]+%|true|false"
    r"|(jan|feb|march|mar|april|apr|may|june|jun|july|jul|aug|sept|sep|oct|nov|dec)[- ]?[0-9]{1,4}"
)
NEEDS_ESCAPE = f"^(?:{_FORMULA}|'*(?:{_REWRITTEN})$)"  # in any letter case; valid in JavaScript too


def escape(text: pl.Series) -> pl.Series:
    return ("'" + text).zip_with(_needs_escape(text), text).alias(text.name)


def unescape(text: pl.Series) -> pl.Series:
    bare = text.str.strip_prefix("'")
    return bare.zip_with(_needs_escape(bare), text)


def _needs_escape(text: pl.Series) -> pl.Series:
    return text.str.contains(f"(?i){NEEDS_ESCAPE}").fill_null(False)


def write_csv(frame: pl.DataFrame, header: list[str], path: Path) -> None:
    """With a byte-order mark, without which Excel misreads UTF-8."""
    names = escape(pl.Series(header, dtype=pl.String))
    cells = pl.DataFrame([escape(column) if column.dtype == pl.String else column for column in frame])
    with path.open("wb") as stream:
        pl.DataFrame([names.to_list()], orient="row").write_csv(stream, include_header=False, include_bom=True)
        cells.write_csv(stream, include_header=False)


def write_mistakes(mistakes: pl.DataFrame | None, path: Path) -> None:
    blank = pl.DataFrame(schema=dict.fromkeys(MISTAKE_COLUMNS, pl.String))
    frame = blank if mistakes is None else pl.concat([mistakes, blank.drop(mistakes.columns)], how="diagonal")
    write_csv(frame.select(MISTAKE_COLUMNS), list(MISTAKE_COLUMNS), path)
