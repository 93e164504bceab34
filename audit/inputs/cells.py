"""Scores and truth for a block of items, dense or sparse, behind one interface.

A cell is an (item, label) pair, numbered `label * rows + row`. Arrays of cells are sorted, so each label's are a run.
"""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from audit.arrays import Floats, Ints, Mask

Cells = Ints
Fields = Mapping[str, NDArray[Any]]
NO_CELLS: Cells = np.empty(0, np.int64)


def find(cells: Cells, among: Cells) -> tuple[Ints, Mask]:
    """Where each cell would be in `among`, and whether it is there."""
    if not len(among):
        return np.zeros(len(cells), np.int64), np.zeros(len(cells), bool)
    at = np.minimum(np.searchsorted(among, cells), len(among) - 1)
    return at, among[at] == cells


def is_in(cells: Cells, among: Cells) -> Mask:
    return find(cells, among)[1]


def union(*sets: Cells) -> Cells:
    merged = np.sort(np.concatenate(sets))
    return merged[np.diff(merged, prepend=-1) > 0]


@dataclass(frozen=True)
class Grid:
    labels: int
    rows: int

    def label_of(self, cells: Cells) -> Ints:
        return cells // self.rows

    def row_of(self, cells: Cells) -> Ints:
        return cells - cells // self.rows * self.rows  # NumPy's remainder is several times slower

    def starts(self, cells: Cells) -> Ints:
        """Where each label's run begins, and where the last one ends."""
        return np.searchsorted(cells, np.arange(self.labels + 1) * self.rows)

    def per_label(self, cells: Cells) -> Ints:
        return np.diff(self.starts(cells))

    def per_row(self, cells: Cells) -> Ints:
        return np.bincount(self.row_of(cells), minlength=self.rows)


@dataclass(frozen=True)
class Runs:
    """A run of values for each label, in parallel arrays: `score`, and whatever else goes with each."""

    starts: Ints
    fields: Fields

    def of(self, label: int) -> Fields:
        return {name: values[self.starts[label] : self.starts[label + 1]] for name, values in self.fields.items()}


class Scores(Protocol):
    """A pair that is absent, vetoed or unscored has the score minus infinity."""

    def at_least(self, lowest: Floats) -> Cells: ...

    def at(self, cells: Cells) -> Floats: ...

    def highest(self) -> Floats: ...

    def mark(self, rows: Mask, also: Cells, but: Cells) -> Mask:
        """A selection for `take`: the cells of some rows, and some more, less others."""

    def take(self, selection: Mask, per_row: Fields) -> Runs: ...


@dataclass(frozen=True)
class DenseScores:
    matrix: Floats  # labels by rows

    def at_least(self, lowest: Floats) -> Cells:
        return np.flatnonzero(self.matrix >= lowest[:, np.newaxis])

    def at(self, cells: Cells) -> Floats:
        return self.matrix.ravel()[cells]

    def highest(self) -> Floats:
        return np.asarray(self.matrix.max(axis=1))

    def mark(self, rows: Mask, also: Cells, but: Cells) -> Mask:
        selection = np.tile(rows, len(self.matrix))
        selection[also], selection[but] = True, False
        return selection

    def take(self, selection: Mask, per_row: Fields) -> Runs:
        by_label = selection.reshape(self.matrix.shape)
        starts = np.cumsum([0, *map(np.count_nonzero, by_label)])
        fields = {name: np.tile(values, len(self.matrix))[selection] for name, values in per_row.items()}
        return Runs(starts, {"score": self.matrix.ravel()[selection], **fields})


@dataclass(frozen=True)
class SparseScores:
    grid: Grid
    cells: Cells
    values: Floats

    def at_least(self, lowest: Floats) -> Cells:
        return self.cells[self.values >= lowest[self.grid.label_of(self.cells)]]

    def at(self, cells: Cells) -> Floats:
        at, is_present = find(cells, self.cells)
        scores = np.full(len(cells), -np.inf, self.values.dtype)
        scores[is_present] = self.values[at[is_present]]
        return scores

    def highest(self) -> Floats:
        highest = np.full(self.grid.labels, -np.inf, self.values.dtype)
        np.maximum.at(highest, self.grid.label_of(self.cells), self.values)
        return highest

    def mark(self, rows: Mask, also: Cells, but: Cells) -> Mask:
        selection = rows[self.grid.row_of(self.cells)]
        for cells, is_selected in ((also, True), (but, False)):
            at, is_present = find(cells, self.cells)
            selection[at[is_present]] = is_selected
        return selection

    def take(self, selection: Mask, per_row: Fields) -> Runs:
        return runs_at(self.grid, self.cells[selection], self.values[selection], per_row)


def runs_at(grid: Grid, cells: Cells, scores: Floats, per_row: Fields) -> Runs:
    fields = {name: values[grid.row_of(cells)] for name, values in per_row.items()}
    return Runs(grid.starts(cells), {"score": scores, **fields})


@dataclass(frozen=True)
class Answers:
    """The truth. In a `complete` row every cell is a no unless it is listed here; in any other, it is unknown."""

    grid: Grid
    complete: Mask
    yes: Cells
    no: Cells  # outside complete rows
    unknown: Cells  # within complete rows

    @cached_property
    def piecemeal(self) -> Cells:
        """The answered cells outside complete rows."""
        return union(self.no, self.yes[~self.complete[self.grid.row_of(self.yes)]])

    @cached_property
    def known_per_row(self) -> Ints:
        known = self.complete * self.grid.labels
        if len(self.unknown) or len(self.piecemeal):
            known += self.grid.per_row(self.piecemeal) - self.grid.per_row(self.unknown)
        return known

    def knows(self, cells: Cells) -> Mask:
        return self.complete[self.grid.row_of(cells)] & ~is_in(cells, self.unknown) | is_in(cells, self.piecemeal)

    def overruled(self, cells: Cells, applies: Mask) -> "Answers":
        noes = cells[~applies & ~self.complete[self.grid.row_of(cells)]]
        yes, no, unknown = (old[~is_in(old, cells)] for old in (self.yes, self.no, self.unknown))
        return Answers(self.grid, self.complete, union(yes, cells[applies]), union(no, noes), unknown)
