"""Sets of cells, and the truth as such sets.

A cell is an (item, label) pair, numbered `label * rows + row`. Arrays of cells are sorted, so each label's are
adjacent.
"""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

import numpy as np

from audit.common.arrays import Ints, Mask

Cells = Ints
NO_CELLS: Cells = np.empty(0, np.int64)
_FLAGS_PER_SEARCH = 64  # up to which a flag for every possible cell is quicker than searching
_FLAGS_AT_ONCE = 2**19  # few enough to stay in the processor's cache


def find_cells(cells: Cells, among: Cells) -> tuple[Ints, Mask]:
    """Where each cell would be in `among`, and whether it is there."""
    if not len(among):
        return np.zeros(len(cells), np.int64), np.zeros(len(cells), bool)
    at = np.minimum(np.searchsorted(among, cells), len(among) - 1)
    return at, among[at] == cells


def is_in(cells: Cells, among: Cells) -> Mask:
    """Whether each cell is among the others."""
    return find_cells(cells, among)[1]


def overlap(one: Cells, other: Cells) -> tuple[Mask, Mask]:
    """Whether each cell of `one` is in `other`, and each of `other` in `one`."""
    in_other = np.zeros(len(one), bool)
    in_one = np.zeros(len(other), bool)
    span = max(one[-1], other[-1]) + 1 if len(one) and len(other) else 0
    if span > _FLAGS_PER_SEARCH * len(one):
        at, in_other = find_cells(one, other)
        in_one[at[in_other]] = True
        return in_other, in_one
    for first in range(0, span, _FLAGS_AT_ONCE):
        ones, others = (slice(*np.searchsorted(each, [first, first + _FLAGS_AT_ONCE])) for each in (one, other))
        mine = one[ones] - first
        theirs = other[others] - first
        flags = np.zeros(_FLAGS_AT_ONCE, bool)
        flags[theirs] = True
        in_other[ones] = flags.take(mine)
        flags[mine] = False
        in_one[others] = ~flags.take(theirs)
    return in_other, in_one


def union(*sets: Cells) -> Cells:
    """The cells that are in any of the sets."""
    merged = np.sort(np.concatenate(sets))
    return merged[np.diff(merged, prepend=-1) > 0]


def with_answers(tagged: Cells, answered: Cells, applies: Mask) -> Cells:
    """The tagged cells once these answers are laid over them."""
    return union(tagged[~is_in(tagged, answered)], answered[applies]) if len(answered) else tagged


@dataclass(frozen=True)
class Grid:
    """The shape of a batch, which turns cells into rows and labels and back."""

    labels: int
    rows: int

    def label_of(self, cells: Cells) -> Ints:
        return cells // self.rows

    def row_of(self, cells: Cells) -> Ints:
        return cells - cells // self.rows * self.rows  # NumPy's remainder is several times slower

    def starts(self, cells: Cells) -> Ints:
        """Where each label's cells begin, and where the last one's end."""
        return np.searchsorted(cells, np.arange(self.labels + 1) * self.rows)

    def join(self, rows_by_label: Iterable[Ints]) -> Cells:
        """The cells of each label's rows."""
        return np.concatenate([rows + label * self.rows for label, rows in enumerate(rows_by_label)])

    def split(self, cells: Cells) -> Iterator[Ints]:
        """The rows of each label's cells."""
        rows = self.row_of(cells)
        return (rows[first:last] for first, last in pairwise(self.starts(cells).tolist()))

    def within(self, cells: Cells, rows: Mask) -> Cells:
        """Those of the cells that lie in these rows."""
        if rows.all():
            return cells
        return cells[rows[self.row_of(cells)]] if rows.any() else NO_CELLS

    def of_first(self, labels: int, cells: Cells) -> Cells:
        """Those of the cells that belong to the first so many labels."""
        return cells[: np.searchsorted(cells, labels * self.rows)]

    def per_label(self, cells: Cells) -> Ints:
        """How many of the cells each label has."""
        return np.diff(self.starts(cells))

    def per_row(self, cells: Cells) -> Ints:
        """How many of the cells each row has, as the narrowest signed integers that hold the number of labels."""
        counts = np.zeros(self.rows, np.min_scalar_type(-self.labels - 1))
        np.add.at(counts, self.row_of(cells), counts.dtype.type(1))
        return counts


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
        return NO_CELLS if self.knows_all else union(self.no, self.yes[~self.complete[self.grid.row_of(self.yes)]])

    @cached_property
    def known_per_row(self) -> Ints:
        """How many cells of each row have an answer."""
        known = self.grid.per_row(self.piecemeal)
        known += self.complete * known.dtype.type(self.grid.labels)
        return known - self.grid.per_row(self.unknown)

    @cached_property
    def knows_all(self) -> bool:
        return bool(self.complete.all()) and not len(self.unknown)

    def knows(self, cells: Cells) -> Mask:
        """Whether each cell has an answer."""
        if self.knows_all:
            return np.ones(len(cells), bool)
        return self.complete[self.grid.row_of(cells)] & ~is_in(cells, self.unknown) | is_in(cells, self.piecemeal)

    def overruled(self, cells: Cells, applies: Mask) -> "Answers":
        """The same truth with these cells set to yes or no."""
        noes = cells[~applies & ~self.complete[self.grid.row_of(cells)]]
        yes, no, unknown = (old[~is_in(old, cells)] for old in (self.yes, self.no, self.unknown))
        return Answers(self.grid, self.complete, union(yes, cells[applies]), union(no, noes), unknown)

    def without(self, cells: Cells) -> "Answers":
        """The same truth with these cells unknown."""
        yes, no = (old[~is_in(old, cells)] for old in (self.yes, self.no))
        unknown = union(self.unknown, cells[self.complete[self.grid.row_of(cells)]])
        return Answers(self.grid, self.complete, yes, no, unknown)

    def within(self, rows: Mask) -> "Answers":
        """The truth of these rows alone."""
        cells = (self.grid.within(each, rows) for each in (self.yes, self.no, self.unknown))
        return Answers(self.grid, self.complete & rows, *cells)

    def beside(self, other: "Answers") -> "Answers":
        """This truth together with one about other rows."""
        cells = (union(self.yes, other.yes), union(self.no, other.no), union(self.unknown, other.unknown))
        return Answers(self.grid, self.complete | other.complete, *cells)
