"""A model's tags, known by their content: which label it gives to which item, whatever the files and the config."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audit.common import limits
from audit.common.arrays import Hashes, Ints
from audit.common.names import Aliases, fold

HIGHEST_HASH = 2**64 - 1
_MAY_DIFFER = 0.001  # of a label's tags


@dataclass(frozen=True)
class TagSet:
    """The tags of the items whose ids hash to at most `limit`: of all items, or in a large corpus of a sample."""

    labels: list[str]
    limit: int
    items: Hashes
    tag_items: Hashes  # the item of each tag
    tag_labels: Ints  # the position of each tag's label

    @classmethod
    def merge(cls, parts: Sequence["TagSet"]) -> "TagSet":
        """The tags of all the parts' items. The result is the same however they were split."""
        whole = cls(
            labels=parts[0].labels,
            limit=min(part.limit for part in parts),
            items=np.concatenate([part.items for part in parts]),
            tag_items=np.concatenate([part.tag_items for part in parts]),
            tag_labels=np.concatenate([part.tag_labels for part in parts]),
        )
        item_limit = _limit_keeping(limits.TAG_SET_ITEMS, whole.items)
        tag_limit = _limit_keeping(limits.TAG_SET_TAGS, whole.tag_items)
        return whole._up_to(min(whole.limit, item_limit, tag_limit))

    @property
    def corpus(self) -> float:
        """About how many items the run scored."""
        return len(self.items) * HIGHEST_HASH / self.limit

    def names(self, aliases: Aliases) -> set[str]:
        """Its labels, as they are compared."""
        return {fold(aliases[label]) for label in self.labels}

    def is_same_as(self, other: "TagSet", aliases: Aliases, at_any_cutoff: bool = False) -> bool:
        """Whether both have the same tags, on the items and the labels that they share.

        Of the same scores at two cut-offs, one has all the tags of the other.
        """
        limit = min(self.limit, other.limit)
        mine = self._up_to(limit)
        theirs = other._up_to(limit)
        shared = np.intersect1d(mine.items, theirs.items)
        names = self.names(aliases) & other.names(aliases)
        if not (names and len(shared)) or 2 * len(shared) < min(len(mine.items), len(theirs.items)):
            return False

        numbers = {name: number for number, name in enumerate(names)}
        my_cells = mine._cells(shared, numbers, aliases)
        their_cells = theirs._cells(shared, numbers, aliases)
        only_mine, only_theirs = (
            np.bincount(np.setdiff1d(*pair) // len(shared), minlength=len(numbers))
            for pair in ((my_cells, their_cells), (their_cells, my_cells))
        )
        differing = np.minimum(only_mine, only_theirs) if at_any_cutoff else only_mine + only_theirs
        allowed = _MAY_DIFFER * np.bincount(np.union1d(my_cells, their_cells) // len(shared), minlength=len(numbers))
        # Bad luck in a sample must not let rejected tags pass for new ones.
        unseen = 1 - limit / HIGHEST_HASH
        slack = unseen + 3 * np.sqrt(allowed * unseen)
        return bool((differing <= allowed + slack).all())

    def share_lacking_in(self, other: "TagSet") -> float:
        """The share of its items that the other does not have."""
        items = self.items[self.items <= np.uint64(other.limit)]
        return float(1 - np.isin(items, other.items).mean()) if len(items) else 0

    def _up_to(self, limit: int) -> "TagSet":
        items = self.items[self.items <= np.uint64(limit)]
        is_kept = self.tag_items <= np.uint64(limit)
        return TagSet(self.labels, limit, items, self.tag_items[is_kept], self.tag_labels[is_kept])

    def _cells(self, items: Hashes, numbers: dict[str, int], aliases: Aliases) -> Ints:
        """A number for each tag that lies on these sorted items and has one of these labels."""
        renumbered = np.array([numbers.get(fold(aliases[label]), -1) for label in self.labels])
        labels = renumbered[self.tag_labels]
        counts = (labels >= 0) & np.isin(self.tag_items, items)
        rows = np.searchsorted(items, self.tag_items[counts])
        return np.unique(labels[counts] * len(items) + rows)


def _limit_keeping(most: int, hashes: Hashes) -> int:
    if len(hashes) <= most:
        return HIGHEST_HASH
    return int(np.partition(hashes, most)[most]) - 1
