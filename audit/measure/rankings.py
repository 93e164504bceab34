"""Each batch's scores, by label and by what the truth says. Curves need all of a label's, from every shard."""

import uuid
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal

import numpy as np
import polars as pl

from audit.common.arrays import Floats, Hashes, Ints
from audit.common.hashing import FOLDS, hash_texts, is_in_glance
from audit.dataset.batch import Batch
from audit.dataset.cells import is_in, overlap
from audit.dataset.scores import FlatLabelScores, LabelScores, MaskedLabelScores, ScoreArrays

# "reviewed" and "unreviewed" hold every score once. "audited" is all cells of the reviewed items, where some of those
# lack an answer. "deployed" is the baseline's false alarms, and "glance" a small, fixed share of all scores.
# "changes" is what turns the corrected truth back into the uncorrected one.
ScoreGroup = Literal["positives", "reviewed", "unreviewed", "audited", "deployed", "glance", "design", "changes"]


@dataclass(frozen=True)
class DiskLabelScores:
    """Every label's scores, end to end in a file in scratch."""

    path: Path
    starts: Ints
    fields: Mapping[str, tuple[int, str]]  # where each field begins in the file, and its type

    def of(self, label: int) -> ScoreArrays:
        return self.load(range(label, label + 1)).fields

    def load(self, labels: range) -> FlatLabelScores:
        first = int(self.starts[labels.start])
        last = int(self.starts[labels.stop])
        fields = {
            name: np.fromfile(self.path, dtype, last - first, offset=offset + first * np.dtype(dtype).itemsize)
            for name, (offset, dtype) in self.fields.items()
        }
        return FlatLabelScores(self.starts - first, fields)


Ranking = Mapping[ScoreGroup, LabelScores | DiskLabelScores]


def rank_batch(batch: Batch, slices: Sequence[pl.Series], with_folds: bool) -> Ranking:
    """Groups a batch's scores by label and by what the truth says, with what the checks need of each reviewed row."""
    grid = batch.grid
    answers = batch.answers
    scores = batch.scores
    per_row = _describe_rows(batch, slices, with_folds)
    positives = FlatLabelScores.at(grid, answers.yes, scores.at(answers.yes), per_row)
    ranking: dict[ScoreGroup, LabelScores] = {
        "positives": positives,
        "reviewed": scores.take(answers.complete, per_row, also=answers.piecemeal, but=answers.unknown),
        "glance": scores.take(is_in_glance(batch.keys), {}),
    }
    if not answers.knows_all:
        ranking["unreviewed"] = scores.take(~answers.complete, {}, also=answers.unknown, but=answers.piecemeal)
    if len(answers.unknown) or len(answers.piecemeal):
        ranking["audited"] = scores.take(answers.known_per_row > 0, per_row)
    if batch.spec.baseline:
        was_caught, is_true = overlap(answers.yes, batch.baseline_flagged)
        wrong = batch.baseline_flagged[~is_true]
        wrong = wrong[answers.knows(wrong)]
        ranking["positives"] = replace(positives, fields={**positives.fields, "before": was_caught})
        ranking["deployed"] = FlatLabelScores.at(grid, wrong, scores.at(wrong), per_row)
    if batch.design_weights is not None:
        ranking["design"] = scores.take(batch.design_weights > 0, {"weight": batch.design_weights})
    if len(batch.corrected):
        ranking["changes"] = _undo_corrections(batch, per_row)
    return ranking


def _undo_corrections(batch: Batch, per_row: ScoreArrays) -> FlatLabelScores:
    """Each corrected cell as it is now, with an `n` of -1, and as it was, with 1. It is left out where unknown."""
    cells = batch.family.with_relatives(batch.corrected)
    truths = batch.answers, batch.uncorrected
    is_known = np.column_stack([truth.knows(cells) for truth in truths])
    is_true = np.column_stack([is_in(cells, truth.yes) for truth in truths])
    at, which = np.nonzero(is_known)
    fields = {
        "n": np.array([-1, 1], np.int8)[which],
        "true": is_true[is_known],
        "before": is_in(cells[at], batch.baseline_flagged),
    }
    changes = FlatLabelScores.at(batch.grid, cells[at], batch.scores.at(cells[at]), per_row)
    return replace(changes, fields={**changes.fields, **fields})


def _describe_rows(batch: Batch, slices: Sequence[pl.Series], with_folds: bool) -> ScoreArrays:
    fields = {
        "weight": batch.weights,
        "group": batch.groups,
        "fold": batch.buckets % FOLDS if with_folds else None,
        "paired": batch.in_baseline if batch.spec.baseline else None,
        **{values.name: _hash_slices(values) for values in slices},
    }
    return {name: values for name, values in fields.items() if values is not None}


def _hash_slices(values: pl.Series) -> Hashes:
    """Hashes mean the same in every batch. There are few distinct values, so only those are hashed."""
    distinct = values.unique()
    return hash_texts(distinct).take(values.cast(pl.Enum(distinct)).to_physical().to_numpy())


def spill(ranking: Ranking, scratch: Path) -> Ranking:
    """Moves a ranking to a file in scratch."""
    path = scratch / f"{uuid.uuid4().hex}.scores"
    spilled = {}
    with path.open("wb") as stream:
        for group, scores in ranking.items():
            assert not isinstance(scores, DiskLabelScores)
            fields = {}
            for name, values in scores.of(0).items():
                fields[name] = stream.tell(), values.dtype.str
                stream.writelines(np.ascontiguousarray(arrays[name]).data for arrays in scores.arrays())
            spilled[group] = DiskLabelScores(path, scores.starts, fields)
    return spilled


def preload(rankings: Sequence[Ranking], labels: range) -> Sequence[Ranking]:
    """Reads the scores of many small labels together. A single label may be large, and stays on disk."""
    if len(labels) == 1:
        return rankings
    return [
        {group: each.load(labels) if isinstance(each, DiskLabelScores) else each for group, each in ranking.items()}
        for ranking in rankings
    ]


def all_scores(ranking: Ranking, label: int) -> list[Floats]:
    """One label's scores in a batch, reviewed or not, without a copy where that is possible."""
    unreviewed = ranking.get("unreviewed")
    if isinstance(unreviewed, MaskedLabelScores):
        return [unreviewed.columns[label]]
    return [each.of(label)["score"] for each in (ranking["reviewed"], unreviewed) if each]


def scores_of(
    rankings: Sequence[Ranking],
    group: ScoreGroup,
    label: int,
    size: float = np.inf,
    only: Container[str] | None = None,
) -> Iterator[ScoreArrays]:
    """Yields one label's scores in one group, in fresh arrays of about `size` each, with all fields or `only` some."""
    held: list[ScoreArrays] = []
    length = 0
    for ranking in rankings:
        if group in ranking:
            held.append(ranking[group].of(label))
            length += len(held[-1]["score"])
        if held and (length >= size or ranking is rankings[-1]):
            names = [name for name in held[0] if only is None or name in only]
            entries = {name: np.concatenate([fields[name] for fields in held]) for name in names}
            held = []
            length = 0
            yield entries
