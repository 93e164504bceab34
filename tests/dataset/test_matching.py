"""Matching the inputs' rows by id."""

import numpy as np
import polars as pl
import pytest

from audit.common import hashing
from tests.support.reports import codes, counts, counts_by_label
from tests.support.tables import as_long, synthetic, table

SCORES, TRUTH = {"a": [0.9, 0.8, 0.1]}, {"a": [1, 0, 1]}
RIGHT = {"a": (1, 1, 1, 0)}
LONG = {"label": "label", "value": "value"}


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        ({"unscored": "skip"}, (1, 0, 0, 0)),
        ({"unscored": "missed"}, (1, 0, 1, 0)),
        ({"unscored": "missed", "unlisted": "negative"}, (1, 1, 1, 1)),
    ],
)
def test_items_that_only_one_side_has(project, keys, expected):
    report = project.report(SCORES, {"id": ["item-0", "lost"], "a": [1, 1]}, truth=keys)
    assert counts(report.labels[0]) == expected
    assert (report.items.unscored, "unscored" in codes(report)) == (1, True)


@pytest.mark.parametrize(
    ("ids", "cause"),
    [(["7", "8", "9"], "leading zeros"), (["1.2E+15", "1.3E+15", "1.4E+15"], "rounded")],
)
def test_ids_that_do_not_match_get_a_likely_cause(project, ids, cause):
    message = project.refusal(SCORES | {"id": ["007", "008", "009"]}, TRUTH | {"id": ids})
    assert all(part in message for part in (cause, '"007"', f'"{ids[0]}"'))


@pytest.mark.parametrize("layout", ["wide", "long"])
def test_exact_repeats_count_once_and_others_are_refused(project, layout):
    frame, keys = (table(SCORES), {}) if layout == "wide" else (as_long(SCORES), LONG)
    report = project.report(pl.concat([frame, frame.head(2)]), TRUTH, predictions=keys)
    assert (counts_by_label(report), report.items.scored) == (RIGHT, 3)
    differing = frame.head(1).with_columns(pl.col(pl.Float64) / 2)
    assert "different values (id item-0)" in project.refusal(pl.concat([frame, differing]), TRUTH, predictions=keys)


@pytest.mark.parametrize("reviewed", [200, 150, 20])
def test_ids_decide_even_when_their_hashes_collide(project, monkeypatch, reviewed):
    scores, truth = map(table, synthetic(200))
    truth = truth.reverse().head(reviewed)
    expected = counts_by_label(project.report(scores, truth))
    monkeypatch.setattr("audit.inputs.parsing.hash_texts", lambda ids: hashing.hash_texts(ids) << np.uint64(60))
    assert counts_by_label(project.report(scores, truth)) == expected


def test_a_conflict_is_found_among_items_that_nobody_reviewed(project):
    scores, truth = map(table, synthetic(200))
    differing = scores.tail(1).with_columns(pl.col(pl.Float64) / 2)
    assert "different values (id item-199)" in project.refusal(pl.concat([scores, differing]), truth.head(5))


def test_the_examples_of_unmatched_ids_are_the_lowest_wherever_they_stand(project):
    ids = [f"item-{number:05}" for number in range(12_000)]
    scores = {"id": ids[1:] + ids[:1], "a": np.full(len(ids), 0.5)}
    assert '"item-00000", "item-00001" and "item-00002"' in project.refusal(scores, {"id": ["other"], "a": [1]})


def test_titles_come_from_a_catalogue_in_any_order(project):
    catalogue = project.file("catalogue", {"id": ["item-2", "item-1", "other"], "name": ["Third", "Second", "?"]})
    mistakes = project.mistakes(SCORES, TRUTH, items={"path": str(catalogue), "title": "Name"})
    assert dict(mistakes.select("id", "title").rows()) == {"item-1": "Second", "item-2": "Third"}
    assert 'Did you mean "name"' in project.refusal(SCORES, TRUTH, items={"path": str(catalogue), "title": "nmae"})
