"""Names for the kinds of NumPy array that the engine passes around."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Mask = NDArray[np.bool_]
Ints = NDArray[np.integer[Any]]
Floats = NDArray[np.floating[Any]]
Hashes = NDArray[np.uint64]


def runs(firsts: Ints, lengths: Ints) -> Ints:
    """Runs of consecutive numbers, end to end."""
    shifts = firsts - (np.cumsum(lengths) - lengths)
    return np.asarray(np.repeat(shifts, lengths) + np.arange(lengths.sum()))
