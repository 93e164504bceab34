"""What a long layout leaves unread: its rows' values, and who gave them."""

import re
from collections.abc import Sequence

import numpy as np
import polars as pl

from audit.common.wording import quote, quoted
from audit.config.schema import Config
from audit.inputs.cell_stats import CellKind
from audit.inputs.chunks import Chunk
from audit.inputs.ids import as_text
from audit.inputs.options import ParseOptions
from audit.inputs.unread.columns import NAMED_AS_ID, VALUE_LIKE, first_cells, has_untagged, unused_columns, whole_column
from audit.inputs.values import parse_numbers, parse_truth
from audit.readers.table import DecimalMark

_SAYS_NO = (
    r"(?i)^(reject(ed)?|absent|negative|neg|wrong|incorrect|not[ _-].+|f|nein|non|fp|false.positive"
    r"|removed?|deleted?|drop(ped)?|invalid|declined|denied)$"
)
_SOURCE_LIKE = re.compile(r"(?i)annotator|curator|labell?er|rater|reviewer|user|source|origin|model|method|system|^by$")
_ROWS_AS_PROOF = 20  # that a column describes the item or the label, by being the same wherever those repeat


def unread_values(config: Config, options: ParseOptions, chunks: Sequence[Chunk]) -> list[str]:
    """Columns of a long input that would say no to some of its pairs."""
    first, problems = chunks[0], []
    for at in unused_columns(first, options):
        name, sample = first.table.header[at], first_cells(first, at)
        is_plain = not sample.dtype.is_nested() and not NAMED_AS_ID.search(name)
        if not (is_plain and _could_be_values(name, sample, first.table.decimal)):
            continue
        groups = ([*first.columns.key], [first.columns.named["label"]])
        if not VALUE_LIKE.fullmatch(name) and any(_describes(first, at, group) for group in groups):
            continue
        if any(_has_noes(config, options, name, cells, first.table.decimal) for cells in whole_column(chunks, name)):
            problems.append(
                f"Every row of {first.table.name} would count as a yes, but its column {quote(name)} seems to say no "
                f"in some. Set [{options.section}] value = {quote(name)}, or false if every row is a yes. If it uses "
                "other words than yes and no, keep the rows that say yes with `where`."
            )
    return problems[:3]


def unread_sources(options: ParseOptions, chunks: Sequence[Chunk]) -> list[str]:
    """A column of a long input which shows that several people, or a model too, each labelled the same items."""
    first = chunks[0]
    for at in (at for at in unused_columns(first, options) if _SOURCE_LIKE.search(first.table.header[at])):
        key, label, by = [*map(str, first.columns.key)], str(first.columns.named["label"]), str(at)
        own = [chunk for chunk in chunks if chunk.table.header == first.table.header]
        if not key or first.table.dtypes[at].is_nested():
            continue
        parts = (chunk.read([*map(int, (*key, label, by))]) for chunk in own)
        rows = pl.concat(pl.DataFrame({str(at): as_text(cells) for at, cells in part.items()}) for part in parts)
        rows = rows.unique().with_columns(sources=pl.col(by).n_unique().over(key))
        pairs = rows.group_by(*key, label).agg(pl.first("sources"), agreeing=pl.len())
        if (pairs["agreeing"] > 1).any() and (pairs["agreeing"] < pairs["sources"]).any():
            name = quote(first.table.header[at])
            return [
                f"In {first.table.name}, items have different labels under several values of {name}, such as "
                f"{quoted(rows[by].drop_nulls().unique().sort(), 3)}, and all would count as a yes. "
                f"List the values to read, as in [{options.section}] where = {{ {name} = [...] }}."
                + f" If they are curators, set [truth] curator = {name}."
                * (options.section == "truth")
            ]
    return []


def _could_be_values(name: str, sample: pl.Series, decimal: DecimalMark) -> bool:
    kinds, numbers = parse_truth(sample, decimal).kinds, parse_numbers(sample, decimal)
    is_text = 2 * int(np.sum(kinds.get(CellKind.TEXT, 0))) > sample.count()
    if VALUE_LIKE.fullmatch(name) or is_text:
        return bool(VALUE_LIKE.fullmatch(name)) or 100 * as_text(sample).str.contains(_SAYS_NO).sum() > len(sample)
    return bool(np.sum(kinds.get(CellKind.YES, 0)) or np.sum(kinds.get(CellKind.NO, 0)) or (numbers % 1 > 0).any())


def _describes(chunk: Chunk, at: int, group: list[int]) -> bool:
    cells = pl.DataFrame({str(each): first_cells(chunk, each) for each in (at, *group)})
    groups = cells.n_unique([str(each) for each in group])
    return cells.n_unique() == groups <= cells.height - _ROWS_AS_PROOF


def _has_noes(config: Config, options: ParseOptions, name: str, cells: pl.Series, decimal: DecimalMark) -> bool:
    kinds, numbers, text = parse_truth(cells, decimal).kinds, parse_numbers(cells, decimal), as_text(cells)
    has_crosses = np.sum(kinds.get(CellKind.YES, 0)) == text.count() > 0 and text.has_nulls()
    has_words = VALUE_LIKE.fullmatch(name) and np.sum(kinds.get(CellKind.TEXT, 0)) and text.n_unique() > 1
    if np.sum(kinds.get(CellKind.NO, 0)) or has_crosses or has_words or text.str.contains(_SAYS_NO).any():
        return True
    return bool((numbers < 1).any()) if options.section == "truth" else has_untagged(config, numbers)
