"""Carries tags and answers along [parents]: a parent is given, and applies, where any label under it does."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from audit.common.arrays import Ints, Mask, runs
from audit.dataset.cells import NO_CELLS, Answers, Cells, Grid, is_in, union
from audit.dataset.scores import Scores
from audit.inputs.semantics import PredictionSemantics
from audit.inputs.spec import AuditSpec


@dataclass(frozen=True)
class _Links:
    """Pairs of labels, in the order of their `origins`."""

    origins: Ints
    targets: Ints

    @classmethod
    def between(cls, below: Mapping[int, set[int]], is_upward: bool) -> "_Links":
        pairs = np.array([(parent, each) for parent, own in below.items() for each in own], np.int64).reshape(-1, 2)
        origins, targets = pairs.T[::-1] if is_upward else pairs.T
        order = np.argsort(origins)
        return cls(origins[order], targets[order])

    def follow(self, grid: Grid, cells: Cells) -> Ints:
        """The cells that these lead to in their own rows, once for each link and in no order."""
        starts = grid.starts(cells)
        lengths = starts[self.origins + 1] - starts[self.origins]
        linked = cells[runs(starts[self.origins], lengths)]
        linked += np.repeat((self.targets - self.origins) * grid.rows, lengths)
        return linked


class Family:
    """Works on the `grid` of all labels that are read, and gives results for the audited ones."""

    def __init__(self, spec: AuditSpec, audited: Grid) -> None:
        self.grid = Grid(len(spec.labels.with_finer.names), audited.rows)
        self._audited = audited
        self._tree = spec.labels.tree
        self._truth = spec.truth

    @cached_property
    def _upward(self) -> _Links:
        return _Links.between(self._tree.descendants, is_upward=True)

    @cached_property
    def _downward(self) -> _Links:
        return _Links.between(self._tree.descendants, is_upward=False)

    @cached_property
    def _from_sources(self) -> _Links:
        return _Links.between(self._truth.sources if self._truth else {}, is_upward=True)

    def scores(self, own: Scores, model: PredictionSemantics) -> Scores:
        """A tag raises its parents' scores so high that they are given at any cut-off."""
        if model.lineage is None:
            return own
        lowest = model.lowest_flagged()
        tags = own.at_least(np.concatenate([lowest, model.lineage.finer_flagged]))
        given = self.audited(union(self._upward.follow(self.grid, tags)))
        return own.raised(self._audited, given, np.maximum(model.lineage.ceilings, lowest))

    def answers(self, own: Answers) -> Answers:
        """The truth of the audited labels."""
        if not self._tree:
            return own
        closed = self.closed(own)
        return Answers(self._audited, own.complete, *map(self.audited, (closed.yes, closed.no, closed.unknown)))

    def closed(self, own: Answers) -> Answers:
        """The truth with its parents. One that it does not name is a no where all labels under it are."""
        if not self._tree:
            return own
        grid = self.grid
        yes = union(own.yes, self._upward.follow(grid, own.yes))
        links = self._from_sources
        unknown = union(own.unknown, links.follow(grid, own.unknown))
        parents, noes = np.unique(links.follow(grid, own.no), return_counts=True)
        sources = np.bincount(links.targets, minlength=grid.labels)
        no = union(own.no, parents[noes == sources[grid.label_of(parents)]])
        return Answers(grid, own.complete, yes, *(cells[~is_in(cells, yes)] for cells in (no, unknown)))

    def half_answered(self, own: Answers, answers: Answers, cells: Cells) -> Cells:
        """Those of the cells that are unknown, although `own` answers a label under theirs."""
        if not (self._tree and self._truth):
            return NO_CELLS
        unknown = cells[~answers.knows(cells)]
        below = union(self._downward.follow(self.grid, unknown))
        below = below[own.knows(below) & np.isin(self.grid.label_of(below), list(self._truth.answered))]
        return unknown[is_in(unknown, union(self._upward.follow(self.grid, below)))]

    def overruled(self, own: Answers, cells: Cells, applies: Mask) -> Answers:
        """The truth with these answers. A no to a parent is a no to the labels under it that have no answer here."""
        if self._tree:
            below = union(self._downward.follow(self.grid, cells[~applies]))
            own = own.overruled(below, np.zeros(len(below), bool))
        return own.overruled(cells, applies)

    def with_relatives(self, cells: Cells) -> Cells:
        """These cells, and all that an answer to one of them can change."""
        if not self._tree:
            return cells
        below = union(cells, self._downward.follow(self.grid, cells))
        return self.audited(union(below, self._upward.follow(self.grid, below)))

    def audited(self, cells: Cells) -> Cells:
        """Those of the cells whose label is audited."""
        return self.grid.of_first(self._audited.labels, cells)
