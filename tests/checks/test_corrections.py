"""Corrections can fail a model, and cannot pass one."""

import shlex

import polars as pl
import pytest

from audit.commands.sample import write_sample
from audit.sampling.team import Team
from tests.support.reports import codes, message_of
from tests.support.tables import sampled

MINIMUMS = {"precision": 0.9, "recall": 0.85}
CODE = "corrections-change-verdict"


def overturn(project, scores, truth, how_many, *, is_tagged=True, is_true=False):
    """The [truth] keys of corrections that reverse the truth on some items with one outcome."""
    rows = truth.join(scores, on="id", suffix=" score", maintain_order="left")
    rows = rows.filter((pl.col("a score") > 0.5) == is_tagged, pl.col("a") == is_true).head(how_many)
    return {"corrections": str(project.file("fixes", rows.select("id", label=pl.lit("a"), label_applies=not is_true)))}


@pytest.mark.parametrize(
    ("false_alarms", "keys", "verdict", "found", "kind"),
    [
        (56, {}, "inconclusive", [CODE], "review-fairly"),
        (36, {}, "inconclusive", [CODE], "review-more"),
        (56, {"allow_biased": True}, "pass", [CODE], None),
        (16, {}, "pass", [], None),
    ],
)
def test_a_check_must_pass_without_the_corrections_too(project, false_alarms, keys, verdict, found, kind):
    inputs = sampled(400 - false_alarms, false_alarms, 16, 1584, corpus=20_000)
    report = project.report(*inputs, minimums=MINIMUMS, truth=keys | overturn(project, *inputs, false_alarms - 10))
    (label,) = report.labels
    assert (report.verdict, codes(report), label.advice and label.advice.kind) == (verdict, found, kind)
    assert label.fp == 10
    assert (report.checks[0].bound >= 0.9) == (verdict == "pass")
    assert all(
        "second review" in message_of(report, code) and "allow_biased" in message_of(report, code) for code in found
    )


def test_they_can_fail_a_model(project):
    inputs = sampled(390, 10, 16, 1584, corpus=20_000)
    report = project.report(*inputs, minimums=MINIMUMS, truth=overturn(project, *inputs, 40, is_true=True))
    assert (report.verdict, report.corrections.verdict, codes(report)) == ("fail", "pass", [])


def test_they_cannot_clear_a_loss_against_the_baseline(project):
    scores, truth = sampled(360, 0, 40, 1600, corpus=2000)
    deployed = truth.with_columns(pl.col("a") * 0.9)
    keys = overturn(project, scores, truth, 40, is_tagged=False, is_true=True)
    report = project.report(scores, truth, deployed, truth=keys)
    assert (report.verdict, report.corrections.verdict) == ("inconclusive", "fail")
    assert report.checks[1].reason.startswith("Without the corrections, recall fell")
    assert report.labels[0].advice.kind == "review-fairly"


def test_they_cannot_shrink_a_failing_slice_out_of_sight(project):
    scores, truth = sampled(400, 0, 25, 1575, corpus=2000)
    truth = truth.with_columns(site=(scores["a"] < 0.5) & pl.col("a"))
    keys = overturn(project, scores, truth, 25, is_tagged=False, is_true=True)
    sections = {"items": {"slices": ["site"]}, "minimums": {"slices": {"recall": 0.7}}}
    assert project.report(scores, truth, truth=keys, **sections).verdict == "inconclusive"


def test_those_that_settle_a_dispute_count_on_both_sides(project):
    """Without the disputed items, which are all right tags, precision would be 89%."""
    scores, truth = sampled(460, 40, 0, 500, corpus=1000)
    disputed = truth.filter("a").head(150)
    rows = pl.concat(
        [truth.with_columns(reviewed_by=pl.lit("A")), disputed.with_columns(a=False, reviewed_by=pl.lit("B"))]
    )
    settled = project.file("settled", disputed.select("id", label=pl.lit("a"), label_applies=True))
    report = project.report(scores, rows, minimums=MINIMUMS, truth={"corrections": str(settled)})
    assert (report.verdict, report.corrections.labels[0].tp, report.corrections.changed) == ("pass", 460, 150)


def test_the_advised_command_gives_every_item_of_a_sample_a_second_review(portal):
    scores, truth = sampled(344, 56, 16, 1584, corpus=2000)
    portal.file("scores", scores)
    folder = portal.folder / "sample"
    portal.configure(predictions={"path": "scores.parquet"}, truth={"path": "sample"})
    write_sample(portal.saved_config, 900, folder, None, None, team=Team(["A", "B"], overlap=0))
    for sheet in folder.glob("*.csv"):
        pl.read_csv(sheet).drop("a").join(truth, on="id").with_columns(reviewed=True).write_csv(sheet)
    first = pl.concat(map(pl.read_csv, folder.glob("*.csv"))).select("id", "a")
    portal.configure(truth={"path": "sample"} | overturn(portal, scores, first, 50))

    command = message_of(portal.audit("scores").report, CODE).split("`")[1].replace("NAME,NAME", "A,B")
    assert portal.call(*shlex.split(command)[1:]).returncode == 0
    rows = pl.concat((pl.read_csv(sheet, infer_schema=False) for sheet in folder.glob("*.csv")), how="diagonal")
    assert (rows.n_unique(["id", "reviewed_by"]), rows["id"].n_unique(), rows["reviewed"].count()) == (1800, 900, 900)
