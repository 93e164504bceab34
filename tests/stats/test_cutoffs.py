from fractions import Fraction

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import stats

from audit.common.errors import AuditError
from audit.common.hashing import FOLDS, buckets_of, hash_texts
from tests.support.reports import codes, counts
from tests.support.tables import from_counts, synthetic, table

ROWS = st.lists(st.tuples(st.integers(1, 12), st.booleans(), st.integers(1, 3)), min_size=2, max_size=30)
SHARES = st.sampled_from([0, 0.3, 0.5, 0.75])
MINIMUMS = {"precision": 0.9, "recall": 0.85}


def brute_force(goal, rows, minimums, prices):
    """The best counts over every distinct score, in exact fractions."""
    options = []
    for cutoff in {score for score, _, _ in rows} | ({99} if goal == "cost" else set()):
        tp, fp, fn = (
            sum(weight for score, true, weight in rows if (score >= cutoff, true) == kind)
            for kind in ((True, True), (True, False), (False, True))
        )
        rates = {"precision": Fraction(tp, tp + fp or 1), "recall": Fraction(tp, tp + fn)}
        rates |= {"f1": Fraction(2 * tp, 2 * tp + fp + fn), "cost": -(prices[0] * fn + prices[1] * fp)}
        meets = {metric: rates[metric] >= Fraction(str(minimum)) for metric, minimum in minimums.items()}
        options.append((rates, meets, cutoff))
    feasible = [option for option in options if all(option[1].values())]
    if goal in ("precision", "recall"):
        options, goal = (feasible, goal) if feasible else ([each for each in options if each[1]["recall"]], "precision")
    cutoff = max(options, key=lambda each: (each[0][goal], each[0]["recall"], each[0]["precision"], each[2]))[2]
    flagged = [true for score, true, _ in rows if score >= cutoff]
    return sum(flagged), len(flagged) - sum(flagged), bool(feasible)


@pytest.mark.parametrize("goal", ["precision", "recall", "f1", "cost"])
@given(ROWS, SHARES, SHARES, st.sampled_from([(1, 1), (3, 1), (1, 10)]), st.booleans())
def test_each_goal_matches_brute_force(project, goal, rows, precision, recall, prices, is_weighted):
    assume(any(true for _, true, _ in rows))
    rows = [(score, true, weight if is_weighted else 1) for score, true, weight in rows]
    scores, truth, weights = zip(*rows, strict=True)
    minimums = {"precision": precision, "recall": recall}
    inputs = {"a": np.array(scores) / 13}, {"a": truth} | ({"sample_weight": weights} if is_weighted else {})
    costs = {"miss": prices[0], "false_alarm": prices[1]}
    (label,) = project.tune(goal, *inputs, minimums=minimums, costs=costs).tuning.labels
    assert (label.tp, label.fp, label.feasible) == brute_force(goal, rows, minimums, prices)


@given(
    st.sampled_from(["safe", "precision", "recall", "f1", "cost"]),
    st.sampled_from([">=", ">"]),
    st.sampled_from([pl.Float32, pl.Float64]),
    st.booleans(),
    st.integers(0, 99),
)
def test_a_written_cutoff_reproduces_its_counts(project, goal, rule, dtype, none_wins, seed):
    scores, truth = map(table, synthetic(120, 3, seed, noise=3))
    scores, truth = scores.with_columns(pl.col(pl.Float64).cast(dtype)), truth.head(90)
    decision = {"rule": rule, "none_label": "label 2", "none_wins": none_wins}
    options = {"minimums": {"precision": 0.5, "recall": 0.4}, "costs": {"false_alarm": 1 + 99 * (seed % 2)}}
    result = project.tune(goal, scores, truth, decision=decision, **options)
    result.write(project.folder / "cutoffs.toml")
    report = project.report(
        scores, truth, decision=decision | {"cutoffs": str(project.folder / "cutoffs.toml")}, **options
    )
    for tuned, audited in zip(result.tuning.labels, report.labels, strict=True):
        assert (*counts(tuned), tuned.tagged, tuned.cost) == (*counts(audited), audited.tagged, audited.cost)


@pytest.mark.parametrize("rule", [">=", ">"])
@pytest.mark.parametrize(("items", "reviewed"), [(300, 200), (10_000, 200), (61_000, 60_000)])
def test_every_stop_of_a_curve_is_exact(project, rule, items, reviewed):
    scores, truth = synthetic(items, 1, noise=1)
    score, true = scores["label 0"].astype(np.float32), truth["label 0"][:reviewed]
    curve = project.report({"a": score}, {"a": true}, decision={"rule": rule}).labels[0].curve
    for cutoff, tp, fp, tagged in zip(curve.cutoff, curve.tp, curve.fp, curve.tagged, strict=True):
        flagged = score > np.float32(cutoff) if rule == ">" else score >= np.float32(cutoff)
        seen = flagged[:reviewed]
        assert (tp, fp, tagged) == ((seen & true).sum(), (seen & ~true).sum(), flagged.sum())
    assert (curve.cutoff[curve.today], curve.tagged[0]) == (0.5, 0)


@given(st.integers(20, 900), st.sampled_from([0.6, 1.0, 1.3]), st.integers(0, 99))
def test_the_safe_cutoff_follows_its_rule(project, items, noise, seed):
    scores, truth = synthetic(items, 1, seed, digits=3, noise=noise)
    score, true = scores["label 0"], truth["label 0"]
    positives = np.sort(score[true])
    meeting = [t for t in positives if true[score >= t].mean() >= 0.9 and (positives >= t).mean() >= 0.85]
    assume(meeting)
    k = int((stats.binom.cdf(np.arange(len(positives)), len(positives), 0.15) <= 0.025).sum())
    flagged = true[score >= positives[k - 1]]
    is_certified = k > 0 and stats.beta.ppf(0.025, flagged.sum(), (~flagged).sum() + 1) >= 0.9
    (label,) = project.tune("safe", scores, truth, minimums=MINIMUMS | {"min_count": 0}).tuning.labels
    expected = positives[k - 1] if is_certified else meeting[(len(meeting) - 1) // 2]
    assert (label.cutoff, label.certified) == (expected, is_certified)


def test_cross_fitting_tunes_on_four_folds_and_counts_on_the_fifth(project):
    scores, truth = map(table, synthetic(300, 1, digits=3, noise=2))
    folds = buckets_of(hash_texts(truth["id"])) % FOLDS
    pooled = np.zeros(4, int)
    for fold in range(FOLDS):
        cutoff = project.tune("f1", scores, truth.filter(folds != fold)).tuning.labels[0].cutoff
        pooled += counts(project.report(scores, truth.filter(folds == fold), decision={"cutoff": cutoff}).labels[0])
    assert counts(project.tune("f1", scores, truth).tuning.labels[0].cross_fitted) == tuple(pooled)


def audit_tuned(project, goal, tuned_on, judged_on):
    project.tune(goal, *tuned_on, minimums=MINIMUMS).write(project.folder / "cutoffs.toml")
    return project.report(*judged_on, minimums=MINIMUMS, decision={"cutoffs": str(project.folder / "cutoffs.toml")})


def test_a_cutoff_that_passes_only_where_it_was_tuned_is_inconclusive(project):
    scores, truth = map(table, synthetic(400, 12, digits=4, noise=1.1))
    report = audit_tuned(project, "precision", (scores, truth), (scores, truth.reverse().write_csv()))
    assert "tuned-on-this-truth" in codes(report)
    assert all(label.recall.value >= 0.85 for label in report.labels)
    expected = ["pass" if label.cross_fitted.meets_minimums else "inconclusive" for label in report.labels]
    assert [label.status for label in report.labels] == expected
    assert "inconclusive" in expected


def test_another_truth_with_the_same_ids_is_not_taken_for_the_tuning_one(project):
    report = audit_tuned(project, "safe", synthetic(seed=1), synthetic(seed=2))
    assert "tuned-on-this-truth" not in codes(report)
    assert report.labels[0].cross_fitted is None


def test_a_file_of_the_first_format_still_opens(project):
    text = 'format = 1\n[cutoffs]\na = 0.95\n[tuned_on]\ngoal = "safe"\nrule = ">="\ntruth = "t"\npredictions = "p"\n'
    text += 'items = 3\nfingerprint = "00000000000000ff"\n'
    report = project.report(*from_counts(3), decision={"cutoffs": str(project.file("old.toml", text))})
    assert counts(report.labels[0]) == (0, 0, 3, 0)


def test_tuning_refuses_what_it_cannot_do(project):
    with pytest.raises(AuditError, match=r"Add \[costs\]"):
        project.tune("cost", *from_counts(3))
    with pytest.raises(AuditError, match="only yes and no"):
        project.tune("f1", {"a": [True, False]}, {"a": [1, 0]})
    config = project.file("audit.toml", "[predictions]\n")
    with pytest.raises(AuditError, match="not a file of cut-offs"):
        project.tune("f1", *from_counts(3)).write(config)
    assert config.read_text() == "[predictions]\n"


@pytest.mark.parametrize("scope", ["micro", "macro", "any", "slices"])
def test_no_scope_escapes_the_cross_fitted_figures(project, scope):
    scores, truth = synthetic(150, 1, digits=4, noise=2)
    result = project.tune("f1", scores, truth)
    result.write(project.folder / "cutoffs.toml")
    (label,) = result.tuning.labels
    assert label.cross_fitted.f1 < label.f1
    options = {"decision": {"cutoffs": str(project.folder / "cutoffs.toml")}, "items": {"slices": ["site"]}}
    for minimum, verdict in ((label.f1, "inconclusive"), (label.cross_fitted.f1 - 0.001, "pass")):
        assert (
            project.report(
                scores, truth | {"site": ["all"] * 150}, minimums={scope: {"f1": minimum}}, **options
            ).verdict
            == verdict
        )
