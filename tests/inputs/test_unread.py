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


def as_records(project, name, records):
    return project.file(f"{name}.jsonl", "".join(json.dumps({"id": n} | each) + "\n" for n, each in enumerate(records)))


@pytest.mark.parametrize("record", ["meta", "review"])
def test_weights_inside_any_record(project, record):
    answers = [{"review": {"topics": ["a"] * (n % 2)}, "meta": {}} for n in range(200)]
    for n, each in enumerate(answers):
        each[record]["sample_weight"] = 2 if n < 100 else 18
    inputs = as_records(project, "scores", [{"a": 0.9 if n < 100 else 0.1} for n in range(200)])
    inputs = inputs, as_records(project, "truth", answers)
    keys = {"tags": "review.topics"}
    assert f'weight = "{record}.sample_weight"' in project.refusal(*inputs, truth=keys)
    weighted = project.report(*inputs, truth=keys | {"weight": f"{record}.sample_weight"})
    assert weighted.labels[0].recall.value == pytest.approx(0.1)


def test_chances_inside_a_record_of_a_wide_truth(project):
    truth = {"a": [1, 1, 0], "design": [{"weight": 0.5}, {"weight": 0.125}, {"weight": 0.5}]}
    assert 'weight = "1/design.weight"' in project.refusal({"a": [0.9, 0.1, 0.1]}, truth)
    report = project.report({"a": [0.9, 0.1, 0.1]}, truth, truth={"weight": "1/design.weight"})
    assert report.labels[0].recall.value == pytest.approx(0.2)


def test_a_mark_of_skipped_rows_inside_a_record(project):
    scores = as_records(project, "scores", [{"a": 0.9}] * 200)
    truth = as_records(
        project, "truth", [{"tags": ["a"] * (n % 4 > 0), "doc": {"n": n, "x": n % 4 == 0}} for n in range(200)]
    )
    _, counts = project.readings(scores, truth, truth={"tags": "tags", "blank": "negative"})
    assert counts == [{"a": (150, 0, 0, 0)}, {"a": (150, 50, 0, 0)}]
    assert project.report(scores, truth, truth={"tags": "tags", "ignore": ["doc"]}).labels[0].fp == 50


def test_a_cutoff_inside_a_record(project):
    scores = as_records(
        project, "scores", [{"a": 0.9 if n % 2 else 0.6, "meta": {"threshold": 0.8}} for n in range(40)]
    )
    truth = as_records(project, "truth", [{"a": 1}] * 40)
    assert project.readings(scores, truth)[1] == [{"a": (20, 0, 20, 0)}, {"a": (40, 0, 0, 0)}]


def test_a_field_that_was_renamed_in_some_rows(project):
    found = [{"label": "a", "score": 0.9}, {"label": "b", "score": 0.1}]
    scores = as_records(project, "scores", [{"out": {"preds" if n % 4 else "found": found}} for n in range(40)])
    truth = as_records(project, "truth", [{"a": 1, "b": 0}] * 40)
    _, counts = project.readings(scores, truth, predictions={"tags": "out.preds.label", "scores": "out.preds.score"})
    assert [each["a"] for each in counts] == [(40, 0, 0, 0), (30, 0, 10, 0)]
    assert counts[0]["b"] == (0, 0, 0, 40)
