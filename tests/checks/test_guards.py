"""The guards against a copy of the truth, and against answers or a catalogue that were not read."""

import polars as pl
import pytest

from tests.support.reports import codes, message_of
from tests.support.tables import sampled, table

EQUAL = "predictions-equal-truth"
SCORES, TRUTH = sampled(388, 12, 16, 1584, corpus=4000)


@pytest.mark.parametrize(
    ("cases", "change", "keys", "is_held"),
    [
        (200, pl.col("a"), {}, True),
        (200, pl.col("a") * 0.98 + 0.01, {}, True),
        (199, pl.col("a"), {}, False),
        (201, pl.col("a") & (pl.int_range(pl.len()) > 0), {}, False),
        (200, pl.col("a") * 0.8 + pl.int_range(pl.len()) % 3 / 100, {}, False),
        (200, pl.col("a"), {"allow_equal": True}, False),
    ],
    ids=["yes and no", "two scores", "few", "one mistake", "real scores", "allowed"],
)
def test_predictions_that_equal_the_truth_cannot_pass(project, cases, change, keys, is_held):
    truth = table({"a": [n < cases for n in range(500)]})
    report = project.report(truth.with_columns(change), truth, truth=keys)
    assert (report.verdict, codes(report)) == (("inconclusive", [EQUAL]) if is_held else ("pass", []))


def test_the_truth_laid_over_real_scores_is_noticed_label_by_label(project):
    merged = SCORES.with_columns(b="a").update(TRUTH.cast({"a": pl.Float64}), on="id")
    report = project.report(merged, TRUTH.with_columns(b="a"), truth={"allow_biased": True})
    assert [each.status for each in report.labels] == ["inconclusive", "pass"]
    assert "[truth] allow_equal" in message_of(report, EQUAL)


def test_the_cases_of_labels_that_are_all_flawless_add_up(project):
    truth = table({"a": [n % 2 == 0 for n in range(200)], "b": [n % 2 == 1 for n in range(200)]})
    assert project.report(truth, truth).verdict == "inconclusive"


@pytest.mark.parametrize(("mark", "found"), [(None, ["unreviewed-answers"]), ("no", []), ("yes", [])])
def test_answers_in_a_row_without_a_mark_hold_the_pass_back(project, mark, found):
    is_first_yes = pl.col("a") & pl.col("a").is_first_distinct()
    truth = TRUTH.with_columns(reviewed=pl.when(is_first_yes).then(pl.lit(mark, pl.String)).otherwise(pl.lit("yes")))
    report = project.report(SCORES, truth)
    assert (report.verdict, codes(report)) == ("inconclusive" if found else "pass", found)


@pytest.mark.parametrize(("stray", "found"), [("more.csv_old", ["files-ignored"]), ("README.md", [])])
@pytest.mark.parametrize("key", ["path", "corrections"])
def test_a_file_of_answers_that_was_passed_over_holds_the_pass_back(project, key, stray, found):
    project.file("path/truth", TRUTH)
    project.file("corrections/fixes.csv", "id,label,label_applies\nitem-0,a,\n")
    project.file(f"{key}/{stray}", "id,a\nitem-1,1\n")
    report = project.report(SCORES, truth={name: str(project.folder / name) for name in ("path", "corrections")})
    assert (report.verdict, codes(report)) == ("inconclusive" if found else "pass", found)


@pytest.mark.parametrize(("key", "verdict"), [("group", "inconclusive"), ("title", "pass")])
def test_a_catalogue_that_lacks_most_items_cannot_say_their_groups(project, key, verdict):
    ids = pl.when(pl.int_range(pl.len()) < 50).then("id").otherwise(pl.col("id").str.to_uppercase())
    catalogue = project.file("catalogue", SCORES.select(ids, family=pl.int_range(pl.len()).cast(pl.String)))
    report = project.report(SCORES, TRUTH, items={"path": str(catalogue), key: "family"})
    assert (report.verdict, codes(report)) == (verdict, ["few-ids-match"])
