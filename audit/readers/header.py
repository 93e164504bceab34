"""Finding the header among the first rows of a sheet or a text table."""

import re
from collections.abc import Sequence

from audit.common.names import fold

ROWS_TO_SEARCH = 100
_INDEX = re.compile(r"|__index_level_\d+__|Unnamed: \d+(\.\d+)?|\.\.\.\d+")

_NUMERIC_CELL = re.compile(r"[-+0-9.,%eE ]*[0-9]%?")


def count_wanted(row: Sequence[str], wanted: Sequence[str]) -> int:
    """How many of the `wanted` columns a row names."""
    return len({fold(cell) for cell in row if cell.strip()} & {fold(name) for name in wanted})


def find_header(rows: Sequence[Sequence[str]], wanted: Sequence[str]) -> int | None:
    """The position of the row with most `wanted` columns, or else of the first that is about as full as any."""
    filled = [[cell for cell in row if cell.strip()] for row in rows]
    used = [at for at, cells in enumerate(filled) if cells]
    if not used:
        return None
    hits = [(count_wanted(row, wanted), len(row) > 1) for row in filled]
    hits = [(0, False) if hit[0] and _is_data_under_an_index(rows, at) else hit for at, hit in enumerate(hits)]
    if max(hits)[0]:
        return hits.index(max(hits))
    widest = max(map(len, filled))
    # An index column has no name, so the header may be one cell short.
    full = next(at for at in used if len(filled[at]) >= min(widest, max(2, widest - 1)))
    above = max((at for at in used if at < full), default=None)
    has_row_names = above is not None and len(filled[above]) == len(filled[full]) - 1
    is_data = all(_NUMERIC_CELL.fullmatch(cell.strip()) for cell in filled[full][has_row_names:])
    return above if is_data and above is not None else full


def _is_data_under_an_index(rows: Sequence[Sequence[str]], at: int) -> bool:
    """Whether a row lies below names that begin with an unnamed index, and begins much as a row next to it does."""
    row = rows[at]
    headers = (each for each in rows[:at] if len(each) > 1 and all(cell.strip() for cell in each[1:]))
    has_header = any(is_index(each[0]) if len(each) == len(row) else len(each) == len(row) - 1 for each in headers)
    neighbours = [*rows[at - 1 : at], *rows[at + 1 : at + 2]]
    first, *near = (re.sub(r"\d+", "0", "".join(each[:1])) for each in (row, *neighbours))
    return has_header and "0" in first and first in near


def is_index(name: str) -> bool:
    """Whether a column's name is one that pandas or R gives an unnamed index."""
    return _INDEX.fullmatch(name.strip()) is not None


def rows_of_given_header(rows: Sequence[Sequence[str]], header: Sequence[str]) -> int:
    """1 if a table whose header the config gives begins with those very names after all, and otherwise 0."""
    return int(bool(rows) and count_wanted(rows[0], header) == len(header))
