import json

import pytest

from tests.support.tables import synthetic

MINIMUMS = {"precision": 0.9, "recall": 0.85}


def test_failing_leaves_a_passing_label_alone_and_does_not_call_it_tuned(project):
    scores, truth = synthetic(600, 2, digits=4, noise=1)
    decision = {"cutoffs": {"label 0": 0.6, "label 1": 0.99}}
    result = project.tune("precision", scores, truth, only_failing=True, minimums=MINIMUMS, decision=decision)
    result.write(project.folder / "cutoffs.toml")
    report = project.report(
        scores, truth, minimums=MINIMUMS, decision={"cutoffs": str(project.folder / "cutoffs.toml")}
    )
    kept, tuned = report.labels
    assert (kept.cutoff, kept.status, kept.cross_fitted) == (0.6, "pass", None)
    assert tuned.cutoff < 0.99 and tuned.cross_fitted
    assert tuned.status == ("inconclusive" if result.tuning.labels[1].blocked_by else "pass")


def test_a_safe_cutoff_that_is_worse_than_the_baseline_gives_way_to_one_that_passes(project):
    scores, truth = synthetic(3000, 1, digits=4, noise=0.9)
    sections = {"minimums": MINIMUMS, "baseline": {"cutoff": 0.5}, "decision": {"cutoff": 0.9}}
    assert project.tune("safe", scores, truth, **sections | {"baseline": None}).tuning.labels[0].certified
    result = project.tune("safe", scores, truth, scores, **sections)
    (label,) = result.tuning.labels
    assert (label.certified, label.blocked_by) == (False, None)
    assert label.cross_fitted.recall == pytest.approx(label.recall, abs=0.01)
    result.write(project.folder / "cutoffs.toml")
    sections["decision"] = {"cutoffs": str(project.folder / "cutoffs.toml")}
    assert project.report(scores, truth, scores, **sections).verdict == "pass"


def test_a_missing_baseline_does_not_stop_it(project):
    (warning,) = project.tune("f1", *synthetic(), baseline={"path": "gone.parquet"}).tuning.warnings
    assert "not held against the baseline" in warning.message


def test_it_takes_other_predictions(portal):
    done = portal.call("tune", portal.path, "--failing", "--predictions", "bad.parquet", "--json")
    assert [each["kept"] for each in json.loads(done.stdout)["labels"]] == [True, False]
