"""A batch's scores, dense or sparse, behind one protocol. An absent, vetoed or unscored pair scores minus infinity."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from audit.common.arrays import Floats, Ints, Mask
from audit.dataset.cells import NO_CELLS, Cells, Grid, find_cells, union

ScoreArrays = Mapping[str, NDArray[Any]]  # parallel arrays: `score`, and whatever else goes with each
_MOST_ROWS = 0.95  # the share from which a mask copies long runs, and so is quicker than a list of rows


@dataclass(frozen=True)
class FlatLabelScores:
    """Every label's scores, end to end in one array."""

    starts: Ints
    fields: ScoreArrays

    @classmethod
    def at(cls, grid: Grid, cells: Cells, scores: Floats, per_row: ScoreArrays) -> "FlatLabelScores":
        """The scores of some cells, each with its row's entries of `per_row`."""
        fields = {name: values[grid.row_of(cells)] for name, values in per_row.items()}
        return cls(grid.starts(cells), {"score": scores, **fields})

    def of(self, label: int) -> ScoreArrays:
        return {name: values[self.starts[label] : self.starts[label + 1]] for name, values in self.fields.items()}

    def arrays(self) -> Sequence[ScoreArrays]:
        return [self.fields]


@dataclass(frozen=True)
class SplitLabelScores:
    """Every label's scores in an array of its own, which can be the input's own column."""

    by_label: Sequence[ScoreArrays]

    @cached_property
    def starts(self) -> Ints:
        return np.cumsum([0, *(len(fields["score"]) for fields in self.by_label)])

    def of(self, label: int) -> ScoreArrays:
        return self.by_label[label]

    def arrays(self) -> Sequence[ScoreArrays]:
        return self.by_label


@dataclass(frozen=True)
class MaskedLabelScores:
    """Every label's scores in most rows of the input's own columns. They are copied only when asked for."""

    columns: Sequence[Floats]
    rows: Mask

    @cached_property
    def starts(self) -> Ints:
        return np.arange(len(self.columns) + 1) * np.count_nonzero(self.rows)

    def of(self, label: int) -> ScoreArrays:
        return {"score": self.columns[label][self.rows]}

    def arrays(self) -> Iterable[ScoreArrays]:
        return map(self.of, range(len(self.columns)))


LabelScores = FlatLabelScores | SplitLabelScores | MaskedLabelScores


class Scores(Protocol):
    """The model's score for each cell of a batch."""

    def at_least(self, lowest: Floats) -> Cells:
        """The cells whose score reaches their label's entry of `lowest`."""

    def at(self, cells: Cells) -> Floats:
        """The scores of these cells."""

    def count_between(self, low: float, high: float) -> Ints:
        """How many of each row's scores lie from `low` to under `high`."""

    def highest(self) -> Floats:
        """Each label's highest score."""

    def take(self, rows: Mask, per_row: ScoreArrays, also: Cells = NO_CELLS, but: Cells = NO_CELLS) -> LabelScores:
        """The scores in `rows` and in the cells `also`, less the cells `but`, each with its row's `per_row`."""

    def raised(self, grid: Grid, cells: Cells, floors: Floats) -> "Scores":
        """The scores of the labels of a narrower `grid`, with these cells raised to their label's floor."""


@dataclass(frozen=True)
class DenseScores:
    """`Scores` with a column for each label."""

    grid: Grid
    columns: Sequence[Floats]

    def at_least(self, lowest: Floats) -> Cells:
        return self.grid.join((column >= cut).nonzero()[0] for column, cut in zip(self.columns, lowest, strict=True))

    def at(self, cells: Cells) -> Floats:
        return np.concatenate([column[rows] for column, rows in zip(self.columns, self.grid.split(cells), strict=True)])

    def count_between(self, low: float, high: float) -> Ints:
        counts = np.zeros(self.grid.rows, np.min_scalar_type(self.grid.labels))
        for column in self.columns:
            counts += ((column >= low) & (column < high)).view(np.uint8)
        return counts

    def highest(self) -> Floats:
        return np.array([column.max() for column in self.columns])

    def take(self, rows: Mask, per_row: ScoreArrays, also: Cells = NO_CELLS, but: Cells = NO_CELLS) -> LabelScores:
        if len(also) or len(but):
            return SplitLabelScores(list(self._take_by_label(rows, per_row, also, but)))
        if not per_row and _MOST_ROWS < np.count_nonzero(rows) / len(rows) < 1:
            return MaskedLabelScores(self.columns, rows)
        where = slice(None) if rows.all() else np.flatnonzero(rows)
        shared = {name: values[where] for name, values in per_row.items()}
        return SplitLabelScores([{"score": column[where], **shared} for column in self.columns])

    def raised(self, grid: Grid, cells: Cells, floors: Floats) -> "DenseScores":
        columns = list(self.columns[: grid.labels])
        for label, rows in enumerate(grid.split(cells)):
            if len(rows):
                columns[label] = column = columns[label].copy()
                column[rows] = np.maximum(column[rows], floors[label])
        return DenseScores(grid, columns)

    def _take_by_label(self, rows: Mask, per_row: ScoreArrays, also: Cells, but: Cells) -> Iterator[ScoreArrays]:
        for column, more, less in zip(self.columns, self.grid.split(also), self.grid.split(but), strict=True):
            where = rows.copy()
            where[more] = True
            where[less] = False
            yield {name: values[where] for name, values in {"score": column, **per_row}.items()}


@dataclass(frozen=True)
class SparseScores:
    """`Scores` of the listed cells alone."""

    grid: Grid
    cells: Cells
    values: Floats

    def at_least(self, lowest: Floats) -> Cells:
        return self.cells[self.values >= lowest[self.grid.label_of(self.cells)]]

    def at(self, cells: Cells) -> Floats:
        at, is_present = find_cells(cells, self.cells)
        scores = np.full(len(cells), -np.inf, self.values.dtype)
        scores[is_present] = self.values[at[is_present]]
        return scores

    def count_between(self, low: float, high: float) -> Ints:
        return self.grid.per_row(self.cells[(self.values >= low) & (self.values < high)])

    def highest(self) -> Floats:
        highest = np.full(self.grid.labels, -np.inf, self.values.dtype)
        np.maximum.at(highest, self.grid.label_of(self.cells), self.values)
        return highest

    def take(self, rows: Mask, per_row: ScoreArrays, also: Cells = NO_CELLS, but: Cells = NO_CELLS) -> LabelScores:
        where = rows[self.grid.row_of(self.cells)]
        for cells, is_taken in ((also, True), (but, False)):
            at, is_present = find_cells(cells, self.cells)
            where[at[is_present]] = is_taken
        return FlatLabelScores.at(self.grid, self.cells[where], self.values[where], per_row)

    def raised(self, grid: Grid, cells: Cells, floors: Floats) -> "SparseScores":
        listed = union(grid.of_first(grid.labels, self.cells), cells)
        values = self.at(listed)
        at = np.searchsorted(listed, cells)
        values[at] = np.maximum(values[at], floors[grid.label_of(cells)])
        return SparseScores(grid, listed, values)
