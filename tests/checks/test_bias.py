import re
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.special import expit, logit

from audit.readers.locate import design_beside
from audit.stats.bias import chance_of_fair_bands
from tests.benchmarks.draws import shares_by, write_chosen_sample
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
    assert re.search(
        r"\d (of the )?items that the model is (less sure|surest)",
        report.warnings[0].message,
    )


def test_weights_make_up_for_uneven_chances(project):
    chance = np.where(IS_TAGGED, 0.8, 0.66)
    truth = TRUTH.with_columns(sample_weight=1 / chance).filter(np.random.default_rng(7).random(6000) < chance)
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
        bands = measurement.analyses[0].bands
        assert [bands.corpus.tolist(), bands.reviewed.tolist()] == [
            np.bincount(each, minlength=6).tolist() for each in (band, band[::3])
        ]


def test_many_tags_get_edges_that_are_near_enough_and_the_same_in_any_order(project):
    scores, truth = map(table, synthetic(40_000, 1, digits=6, prevalence=0.2))
    found = []
    for each in (scores, scores.reverse()):
        with project.measuring(project.config(each, truth[::30])) as (*_, measurement):
            found.append(np.cumsum(measurement.analyses[0].bands.corpus).tolist())
    tags = (scores["label 0"] >= 0.5).sum()
    assert found[0] == found[1]
    assert found[0][:5] == pytest.approx(tags * np.array([0.5, 0.8, 1, 1.5, 3]), rel=0.2)


def chosen_sample(project, scores, seed=0):
    return write_chosen_sample(project, TRUTH, shares_by(scores), seed, 2000)


@pytest.mark.parametrize("has_design", [True, False])
def test_a_model_that_has_learnt_its_weighted_sample_cannot_pass(project, has_design):
    sheet = chosen_sample(project, SCORES)
    if not has_design:
        design_beside(sheet).unlink()
    is_learnt = SCORES["id"].is_in(pl.read_parquet(sheet)["id"].implode()).to_numpy()
    learnt = table({"label 0": expit(logit(SCORE) + is_learnt * 2 * (2 * TRUTH["label 0"].to_numpy() - 1))})
    assert [codes(project.report(scores, sheet)) for scores in (SCORES, learnt)] == [[], ["biased-sample"]]


def test_learning_that_is_too_slight_to_show_in_one_label_shows_in_all_together(project):
    scores, truth = synthetic(6000, 12, digits=6, noise=1)
    rows = np.arange(6000) % 12 == 0
    is_moved = {name: rows & (abs(scores[name] - 0.5) < 0.2) & (np.arange(6000) % 5 == 0) for name in scores}
    learnt = {name: np.where(is_moved[name], 0.29 + 0.42 * truth[name], scores[name]) for name in scores}
    honest, report = (project.report(each, table(truth).filter(rows)) for each in (scores, learnt))
    assert (honest.warnings, codes(report)) == ([], ["biased-sample"])
    assert "the model is in doubt only" in report.warnings[0].message


def test_the_new_sample_that_is_advised_is_not_the_one_that_was_learnt(project):
    sheet = chosen_sample(project, SCORES)
    is_learnt = SCORES["id"].is_in(pl.read_parquet(sheet)["id"].implode()).to_numpy()
    learnt = table({"label 0": expit(logit(SCORE) + is_learnt * 2 * (2 * TRUTH["label 0"].to_numpy() - 1))})
    seed = int(re.search(r"--seed (\d+)", project.report(learnt, sheet).warnings[0].message)[1])
    assert project.report(learnt, chosen_sample(project, learnt, seed)).warnings == []


def test_a_sample_that_an_earlier_model_chose_is_fair_to_the_next(project):
    later = table(synthetic(6000, 1, digits=6, noise=1, prevalence=0.2, model=1)[0])
    assert [codes(project.report(later, chosen_sample(project, SCORES, seed))) for seed in range(5)] == [[]] * 5


@pytest.mark.parametrize(("weight", "found"), [(5, []), (1.5, ["biased-sample"])])
def test_the_weights_of_yes_no_predictions_must_make_up_for_the_choice(project, weight, found):
    truth = TRUTH.with_columns(sample_weight=np.where(IS_TAGGED, 1, weight))
    truth = truth.filter(IS_TAGGED | (np.arange(6000) % 5 == 0))
    assert codes(project.report(table({"label 0": IS_TAGGED}), truth)) == found
