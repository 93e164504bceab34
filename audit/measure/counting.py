"""The counting pass: every batch is tallied, and the tallies are merged."""

from dataclasses import replace
from functools import partial

from audit.common.errors import AuditError, Problems
from audit.compute.workspace import Workspace
from audit.dataset.join_stats import JoinStats
from audit.dataset.load import Dataset
from audit.dataset.near_ids import join_problems
from audit.dataset.passes import map_batches
from audit.measure.tally import Tally, TallyOptions, refuse_too_many_slices, tally_batch

_MERGE_EVERY = 8


def count_dataset(dataset: Dataset, options: TallyOptions, workspace: Workspace) -> Tally:
    """The tally of all items. Raises if matching them reveals problems, or if none has an answer."""
    shards = dataset.shards
    options = replace(options, rows=dataset.prediction_rows)
    options = options if shards.count == 1 else replace(options, spill_to=workspace.scratch)
    work = partial(tally_batch, options=options, has_corrections=not shards.corrections.is_empty())
    join_stats = JoinStats()
    tallies = []
    for found, tally in map_batches(dataset, "Counting", work, Tally.merge, workspace):
        join_stats = JoinStats.merge([join_stats, found])
        tallies += [tally] if tally else []
        if len(tallies) > _MERGE_EVERY:
            tallies = [Tally.merge(tallies)]

    join_stats = JoinStats.merge([join_stats, *(tally.join_stats for tally in tallies)])
    Problems(join_problems(dataset.config, shards.names, join_stats, dataset.reopen)).raise_any()
    whole = replace(tallies[0] if len(tallies) == 1 else Tally.merge(tallies), join_stats=join_stats)
    if not whole.counts.whole.items.height:
        raise AuditError(
            f"{shards.names['truth']} has no answer for any scored item: every cell is unknown or unreviewed. "
            "Check [truth] unknown and blank."
        )
    sizes = dict(zip(options.slices, map(len, whole.slice_values), strict=True))
    refuse_too_many_slices(sizes, len(dataset.spec.labels.names))
    return whole
