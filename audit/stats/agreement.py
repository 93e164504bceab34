"""How well two curators agree. docs/statistics.md has the method."""

from dataclasses import replace

import numpy as np

from audit.common.arrays import Ints
from audit.stats.intervals import RateEstimate, proportion

FEWEST_TRIALS = 20


def agreement_on_yeses(both: Ints, one: Ints) -> RateEstimate:
    """One curator's F1 against the other, from the items on which `both` or only `one` said yes."""
    estimate = proportion(np.tile(both, (3, 1)), np.tile(one, (3, 1)), is_jaccard=True)
    return replace(estimate, value=np.where(both + one < FEWEST_TRIALS, np.nan, estimate.value))
