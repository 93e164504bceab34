"""Keeps a run's tags for the whole corpus, so that it can be a baseline after its predictions are gone."""

import uuid
from pathlib import Path

import numpy as np
import polars as pl

from audit.dataset.batch import Batch
from audit.files.writing import replacing
from audit.inputs.lists import regroup


def write_decisions(batch: Batch, folder: Path) -> None:
    """Writes the `id` and `tags` of a batch's items as one Parquet file in `folder`."""
    grid, names = batch.grid, batch.spec.labels.names
    by_row = np.sort(grid.row_of(batch.flagged) * grid.labels + grid.label_of(batch.flagged))
    tags = pl.Series(names).gather(by_row % grid.labels)
    frame = pl.DataFrame({"id": batch.ids, "tags": regroup(tags, grid.per_row(batch.flagged))})
    # A job that is run again after its worker died must replace its file, not add a second.
    path = folder / f"part-{batch.keys[0]:016x}.parquet"
    with replacing(path, draft=folder.parent / f"{uuid.uuid4().hex}.partial") as draft:
        frame.write_parquet(draft, compression="zstd", compression_level=1, statistics=False)
