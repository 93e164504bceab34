"""Counts the cells of a batch on which the candidate and the baseline can be compared."""

import numpy as np

from audit.common.arrays import Ints
from audit.dataset.batch import Batch
from audit.dataset.cells import Answers, Cells, is_in, union, with_answers
from audit.measure.outcomes import CellEvents
from audit.stats.counts import STATES, CountTables
from audit.stats.paired import FLAGGED_AFTER, FLAGGED_BEFORE, IS_TRUE


def count_pairs(batch: Batch, answers: Answers) -> CountTables:
    """Counts the shared, reviewed cells by whether each is true, tagged by the candidate and by the baseline."""
    grid = batch.grid
    before = with_answers(batch.baseline_flagged, *batch.laid_over)
    after = _paired(batch, with_answers(batch.flagged, *batch.laid_over))
    true = _paired(batch, answers.yes)
    cells = union(after, before, true)
    cells = cells[answers.knows(cells)]
    states = is_in(cells, true) * IS_TRUE + is_in(cells, after) * FLAGGED_AFTER + is_in(cells, before) * FLAGGED_BEFORE
    by_state = {state: cells[states == state] for state in range(1, STATES)}
    per_row = {
        str(state): grid.per_row(grid.of_first(batch.spec.labels.averaged, each)) for state, each in by_state.items()
    }
    counts = batch.in_baseline & (answers.known_per_row > 0)
    return CellEvents.of(batch, by_state, per_row, counts).count(batch.weights)


def moved_tags(batch: Batch) -> Ints:
    """How many tags of each label appear, and how many disappear."""
    after = _paired(batch, batch.flagged)
    before = batch.baseline_flagged
    return np.array(
        [batch.grid.per_label(one[~is_in(one, other)]) for one, other in ((after, before), (before, after))]
    )


def _paired(batch: Batch, cells: Cells) -> Cells:
    assert batch.spec.baseline is not None
    return cells[
        batch.in_baseline[batch.grid.row_of(cells)] & batch.spec.baseline.has_label[batch.grid.label_of(cells)]
    ]
