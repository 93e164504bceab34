"""The counting pass: every shard is matched, cut into blocks and tallied, here or on a cluster."""

from dataclasses import replace
from functools import partial

from audit.errors import AuditError, Problems
from audit.inputs.block import Block, Rules, Span, spans_of
from audit.inputs.corpus import Corpus, Shards
from audit.inputs.matches import Matches
from audit.inputs.shard import Shard
from audit.metrics.tally import Tally, Wanted, refuse_too_many_slices, tally_block
from audit.workspace import InTurn, Workspace

_MERGE_EVERY = 8


def count_corpus(corpus: Corpus, wanted: Wanted, workspace: Workspace) -> Tally:
    shards = corpus.shards
    if shards.count == 1:
        results = iter([_count_shard(shards, corpus.rules, wanted, workspace, 0)])
    else:
        within = Workspace(workspace.scratch, InTurn())
        work = partial(_count_shard, shards, corpus.rules, replace(wanted, spill_to=workspace.scratch), within)
        results = workspace.map("Counting", work, range(shards.count))
    matches, tallies = Matches(), []
    for found, tally in results:
        matches = Matches.merge([matches, found])
        tallies += [tally] if tally else []
        if len(tallies) > _MERGE_EVERY:
            tallies = [Tally.merge(tallies)]

    matches = Matches.merge([matches, *(tally.matches for tally in tallies)])
    Problems(matches.problems(corpus.config, shards.names)).raise_any()
    whole = replace(tallies[0] if len(tallies) == 1 else Tally.merge(tallies), matches=matches)
    if not whole.counts.whole.items.height:
        raise AuditError(
            f"{shards.names['truth']} has no answer for any scored item: every cell is unknown or unreviewed. "
            "Check [truth] unknown and blank."
        )
    sizes = dict(zip(wanted.slices, map(len, whole.slice_values), strict=True))
    refuse_too_many_slices(sizes, len(corpus.plan.labels.names))
    return whole


def _count_shard(
    shards: Shards, rules: Rules, wanted: Wanted, workspace: Workspace, number: int
) -> tuple[Matches, Tally | None]:
    shard = shards.match(number, workspace.workers)
    work = partial(_count_block, shard, rules, wanted, not shards.corrections.is_empty())
    tallies = list(workspace.map("Counting", work, spans_of(shard, rules)))
    return shard.matches, Tally.merge(tallies) if tallies else None


def _count_block(shard: Shard, rules: Rules, wanted: Wanted, has_corrections: bool, span: Span) -> Tally:
    return tally_block(Block(shard, span, rules), wanted, has_corrections)
