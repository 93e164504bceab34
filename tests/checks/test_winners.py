"""Among many labels or models, a narrow pass may be luck."""

import polars as pl
import pytest

from audit.commands.compare import compare_models
from audit.commands.run import run_audit
from tests.support.publishing import publish, said
from tests.support.tables import sampled

WRONG = {"clear": 8, "narrow": 28, "poor": 60, "worse": 70}  # of 400 tags


def labels_with(wrong, corpus=20_000):
    scores, truth = sampled(400, 0, 0, 1600, corpus=corpus)
    is_right = {name: pl.col("a") & (pl.col("a").cum_sum() > times) for name, times in wrong.items()}
    return scores.select("id", **dict.fromkeys(wrong, "a")), truth.select("id", **is_right)


def publish_partly(project, inputs, **minimums):
    run_audit(config := project.config(*inputs, minimums={"precision": 0.9} | minimums))
    return publish(config, "tags.csv", partial=True)


@pytest.mark.parametrize(
    ("corpus", "keys", "is_withheld"),
    [
        (20_000, {}, True),
        (20_000, {"confidence": False}, False),
        (20_000, {"confidence": 0.975}, False),
        (2000, {}, False),
    ],
)
def test_partial_publishing_withholds_a_narrow_pass_by_the_default_bound(project, corpus, keys, is_withheld):
    result = publish_partly(project, labels_with(WRONG, corpus), **keys)
    assert [each.status for each in result.run.report.labels] == ["pass", "pass", "fail", "fail"]
    assert result.publication.withheld == ["narrow"] * is_withheld + ["poor", "worse"]
    assert any('"narrow" passed too narrowly' in line for line in result.in_words()) == is_withheld


def test_a_run_that_passes_whole_needs_no_correction(project):
    assert publish_partly(project, labels_with(dict.fromkeys("abcd", 28))).publication.withheld == []


def test_a_refusal_says_why_the_only_pass_was_not_enough(project):
    assert "too narrowly" in said(publish_partly(project, labels_with(WRONG | {"clear": 50})))


def test_partial_publishing_is_no_way_around_an_average(project):
    result = publish_partly(project, labels_with({"a": 8, "b": 12}), micro={"precision": 0.99})
    assert (result.publication, result.permission.refusal) == (None, "average")


@pytest.mark.parametrize(("rival", "verdicts"), [("poor", ["inconclusive", "fail"]), ("clear", ["pass", "pass"])])
def test_a_narrow_pass_among_models_stands_only_beside_clear_ones(portal, rival, verdicts):
    scores, truth = sampled(500, 0, 0, 1500, corpus=20_000)
    portal.file("truth", truth)
    portal.configure(minimums={"recall": 0.9})
    yeses = truth.filter("a")["id"]
    missed = {"narrow": 36, "poor": 80, "clear": 5}
    files = [
        str(portal.file(name, scores.with_columns(pl.col("a") * ~pl.col("id").is_in(yeses[: missed[name]].implode()))))
        for name in ("narrow", rival)
    ]
    assert portal.audit("narrow").report.verdict == "pass"
    reports = compare_models(str(portal.path), files)
    assert [report.verdict for report in reports] == verdicts
    assert (
        [report.labels[0].status for report in reports] == [report.checks[0].status for report in reports] == verdicts
    )
