"""Items that a truth passed over without any history to show it: an end of the file, and a weighted truth's gaps."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from audit.common import limits
from audit.dataset.cells import Answers, Grid
from audit.measure.file_ends import _reviewed_stretch
from tests.support.reports import codes
from tests.support.tables import as_long, synthetic, table

MINIMUMS = {"precision": 0.9, "recall": 0.85}
SCORES, TRUTH = map(table, synthetic(6000, 2, digits=4, noise=0.8))
ROW = pl.int_range(pl.len())


@pytest.mark.parametrize("truth", [TRUTH[:4200:3], TRUTH[1800::3], TRUTH[900:5100:3]], ids=["last", "first", "both"])
def test_an_unreviewed_end_holds_the_pass_back_until_the_owner_vouches(project, truth):
    report = project.report(SCORES, truth, minimums=MINIMUMS)
    assert (report.verdict, codes(report)) == ("inconclusive", ["sample-outdated"])
    assert report.coverage.uncovered == pytest.approx(0.3, abs=0.001)
    assert all(text in report.warnings[0].message for text in ("one end", "label-audit sample", "random_sample = true"))
    for keys in ({"random_sample": True}, {"allow_biased": True}, {"max_new": 0.4}):
        assert project.report(SCORES, truth, minimums=MINIMUMS, truth=keys).verdict == "pass"


def test_fair_samples_are_quiet_in_any_order_of_the_predictions(project):
    for seed, scores in enumerate([SCORES, SCORES.sort("label 0"), SCORES.sort("id")]):
        report = project.report(scores, TRUTH.sample(1000, seed=seed), minimums=MINIMUMS)
        assert (report.verdict, report.warnings, report.coverage.uncovered) == ("pass", [], 0)


@pytest.mark.parametrize("layout", ["wide", "long", "repeated"])
@pytest.mark.parametrize("shards", [1, 3])
def test_a_short_end_lowers_the_bounds_by_its_items_and_its_tags(project, layout, shards):
    project.sizes = replace(project.sizes, batch_rows=700, chunk_rows=1100)
    scores = {"wide": SCORES, "long": as_long(SCORES), "repeated": pl.concat([SCORES, SCORES[:50]])}[layout]
    keys = {"label": "label", "value": "value"} if layout == "long" else {}
    sections = {"minimums": MINIMUMS, "predictions": keys, "compute": {"shards": shards}}
    plain = project.report(scores, TRUTH[:5701:3], truth={"random_sample": True}, **sections).checks
    lowered = project.report(scores, TRUTH[:5701:3], **sections).checks
    is_tagged = SCORES["label 0"] >= 0.5
    covered = [is_tagged[:5701].sum() / is_tagged.sum(), 5701 / 6000]
    assert [after.bound / before.bound for before, after in zip(plain[:2], lowered, strict=False)] == pytest.approx(
        covered
    )


def test_of_a_large_corpus_a_share_of_the_items_is_counted(project, monkeypatch):
    monkeypatch.setattr(limits, "REMEMBERED_IDS", 1500)
    assert project.report(SCORES, TRUTH[:3000:3]).coverage.uncovered == pytest.approx(0.5, abs=0.05)


@pytest.mark.parametrize("layout", ["wide", "long"])
def test_a_label_that_only_the_last_rows_were_reviewed_for_is_held_back_alone(project, layout):
    truth = TRUTH[::3].with_columns(pl.when(ROW > 1400).then("label 1"))
    keys = {"blank": "unreviewed"}
    if layout == "long":
        truth, keys = as_long(truth).drop_nulls(), keys | {"label": "label", "value": "value"}
    report = project.report(SCORES, truth, minimums=MINIMUMS, truth=keys)
    assert [each.status for each in report.labels] == ["pass", "inconclusive"]
    assert report.labels[1].advice.message.startswith('Have "label 1" answered on every reviewed item.')


@pytest.mark.parametrize(("weight", "verdict"), [(1, "inconclusive"), (2, "pass")])
def test_uneven_weights_answer_for_an_end_only_if_they_add_up_to_the_corpus(project, weight, verdict):
    truth = TRUTH[:3000:2].with_columns(sample_weight=weight * (1.5 + ROW % 2))
    assert project.report(SCORES, truth, minimums=MINIMUMS).verdict == verdict


@pytest.mark.parametrize(
    ("every", "keys", "status"),
    [
        (4, {}, "inconclusive"),
        (4, {"random_sample": True}, "inconclusive"),
        (4, {"max_new": 0.4}, "pass"),
        (200, {}, "pass"),
    ],
)
def test_the_weight_on_which_a_label_is_unknown_is_uncovered(project, every, keys, status):
    truth = TRUTH[::3].with_columns(pl.when(ROW % every != 1).then("label 1"), sample_weight=2 + ROW % 3)
    report = project.report(SCORES, truth, minimums=MINIMUMS, truth={"blank": "unreviewed"} | keys)
    assert [each.status for each in report.labels] == ["pass", status]
    assert any('no answer for "label 1"' in each.message for each in report.warnings) == (every == 4)


@given(st.lists(st.tuples(st.booleans(), st.booleans(), st.booleans()), min_size=1, max_size=8))
def test_the_reviewed_stretch_is_that_of_the_known_cells(rows):
    complete, *known = np.array(rows).T
    grid = Grid(2, len(rows))
    noes, unknown = np.flatnonzero(np.array(known) & ~complete), np.flatnonzero(~np.array(known) & complete)
    first, last = _reviewed_stretch(Answers(grid, complete, noes[:0], noes, unknown))
    assert first.tolist() == [min(np.flatnonzero(each), default=len(rows)) for each in known]
    assert last.tolist() == [max(np.flatnonzero(each), default=-1) for each in known]
