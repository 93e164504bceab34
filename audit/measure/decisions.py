"""Keeps a run's tags: all of them, to serve as a baseline, and a tag set, by which they are recognised."""

from pathlib import Path

import numpy as np
import polars as pl

from audit.common import limits
from audit.dataset.batch import Batch
from audit.files.writing import replacing
from audit.inputs.lists import regroup
from audit.model.tag_set import HIGHEST_HASH, TagSet


def write_decisions(batch: Batch, folder: Path) -> None:
    """Writes the `id` and `tags` of a batch's items as one Parquet file in `folder`."""
    grid = batch.grid
    names = batch.spec.labels.names
    by_row = np.sort(grid.row_of(batch.flagged) * grid.labels + grid.label_of(batch.flagged))
    tags = pl.Series(names).gather(by_row % grid.labels)
    frame = pl.DataFrame({"id": batch.ids, "tags": regroup(tags, grid.per_row(batch.flagged))})
    # A job that is run again after its worker died must replace its file, not add a second.
    path = folder / f"part-{batch.keys[0]:016x}.parquet"
    with replacing(path) as draft:
        frame.write_parquet(draft, compression="zstd", compression_level=1, statistics=False)


def tag_set_of(batch: Batch, corpus_rows: int) -> TagSet:
    """The batch's part of the run's tag set."""
    # Most of a large corpus would be dropped in the end. A long file's rows do not tell how large it is.
    items = 0 if batch.spec.model.layout.has_row_per_label else corpus_rows
    limit = HIGHEST_HASH * limits.TAG_SET_ITEMS // max(items, limits.TAG_SET_ITEMS)
    is_kept = (batch.keys <= np.uint64(limit)) & batch.is_scored
    cells = batch.grid.within(batch.flagged, is_kept)
    tag_items = batch.keys[batch.grid.row_of(cells)]
    return TagSet(batch.spec.labels.names, limit, batch.keys[is_kept], tag_items, batch.grid.label_of(cells))
