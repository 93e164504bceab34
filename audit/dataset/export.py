"""All that people have answered, wherever they did, as one table."""

import re
import uuid
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl

from audit.answers.files import AnswerFiles, locate_answers
from audit.common.errors import AuditError, Problems
from audit.common.wording import quoted
from audit.compute.workspace import Workspace
from audit.dataset.batch import Batch
from audit.dataset.cells import is_in, union
from audit.dataset.join_stats import JoinStats
from audit.dataset.load import Dataset
from audit.dataset.near_ids import join_problems
from audit.dataset.passes import map_batches
from audit.inputs.ids import split_key
from audit.inputs.parsing import parse_chunk

EXPORTED_TABLE = re.compile(rb'label_audit_export|\A[^\n]*(,label,applies,source,in_truth|"in_truth":\w+\})\r?\n')
_OWN_COLUMNS = ["label", "applies", "source", "in_truth"]


class Answered(NamedTuple):
    """All answers, and which items they are about."""

    pairs: pl.LazyFrame  # a row for each that is settled
    held_out: pl.LazyFrame  # the `id` of each item that judges models, or shares a group with one that does


def gather_answers(dataset: Dataset, workspace: Workspace) -> Answered:
    """Reads them wherever they are. A correction replaces the truth's answer, and a queue's answer replaces both."""
    config = dataset.config
    labels = dataset.spec.labels
    if clashing := quoted(name for name in dataset.id_types if name in _OWN_COLUMNS):
        raise AuditError(f"The table of answers needs the column {clashing} for itself. Rename that id column.")
    on_file = AnswerFiles.read(locate_answers(config), config, labels, workspace)
    queue = on_file.poll("queue", labels, dataset.ledger.answers)
    files = _write_batches(dataset, workspace)
    items = pl.scan_ipc([file.with_suffix(".items") for file in files], glob=False)
    items = pl.concat([items, *_catalogued_groups(dataset)])
    judges = items.filter("judges")
    related = items.join(judges.select("group").drop_nulls().unique(), on="group", how="semi")
    in_truth = pl.concat([judges, related]).select("id").unique()

    # The truth has taken in the corrections, but for those on items that it no longer has.
    corrections = _settled(dataset.shards.corrections, "correction").join(judges, on="id", how="anti")
    pairs = pl.concat([pl.scan_ipc(files, glob=False), corrections])
    answers = _settled(queue.settled(), "queue")
    pairs = pl.concat([pairs.join(answers, on=["id", "label"], how="anti"), answers])
    pairs = pairs.join(in_truth.with_columns(in_truth=True), on="id", how="left").sort("id", "label")
    names = pl.col("label").replace_strict(dict(enumerate(labels.with_finer.names)), return_dtype=pl.String)
    return Answered(pairs.with_columns(names, pl.col("in_truth").fill_null(False)), in_truth.sort("id"))


def with_id_columns(pairs: pl.DataFrame, dataset: Dataset) -> pl.DataFrame:
    """The table with the predictions' own id columns."""
    columns = split_key(pairs["id"], len(dataset.id_types))
    typed = zip(columns, dataset.id_types.items(), strict=True)
    ids = [_as_typed(column, dtype).alias(name) for column, (name, dtype) in typed]
    return pl.DataFrame([*ids, *(pairs[name] for name in _OWN_COLUMNS if name in pairs.columns)])


def _catalogued_groups(dataset: Dataset) -> Iterator[pl.LazyFrame]:
    """The catalogue may have members of a group that were never scored."""
    if "items" in dataset.spec.providers.get("group", ()):
        catalogue = dataset.reopen()["items"]
        for chunk in (chunk for chunk in catalogue.chunks if "group" in chunk.columns.named):
            frame, _ = parse_chunk(chunk, catalogue.options)
            yield frame.lazy().select("id", judges=False, group="group")


def _as_typed(ids: pl.Series, dtype: pl.DataType) -> pl.Series:
    """An id that the predictions lack may not fit their type."""
    typed = ids.cast(dtype, strict=False)
    return typed if typed.cast(pl.String).equals(ids) else ids


def _settled(votes: pl.DataFrame, source: str) -> pl.LazyFrame:
    return votes.lazy().drop_nulls("applies").select("id", "label", "applies", source=pl.lit(source))


def _write_batches(dataset: Dataset, workspace: Workspace) -> list[Path]:
    work = partial(_write_batch, workspace.scratch)
    shards = list(map_batches(dataset, "Gathering", work, partial(sum, start=[]), workspace))
    batches = [batch for _, own in shards for batch in own or ()]
    join_stats = JoinStats.merge([found for found, _ in (*shards, *batches)])
    Problems(join_problems(dataset.config, dataset.shards.names, join_stats, dataset.reopen)).raise_any()
    return [file for _, file in batches]


def _write_batch(scratch: Path, batch: Batch) -> list[tuple[JoinStats, Path]]:
    """Writes the batch's answered pairs, and beside them its items that judge models or have a group."""
    grid = batch.grid
    answers = batch.answers
    listed = np.flatnonzero(batch.is_listed & answers.complete)
    cells = union(grid.join([listed] * grid.labels), answers.piecemeal, batch.family.audited(batch.corrected))
    cells = cells[answers.knows(cells)]
    pairs = {
        "id": batch.ids.gather(grid.row_of(cells)),
        "label": grid.label_of(cells),
        "applies": is_in(cells, answers.yes),
        "source": pl.Series(["truth", "correction"]).gather(is_in(cells, batch.corrected).astype(np.int64)),
    }
    path = scratch / f"{uuid.uuid4().hex}.pairs"
    pl.DataFrame(pairs).write_ipc(path, compat_level=pl.CompatLevel.oldest())
    judges = batch.is_listed | batch.is_drawn | (answers.known_per_row > 0)
    items = pl.DataFrame({"id": batch.ids, "judges": judges, "group": batch.attribute("group", np.arange(grid.rows))})
    items = items.filter(pl.col("judges") | pl.col("group").is_not_null())
    items.write_ipc(path.with_suffix(".items"), compat_level=pl.CompatLevel.oldest())
    return [(batch.join_stats, path)]
