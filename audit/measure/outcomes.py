"""The outcome of each reviewed cell of a batch, ready to be counted."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import polars as pl

from audit.common.arrays import Floats, Ints, Mask
from audit.common.hashing import BUCKETS
from audit.dataset.batch import Batch
from audit.dataset.cells import Answers, Cells, overlap
from audit.stats.counts import EXCLUDED, FN, FP, INCLUDED, LEFT_OUT_OF_ANY, STATES, TN, TP, CountTables, count_by


@dataclass(frozen=True)
class OutcomeCells:
    """The reviewed cells of a batch that were caught, wrongly tagged and missed."""

    caught: Cells
    false_alarms: Cells
    missed: Cells

    @classmethod
    def of(cls, flagged: Cells, answers: Answers) -> "OutcomeCells":
        """Holds the flagged cells against the truth."""
        known = flagged if answers.knows_all else flagged[answers.knows(flagged)]
        is_caught, is_true = overlap(answers.yes, known)
        return cls(answers.yes[is_caught], known[~is_true], answers.yes[~is_caught])


@dataclass(frozen=True)
class CellEvents:
    """The state of each counted cell and item of a batch, ready to be counted as a whole or by any slice."""

    codes: Ints
    code_rows: Ints
    per_item: Mapping[str, Ints]
    item_rows: Ints
    groups: Ints | None  # of each row
    averaged: int | None

    @classmethod
    def of(cls, batch: Batch, states: Mapping[int, Cells], per_row: Mapping[str, Ints], counts: Mask) -> "CellEvents":
        """One event for each cell, coded by its label, bucket and state. `counts` marks the rows that are items."""
        grid = batch.grid
        rows = np.concatenate(list(states.values()))
        codes = grid.label_of(rows)  # these two arrays are large, so they are worked out in place
        rows -= codes * grid.rows
        codes *= BUCKETS
        codes += batch.buckets[rows]
        codes *= STATES
        codes += np.repeat(np.array(list(states), np.uint8), [len(each) for each in states.values()])
        item_rows = np.flatnonzero(counts)
        per_item = per_row if counts.all() else {name: values[item_rows] for name, values in per_row.items()}
        labels = batch.spec.labels
        return cls(codes, rows, per_item, item_rows, batch.groups, labels.averaged if labels.implied else None)

    def count(self, weights: Floats | None, slices: pl.Series | None = None) -> CountTables:
        """Sums the events, separately for each value of `slices` if that is given."""
        names = None if slices is None else slices.unique().sort()
        places = None if slices is None or names is None else slices.cast(pl.Enum(names)).to_physical().to_numpy()

        def table_by(keys: Mapping[str, Ints], rows: Ints) -> pl.DataFrame:
            sliced = {} if places is None else {"slice": places[rows]}
            grouped = {} if self.groups is None else {"group": self.groups[rows]}
            table = count_by({**sliced, **keys, **grouped}, None if weights is None else weights[rows])
            return (
                table if names is None else table.with_columns(slice=names.cast(pl.Categorical).gather(table["slice"]))
            )

        cells = table_by({"code": self.codes}, self.code_rows)
        return CountTables(cells, table_by(self.per_item, self.item_rows), self.averaged)


def events_of(batch: Batch, outcomes: OutcomeCells, answers: Answers, has_flag: Mask) -> CellEvents:
    """The events of a batch's outcomes, for each label and for `any`."""
    grid = answers.grid
    known = answers.known_per_row
    states = {TP: outcomes.caught, FP: outcomes.false_alarms, FN: outcomes.missed}
    averaged = batch.spec.labels.averaged
    tp, fp, fn = (grid.per_row(grid.of_first(averaged, cells)) for cells in states.values())
    has_label = (tp + fn if averaged == grid.labels else grid.per_row(answers.yes)) > 0
    any_outcome = TN - has_label.view(np.uint8) - 2 * has_flag.view(np.uint8)  # TP, FP, FN and TN are 0 to 3
    any_outcome[~has_label & (known < grid.labels)] = LEFT_OUT_OF_ANY
    per_row = {"tp": tp, "fp": fp, "fn": fn, "any": any_outcome, "complete": answers.complete.view(np.uint8)}
    if batch.groups is not None:
        per_row["flagged"] = has_flag.view(np.uint8)
    states |= {EXCLUDED: answers.unknown[known[grid.row_of(answers.unknown)] > 0], INCLUDED: answers.piecemeal}
    return CellEvents.of(batch, states, per_row, counts=known > 0)


def tally_tags(batch: Batch, tagged: Cells, is_covered: Mask) -> CountTables:
    """Counts other tags than the model's, on the rows that they cover."""
    answers = batch.answers.within(is_covered)
    has_flag = batch.grid.per_row(tagged) > 0
    return events_of(batch, OutcomeCells.of(tagged, answers), answers, has_flag).count(batch.weights)
