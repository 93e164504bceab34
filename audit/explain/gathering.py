"""The first pass: gathers the reviewed cases of some labels, with their items' attributes, in bounded number."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
import polars as pl

from audit.common.arrays import Floats, Mask
from audit.common.hashing import mix
from audit.dataset.batch import Batch
from audit.dataset.load import Dataset
from audit.dataset.passes import map_batches
from audit.explain.traits import ItemColumn
from audit.explain.words import LONGEST_TEXT
from audit.measure.measurement import Measurement
from audit.measure.mistakes import baseline_was_right
from audit.measure.outcomes import OutcomeCells
from audit.stats.counts import FP, TN
from audit.stats.intervals import divide
from audit.stats.rates import N

_MOST_CASES = 600_000
_CASES_OF_AN_OUTCOME = (200, 3_000)  # of one label: the range within which they share that number
_BACKGROUND = 1_000  # reviewed items, which show how common a word is


@dataclass(frozen=True)
class GatheredCases:
    """What a search needs."""

    cases: pl.DataFrame  # the item's `key`, `label`, `outcome`, and whether the baseline had it right: `was_right`
    items: pl.DataFrame  # `key`, `weight`, `group`, `is_background`, and each attribute with its length

    @classmethod
    def merge(cls, parts: Sequence["GatheredCases"]) -> "GatheredCases":
        return cls(pl.concat(part.cases for part in parts), pl.concat(part.items for part in parts))

    def of_cases(self, cases: pl.DataFrame) -> "GatheredCases":
        """With these cases alone, and their items and the background in the order of their keys."""
        items = self.items.filter(pl.col("is_background") | pl.col("key").is_in(cases["key"].implode()))
        return GatheredCases(cases, items.sort("key"))

    def column(self, attribute: str) -> ItemColumn:
        return ItemColumn(self.items[attribute], self.items[f"length of {attribute}"].to_numpy())


def gather_cases(dataset: Dataset, measurement: Measurement, labels: Sequence[int]) -> GatheredCases:
    """Where a label has many cases of an outcome, takes some by the hash of their ids."""
    most = np.clip(_MOST_CASES // (TN * len(labels)), *_CASES_OF_AN_OUTCOME)
    counts = measurement.curve_inputs.confusion[N, :TN]
    chances = np.zeros(counts.shape)
    chances[:, labels] = divide(most, counts[:, labels], 0)
    background = _BACKGROUND / measurement.tally.counts.whole.items["n"].to_numpy().sum()
    parts = map_batches(
        dataset, "Explaining", partial(_gather, chances, background), GatheredCases.merge, measurement.workspace
    )
    return GatheredCases.merge([part for _, part in parts if part])


def _gather(chances: Floats, background: float, batch: Batch) -> GatheredCases:
    grid = batch.grid
    draws = mix(mix(batch.keys)) / 2.0**64
    outcomes = OutcomeCells.of(batch.flagged, batch.answers)
    is_background = (draws < background) & (batch.answers.known_per_row > 0)
    is_needed: Mask = is_background.copy()
    cases = []
    for outcome, cells in enumerate((outcomes.caught, outcomes.false_alarms, outcomes.missed)):
        cells = cells[draws[grid.row_of(cells)] < chances[outcome, grid.label_of(cells)]]
        is_needed[grid.row_of(cells)] = True
        columns = {"key": batch.keys[grid.row_of(cells)], "label": grid.label_of(cells)}
        was_right = baseline_was_right(batch, cells, applies=outcome != FP)
        cases.append(pl.DataFrame(columns).with_columns(outcome=outcome, was_right=was_right))

    rows = np.flatnonzero(is_needed)
    items = pl.DataFrame(
        {
            "key": batch.keys[rows],
            "weight": np.ones(len(rows)) if batch.weights is None else batch.weights[rows].astype(np.float64),
            "group": (batch.keys.view(np.int64) if batch.groups is None else batch.groups)[rows],
            "is_background": is_background[rows],
        }
    )
    for attribute in batch.spec.searched:
        column = ItemColumn.of(batch.attribute(attribute, rows))
        own = column.texts.str.slice(0, LONGEST_TEXT) + ""  # or it would keep the whole shard's buffers alive
        items = items.with_columns(own.alias(attribute), pl.Series(f"length of {attribute}", column.lengths))
    return GatheredCases(pl.concat(cases), items)
