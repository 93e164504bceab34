import csv
import io
import json

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from audit.common.sizes import DEFAULT_SIZES, Sizes
from audit.readers.file import File
from audit.readers.format import ReadOptions, Staging
from audit.readers.opened import open_files
from audit.readers.registry import open_file
from tests.support.reports import codes, counts_by_label

SCORES = {"id": ["x", "y", "z"], "a": [0.9, 0.9, 0.1]}
RIGHT = {"a": (1, 1, 1, 0)}
TEXTS = st.text('a,"\n\\\t\x01é', max_size=4)


def cells_of(project, name, content):
    options = ReadOptions(Staging(project.folder, DEFAULT_SIZES), wanted=["id"])
    tables = open_file(File(str(project.file(name, content)), name), options)
    return [list(row) for table in tables for row in table.scan().collect().rows()]


@given(st.lists(st.tuples(TEXTS, st.integers(0, 2)), min_size=1, max_size=6), st.booleans())
def test_a_csv_gives_back_its_cells_whatever_lines_are_empty(project, rows, is_ended):
    text = io.StringIO()
    for cell, empty_lines in rows:
        csv.writer(text, lineterminator="\n" * (1 + empty_lines)).writerow(["x" * 400, cell, "end"])
    content = "id,note,more\n" + text.getvalue().rstrip("\n") + "\n" * is_ended
    assert cells_of(project, "t.csv", content) == [["x" * 400, cell or None, "end"] for cell, _ in rows]


@given(st.lists(st.dictionaries(TEXTS, st.lists(TEXTS, max_size=2), max_size=2), min_size=1, max_size=3))
@example([{'a"': []}])
def test_json_lines_give_back_their_records(project, records):
    content = "".join(json.dumps({"id": "x", "record": record}) + "\n" for record in records)
    assert [json.loads(cell) for _, cell in cells_of(project, "t.jsonl", content)] == records


def test_a_key_that_first_shows_late_is_read(project):
    project.sizes = Sizes(table_bytes=4000)
    rows = [{"id": at} | ({"tags": ["a"]} if at in (150, 900) else {}) for at in range(1000)]
    truth = project.file("t.jsonl", "\n".join(map(json.dumps, rows)))
    report = project.report({"id": range(1000), "a": [0.1] * 1000}, truth, truth={"tags": "tags"})
    assert counts_by_label(report) == {"a": (0, 0, 2, 998)}


def test_json_parts_may_omit_a_key_that_is_null(project):
    project.file("parts/0.json", '{"id": "x", "tags": ["a"]}\n{"id": "z", "tags": ["a"]}\n')
    project.file("parts/1.json", '{"id": "y"}\n')
    assert counts_by_label(project.report(SCORES, project.folder / "parts", truth={"tags": "tags"})) == RIGHT


def test_two_stray_quotes_do_not_swallow_the_rows_between(project):
    truth = project.file("t.tsv", 'id\ta\tnote\nx\t1\t"big\ny\t0\tnone\nz\t1\t12"\n')
    assert "[truth] quotes = false" in project.refusal(SCORES, truth)
    assert counts_by_label(project.report(SCORES, truth, truth={"quotes": False})) == RIGHT


def test_a_quote_within_a_cell_is_plain_text(project):
    assert counts_by_label(project.report(SCORES, 'id,a,note\nx,1,5" of rain\ny,0,\nz,1,"a \\"b\\", c"\n')) == RIGHT


@pytest.mark.parametrize("first_line", ["", "a,id\n"])
def test_header_names_the_columns_of_a_file_without_one(project, first_line):
    report = project.report(SCORES, first_line + "1,x\n0,y\n1,z\n", truth={"header": ["a", "id"]})
    assert counts_by_label(report) == RIGHT


def test_a_guessed_encoding_is_pointed_out_and_a_named_one_is_not(project):
    label = "Наводнение и паводок"
    inputs = {"id": ["x"], label: [0.9]}, f"id,{label}\nx,1\n".encode("cp1251")
    assert "encoding-guessed" not in codes(project.report(*inputs, truth={"encoding": "cp1251"}))
    assert "encoding-guessed" in codes(project.report(SCORES, "id,a,note\nx,1,café\n".encode("latin-1")))


def test_one_foreign_byte_does_not_garble_the_labels_in_silence(project):
    inputs = {"id": ["x"], "Dürre": [0.9]}, "id,tags,note\nx,Dürre,caf".encode() + b"\xe9\n"
    assert "[truth] encoding" in project.refusal(*inputs, truth={"tags": "tags"})
    report = project.report(*inputs, truth={"tags": "tags", "encoding": "utf-8"})
    assert counts_by_label(report) == {"Dürre": (1, 0, 0, 0)}
    assert "encoding-guessed" in codes(report)


def test_tables_past_the_budget_wait_in_scratch(project):
    path = project.file("t.csv", "id,a\n" + "x,1\n" * 1000)
    (scratch := project.folder / "scratch").mkdir()
    opened = open_files(str(path), ReadOptions(Staging(scratch, Sizes(table_bytes=3200, held_bytes=8000))))
    assert 0 < len(list(scratch.iterdir())) < len(opened.tables)
    assert sum(len(table.read([0])[0]) for table in opened.tables) == 1000


def test_an_array_of_records_may_be_called_json_lines(project):
    assert cells_of(project, "t.jsonl", '[\n{"id": "x"},\n{"id": "y"}\n]') == [["x"], ["y"]]
