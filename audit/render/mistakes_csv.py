"""The mistakes and the disputes as CSV files for curators to answer."""

from collections.abc import Sequence

import polars as pl

from audit.common.names import Names
from audit.common.spreadsheet import spreadsheet_csv
from audit.model.terms import ANSWER_COLUMN, CURATOR_COLUMN, NOTE_COLUMN

MISTAKE_COLUMNS = ("id", "label", "mistake", "score", "title", "link", ANSWER_COLUMN, NOTE_COLUMN)
DISPUTE_COLUMNS = ("id", "label", "title", "link", ANSWER_COLUMN, NOTE_COLUMN, CURATOR_COLUMN)


def render_mistakes(mistakes: pl.DataFrame | None, slices: Sequence[str] = ()) -> bytes:
    """The content of mistakes.csv. It ends with each slice, and any patterns. An error run's has the header alone."""
    own = [*MISTAKE_COLUMNS, CURATOR_COLUMN]
    marks = []
    if mistakes is not None and "patterns" in mistakes.columns:
        mistakes = mistakes.with_columns(pl.col("patterns").list.join("; ").replace("", None))
        marks = ["patterns"]
    frame = _with_blanks(mistakes, [*own, *(f"slice {at}" for at in range(len(slices))), *marks])
    headings = (f"slice: {name}" if name in Names(own + marks) else name for name in slices)
    return spreadsheet_csv(frame, [*own, *headings, *marks])


def render_disputes(disputes: pl.DataFrame) -> bytes:
    """The content of disputes.csv."""
    return spreadsheet_csv(_with_blanks(disputes, DISPUTE_COLUMNS), DISPUTE_COLUMNS)


def _with_blanks(rows: pl.DataFrame | None, columns: Sequence[str]) -> pl.DataFrame:
    blank = pl.DataFrame(schema=dict.fromkeys(columns, pl.String))
    return (
        blank if rows is None else pl.concat([rows, blank.drop(rows.columns, strict=False)], how="diagonal")[[*columns]]
    )
