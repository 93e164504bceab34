"""The model's most confident mistakes, in bounded number however many there are.

Each label and kind takes turns, so that a label with many mistakes cannot crowd out the others. The overall top k lies
within the batches' top k, which is what lets batches be merged.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from audit.common import limits
from audit.common.arrays import Ints, Mask
from audit.common.sizes import Sizes
from audit.dataset.batch import Batch
from audit.dataset.cells import Cells, is_in
from audit.inputs.spec import AuditSpec
from audit.inputs.values import widen
from audit.measure.outcomes import OutcomeCells
from audit.model.patterns import MistakeKind
from audit.stats.counts import add_up

KINDS: tuple[MistakeKind, ...] = ("false alarm", "miss")
_OTHER_LABELS = 9  # one of them is the mistake's own
_MOST_MISTAKES_IN_A_CONFUSION = 3  # more on one item say little about which was taken for which


@dataclass(frozen=True)
class MistakeTables:
    """The mistakes that are kept, and how often one label was taken for another."""

    listed: pl.DataFrame  # for mistakes.csv
    shown: pl.DataFrame  # fewer, with what else is known about each item
    confusions: pl.DataFrame
    sizes: Sizes

    @classmethod
    def merge(cls, parts: Sequence["MistakeTables"]) -> "MistakeTables":
        sizes = parts[0].sizes
        return cls(
            _in_turns(pl.concat([part.listed for part in parts]), sizes.mistakes_in_csv),
            _in_turns(pl.concat([part.shown for part in parts]), sizes.mistakes_in_page),
            add_up([part.confusions for part in parts]),
            sizes,
        )

    def with_examples(self, examples: "MistakeTables") -> "MistakeTables":
        """Gives up to half of each list to the examples of patterns, and marks every mistake that is one."""
        pair = ["id", "label"]
        marks = examples.listed.select(*pair, "patterns")

        def mixed(first: pl.DataFrame, others: pl.DataFrame, most: int) -> pl.DataFrame:
            both = pl.concat([first.select(others.columns).head(most // 2), others])
            kept = both.unique(pair, keep="first", maintain_order=True).head(most)
            marked = kept.join(marks, on=pair, how="left", maintain_order="left")
            return marked.with_columns(pl.col("patterns").fill_null([]))

        listed = mixed(examples.listed, self.listed, self.sizes.mistakes_in_csv)
        shown = mixed(examples.shown, self.shown, self.sizes.mistakes_in_page)
        return replace(self, listed=listed, shown=shown)


def find_mistakes(batch: Batch, outcomes: OutcomeCells, slices: Sequence[pl.Series], sizes: Sizes) -> MistakeTables:
    """A batch's most confident mistakes, with what is known about their items."""
    grid = batch.grid
    by_kind = (outcomes.false_alarms, outcomes.missed)
    most = _turns_needed(np.concatenate([grid.per_label(cells) for cells in by_kind]), sizes.mistakes_in_csv)
    listed = _in_turns(
        pl.concat(_surest(batch, cells, kind, most) for kind, cells in enumerate(by_kind)), sizes.mistakes_in_csv
    )
    rows = listed["row"].to_numpy()
    listed = listed.with_columns(batch.ids.gather(rows), batch.attribute("title", rows), batch.attribute("link", rows))
    listed = listed.with_columns(values.gather(rows) for values in slices)

    shown = listed.head(sizes.mistakes_in_page)
    rows = shown["row"].to_numpy()
    labels = shown["label"].to_numpy()
    shown = shown.with_columns(new=baseline_was_right(batch, labels * grid.rows + rows, shown["kind"].to_numpy() == 1))
    for name, cells in (("true_labels", batch.answers.yes), ("predicted_labels", batch.flagged)):
        shown = shown.join(_labels_by_row(batch, cells, rows, name), on="row", how="left", maintain_order="left")
    return MistakeTables(_compact(listed), _compact(shown), _confusions(batch, outcomes), sizes)


def baseline_was_right(batch: Batch, cells: Ints, applies: Mask | bool) -> pl.Series:
    """Whether the baseline's decision on each cell is the truth's. Null where it made none."""
    if batch.spec.baseline is None:
        return pl.repeat(None, len(cells), dtype=pl.Boolean, eager=True)
    is_paired = batch.in_baseline[batch.grid.row_of(cells)] & batch.spec.baseline.has_label[batch.grid.label_of(cells)]
    return pl.Series(is_in(cells, batch.baseline_flagged) == applies).set(pl.Series(~is_paired), None)


def as_listed(mistakes: pl.DataFrame, spec: AuditSpec) -> pl.DataFrame:
    """The rows of mistakes.csv: by label, and the most confident first."""
    ordered = mistakes.sort(
        "label", surety(), "kind", _surest_first(), "id", descending=[False, True, False, False, False]
    )
    return in_users_terms(ordered, spec).select(
        "id", "label", "mistake", "score", "title", "link", "^(slice .*|patterns)$"
    )


def in_users_terms(mistakes: pl.DataFrame, spec: AuditSpec) -> pl.DataFrame:
    """Replaces the positions of labels and kinds with their names, and blanks the scores that are none."""
    labels = mistakes["label"].to_numpy()
    scores = mistakes["score"]
    # A Float32 score is shown as it was written, not with the digits of its widening.
    shown = scores.zip_with(pl.Series(spec.model.is_double[labels]), widen(scores.cast(pl.Float32)))
    return mistakes.with_columns(
        label=pl.Series(spec.labels.names).gather(labels),
        mistake=pl.Series(KINDS).gather(mistakes["kind"]),
        score=pl.when(scores.is_finite() & pl.Series(~spec.model.is_yes_no[labels])).then(shown),
    )


def _surest_first() -> pl.Expr:
    return pl.when(pl.col("kind") == 1).then("score").otherwise(-pl.col("score"))


def _turns_needed(group_sizes: Ints, rows: int) -> int:
    """The fewest turns that fill the list."""
    most = limits.MISTAKES_PER_LABEL_AND_KIND
    groups_left = len(group_sizes) - np.cumsum(np.bincount(np.minimum(group_sizes, most), minlength=most))[:most]
    return min(most, int(np.searchsorted(np.cumsum(groups_left), rows)) + 1)


def _surest(batch: Batch, cells: Cells, kind: int, most: int) -> pl.DataFrame:
    scores = batch.own_scores.at(cells)
    if parents := batch.spec.model.unnamed_parents:  # whose mistakes repeat others, and so count as the least sure
        scores[np.isin(batch.grid.label_of(cells), parents)] = kind
    doubt = scores if kind else -scores
    keys = batch.keys[batch.grid.row_of(cells)]
    starts = batch.grid.starts(cells)
    keep = np.ones(len(cells), bool)
    for label in np.flatnonzero(np.diff(starts) > most):
        run = slice(starts[label], starts[label + 1])
        last = np.partition(doubt[run], most - 1)[most - 1]
        is_surer = doubt[run] < last
        is_tied = doubt[run] == last
        room = most - np.count_nonzero(is_surer)
        keep[run] = is_surer | is_tied & (keys[run] <= np.partition(keys[run][is_tied], room - 1)[room - 1])
    columns = {"label": batch.grid.label_of(cells[keep]), "row": batch.grid.row_of(cells[keep]), "key": keys[keep]}
    return pl.DataFrame(columns).with_columns(kind=kind, score=scores[keep].astype(np.float64))


def _in_turns(mistakes: pl.DataFrame, most: int) -> pl.DataFrame:
    ordered = mistakes.sort(pl.col("label") * 2 + pl.col("kind"), _surest_first(), "key")
    groups = (ordered["label"] * 2 + ordered["kind"]).to_numpy()
    ordered = ordered.with_columns(turn=np.arange(len(groups)) - np.searchsorted(groups, groups))
    ordered = ordered.filter(pl.col("turn") < limits.MISTAKES_PER_LABEL_AND_KIND)
    return ordered.sort("turn", surety(), descending=[False, True], maintain_order=True).head(most)


def surety() -> pl.Expr:
    """How sure the model was of a mistake, on one scale for both kinds. An absent pair counts as a score of 0."""
    score = pl.when(pl.col("score").is_finite()).then("score").otherwise(0)
    return pl.when(pl.col("kind") == 1).then(1 - score.clip(0)).otherwise(score)


def _labels_by_row(batch: Batch, cells: Cells, rows: Ints, name: str) -> pl.DataFrame:
    is_wanted = np.zeros(batch.grid.rows, bool)
    is_wanted[rows] = True
    cells = cells[is_wanted[batch.grid.row_of(cells)]]
    pairs = pl.DataFrame({"row": batch.grid.row_of(cells), name: batch.grid.label_of(cells)})
    return pairs.group_by("row", maintain_order=True).agg(pl.col(name).head(_OTHER_LABELS))


def _confusions(batch: Batch, outcomes: OutcomeCells) -> pl.DataFrame:
    grid = batch.grid
    averaged = batch.spec.labels.averaged
    by_kind = {
        "missed": grid.of_first(averaged, outcomes.missed),
        "given": grid.of_first(averaged, outcomes.false_alarms),
    }
    times = [grid.per_row(cells) for cells in by_kind.values()]
    counts = (np.minimum(*times) > 0) & (np.maximum(*times) <= _MOST_MISTAKES_IN_A_CONFUSION)

    def pairs(name: str) -> pl.DataFrame:
        cells = by_kind[name][counts[grid.row_of(by_kind[name])]]
        return pl.DataFrame({"row": grid.row_of(cells), name: grid.label_of(cells)})

    confused = pairs("missed").join(pairs("given"), on="row")
    return confused.group_by("missed", "given").agg(n=pl.len().cast(pl.Int64))


def _compact(frame: pl.DataFrame) -> pl.DataFrame:
    """Gathered text points into the whole shard's buffers, and would keep them alive."""
    return frame.drop("row").with_columns(pl.col(pl.String) + "")
