"""Shards: the rows of every input whose ids hash alike, without repeats, and matched to the predictions by id."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import polars as pl

from audit.common.arrays import Ints, Mask
from audit.common.hashing import shards_of
from audit.compute.workers import Workers
from audit.dataset.curators import count_by_curator, gather_ballots, still_to_review
from audit.dataset.id_index import IdIndex, row_filter
from audit.dataset.join_stats import JoinStats, JoinTopic
from audit.dataset.storage import ShardStorage
from audit.inputs.cell_stats import Occurrences
from audit.inputs.values import widen
from audit.model.terms import Role


@dataclass(frozen=True)
class LoadedInput:
    """An input whose chunks have been parsed and put in storage."""

    name: str
    chunks: Sequence[ShardStorage]
    has_row_per_label: bool
    unused: frozenset[str] = frozenset()  # columns that turned out not to be labels
    doubles: frozenset[str] = frozenset()  # columns that some chunk holds in double precision

    def load(self, shard: int) -> pl.DataFrame:
        """One shard's rows, from every chunk."""
        frames = [chunk.load(shard).drop(self.unused, strict=False) for chunk in self.chunks]
        frames = [
            frame.with_columns(widen(frame[name]) for name in self.doubles & {*frame.columns}) for frame in frames
        ]
        alike = all(frame.schema == frames[0].schema for frame in frames)
        return pl.concat(frames, how="vertical" if alike else "diagonal_relaxed", rechunk=False)


@dataclass(frozen=True)
class MatchedItems:
    """Scored or unscored items, with the row that each has in each other input, or -1."""

    items: pl.DataFrame  # `id` and `key`
    rows: Mapping[Role, Ints]
    is_scored: bool


@dataclass(frozen=True)
class Shard:
    """One shard's frames, and how their rows match."""

    frames: Mapping[Role, pl.DataFrame]
    scored: MatchedItems
    unscored: MatchedItems  # reviewed items that the predictions lack
    corrections: pl.DataFrame
    ballots: pl.DataFrame  # the truth's rows of the items that several curators reviewed
    join_stats: JoinStats
    live: pl.DataFrame | None = None
    laid_over: pl.DataFrame | None = None


@dataclass(frozen=True)
class Shards:
    """The loaded inputs. Small enough to send to a worker, unless there is one shard, which stays in memory."""

    count: int
    loaded: Mapping[Role, LoadedInput]
    corrections: pl.DataFrame
    live: pl.DataFrame | None = None  # the live tags of the reviewed items
    laid_over: pl.DataFrame | None = None  # the curators' answers among the baseline's tags
    kept: dict[int, Shard] | None = None  # where the only shard stays, if it may be needed for a second pass

    @property
    def names(self) -> dict[Role, str]:
        """Each input's name for messages."""
        return {role: each.name for role, each in self.loaded.items()}

    def match(self, shard: int, workers: Workers) -> Shard:
        """Loads one shard and matches its rows."""

        def own(pairs: pl.DataFrame) -> pl.DataFrame:
            return pairs.filter(shards_of(pairs["key"].to_numpy(), self.count) == shard)

        if self.kept:
            return self.kept[shard]
        matched = _match_shard(self.loaded, shard, own(self.corrections), workers)
        live, laid_over = (None if pairs is None else own(pairs) for pairs in (self.live, self.laid_over))
        matched = replace(matched, live=live, laid_over=laid_over)
        if self.kept is not None:
            self.kept[shard] = matched
        return matched


def _match_shard(loaded: Mapping[Role, LoadedInput], shard: int, corrections: pl.DataFrame, workers: Workers) -> Shard:
    join_stats = JoinStats()
    frames = {role: each.load(shard) for role, each in loaded.items()}
    for role in frames.keys() - {"predictions"}:  # their ids are read by row, which is quick only from one chunk
        frames[role] = frames[role].with_columns(frames[role]["id"].rechunk())
    row_bits = max(frame.height for frame in [*frames.values(), corrections]).bit_length()
    indexes: dict[Role, IdIndex] = {}
    prepare = partial(_one_row_each, frames, loaded, row_bits)
    for role, (frame, index, repeated, conflicting) in zip(loaded, workers.map(prepare, list(loaded)), strict=True):
        frames[role] = frame
        indexes[role] = index
        join_stats.note(role, JoinTopic.REPEATED, Occurrences.of(repeated))
        join_stats.note(role, JoinTopic.CONFLICTING, Occurrences.of(conflicting))

    ballots = pl.DataFrame()
    if "truth" in frames:
        _note_progress(join_stats, frames)
        if "curator" in frames["truth"].columns and len(indexes["truth"].crowded):
            items, ballots, conflicting = gather_ballots(frames["truth"])
            frames["truth"] = items
            indexes["truth"] = IdIndex(items.rechunk(), row_bits)
            join_stats.note("truth", JoinTopic.DESCRIBED_TWICE, Occurrences.of(conflicting))

    predictions = frames["predictions"]
    rows: dict[Role, Ints] = {
        role: index.rows_of(indexes["predictions"], workers) for role, index in indexes.items() if role != "predictions"
    }
    join_stats.note("predictions", JoinTopic.ITEMS, Occurrences(predictions.height))
    strays = {
        role: _note_overlap(join_stats, role, frames[role], predictions["id"], found) for role, found in rows.items()
    }

    items = predictions.select("id", "key").clear()
    if "truth" in frames:
        items = frames["truth"].select("id", "key").filter(strays["truth"])
    index = IdIndex(items, row_bits)
    unscored = MatchedItems(items, {role: indexes[role].rows_of(index, workers) for role in rows}, is_scored=False)
    if "truth" in frames:
        fixed = IdIndex(corrections, row_bits)
        scored = indexes["predictions"].rows_of(fixed, workers)
        listed = indexes["truth"].rows_of(fixed, workers)
        counts = _check_corrections(corrections, frames["truth"], scored, listed, join_stats)
        corrections = corrections.with_columns(scored=scored, unscored=index.rows_of(fixed, workers)).filter(counts)
    # The predictions are read in order. The others are read by row, which is quick only from one chunk.
    frames |= {role: frames[role].drop("id", "key").rechunk() for role in rows}
    matched = MatchedItems(predictions.select("id", "key"), rows, is_scored=True)
    return Shard(frames, matched, unscored, corrections, ballots, join_stats)


def _one_row_each(
    frames: Mapping[Role, pl.DataFrame], loaded: Mapping[Role, LoadedInput], row_bits: int, role: Role
) -> tuple[pl.DataFrame, IdIndex, pl.Series, pl.Series]:
    """The frame and its index, with the ids that were repeated exactly and those that were repeated otherwise.

    A truth keeps a row for each of an item's curators.
    """
    frame = frames[role]
    owner = pl.struct("id", "curator") if "curator" in frame.columns else pl.col("id")
    frame = frame.with_columns(pl.col("curator").fill_null("")) if "curator" in frame.columns else frame
    frame = _group_by_item(frame) if loaded[role].has_row_per_label else frame
    index = IdIndex(frame, row_bits)
    suspects = frame.filter(row_filter(index.crowded, frame.height)).with_columns(row=index.crowded)
    suspects = suspects.filter(owner.is_duplicated())
    if not suspects.height:
        return frame, index, suspects["id"], suspects["id"]
    if "names" in frame.columns and "values" not in frame.columns:
        suspects = suspects.with_columns(pl.col("names").list.unique().list.sort())
    versions = suspects.drop("row", "place", strict=False).unique()
    keep = np.ones(frame.height, bool)
    keep[suspects.filter(~owner.is_first_distinct())["row"].to_numpy()] = False
    frame = frame.filter(keep)
    repeated, conflicting = (
        versions.filter(each)["id"].unique() for each in (owner.is_unique(), owner.is_duplicated())
    )
    return frame, IdIndex(frame, row_bits), repeated, conflicting


def _group_by_item(long: pl.DataFrame) -> pl.DataFrame:
    """An item whose rows disagree on its title or weight stays several rows, and so is reported as a conflict."""
    gathered = {
        "names": pl.col("names"),
        "values": pl.col("values"),
        "reviewed": pl.col("reviewed").any(),
        "place": pl.col("place").first(),
    }
    items = long.group_by([name for name in long.columns if name not in gathered], maintain_order=True)
    return items.agg(how for name, how in gathered.items() if name in long.columns)


def _note_overlap(join_stats: JoinStats, role: Role, frame: pl.DataFrame, scored: pl.Series, found: Ints) -> pl.Series:
    """Returns a filter for the rows of `frame` that count and have no prediction."""
    counts = frame["reviewed"].to_numpy() if "reviewed" in frame.columns else np.ones(frame.height, bool)
    is_found = found >= 0
    matches = int(np.count_nonzero(is_found))
    is_stray = np.zeros(frame.height, bool)
    if matches < frame.height:
        is_stray |= counts
        is_stray[found[is_found]] = False
    strays = pl.Series(is_stray)
    join_stats.note(role, JoinTopic.ITEMS, Occurrences(int(counts.sum())))
    join_stats.note(role, JoinTopic.UNSCORED, Occurrences.of(frame["id"].filter(strays)))
    lacking = Occurrences(len(found) - matches)
    if 2 * matches < min(frame.height, len(found)):  # only then does a message need examples, which are slow to find
        lacking = Occurrences.of(scored.filter(pl.Series(~is_found)))
    join_stats.note(role, JoinTopic.LACKING, lacking)
    return strays


def _note_progress(join_stats: JoinStats, frames: Mapping[Role, pl.DataFrame]) -> None:
    waiting = still_to_review(frames["truth"], frames.get("design"))
    join_stats.curators += count_by_curator(frames["truth"], waiting)
    join_stats.note("truth", JoinTopic.UNFINISHED, Occurrences.of(waiting["id"].unique()))
    join_stats.note("truth", JoinTopic.DELETED, Occurrences.of(waiting.filter("is_deleted")["id"].unique()))
    join_stats.note("design", JoinTopic.OTHER_WEIGHT, Occurrences.of(_reweighted(frames).unique()))


def _reweighted(frames: Mapping[Role, pl.DataFrame]) -> pl.Series:
    """Sampled items whose weight is not the design's, give or take a spreadsheet's rounding."""
    if "design" not in frames:
        return frames["truth"]["id"].clear()
    both = frames["truth"].select("id", "weight").join(frames["design"], on="id")
    return both.filter((pl.col("weight") / pl.col("design_weight") - 1).abs() > 0.01)["id"]


def _check_corrections(
    corrections: pl.DataFrame, truth: pl.DataFrame, scored: Ints, listed: Ints, join_stats: JoinStats
) -> Mask:
    """Notes the corrections of unknown items, given their rows in both inputs. Returns those that can count."""
    is_reviewed = listed >= 0
    if "reviewed" in truth.columns:
        is_reviewed[is_reviewed] = truth["reviewed"].to_numpy()[listed[is_reviewed]]
    is_unknown = (scored < 0) & (listed < 0)
    is_unsampled = ~is_unknown & ~is_reviewed & ("weight" in truth.columns)
    for topic, mask in ((JoinTopic.UNKNOWN_CORRECTION, is_unknown), (JoinTopic.UNSAMPLED_CORRECTION, is_unsampled)):
        # Nobody can take an outdated row out of the ledger, so only files are at fault.
        faulty = corrections.filter(mask).drop_nulls("file").unique("id", maintain_order=True)
        if faulty.height:
            join_stats.note(
                "truth", topic, Occurrences(faulty.height, faulty["file"][0], Occurrences.of(faulty["id"]).ids)
            )
    return ~is_unsampled
