import pytest

from tests.support.reports import codes
from tests.support.tables import from_counts, table


def verdict(project, outcomes, **minimums):
    return project.report(*from_counts(*outcomes), minimums=minimums).verdict


@pytest.mark.parametrize(
    ("outcomes", "minimums", "expected"),
    [
        ((70, 0, 30, 0), {"recall": 0.7}, "pass"),
        ((1799, 201, 0, 0), {"precision": 0.9}, "fail"),
        ((19, 0, 0, 9), {"recall": 0.7}, "inconclusive"),
        ((20, 0, 0, 9), {"recall": 0.7}, "pass"),
        ((1, 0, 2, 9), {"recall": 0.7}, "fail"),
        ((0, 0, 30, 9), {"precision": 0.7}, "inconclusive"),
        ((30, 0, 0, 0), {}, "inconclusive"),
        ((30, 0, 30, 0), {"precision": 0.9, "recall": 0}, "pass"),
        ((30, 0, 30, 0), {"precision": 0.9, "recall": 0.9, "labels": {"A": {"recall": 0.5}}}, "pass"),
        ((30, 10, 10, 0), {"f1": 0.75}, "pass"),
        ((30, 0, 30, 0), {"any": {"recall": 0.6}}, "fail"),
        ((98, 2, 0, 0), {"precision": 0.9, "confidence": 0.95}, "pass"),
        ((93, 7, 0, 0), {"precision": 0.9, "confidence": 0.95}, "inconclusive"),
        ((87, 13, 0, 0), {"precision": 0.9, "confidence": 0.95}, "inconclusive"),
        ((80, 20, 0, 0), {"precision": 0.9, "confidence": 0.95}, "fail"),
        ((60, 20, 20, 0), {"f1": 0.9, "confidence": 0.95}, "fail"),
    ],
)
def test_verdicts(project, outcomes, minimums, expected):
    assert verdict(project, outcomes, **minimums) == expected


@pytest.mark.parametrize("weight", [None, 0.1, 3])
def test_the_mean_of_three_exact_fractions_is_exact(project, weight):
    scores, truth = (dict.fromkeys("abc", columns["a"]) for columns in from_counts(tp=7, fn=3))
    truth |= {"sample_weight": [weight] * 10} if weight else {}
    minimums = {"min_count": 0, "recall": 0.7, "macro": {"recall": 0.7}} | ({"confidence": False} if weight else {})
    assert project.report(scores, truth, minimums=minimums).verdict == "pass"


def test_a_near_miss_is_never_printed_as_a_hit(project):
    (check,) = project.report(*from_counts(1799, 201), minimums={"precision": 0.9}).checks
    assert check.reason == "Precision is 89.95%, below the minimum of 90%."
    assert check.close_call


def test_one_unlucky_check_among_many_is_no_sure_failure(project):
    unlucky, fine = from_counts(83, 17), from_counts(90, 10)
    minimums = {"precision": 0.9, "confidence": 0.95}
    assert project.report(*unlucky, minimums=minimums).verdict == "fail"
    many = [one | dict.fromkeys("bcdefghijkl", other["a"]) for one, other in zip(unlucky, fine, strict=True)]
    assert project.report(*many, minimums=minimums).verdict == "inconclusive"


def test_the_summary_names_the_blocking_labels_worst_first(project):
    scores = {"fine": [0.9] * 40, "poor": [0.9] * 30 + [0.1] * 10, "awful": [0.9] * 10 + [0.1] * 30}
    report = project.report(scores, dict.fromkeys(scores, [1] * 40), minimums={"recall": 0.85})
    assert report.summary == "These tags should not be published yet: awful and poor fall short."
    assert [each.rank for each in report.labels] == [2, 1, 0]


@pytest.mark.parametrize(("allowed", "expected"), [(False, "inconclusive"), (True, "pass")])
def test_a_truth_of_flagged_items_cannot_pass(project, allowed, expected):
    scores, truth = map(table, from_counts(tp=100, tn=900))
    report = project.report(scores, truth.head(110), truth={"allow_biased": allowed})
    assert (report.verdict, codes(report)[-1]) == (expected, "biased-sample")


def test_a_fair_sample_raises_no_doubt(project):
    scores, truth = map(table, from_counts(tp=100, tn=900))
    assert "biased-sample" not in codes(project.report(scores, truth[::5]))


def test_a_truth_that_never_says_no_cannot_prove_precision(project):
    minimums = {"precision": 0.9, "min_count": 0}
    report = project.report({"a": [0.9, 0.9]}, {"a": ["x", None]}, truth={"blank": "unreviewed"}, minimums=minimums)
    assert report.verdict == "inconclusive"
    assert "truth-never-says-no" in codes(report)


def test_a_weak_slice_fails_and_a_tiny_one_is_only_listed(project):
    scores, truth = from_counts(tp=200, fn=25)
    truth["site"] = ["big"] * 190 + ["weak"] * 32 + ["tiny"] * 3
    report = project.report(
        scores, truth, items={"slices": ["site"]}, minimums={"recall": 0.85, "slices": {"recall": 0.7}}
    )
    assert [(check.slice and check.slice.value, check.status) for check in report.checks] == [
        (None, "pass"),
        ("big", "pass"),
        ("weak", "fail"),
    ]
    assert "small-slices" in codes(report)
    assert report.summary.endswith('a falls short where site is "weak".')


@pytest.mark.parametrize("is_biased", [True, False])
def test_a_truth_that_answers_only_for_the_models_own_tags_cannot_pass(project, is_biased):
    scores = {"a": [0.9, 0.1] * 200, "b": [0.1, 0.9] * 200}
    truth = (
        {"a": [1, None] * 200, "b": [None, 1] * 200}
        if is_biased
        else {"a": [1, 0, None, None] * 100, "b": [None, None, 0, 1] * 100}
    )
    report = project.report(scores, truth, truth={"blank": "unreviewed", "allow_equal": True})
    assert ("biased-sample" in codes(report), report.verdict == "pass") == (is_biased, not is_biased)
