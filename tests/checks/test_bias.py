import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest

from audit.stats.bias import chance_of_fair_bands
from tests.support.reports import codes
from tests.support.tables import as_long, synthetic, table

SCORES, TRUTH = map(table, synthetic(6000, 1, digits=6, noise=1, prevalence=0.2))
SCORE = SCORES["label 0"].to_numpy()
IS_TAGGED = SCORE >= 0.5
IS_SURE = np.where(IS_TAGGED, np.median(SCORE[IS_TAGGED]) < SCORE, np.median(SCORE[~IS_TAGGED]) > SCORE)


def test_the_band_test_gives_the_worked_example():
    corpus, reviewed = np.array([[500, 300, 200, 500, 1500, 7000]]), np.array([[40, 10, 0, 5, 75, 370]])
    assert chance_of_fair_bands(corpus, reviewed) == pytest.approx(4.207e-11, rel=1e-3)


def test_one_item_left_out_of_a_small_band_is_no_bias():
    corpus = np.array([[5, 3, 2, 5, 15, 9970]])
    assert chance_of_fair_bands(corpus, corpus - [0, 0, 1, 0, 0, 0]) > 0.001


@pytest.mark.parametrize("weights", [{}, {"sample_weight": 2.5}, {"sample_weight": 17 + pl.int_range(pl.len()) % 2}])
def test_a_truth_of_the_surest_items_cannot_pass(project, weights):
    report = project.report(SCORES, TRUTH.filter(IS_SURE).with_columns(**weights))
    assert (report.verdict, codes(report)) == ("inconclusive", ["biased-sample"])
    assert "[truth] allow_biased" in report.warnings[0].message
    assert re.search(r"it has [\d,]+ of the items that the model is (less sure|surest)", report.warnings[0].message)


def test_weights_that_differ_a_little_may_shift_the_bands_a_little(project):
    chance = np.where(IS_TAGGED, 0.8, 0.66)
    truth = TRUTH.with_columns(sample_weight=1 / chance).filter(np.random.default_rng(0).random(6000) < chance)
    assert codes(project.report(SCORES, truth)) == []
    assert codes(project.report(SCORES, truth.drop("sample_weight"))) == ["biased-sample"]


def test_allow_biased_overrules_it(project):
    report = project.report(SCORES, TRUTH.filter(IS_SURE), truth={"allow_biased": True})
    assert (report.verdict, codes(report)) == ("pass", ["biased-sample"])


def test_a_fair_sample_is_quiet_although_curators_were_unsure_near_the_cutoff(project):
    truth = TRUTH.with_columns(pl.when(pl.Series(abs(SCORE - 0.5) > 0.2)).then("label 0"), b="label 0")[::2]
    assert project.report(SCORES.with_columns(b="label 0"), truth, truth={"blank": "unreviewed"}).warnings == []


def test_yes_no_predictions_are_tested_label_by_label(project):
    """The same share of items has a tag, but the truth has those with one label only."""
    tags = table({"a": [n % 4 == 0 for n in range(2000)], "b": [n % 4 == 1 for n in range(2000)]})
    assert "biased-sample" in codes(project.report(tags, tags.filter(pl.int_range(2000) % 2 == 0)))
    assert "biased-sample" not in codes(project.report(tags, tags[::3]))


@pytest.mark.parametrize("is_listed", [False, True])
def test_bands_are_cut_at_the_ranks_however_the_work_is_split(project, is_listed):
    project.sizes = replace(project.sizes, batch_rows=700)
    score = np.where(SCORE > 0.3, SCORE, -np.inf) if is_listed else SCORE
    scores, keys = (
        (as_long(SCORES).filter(SCORE > 0.3), {"label": "label", "value": "value"}) if is_listed else (SCORES, {})
    )
    is_scored, tags = score > -np.inf, IS_TAGGED.sum()
    score, truth = score[is_scored], TRUTH.filter(is_scored)[::3]
    edges = np.sort(score)[::-1][np.minimum([tags // 2, tags * 4 // 5, tags, tags * 3 // 2, tags * 3], len(score)) - 1]
    band = (edges > score[:, np.newaxis]).sum(axis=1)
    with project.measuring(project.config(scores, truth, predictions=keys, compute={"shards": 2})) as (*_, measurement):
        assert measurement.analyses[0].bands.tolist() == [
            np.bincount(each, minlength=6).tolist() for each in (band, band[::3])
        ]


def test_many_tags_get_edges_that_are_near_enough_and_the_same_in_any_order(project):
    scores, truth = map(table, synthetic(40_000, 1, digits=6, prevalence=0.2))
    found = []
    for each in (scores, scores.reverse()):
        with project.measuring(project.config(each, truth[::30])) as (*_, measurement):
            found.append(np.cumsum(measurement.analyses[0].bands[0]).tolist())
    tags = (scores["label 0"] >= 0.5).sum()
    assert found[0] == found[1]
    assert found[0][:5] == pytest.approx(tags * np.array([0.5, 0.8, 1, 1.5, 3]), rel=0.2)


@pytest.mark.parametrize(
    ("items", "slip", "keys", "is_warned"),
    [(100, 0, {}, True), (99, 0, {}, False), (100, 1, {}, False), (100, 0, {"allow_equal": True}, False)],
)
def test_predictions_that_equal_the_truth_are_pointed_out(project, items, slip, keys, is_warned):
    truth = [n % 2 == 0 for n in range(items)]
    report = project.report({"a": [False] * slip + truth[slip:]}, {"a": truth}, truth=keys)
    assert (report.verdict, "predictions-equal-truth" in codes(report)) == ("pass", is_warned)
