import polars as pl
import pytest

from tests.support.reports import codes
from tests.support.tables import as_lists, from_counts, table

BEFORE, TRUTH = from_counts(tp=190, fn=10, tn=50)


def statuses(report):
    return {(change.label or change.scope, change.metric): change.status for change in report.comparison.changes}


def test_a_real_loss_fails_although_the_minimum_is_met(project):
    report = project.report(from_counts(160, 0, 40, 50)[0], TRUTH, BEFORE)
    assert (report.verdict, statuses(report)["a", "recall"]) == ("fail", "worse")
    assert (report.comparison.fixed, report.comparison.broken, report.comparison.disappear) == (0, 30, 30)
    assert "Recall fell from the baseline's 95.0% to 80.0%" in report.checks[1].reason
    assert report.summary.endswith("a is worse than before.")


def test_noise_is_no_regression(project):
    report = project.report(from_counts(188, 0, 12, 50)[0], TRUTH, BEFORE)
    assert (report.verdict, statuses(report)["a", "recall"]) == ("pass", "unclear")


def test_a_loss_within_max_drop_is_no_worse(project):
    report = project.report(from_counts(160, 0, 40, 50)[0], TRUTH, BEFORE, baseline={"max_drop": 0.25})
    assert (report.verdict, statuses(report)["a", "recall"]) == ("pass", "no worse")


def test_the_baseline_may_have_its_own_cutoffs(project):
    comparison = project.report(BEFORE, TRUTH, BEFORE, baseline={"cutoffs": {"a": 0.05}}).comparison
    assert (comparison.fixed, comparison.broken, comparison.disappear) == (50, 10, 60)


def test_what_only_one_model_has_is_reported_and_not_compared(project):
    after = table(BEFORE | {"new": BEFORE["a"]})
    before = pl.concat([table(BEFORE).tail(240), table({"id": ["gone"], "a": [0.9]})]).with_columns(old=0.3)
    report = project.report(after, TRUTH | {"new": TRUTH["a"]}, before)
    found = report.comparison
    assert (found.new_labels, found.dropped_labels, found.new_items, found.dropped_items) == (["new"], ["old"], 10, 1)
    assert (found.items, found.fixed, found.broken, found.appear) == (240, 0, 0, 0)
    assert "baseline-labels-differ" in codes(report)


def test_a_label_that_a_list_no_longer_names_is_a_regression(project):
    before = as_lists(TRUTH | {"b": TRUTH["a"]})
    report = project.report(as_lists(TRUTH), before, before, predictions={"tags": "tags"}, truth={"tags": "tags"})
    assert statuses(report)["b", "recall"] == "worse"


def test_a_baseline_of_other_items_is_refused(project):
    assert "no id in common" in project.refusal(BEFORE, TRUTH, {"id": ["elsewhere"], "a": [0.9]})


@pytest.mark.parametrize(("min_count", "verdict"), [(20, "pass"), (3, "fail")])
def test_a_perfect_precision_on_three_tags_is_no_standard_even_within_an_average(project, min_count, verdict):
    after, truth = from_counts(tp=700, fp=300)
    before = {"a": [0.9] * 3 + [0.1] * 997}
    inputs = (each | {"b": own["a"]} for each, own in ((after, after), (truth, truth), (before, after)))
    report = project.report(*inputs, minimums={"precision": 0.6, "min_count": min_count})
    assert report.verdict == verdict
    assert (statuses(report)["a", "precision"] == "worse") == (verdict == "fail")
