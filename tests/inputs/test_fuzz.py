"""Whatever the parsers written here are given, they end in a result or a clear error."""

import json
from contextlib import suppress

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from audit.errors import AuditError
from audit.inputs.formats.header import find_header
from audit.inputs.list_text import parse_list

PIECES = [
    *",;|\t\n\r\"'[]{}():\\ ",
    "id",
    "tags",
    "a",
    "x",
    "y",
    "1",
    "0",
    "0,5",
    "é",
    "sep=",
    "np.str_(",
    "c(",
    '"label"',
    "\\ud800",
]
JUMBLE = st.lists(st.sampled_from(PIECES), max_size=25).map("".join)
NAMES = st.lists(st.text(st.characters(exclude_categories=["Cs", "Cc"]), min_size=1), max_size=4)


@settings(max_examples=1500)
@given(st.sampled_from("[{("), JUMBLE, st.sampled_from("]})"))
def test_a_list_is_parsed_or_refused(opening, inside, closing):
    entries = parse_list(opening + inside + closing)
    assert entries is None or all(isinstance(name, str) for name, _ in entries)


@settings(max_examples=200)
@given(NAMES)
def test_printed_lists_give_their_names_back(names):
    for text in (json.dumps(names), repr(names), str(np.array(names))):
        assert parse_list(text) == [(name, None) for name in names]


@settings(max_examples=300)
@given(st.lists(st.lists(JUMBLE, max_size=4), max_size=6))
def test_a_header_is_a_row_with_something_in_it(rows):
    at = find_header(rows, ["id"])
    assert "".join(rows[at]).strip() if at is not None else not "".join(map("".join, rows)).strip()


@settings(max_examples=250)
@given(st.sampled_from(["", "id,tags\nx,", 'id;tags\nx;"[', '[{"id": "x", "tags": ']), JUMBLE, st.booleans())
def test_any_text_gives_a_report_or_a_clear_error(project, start, rest, is_list):
    truth = project.file("truth.json" if start.startswith("[") else "truth.csv", start + rest)
    scores = {"id": ["x", "y"], "tags": [["a"], []]}
    with suppress(AuditError):
        report = project.report(scores, truth, predictions={"tags": "tags"}, truth={"tags": "tags"} if is_list else {})
        assert 1 <= report.items.audited <= 2
