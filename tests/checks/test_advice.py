import re

import numpy as np
import pytest

from tests.support.tables import from_counts, synthetic

MINIMUMS = {"precision": 0.9, "recall": 0.85}


def test_every_cutoff_in_the_advised_range_meets_the_minimums(project):
    scores, truth = synthetic(2000, 1, digits=4, noise=1.2)
    advice = project.report(scores, truth, minimums=MINIMUMS, decision={"cutoff": 0.05}).labels[0].advice
    assert advice.kind == "move-cutoff"
    assert advice.low < advice.cutoff < advice.high
    assert re.match(r"Move the cut-off to 0\.\d\d?, ", advice.message)
    score, true = scores["label 0"], truth["label 0"]
    for cutoff in np.unique(score[(score >= advice.low) & (score <= advice.high)]):
        assert true[score >= cutoff].mean() >= 0.9
        assert (score[true] >= cutoff).mean() >= 0.85


def test_the_cutoff_lies_in_the_middle_of_a_clear_gap(project):
    assert (
        project.report(*from_counts(50, tn=50), minimums=MINIMUMS, decision={"cutoff": 0.95}).labels[0].advice.cutoff
        == 0.5
    )


def test_a_slice_that_no_cutoff_mends_is_named(project):
    scores, truth = from_counts(tp=470, fn=30, tn=500)
    truth["site"] = ["big"] * 470 + ["weak"] * 30 + ["big"] * 500
    minimums = MINIMUMS | {"slices": {"recall": 0.7}}
    advice = project.report(scores, truth, items={"slices": ["site"]}, minimums=minimums).labels[0].advice
    assert (advice.kind, advice.cutoff, advice.blocking.slice.value) == ("improve-model", None, "weak")
    assert 'where site is "weak", recall is 0.0%' in advice.message


def test_a_baseline_that_no_cutoff_reaches_is_named(project):
    scores, truth = synthetic(3000, 1, noise=1.3)
    advice = project.report(scores, truth, truth, minimums=MINIMUMS).labels[0].advice
    assert (advice.kind, advice.cutoff, advice.blocking.kind) == ("improve-model", None, "regression")


@pytest.mark.parametrize(("times", "kind"), [(1, "review-more"), (20, "improve-model")])
@pytest.mark.parametrize("has_scores", [True, False])
def test_the_model_must_improve_only_if_the_upper_limits_say_so(project, times, kind, has_scores):
    scores, truth = from_counts(tp=43 * times, fp=7 * times, tn=50 * times)
    scores = scores if has_scores else {"a": np.array(scores["a"]) > 0.5}
    label = project.report(scores, truth, minimums=MINIMUMS).labels[0]
    assert (label.status, label.advice.kind, "must improve" in label.advice.message) == ("fail", kind, times > 1)


def test_a_weak_model_is_told_the_nearest_it_gets(project):
    advice = project.report(*synthetic(1000, 1, noise=3), minimums=MINIMUMS).labels[0].advice
    assert advice.kind == "improve-model"
    assert not advice.nearest.meets_minimums
    assert "No cut-off meets both minimums" in advice.message


def test_yes_no_predictions_have_no_cutoff_to_move(project):
    label = project.report({"a": [True, False] * 20}, {"a": [1, 1] * 20}, minimums=MINIMUMS).labels[0]
    assert (label.advice.kind, label.cutoff, label.curve, label.roc_auc) == ("improve-model", None, None, None)


def test_a_label_that_passes_needs_no_advice(project):
    assert project.report(*from_counts(30), minimums=MINIMUMS).labels[0].advice is None


def test_among_many_labels_the_failing_ones_get_the_curves(project):
    scores, truth = synthetic(80, 70, noise=0.1)
    scores["label 69"] = 1 - scores["label 69"]
    report = project.report(scores, truth)
    assert sum(each.curve is not None for each in report.labels) == 60
    assert (report.labels[69].rank, report.labels[69].detailed) == (0, True)
    assert report.labels[69].trade_off[0].choice == "today"
