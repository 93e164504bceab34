"""How often curators agree, and where they are evenly split."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from audit.common import limits
from audit.common.arrays import Ints
from audit.dataset.batch import Batch


@dataclass(frozen=True)
class CurationCounts:
    """The arrays have an entry for each label."""

    shared_items: int
    both_say_yes: Ints
    one_says_yes: Ints
    disputed: Ints
    disputes: pl.DataFrame  # the first few: `id`, the position of the `label`, `title` and `link`

    @classmethod
    def merge(cls, parts: Sequence["CurationCounts"]) -> "CurationCounts":
        """The counts of all the parts' items."""
        return cls(
            sum(part.shared_items for part in parts),
            np.sum([part.both_say_yes for part in parts], axis=0),
            np.sum([part.one_says_yes for part in parts], axis=0),
            np.sum([part.disputed for part in parts], axis=0),
            _first_disputes(pl.concat(part.disputes for part in parts)),
        )


def count_curation(batch: Batch) -> CurationCounts:
    """Counts one batch."""
    grid = batch.grid
    vote = batch.majority
    rows = grid.row_of(batch.disputes)
    columns = [batch.ids.gather(rows), pl.Series("label", grid.label_of(batch.disputes))]
    disputes = pl.DataFrame([*columns, batch.attribute("title", rows), batch.attribute("link", rows)])
    both, one, disputed = map(grid.per_label, (vote.both_say_yes, vote.one_says_yes, batch.disputes))
    return CurationCounts(len(vote.rows), both, one, disputed, _first_disputes(disputes))


def _first_disputes(disputes: pl.DataFrame) -> pl.DataFrame:
    # Gathered text points into the whole shard's buffers, and would keep them alive.
    return disputes.sort("id", "label").head(limits.DISPUTES_IN_CSV).with_columns(pl.col(pl.String) + "")
