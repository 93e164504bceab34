"""The pass that turns scores and answers into tags. Each batch leaves a file in scratch, so memory stays bounded."""

import uuid
from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from audit.common.arrays import Ints
from audit.common.errors import AuditError
from audit.common.wording import listing, quoted
from audit.compute.workspace import Workspace
from audit.dataset.batch import Batch
from audit.dataset.cells import NO_CELLS, Answers, Cells, is_in, union, with_answers
from audit.dataset.load import Dataset
from audit.dataset.passes import map_batches
from audit.files.locations import AnyPath
from audit.inputs.ids import split_key
from audit.inputs.lists import flatten, lengths_of, regroup
from audit.measure.outcomes import tally_tags
from audit.model.report import Triage
from audit.model.terms import PUBLISHED_SUFFIXES
from audit.stats.counts import CountTables

_OWN_COLUMNS = ("label", "score", "source")
_SOURCES = ("model", "curator")


@dataclass(frozen=True)
class TagOptions:
    """What the pass needs beside the dataset."""

    answers: pl.DataFrame  # of the queue, in the form of corrections
    triage: Mapping[int, Triage]  # by label
    id_types: Mapping[str, pl.DataType]
    scratch: Path


@dataclass(frozen=True)
class Tagged:
    """Every label's tags at the run's cut-offs, those of triage beside them, and the items still to be answered."""

    labels: list[str]
    files: list[Path]  # where `label` is a slot: its position, plus the number of labels for a tag of triage
    counts: Ints  # of each slot
    answers: Ints  # of the queue: those about a known item, and those that the truth contradicts
    queue: pl.DataFrame  # `id`, the position of the `label`, `score`, `title` and `link`
    rescue_counts: list[CountTables]  # of the tags of triage against the truth
    heaviest: float  # the largest weight

    @classmethod
    def merge(cls, parts: Sequence["Tagged"]) -> "Tagged":
        """The tags of all the parts' items."""
        files = [file for part in parts for file in part.files]
        counts = np.sum([part.counts for part in parts], axis=0)
        answers = np.sum([part.answers for part in parts], axis=0)
        queue = pl.concat(part.queue for part in parts)
        rescue_counts = [each for part in parts for each in part.rescue_counts]
        return cls(parts[0].labels, files, counts, answers, queue, rescue_counts, max(part.heaviest for part in parts))

    def slots(self, labels: Container[str], rescued: Container[str]) -> list[int]:
        """Those that hold these labels' tags."""
        return [at + len(self.labels) * (name in rescued) for at, name in enumerate(self.labels) if name in labels]

    def table(self, slots: list[int]) -> pl.LazyFrame:
        """The rows of the published table."""
        tags = self._named(self.files, slots)
        return tags.with_columns(pl.col("source").replace_strict(dict(enumerate(_SOURCES)), return_dtype=pl.String))

    def decisions(self, slots: list[int]) -> Iterator[pl.DataFrame]:
        """Batch by batch, each item's `id` and `tags`, without the truth's own answers."""
        names = pl.Series(self.labels * 2)
        for file in self.files:
            items = pl.read_ipc(file.with_suffix(".decisions"))
            decided = flatten(items["slots"]).to_numpy()
            is_kept = np.isin(decided, slots)
            rows = np.repeat(np.arange(items.height), lengths_of(items["slots"]))[is_kept]
            tags = regroup(names.gather(decided[is_kept]), np.bincount(rows, minlength=items.height))
            yield items.select("id", tags=tags)

    def deciding_answers(self, slots: list[int]) -> pl.LazyFrame:
        """The `id`, `label` and `applies` of the answers among those decisions."""
        return self._named([file.with_suffix(".answers") for file in self.files], slots)

    def _named(self, files: list[Path], slots: list[int]) -> pl.LazyFrame:
        rows = pl.scan_ipc(files, glob=False).filter(pl.col("label").is_in(slots))
        return rows.with_columns(
            pl.col("label").replace_strict(dict(enumerate(self.labels * 2)), return_dtype=pl.String)
        )


def require_table_ending(path: AnyPath) -> None:
    """Raises unless the ending names a format in which tables are written for programs."""
    if path.suffix.lower() not in PUBLISHED_SUFFIXES:
        endings = listing(PUBLISHED_SUFFIXES, last="or")
        raise AuditError(f"The table is written as {endings}. Change the ending of {path.name}.")


def sink_table(table: pl.LazyFrame, path: Path, ending: str, metadata: dict[str, str]) -> None:
    """Writes a table as Parquet, CSV or JSON Lines, by an ending. Only Parquet keeps the metadata."""
    if ending.lower() == ".parquet":
        table.sink_parquet(path, compression_level=1, metadata=metadata)
    elif ending.lower() == ".csv":
        table.sink_csv(path)
    else:
        table.sink_ndjson(path)


def tag_dataset(dataset: Dataset, answers: pl.DataFrame, queues: Mapping[str, Triage], workspace: Workspace) -> Tagged:
    """Lays the truth, the corrections and the queue's `answers` over the model's tags."""
    if clashing := [name for name in dataset.id_types if name in _OWN_COLUMNS]:
        raise AuditError(f"The table of tags needs the column {quoted(clashing)} for itself. Rename that id column.")
    triage = {at: queues[label] for at, label in enumerate(dataset.spec.labels.names) if label in queues}
    work = partial(_tag_batch, TagOptions(answers, triage, dataset.id_types, workspace.scratch))
    return Tagged.merge([part for _, part in map_batches(dataset, "Tagging", work, Tagged.merge, workspace) if part])


def _tag_batch(options: TagOptions, batch: Batch) -> Tagged:
    grid = batch.grid
    truth = batch.answers
    given, applies = batch.answers_in(options.answers)
    answers = batch.answers_with(given, applies)
    contradicts = truth.knows(given) & (is_in(given, truth.yes) != applies)
    sure, doubtful = _triage(batch, options.triage)
    is_triaged = np.isin(np.arange(grid.labels), list(options.triage))

    def triaged(cells: Cells) -> Cells:
        return cells[is_triaged[grid.label_of(cells)]]

    plain_rows = _tag_rows(batch, options, batch.flagged[~answers.knows(batch.flagged)], answers.yes, 0)
    triage_rows = _tag_rows(batch, options, sure[~answers.knows(sure)], triaged(answers.yes), grid.labels)
    rows = pl.concat([plain_rows, triage_rows])
    path = options.scratch / f"{uuid.uuid4().hex}.tags"
    rows.write_ipc(path, compat_level=pl.CompatLevel.oldest())

    # A reviewed item in the range was not queued, and its answer stands for the one that the queue would have got.
    in_range = union(triaged(given), doubtful[answers.knows(doubtful)])
    rescued = with_answers(sure, in_range, is_in(in_range, answers.yes))
    decided = _in_slots(batch, with_answers(batch.flagged, given, applies), rescued)
    _write_decisions(batch, decided, _in_slots(batch, given, in_range), answers, path)
    return Tagged(
        labels=batch.spec.labels.names,
        files=[path],
        counts=np.bincount(rows["label"].to_numpy(), minlength=2 * grid.labels),
        answers=np.array([len(given), np.count_nonzero(contradicts)]),
        queue=_queue_rows(batch, doubtful[~answers.knows(doubtful)]),
        rescue_counts=[tally_tags(batch, rescued, np.ones(grid.rows, bool))] if options.triage else [],
        heaviest=0 if batch.weights is None else float(batch.weights.max(initial=0)),
    )


def _in_slots(batch: Batch, plain: Cells, of_triage: Cells) -> Cells:
    """Cells whose label is a slot."""
    return np.concatenate([plain, of_triage + batch.grid.labels * batch.grid.rows])


def _write_decisions(batch: Batch, decided: Cells, answered: Cells, answers: Answers, path: Path) -> None:
    grid = batch.grid
    rows = grid.row_of(decided)
    slots = pl.Series(grid.label_of(decided)[np.argsort(rows, kind="stable")], dtype=pl.UInt32)
    items = pl.DataFrame({"id": batch.ids, "slots": regroup(slots, np.bincount(rows, minlength=grid.rows))})
    items.filter(batch.is_scored).write_ipc(path.with_suffix(".decisions"), compat_level=pl.CompatLevel.oldest())
    applies = is_in(answered % (grid.labels * grid.rows), answers.yes)
    pairs = pl.DataFrame({"id": batch.ids.gather(grid.row_of(answered)), "label": grid.label_of(answered)})
    pairs.with_columns(applies=applies).write_ipc(path.with_suffix(".answers"), compat_level=pl.CompatLevel.oldest())


def _triage(batch: Batch, triage: Mapping[int, Triage]) -> tuple[Cells, Cells]:
    """The cells that score above their label's range, and those within it."""
    if not triage:
        return NO_CELLS, NO_CELLS
    lows, highs = np.full((2, batch.grid.labels), np.inf, batch.spec.model.dtype)
    for label, each in triage.items():
        lows[label] = each.low
        highs[label] = np.inf if each.high is None else each.high
    cells = batch.scores.at_least(lows)
    is_sure = batch.scores.at(cells) > highs[batch.grid.label_of(cells)]
    return cells[is_sure], cells[~is_sure]


def _tag_rows(batch: Batch, options: TagOptions, by_model: Cells, by_curators: Cells, first_slot: int) -> pl.DataFrame:
    grid = batch.grid
    kinds = (by_model, by_curators)
    cells = np.concatenate(kinds)
    rows = grid.row_of(cells)
    labels = grid.label_of(cells)
    order = np.argsort(rows * grid.labels + labels)
    rows = rows[order]
    labels = labels[order]
    ids = zip(split_key(batch.ids.gather(rows), len(options.id_types)), options.id_types.items(), strict=True)
    return pl.DataFrame(
        {
            **{name: column.cast(dtype) for column, (name, dtype) in ids},
            "label": (labels + first_slot).astype(np.uint32),
            "score": pl.concat(_scores_at(batch, each) for each in kinds).gather(order),
            "source": (order >= len(by_model)).view(np.uint8),
        }
    )


def _queue_rows(batch: Batch, cells: Cells) -> pl.DataFrame:
    rows = batch.grid.row_of(cells)
    frame = pl.DataFrame(
        {"id": batch.ids.gather(rows), "label": batch.grid.label_of(cells), "score": _scores_at(batch, cells)}
    )
    # Gathered text points into the whole shard's buffers, and would keep them alive.
    return frame.with_columns(batch.attribute("title", rows), batch.attribute("link", rows)).with_columns(
        pl.col(pl.String) + ""
    )


def _scores_at(batch: Batch, cells: Cells) -> pl.Series:
    """Null for an absent pair, and for a yes or no."""
    scores = batch.own_scores.at(cells).astype(batch.spec.model.dtype)
    scores[(scores == -np.inf) | batch.spec.model.is_yes_no[batch.grid.label_of(cells)]] = np.nan
    return pl.Series(scores, nan_to_null=True)
