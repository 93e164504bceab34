"""Finding ids among other ids, exactly, in about the time that it takes to sort their hashes."""

from functools import cached_property, partial

import numpy as np
import polars as pl

from audit.common.arrays import Ints
from audit.compute.workers import Workers

_STEP = 250_000
_MOST_SEGMENTS = 16
_MANY_TIMES = 8


class IdIndex:
    """The rows of a frame, sorted by the hashes of their ids. Hashes only propose matches: the ids decide.

    Each entry has the leading bits of a hash and the row's number in the rest, so a plain sort does the work of the far
    slower argsort.
    """

    def __init__(self, frame: pl.DataFrame, row_bits: int) -> None:
        self.ids = frame["id"]
        self._row_mask = np.uint64(2**row_bits - 1)
        self._entries = np.empty(frame.height, np.uint64)
        for first in self._steps():
            entries = self._entries[first : first + _STEP]
            np.bitwise_and(frame["key"].slice(first, _STEP).to_numpy(), ~self._row_mask, out=entries)
            entries |= np.arange(first, first + len(entries), dtype=np.uint64)
        self._entries.sort()
        crowded = [self._entries[:0]]
        for first in self._steps():
            entries = self._entries[first : first + _STEP + 1]
            shared = np.flatnonzero(entries[1:] ^ entries[:-1] <= self._row_mask)
            crowded += [entries[shared], entries[shared + 1]]
        # Every repeated id is among these rows.
        self.crowded = np.unique(np.concatenate(crowded) & self._row_mask).astype(np.int32)

    @cached_property
    def _segments(self) -> list[pl.Series]:
        """Polars gathers quickly only from one chunk, but to join a few large ones would double their memory."""
        segments = self.ids.get_chunks() if len(self.ids) else []
        return segments if len(segments) <= _MOST_SEGMENTS else [self.ids.rechunk()]

    def rows_of(self, other: "IdIndex", workers: Workers) -> Ints:
        """For each row of `other`, the row here with the same id, or -1."""
        found = np.full(len(other.ids), -1, np.int32)
        if not len(found) or not self._segments:
            return found
        if len(self.ids) * _MANY_TIMES < len(found):
            self._propose_from_here(other, found)
        else:
            list(workers.map(partial(self._propose, other, found), other._steps()))
        mistaken = np.concatenate([found[:0], *workers.map(partial(self._verify, other, found), other._steps())])
        if len(mistaken):
            rivals = pl.DataFrame({"id": self.ids.filter(row_filter(self.crowded, len(self.ids))), "row": self.crowded})
            wanted = other.ids.filter(row_filter(mistaken, len(found))).to_frame()
            exact = wanted.join(rivals, on="id", how="left", maintain_order="left")
            found[mistaken] = exact["row"].fill_null(-1).to_numpy()
        return found

    def _steps(self) -> range:
        return range(0, len(self._entries), _STEP)

    def _propose(self, other: "IdIndex", found: Ints, first: int) -> None:
        wanted = other._entries[first : first + _STEP]
        beside = self._entries[first : first + _STEP]
        # Where both sides hold the same ids, they are already side by side.
        if len(beside) != len(wanted) or (wanted ^ beside).max() > self._row_mask:
            at = np.searchsorted(self._entries, wanted & ~self._row_mask)
            beside = self._entries[np.minimum(at, len(self._entries) - 1)]
            is_hit = wanted ^ beside <= self._row_mask
            wanted = wanted[is_hit]
            beside = beside[is_hit]
        found[(wanted & self._row_mask).view(np.int64)] = beside & self._row_mask

    def _propose_from_here(self, other: "IdIndex", found: Ints) -> None:
        """Looks up these few hashes among the other's many, and proposes a match for every row that has one."""
        hashes, own = np.unique(self._entries & ~self._row_mask, return_index=True)
        first = np.searchsorted(other._entries, hashes)
        hits = np.searchsorted(other._entries, hashes | self._row_mask, side="right") - first
        at = np.repeat(first - np.cumsum(hits) + hits, hits) + np.arange(hits.sum())
        found[other._entries[at] & self._row_mask] = np.repeat(self._entries[own] & self._row_mask, hits)

    def _verify(self, other: "IdIndex", found: Ints, first: int) -> Ints:
        """The rows whose proposed match has another id."""
        proposed = found[first : first + _STEP]
        wanted = other.ids.slice(first, _STEP).rechunk()
        if len(self._segments) == 1 and proposed.min() >= 0:
            differs = self._segments[0].gather(proposed.view(np.uint32)) != wanted
            return differs.arg_true().to_numpy().astype(np.int32) + first
        mistaken = []
        start = 0
        for segment in self._segments:
            within = (proposed - start).view(np.uint32)  # a row before this part wraps around, as does -1
            rows = np.flatnonzero(within < len(segment)).astype(np.uint32)
            mistaken.append(rows[(segment.gather(within[rows]) != wanted.gather(rows)).to_numpy()] + first)
            start += len(segment)
        return np.sort(np.concatenate(mistaken)).astype(np.int32)


def row_filter(rows: Ints, among: int) -> pl.Series:
    """A filter for a few sorted rows. To gather them, Polars would first join every segment of the column."""
    mask = np.zeros(among, bool)
    mask[rows] = True
    return pl.Series(mask)
