"""Parses one chunk into a frame: `id`, its hash `key`, extras such as `weight` and `title`, and the labels."""

import numpy as np
import polars as pl

from audit.common import limits
from audit.common.arrays import Floats, Mask
from audit.common.hashing import hash_texts
from audit.inputs.bins import parse_bins
from audit.inputs.cell_stats import CellStats
from audit.inputs.chunks import Chunk, ChunkParser
from audit.inputs.ids import as_text
from audit.inputs.layouts.registry import layout_of
from audit.inputs.lists import lengths_of, read_lists
from audit.inputs.marks import read_marks
from audit.inputs.options import ParseOptions
from audit.inputs.values import decimal_hint, is_yes, parse_weights

_LONGEST_TEXT = {"title": 500, "link": 2000, "shown": 10_000, "explained": 10_000}


def parse_chunk(chunk: Chunk, options: ParseOptions) -> tuple[pl.DataFrame, CellStats]:
    """The chunk's frame, and what kinds of cell it holds."""
    parser = ChunkParser(chunk, options)
    layout = layout_of(options)
    if parser.ids.has_nulls():
        parser.keep(parser.ids.is_not_null())
    extras = {
        name: _parse_extra(parser, name, at) for name, at in chunk.columns.named.items() if name in options.extras
    }
    frame = pl.DataFrame({"id": parser.ids.rechunk(), "key": hash_texts(parser.ids), **extras})
    # Whatever an unreviewed row holds is no answer, so it is neither read nor checked.
    skipped = frame.clear()
    if "reviewed" in frame.columns and not frame["reviewed"].all():
        _note_answers_in(parser, ~frame["reviewed"].to_numpy())
        skipped = frame.with_columns(**layout.parse_unreviewed(parser)).filter(~pl.col("reviewed"))
        parser.keep(frame["reviewed"])
        frame = frame.filter("reviewed")
    if "weight" in frame.columns:
        _check_weights(parser, frame["weight"].to_numpy())
    frame = frame.hstack([column.alias(name) for name, column in layout.parse(parser).items()])
    return pl.concat([frame, skipped], how="diagonal_relaxed") if skipped.height else frame, parser.cell_stats


def _parse_extra(parser: ChunkParser, name: str, at: int) -> pl.Series:
    if name in ("reviewed", "chosen"):
        return _parse_marks(parser, at)
    if name in ("weight", "design_weight"):
        return pl.Series(parse_weights(parser.cells[at], parser.table.decimal), nan_to_null=True)
    if longest := _LONGEST_TEXT.get(name.partition(" ")[0]):
        return parser.text(at).str.slice(0, longest)
    if name in ("curator", "assigned"):
        return _parse_curators(parser, name, at)
    if name == "group":  # two spellings of one patient must not count as two
        return parser.text(at).str.normalize("NFC").str.to_lowercase()
    if edges := parser.options.bins.get(name):
        return parse_bins(parser, at, edges)
    text = parser.text(at)
    if (spellings := text.alias("value").drop_nulls().value_counts()).height <= limits.SLICE_CELLS:
        parser.cell_stats.slice_values.update({(name, value): times for value, times in spellings.iter_rows()})
    return text


def _parse_curators(parser: ChunkParser, name: str, at: int) -> pl.Series:
    """Names in lower case, and "" for none. A design lists those to whom each item is assigned."""
    text = parser.text(at).str.normalize("NFC").fill_null("")
    listed = text.str.split(",").explode(empty_as_null=False) if name == "assigned" else text
    names = listed.unique(maintain_order=True)
    parser.cell_stats.curators = dict(zip(names.str.to_lowercase(), names, strict=True))
    return text.str.to_lowercase()


def _parse_marks(parser: ChunkParser, at: int) -> pl.Series:
    """Which rows are marked as reviewed. A mark that could mean either is a fault."""
    is_done, is_open = read_marks(parser.cells[at], getattr(parser.options.source, "unknown", ()))
    fix = 'Write yes or a date where the row is reviewed, and list what means "not yet" in [truth] unknown.'
    parser.note_fault(at, ~is_done & ~is_open, "mark", "that could mean reviewed or not", fix)
    return pl.Series(is_done)


def _note_answers_in(parser: ChunkParser, is_skipped: Mask) -> None:
    """Notes the rows without any mark in which someone seems to have said yes to a label."""
    columns = parser.columns
    has_answer = np.zeros(len(is_skipped), bool)
    for at in {*columns.of_labels, *(at for key, at in columns.named.items() if key == "value")}:
        has_answer |= is_yes(parser.cells[at])
    if "tags" in columns.named:
        tags = read_lists(parser.cells[columns.named["tags"]], None, (), parser.table.is_text)
        has_answer = lengths_of(tags.names) > 0
    is_unmarked = as_text(parser.cells[columns.named["reviewed"]]).is_null().to_numpy()
    parser.cell_stats.unreviewed_answers = parser.occurrences(is_skipped & is_unmarked & has_answer)


def _check_weights(parser: ChunkParser, weights: Floats) -> None:
    is_sound = (weights > 1e-100) & (weights < 1e100)
    at = parser.columns.named["weight"]
    detail = "with a weight that is missing, not positive or not finite"
    fix = "Give each a weight above 0." + decimal_hint(parser.occurrences(~is_sound, parser.cells[at]).values, "truth")
    parser.note_fault(at, ~is_sound, "row", detail, fix)
