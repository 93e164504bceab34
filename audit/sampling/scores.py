"""The scored corpus, as sampling needs it: ids, titles and links, and each item's share of the attention."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from audit.errors import Problems
from audit.inputs.block import Block, spans_of
from audit.inputs.corpus import Corpus
from audit.inputs.matches import Matches
from audit.inputs.scores import Runs
from audit.sampling.design import Ranked, shares_of
from audit.workspace import Workspace


@dataclass(frozen=True)
class _Part:
    items: pl.DataFrame
    scores: Runs
    first_row: int


def scored_items(corpus: Corpus, workspace: Workspace) -> pl.DataFrame:
    """With the columns `id`, `title`, `link` and `share`."""
    parts: list[_Part] = []
    matches, rows_before = [], 0
    for number in range(corpus.shards.count):
        shard = corpus.shards.match(number, workspace.workers)
        matches.append(shard.matches)
        for span in spans_of(shard, corpus.rules):
            block, rows = Block(shard, span, corpus.rules), np.arange(span.rows, dtype=np.int32)
            items = pl.DataFrame([block.ids, block.attribute("title", rows), block.attribute("link", rows)])
            parts.append(_Part(items, block.scores.take(np.ones(span.rows, bool), {"row": rows}), rows_before))
            matches.append(block.matches)
            rows_before += span.rows
    Problems(Matches.merge(matches).problems(corpus.config, corpus.shards.names)).raise_any()
    lowest_flagged = corpus.plan.model.lowest_flagged()

    def ranked(label: int) -> Ranked:
        runs = [(part.scores.of(label), part.first_row) for part in parts]
        rows = np.concatenate([run["row"].astype(np.int64) + first for run, first in runs])
        return Ranked(rows, np.concatenate([run["score"] for run, _ in runs]), lowest_flagged[label])

    labels = workspace.map("Ranking", ranked, range(len(lowest_flagged)))
    return pl.concat(part.items for part in parts).with_columns(share=shares_of(labels, rows_before))
