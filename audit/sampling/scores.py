"""The scored items, as sampling needs them."""

from collections.abc import Container
from dataclasses import dataclass

import numpy as np
import polars as pl

from audit.checks.left_out import left_out_flaw
from audit.common.errors import AuditError, Problems
from audit.compute.workspace import Workspace
from audit.dataset.batch import Batch, batch_ranges
from audit.dataset.join_stats import JoinStats
from audit.dataset.load import Dataset
from audit.dataset.scores import LabelScores
from audit.sampling.design import Interest, shares_of


@dataclass(frozen=True)
class _BatchScores:
    items: pl.DataFrame
    scores: LabelScores
    first_row: int


def scored_items(
    dataset: Dataset, workspace: Workspace, unchosen: Container[int]
) -> tuple[pl.DataFrame, list[Interest]]:
    """Every scored item's `id`, description and `share` of the chance to be drawn, and each label's interest.

    Where `auto` has left a label's cut-off `unchosen`, the middle of its scores' range stands in for it.
    """
    parts: list[_BatchScores] = []
    join_stats = []
    rows_before = tagged_items = 0
    for number in range(dataset.shards.count):
        shard = dataset.shards.match(number, workspace.workers)
        join_stats.append(shard.join_stats)
        ranges = batch_ranges(shard, dataset.spec, workspace.sizes.batch_rows)
        for batch_range in (each for each in ranges if each.matched.is_scored):
            batch = Batch(shard, batch_range, dataset.spec)
            rows = np.arange(batch_range.rows, dtype=np.int32)
            items = batch.describe(rows)
            parts.append(
                _BatchScores(items, batch.scores.take(np.ones(batch_range.rows, bool), {"row": rows}), rows_before)
            )
            join_stats.append(batch.join_stats)
            tagged_items += len(np.unique(batch.grid.row_of(batch.flagged)))
            rows_before += batch_range.rows
    joined = JoinStats.merge(join_stats)
    Problems(joined.problems(dataset.config, dataset.shards.names)).raise_any()
    if flaw := left_out_flaw(dataset, joined, tagged_items):
        raise AuditError(flaw.notice.message)
    lowest_flagged = dataset.spec.model.lowest_flagged()

    def ranked(label: int) -> Interest:
        runs = [(part.scores.of(label), part.first_row) for part in parts]
        rows = np.concatenate([run["row"].astype(np.int64) + first for run, first in runs])
        scores = np.concatenate([run["score"] for run, _ in runs])
        given = scores[scores > -np.inf]
        cutoff = (given.min() + given.max()) / 2 if label in unchosen and len(given) else lowest_flagged[label]
        return Interest.of(rows, scores, cutoff, rows_before)

    labels = list(workspace.map("Ranking", ranked, range(len(lowest_flagged))))
    return pl.concat(part.items for part in parts).with_columns(share=shares_of(labels, rows_before)), labels
