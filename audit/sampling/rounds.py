"""The design of a sample's next round. docs/statistics.md has the method."""

from dataclasses import replace

import numpy as np
import polars as pl

from audit.common.arrays import Floats, Mask
from audit.common.names import Aliases
from audit.model.plan import RoundPlan
from audit.sampling.aims import Aims
from audit.sampling.design import Design, greatest_interest, priorities_of, refuse_unknown_rows
from audit.sampling.drawing import sized_design
from audit.sampling.earlier import EarlierSample
from audit.sampling.sheet import Stationery
from audit.stats.forecast import BY_RANK
from audit.stats.rounds import FIRST_ROUND, Dials


def first_round(stationery: Stationery, seed: int) -> Design:
    """The sample that --size would draw, with its plan."""
    design = sized_design(stationery, None, FIRST_ROUND, seed)
    return replace(design, plan=plan_behind(design, stationery))


def plan_behind(design: Design, stationery: Stationery) -> RoundPlan:
    """A design's plan, or else the one that would give about the same chances."""
    if design.plan:
        return design.plan
    uncertain = design.items.filter(pl.col("weight") > 1)
    if not uncertain.height:
        return RoundPlan(round=1, floor=1, first=1, dials={})
    scale = float(np.median(1 / (uncertain["weight"] * uncertain["share"]).to_numpy()))
    corpus = stationery.items.height
    interest = greatest_interest(stationery.interests, np.ones(len(stationery.labels)), corpus).sum()
    return RoundPlan(
        round=1, floor=(1 - BY_RANK) * scale / design.items.height, first=BY_RANK * scale / interest / corpus, dials={}
    )


def next_round(earlier: EarlierSample, stationery: Stationery, aims: Aims) -> Design:
    """Turns up the dials that it is aimed at until that adds an item. New items get the present rates."""
    aimed, on_recall = aims
    assert earlier.design is not None
    plan = plan_behind(earlier.design, stationery)
    dials = Dials.of(plan, stationery.labels, Aliases(stationery.config.aliases))
    design = _drawn_again(earlier, stationery, dials, np.zeros_like(aimed))
    if not aimed.any():
        return replace(design, plan=plan)
    size = design.items["chosen"].sum()
    while design.items["chosen"].sum() == size < design.items.height:
        dials = dials.after(aimed.astype(np.int64), on_recall)
        design = _drawn_again(earlier, stationery, dials, aimed)
    turned = {
        label: dial for label, dial in zip(stationery.labels, dials.labels.tolist(), strict=True) if dial != plan.first
    }
    return replace(design, plan=RoundPlan(round=plan.round + 1, floor=dials.floor, first=plan.first, dials=turned))


def _drawn_again(earlier: EarlierSample, stationery: Stationery, dials: Dials, aimed: Mask) -> Design:
    """Each item keeps its random number, and its chance never falls, so that a round only adds items."""
    assert earlier.design is not None
    today = stationery.items.select(
        "id",
        if_new=_chances(stationery, dials, dials.labels),
        if_old=_chances(stationery, dials, dials.labels * aimed) * aimed.any(),
    )
    before = earlier.design.items.select("id", was_chosen="chosen", before=1 / pl.col("weight"))
    items = today.join(before, on="id", how="full", coalesce=True, maintain_order="left_right")
    is_listed = pl.col("id").is_in(earlier.listed.implode())
    items = items.filter(pl.col("if_new").is_not_null() | is_listed)
    refuse_unknown_rows(earlier.path.name, earlier.listed, items["id"])
    chance = pl.when(pl.col("before").is_null()).then("if_new").otherwise(pl.max_horizontal("before", "if_old"))
    chances = items.select(chance).to_series().to_numpy()
    seed = earlier.design.seed
    is_drawn = pl.Series(priorities_of(items["id"], chances, seed) < 1 - 1e-12)  # the first not drawn lies at just 1
    chosen = is_drawn | items["was_chosen"].fill_null(False)
    return Design(items.select("id", share=chances / chances.sum(), weight=1 / chances, chosen=chosen), seed)


def _chances(stationery: Stationery, dials: Dials, of_labels: Floats) -> Floats:
    corpus = stationery.items.height
    return (dials.floor + greatest_interest(stationery.interests, of_labels * corpus, corpus)).clip(max=1)
