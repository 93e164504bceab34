"""By default, a check on a sample passes only when its bound does."""

import numpy as np
import polars as pl
import pytest
from scipy.stats import hypergeom

from audit.commands.sample import write_sample
from audit.stats.intervals import SHOWN_ALPHA, proportion
from tests.support.tables import sampled, synthetic, table

MINIMUMS = {"precision": 0.9, "recall": 0.85}


def test_the_worked_example(project):
    (check,) = project.report(*sampled(55, 5, 3, 237, corpus=20_000), minimums={"precision": 0.8}).checks
    assert (check.status, check.bound) == ("pass", pytest.approx(0.816971, abs=1e-6))


@pytest.mark.parametrize(
    ("outcomes", "corpus", "keys", "verdict", "ending"),
    [
        ((388, 12, 16, 1584), 10_000, {}, "pass", "they meet every minimum."),
        ((55, 5, 3, 237), 6000, {}, "inconclusive", "more reviews should settle a."),
        ((53, 7, 3, 237), 6000, {}, "fail", "a falls short."),
        ((55, 5, 3, 237), 6000, {"confidence": False}, "pass", "on the 300 reviewed items."),
        ((54, 6, 3, 237), 300, {}, "pass", "on these 300 items."),
        ((54, 6, 3, 237), 301, {}, "inconclusive", "another cut-off, or about 1 more review, should settle a."),
        ((57, 3, 3, 237), 303, {}, "pass", "they meet every minimum."),
        ((54, 6, 3, 237), 300, {"confidence": 0.975}, "inconclusive", "should settle a."),
    ],
)
def test_each_rule(project, outcomes, corpus, keys, verdict, ending):
    report = project.report(*sampled(*outcomes, corpus=corpus), minimums=MINIMUMS | keys)
    assert (report.verdict, report.warnings) == (verdict, [])
    assert report.summary.endswith(ending)


@pytest.mark.parametrize("confidence", [True, 0, 1, 95, "false"])
def test_confidence_is_a_share_or_false(project, confidence):
    assert "or false" in project.refusal(*sampled(5, corpus=10), minimums={"confidence": confidence})


@pytest.mark.parametrize(("tags", "reviewed"), [(50, 40), (100, 95), (200, 100), (1000, 990), (3000, 300)])
def test_a_corpus_just_under_its_minimum_seldom_passes_however_much_of_it_is_reviewed(tags, reviewed):
    right = np.arange(reviewed + 1.0)
    estimate = proportion(np.tile(right, (3, 1)), np.tile(reviewed - right, (3, 1)))
    passes = estimate.within_corpus(np.full(len(right), reviewed / tags)).lower(SHOWN_ALPHA) >= 0.9
    assert passes.any()
    assert hypergeom.pmf(right[passes], tags, round(0.9 * tags) - 1, reviewed).sum() < SHOWN_ALPHA


@pytest.mark.parametrize("feature", ["plain", "weights", "groups"])
def test_the_p_value_is_under_the_level_just_where_the_bound_meets_the_minimum(project, feature):
    scores, truth = map(table, synthetic(2400, 3, digits=4, noise=1))
    extra = {"weights": {"sample_weight": 2 + pl.int_range(800) % 3}, "groups": {"family": pl.int_range(800) // 2}}
    truth = truth[::3].with_columns(**extra.get(feature, {}))
    items = {"group": "family"} if feature == "groups" else {}

    def checks(minimum):
        every = dict.fromkeys(("precision", "recall", "f1"), minimum)
        minimums = every | dict.fromkeys(("micro", "macro", "any"), every)
        return project.report(scores, truth, minimums=minimums, items=items).checks

    found = [check for minimum in (0.88, 0.92, 0.95) for check in checks(minimum)]
    assert {check.status for check in found} >= {"pass", "inconclusive"}
    assert [check.p_value <= SHOWN_ALPHA for check in found] == [check.status == "pass" for check in found]


def test_a_slice_is_exact_only_if_no_item_at_all_is_unreviewed(project):
    scores, truth = sampled(92, 8, corpus=2000)
    keys = {"items": {"slices": ["site"]}, "minimums": {"slices": {"precision": 0.9}}}
    truth = truth.with_columns(site=pl.lit("north"))
    assert project.report(scores, truth, **keys).verdict == "inconclusive"
    assert project.report(scores.join(truth, on="id", how="semi"), truth, **keys).verdict == "pass"


def test_items_that_count_as_missed_do_not_make_a_sample_look_complete(project):
    scores, truth = sampled(93, 7, corpus=1000)
    unscored = table({"id": [f"gone-{n}" for n in range(5000)], "a": [False] * 5000})
    keys = {"minimums": {"precision": 0.9}, "truth": {"unscored": "missed"}}
    plain, padded = (project.report(scores, each, **keys) for each in (truth, pl.concat([truth, unscored])))
    assert padded.checks[0].bound == plain.checks[0].bound


@pytest.mark.parametrize(("weight", "verdict"), [(1, "pass"), (5, "inconclusive")])
def test_weights_stand_for_other_items_unless_all_are_1(project, weight, verdict):
    scores, truth = sampled(54, 6, 3, 237, corpus=300)
    assert project.report(scores, truth.with_columns(sample_weight=weight), minimums=MINIMUMS).verdict == verdict


def test_precision_is_exact_once_a_sample_has_drawn_every_tag(project):
    scores, truth = sampled(46, 4, 0, 3950, corpus=4000)
    write_sample(project.config(scores), 800, sheet := project.folder / "sheet.csv", None, None)
    rows = pl.read_csv(sheet).drop("a").join(truth, on="id").with_columns(reviewed=True)
    rows.write_csv(sheet)
    (label,) = (report := project.report(scores, sheet, minimums={"precision": 0.9})).labels
    assert (report.verdict, report.checks[0].bound, label.precision.low < 0.9) == ("pass", 0.92, True)
    assert label.trade_off[0].blocked_by is None


@pytest.mark.parametrize(("corpus", "verdict"), [(1000, "pass"), (3000, "inconclusive")])
def test_a_label_that_a_sample_has_no_case_of_cannot_be_left_out_of_macro(project, corpus, verdict):
    scores, truth = sampled(400, 2, 2, 596, corpus=corpus)
    inputs = scores.with_columns(rare=0.1), truth.with_columns(rare=False)
    assert project.report(*inputs, minimums={"macro": {"recall": 0.85}}).verdict == verdict


@pytest.mark.parametrize(
    ("missed", "slices", "verdict"), [(8, 1, "fail"), (6, 1, "fail"), (6, 30, "pass"), (4, 1, "pass")]
)
def test_a_small_slice_fails_if_chance_among_so_many_cannot_explain_it(project, missed, slices, verdict):
    scores = {"a": [0.1] * missed + [0.9] * (400 - missed)}
    truth = {"a": [True] * 400, "site": [n // 8 if n < 8 * slices else -1 for n in range(400)]}
    report = project.report(scores, truth, items={"slices": ["site"]}, minimums={"slices": {"recall": 0.7}})
    assert report.verdict == verdict


def test_the_bound_needs_no_cross_fitting(project):
    scores, truth = map(table, synthetic(4000, 12, digits=4, noise=1.15, prevalence=0.2))
    tuned = project.tune("f1", scores, truth[::4], minimums=MINIMUMS)
    tuned.write(file := project.folder / "cutoffs.toml")
    typed = {each.label: each.cutoff for each in tuned.tuning.labels}
    reports = [
        project.report(scores, truth[::4], minimums=MINIMUMS, decision={"cutoffs": each}) for each in (str(file), typed)
    ]
    assert reports[0].checks == reports[1].checks
    assert [each.status == "pass" for each in reports[0].labels] == [
        not each.blocked_by for each in tuned.tuning.labels
    ]
