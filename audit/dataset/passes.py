"""A pass over the dataset: every shard is matched and cut into batches, here or on a cluster."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial

from audit.compute.workers import Result, SerialWorkers
from audit.compute.workspace import Workspace
from audit.dataset.batch import Batch, batch_ranges
from audit.dataset.join_stats import JoinStats
from audit.dataset.load import Dataset
from audit.dataset.shards import Shards
from audit.inputs.spec import AuditSpec


def map_batches(
    dataset: Dataset,
    doing: str,
    work: Callable[[Batch], Result],
    merge: Callable[[Sequence[Result]], Result],
    workspace: Workspace,
) -> Iterator[tuple[JoinStats, Result | None]]:
    """Yields for each shard what matching it revealed, and its batches' results merged, if it has any batch."""
    shards = dataset.shards
    if shards.count == 1:
        return iter([_map_shard(shards, dataset.spec, doing, work, merge, workspace, 0)])
    within = replace(workspace, workers=SerialWorkers(), progress=None)
    return workspace.map(
        doing, partial(_map_shard, shards, dataset.spec, doing, work, merge, within), range(shards.count)
    )


def _map_shard(
    shards: Shards,
    spec: AuditSpec,
    doing: str,
    work: Callable[[Batch], Result],
    merge: Callable[[Sequence[Result]], Result],
    workspace: Workspace,
    number: int,
) -> tuple[JoinStats, Result | None]:
    shard = shards.match(number, workspace.workers)
    ranges = batch_ranges(shard, spec, workspace.sizes.batch_rows)
    results = list(workspace.map(doing, lambda each: work(Batch(shard, each, spec)), ranges))
    return shard.join_stats, merge(results) if results else None
