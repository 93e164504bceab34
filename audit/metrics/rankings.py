"""Each block's scores, by label and by what the truth says. Curves need all of a label's, from every shard."""

import uuid
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from audit.arrays import Ints
from audit.hashing import FOLDS, buckets_of
from audit.inputs.block import Block
from audit.inputs.scores import Fields, FlatRuns, Runs

Group = Literal["positives", "reviewed", "unreviewed", "design"]


@dataclass(frozen=True)
class RunsOnDisk:
    path: Path
    starts: Ints
    fields: Mapping[str, tuple[int, str]]  # where each field begins in the file, and its type

    def of(self, label: int) -> Fields:
        return self.load(range(label, label + 1)).fields

    def load(self, labels: range) -> FlatRuns:
        first, last = int(self.starts[labels.start]), int(self.starts[labels.stop])
        fields = {
            name: np.fromfile(self.path, dtype, last - first, offset=offset + first * np.dtype(dtype).itemsize)
            for name, (offset, dtype) in self.fields.items()
        }
        return FlatRuns(self.starts - first, fields)


Ranking = Mapping[Group, Runs | RunsOnDisk]


def rank(block: Block, with_folds: bool) -> Ranking:
    answers, scores = block.answers, block.scores
    per_row: dict[str, np.ndarray] = {} if block.weights is None else {"weight": block.weights}
    if with_folds:
        per_row["fold"] = buckets_of(block.keys) % FOLDS
    ranking: dict[Group, Runs] = {
        "positives": FlatRuns.at(block.grid, answers.yes, scores.at(answers.yes), per_row),
        "reviewed": scores.take(answers.complete, per_row, also=answers.piecemeal, but=answers.unknown),
    }
    if not answers.knows_all:
        ranking["unreviewed"] = scores.take(~answers.complete, {}, also=answers.unknown, but=answers.piecemeal)
    if block.design_weights is not None:
        ranking["design"] = scores.take(block.design_weights > 0, {"weight": block.design_weights})
    return ranking


def spill(ranking: Ranking, scratch: Path) -> Ranking:
    path, spilled = scratch / f"{uuid.uuid4().hex}.scores", {}
    with path.open("wb") as stream:
        for group, runs in ranking.items():
            assert not isinstance(runs, RunsOnDisk)
            fields = {}
            for name, values in runs.of(0).items():
                fields[name] = stream.tell(), values.dtype.str
                stream.writelines(np.ascontiguousarray(stretch[name]).data for stretch in runs.stretches())
            spilled[group] = RunsOnDisk(path, runs.starts, fields)
    return spilled


def preload(rankings: Sequence[Ranking], labels: range) -> Sequence[Ranking]:
    """Many small labels are read together. A single one may be large, and is read a batch at a time."""
    if len(labels) == 1:
        return rankings
    return [
        {group: runs.load(labels) if isinstance(runs, RunsOnDisk) else runs for group, runs in ranking.items()}
        for ranking in rankings
    ]


def batches(rankings: Sequence[Ranking], group: Group, label: int, size: float = np.inf) -> Iterator[Fields]:
    """A label's entries, in fresh arrays of about `size` each."""
    held: list[Fields] = []
    length = 0
    for ranking in rankings:
        if group in ranking:
            held.append(ranking[group].of(label))
            length += len(held[-1]["score"])
        if held and (length >= size or ranking is rankings[-1]):
            batch = {name: np.concatenate([fields[name] for fields in held]) for name in held[0]}
            held, length = [], 0
            yield batch
