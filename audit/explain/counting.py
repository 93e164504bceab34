"""The second pass: counts each finding on every item, and keeps the mistakes that have it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from audit.common.arrays import Floats, Ints, Mask
from audit.common.sizes import Sizes
from audit.compute.workspace import Workspace
from audit.dataset.batch import Batch
from audit.dataset.cells import NO_CELLS, Cells, union
from audit.dataset.load import Dataset
from audit.dataset.passes import map_batches
from audit.explain.finding import FoundTrait
from audit.explain.traits import ItemColumn
from audit.measure.mistakes import MistakeTables, baseline_was_right, find_mistakes
from audit.measure.outcomes import OutcomeCells
from audit.measure.tally import slices_of
from audit.stats.counts import FN, FP, TP

SUM_NAMES = ("wrong", "right", "wrong_weight", "right_weight", "tags", "new", "all_new")
_TAGGED = 3  # beside TP, FP and FN


@dataclass(frozen=True)
class FindingCounts:
    """The counts of some items."""

    sums: Floats  # by finding, in the order of SUM_NAMES
    examples: MistakeTables  # whose `patterns` are the positions of findings

    @classmethod
    def merge(cls, parts: Sequence["FindingCounts"]) -> "FindingCounts":
        return cls(
            np.sum([part.sums for part in parts], axis=0), MistakeTables.merge([part.examples for part in parts])
        )


def count_findings(dataset: Dataset, findings: Sequence[FoundTrait], workspace: Workspace) -> FindingCounts:
    """The counts of all items."""
    work = partial(_count_batch, findings, len(dataset.config.items.sliced), workspace.sizes)
    parts = map_batches(dataset, "Explaining", work, FindingCounts.merge, workspace)
    return FindingCounts.merge([part for _, part in parts if part])


def _count_batch(findings: Sequence[FoundTrait], slices: int, sizes: Sizes, batch: Batch) -> FindingCounts:
    grid = batch.grid
    outcomes = OutcomeCells.of(batch.flagged, batch.answers)
    cells = {TP: outcomes.caught, FP: outcomes.false_alarms, FN: outcomes.missed, _TAGGED: batch.flagged}
    rows = {state: list(grid.split(own)) for state, own in cells.items()}
    is_new = {
        outcome: np.split(_is_new(batch, cells[outcome], outcome), grid.starts(cells[outcome])[1:-1])
        for outcome in (FP, FN)
    }
    columns, places = _columns_for(batch, findings, rows)
    weights = np.ones(grid.rows) if batch.weights is None else batch.weights
    sums = []
    marked = []
    for label, outcome, trait, *_ in findings:
        wrong, right, _ = own = [rows[state][label] for state in (outcome, TP, _TAGGED)]
        has_it = trait.among(columns[trait.attribute], places[np.concatenate(own)])
        in_wrong, in_right, in_tagged = np.split(has_it, [len(wrong), len(wrong) + len(right)])
        new = is_new[outcome][label]
        by_weight = weights[wrong] @ in_wrong, weights[right] @ in_right
        sums.append([in_wrong.sum(), in_right.sum(), *by_weight, in_tagged.sum(), new[in_wrong].sum(), new.sum()])
        marked.append(label * grid.rows + wrong[in_wrong])
    return FindingCounts(np.array(sums, np.float64), _examples(batch, findings, marked, slices, sizes))


def _is_new(batch: Batch, cells: Cells, outcome: int) -> Mask:
    return baseline_was_right(batch, cells, applies=outcome == FN).fill_null(False).to_numpy()


def _columns_for(
    batch: Batch, findings: Sequence[FoundTrait], rows: Mapping[int, list[Ints]]
) -> tuple[dict[str, ItemColumn], Ints]:
    """The attributes of just the rows that these labels have, and each row's place among those."""
    is_needed = np.zeros(batch.grid.rows, bool)
    for label in {each.label for each in findings}:
        is_needed[rows[_TAGGED][label]] = is_needed[rows[FN][label]] = True
    needed = np.flatnonzero(is_needed)
    attributes = {each.trait.attribute for each in findings}
    return {name: ItemColumn.of(batch.attribute(name, needed)) for name in attributes}, np.cumsum(is_needed) - 1


def _examples(
    batch: Batch, findings: Sequence[FoundTrait], marked: list[Cells], slices: int, sizes: Sizes
) -> MistakeTables:
    grid = batch.grid
    of_kinds = (
        union(NO_CELLS, *(own for own, each in zip(marked, findings, strict=True) if each.outcome == outcome))
        for outcome in (FP, FN)
    )
    tables = find_mistakes(batch, OutcomeCells(NO_CELLS, *of_kinds), slices_of(batch, slices), sizes)
    cells = np.concatenate(marked)
    positions = np.repeat(np.arange(len(findings)), [len(own) for own in marked])
    marks = pl.DataFrame({"key": batch.keys[grid.row_of(cells)], "label": grid.label_of(cells), "patterns": positions})
    marks = (
        marks.join(tables.listed, on=["key", "label"], how="semi")
        .group_by("key", "label")
        .agg(pl.col("patterns").sort())
    )
    return replace(tables, listed=tables.listed.join(marks, on=["key", "label"], maintain_order="left"))
