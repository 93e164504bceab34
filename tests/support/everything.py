"""An audit that uses every feature, for showing that the way in which work is split changes no figure."""

import numpy as np
import polars as pl

from tests.support.reports import assert_close, figures
from tests.support.tables import as_lists, as_long, as_records, synthetic, table

SCORED = 3000


def everything(project, layout="wide", is_weighted=False, **compute):
    """A config that uses every feature."""
    (scores, truth), (deployed, _) = synthetic(SCORED, digits=3), synthetic(SCORED, digits=3, model=1)
    keys = {}
    if layout == "list":
        scores, deployed = (as_records(as_long(each).filter(pl.col("value") > 0.2)) for each in (scores, deployed))
        truth, keys = as_lists(truth), {"tags": "tags"}
    truth = table(truth).with_columns(
        site=pl.int_range(SCORED) % 4, title="About " + pl.col("id"), family=pl.int_range(SCORED) // 3
    )
    if is_weighted:
        truth = truth.with_columns(sample_weight=np.random.default_rng(0).uniform(1, 9, SCORED))
    scores = table(scores).tail(-20)
    fixes = project.file("fixes.csv", "id,label,label_applies\nitem-40,label 1,yes\nitem-3,label 0,yes\n")
    return project.config(
        pl.concat([scores, scores.head(5)]),
        truth.head(2400).reverse(),
        table(deployed).head(2900),
        predictions=keys,
        truth=keys | {"unscored": "missed", "corrections": str(fixes)},
        items={"slices": ["site"], "title": "title", "group": "family"},
        minimums={"precision": 0.8, "recall": 0.8, "slices": {"recall": 0.8}},
        costs={"miss": 3},
        compute={"scratch": str(project.folder / "scratch")} | compute,
    )


def assert_same(found, expected):
    assert found[1].equals(expected[1])
    assert found[0].warnings == expected[0].warnings
    if found[0].items.represented:
        assert_close(figures(found[0]), figures(expected[0]))
    else:
        assert figures(found[0]) == figures(expected[0])
