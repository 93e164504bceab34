"""How many reviews it will take to prove a good model's minimums."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from audit.common.arrays import Ints
from audit.common.wording import round_up
from audit.compute.workspace import Workspace
from audit.dataset.batch import Batch
from audit.dataset.load import Dataset
from audit.dataset.passes import map_batches
from audit.stats.forecast import chosen_reviews_to_prove, random_reviews_to_prove


@dataclass(frozen=True)
class Need:
    """A number of reviews, and the label that needs the most."""

    reviews: int
    label: str


def reviews_needed(dataset: Dataset, tags: list[int], scored: int) -> Need:
    """Random reviews where the truth has no weights, and otherwise those that `sample` would choose."""
    spec = dataset.spec
    if spec.truth and not dataset.is_weighted:
        pairs = zip(spec.minimums, tags, strict=True)
        needs = [random_reviews_to_prove(own, number, scored) if own and number else 0 for own, number in pairs]
    else:
        needs = chosen_reviews_to_prove(spec.minimums, tags, scored)
    rarest = max(range(len(needs)), key=lambda at: (needs[at], -tags[at]))
    reviews = round_up(needs[rarest]) or scored
    return Need(min(reviews, scored), spec.labels.names[rarest])


def count_tags(dataset: Dataset, workspace: Workspace) -> tuple[list[int], int]:
    """Each label's tags, and the number of scored items. It needs no truth."""
    parts = map_batches(dataset, "Counting", _tags_and_items, partial(np.sum, axis=0), workspace)
    *tags, scored = np.sum([part for _, part in parts if part is not None], axis=0).tolist()
    return tags, scored


def _tags_and_items(batch: Batch) -> Ints:
    return np.append(batch.grid.per_label(batch.flagged), batch.grid.rows)
