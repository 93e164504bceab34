"""The long layout: a row for each pair of an item and a label."""

import numpy as np
import polars as pl

from audit.inputs.chunks import ChunkParser
from audit.inputs.ids import as_text, id_text
from audit.inputs.layouts.protocol import Layout
from audit.inputs.values import UNKNOWN, YES


class LongLayout(Layout):
    """The `label` column names the label. The `value` column holds its score or answer; without it, a row is a yes."""

    has_row_per_label = True
    column_keys = ("label", "value")

    def parse(self, parser: ChunkParser) -> dict[str, pl.Series]:
        named = parser.columns.named
        names = _names(parser)
        if respelled := parser.count_names(names):
            names = names.replace(respelled)
        if "value" not in named:
            yes = pl.repeat(YES, len(names), dtype=pl.Int8, eager=True)
            return {"names": names, "values": yes} if "reviewed" in named else {"names": names}
        written = parser.cells[named["value"]]
        if names.has_nulls():
            unnamed = (names.is_null() & as_text(written).is_not_null()).to_numpy()
            fix = "Name the label, or delete the row."
            parser.note_fault(named["label"], unnamed, "row", "with a value but no label", fix)
        return {"names": names, "values": parser.parse_pairs(written, names, np.arange(len(names), dtype=np.uint32))}

    def parse_unreviewed(self, parser: ChunkParser) -> dict[str, pl.Series | pl.Expr]:
        """The pair stays, as unknown, since the item's other rows may well be reviewed."""
        names = _names(parser)
        respelled = {name: parser.label_of(name) or "" for name in names.drop_nulls().unique()}
        return {"names": names.replace(respelled), "values": pl.lit(UNKNOWN, pl.Int8)}


def _names(parser: ChunkParser) -> pl.Series:
    return id_text(parser.cells[parser.columns.named["label"]], parser.table.is_text)
