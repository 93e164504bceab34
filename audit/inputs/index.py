"""Finding ids among other ids, exactly, in about the time that it takes to sort their hashes."""

from functools import partial

import numpy as np
import polars as pl

from audit.arrays import Ints
from audit.workspace import Workers

_CHUNK = 500_000


class IdIndex:
    """Sorts the leading bits of each hash with the row's number in the rest: a plain sort, not the far slower argsort.

    Hashes only propose matches. The ids themselves always decide.
    """

    def __init__(self, frame: pl.DataFrame, row_bits: int) -> None:
        self.ids = frame["id"]
        packed = frame["key"].to_numpy() >> np.uint64(row_bits)
        packed <<= np.uint64(row_bits)
        packed |= np.arange(frame.height, dtype=np.uint32)
        packed.sort()
        self._rows = packed.astype(np.uint32) & np.uint32(2**row_bits - 1)
        packed >>= np.uint64(row_bits)
        self._prefixes = packed
        shared = np.flatnonzero(packed[1:] == packed[:-1])
        self.crowded = np.unique(self._rows[np.concatenate([shared, shared + 1])])  # every repeated id is among these

    def rows_of(self, other: "IdIndex", workers: Workers) -> Ints:
        """For each row of `other`, the row here with the same id, or -1."""
        found = np.full(len(other.ids), -1, np.int32)
        if not len(self.ids):
            return found
        chunks = range(0, len(found), _CHUNK)
        list(workers.map(partial(self._propose, other, found), chunks))
        mistaken = np.concatenate([found[:0], *workers.map(partial(_verify, self.ids, other.ids, found), chunks)])
        if len(mistaken):
            rivals = pl.DataFrame({"id": self.ids.gather(self.crowded), "row": self.crowded.astype(np.int32)})
            exact = other.ids.gather(mistaken).to_frame().join(rivals, on="id", how="left", maintain_order="left")
            found[mistaken] = exact["row"].fill_null(-1).to_numpy()
        return found

    def _propose(self, other: "IdIndex", found: Ints, first: int) -> None:
        wanted, rows = other._prefixes[first : first + _CHUNK], other._rows[first : first + _CHUNK]
        if np.array_equal(wanted, self._prefixes[first : first + _CHUNK]):
            found[rows] = self._rows[first : first + _CHUNK]
            return
        at = np.minimum(np.searchsorted(self._prefixes, wanted), len(self._prefixes) - 1)
        hit = self._prefixes[at] == wanted
        found[rows[hit]] = self._rows[at[hit]]


def _verify(ids: pl.Series, wanted: pl.Series, found: Ints, first: int) -> Ints:
    """The rows whose proposed match has another id."""
    proposed, wanted = found[first : first + _CHUNK], wanted.slice(first, _CHUNK)
    rows = np.flatnonzero(proposed >= 0)
    if len(rows) < len(proposed):
        proposed, wanted = proposed[rows], wanted.gather(rows)
    mistaken: Ints = rows[(ids.gather(proposed.astype(np.uint32)) != wanted).to_numpy()] + first
    return mistaken
