"""What the majority of an item's curators says about each label, and how often the first two agree."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from audit.common.arrays import Ints
from audit.dataset.cells import NO_CELLS, Answers, Cells, Grid, is_in, union
from audit.dataset.frames import RowIssues, to_answers
from audit.dataset.join_stats import JoinTopic
from audit.inputs.semantics import TruthSemantics

_SIDES = pl.DataFrame(schema={"cell": pl.Int64, "curator": pl.String, "points": pl.Int64})


@dataclass(frozen=True)
class Majority:
    """The outcome for the rows that have several ballots."""

    rows: Ints
    answers: Answers
    sides: pl.DataFrame  # of each tie: its `cell`, and each `curator` with the `points` 1 for a yes and -1 for a no
    both_say_yes: Cells  # of the first two who answered
    one_says_yes: Cells

    @classmethod
    def of_nobody(cls, grid: Grid) -> "Majority":
        """The outcome where no row has several."""
        no_answers = Answers(grid, np.zeros(grid.rows, bool), yes=NO_CELLS, no=NO_CELLS, unknown=NO_CELLS)
        return cls(NO_CELLS, no_answers, _SIDES, both_say_yes=NO_CELLS, one_says_yes=NO_CELLS)

    @property
    def ties(self) -> Cells:
        return union(self.sides["cell"].to_numpy())


def count_ballots(
    ballots: pl.DataFrame, owners: Ints, grid: Grid, semantics: TruthSemantics, issues: RowIssues
) -> Majority:
    """Counts a batch's ballots, which are in the order of their `owners`, the batch's rows. Fills in `issues`."""
    papers = Grid(grid.labels, len(owners))
    own_issues = RowIssues()
    as_read = given = to_answers(ballots, np.arange(papers.rows), papers, semantics, own_issues)
    if semantics.absent_vote != semantics.absent:
        abstaining = replace(semantics, absent=semantics.absent_vote)
        given = to_answers(ballots, np.arange(papers.rows), papers, abstaining, RowIssues())

    # Any other cell is a no on every complete ballot, and absent from the rest.
    named = np.concatenate([as_read.yes, as_read.unknown, given.no])
    cells = union(papers.label_of(named) * grid.rows + owners[papers.row_of(named)])
    votes = _votes_on(cells, grid, owners, given)
    points = pl.col("points")
    first_two_say_yes = points.head(2) > 0
    counts = votes.group_by("cell").agg(lead=points.sum(), early_yeses=first_two_say_yes.sum(), votes=pl.len())
    counts = pl.DataFrame({"cell": cells}).join(counts, on="cell", how="left", maintain_order="left").fill_null(0)
    lead = counts["lead"].to_numpy()
    early_yeses = counts["early_yeses"].to_numpy()
    sides = votes.filter(points.sum().over("cell") == 0)

    per_row = np.bincount(owners, minlength=grid.rows)
    issues |= {topic: np.unique(owners[rows]) for topic, rows in own_issues.items()}
    if JoinTopic.ABSENT_PAIRS in issues:  # one curator may well leave a label to another
        lacking = np.bincount(owners[own_issues[JoinTopic.ABSENT_PAIRS]], minlength=grid.rows) == per_row
        is_partial = grid.per_row(cells) < len(semantics.answered)
        issues[JoinTopic.ABSENT_PAIRS] = np.flatnonzero(lacking & (per_row > 0) & is_partial)

    complete = np.bincount(owners[as_read.complete], minlength=grid.rows) > 0
    in_complete = complete[grid.row_of(cells)]
    no = cells[(lead < 0) & ~in_complete]
    unknown = cells[(lead == 0) & in_complete]
    return Majority(
        rows=np.flatnonzero(per_row),
        answers=Answers(grid, complete, cells[lead > 0], no, unknown),
        sides=sides.select("cell", curator=ballots["curator"].gather(sides["paper"]), points="points"),
        both_say_yes=cells[early_yeses == 2],
        one_says_yes=cells[(early_yeses == 1) & (counts["votes"].to_numpy() > 1)],
    )


def _votes_on(cells: Cells, grid: Grid, owners: Ints, given: Answers) -> pl.DataFrame:
    """A row for each `cell` and each `paper` that answers it, in their order, with its `points`."""
    asked = pl.DataFrame({"cell": cells, "row": grid.row_of(cells)})
    papers = pl.DataFrame({"row": owners, "paper": np.arange(len(owners))})
    votes = asked.join(papers, on="row", maintain_order="left_right")
    marks = grid.label_of(votes["cell"].to_numpy()) * len(owners) + votes["paper"].to_numpy()
    return votes.with_columns(points=np.where(is_in(marks, given.yes), 1, -1)).filter(given.knows(marks))
