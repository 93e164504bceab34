import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

import audit
from tests.support.reports import counts_by_label
from tests.support.tables import synthetic

NAMES = ["sample_weight", "id", "<b>*</b>"]
SCORES, TRUTH = (np.array(list(each.values())).T for each in synthetic(500, 3))
SETS = [{name for name, applies in zip(NAMES, row, strict=True) if applies} for row in TRUTH]
EXPECTED = {
    name: tuple(
        int(((SCORES[:, at] >= 0.5) == tagged)[TRUTH[:, at] == true].sum())
        for tagged, true in ((1, 1), (1, 0), (0, 1), (0, 0))
    )
    for at, name in enumerate(NAMES)
}


@pytest.mark.parametrize(
    ("y_true", "y_score"),
    [
        (TRUTH.astype(int), SCORES.astype(np.float32)),
        (TRUTH.tolist(), (SCORES >= 0.5).astype(int).tolist()),
        (sparse.csr_matrix(TRUTH), sparse.coo_array(SCORES * (SCORES > 0.2))),
        (sparse.csc_array(TRUTH * 1.0), sparse.csr_matrix(SCORES >= 0.5)),
        (pd.DataFrame(TRUTH, columns=NAMES, index=range(500, 0, -1))[NAMES[::-1]], pl.DataFrame(SCORES, NAMES)),
        (pd.DataFrame(TRUTH), pa.table(pd.DataFrame(SCORES))),
        (SETS, SCORES),
        (
            pd.Series(map(sorted, SETS)),
            [[name for name, score in zip(NAMES, row, strict=True) if score >= 0.5] for row in SCORES],
        ),
        ([np.flatnonzero(row).tolist() for row in TRUTH], SCORES),
    ],
    ids=["arrays", "lists", "sparse", "sparse tags", "frames", "bare frames", "sets", "names", "positions"],
)
def test_every_kind_of_input_gives_the_same_counts_and_writes_nothing(tmp_path, monkeypatch, y_true, y_score):
    monkeypatch.chdir(tmp_path)
    assert counts_by_label(audit.evaluate(y_true, y_score, labels=NAMES)) == EXPECTED
    assert list(tmp_path.iterdir()) == []


def test_it_gives_the_figures_and_checks_of_a_run(project):
    weights, groups, cutoffs = 1 + np.arange(500) % 3, np.arange(500) // 4, [0.3, 0.5, 0.7]
    more = {"minimums": {"confidence": 0.9}, "costs": {"miss": 3}}
    found = audit.evaluate(
        TRUTH,
        SCORES,
        cutoff=pd.Series(np.float32(cutoffs)),
        precision=0.8,
        recall=0.7,
        sample_weight=weights,
        groups=groups,
        config=more,
    )
    scores, truth = (dict(zip("012", each.T, strict=True)) for each in (SCORES, TRUTH))
    expected = project.report(
        scores,
        truth | {"sample_weight": weights, "family": groups},
        items={"group": "family"},
        decision={"cutoffs": dict(zip("012", cutoffs, strict=True))},
        minimums={"precision": 0.8, "recall": 0.7, "confidence": 0.9},
        costs={"miss": 3},
    )
    assert [check.reason for check in found.checks] == [check.reason for check in expected.checks]
    assert (found.verdict, found.costs) == (expected.verdict, expected.costs)
    frame = found.to_polars()
    assert frame.select("label", "cutoff", "recall").rows() == [
        (each.label, each.cutoff, each.recall.value) for each in found.labels
    ]


@pytest.mark.parametrize(
    ("arguments", "problem"),
    [
        ({"y_score": SCORES.T}, r"y_true has the shape \(500, 3\), and y_score \(3, 500\)"),
        ({"y_score": SCORES[:, :2]}, r"\(500, 3\), and y_score \(500, 2\)"),
        ({"y_true": SETS[1:], "labels": NAMES}, r"499 sets of labels, and y_score \(500, 3\)"),
        ({"y_true": TRUTH.argmax(axis=1)}, r"\(500,\), and y_score \(500, 3\)"),
        ({"y_score": np.ma.masked_less(SCORES, 0.1)}, "blank or NaN"),
        ({"y_true": pl.DataFrame(TRUTH, list("bac")), "labels": list("abc")}, "another order"),
        ({"y_true": SETS}, "Give them as `labels`"),
        ({"y_score": np.stack([SCORES] * 2)}, r"\(2, 500, 3\)"),
        ({"labels": ["a", "b"]}, "`labels` has 2 names"),
        ({"cutoff": [0.5, 0.5]}, r"cutoff has the shape \(2,\)"),
        ({"sample_weight": np.ones(5)}, r"\(5,\), and y_true \(500, 3\)"),
        ({"y_true": SCORES, "y_score": TRUTH}, "neither yes nor no"),
        (
            {
                "y_true": pl.DataFrame({"id": [1, 2], "a": [1, 0]}),
                "y_score": pl.DataFrame({"id": [2, 1], "a": [0.9, 0.1]}),
            },
            "different ids",
        ),
    ],
)
def test_what_does_not_fit_is_refused(arguments, problem):
    with pytest.raises(audit.AuditError, match=problem):
        audit.evaluate(**{"y_true": TRUTH, "y_score": SCORES} | arguments)


def test_a_report_is_short_in_a_terminal_and_safe_in_a_notebook():
    report = audit.evaluate(TRUTH, SCORES, labels=NAMES, precision=0.99)
    assert repr(report) == str(report) and repr(report).startswith("<Report fail, 3 labels, 500 items: ")
    assert len(repr(report)) < 300
    view = report._repr_html_()
    assert "&lt;b&gt;*&lt;/b&gt;" in view and "<script" not in view and "<style" not in view


@pytest.mark.parametrize("labels", [[1, 2, 3], [2, 0, 1]])
def test_labels_that_are_numbers_are_not_taken_for_positions(labels):
    sets = [{label for label, applies in zip(labels, row, strict=True) if applies} for row in TRUTH]
    assert list(counts_by_label(audit.evaluate(sets, SCORES, labels=labels)).values()) == list(EXPECTED.values())


FRAMES = [pd.DataFrame(each, columns=[*"abc"], index=[f"item {n}" for n in range(500)]) for each in (TRUTH, SCORES)]


def counts_of(*arguments, **options):
    return list(counts_by_label(audit.evaluate(*arguments, **options)).values())


def test_rows_pair_by_their_index():
    assert counts_of(FRAMES[0], FRAMES[1][::-1]) == list(EXPECTED.values())
    weights = pd.Series(1.0 + np.arange(500), FRAMES[0].index)
    both = (audit.evaluate(*FRAMES, sample_weight=each).micro.recall.value for each in (weights, weights[::-1]))
    assert next(both) == next(both)


def test_a_frame_that_was_made_from_an_array_pairs_by_position_unless_its_index_could_match():
    y_score = FRAMES[1].reset_index(drop=True)
    assert counts_of(FRAMES[0], y_score) == list(EXPECTED.values())
    with pytest.raises(audit.AuditError, match="by index, or"):
        audit.evaluate(FRAMES[0].reset_index(drop=True)[::-1], y_score)


def test_an_array_beside_frames_in_different_orders_is_refused():
    with pytest.raises(audit.AuditError, match="which sample_weight follows"):
        audit.evaluate(FRAMES[0], FRAMES[1][::-1], sample_weight=np.ones(500))


def test_columns_that_are_named_by_numbers_pair_by_those():
    report = audit.evaluate(pd.DataFrame(TRUTH), pd.DataFrame(SCORES)[[2, 0, 1]])
    assert counts_by_label(report) == dict(zip("012", EXPECTED.values(), strict=True))


def test_a_list_of_cutoffs_needs_one_order_of_columns():
    with pytest.raises(audit.AuditError, match="which `cutoff` follows"):
        audit.evaluate(FRAMES[0], FRAMES[1][[*"cab"]], cutoff=[0.3, 0.5, 0.7])


def test_the_list_that_a_forest_predicts():
    assert counts_of(TRUTH, [np.column_stack([1 - each, each]) for each in SCORES.T]) == list(EXPECTED.values())
