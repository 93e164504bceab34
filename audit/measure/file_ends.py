"""Finds the rows at either end of the predictions that lie beyond every review, as appended items do."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from audit.common.arrays import Ints
from audit.dataset.batch import Batch
from audit.dataset.cells import Answers
from audit.model.corpus import is_remembered

_NOWHERE = np.iinfo(np.int64).max


@dataclass(frozen=True)
class FileEnds:
    """The stretch of the predictions that each label was reviewed in, and what lies outside it, by `Batch.places`.

    Of a large corpus, only a fixed share of the items outside is kept.
    """

    first: Ints  # for each label: its first reviewed item
    last: Ints
    items: Ints  # those outside some label's stretch
    tags: Ints  # those outside their own label's stretch: a row of labels, and a row of places

    @classmethod
    def merge(cls, parts: Sequence["FileEnds"]) -> "FileEnds":
        """The ends of all the parts' items together."""
        first = np.min([part.first for part in parts], axis=0)
        last = np.max([part.last for part in parts], axis=0)
        items = np.concatenate([part.items for part in parts])
        tags = np.hstack([part.tags for part in parts])
        labels, places = tags
        is_outer_item = (items < first.max()) | (items > last.min())
        is_outer_tag = (places < first[labels]) | (places > last[labels])
        return cls(first, last, items[is_outer_item], tags[:, is_outer_tag])

    def count_items(self) -> Ints:
        """For each label, the items before its first review, and in a second row those after its last."""
        items = np.sort(self.items)
        return np.array([np.searchsorted(items, self.first), len(items) - np.searchsorted(items, self.last, "right")])

    def count_tags(self) -> Ints:
        """The same for each label's tags."""
        labels, places = self.tags
        ends = places < self.first[labels], places > self.last[labels]
        return np.array([np.bincount(labels[is_there], minlength=len(self.first)) for is_there in ends])


def find_file_ends(batch: Batch, rows_in_all: int) -> FileEnds:
    """The ends of one batch. `rows_in_all` is the length of the predictions."""
    grid = batch.grid
    first = np.full(grid.labels, _NOWHERE)
    last = np.full(grid.labels, -1)
    if not batch.is_scored:
        return FileEnds(first, last, first[:0], np.empty((2, 0), np.int64))
    first_row, last_row = _reviewed_stretch(batch.uncorrected)
    has_reviews = first_row <= last_row
    first[has_reviews] = batch.places(first_row[has_reviews])
    last[has_reviews] = batch.places(last_row[has_reviews])

    is_outer = np.ones(grid.rows, bool)
    is_outer[first_row.max() : last_row.min() + 1] = False
    is_outer[is_outer] = is_remembered(batch.keys[is_outer], rows_in_all)
    tags = grid.within(batch.flagged, is_outer)
    tag_places = np.array([grid.label_of(tags), batch.places(grid.row_of(tags))])
    return FileEnds.merge([FileEnds(first, last, batch.places(np.flatnonzero(is_outer)), tag_places)])


def _reviewed_stretch(answers: Answers) -> tuple[Ints, Ints]:
    """Each label's first and last row with an answer. Without any, they are the number of rows and -1."""
    grid = answers.grid
    complete = np.flatnonzero(answers.complete)
    # A label's unknown cells may fill the first few complete rows, or the last few. Those do not count.
    labels = grid.label_of(answers.unknown)
    starts = grid.starts(answers.unknown)
    known_before = np.searchsorted(complete, grid.row_of(answers.unknown)) - (np.arange(len(labels)) - starts[labels])
    known = len(complete) - np.diff(starts)
    leading = np.bincount(labels[known_before == 0], minlength=grid.labels)
    trailing = np.bincount(labels[known_before == known[labels]], minlength=grid.labels)
    first = np.append(complete, grid.rows)[leading]
    last = np.append(complete, -1)[len(complete) - 1 - trailing]

    labels = grid.label_of(answers.piecemeal)
    rows = grid.row_of(answers.piecemeal)
    np.minimum.at(first, labels, rows)
    np.maximum.at(last, labels, rows)
    return first, last
