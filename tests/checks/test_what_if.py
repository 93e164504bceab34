"""What the advice and the slider say of another cut-off is what an audit at that cut-off finds."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from tests.support.tables import as_long, synthetic, table

ITEMS = 900


def inputs_with(project, features):
    random = np.random.default_rng(1)
    scores, truth = map(table, synthetic(ITEMS, 2, digits=4, noise=1))
    wide = scores
    deployed = table(synthetic(ITEMS, 2, digits=4, noise=0.9, model=1)[0]) if "baseline" in features else None
    minimums, items = {"precision": 0.85, "recall": 0.8}, {}
    sections = {"minimums": minimums, "items": items, "decision": {"cutoff": 0.95}}
    if "baseline" in features:
        deployed, sections["baseline"] = deployed[:: 1 + ("half" in features)], {"cutoff": 0.5}
    if "confidence" in features:
        minimums["confidence"] = 0.9
    if "slices" in features:
        truth = truth.with_columns(site=random.choice(list("abc"), ITEMS, p=[0.6, 0.3, 0.1]))
        items["slices"], minimums["slices"] = ["site"], {"precision": 0.85, "recall": 0.8}
    if "groups" in features:
        truth, items["group"] = truth.with_columns(family=random.integers(0, 250, ITEMS)), "family"
    if "weights" in features:
        truth = truth.with_columns(sample_weight=random.uniform(1, 4, ITEMS))
    if "strict" in features:
        scores, sections["decision"]["rule"] = scores.cast({pl.Float64: pl.Float32}), ">"
    if "long" in features:
        scores, sections["predictions"] = as_long(scores), {"label": "label", "value": "value"}
        sections["compute"] = {"shards": 3}
    truth = truth.filter(np.arange(ITEMS) % 9 > 1)
    if "estimate" in features:
        minimums["confidence"] = False
    if "corrections" in features:
        is_mistake = truth["label 0"] != (wide.join(truth, on="id", how="semi", maintain_order="left")["label 0"] > 0.5)
        fixes = truth.filter(is_mistake).select("id", label=pl.lit("label 0"), label_applies=~pl.col("label 0"))
        sections["truth"] = {"corrections": str(project.file("fixes", fixes))}
    return (scores, truth, deployed), sections


@pytest.mark.parametrize(
    "features",
    [
        "",
        "confidence strict",
        "slices long",
        "baseline",
        "baseline half weights",
        "groups confidence slices",
        "groups baseline",
        "weights confidence",
        "estimate",
        "corrections",
        "corrections slices long",
        "corrections baseline groups weights",
    ],
)
def test_the_advised_cutoff_and_each_tick_hold(project, features):
    project.sizes = replace(project.sizes, batch_rows=400)
    inputs, sections = inputs_with(project, features)
    label = project.report(*inputs, **sections).labels[0]

    def audited_at(cutoff):
        decision = sections["decision"] | {"cutoffs": {label.label: cutoff}}
        return project.report(*inputs, **sections | {"decision": decision}).labels[0]

    moved, promised = audited_at(label.advice.cutoff), label.trade_off[-1]
    assert (moved.status, moved.tp, moved.fp, moved.tagged) == ("pass", promised.tp, promised.fp, promised.tagged)
    assert len(repr(label.advice.cutoff)) <= 4
    curve = label.curve
    ticked = [at for at, obstacle in enumerate(curve.blocked_by) if obstacle is None]
    assert [audited_at(curve.cutoff[at]).status for at in (ticked[0], ticked[-1])] == ["pass"] * 2
    for at in {ticked[0] - 1, ticked[-1] + 1} - {len(curve.cutoff)}:
        if curve.blocked_by[at] != "baseline":  # which is judged with caution, as it depends on the averages
            assert audited_at(curve.cutoff[at]).status != "pass"
    assert (len(ticked) < sum(curve.meets_minimums)) == (features != "estimate")


def test_no_stop_is_ticked_on_a_biased_truth(project):
    scores, truth = map(table, synthetic(3000, 1, noise=0.8))
    label = project.report(scores, truth.filter("label 0"), minimums={"recall": 0.85}).labels[0]
    assert set(label.curve.blocked_by) == {"minimum", "truth"}
    assert not any(option.certified for option in label.trade_off)
