"""A batch of items with their scores, truth and attributes: all that is ever seen of the inputs from here on."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from audit.answers.votes import by_majority
from audit.common.arrays import Floats, Hashes, Ints, Mask
from audit.common.hashing import buckets_of, hash_texts, mix
from audit.dataset.cells import NO_CELLS, Answers, Cells, Grid, is_in, union, with_answers
from audit.dataset.family import Family
from audit.dataset.frames import RowIssues, to_answers, to_scores
from audit.dataset.join_stats import JoinStats, JoinTopic
from audit.dataset.majority import Majority, count_ballots
from audit.dataset.scores import Scores
from audit.dataset.shards import MatchedItems, Shard
from audit.inputs.cell_stats import Occurrences
from audit.inputs.spec import AuditSpec
from audit.model.terms import Role

_MOST_DENSE_CELLS = 25_000_000
_MOST_LISTED_CELLS = 3_000_000


@dataclass(frozen=True)
class BatchRange:
    """Which of a shard's matched items make one batch."""

    matched: MatchedItems
    first: int
    rows: int


def batch_ranges(shard: Shard, spec: AuditSpec, step: int) -> list[BatchRange]:
    """Cuts a shard into batches of at most `step` rows, and of bounded memory even if the model flags everything."""
    for role, semantics in spec.semantics.items():
        if semantics.layout.is_dense:
            step = min(step, _MOST_DENSE_CELLS // len(spec.labels.with_finer.names))
        else:
            lengths = shard.frames[role]["names"].list.len().cast(pl.Int64)
            step = min(step, max(1, _MOST_LISTED_CELLS * (len(lengths) + 1) // (int(lengths.sum()) + 1)))
    kinds = [shard.scored, shard.unscored] if spec.unscored_is_missed else [shard.scored]
    return [
        BatchRange(matched, first, min(step, matched.items.height - first))
        for matched in kinds
        for first in range(0, matched.items.height, step)
    ]


class Batch:
    """Some items of a shard, as a grid of cells. Each part is worked out when it is first needed."""

    def __init__(self, shard: Shard, batch_range: BatchRange, spec: AuditSpec) -> None:
        self._shard = shard
        self._range = batch_range
        self.spec = spec
        self.grid = Grid(len(self.spec.labels.names), batch_range.rows)
        self.family = Family(spec, self.grid)
        self.is_scored = batch_range.matched.is_scored
        items = batch_range.matched.items.slice(batch_range.first, batch_range.rows)
        self.ids: pl.Series = items["id"]
        self.keys: Hashes = items["key"].to_numpy()
        self.join_stats = JoinStats()

    @cached_property
    def own_scores(self) -> Scores:
        """The model's scores as it gave them, also for the finer labels."""
        frame = self._shard.frames["predictions"].slice(self._range.first, self.grid.rows if self.is_scored else 0)
        issues = RowIssues()
        scores = to_scores(frame, np.arange(frame.height), self.family.grid, self.spec.model, issues)
        self._note("predictions", issues)
        return scores

    @cached_property
    def scores(self) -> Scores:
        """The scores that decide, in which a parent follows from the labels under it."""
        return self.family.scores(self.own_scores, self.spec.model)

    @cached_property
    def flagged(self) -> Cells:
        """The cells that the model tags."""
        return self.scores.at_least(self.spec.model.lowest_flagged())

    @cached_property
    def in_baseline(self) -> Mask:
        """Which rows both models scored."""
        return (self._rows_in("baseline") >= 0) & self.is_scored

    @cached_property
    def baseline_flagged(self) -> Cells:
        """The cells that the baseline tags. Where curators' answers decide for both models, they do not differ."""
        if self.spec.baseline is None:
            return NO_CELLS
        rows = np.flatnonzero(self.in_baseline)
        issues = RowIssues()
        grid = self.family.grid if self.spec.baseline.lineage else self.grid
        scores = to_scores(self._gather("baseline", rows), rows, grid, self.spec.baseline, issues)
        self._note("baseline", issues)
        flagged = self.family.scores(scores, self.spec.baseline).at_least(self.spec.baseline.lowest_flagged())
        answered, _ = self.laid_over
        return with_answers(flagged, answered, is_in(answered, self.flagged))

    @cached_property
    def laid_over(self) -> tuple[Cells, Mask]:
        """The cells of the baseline that curators' answers decided, and whether each applies."""
        answered, applies = self.answers_in(self._shard.laid_over)
        is_paired = self.in_baseline[self.grid.row_of(answered)]
        return answered[is_paired], applies[is_paired]

    @cached_property
    def live(self) -> tuple[Cells, Mask] | None:
        """The live tags of the reviewed items, and the rows that they cover."""
        if self._shard.live is None:
            return None
        own = self._with_cells(self._shard.live)
        is_covered = np.zeros(self.grid.rows, bool)
        is_covered[own["row"].to_numpy()] = True
        return union(own["cell"].drop_nulls().to_numpy()), is_covered

    def answers_in(self, answers: pl.DataFrame | None) -> tuple[Cells, Mask]:
        """The cells that some answers settle, and whether each applies."""
        if answers is None or answers.is_empty():
            return NO_CELLS, np.zeros(0, bool)
        own = self._with_cells(answers.drop_nulls("applies")).sort("cell")
        return own["cell"].to_numpy(), own["applies"].to_numpy()

    @cached_property
    def majority(self) -> Majority:
        """What the majority says where several curators reviewed an item."""
        assert self.spec.truth is not None
        ballots = self._shard.ballots
        issues = RowIssues()
        if ballots.height:
            places = pl.DataFrame({"row": self._rows_in("truth")}).with_row_index("place")
            ballots = places.join(ballots.cast({"row": places["row"].dtype}), on="row", maintain_order="left_right")
        if not ballots.height:
            return Majority.of_nobody(self.family.grid)
        majority = count_ballots(
            ballots, ballots["place"].to_numpy().astype(np.int64), self.family.grid, self.spec.truth, issues
        )
        self._note("truth", issues)
        return majority

    @cached_property
    def _as_reviewed(self) -> Answers:
        assert self.spec.truth is not None
        truth = self._shard.frames["truth"]
        found = self._rows_in("truth")
        has_one_row = found >= 0
        issues = RowIssues()
        has_one_row[self.majority.rows] = False
        rows = np.flatnonzero(has_one_row)
        if "reviewed" in truth.columns:
            rows = rows[truth["reviewed"].gather(found[rows]).to_numpy()]
        answers = to_answers(self._gather("truth", rows), rows, self.family.grid, self.spec.truth, issues)
        answers = answers.beside(self.majority.answers) if len(self.majority.rows) else answers
        self._note("truth", issues)
        return replace(answers, complete=answers.complete | ((found < 0) & self.spec.truth.unlisted_is_negative))

    @cached_property
    def uncorrected(self) -> Answers:
        """The truth without the corrections, but for those that settle a dispute: they are asked of any tie."""
        if not self._fixes.height:
            return self.answers
        settled = self._fixes.drop_nulls("applies")
        settled = settled.filter(is_in(settled["cell"].to_numpy(), self.majority.ties))
        family = self.family
        return family.answers(
            family.overruled(self._as_reviewed, settled["cell"].to_numpy(), settled["applies"].to_numpy())
        )

    @cached_property
    def answers(self) -> Answers:
        """The truth with the curators' corrections."""
        return self.family.answers(self._as_corrected)

    @property
    def half_answered_tags(self) -> Cells:
        """The tags of parents that are unknown, although some label under them has an answer."""
        return self.family.half_answered(self._as_corrected, self.answers, self.flagged)

    def answers_with(self, cells: Cells, applies: Mask) -> Answers:
        """The same with further answers, which come first."""
        if not len(cells):
            return self.answers
        return self.family.answers(self.family.overruled(self._as_corrected, cells, applies))

    @cached_property
    def _as_corrected(self) -> Answers:
        if not self._fixes.height:
            return self._as_reviewed
        settled = self._fixes.drop_nulls("applies")
        before = self.family.closed(self._as_reviewed)
        cells = settled["cell"].to_numpy()
        applies = settled["applies"].to_numpy()
        changed = int(np.count_nonzero(~before.knows(cells) | (is_in(cells, before.yes) != applies)))
        answers = int(self._fixes["voters"].list.len().sum())
        self.join_stats.corrected.update(answers=answers, pairs=self._fixes.height, changed=changed)
        return self.family.overruled(self._as_reviewed, cells, applies).without(self._ties)

    @cached_property
    def disputes(self) -> Cells:
        """The cells on which curators are evenly split: in the corrections, or else in the truth."""
        return self.family.audited(self._ties)

    @cached_property
    def _ties(self) -> Cells:
        ties = self.majority.ties
        tied_fixes = self._fixes.filter(pl.col("applies").is_null())
        return union(ties[~is_in(ties, self.corrected)], tied_fixes["cell"].to_numpy())

    @property
    def corrected(self) -> Cells:
        """The cells that the corrections are about."""
        return self._fixes["cell"].to_numpy()

    @cached_property
    def _fixes(self) -> pl.DataFrame:
        row = pl.col("scored" if self.is_scored else "unscored") - self._range.first
        fixes = self._shard.corrections.filter(row.is_between(0, self.grid.rows - 1))
        fixes = fixes.select("applies", "lead", "voters", cell=pl.col("label") * self.grid.rows + row).sort("cell")
        if not fixes.height or not self.majority.sides.height:
            return fixes
        # In a dispute, a curator's correction takes the place of their own vote, and is no second one.
        sides = self.majority.sides.filter(pl.col("curator") != "").join(fixes, on="cell")
        replaced = sides.filter(pl.col("curator").is_in("voters")).group_by("cell").agg(pl.sum("points"))
        fixes = fixes.join(replaced, on="cell", how="left", maintain_order="left")
        return fixes.with_columns(applies=by_majority(pl.col("lead") - pl.col("points").fill_null(0)))

    @cached_property
    def weights(self) -> Floats | None:
        """Each row's weight, or None if the truth has none."""
        return self._numbers("truth", "weight")

    @cached_property
    def design_weights(self) -> Floats | None:
        """The weight that each item would have had in the sample; 0 for one that could not be drawn."""
        return self._numbers("design", "design_weight")

    @cached_property
    def reviewed_rows(self) -> Ints:
        """The rows that have an answer."""
        return np.flatnonzero(self.answers.known_per_row)

    @property
    def is_listed(self) -> Mask:
        """Which rows the truth has."""
        return self._rows_in("truth") >= 0

    @property
    def is_drawn(self) -> Mask:
        """Which rows the sample's design chose."""
        chosen = self._numbers("design", "chosen")
        return np.zeros(self.grid.rows, bool) if chosen is None else chosen > 0

    def places(self, rows: Ints) -> Ints:
        """Numbers that put scored rows in the order that the predictions have them in, across batches and shards."""
        frame = self._shard.frames["predictions"]
        if "place" not in frame.columns:
            return self._range.first + rows
        return frame["place"].slice(self._range.first, self.grid.rows).gather(rows).to_numpy()

    @cached_property
    def groups(self) -> Ints | None:
        """A key for each reviewed row's group, or None without [items] group. A blank is a group of its own."""
        if "group" not in self.spec.providers:
            return None
        keys = mix(self.keys)
        values = self.attribute("group", self.reviewed_rows)
        keys[self.reviewed_rows[values.is_not_null().to_numpy()]] = hash_texts(values.drop_nulls())
        return (keys >> np.uint64(1)).astype(np.int64)

    @cached_property
    def buckets(self) -> Ints:
        """Each row's bucket, which all of a group share."""
        return buckets_of(self.keys if self.groups is None else self.groups.view(np.uint64))

    def attribute(self, name: str, rows: Ints) -> pl.Series:
        """The title, link, group or slice of these rows, from the first input that has a value for each."""
        values = pl.repeat(None, len(rows), dtype=pl.String, eager=True)
        for role in self.spec.providers.get(name, ()):
            column = self._shard.frames[role][name]
            if role != "predictions":
                values = values.fill_null(column.gather(pl.Series(self._rows_in(role)[rows]).replace(-1, None)))
            elif self.is_scored:
                values = values.fill_null(column.slice(self._range.first, self.grid.rows).gather(rows))
        spellings = self.spec.slice_spellings.get(name)
        return (values.replace(spellings) if spellings else values).alias(name)

    def describe(self, rows: Ints) -> pl.DataFrame:
        """The `id`, `title` and `link` of these rows, and a column `shown N` for each of [items] show."""
        shown = (name for name in self.spec.providers if name.startswith("shown"))
        return pl.DataFrame(
            [self.ids.gather(rows), *(self.attribute(name, rows) for name in ("title", "link", *shown))]
        )

    def _with_cells(self, pairs: pl.DataFrame) -> pl.DataFrame:
        """Those of the pairs that are about the batch's items, with their `row` and `cell`."""
        rows = np.flatnonzero(pl.Series(self.keys).is_in(pairs["key"].implode()).to_numpy())
        own = pairs.join(pl.DataFrame({"id": self.ids.gather(rows), "row": rows}), on="id")
        return own.with_columns(cell=pl.col("label") * self.grid.rows + pl.col("row"))

    def _rows_in(self, role: Role) -> Ints:
        first = self._range.first
        rows = self.grid.rows
        found = self._range.matched.rows.get(role)
        return np.full(rows, -1) if found is None else found[first : first + rows]

    def _gather(self, role: Role, rows: Ints) -> pl.DataFrame:
        frame = self._shard.frames[role]
        return frame.drop(self.spec.providers, strict=False)[self._rows_in(role)[rows].astype(np.uint32)]

    def _numbers(self, role: Role, column: str) -> Floats | None:
        if role not in self._shard.frames or column not in self._shard.frames[role].columns:
            return None
        found = pl.Series(self._rows_in(role)).replace(-1, None)
        return self._shard.frames[role][column].gather(found).fill_null(0).to_numpy()

    def _note(self, role: Role, issues: RowIssues) -> None:
        if not self.spec.semantics[role].layout.has_row_per_label:
            issues.pop(JoinTopic.REPEATED, None)  # a list may well name a label twice
        for topic, rows in issues.items():
            if len(rows):
                self.join_stats.note(role, topic, Occurrences.of(self.ids.gather(rows)))
