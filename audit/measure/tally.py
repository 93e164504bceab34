"""Everything that is counted in one pass over a batch. Tallies of batches, shards and workers merge exactly."""

import operator
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, reduce
from pathlib import Path

import numpy as np
import polars as pl

from audit.common import limits
from audit.common.arrays import Floats, Hashes, Ints
from audit.common.errors import AuditError
from audit.common.sizes import Sizes
from audit.common.wording import quote
from audit.dataset.batch import Batch
from audit.dataset.cells import Answers, is_in
from audit.dataset.join_stats import JoinStats
from audit.measure import fingerprint
from audit.measure.coverage import CoverageCounts, count_coverage, count_reviews, tags_in
from audit.measure.curation import CurationCounts, count_curation
from audit.measure.decisions import tag_set_of, write_decisions
from audit.measure.doubt import sum_doubts
from audit.measure.file_ends import FileEnds, find_file_ends
from audit.measure.mistakes import MistakeTables, find_mistakes
from audit.measure.outcomes import OutcomeCells, events_of, tally_tags
from audit.measure.pairs import count_pairs, moved_tags
from audit.measure.parts import PartCounts, count_parts
from audit.measure.rankings import Ranking, rank_batch, spill
from audit.measure.weights import WeightSums, sum_weights
from audit.model.corpus import CorpusRecord
from audit.model.tag_set import TagSet
from audit.stats.bias import BandSums
from audit.stats.counts import SUMS, CountTables

NO_SLICE = "(blank)"
_EVEN_WITHIN = 0.01


@dataclass(frozen=True)
class TallyOptions:
    """What to gather beyond the counts."""

    slices: Sequence[str] = ()
    mistakes: Sizes | None = None  # which says how many to keep
    tuned_labels: Sequence[Mapping[int, str]] = ()  # a fingerprint is taken of each of these sets of labels
    decisions: Path | None = None
    record: CorpusRecord | None = None
    has_slice_minimums: bool = False  # for each label
    spill_to: Path | None = None
    rows: int = 0  # of the predictions


@dataclass(frozen=True)
class TruthCounts:
    """The counts under one truth: with the curators' corrections, or without."""

    whole: CountTables
    slices: list[CountTables]
    pairs: CountTables | None
    sample: Counter[str]  # scored items that were "reviewed", and those of them that are "flagged"
    reviews: Floats  # of scored items, by sum: for each label, and last for any

    @classmethod
    def merge(cls, parts: Sequence["TruthCounts"]) -> "TruthCounts":
        pairs = [part.pairs for part in parts if part.pairs]
        return cls(
            CountTables.merge([part.whole for part in parts]),
            [CountTables.merge(column) for column in zip(*(part.slices for part in parts), strict=True)],
            CountTables.merge(pairs) if pairs else None,
            reduce(operator.add, (part.sample for part in parts)),
            np.sum([part.reviews for part in parts], axis=0),
        )


@dataclass(frozen=True)
class Tally:
    """All that the counting pass keeps of some items."""

    join_stats: JoinStats
    counts: TruthCounts
    uncorrected: TruthCounts | None
    slice_values: list[set[str]]  # in the whole corpus
    tags: Ints  # for each label: in the corpus, appearing, disappearing, on reviewed items, and half answered
    coverage: CoverageCounts
    ends: FileEnds
    parts: PartCounts
    doubts: BandSums
    curation: CurationCounts
    flagged_items: int
    weights: WeightSums
    highest: Floats  # each label's highest score
    heaviest: float  # the largest weight of a reviewed item
    heaviest_unflagged: Floats
    fingerprints: list[Hashes]
    mistakes: MistakeTables | None
    rankings: list[Ranking]
    tag_set: TagSet
    live: CountTables | None

    @property
    def is_evenly_weighted(self) -> bool:
        """Whether the reviewed items have no weights, or weights that differ by no more than rounding."""
        n, total, squares = (self.counts.whole.items[name].to_numpy().sum() for name in SUMS)
        return bool(n * squares / total**2 - 1 <= _EVEN_WITHIN**2)

    @property
    def is_partial(self) -> bool:
        """Whether some scored items were reviewed, and some were not."""
        return 0 < self.coverage.reviewed.total < self.coverage.scored.total

    @cached_property
    def band_sums(self) -> BandSums:
        """What the band test needs: of each label's tags, and last of all items."""
        weights = self.weights
        scored = np.append(self.tags[0], self.coverage.scored.total).astype(np.float64)
        reviewed = np.append(self.tags[3], self.coverage.reviewed.total).astype(np.float64)
        if not self.heaviest:
            return BandSums(scored, scored, reviewed, reviewed, reviewed)
        if not weights.frame.any():
            return BandSums(scored, scored, reviewed, weights.reviewed, weights.squares)
        return BandSums(weights.frame, weights.design, reviewed, weights.reviewed, weights.squares)

    @classmethod
    def merge(cls, parts: Sequence["Tally"]) -> "Tally":
        """The tally of all the parts' items."""
        uncorrected = [part.uncorrected for part in parts if part.uncorrected]
        mistakes = [part.mistakes for part in parts if part.mistakes]
        live = [part.live for part in parts if part.live]
        return cls(
            JoinStats.merge(part.join_stats for part in parts),
            TruthCounts.merge([part.counts for part in parts]),
            TruthCounts.merge(uncorrected) if uncorrected else None,
            [set().union(*column) for column in zip(*(part.slice_values for part in parts), strict=True)],
            np.sum([part.tags for part in parts], axis=0),
            CoverageCounts.merge([part.coverage for part in parts]),
            FileEnds.merge([part.ends for part in parts]),
            PartCounts.merge([part.parts for part in parts]),
            BandSums(*np.sum([part.doubts for part in parts], axis=0)),
            CurationCounts.merge([part.curation for part in parts]),
            sum(part.flagged_items for part in parts),
            WeightSums.merge([part.weights for part in parts]),
            np.max([part.highest for part in parts], axis=0),
            max(part.heaviest for part in parts),
            np.max([part.heaviest_unflagged for part in parts], axis=0),
            [fingerprint.merge_sketches(each) for each in zip(*(part.fingerprints for part in parts), strict=True)],
            MistakeTables.merge(mistakes) if mistakes else None,
            [ranking for part in parts for ranking in part.rankings],
            TagSet.merge([part.tag_set for part in parts]),
            CountTables.merge(live) if live else None,
        )


def tally_batch(batch: Batch, options: TallyOptions, has_corrections: bool) -> Tally:
    """Counts one batch."""
    grid = batch.grid
    slices = slices_of(batch, len(options.slices))
    distinct = [values.unique() for values in slices]
    refuse_too_many_slices(dict(zip(options.slices, map(len, distinct), strict=True)), grid.labels)
    has_flag = np.zeros(grid.rows, bool)
    has_flag[grid.row_of(batch.flagged)] = True

    def count(answers: Answers, outcomes: OutcomeCells) -> TruthCounts:
        events = events_of(batch, outcomes, answers, has_flag)
        reviewed = events.item_rows if batch.is_scored else events.item_rows[:0]
        return TruthCounts(
            events.count(batch.weights),
            [events.count(batch.weights, values) for values in slices],
            count_pairs(batch, answers) if batch.spec.baseline else None,
            Counter(reviewed=len(reviewed), flagged=int(has_flag[reviewed].sum())),
            count_reviews(batch, answers, np.full(grid.rows, batch.is_scored)),
        )

    if options.decisions and batch.is_scored:
        write_decisions(batch, options.decisions)
    outcomes = OutcomeCells.of(batch.flagged, batch.answers)
    ranking = rank_batch(batch, slices if options.has_slice_minimums else (), with_folds=bool(options.tuned_labels))
    moved = moved_tags(batch) if batch.spec.baseline else np.zeros((2, grid.labels), np.int64)
    reviewed_tags = tags_in(batch, batch.answers.known_per_row > 0)
    return Tally(
        batch.join_stats,
        count(batch.answers, outcomes),
        count(batch.uncorrected, OutcomeCells.of(batch.flagged, batch.uncorrected)) if has_corrections else None,
        [set(values) for values in distinct],
        np.array([grid.per_label(batch.flagged), *moved, reviewed_tags, grid.per_label(batch.half_answered_tags)]),
        count_coverage(batch, options.record, slices),
        find_file_ends(batch, options.rows),
        count_parts(batch, slices, options.rows),
        sum_doubts(batch),
        count_curation(batch),
        int(has_flag.sum()),
        sum_weights(batch),
        batch.scores.highest(),
        0 if batch.weights is None else float(batch.weights[batch.reviewed_rows].max(initial=0)),
        _heaviest_unflagged(batch),
        [fingerprint.sketch(batch, labels) for labels in options.tuned_labels],
        find_mistakes(batch, outcomes, slices, options.mistakes) if options.mistakes else None,
        [spill(ranking, options.spill_to) if options.spill_to else ranking],
        TagSet.merge([tag_set_of(batch, options.rows)]),
        tally_tags(batch, *batch.live) if batch.live else None,
    )


def slices_of(batch: Batch, columns: int) -> list[pl.Series]:
    """Each row's value in the first so many slice columns."""
    return [batch.attribute(f"slice {at}", np.arange(batch.grid.rows)).fill_null(NO_SLICE) for at in range(columns)]


def refuse_too_many_slices(values_by_column: dict[str, int], labels: int) -> None:
    """Raises if the slice columns have more values in all than the limit."""
    most = max(1, min(limits.SLICES, limits.SLICE_CELLS // labels))
    if sum(values_by_column.values()) > most:
        column = max(values_by_column, key=values_by_column.__getitem__)
        raise AuditError(
            f"[items] slices makes more than {most:,} slices, which is the limit; {quote(column)} alone has "
            f"{values_by_column[column]:,} values or more. Group its values, as `bins` does for numbers, or "
            "slice by another column."
        )


def _heaviest_unflagged(batch: Batch) -> Floats:
    """For each label, the largest weight among the reviewed items that it does not tag."""
    grid = batch.grid
    heaviest = np.zeros(batch.grid.labels)
    if batch.weights is None:
        return heaviest
    reviewed = batch.reviewed_rows[np.argsort(-batch.weights[batch.reviewed_rows])]
    labels = np.arange(grid.labels)
    first = 0
    step = 8
    while len(labels) and first < len(reviewed):
        rows = reviewed[first : first + step]
        cells = labels[:, np.newaxis] * grid.rows + rows
        is_free = ~is_in(cells.ravel(), batch.flagged).reshape(cells.shape)
        heaviest[labels] = (is_free * batch.weights[rows]).max(axis=1)
        labels = labels[~is_free.any(axis=1)]
        first = first + step
        step = step * 2
    return heaviest
