"""What an inconclusive audit says: how many more reviews will settle it, and how to get them."""

import shlex

import numpy as np
import polars as pl
import pytest

from audit.commands.sample import write_sample
from audit.render.terminal import format_report
from audit.stats.forecast import Prospect, growth_to_settle
from audit.stats.intervals import lower_limit
from tests.support.tables import sampled, synthetic, table

MINIMUMS = {"precision": 0.9, "recall": 0.85}


@pytest.mark.parametrize(("right", "tags"), [(57, 60), (55, 60), (20, 20), (372, 400)])
def test_the_forecast_agrees_with_drawing_the_further_reviews(right, tags):
    random = np.random.default_rng(0)
    truly = random.beta(right + 0.5, tags - right + 0.5, 20_000)

    def settled(growth):
        later = round(tags * growth)
        then = right + random.binomial(later - tags, truly)
        return np.mean((lower_limit(then, later, 0.025) >= 0.9) | (then < 0.9 * later))

    span = growth_to_settle(Prospect(right / tags, tags, 0.9, 0.025, 0, 0, fails_by_estimate=True))
    assert 1 < span.low < span.likely < span.high
    assert (settled(span.likely), settled(span.high)) == (pytest.approx(0.8, abs=0.07), pytest.approx(0.9, abs=0.04))


def test_a_label_that_looks_good_is_told_so_with_a_number_and_a_range(project):
    report = project.report(*sampled(57, 3, 1, 239, corpus=50_000), minimums=MINIMUMS)
    advice = report.labels[0].advice
    low, high = advice.more_items_range
    assert (advice.kind, low < advice.more_items < high) == ("review-more", True)
    assert advice.message.startswith(
        f"This label looks good, and is not yet proven: about {advice.more_items:,} more reviews (likely {low:,} to"
    )
    assert report.summary.startswith(f"These tags look good, but are not yet proven: about {advice.more_items:,} more")
    assert "Pick them at random from the unreviewed items" in format_report(report)


def test_the_total_is_that_of_the_dearest_label_unless_that_is_waived(project):
    scores, truth = sampled(60, 0, 0, 240, corpus=50_000)
    wrong = {"easy": 2, "dear": 5}
    scores = scores.select("id", **dict.fromkeys(wrong, "a"))
    truth = truth.select("id", **{name: pl.col("a") & (pl.col("a").cum_sum() > n) for name, n in wrong.items()})
    report = project.report(scores, truth, minimums={"precision": 0.9})
    easy, dear = (each.advice.more_items for each in report.labels)
    assert report.advice.more_items == dear > easy
    assert f"Without dear, about {easy:,} would do." in report.advice.message
    waiver = {"label": "dear", "until": "2999-01-01", "by": "Portal team", "why": "It is rare."}
    assert project.report(scores, truth, minimums={"precision": 0.9}, waivers=[waiver]).advice.more_items == easy


def test_an_average_that_is_not_yet_proven_has_a_number_too(project):
    report = project.report(*sampled(57, 3, 1, 239, corpus=50_000), minimums={"micro": {"precision": 0.9}})
    assert (report.verdict, report.labels[0].advice, report.advice.more_items > 300) == ("inconclusive", None, True)


@pytest.mark.parametrize(
    ("keys", "kind", "more"), [({}, "review-more", 100), ({"confidence": 0.95}, "too-close", None)]
)
def test_no_more_reviews_are_asked_for_than_there_are_items(project, keys, kind, more):
    advice = project.report(*sampled(270, 30, corpus=400), minimums=MINIMUMS | keys).labels[0].advice
    assert (advice.kind, advice.more_items_range and advice.more_items_range[1]) == (kind, more)


@pytest.mark.parametrize("corpus", [100, 5000])
def test_a_fail_that_could_be_chance_has_a_number(project, corpus):
    report = project.report(*sampled(43, 7, 0, 50, corpus=corpus), minimums=MINIMUMS)
    assert (report.verdict, report.advice.more_items) == ("fail", report.labels[0].advice.more_items)
    assert ("score those too" in report.advice.message) == (corpus == 100)


def test_a_label_without_a_reviewed_case_goes_by_its_tags(project):
    scores, truth = sampled(0, 0, 0, 100, corpus=50_000)
    scores = scores.with_columns(pl.col("a") + 0.8 * (pl.int_range(pl.len()) % 100 == 1))
    advice = project.report(scores, truth, minimums=MINIMUMS).labels[0].advice
    assert advice.message.startswith("No reviewed item bears on this label yet")
    assert advice.more_items == 17_000


@pytest.mark.parametrize(("corpus", "is_offered"), [(50_000, False), (1500, True)])
def test_a_queue_is_offered_only_where_it_is_shorter_than_the_reviews(project, corpus, is_offered):
    (label,) = project.report(*sampled(56, 4, 1, 239, corpus=corpus), minimums=MINIMUMS).labels
    assert (label.status, label.advice.kind, label.triage.items > 0) == ("inconclusive", "review-more", True)
    assert ("--queue" in label.advice.message) == is_offered


def test_the_advised_command_tops_a_sample_up_until_it_passes(portal):
    scores, truth = map(table, synthetic(20_000, 2, digits=4, noise=0.8, prevalence=0.2))
    portal.file("scores", scores)
    portal.configure(predictions={"path": "scores.parquet"}, truth={"path": "sheet.csv"})
    write_sample(portal.saved_config, 150, sheet := portal.folder / "sheet.csv", 1, None)

    def review_and_audit():
        rows = pl.read_csv(sheet).select("id", "sample_weight")
        rows.join(truth, on="id").with_columns(reviewed=True).write_csv(sheet)
        return portal.audit("scores").report

    first = review_and_audit()
    assert first.verdict == "inconclusive"
    assert portal.call(*shlex.split(first.advice.message.split("`")[1])[1:]).returncode == 0
    second = review_and_audit()
    assert (second.verdict, second.items.reviewed, second.advice) == ("pass", 150 + first.advice.more_items, None)
