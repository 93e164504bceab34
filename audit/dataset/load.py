"""The load step: reads every input once, checks it, and leaves it ready to be counted shard by shard."""

import math
import operator
from collections import defaultdict
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from audit.answers.files import AnswerFiles, answers_in_the_truth, locate_corrections
from audit.answers.ledger import Ledger
from audit.answers.overlay import SampleOverlay
from audit.answers.votes import NO_VOTES, Pair
from audit.common.errors import Problems
from audit.common.names import Names
from audit.common.redaction import redact
from audit.common.sizes import Sizes
from audit.compute.workers import SerialWorkers, Workers
from audit.compute.workspace import Workspace
from audit.config.schema import Config
from audit.dataset.digests import combine_digests, digest_rows
from audit.dataset.join_stats import JoinStats
from audit.dataset.live import answers_among, live_tags_on
from audit.dataset.near_ids import join_problems
from audit.dataset.shards import LoadedInput, Shards
from audit.dataset.storage import MemoryStorage, ShardStorage, partition
from audit.inputs.cell_stats import CellStats
from audit.inputs.chunks import Chunk
from audit.inputs.labels import ParsedInput, choose_labels
from audit.inputs.notices import unread_answers
from audit.inputs.opening import Inputs, encoding_notices, open_inputs
from audit.inputs.options import ParseOptions
from audit.inputs.parents import with_parents
from audit.inputs.parsing import parse_chunk
from audit.inputs.semantics import PredictionSemantics
from audit.inputs.sources import Input
from audit.inputs.spec import AuditSpec, make_spec
from audit.model.corpus import CorpusRecord
from audit.model.plan import RoundPlan
from audit.model.records import NO_BASELINE, BaselineChoice, PublicationEvent, StoredBaseline
from audit.model.report import InputFile, Items
from audit.model.terms import Role
from audit.readers.file import File, explaining_errors
from audit.readers.opened import digest_input

_BYTES_PER_ID = 40
_DIGEST_JOBS = 64  # a job for each of thousands of small files would cost more than their digests


@dataclass(frozen=True)
class Dataset:
    """Every input of an audit, read and checked, and waiting in shards to be counted."""

    config: Config
    spec: AuditSpec
    shards: Shards
    inputs: list[InputFile]
    is_weighted: bool
    baseline: BaselineChoice
    id_types: dict[str, pl.DataType]  # by the predictions' id column: its own where that is an integer, and else text
    ledger: Ledger
    reopen: Callable[[], Inputs]  # to explain a problem, as the shards no longer have every id
    live: StoredBaseline | None  # the live tags, where they can be measured
    plan: RoundPlan | None  # of a sample that grows in rounds
    unasked: list[Pair]  # reviewed items, each with a label that came later
    publication: PublicationEvent | None = None  # the live one
    record: CorpusRecord | None = None  # of the corpus as it was; a design comes first
    first_items: Callable[[], Items | None] = lambda: None  # of the first stored run with the same truth

    @property
    def has_design(self) -> bool:
        return "design" in self.shards.loaded

    @property
    def auto_labels(self) -> list[int]:
        """Those whose cut-off each run chooses."""
        scored = np.flatnonzero(~self.spec.model.is_yes_no).tolist() if self.config.decision.is_auto else []
        return [at for at in scored if at not in self.spec.own_cutoffs]

    def at_cutoffs(self, chosen: Mapping[str, float | None]) -> "Dataset":
        """The same with other cut-offs for some labels."""
        model = self.spec.model
        pairs = zip(map(chosen.get, self.spec.labels.names), model.cutoffs.tolist(), strict=True)
        cutoffs = np.array([own if new is None else new for new, own in pairs], np.float64)
        return replace(self, spec=replace(self.spec, model=replace(model, cutoffs=cutoffs)))

    @property
    def prediction_rows(self) -> int:
        return sum(file.rows for file in self.inputs if file.role == "predictions")


def load_dataset(
    config: Config,
    workspace: Workspace,
    tables: Mapping[str, object] | None = None,
    baseline: BaselineChoice = NO_BASELINE,
    with_truth: bool = True,
    live: StoredBaseline | None = None,
) -> Dataset:
    """Reads the inputs, of which `tables` holds those in memory by role. Raises one error with all their problems."""
    ledger = Ledger.of(config) if with_truth else Ledger(None)
    overlay = SampleOverlay(ledger.answers, config)
    reopen = partial(open_inputs, config, workspace, tables or {}, baseline.stored, overlay if with_truth else None)
    inputs = reopen()
    count = _shard_count(config, inputs, workspace.workers, workspace.sizes)
    sides, loaded, files = _parse_inputs(inputs, count, workspace)
    if with_truth and overlay.note_new_labels(_labels_to_ask(config, sides, overlay)):
        inputs["truth"] = reopen()["truth"]
        new_sides, new_loaded, new_files = _parse_inputs({"truth": inputs["truth"]}, count, workspace)
        sides |= new_sides
        loaded |= new_loaded
        again = {file.path: file for file in new_files}
        files = [again.get(file.path, file) if file.role == "truth" else file for file in files]
    shards = Shards(count, loaded, NO_VOTES)

    problems = Problems(problem for side in sides.values() for problem in side.cell_stats.problems())
    with problems.gathering():
        spec = make_spec(config, sides, baseline.stored, problems)
        if with_truth:
            corrections = AnswerFiles.read(locate_corrections(config), config, spec.labels.with_finer, workspace)
            poll = corrections.poll("correction", spec.labels.with_finer, overlay.corrections())
            shards = replace(shards, corrections=poll.settled())
            files += corrections.files + ledger.as_input()
            spec.notices.extend(corrections.notices)
            spec.unread_answers.extend(unread_answers(None, corrections.notices))
            problems += [*answers_in_the_truth(config, files), *overlay.problems()]
    if problems:
        # Counting would report faults in the ids. It will not happen, so they join this message.
        join_stats = JoinStats.merge(workspace.map("Matching ids", partial(_join_stats_of, shards), range(count)))
        problems += join_problems(config, shards.names, join_stats, reopen)
        problems.raise_any(after=[notice.message for notice in encoding_notices(config, inputs)])

    for role, semantics in spec.semantics.items():
        unused = frozenset(map(str, range(len(inputs[role].options.slots)))) - semantics.positions.keys()
        doubles = semantics.doubles if isinstance(semantics, PredictionSemantics) else frozenset()
        loaded[role] = replace(loaded[role], unused=unused, doubles=doubles)
    shards = replace(shards, laid_over=answers_among(baseline.stored, spec.labels, workspace.scratch))
    if live:
        is_whole = config.truth.unlisted == "negative"
        shards = replace(shards, live=live_tags_on(inputs["truth"], is_whole, live, spec.labels, workspace.scratch))
    is_weighted = "truth" in inputs and inputs["truth"].has("weight")
    is_passed_again = config.decision.is_auto or spec.searched
    return Dataset(
        config,
        spec,
        replace(shards, loaded=loaded, kept={} if count == 1 and is_passed_again else None),
        files,
        is_weighted,
        baseline,
        _id_types(inputs["predictions"]),
        ledger,
        reopen,
        live,
        overlay.plan,
        overlay.unasked,
    )


def _labels_to_ask(config: Config, sides: Mapping[Role, ParsedInput], overlay: SampleOverlay) -> list[str]:
    """The audit's labels. Where the model has lost a column, one that the sample has never seen may be its new name."""
    model = sides["predictions"]
    both = [model, sides["truth"]]
    labels = with_parents(choose_labels(config, both, Problems()), config, both).asked
    known = Names(model.names)
    parents = Names(config.parents)
    may_be_renamed = model.is_dense and not all(label in known or label in parents for label in labels)
    return list(filter(overlay.has_seen, labels)) if may_be_renamed else labels


def _id_types(predictions: Input) -> dict[str, pl.DataType]:
    id_types: dict[str, pl.DataType] = {}
    for place, name in enumerate(predictions.options.key):
        first, *others = {chunk.table.dtypes[chunk.columns.key[place]] for chunk in predictions.chunks}
        id_types[name] = first if first.is_integer() and not others else pl.String()
    return id_types or {"id": pl.Int64()}  # the row's number


def _join_stats_of(shards: Shards, shard: int) -> JoinStats:
    return shards.match(shard, SerialWorkers()).join_stats


def _shard_count(config: Config, inputs: Inputs, workers: Workers, sizes: Sizes) -> int:
    size = sum(each.rows * _bytes_per_row(each) for each in inputs.values())
    needed = math.ceil(size / sizes.shard_bytes)
    if workers.share_memory:
        return config.compute.shards or (1 if size <= sizes.in_memory_bytes else needed)
    return max(2, config.compute.shards or max(needed, workers.count))


def _bytes_per_row(each: Input) -> float:
    chunk = each.chunks[0]
    dtypes = [chunk.table.dtypes[at] for at in chunk.columns.of_labels]
    size: float = sum(1 if each.role == "truth" else 4 if dtype == pl.Float32 else 8 for dtype in dtypes)
    if chunk.columns.named:
        with explaining_errors(chunk.file):
            sample = chunk.table.read(chunk.columns.named.values(), rows=1000).values()
        size += sum(2 * column.estimated_size() / len(column) for column in sample)
    return (_BYTES_PER_ID + size) * (2 if each.layout.has_row_per_label else 1)  # those rows are regrouped by item


def _parse_inputs(
    inputs: Inputs, shards: int, workspace: Workspace
) -> tuple[dict[Role, ParsedInput], dict[Role, LoadedInput], list[InputFile]]:
    on_disk = list({file: None for each in inputs.values() for file in each.opened.files if file.stamp})
    step = max(1, len(on_disk) // _DIGEST_JOBS)
    jobs: list[Callable[[], Any]] = [
        partial(_digest_each, on_disk[at : at + step]) for at in range(0, len(on_disk), step)
    ]
    digest_jobs = len(jobs)
    for each in inputs.values():
        jobs += [partial(_read_and_keep, each.options, chunk, shards, workspace.scratch) for chunk in each.chunks]
    results = iter(list(workspace.map("Reading", operator.call, jobs)))
    digests = dict(zip(on_disk, chain.from_iterable(islice(results, digest_jobs)), strict=True))

    sides = {}
    loaded = {}
    files = []
    for role, each in inputs.items():
        each.opened.refuse_if_changed()
        cell_stats = CellStats()
        storage = []
        row_digests = defaultdict(list)
        for chunk in each.chunks:
            kept, found, digest = next(results)
            storage.append(kept)
            cell_stats.absorb(found)
            row_digests[chunk.file].append(digest)
        sides[role] = ParsedInput(each, cell_stats)
        loaded[role] = LoadedInput(each.name, storage, each.layout.has_row_per_label)
        for file, rows in each.opened.rows_by_file().items():
            digest = digests.get(file) or combine_digests(row_digests[file])
            files.append(InputFile(role=role, path=redact(file.location), sha256=digest, rows=rows))
    return sides, loaded, files


def _digest_each(files: list[File]) -> list[str]:
    return list(map(digest_input, files))


def _read_and_keep(
    options: ParseOptions, chunk: Chunk, shards: int, scratch: Path
) -> tuple[ShardStorage, CellStats, str]:
    frame, cell_stats = parse_chunk(chunk, options)
    digest = "" if chunk.file.stamp else digest_rows(frame, chunk.table.header)
    if shards == 1:
        return MemoryStorage(frame), cell_stats, digest
    if options.section == "predictions":  # shards would lose the order of its rows
        frame = frame.with_columns(place=chunk.rows_before + pl.int_range(pl.len()))
    return partition(frame, shards, scratch), cell_stats, digest
