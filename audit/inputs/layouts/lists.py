"""The list layout: one column lists each item's labels."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

import numpy as np
import polars as pl

from audit.common.arrays import Mask
from audit.common.names import Names
from audit.common.wording import quote, quoted
from audit.config.schema import TruthSection
from audit.config.values import COLUMN_JOINER
from audit.inputs.chunks import Chunk, ChunkParser
from audit.inputs.layouts.protocol import Layout
from audit.inputs.list_text import DISAGREEMENT
from audit.inputs.lists import (
    LabelLists,
    are_vectors,
    find_separator,
    flatten,
    lengths_of,
    read_joined_lists,
    read_lists,
    regroup,
)
from audit.inputs.options import ParseOptions
from audit.inputs.vectors import read_value_lists
from audit.readers.table import Table


class ListLayout(Layout):
    """A row for each item, whose `tags` cell holds names, or records of a name and a score."""

    column_keys = ("tags", "scores", "value")
    takes_lists = True

    def prepare(self, options: ParseOptions, chunks: Sequence[Chunk]) -> ParseOptions:
        places = [(chunk, chunk.columns.named["tags"]) for chunk in chunks]
        texts = chain(
            (chunk.column(at) for chunk, at in places if not chunk.table.dtypes[at].is_nested()),
            (flatten(chunk.column(at)) for chunk, at in places if _is_joined(chunk.table, at)),
        )
        prefix = options.source.columns.partition("{label}")[0]
        return replace(options, separator=options.source.separator or find_separator(texts, prefix))

    def parse(self, parser: ChunkParser) -> dict[str, pl.Series]:
        at = parser.columns.named["tags"]
        options = parser.options
        cell_stats = parser.cell_stats
        read = read_joined_lists if _is_joined(parser.table, at) else read_lists
        lists = read(parser.cells[at], options.separator, options.whole_names, parser.table.is_text)
        is_null = lists.names.is_null().to_numpy()
        is_readable = np.ones(len(is_null), bool) if lists.unreadable is None else ~lists.unreadable
        fix = 'Write names as a;b or ["a", "b"]. For records, give `tags` as a path, like "labels.name".'
        if options.failures_are_missed and is_readable.any():
            cell_stats.failures = parser.occurrences(~is_readable)
            lists = lists.without(~is_readable)
        else:
            failed = options.section == "predictions" and bool(is_readable.any())
            parser.note_fault(at, ~is_readable, "cell", "that cannot be read as a list of labels", fix, failed)
        lengths = lengths_of(lists.names)
        names = flatten(lists.names)
        numbered = options.source.names or parser.table.class_names.get(parser.table.header[at]) or ()
        if (
            lists.scores is None
            and are_vectors(parser.cells[at], names, lengths)
            and len(numbered) in (0, lengths.max())
        ):
            fix = f"If each place stands for a label, name the column as [{options.section}] vector in place of `tags`."
            parser.note_fault(at, lengths > 0, "list", "of scores or of zeros and ones, not of names", fix)
            return {"names": lists.names.list.head(0)}
        if (names == DISAGREEMENT).any():
            fix = "Different curators' answers are never joined. Give the path to who gave each as [truth] curator."
            parser.note_fault(
                at, _has(lists.names, pl.element() == DISAGREEMENT), "item", "whose annotations differ", fix
            )
            return {"names": lists.names.list.head(0)}
        if respelled := parser.count_names(names, lists.typed_names):
            lists = replace(lists, names=lists.names.list.eval(pl.element().replace(respelled)))
            names = names.replace(respelled)
        for key in parser.columns.named.keys() & {"scores", "value"}:
            lists = _with_scores(lists, parser, parser.columns.named[key])
        if isinstance(options.source, TruthSection):
            unknown = Names(map(str, options.source.unknown))
            cell_stats.unsure_names = {name for name in cell_stats.names if name in unknown}
        cell_stats.null_lists = parser.occurrences(is_null & is_readable)
        cell_stats.empty_lists = parser.occurrences((lengths == 0) & ~is_null & is_readable)
        if names.has_nulls():
            has_null = _has(lists.names, pl.element().is_null())
            parser.note_fault(at, has_null, "list", "with a null in place of a name", "Remove the nulls.")
        is_bare = lengths > 0 if lists.is_scored is None else (lengths > 0) & ~lists.is_scored
        cell_stats.bare_names = parser.occurrences(is_bare)
        if lists.scores is None:
            return {"names": lists.names}
        rows = np.repeat(np.arange(len(lengths), dtype=np.uint32), lengths)
        values = parser.parse_pairs(flatten(lists.scores), names, rows)
        return {"names": lists.names, "values": regroup(values, lengths)}

    def name_problems(self, name: str, options: ParseOptions, found: list[str], labels: list[str]) -> list[str]:
        """Notices a label that was taken for a list because its name holds the separator."""
        separator = options.separator
        if not separator or options.source.separator:
            return []
        seen = Names(found)
        broken = [
            label
            for label in labels
            if separator in label and label not in seen and all(part in seen for part in label.split(separator))
        ]
        if not broken:
            return []
        return [
            f"The lists in {name} were split at {quote(separator)}, which also splits {quoted(broken)}. "
            f"Name the labels in `labels`, or set [{options.section}] separator."
        ]


def _is_joined(table: Table, at: int) -> bool:
    return at in table.made_columns and COLUMN_JOINER in table.header[at]


def _with_scores(lists: LabelLists, parser: ChunkParser, at: int) -> LabelLists:
    cells = parser.cells[at]
    has_lists_as_parts = _is_joined(parser.table, at) and flatten(cells).str.starts_with("[").any()
    scores = read_value_lists(cells.list.join(",") if has_lists_as_parts else cells)
    is_uneven = lengths_of(scores) != lengths_of(lists.names)
    parser.note_fault(at, is_uneven, "list", "whose length is not that of its names", "Give each name one value.")
    return lists if is_uneven.any() else replace(lists, scores=scores, is_scored=np.ones(len(scores), bool))


def _has(lists: pl.Series, condition: pl.Expr) -> Mask:
    return lists.list.eval(condition).list.any().fill_null(False).to_numpy()
