"""What an audit remembers of its corpus, so that it notices when the corpus outgrows the truth."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audit.common import limits
from audit.common.arrays import Hashes, Mask


def is_remembered(keys: Hashes, total: int) -> Mask:
    """Which hashes are among the million or so smallest of `total` ids."""
    return keys <= np.uint64((2**64 - 1) * limits.REMEMBERED_IDS // max(total, limits.REMEMBERED_IDS))


@dataclass(frozen=True)
class IdSample:
    """The hashes of some ids: of all, or of a large set only those that are small enough to make about a million."""

    total: int
    keys: Hashes

    @classmethod
    def merge(cls, parts: Sequence["IdSample"]) -> "IdSample":
        """The sample of all the parts' ids, which is the same however they were split."""
        whole = cls(sum(part.total for part in parts), parts[0].keys)
        kept = [part.keys if whole.is_whole else part.keys[whole.can_hold(part.keys)] for part in parts]
        return cls(whole.total, np.concatenate(kept))

    @property
    def is_whole(self) -> bool:
        return self.total <= limits.REMEMBERED_IDS

    def can_hold(self, keys: Hashes) -> Mask:
        """Which hashes the sample would have kept."""
        return is_remembered(keys, self.total)


@dataclass(frozen=True)
class CorpusRecord:
    """The items that one run found scored, and those that it found reviewed. Once stored, their keys are sorted."""

    run_id: str
    scored: IdSample
    reviewed: IdSample
