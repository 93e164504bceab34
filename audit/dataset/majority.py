"""What the majority of an item's curators says about each label, and how often the first two agree."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from audit.common.arrays import Ints
from audit.dataset.cells import NO_CELLS, Answers, Cells, Grid, is_in, union
from audit.dataset.frames import RowIssues, to_answers
from audit.dataset.join_stats import JoinTopic
from audit.inputs.semantics import TruthSemantics


@dataclass(frozen=True)
class Vote:
    """The outcome for the rows that have several ballots."""

    rows: Ints
    answers: Answers
    ties: Cells
    both_say_yes: Cells  # of the first two who answered
    one_says_yes: Cells

    @classmethod
    def of_nobody(cls, grid: Grid) -> "Vote":
        """The outcome where no row has several."""
        return cls(NO_CELLS, Answers(grid, np.zeros(grid.rows, bool), *[NO_CELLS] * 3), *[NO_CELLS] * 3)


def count_ballots(
    ballots: pl.DataFrame, owners: Ints, grid: Grid, semantics: TruthSemantics, issues: RowIssues
) -> Vote:
    """Counts a batch's ballots, which are in the order of their `owners`, the batch's rows. Fills in `issues`."""
    papers, own_issues = Grid(grid.labels, len(owners)), RowIssues()
    as_read = given = to_answers(ballots, np.arange(papers.rows), papers, semantics, own_issues)
    if semantics.absent_vote != semantics.absent:
        abstaining = replace(semantics, absent=semantics.absent_vote)
        given = to_answers(ballots, np.arange(papers.rows), papers, abstaining, RowIssues())

    # Any other cell is a no on every complete ballot, and absent from the rest.
    named = np.concatenate([as_read.yes, as_read.unknown, given.no])
    cells = union(papers.label_of(named) * grid.rows + owners[papers.row_of(named)])
    per_row = np.bincount(owners, minlength=grid.rows)
    lengths, firsts = per_row[grid.row_of(cells)], (np.cumsum(per_row) - per_row)[grid.row_of(cells)]
    of_cell, starts = np.repeat(np.arange(len(cells)), lengths), np.cumsum(lengths) - lengths
    marks = (grid.label_of(cells) * papers.rows + firsts - starts)[of_cell] + np.arange(len(of_cell))
    is_given, is_yes = given.knows(marks), is_in(marks, given.yes)
    given_so_far = np.cumsum(is_given)
    turn: Ints = given_so_far - (given_so_far - is_given)[starts][of_cell]
    votes, yeses, early_yeses = (
        np.bincount(of_cell[mask], minlength=len(cells)) for mask in (is_given, is_yes, is_yes & (turn <= 2))
    )

    complete = np.bincount(owners[as_read.complete], minlength=grid.rows) > 0
    in_complete, lead = complete[grid.row_of(cells)], 2 * yeses - votes
    issues |= {topic: np.unique(owners[rows]) for topic, rows in own_issues.items()}
    if JoinTopic.ABSENT_PAIRS in issues:  # one curator may well leave a label to another
        lacking = np.bincount(owners[own_issues[JoinTopic.ABSENT_PAIRS]], minlength=grid.rows) == per_row
        issues[JoinTopic.ABSENT_PAIRS] = np.flatnonzero(lacking & (per_row > 0) & (grid.per_row(cells) < grid.labels))
    return Vote(
        np.flatnonzero(per_row),
        Answers(grid, complete, cells[lead > 0], cells[(lead < 0) & ~in_complete], cells[(lead == 0) & in_complete]),
        ties=cells[(lead == 0) & (votes > 0)],
        both_say_yes=cells[early_yeses == 2],
        one_says_yes=cells[(early_yeses == 1) & (votes > 1)],
    )
