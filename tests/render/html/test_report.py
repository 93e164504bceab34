import html
import re

import numpy as np
import polars as pl
import pytest

import audit
from audit.checks import ways_out
from audit.model.report import Change, CuratorShare, Rate
from audit.render.html.changes import change_in_words
from audit.render.html.report import render_report
from tests.support.tables import from_counts


def words(result, section=None):
    """What a reader sees in the page, or in one section of it."""
    markup = re.search(f'<section id="{section}">.*?</section>', result.html, re.S)[0] if section else result.html
    markup = re.sub(r"<(style|script|svg|template)\b.*?</\1>", "", markup, flags=re.S)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", markup)).split())


def counted(tp, fp, fn, tn):
    """Tables for one label with these four counts."""
    return [columns | {"id": range(tp + fp + fn + tn)} for columns in from_counts(tp, fp, fn, tn, "Heat")]


def test_the_four_counts_are_in_plain_words(audited):
    text = words(audited(*counted(609, 127, 446, 8818)), "labels")
    assert "127 of 736 tags are wrong; 446 of 1,055 items were missed." in text
    assert "Of the items left untagged, 4.8% should have had the tag" in text
    assert "Tagging everything would miss nothing, at a precision of 10.5%" in text


def test_labels_come_worst_first(audited, tables):
    predictions, truth = tables(["Good", "Bad", "Fair"])
    result = audited(predictions.with_columns(Good=truth["Good"] * 0.9, Bad=1 - pl.col("Bad")), truth)
    for section in ("scorecard", "labels"):
        assert list(dict.fromkeys(re.findall("Good|Bad|Fair", words(result, section)))) == ["Bad", "Fair", "Good"]


def test_a_near_miss_is_never_rounded_up_to_its_minimum(audited):
    predictions, truth = counted(8996, 1004, 0, 100)
    truth["site"] = ["north"] * len(truth["id"])
    minimums = {"precision": 0.9, "micro": {"precision": 0.9}, "macro": {"precision": 0.9}, "any": {"precision": 0.9}}
    minimums["slices"] = {"precision": 0.9, "micro": {"precision": 0.9}}
    result = audited(predictions, truth, pl.DataFrame(predictions), minimums=minimums, items={"slices": ["site"]})
    assert "89.96%" in words(result, "scorecard")
    assert "90.0%" not in result.html


def test_a_close_call_is_marked(audited):
    assert "close call" in words(audited(*counted(91, 9, 0, 100)), "scorecard")
    assert "close call" not in words(audited(*counted(990, 10, 0, 100)), "scorecard")


def test_an_undefined_figure_comes_with_its_reason(audited):
    result = audited(*counted(0, 0, 30, 30))
    assert result.report.labels[0].precision.reason in words(result, "scorecard")
    assert "No reviewed item was tagged; 30 of 30 items were missed." in words(result, "labels")


def test_yes_no_predictions_have_no_curve(audited):
    _, truth = counted(30, 0, 0, 30)
    result = audited(truth, truth, costs={"miss": 2})
    assert 'class="what-if"' not in result.html
    assert "agree on every reviewed item" in words(result, "mistakes")


def test_weighted_counts_stand_beside_their_estimates(audited):
    predictions, truth = counted(30, 10, 5, 55)
    text = words(audited(predictions, truth | {"sample_weight": [2.0] * 50 + [10.0] * 50}))
    assert "In the sample, 10 of 40 tags are wrong" in text
    assert "about 510 among all items" in text
    assert "recall is approximate" in text


def test_the_heat_map_marks_failures_and_cells_with_too_few_items(in_full):
    rows = {
        re.search(r"site: (\w+)", row)[1]: row
        for row in re.findall(r'<th scope="row"><a [^>]*>(?:islet|north).*?</tr>', in_full.html, re.S)[:2]
    }
    assert rows["islet"].count("too-few") == 3
    failed = [c for c in in_full.report.checks if c.slice and c.slice.value == "north" and c.status == "fail"]
    assert rows["north"].count("signed fail") == len(failed) > 0


def test_many_labels_in_few_slices_get_a_row_each(audited, tables):
    result = audited(*tables([f"L{number}" for number in range(15)]), items={"slices": ["site"]})
    islet, north, south = (
        next(counts for counts in within.labels if counts.label == "L14").recall.value
        for within in sorted(result.report.slices, key=lambda within: within.value)
    )
    assert f"L14 ({islet:.1%}) {north:.1%} {south:.1%}" in words(result, "slices")


def test_a_cutoff_that_misses_the_minimums_is_not_called_safe(audited):
    text = words(audited(*counted(50, 50, 0, 100)), "labels")
    assert "Recall first since no cut-off is safe" in text
    assert "Safe" not in text


def test_every_check_names_its_label_and_slice(in_full):
    check = next(check for check in in_full.report.checks if check.slice)
    assert f"{check.label}. Where site is {check.slice.value}: {check.reason}" in words(in_full, "about")


def test_the_comparison_tells_a_drop_from_noise(audited):
    predictions, truth = counted(700, 0, 300, 1000)
    baseline = pl.DataFrame(counted(950, 0, 50, 1000)[0])
    text = words(audited(predictions, truth, baseline, baseline={"max_drop": 0.02}), "comparison")
    assert "made 250 new ones" in text
    assert "100.0% → 100.0% no worse" in text
    assert "95.0% → 70.0% worse" in text
    assert "allows one of up to 2 points" in text


@pytest.mark.parametrize(
    ("status", "low", "high", "beyond_chance", "expected"),
    [
        ("no worse", 0.03, 0.1, True, "better"),
        ("no worse", 0.001, 0.1, False, "probably better"),
        ("no worse", -0.015, -0.005, True, "lower, but allowed"),
        ("unclear", -0.036, -0.014, True, "probably lower"),
        ("unclear", -0.036, 0.014, False, "unclear"),
    ],
)
def test_the_word_for_a_change_agrees_with_its_range(status, low, high, beyond_chance, expected):
    figures = {"before": 0.9, "after": 0.9, "change": Rate(low=low, high=high), "beyond_chance": beyond_chance}
    assert change_in_words(Change(scope="micro", metric="f1", status=status, **figures))[0] == expected


def test_a_clear_gain_is_called_better(audited):
    baseline = pl.DataFrame(counted(700, 0, 300, 100)[0])
    assert "70.0% → 95.0% better" in words(audited(*counted(950, 0, 50, 100), baseline), "comparison")


def test_the_worst_slice_is_named_first(audited):
    missed = {"east": 10, "north": 12, "south": 30, "west": 0}
    scores = [0.1 if at < misses else 0.9 for misses in missed.values() for at in range(40)]
    sites = [site for site in missed for _ in range(40)]
    tables = {"id": range(160), "Heat": scores}, {"id": range(160), "Heat": [True] * 160, "site": sites}
    result = audited(*tables, items={"slices": ["site"]}, minimums={"slices": {"recall": 0.9}})
    assert 'Heat falls short where site is "south", ' in result.report.summary
    assert "Where site is south, a minimum is missed. Heat: Recall is 25.0%" in words(result, "slices")
    unchecked = audited(*tables, items={"slices": ["site"]})
    assert "site is south, with 100.0% precision and 25.0% recall" in words(unchecked, "slices")


def test_labels_left_out_on_purpose_are_no_warning_to_curators(audited, tables):
    result = audited(*tables(), labels=["Floods"])
    assert [warning.code for warning in result.report.warnings] == ["labels-left-out"]
    assert "Before you rely on this" not in words(result)
    assert 'leaves out 1 label of the inputs: "Heat"' in words(result, "coverage")


def test_agreement_disputes_and_awaited_curators_are_in_plain_words(audited):
    truth = {"id": [*range(40)] * 2, "Heat": [True] * 70 + [False] * 10, "reviewed_by": ["Ann"] * 40 + ["Bo"] * 40}
    result = audited({"id": range(40), "Heat": [0.9] * 40}, truth)
    text = words(result, "curators")
    assert "10 disputes to settle. 40 items were reviewed by more than one curator." in text
    assert "Heat 85.7% of the time" in text
    assert "under the 90% asked of the model" in text
    assert 'href="./disputes.csv"' in result.html
    assert result.file.with_name("disputes.csv").exists()
    curation = result.report.curation.model_copy(update={"curators": [CuratorShare(name="Bo", reviewed=1, waiting=9)]})
    assert "Still awaited: Bo." in render_report(result.report.model_copy(update={"curation": curation}))


def test_costs_name_who_chose_the_prices(in_full):
    assert "chosen by the portal team. A miss hides a data set." in words(in_full, "costs")


def test_corrections_that_change_the_verdict_are_named_at_the_top(audited, tmp_path):
    fixes = tmp_path / "fixes.csv"
    pl.DataFrame({"id": range(80, 100), "label": "Heat", "label_applies": "yes"}).write_csv(fixes)
    text = words(audited(*counted(80, 20, 0, 100), truth={"corrections": str(fixes)}))
    assert text.index("a check must pass without them too") < text.index("Each label against its minimums")
    assert "80.0% → 100.0%" in text


def test_it_says_what_was_left_out(audited, tables):
    predictions, truth = tables()
    text = words(audited(predictions[10:], truth[:300], truth={"unscored": "skip"}), "coverage")
    assert "100 scored items are not among the reviewed ones" in text
    assert "10 reviewed items have no prediction. As the config asks, each is left out." in text


def test_a_run_that_cannot_audit_lists_its_problems(audited, tmp_path):
    with pytest.raises(audit.AuditError) as raised:
        audited({"id": [1, 2], "<b>": [0.5, float("nan")]}, {"id": [1, 2], "<b>": [True, False]})
    page = (tmp_path / "reports/audit/latest.html").read_text(encoding="utf-8")
    assert "Could not audit" in page
    assert raised.value.problems[0] in html.unescape(page)
    assert "&lt;b&gt;" in page


def test_the_page_follows_from_report_json_alone(in_full):
    saved = audit.Report.model_validate_json(in_full.file.with_name("report.json").read_bytes())
    assert render_report(saved) == in_full.html


@pytest.fixture
def one_search(monkeypatch):
    """Every label gets the first one's advice and triage, which fill a page as well and save most of the time."""
    map_curves = ways_out.map_curves

    def first_for_all(inputs, labels, *others):
        return dict.fromkeys(labels, map_curves(inputs, labels[:1], *others)[labels[0]])

    monkeypatch.setattr(ways_out, "map_curves", first_for_all)


def test_names_that_swell_when_escaped_cannot_burst_the_page(audited, tables, one_search):
    predictions, truth = (
        table.with_columns(id=pl.col("id") + "&" * 1900)
        for table in tables([f"{number}" + '"' * 1900 for number in range(200)], items=300)
    )
    result = audited(
        predictions,
        truth.with_columns(title=pl.lit("&" * 300), url="https://example.org/" + pl.lit("&" * 1900)),
        predictions,
        items={"title": "title", "link": "url", "slices": ["site"]},
        minimums={"precision": 0.9, "recall": 0.9, "f1": 0.9, "slices": {"recall": 0.9}},
        costs={"miss": 3},
    )
    assert result.file.stat().st_size < 5_000_000
    assert "the 30 of 200 labels that most need attention" in words(result, "labels")


def test_the_size_is_bounded_and_every_cut_is_stated(audited, tables, one_search):
    labels = [f"{number} " + "long " * 60 + "name" for number in range(210)]
    predictions, truth = tables(labels, items=600)
    truth = truth.with_columns(
        title=pl.lit("<" * 5000), site=pl.Series(np.arange(600) % 45).cast(pl.String) + "&" * 300
    )
    result = audited(
        predictions,
        truth,
        tables(labels, items=600, seed=1)[0],
        items={"title": "title", "link": "url", "slices": ["site"]},
        minimums={"precision": 0.9, "recall": 0.9, "f1": 0.9, "min_count": 1, "slices": {"recall": 0.9}},
        costs={"miss": 3},
    )
    assert result.file.stat().st_size < 5_000_000
    assert "Not shown here: 10 more labels" in words(result, "scorecard")
    assert "the 60 of 210 labels that most need attention" in words(result, "labels")
    assert "Not shown here: 5 more slices" in words(result, "slices")
    assert "This page holds the first" in words(result, "mistakes")
