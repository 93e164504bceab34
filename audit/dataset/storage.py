"""Where a parsed chunk waits, split into shards by the hash of the id. All rows of an item land in one shard."""

import io
import uuid
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Protocol

import numpy as np
import polars as pl

from audit.common.hashing import shards_of


class ShardStorage(Protocol):
    """Holds one chunk's frame."""

    def load(self, shard: int) -> pl.DataFrame:
        """The rows that belong to one shard."""


class MemoryStorage:
    """Holds the only shard. It gives its frame away once, so that the ids can be freed when they are matched."""

    def __init__(self, frame: pl.DataFrame) -> None:
        self._held = [frame]

    def load(self, shard: int) -> pl.DataFrame:
        return self._held.pop()


@dataclass(frozen=True)
class DiskStorage:
    """Holds all shards of a chunk in one file in scratch."""

    path: Path
    offsets: list[int]

    def load(self, shard: int) -> pl.DataFrame:
        with self.path.open("rb") as stream:
            stream.seek(self.offsets[shard])
            return pl.read_ipc_stream(io.BytesIO(stream.read(self.offsets[shard + 1] - self.offsets[shard])))


def partition(frame: pl.DataFrame, shards: int, scratch: Path) -> DiskStorage:
    """Splits a frame into shards, and writes them to scratch."""
    homes = shards_of(frame["key"].to_numpy(), shards)
    order = np.argsort(homes, kind="stable").astype(np.uint32)
    ends = np.concatenate([[0], np.cumsum(np.bincount(homes, minlength=shards))])
    frame = frame.rechunk()[order]
    path = scratch / f"{uuid.uuid4().hex}.shards"
    offsets = [0]
    with path.open("wb") as stream:
        for first, last in pairwise(ends.tolist()):
            buffer = frame[first:last].write_ipc_stream(None, compat_level=pl.CompatLevel.oldest())  # more compact
            offsets.append(offsets[-1] + stream.write(buffer.getbuffer()))
    return DiskStorage(path, offsets)
