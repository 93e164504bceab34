import numpy as np
import polars as pl
import pytest

from tests.support.reports import codes
from tests.support.tables import synthetic, table

GROUPED = {"group": "family"}
PERFECT = {"allow_equal": True}
SURE = {"precision": 0.9, "confidence": 0.95}


def tagged(project, is_right, families, **sections):
    inputs = {"a": [True] * len(is_right)}, {"a": is_right, "family": families}
    return project.report(*inputs, items=GROUPED, truth=PERFECT, **sections)


def test_the_worked_example(project):
    is_right, families = [True] * 10 + [False] * 2 + [True] * 4, list("ppppqqqqrrrrsttt")
    low, high = (
        tagged(project, is_right, families, minimums={"precision": minimum, "confidence": 0.95, "min_count": 0}).checks[
            0
        ]
        for minimum in (0.5, 0.999)
    )
    assert (low.bound, high.bound) == pytest.approx((0.388436, 0.994199), abs=1e-6)
    assert (low.count, low.groups) == (16, 5)
    assert "87.5% across 5 groups" in low.reason


@pytest.mark.parametrize("scope", [None, "micro", "macro", "any"])
@pytest.mark.parametrize(("families", "verdict"), [(20, "inconclusive"), (200, "pass")])
def test_right_tags_are_only_as_much_evidence_as_their_families(project, scope, families, verdict):
    minimums = {scope: {"precision": 0.9}, "confidence": 0.95} if scope else SURE
    report = tagged(project, [True] * 200, np.arange(200) % families, minimums=minimums)
    assert (report.verdict, report.items.groups, report.macro.precision.groups) == (verdict, families, families)


def test_min_count_counts_groups(project):
    (check,) = tagged(project, [True] * 200, np.arange(200) % 10, minimums={"precision": 0.9}).checks
    assert check.reason.endswith("it rests on only 10 groups, and 20 are needed.")


def test_a_blank_is_a_group_of_its_own_and_spellings_are_one(project):
    assert tagged(project, [True] * 5, ["Ré", " ré", "RE\u0301", None, ""]).items.groups == 3


def test_a_slice_of_few_groups_can_fail_but_is_not_needed_to_pass(project):
    def statuses(is_right):
        truth = {"a": [True] * 400 + is_right, "family": np.arange(440) // 10, "site": ["big"] * 400 + ["small"] * 40}
        sections = {"items": GROUPED | {"slices": ["site"]}, "minimums": {"slices": {"precision": 0.9}}}
        return [check.status for check in project.report({"a": [True] * 440}, truth, truth=PERFECT, **sections).checks]

    assert (statuses([True] * 40), statuses([False] * 40)) == (["pass"], ["pass", "fail"])


def test_copies_of_an_item_add_no_certainty_to_any_figure(project):
    scores, truth = map(table, synthetic(300, 2, noise=2))
    truth = truth.with_columns(family="id")
    copies = (pl.concat(each.with_columns(pl.col("id") + f"-{n}") for n in range(6)) for each in (scores, truth))
    once, often = project.report(scores, truth, items=GROUPED), project.report(*copies, items=GROUPED)
    for own, other in zip(once.labels, often.labels, strict=True):
        for name in ("precision", "recall", "f1", "accuracy", "npv"):
            assert dict(getattr(other, name)) == pytest.approx(dict(getattr(own, name)), abs=0.003)


def test_one_lost_family_is_no_proof_of_a_worse_model(project):
    truth = {"a": [True] * 600, "family": np.arange(600) // 20}
    models = {"a": [False] * 20 + [True] * 580}, {"a": [True] * 600}
    verdicts = [
        project.report(models[0], truth, models[1], labels=["a"], items=items).verdict for items in ({}, GROUPED)
    ]
    assert verdicts == ["fail", "pass"]
    lost_everywhere = {"a": np.arange(600) % 20 > 3}
    assert project.report(lost_everywhere, truth, models[1], items=GROUPED).verdict == "fail"


def test_a_fair_sample_of_whole_families_is_not_biased(project):
    scores, truth = (table(each)[np.arange(6000) // 30].drop("id") for each in synthetic(200, 1, digits=5, seed=3))
    scores, truth = table(scores.to_dict()), table(truth.to_dict() | {"family": np.arange(6000) // 30})
    truth = truth.filter(pl.col("family") % 4 == 0)
    found = [codes(project.report(scores, truth.drop("family"))), codes(project.report(scores, truth, items=GROUPED))]
    assert found == [["biased-sample"], []]


def test_tune_certifies_nothing_and_keeps_a_family_in_one_fold(project):
    scores, truth = synthetic(3000, 1, digits=4, noise=0.8)
    minimums = {"precision": 0.9, "recall": 0.85}
    assert project.tune("safe", scores, truth, minimums=minimums).tuning.labels[0].certified
    tuning = project.tune("safe", scores, truth | {"family": ["one"] * 3000}, minimums=minimums, items=GROUPED).tuning
    assert (tuning.labels[0].certified, codes(tuning)) == (False, [])
    assert tuning.labels[0].cross_fitted.tp == tuning.labels[0].today.tp  # the other folds are empty
