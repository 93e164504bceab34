"""Whatever would change the counts, but is not read, stops the audit until a key settles it."""

import json

import openpyxl
import polars as pl
import pytest
from openpyxl.styles import Font

from tests.support.reports import codes, counts_by_label
from tests.support.tables import table

SCORES = {"a": [0.9, 0.9, 0.1]}
TRUTH = {"a": [1, 0, 1]}
RIGHT = {"a": (1, 1, 1, 0)}


@pytest.mark.parametrize("as_text", [False, True])
def test_scores_beside_tags(project, as_text):
    lists = [[0.9], [0.9], [0.1]]
    scores = {"tags": [["a"]] * 3, "sureness": [*map(str, lists)] if as_text else lists}
    assert 'scores = "sureness"' in project.refusal(scores, TRUTH, predictions={"tags": "tags"})
    for key, counts in (("sureness", RIGHT), (False, {"a": (2, 1, 0, 0)})):
        assert counts_by_label(project.report(scores, TRUTH, predictions={"tags": "tags", "scores": key})) == counts


def test_scores_that_all_pass_the_cutoff_change_nothing(project):
    scores = {"tags": [["a"], ["a"], []], "scores": [[0.9], [0.6], []]}
    assert counts_by_label(project.report(scores, TRUTH, predictions={"tags": "tags"})) == RIGHT


def test_each_name_needs_a_score(project):
    scores = {"tags": [["a"]] * 3, "p": [[0.9], [0.9, 0.2], [0.1]]}
    assert "whose length is not" in project.refusal(scores, TRUTH, predictions={"tags": "tags", "scores": "p"})


@pytest.mark.parametrize("values", [[1, 0, 1], ["x", None, "x"], ["yes", "no", "yes"]])
def test_the_values_of_a_long_file_whatever_their_name(project, values):
    truth = {"label": ["a"] * 3, "trifft zu": values}
    assert 'value = "trifft zu"' in project.refusal(SCORES, truth, truth={"label": "label"})
    assert counts_by_label(project.report(SCORES, truth, truth={"label": "label", "value": "trifft zu"})) == RIGHT
    report = project.report(SCORES, truth, truth={"label": "label", "value": False})
    assert counts_by_label(report) == {"a": (2, 0, 1, 0)}


def test_weights_that_differ(project):
    truth = TRUTH | {"Weight": [2.0, 30.0, 2.0]}
    assert 'weight = "Weight"' in project.refusal(SCORES, truth)
    assert counts_by_label(project.report(SCORES, truth, truth={"weight": False})) == RIGHT
    assert counts_by_label(project.report(SCORES, TRUTH | {"Weight": [2.0] * 3})) == RIGHT


def test_rows_that_an_annotation_tool_marks_as_skipped(project):
    truth = {"tags": [["a"], [], ["a"]], "answer": ["accept", "ignore", "accept"]}
    assert "[truth] where" in project.refusal(SCORES, truth, truth={"tags": "tags"})
    report = project.report(SCORES, truth, truth={"tags": "tags", "where": {"answer": "accept"}})
    assert counts_by_label(report) == {"a": (1, 0, 1, 0)}


@pytest.mark.parametrize("mark", ["done", "2026-03-01", "1.3.2026", "✓"])
def test_other_marks_for_reviewed(project, mark):
    assert counts_by_label(project.report(SCORES, TRUTH | {"reviewed": ["yes", mark, mark]})) == RIGHT


def test_a_mark_that_could_mean_either(project):
    truth = TRUTH | {"reviewed": ["yes", "ask the team", "yes"]}
    assert "could mean reviewed or not" in project.refusal(SCORES, truth)
    assert counts_by_label(project.report(SCORES, truth, truth={"unknown": ["ask the team"]})) == {"a": (1, 0, 1, 0)}


def test_answers_in_rows_without_a_mark_are_pointed_out(project):
    assert "unreviewed-answers" in codes(project.report(SCORES, TRUTH | {"reviewed": ["yes", "yes", None]}))
    assert "unreviewed-answers" not in codes(project.report(SCORES, TRUTH | {"reviewed": ["yes", None, "yes"]}))


def test_a_point_beside_decimal_commas(project):
    truth = "id;a;w\nitem-0;1;1.200\nitem-1;0;12,5\nitem-2;1;1\n"
    assert "[truth] decimal" in project.refusal(SCORES, truth, truth={"weight": "w"})
    report = project.report(SCORES, truth, truth={"weight": "w", "decimal": ","})
    assert report.labels[0].precision.value == pytest.approx(1200 / 1212.5)


def test_the_same_cells_cannot_be_both_inputs(project):
    both = project.file(
        "both", table(TRUTH).with_columns(by=pl.lit("model")).vstack(table(TRUTH).with_columns(by=pl.lit("team")))
    )
    model, team = ({"where": {"by": by}} for by in ("model", "team"))
    assert "are the same cells" in project.refusal(both, both, predictions=team, truth=team)
    assert counts_by_label(project.report(both, both, predictions=model, truth=team)) == {"a": (2, 0, 0, 1)}


def test_a_where_that_fits_no_row_shows_the_values(project):
    assert '"by" holds "team"' in project.refusal(SCORES, TRUTH | {"by": ["team"] * 3}, truth={"where": {"by": "taem"}})


@pytest.mark.parametrize("spell", [list, json.dumps])
def test_a_yes_or_no_within_records(project, spell):
    records = {"labels": [spell([{"name": "a", "holds": holds}]) for holds in (True, False, True)]}
    keys = {"tags": "labels.name"}
    assert '[truth] value = "labels.holds"' in project.refusal(SCORES, records, truth=keys)
    assert '[predictions] scores = "labels.holds"' in project.refusal(records, TRUTH, predictions=keys)
    assert counts_by_label(project.report(SCORES, records, truth=keys | {"value": "labels.holds"})) == RIGHT


def test_a_long_truth_from_several_sources_is_not_joined(project):
    truth = "id,label,source\nitem-0,a,team\nitem-0,a,model\nitem-1,,team\nitem-1,a,model\nitem-2,a,team\n"
    assert "where = { source" in project.refusal(SCORES, truth, truth={"label": "label"})
    keys = {"label": "label", "where": {"source": "team"}}
    assert counts_by_label(project.report(SCORES, truth, truth=keys)) == RIGHT
    agreeing = truth.replace("item-1,a,model\n", "")
    assert counts_by_label(project.report(SCORES, agreeing, truth={"label": "label"})) == RIGHT


@pytest.mark.parametrize("second", ["", "label 2"])
def test_labels_that_spill_into_the_next_column(project, second):
    inputs = SCORES | {"b": [0.9] * 3}, f"id,label,{second}\nitem-0,a,b\nitem-1,b,\nitem-2,a,\n"
    assert "further labels" in project.refusal(*inputs, truth={"tags": "label"})
    joined, ignored = project.readings(*inputs, truth={"tags": "label"})[1]
    assert (joined["b"], ignored["b"]) == ((2, 1, 0, 0), (1, 2, 0, 0))


def test_a_models_own_answers_beside_its_confidence(project):
    rows = [("item-0", "yes", 0.9), ("item-1", "no", 0.3), ("item-2", "no", 0.9), ("item-3", "no", 0.2)]
    scores = "id,label,said,sure\n" + "".join(f"{item},a,{said},{sure}\n{item},b,no,0.1\n" for item, said, sure in rows)
    truth, keys = {"a": [1, 0, 1, 0], "b": [0] * 4}, {"label": "label", "value": "sure"}
    by_answers, by_confidence = project.readings(scores, truth, predictions=keys)[1]
    assert (by_answers["a"], by_confidence["a"]) == ((1, 0, 1, 2), (2, 0, 0, 2))
    assert project.report(scores, truth | {"a": [1, 0, 0, 0]}, predictions=keys)  # a copy of the truth is no rival


def test_a_yes_or_no_within_json_text_within_a_record(project):
    texts = [json.dumps({"labels": [{"name": "a", "holds": holds}]}) for holds in (True, False, True)]
    records = {"reply": [{"content": text} for text in texts]}
    refusal = project.refusal(records, TRUTH, predictions={"tags": "reply.content.labels.name"})
    assert 'scores = "reply.content.labels.holds"' in refusal


@pytest.mark.parametrize(
    ("truth", "keys", "says"),
    [
        ("id,tags,out\nitem-0,a,\nitem-1,a,a\nitem-2,a,\n", {"tags": "tags"}, "removes or replaces"),
        ("id,tag,gone\nitem-0,a,\nitem-1,a,2026-03-01 10:00\nitem-2,a,\n", {"label": "tag"}, "taken back"),
    ],
)
def test_a_column_that_takes_labels_back(project, truth, keys, says):
    assert says in project.refusal(SCORES, truth, truth=keys)
    assert project.report(SCORES, truth, truth=keys | {"ignore": ["out", "gone"]}).labels[0].fn == 1


def test_a_row_that_is_struck_through_is_not_counted(project):
    book = openpyxl.Workbook()
    for row in (["id", "a", "note"], ["item-0", 1, "old"], ["item-1", 1], ["item-2", 1]):
        book.active.append(row)
    book.active["C2"].font = book.active["B9"].font = Font(strike=True)
    book.save(path := project.folder / "truth.xlsx")
    assert project.report(SCORES, path).items.audited == 3
    book.active["B3"].font = Font(strike=True)
    book.save(path)
    assert "struck through, as in B3" in project.refusal(SCORES, path)
