import re
import shlex

import numpy as np
import polars as pl
import pytest

from audit.commands.run import run_audit
from audit.commands.sample import write_sample
from audit.common import limits
from audit.config.loading import RunRequest
from tests.support.portal import Portal
from tests.support.reports import codes
from tests.support.tables import table

MINIMUMS = {"precision": 0.9, "recall": 0.85}
TRUTH = table({"a": [n % 5 == 0 for n in range(6000)], "b": [n % 7 == 0 for n in range(6000)]})
SCORES = TRUTH.with_columns(pl.col("a", "b") * 0.8 + 0.1 + pl.int_range(6000) % 11 / 1000)


def audit(project, scored, answers, **sections):
    scores = SCORES[:scored] if isinstance(scored, int) else scored
    return project.stored(scores, answers, minimums=MINIMUMS, **sections)


def reviews(items):
    return TRUTH[:items:3]


def test_a_corpus_that_has_tripled_cannot_pass(project):
    assert audit(project, 2000, reviews(2000)).verdict == "pass"
    report = audit(project, 6000, reviews(2000))
    assert (report.verdict, report.coverage.new_items, report.coverage.outdated_labels) == (
        "inconclusive",
        4000,
        ["a", "b"],
    )
    assert report.summary.endswith("because the review does not cover 66.7% of today's items.")
    assert codes(report) == ["sample-outdated"]
    assert "[truth] max_new" in report.warnings[0].message
    assert audit(project, 6000, reviews(2000)).verdict == "inconclusive"


def test_max_new_overrules_it_and_the_warning_stays(project):
    audit(project, 2000, reviews(2000))
    report = project.stored(SCORES, reviews(2000), minimums=MINIMUMS, truth={"max_new": 1})
    assert (report.verdict, codes(report)) == ("pass", ["sample-outdated"])


def test_a_fail_stands(project):
    audit(project, 2000, reviews(2000))
    assert audit(project, 6000, reviews(2000).with_columns(a=True)).verdict == "fail"


def test_slow_growth_adds_up_although_a_few_reviews_are_added(project):
    runs = [
        audit(project, scored, reviews(reviewed)) for scored, reviewed in ((2000, 2000), (2140, 2010), (2280, 2020))
    ]
    assert [(run.verdict, codes(run)) for run in runs] == [
        ("pass", []),
        ("pass", []),
        ("inconclusive", ["sample-outdated"]),
    ]


def test_a_truth_that_keeps_up_is_quiet_and_renews_the_record(project):
    first, second, third = (audit(project, items, reviews(items)) for items in (2000, 4000, 4000))
    assert (second.verdict, second.warnings, second.coverage.uncovered) == ("pass", [], pytest.approx(0, abs=0.01))
    assert [run.coverage.remembered_by for run in (first, second, third)] == [
        first.run.id,
        second.run.id,
        second.run.id,
    ]


def test_a_token_review_of_new_items_is_not_enough(project):
    audit(project, 2000, reviews(2000))
    assert audit(project, 4000, reviews(2300)).verdict == "inconclusive"


def test_a_trial_with_a_fresh_truth_does_not_renew_the_old_one(project):
    audit(project, 2000, reviews(2000))
    assert audit(project, 6000, reviews(6000)).verdict == "pass"
    assert audit(project, 6000, reviews(2000)).verdict == "inconclusive"


def test_only_the_label_whose_tags_are_on_new_items_is_held_back(project):
    """Of 1,000 items 80 are new, and of 100 tags 12 are on those."""
    truth = table(
        {"a": [(n % 10 == 0 and n < 880) or n >= 988 for n in range(1000)], "b": [n % 4 == 0 for n in range(1000)]}
    )
    audit(project, truth[:920], truth[:920:3])
    report = audit(project, truth, truth[:920:3], truth={"max_new": 0.1})
    assert [label.status for label in report.labels] == ["inconclusive", "pass"]
    assert report.summary.endswith('does not cover 12.0% of the tags for "a".')


@pytest.mark.parametrize(("reviewed", "verdict"), [(2000, "inconclusive"), (6000, "pass")])
def test_a_large_corpus_is_remembered_by_a_share_of_its_ids(project, monkeypatch, reviewed, verdict):
    monkeypatch.setattr(limits, "REMEMBERED_IDS", 500)
    audit(project, 2000, reviews(2000))
    (record,) = project.folder.glob("reports/audit/corpus/*")
    assert len(np.load(record)["scored"]) == pytest.approx(500, rel=0.15)
    report = audit(project, 6000, reviews(reviewed), compute={"shards": 3})
    assert (report.verdict, report.coverage.new_items) == (verdict, pytest.approx(4000, rel=0.05))


@pytest.mark.parametrize(("share", "verdict"), [(0.3, "inconclusive"), (0.002, "pass")])
def test_a_slice_that_the_truth_passed_over_is_uncovered(project, share, verdict):
    old = int(3000 * (1 - share))
    scores = SCORES[:3000].with_columns(
        source=pl.when(pl.int_range(3000) < old).then(pl.lit("old")).otherwise(pl.lit("new"))
    )
    report = audit(project, scores, reviews(old), items={"slices": ["source"]})
    assert report.verdict == verdict
    assert any('No item was reviewed where source is "new"' in each.message for each in report.warnings) == (
        share > 0.1
    )


def test_a_slice_that_only_the_truth_has_leaves_nothing_uncovered(project):
    truth = reviews(3000).with_columns(source=pl.lit("old"))
    assert audit(project, 3000, truth, items={"slices": ["source"]}).verdict == "pass"


def test_runs_that_left_no_record_still_show_growth(project):
    audit(project, 2000, reviews(2000))
    next(project.folder.glob("reports/audit/corpus/*")).unlink()
    assert [audit(project, 6000, reviews(2000)).verdict for _ in range(2)] == ["inconclusive"] * 2


@pytest.mark.parametrize("has_record", [True, False])
@pytest.mark.parametrize("key", ["random_sample", "allow_biased"])
def test_a_corpus_beyond_a_test_set_is_uncovered_until_the_owner_vouches(project, has_record, key):
    assert audit(project, SCORES[:3000:3], reviews(3000)).verdict == "pass"
    if not has_record:
        next(project.folder.glob("reports/audit/corpus/*")).unlink()
    runs = [audit(project, 3000, reviews(3000)) for _ in range(2)]
    assert [(run.verdict, codes(run)) for run in runs] == [("inconclusive", ["corpus-first-seen"])] * 2
    assert "[truth] random_sample = true" in runs[0].warnings[0].message
    vouched = [audit(project, scored, reviews(3000), truth={key: True}) for scored in (3000, 6000)]
    assert [run.verdict for run in vouched] == ["pass", "inconclusive"]  # what comes later still is new


def test_a_test_set_that_gains_a_row_is_still_no_sample_of_the_corpus(project):
    audit(project, SCORES[::3], reviews(6000))
    assert codes(audit(project, SCORES, pl.concat([reviews(6000), TRUTH[1]]))) == ["corpus-first-seen"]


def test_a_fresh_sample_after_a_test_set_is_quiet(project):
    audit(project, SCORES[::3], reviews(6000))
    assert (report := audit(project, SCORES, TRUTH[::4])).verdict == "pass", report.warnings


@pytest.mark.parametrize(("listed", "verdict"), [(2000, "inconclusive"), (4000, "pass")])
def test_new_items_are_no_negatives_until_the_truth_lists_their_yeses(project, listed, verdict):
    keys, yeses = {"unlisted": "negative"}, pl.col("a") | pl.col("b")
    blind = SCORES[:4000].with_columns(pl.col("a", "b") * (pl.int_range(4000) < listed))
    assert audit(project, 2000, TRUTH[:2000].filter(yeses), truth=keys).verdict == "pass"
    assert audit(project, blind, TRUTH[:listed].filter(yeses), truth=keys).verdict == verdict


@pytest.mark.parametrize(("keys", "verdict"), [({}, "inconclusive"), ({"max_new": 0.1}, "pass")])
def test_a_little_growth_holds_back_a_check_that_has_no_room_for_it(project, keys, verdict):
    """Precision is about 95%, and 7% of the tags are new."""
    truth = reviews(4500).with_columns(pl.col("a") & (pl.int_range(1500) % 110 > 0))
    assert audit(project, 4500, truth).verdict == "pass"
    report = audit(project, 4840, truth, truth=keys)
    assert (report.verdict, codes(report)) == (verdict, [] if keys else ["sample-outdated"])
    if not keys:
        assert "if the model is wrong on the uncovered items" in report.checks[0].reason
        assert [each.status for each in report.labels] == ["inconclusive", "pass"]
        assert "because the review does not cover 7.1% of today's items" in report.summary
        assert report.checks[0].bound == pytest.approx(0.93 * report.labels[0].precision.low, abs=0.01)


def test_a_label_that_was_reviewed_on_the_new_items_alone_does_not_cover_the_old(project):
    audit(project, SCORES[:3000].drop("b"), reviews(3000).drop("b"))
    partly = reviews(6000).with_columns(pl.when(pl.int_range(2000) >= 1000).then("b"))
    for _ in range(2):
        report = audit(project, SCORES.sample(fraction=1, shuffle=True, seed=0), partly, truth={"blank": "unreviewed"})
        assert [label.status for label in report.labels] == ["pass", "inconclusive"]
    assert report.warnings[0].message.startswith('The label "b" was reviewed mostly on the newest items')


def test_a_damaged_record_stops_the_audit(project):
    audit(project, 2000, reviews(2000))
    (record,) = project.folder.glob("reports/audit/corpus/*")
    content = bytearray(record.read_bytes())
    content[len(content) // 2] ^= 1
    record.write_bytes(content)
    assert "is damaged" in audit(project, 2000, reviews(2000)).problems[0]


def test_a_scheduled_run_repeats_a_pass_only_under_the_same_record(project):
    config = project.config(SCORES, reviews(6000), minimums=MINIMUMS)
    assert [run_audit(config, scheduled=True).repeated for _ in range(2)] == [False, True]
    next(project.folder.glob("reports/audit/corpus/*")).unlink()
    assert not run_audit(config, scheduled=True).repeated


def fill_in(sheet):
    rows = pl.read_csv(sheet, infer_schema=False)
    answers = rows.select("id").join(TRUTH, on="id", maintain_order="left")
    rows.with_columns(answers["a"], answers["b"], reviewed=pl.lit("yes")).write_csv(sheet)


def test_the_commands_that_the_verdict_gives_mend_a_plain_truth_and_then_a_sheet(tmp_path):
    portal = Portal(tmp_path / "my portal")
    portal.configure(predictions={"path": "scores.parquet"})
    portal.file("truth", reviews(1500))
    portal.file("scores", SCORES[:1500])
    run_audit(portal.saved_config)
    for scored in (3000, 6000):
        portal.file("new scores", SCORES[:scored])
        run = ("run", "portal.toml", "--predictions", "new scores.parquet")
        outdated = portal.call(*run)
        assert outdated.returncode == 3
        assert portal.call(*shlex.split(re.search("`label-audit (.*?)`", outdated.stdout)[1])).returncode == 0
        fill_in(portal.folder / "sample.csv")
        portal.configure(truth={"path": "sample.csv"})
        assert (
            run_audit(RunRequest(str(portal.path), str(portal.folder / "new scores.parquet")).load()).report.verdict
            == "pass"
        )
    assert "--extend sample.csv" in outdated.stdout


def test_new_items_that_were_reviewed_for_one_label_do_not_cover_another(project):
    audit(project, 2000, reviews(2000))
    partly = reviews(4000).with_columns(pl.when(pl.int_range(pl.len()) < 667).then("b"))
    report = audit(project, 4000, partly, truth={"blank": "unreviewed"})
    assert [label.status for label in report.labels] == ["pass", "inconclusive"]
    assert report.summary.endswith("""does not cover 50.0% of today's items for "b".""")


def test_more_reviews_of_old_items_do_not_hide_slow_growth(project):
    sizes = ((2000, 6), (2150, 4), (2300, 3))
    runs = [audit(project, scored, TRUTH[:2000:step], truth={"max_new": 0.1}) for scored, step in sizes]
    assert [run.verdict for run in runs] == ["pass", "pass", "inconclusive"]


def test_a_small_new_slice_without_reviews_is_named_although_the_verdict_stands(project):
    scores = SCORES[:2150].with_columns(is_new=pl.int_range(2150) >= 2000)
    first, second = (
        audit(project, each, reviews(2000), items={"slices": ["is_new"]}) for each in (scores[:2000], scores)
    )
    assert (first.warnings, second.verdict) == ([], "pass")
    assert second.warnings[0].message.startswith('No item was reviewed where is_new is "true"')


def test_a_sheet_that_lost_its_design_cannot_pass_and_still_grows_old(project):
    sheet = project.folder / "sheet.csv"
    write_sample(project.config(SCORES[:2000]), 600, sheet, None, None)
    fill_in(sheet)
    assert audit(project, 2000, sheet).warnings == []
    sheet = sheet.rename(project.folder / "done.csv")
    assert [audit(project, 2000, sheet, truth={"random_sample": key}).verdict for key in (False, True)] == [
        "inconclusive",
        "pass",
    ]
    report = audit(project, 4000, sheet)
    assert (report.verdict, codes(report)) == ("inconclusive", ["design-missing", "sample-outdated"])
