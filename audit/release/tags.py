"""The pass that turns scores and answers into tags. Each batch leaves a file in scratch, so memory stays bounded."""

import uuid
from collections.abc import Container, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

from audit.common.arrays import Ints, Mask
from audit.common.errors import AuditError
from audit.common.wording import listing, quoted
from audit.compute.workspace import Workspace
from audit.dataset.batch import Batch
from audit.dataset.cells import NO_CELLS, Cells, is_in
from audit.dataset.load import Dataset
from audit.dataset.passes import map_batches
from audit.files.locations import AnyPath
from audit.inputs.ids import split_key
from audit.model.report import Triage
from audit.model.terms import PUBLISHED_SUFFIXES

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

    @classmethod
    def merge(cls, parts: Sequence["Tagged"]) -> "Tagged":
        """The tags of all the parts' items."""
        files = [file for part in parts for file in part.files]
        counts = np.sum([part.counts for part in parts], axis=0)
        answers = np.sum([part.answers for part in parts], axis=0)
        return cls(parts[0].labels, files, counts, answers, pl.concat(part.queue for part in parts))

    def write(self, path: Path, labels: Container[str], rescued: Container[str], run_id: str) -> int:
        """Writes these labels' tags in the format that the path's ending names, and returns how many there are."""
        slots = [at + len(self.labels) * (name in rescued) for at, name in enumerate(self.labels) if name in labels]
        tags = pl.scan_ipc(self.files, glob=False).filter(pl.col("label").is_in(slots))
        names = {"label": self.labels * 2, "source": _SOURCES}
        tags = tags.with_columns(
            pl.col(name).replace_strict(dict(enumerate(each)), return_dtype=pl.String) for name, each in names.items()
        )
        sink_table(tags, path, path.suffix, {"label_audit_run": run_id})
        return int(self.counts[slots].sum())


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
    (given, applies) = _queue_answers(batch, options.answers)
    answers = truth.overruled(given, applies) if len(given) else truth
    used = np.array([len(given), np.count_nonzero(truth.knows(given) & (is_in(given, truth.yes) != applies))])
    sure, doubtful = _triage(batch, options.triage)
    is_triaged = np.isin(np.arange(grid.labels), list(options.triage))
    kinds = [
        (batch.flagged[~answers.knows(batch.flagged)], answers.yes),
        (sure[~answers.knows(sure)], answers.yes[is_triaged[grid.label_of(answers.yes)]]),
    ]
    frame = pl.concat(_tag_rows(batch, options, *cells, kind * grid.labels) for kind, cells in enumerate(kinds))
    path = options.scratch / f"{uuid.uuid4().hex}.tags"
    frame.write_ipc(path, compat_level=pl.CompatLevel.oldest())
    counts = np.bincount(frame["label"].to_numpy(), minlength=2 * grid.labels)
    return Tagged(batch.spec.labels.names, [path], counts, used, _queue_rows(batch, doubtful[~answers.knows(doubtful)]))


def _queue_answers(batch: Batch, answers: pl.DataFrame) -> tuple[Cells, Mask]:
    if answers.is_empty():
        return NO_CELLS, np.zeros(0, bool)
    rows = np.flatnonzero(pl.Series(batch.keys).is_in(answers["key"].implode()).to_numpy())
    own = answers.drop_nulls("applies").join(pl.DataFrame({"id": batch.ids.gather(rows), "row": rows}), on="id")
    own = own.select("applies", cell=pl.col("label") * batch.grid.rows + pl.col("row")).sort("cell")
    return own["cell"].to_numpy(), own["applies"].to_numpy()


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
    scores = batch.scores.at(cells).astype(batch.spec.model.dtype)
    scores[(scores == -np.inf) | batch.spec.model.is_yes_no[batch.grid.label_of(cells)]] = np.nan
    return pl.Series(scores, nan_to_null=True)
