"""A truth with a row for each curator: one row for each item, the ballots of those with several, and what is undone."""

from collections import Counter
from typing import NamedTuple

import polars as pl

_WEIGHT_TOLERANCE = 0.01  # a spreadsheet may round one copy


class Gathered(NamedTuple):
    """The truth's rows, by item."""

    items: pl.DataFrame  # each item's first reviewed row, or else its first
    ballots: pl.DataFrame  # all reviewed rows of the items that have several, with the `row` that each has in `items`
    conflicting: pl.Series  # the ids whose rows differ in what describes the item


def gather_ballots(frame: pl.DataFrame) -> Gathered:
    """Gathers the rows of each item. No curator may have two of them."""
    described = [
        name for name in frame.columns if name.partition(" ")[0] in ("title", "link", "shown", "slice", "group")
    ]
    is_shared = frame["id"].is_duplicated()
    shared = frame.filter(is_shared)
    differs = [pl.col(name).drop_nulls().n_unique() > 1 for name in described if name.startswith(("slice", "group"))]
    if "weight" in frame.columns:
        differs.append(pl.max("weight") / pl.min("weight") > 1 + _WEIGHT_TOLERANCE)
    conflicting = shared.group_by("id").agg(odd=pl.any_horizontal(False, *differs)).filter("odd")["id"]

    if "reviewed" in frame.columns:
        shared = shared.sort("reviewed", descending=True, maintain_order=True)
    firsts = shared.with_columns(pl.col(described).drop_nulls().first().over("id")).filter(
        pl.col("id").is_first_distinct()
    )
    ballots = _reviewed(shared).filter(pl.col("id").is_duplicated()).drop("key", *described)
    ballots = ballots.join(firsts.select("id").with_row_index("row"), on="id", maintain_order="left").drop("id")
    return Gathered(pl.concat([firsts, frame.filter(~is_shared)]), ballots, conflicting)


def still_to_review(truth: pl.DataFrame, design: pl.DataFrame | None) -> pl.DataFrame:
    """The `id` and `curator` of a sample's rows that are not marked as reviewed, or `is_deleted`.

    Anyone may review an item in the place of the curator to whom it is assigned.
    """
    truth = _marks(truth if "weight" in truth.columns else truth.clear())
    rows, done = (each.select("id", "curator") for each in (truth, _reviewed(truth)))
    waiting = rows.join(done, on=["id", "curator"], how="anti").with_columns(is_deleted=False)
    if design is None:
        return waiting
    assigned = pl.col("assigned").str.split(",") if "assigned" in design.columns else pl.lit([""])
    due = design.filter("chosen").select("id", curator=assigned).with_columns(needed=pl.col("curator").list.len())
    reviews = done.group_by("id").len("reviews")
    due = due.join(reviews, on="id", how="left")
    due = due.filter(pl.col("reviews").fill_null(0) < pl.col("needed"))
    pairs = due.select("id", "curator").explode("curator", empty_as_null=False)
    gone = pairs.join(rows, on=["id", "curator"], how="anti")
    if "assigned" not in design.columns:
        gone = gone.join(waiting, on="id", how="anti")
    return pl.concat([waiting, gone.with_columns(is_deleted=True)])


def count_by_curator(truth: pl.DataFrame, waiting: pl.DataFrame) -> Counter[tuple[str, str]]:
    """How many "rows" each curator has, how many they have "reviewed", and how many items are "waiting" for them."""
    if "curator" not in truth.columns and not waiting.height:
        return Counter()
    rows = _marks(truth)
    frames = {"rows": rows, "reviewed": _reviewed(rows), "waiting": waiting}
    counts = ((kind, frame["curator"].value_counts()) for kind, frame in frames.items())
    return Counter({(curator, kind): times for kind, each in counts for curator, times in each.iter_rows()})


def _marks(truth: pl.DataFrame) -> pl.DataFrame:
    curator = pl.col("curator") if "curator" in truth.columns else pl.lit("")
    return truth.select("id", "^reviewed$", curator=curator)


def _reviewed(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter("reviewed") if "reviewed" in rows.columns else rows
