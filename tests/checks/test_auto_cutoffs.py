"""`cutoff = "auto"`: each run chooses its cut-offs, and publishes at just those."""

import numpy as np
import polars as pl
import pytest

import audit
from audit.commands.compare import compare_models
from audit.commands.live import read_status
from audit.commands.review import review_run
from tests.support.portal import Portal

ITEMS, REVIEWED = 6_000, 2_000


class Retrained(Portal):
    """Floods and Heat each apply to a fifth of the items, of which a random third are reviewed."""

    def __init__(self, folder):
        super().__init__(folder)
        self.applies = np.random.default_rng(0).random((ITEMS, 2)) < 0.2
        self.review(REVIEWED)
        self.train("good")
        self.configure(
            truth={"path": "truth.parquet", "random_sample": True},
            decision={"cutoff": "auto"},
            publish={"path": "tags.parquet"},
            baseline={"max_drop": 0.05},
        )

    def review(self, items):
        self.file("truth", dict(zip(self.labels, self.applies[:items].T, strict=True)))

    def train(self, name, seed=1, shift=0, distance=4.5):
        scores = distance * self.applies + np.random.default_rng(seed).normal(shift, 1, self.applies.shape)
        self.file(name, dict(zip(self.labels, scores.T, strict=True)))
        return scores

    @property
    def live_model(self):
        return read_status(self.saved_config).live.labels[0].model


@pytest.fixture
def portal(tmp_path):
    return Retrained(tmp_path)


def test_shifted_scores_pass_and_are_published_at_the_chosen_cutoffs(portal):
    portal.audit()
    scores = portal.train("v2", seed=2, shift=30)
    run = portal.audit("v2")
    assert run.report.verdict == "pass" and all(31 < each.cutoff < 34 for each in run.report.labels)
    tags = pl.read_parquet(portal.folder / "tags.parquet").filter(source="model", label="Heat")
    assert tags.height == np.count_nonzero(scores[REVIEWED:, 1] >= run.report.cutoffs["Heat"])
    assert f"{run.report.cutoffs['Heat']:g} for model&nbsp;2" in portal.store.history_page.read_text(encoding="utf-8")
    assert f"At a cut-off of {run.report.cutoffs['Heat']:g}" in run.page.read_text(encoding="utf-8")


def test_a_rerun_chooses_the_same_although_its_own_tags_are_now_the_baseline(portal):
    portal.configure(baseline={})
    portal.train("old", seed=9, distance=3.7)
    portal.audit("old")
    portal.train("good", distance=3.7)
    first, again = portal.audit(), portal.audit()
    assert again.report.comparison.publication and again.report.cutoffs == first.report.cutoffs


def test_a_label_keeps_its_own_cutoff_and_a_hopeless_one_gets_the_nearest(portal):
    portal.configure(decision={"cutoff": "auto", "cutoffs": {"Floods": 0.5}})
    portal.train("weak", distance=2)
    floods, heat = portal.audit("weak").report.labels
    assert (floods.cutoff, heat.status, heat.advice.kind) == (0.5, "fail", "improve-model")
    assert 1 < heat.cutoff == heat.advice.nearest.cutoff < 2.5


def test_more_answers_are_no_way_around_a_rejection_or_a_newer_model(portal):
    first = portal.audit(model="v1")
    portal.train("v2", seed=2)
    second = portal.audit("v2", model="v2")
    portal.review(REVIEWED // 2)
    assert portal.audit(model="v1").report.cutoffs != first.report.cutoffs
    assert (portal.verdicts[-1], portal.live_model) == ("pass", "v2")

    review_run(second.folder, "rejected", "Ann", None)
    again = portal.audit("v2", model="v2")
    assert again.report.cutoffs != second.report.cutoffs and not again.publications


def test_a_baselines_scores_need_cutoffs_of_their_own(portal):
    portal.train("old", seed=3)
    portal.configure(baseline={"path": "old.parquet"})
    with pytest.raises(audit.AuditError, match=r"\[baseline\] cutoff"):
        portal.audit()
    portal.configure(baseline={"path": "old.parquet", "cutoff": 2.25})
    assert portal.audit().report.comparison.labels[0].cutoff == 2.25


def test_compare_and_evaluate_choose_for_each_model(portal):
    scores = portal.train("shifted", shift=30)
    first, second = compare_models(
        str(portal.path), [str(portal.folder / f"{each}.parquet") for each in ("good", "shifted")]
    )
    assert [each.cutoff for each in second.comparison.labels] == list(first.cutoffs.values())
    assert second.verdict == "pass" and second.comparison.fixed + second.comparison.broken < 20
    assert audit.evaluate(portal.applies, scores, cutoff="auto", precision=0.9, recall=0.85).verdict == "pass"
