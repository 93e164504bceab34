"""Keeps a run's tags for the whole corpus, so that it can be a baseline after its predictions are gone."""

import uuid
from pathlib import Path

import numpy as np
import polars as pl

from audit.inputs.block import Block
from audit.inputs.lists import regroup


def write_decisions(block: Block, folder: Path) -> None:
    grid, names = block.grid, block.plan.labels.names
    by_row = np.sort(grid.row_of(block.flagged) * grid.labels + grid.label_of(block.flagged))
    tags = pl.Series(names).gather(by_row % grid.labels)
    frame = pl.DataFrame({"id": block.ids, "tags": regroup(tags, grid.per_row(block.flagged))})
    # A job that is run again after its worker died must replace its file, not add a second.
    partial = folder.parent / f"{uuid.uuid4().hex}.partial"
    frame.write_parquet(partial, compression="zstd", compression_level=1, statistics=False)
    partial.replace(folder / f"part-{block.keys[0]:016x}.parquet")
