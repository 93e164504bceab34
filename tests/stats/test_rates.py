import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from tests.support.reports import counts, counts_by_label, figures
from tests.support.tables import as_long, from_counts, synthetic, table

BERRIES = (
    {"poison": [1.0, 0.9, 0.8, 0.7, 0.6, 0.5, 0.4, 0.3, 0.2, 0.1]},
    {"poison": [1, 1, 0, 1, 0, 1, 0, 0, 0, 0]},
)


@pytest.mark.parametrize(("cutoff", "expected"), [(0.5, (4, 2, 0, 4)), (0.7, (3, 1, 1, 5)), (0.85, (2, 0, 2, 6))])
def test_one_accuracy_hides_three_different_trades(project, cutoff, expected):
    (label,) = project.report(*BERRIES, decision={"cutoff": cutoff}).labels
    assert (counts(label), label.accuracy.value) == (expected, 0.8)


@given(st.integers(1, 120), st.integers(2, 4), st.integers(0, 999), st.sampled_from([0.02, 0.3, 0.95]), st.booleans())
def test_figures_agree_with_scikit_learn(project, items, labels, seed, prevalence, is_weighted):
    scores, truth = synthetic(items, labels, seed, digits=1, prevalence=prevalence)
    weights = np.random.default_rng(seed).uniform(0.5, 9, items) if is_weighted else None
    report = project.report(scores, truth | ({"sample_weight": weights} if is_weighted else {}))

    s, y = np.array(list(scores.values())).T, np.array(list(truth.values())).T
    options = {"zero_division": np.nan, "sample_weight": weights}
    for found, expected in (
        (report.labels, metrics.precision_recall_fscore_support(y, s >= 0.5, **options)),
        ([report.micro], metrics.precision_recall_fscore_support(y, s >= 0.5, average="micro", **options)),
        ([report.any], metrics.precision_recall_fscore_support(y.any(1), (s >= 0.5).any(1), labels=[True], **options)),
    ):
        values = [[getattr(each, metric).value for each in found] for metric in ("precision", "recall", "f1")]
        np.testing.assert_allclose(np.array(values, float), np.reshape(expected[:3], (3, -1)), atol=1e-11)
    for label, score, answer in zip(report.labels, s.T, y.T, strict=True):
        assert label.accuracy.value == pytest.approx(
            metrics.accuracy_score(answer, score >= 0.5, sample_weight=weights)
        )
        if 0 < answer.sum() < items:
            assert label.roc_auc == pytest.approx(metrics.roc_auc_score(answer, score, sample_weight=weights))
            area = metrics.average_precision_score(answer, score, sample_weight=weights)
            assert label.average_precision == pytest.approx(area)
        else:
            assert label.roc_auc is None


@given(st.integers(0, 999))
def test_absent_pairs_tie_for_last_place(project, seed):
    scores, truth = synthetic(60, 2, seed, digits=1)
    kept = as_long(scores).filter((pl.col("value") > 0.3) | (pl.col("label") == "label 0"))
    label = project.report(kept, truth, predictions={"label": "label", "value": "value"}).labels[1]
    floored = np.where(scores["label 1"] > 0.3, scores["label 1"], -1)
    assert label.roc_auc == pytest.approx(metrics.roc_auc_score(truth["label 1"], floored))
    assert label.average_precision == pytest.approx(metrics.average_precision_score(truth["label 1"], floored))


def test_row_order_changes_nothing(project):
    scores, truth = map(table, synthetic())
    shuffled = project.report(scores.sample(fraction=1, shuffle=True, seed=1), truth.reverse())
    assert figures(shuffled) == figures(project.report(scores, truth))


def test_whole_weights_give_the_values_of_repeated_rows(project):
    scores, truth = synthetic(150)
    times = np.random.default_rng(0).integers(1, 5, 150)
    deployed = synthetic(150, model=1)[0]
    truth |= {"site": np.array(["north", "south", "east"] * 50)}
    options = {"costs": {"miss": 3}, "items": {"slices": ["site"]}, "minimums": {"precision": 0.7, "recall": 0.7}}
    weighted = project.report(scores, truth | {"sample_weight": times}, deployed, **options)
    copies = ({name: np.repeat(column, times) for name, column in each.items()} for each in (scores, truth, deployed))
    repeated = project.report(*copies, **options)

    def values(report):
        groups = [*report.labels, report.micro, report.macro, report.any, *(each.micro for each in report.slices)]
        found = [getattr(group, metric).value for group in groups for metric in ("precision", "recall", "f1")]
        found += [change.change.value for change in report.comparison.changes]
        for label in report.labels:
            found += [label.roc_auc, label.average_precision, label.cost, label.npv.value, label.prices.cheapest.cutoff]
        return found

    assert values(weighted) == pytest.approx(values(repeated), abs=1e-12)
    assert counts(weighted.micro.estimated) == counts(repeated.micro)
    assert sum(counts(weighted.micro)) == 150 * 3


def test_a_label_that_is_never_predicted_cannot_lift_macro_precision(project):
    report = project.report({"a": [0.9, 0.1], "b": [0.2, 0.1]}, {"a": [1, 0], "b": [0, 1]})
    assert (report.labels[1].precision.value, report.labels[1].f1.value) == (None, 0)
    assert report.labels[1].precision.reason
    assert (report.macro.precision.value, report.macro.precision.high) == (0.5, 0.5)


def test_labels_without_true_items_stay_out_of_macro_recall(project):
    scores = {"a": [0.9, 0.1], "wrong": [0.9, 0.1], "idle": [0.1, 0.1]}
    report = project.report(scores, {"a": [1, 0], "wrong": [0, 0], "idle": [0, 0]})
    assert (report.macro.precision.value, report.macro.recall.value, report.macro.f1.value) == (0.5, 1, 0.5)


def test_nothing_true_and_nothing_tagged_is_undefined_everywhere(project):
    report = project.report(*from_counts(tn=3))
    assert [group.f1.value for group in (*report.labels, report.micro, report.macro, report.any)] == [None] * 4
    assert report.verdict == "inconclusive"


def test_unknown_cells_count_for_nothing(project):
    truth = {"a": [1, -1, 0, -1], "b": [-1, 0, 0, -1]}
    report = project.report({"a": [0.9, 0.9, 0.1, 0.9], "b": [0.9, 0.1, 0.9, 0.9]}, truth, truth={"unknown": [-1]})
    assert counts_by_label(report) == {"a": (1, 0, 0, 1), "b": (0, 1, 0, 1)}
    assert counts(report.any) == (1, 1, 0, 0)
    assert (report.items.reviewed, report.items.audited, report.labels[0].tagged) == (4, 3, 3)


def test_flagging_everything_and_nothing(project):
    (label,) = project.report(*from_counts(3, 1, 2, 14), costs={"miss": 10}).labels
    assert (label.flag_everything.precision, label.flag_everything.cost) == (0.25, 15)
    assert (label.flag_nothing.precision, label.flag_nothing.cost, label.cost) == (None, 50, 21)


def test_slices_add_up_and_show_values_that_nobody_reviewed(project):
    scores, truth = synthetic(90)
    sites = ["north", "south", None] * 29 + ["islet"] * 3
    report = project.report(scores | {"site": sites}, table(truth).head(87), items={"slices": ["site"]})
    assert {each.value: each.items for each in report.slices} == {"(blank)": 29, "islet": 0, "north": 29, "south": 29}
    assert tuple(np.sum([counts(each.micro) for each in report.slices], axis=0)) == counts(report.micro)
    alone = project.report(table(scores)[:87:3], table(truth)[:87:3])
    assert (report.slices[2].micro, report.slices[2].macro) == (alone.micro, alone.macro)


def test_too_many_slices_are_refused(project):
    scores, truth = synthetic(600, 1)
    message = project.refusal(scores, truth | {"site": np.arange(600)}, items={"slices": ["site"]})
    assert "more than 500 slices" in message
    assert '"site"' in message
