"""A truth without weights that reviewed some known part of the corpus less often than the rest."""

from dataclasses import replace

import polars as pl
import pytest

from tests.support.reports import codes
from tests.support.tables import as_long, synthetic, table

MINIMUMS = {"precision": 0.9, "recall": 0.85}
SCORES, TRUTH = map(table, synthetic(6000, 2, digits=4, noise=0.8))
LOPSIDED = pl.concat([TRUTH[:4800:12], TRUTH[4800:]])  # a twelfth of the first 80%, and all the rest
SHUFFLED = SCORES.with_columns(site=pl.when(pl.int_range(6000) < 4800).then(pl.lit("big")).otherwise(pl.lit("small")))
SHUFFLED = SHUFFLED.sample(fraction=1, shuffle=True, seed=0)


def test_a_slice_with_too_few_reviews_is_uncovered_but_for_those(project):
    report = project.report(SHUFFLED, LOPSIDED, minimums=MINIMUMS, items={"slices": ["site"]})
    assert (report.verdict, codes(report)) == ("inconclusive", ["sample-outdated"])
    assert report.coverage.uncovered == pytest.approx(0.8 * 11 / 12)
    assert report.warnings[0].message.startswith('25.0% of the reviews are of the items where site is "big"')


@pytest.mark.parametrize(
    ("truth", "keys"),
    [
        (LOPSIDED.with_columns(sample_weight=pl.when(pl.int_range(1600) < 400).then(12).otherwise(1)), {}),
        (LOPSIDED, {"random_sample": True}),
        (TRUTH[::4], {}),
    ],
)
def test_weights_the_owners_word_or_a_fair_sample_mend_it(project, truth, keys):
    report = project.report(SHUFFLED, truth, minimums=MINIMUMS, items={"slices": ["site"]}, truth=keys)
    assert (report.verdict, report.warnings) == ("pass", [])


def test_new_items_that_were_all_reviewed_do_not_stand_for_the_old_ones_on_any_later_run(project):
    assert project.stored(SCORES[:4800], TRUTH[:4800:12], minimums={"recall": 0.5}).verdict == "pass"
    for _ in range(2):
        report = project.stored(SHUFFLED, LOPSIDED, minimums=MINIMUMS)
        assert report.verdict == "inconclusive"
        assert "from before the corpus grew" in report.warnings[0].message


@pytest.mark.parametrize("is_long", [False, True])
@pytest.mark.parametrize("shards", [1, 3])
def test_the_middle_of_the_predictions_must_be_reviewed_too(project, is_long, shards):
    project.sizes = replace(project.sizes, batch_rows=700, chunk_rows=1100)
    scores, keys = (as_long(SCORES), {"label": "label", "value": "value"}) if is_long else (SCORES, {})
    truth = pl.concat([TRUTH[:1500:3], TRUTH[4500::3]])
    report = project.report(scores, truth, minimums=MINIMUMS, predictions=keys, compute={"shards": shards})
    assert (report.verdict, report.coverage.uncovered) == ("inconclusive", pytest.approx(0.5, abs=0.01))
    assert "stretches of predictions.parquet" in report.warnings[0].message
