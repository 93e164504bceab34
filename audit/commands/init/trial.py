"""Tries a starter config out, and works out how many reviews its minimums will take."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from audit.common.arrays import Ints
from audit.common.wording import round_up
from audit.compute.workspace import Workspace
from audit.dataset.batch import Batch
from audit.dataset.join_stats import JoinTopic
from audit.dataset.load import Dataset
from audit.dataset.passes import map_batches
from audit.inputs.labels import LabelSet
from audit.measure.counting import count_dataset
from audit.measure.tally import TallyOptions
from audit.stats.forecast import chosen_reviews_to_prove, random_reviews_to_prove


@dataclass(frozen=True)
class Trial:
    """What a run with a config will find."""

    labels: LabelSet
    scored: int
    reviewed: int
    needed: int  # reviews that can prove a good model; random ones, unless `sample` chooses them
    rarest: str  # the label that needs the most


def try_dataset(dataset: Dataset, workspace: Workspace) -> Trial:
    """Counts the items and tags. Raises if a run would."""
    spec = dataset.spec
    if spec.truth:
        tally = count_dataset(dataset, TallyOptions(), workspace)
        tags, scored = tally.tags[0].tolist(), tally.join_stats["predictions", JoinTopic.ITEMS].count
        reviewed = tally.join_stats.shared("truth")
    else:
        parts = map_batches(dataset, "Counting", _count_tags, partial(np.sum, axis=0), workspace)
        *tags, scored = np.sum([part for _, part in parts if part is not None], axis=0).tolist()
        reviewed = 0
    if spec.truth and not dataset.is_weighted:
        pairs = zip(spec.minimums, tags, strict=True)
        needs = [random_reviews_to_prove(own, number, scored) if own and number else 0 for own, number in pairs]
    else:
        needs = chosen_reviews_to_prove(spec.minimums, tags, scored)
    rarest = max(range(len(needs)), key=lambda at: (needs[at], -tags[at]))
    return Trial(
        spec.labels, scored, reviewed, min(round_up(needs[rarest]) or scored, scored), spec.labels.names[rarest]
    )


def _count_tags(batch: Batch) -> Ints:
    """Each label's tags, and last the number of items."""
    return np.append(batch.grid.per_label(batch.flagged), batch.grid.rows)
