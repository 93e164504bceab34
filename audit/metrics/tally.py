"""Everything that is counted in one pass over a block. Tallies of blocks, shards and workers merge exactly."""

import operator
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import reduce
from pathlib import Path

import numpy as np

from audit import limits
from audit.arrays import Floats, Hashes, Ints
from audit.errors import AuditError
from audit.inputs.block import Block
from audit.inputs.cells import Answers, is_in
from audit.inputs.matches import Matches
from audit.metrics import fingerprint
from audit.metrics.comparison import count_pairs, moved_tags
from audit.metrics.counts import Counted, Outcomes, events_of
from audit.metrics.decisions import write_decisions
from audit.metrics.mistakes import MistakeTables, find_mistakes
from audit.metrics.rankings import Ranking, rank, spill
from audit.wording import quote

NO_SLICE = "(blank)"


@dataclass(frozen=True)
class Wanted:
    """What to gather beyond the counts."""

    slices: Sequence[str] = ()
    mistakes: bool = False
    tuned_labels: Sequence[int] = ()  # whose cut-offs are, or may have been, tuned on this truth
    decisions: Path | None = None
    spill_to: Path | None = None


@dataclass(frozen=True)
class Counts:
    """The counts under one truth: with the curators' corrections, or without."""

    whole: Counted
    slices: list[Counted]
    pairs: Counted | None
    sample: Counter[str]  # scored items that were "reviewed", and those of them that are "flagged"

    @classmethod
    def merge(cls, parts: Sequence["Counts"]) -> "Counts":
        pairs = [part.pairs for part in parts if part.pairs]
        return cls(
            Counted.merge([part.whole for part in parts]),
            [Counted.merge(column) for column in zip(*(part.slices for part in parts), strict=True)],
            Counted.merge(pairs) if pairs else None,
            reduce(operator.add, (part.sample for part in parts)),
        )


@dataclass(frozen=True)
class Tally:
    matches: Matches
    counts: Counts
    uncorrected: Counts | None
    slice_values: list[set[str]]  # in the whole corpus
    tags: Ints  # for each label: in the corpus, appearing, and disappearing
    flagged_items: int
    design: Floats  # how many items the sample was drawn from, and the sum of their weights
    highest: Floats  # each label's highest score
    heaviest_unflagged: Floats
    fingerprint: Hashes
    mistakes: MistakeTables | None
    rankings: list[Ranking]

    @classmethod
    def merge(cls, parts: Sequence["Tally"]) -> "Tally":
        uncorrected = [part.uncorrected for part in parts if part.uncorrected]
        mistakes = [part.mistakes for part in parts if part.mistakes]
        return cls(
            Matches.merge(part.matches for part in parts),
            Counts.merge([part.counts for part in parts]),
            Counts.merge(uncorrected) if uncorrected else None,
            [set().union(*column) for column in zip(*(part.slice_values for part in parts), strict=True)],
            np.sum([part.tags for part in parts], axis=0),
            sum(part.flagged_items for part in parts),
            np.sum([part.design for part in parts], axis=0),
            np.max([part.highest for part in parts], axis=0),
            np.max([part.heaviest_unflagged for part in parts], axis=0),
            fingerprint.merge([part.fingerprint for part in parts]),
            MistakeTables.merge(mistakes) if mistakes else None,
            [ranking for part in parts for ranking in part.rankings],
        )


def tally_block(block: Block, wanted: Wanted, has_corrections: bool) -> Tally:
    grid, everyone = block.grid, np.arange(block.grid.rows)
    slices = [block.attribute(f"slice {at}", everyone).fill_null(NO_SLICE) for at in range(len(wanted.slices))]
    distinct = [values.unique() for values in slices]
    refuse_too_many_slices(dict(zip(wanted.slices, map(len, distinct), strict=True)), grid.labels)
    has_flag = np.zeros(grid.rows, bool)
    has_flag[grid.row_of(block.flagged)] = True

    def count(answers: Answers, outcomes: Outcomes) -> Counts:
        events = events_of(outcomes, answers, has_flag, block.keys)
        reviewed = events.item_rows if block.is_scored else events.item_rows[:0]
        return Counts(
            events.count(block.weights),
            [events.count(block.weights, values) for values in slices],
            count_pairs(block, answers) if block.plan.baseline else None,
            Counter(reviewed=len(reviewed), flagged=int(has_flag[reviewed].sum())),
        )

    if wanted.decisions and block.is_scored:
        write_decisions(block, wanted.decisions)
    outcomes = Outcomes.of(block.flagged, block.answers)
    ranking = rank(block, with_folds=bool(wanted.tuned_labels))
    moved = moved_tags(block) if block.plan.baseline else np.zeros((2, grid.labels), np.int64)
    design = np.zeros(0) if block.design_weights is None or not block.is_scored else block.design_weights
    return Tally(
        block.matches,
        count(block.answers, outcomes),
        count(block.uncorrected, Outcomes.of(block.flagged, block.uncorrected)) if has_corrections else None,
        [set(values) for values in distinct],
        np.array([grid.per_label(block.flagged), *moved]),
        int(has_flag.sum()),
        np.array([np.count_nonzero(design), design.sum()]),
        block.scores.highest(),
        _heaviest_unflagged(block),
        fingerprint.sketch(block, wanted.tuned_labels) if wanted.tuned_labels else np.zeros(0, np.uint64),
        find_mistakes(block, outcomes, slices) if wanted.mistakes else None,
        [spill(ranking, wanted.spill_to) if wanted.spill_to else ranking],
    )


def refuse_too_many_slices(values_by_column: dict[str, int], labels: int) -> None:
    most = max(1, min(limits.SLICES, limits.SLICE_CELLS // labels))
    if sum(values_by_column.values()) > most:
        column = max(values_by_column, key=values_by_column.__getitem__)
        raise AuditError(
            f"[items] slices makes more than {most:,} slices, which is the limit; {quote(column)} alone has "
            f"{values_by_column[column]:,} values or more. Group its values, or slice by another column."
        )


def _heaviest_unflagged(block: Block) -> Floats:
    """For each label, the largest weight among the reviewed items that it does not tag."""
    grid, heaviest = block.grid, np.zeros(block.grid.labels)
    if block.weights is None:
        return heaviest
    reviewed = np.flatnonzero(block.answers.known_per_row)
    reviewed = reviewed[np.argsort(-block.weights[reviewed])]
    labels, first, step = np.arange(grid.labels), 0, 8
    while len(labels) and first < len(reviewed):
        rows = reviewed[first : first + step]
        is_free = ~is_in((labels[:, np.newaxis] * grid.rows + rows).ravel(), block.flagged).reshape(len(labels), -1)
        heaviest[labels] = (is_free * block.weights[rows]).max(axis=1)
        labels, first, step = labels[~is_free.any(axis=1)], first + step, step * 2
    return heaviest
