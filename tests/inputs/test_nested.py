import json

import pytest

from audit import AuditError
from tests.support.reports import counts_by_label

SCORES = {"a": [0.9, 0.9, 0.1]}
RIGHT = {"a": (1, 1, 1, 0)}
ANSWERS = [["a"], [], ["a"]]


@pytest.fixture(params=["records", "JSON in a cell", "printed by Python"])
def saved(request):
    spell = {"records": lambda cell: cell, "JSON in a cell": json.dumps, "printed by Python": repr}[request.param]
    return lambda cells: {"fields": [*map(spell, cells)]}


def test_a_path_into_records(project, saved):
    truth = saved({"inner": {"indicators": tags}} for tags in ANSWERS)
    assert counts_by_label(project.report(SCORES, truth, truth={"tags": "fields.inner.indicators"})) == RIGHT
    assert '"fields.inner.indicators"' in project.refusal(SCORES, truth, truth={"tags": "fields.inner.indicator"})


def test_a_path_through_a_list_of_records(project, saved):
    truth = saved([{"name": name, "note": "?"} for name in tags] for tags in ANSWERS)
    assert counts_by_label(project.report(SCORES, truth, truth={"tags": "fields.name"})) == RIGHT


def test_a_column_of_that_very_name_comes_first(project, saved):
    truth = saved([{"tags": ["a"]}] * 3) | {"fields.tags": ANSWERS}
    assert counts_by_label(project.report(SCORES, truth, truth={"tags": "fields.tags"})) == RIGHT


def test_annotations_are_never_joined(project, saved):
    agreeing = [[{"tags": tags}, {"tags": tags}] for tags in ANSWERS]
    assert counts_by_label(project.report(SCORES, saved(agreeing), truth={"tags": "fields.tags"})) == RIGHT
    differing = [*agreeing[:2], [{"tags": ["a"]}, {"tags": []}]]
    assert "whose annotations differ" in project.refusal(SCORES, saved(differing), truth={"tags": "fields.tags"})


def test_no_annotation_is_a_blank_and_not_a_no(project, saved):
    truth = saved([{"tags": tags}] if tags else [] for tags in ANSWERS)
    assert "[truth] blank" in project.refusal(SCORES, truth, truth={"tags": "fields.tags"})
    report = project.report(SCORES, truth, truth={"tags": "fields.tags", "blank": "unreviewed"})
    assert counts_by_label(report) == {"a": (1, 0, 1, 0)}


@pytest.mark.parametrize(
    "last",
    [
        '{"a": 0.9, "b": 0.1}',
        '{"b": 0.1, "a": 0.9}',
        '{"a": "0.9", "b": "10%"}',
        '{"a": 0.9, "b": 0.1, "c": 0.7}',
        '{"a": 0.9, "b": null}',
        '{"a": 0.9, "b": 0.1, "a": 0.2}',
        '{"a": true, "b": 0.1}',
        '"failed"',
        "[0.9, 0.1]",
    ],
)
def test_a_record_unlike_those_before_it_is_read_as_if_it_came_first(project, last):
    lines = [f'{{"id": "item-{at}", "out": {{"scores": {{"a": 0.25, "b": 1}}}}}}' for at in range(150)]
    lines.append(f'{{"id": "item-150", "out": {{"scores": {last}}}}}')
    truth = {"a": [False] * 150 + [True], "b": [True] * 151}

    def outcome(lines):
        file = project.file("scores.jsonl", "\n".join(lines))
        try:
            return counts_by_label(project.report(file, truth, predictions={"columns": "out.scores.{label}"}))
        except AuditError:
            return None

    is_sound = last.startswith(('{"b"', '{"a": "')) or last == '{"a": 0.9, "b": 0.1}'
    assert outcome(lines) == outcome(lines[::-1]) == ({"a": (1, 0, 0, 150), "b": (150, 0, 1, 0)} if is_sound else None)
