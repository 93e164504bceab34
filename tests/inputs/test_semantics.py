"""What cells, columns and ids mean, and what is refused."""

from decimal import Decimal

import numpy as np
import polars as pl
import pytest

from tests.support.reports import codes, counts_by_label, figures
from tests.support.tables import as_long, as_records, table

SCORES, TRUTH = {"a": [0.9, 0.8, 0.1]}, {"a": [1, 0, 1]}
RIGHT = {"a": (1, 1, 1, 0)}
TAGS, LONG = {"tags": "tags"}, {"label": "label", "value": "value"}


def test_one_message_lists_every_problem(project):
    scores = {"id": ["x", "y", "y", None], "a": [np.nan, 0.2, 0.3, 0.4], "b": [7.0, 0.1, 0.1, 0.1]}
    truth = {"id": ["x", "y", "z"], "a": [1, -1, 0], "b": [0, None, 1]}
    message = project.refusal(scores, truth, minimums={"labels": {"c": {"recall": 0.5}}})
    for part in (
        '"id" has 1 row without an id (data row 4)',
        'In predictions.parquet, "a" has 1 blank or NaN score (id x)',
        '"b" has 1 score outside 0 to 1 ("7.0"; id x)',
        'In truth.parquet, "a" has 1 value that is neither yes nor no ("-1"; id y)',
        '"b" has 1 blank cell, while others say no (id y). Set [truth] blank',
        "1 id more than once, with different values (id y)",
        "1 reviewed item that predictions.parquet lacks (id z)",
        '[minimums] labels names "c"',
    ):
        assert part in message


@pytest.mark.parametrize("layout", ["wide", "long", "list"])
@pytest.mark.parametrize(
    ("bad", "says"), [(None, "blank or NaN"), (np.nan, "blank or NaN"), (np.inf, "infinite"), (-3.0, "outside 0 to 1")]
)
def test_a_bad_score_is_named_in_every_layout(project, layout, bad, says):
    wide = {"a": [0.9, bad, 0.1]}
    scores, keys = {"wide": (wide, {}), "long": (as_long(wide), LONG), "list": (as_records(as_long(wide)), TAGS)}[
        layout
    ]
    message = project.refusal(scores, TRUTH, predictions=keys)
    assert says in message
    assert "item-1" in message


@pytest.mark.parametrize(
    ("cells", "says"),
    [
        (["0.9", "failed", "0.1"], "text in place"),
        (["0.9", "yes", "0.1"], "a yes or no in place"),
        (["1", "", "0"], "blank"),
    ],
)
def test_stray_text_among_predictions_is_refused(project, cells, says):
    assert says in project.refusal({"a": cells}, TRUTH)


def test_a_model_that_scored_nothing_is_not_one_that_said_no(project):
    assert "blank or NaN" in project.refusal({"a": [np.nan] * 3}, TRUTH)


@pytest.mark.parametrize(
    "cells", [[True, True, False], [1, 1, 0], [1.0, 1.0, 0.0], ["Y", " x", "no"], ["x", "x", None]]
)
def test_yes_no_predictions_ignore_the_cutoff(project, cells):
    report = project.report({"a": cells}, TRUTH, decision={"cutoff": 7.0, "rule": ">"})
    assert (counts_by_label(report), report.labels[0].cutoff) == (RIGHT, None)


@pytest.mark.parametrize("dtype", [pl.Float16, pl.Float32, pl.Float64, pl.String, pl.Decimal(4, 2)])
@pytest.mark.parametrize(("rule", "tagged"), [(">=", 2), (">", 1)])
def test_a_score_meets_its_cutoff_in_its_own_type(project, dtype, rule, tagged):
    wide = {"a": pl.Series([Decimal("0.9"), Decimal("0.7"), Decimal("0.1")]).cast(pl.Float64).cast(dtype)}
    for scores, keys in ((wide, {}), (as_long(wide), LONG), (as_records(as_long(wide)), TAGS)):
        report = project.report(scores, TRUTH, predictions=keys, decision={"cutoff": 0.7, "rule": rule})
        assert report.labels[0].tagged == tagged


def test_files_of_different_float_widths_agree_on_the_cutoff(project):
    project.file("parts/1", pl.DataFrame({"a": pl.Series([0.7], dtype=pl.Float32), "id": ["item-0"]}))
    project.file("parts/2", {"id": ["item-1", "item-2"], "A": [0.7, 0.1]})
    project.file("parts/_SUCCESS.txt", "")
    assert counts_by_label(project.report(project.folder / "parts", TRUTH, decision={"cutoff": 0.7})) == RIGHT


def test_a_file_that_lacks_a_column_of_the_others_is_named(project):
    project.file("parts/1", {"id": ["item-0"], "a": [0.7], "b": [0.1]})
    project.file("parts/2", {"id": ["item-1", "item-2"], "a": [0.7, 0.1]})
    assert 'parts/2.parquet lacks "b"' in project.refusal(project.folder / "parts", TRUTH | {"b": [0, 0, 0]})


def test_hive_partitions_and_file_names_can_be_slices(project):
    project.file("parts/site=north/early", {"id": ["item-0"], "a": [0.7]})
    project.file("parts/site=south/late", {"id": ["item-1", "item-2"], "a": [0.7, 0.1]})
    report = project.report(
        project.folder / "parts", TRUTH, items={"slices": ["site", "batch"], "file_column": "batch"}
    )
    assert {each.value: each.items for each in report.slices} == {"north": 1, "south": 2, "early": 1, "late": 2}


def test_columns_that_are_no_labels_are_passed_over(project):
    scores = SCORES | {"abstract": ["Some", "free", "text"], "__index_level_0__": [5, 6, 7], "vector": [[1.0]] * 3}
    truth = TRUTH | {"year": [2001, 2002, 1], "notes": [None, None, None], "by": ["x", "team", "team"]}
    assert counts_by_label(project.report(scores, truth)) == RIGHT


def test_a_label_that_one_wide_file_lacks_is_an_error_unless_labels_settles_it(project):
    for scores, truth in ((SCORES | {"b": [0.1] * 3}, TRUTH), (SCORES, TRUTH | {"b": [0, 0, 1]})):
        assert 'no column for the label "b"' in project.refusal(scores, truth)
        report = project.report(scores, truth, labels=["A"])
        assert (counts_by_label(report), "labels-left-out" in codes(report)) == ({"A": RIGHT["a"]}, True)


def test_a_misspelt_label_is_refused_in_lists_too(project):
    lists = {"tags": [["floods"], []]}
    assert 'Did you mean "floods"' in project.refusal(lists, lists, predictions=TAGS, truth=TAGS, labels=["flods"])


def test_names_that_differ_only_in_case_stay_apart_where_they_are_two_columns(project):
    report = project.report({"us": [0.9, 0.1], "US": [0.9, 0.9]}, {"tags": [["US"], ["us", "US"]]}, truth=TAGS)
    assert counts_by_label(report) == {"us": (0, 1, 1, 0), "US": (2, 0, 0, 0)}
    assert "could be any" in project.refusal({"us": [0.9], "US": [0.9]}, {"tags": [["Us"]]}, truth=TAGS)


@pytest.mark.parametrize("name", ["*", "^a$", "macro", "0", "key", "weight", "names", "{label}", "NA"])
def test_any_name_is_just_a_label(project, name):
    assert counts_by_label(project.report({name: SCORES["a"]}, {name: TRUTH["a"]})) == {name: RIGHT["a"]}


@pytest.mark.parametrize(
    ("blank", "expected"), [("negative", {"a": (1, 1, 0, 1), "b": (0, 0, 0, 3)}), ("unreviewed", None)]
)
def test_blanks_beside_noes_need_the_config(project, blank, expected):
    scores = {"a": [0.9, 0.8, 0.1], "b": [0.1] * 3}
    wide = {"a": [1, None, 0], "b": [0, None, 0]}
    long = as_long(wide).filter(pl.col("value").is_not_null() | (pl.col("label") == "a"))
    for truth, keys in ((wide, {}), ({"tags": [["a"], None, []]}, TAGS), (long, LONG)):
        assert "[truth] blank" in project.refusal(scores, truth, truth=keys)
        found = counts_by_label(project.report(scores, truth, truth=keys | {"blank": blank}))
        assert found == (expected or {"a": (1, 0, 0, 1), "b": (0, 0, 0, 2)})


def test_a_blank_list_beside_the_none_label_is_ambiguous(project):
    truth = {"tags": ["a", "None", None]}
    assert "[truth] blank" in project.refusal(SCORES, truth, truth=TAGS, decision={"none_label": "none"})


@pytest.mark.parametrize("layout", ["wide", "list"])
def test_the_none_label_vetoes_only_when_strictly_highest(project, layout):
    wide = {"a": [0.6, 0.6, 0.6], "left out": [0.1, 0.1, 0.9], "Nothing": [0.7, 0.6, 0.7]}
    scores, keys = (wide, {}) if layout == "wide" else (as_records(as_long(wide)), TAGS)
    decision = {"none_label": "Nothing", "none_wins": True}
    report = project.report(scores, {"a": [1, 1, 1]}, predictions=keys, decision=decision, labels=["a"])
    assert (counts_by_label(report), report.mistakes.shown[0].id) == ({"a": (2, 0, 1, 0)}, "item-0")


@pytest.mark.parametrize(
    "ids", [[7, 8, 9], [7.0, 8.0, 9.0], [" 7", "8 ", "9"], [Decimal("7.00"), Decimal(8), Decimal(9)]]
)
@pytest.mark.parametrize("truth", ["id,a\n7,1\n8,0\n9,1\n", "id,a\n7.0,1\n8.0,0\n9.0,1\n"])
def test_a_number_and_its_text_are_one_id(project, ids, truth):
    assert counts_by_label(project.report(SCORES | {"id": ids}, truth)) == RIGHT


def test_large_integer_ids_are_exact_and_large_floats_are_refused(project):
    ids = [2**62 + 1, 2**62 + 2, 2**62 + 3]
    assert counts_by_label(project.report(SCORES | {"id": ids}, table(TRUTH | {"id": ids}).write_csv())) == RIGHT
    assert "too large to be exact" in project.refusal(
        SCORES | {"id": [2.0**53, 1.0, 2.0]}, TRUTH | {"id": [2**53, 1, 2]}
    )


def test_a_key_of_several_columns_cannot_be_confused(project):
    key = {"x": ['a", "b', "a", "é"], "y": ["c", 'b", "c', "\\"]}
    mistakes = project.mistakes(pl.DataFrame(key | SCORES), pl.DataFrame(key | TRUTH), predictions={"id": ["x", "y"]})
    assert set(mistakes["id"]) == {'["a", "b\\", \\"c"]', '["é", "\\\\"]'}


def test_rows_match_by_position_only_at_equal_lengths(project):
    options = {"predictions": {"id": False}}
    assert set(project.mistakes("a\n.9\n.8\n.1\n", "a\n1\n0\n1\n\n", **options)["id"]) == {"2", "3"}
    assert counts_by_label(project.report("a\n.9\n.8\n.1\n", "a\nx\n\nx\n", **options)) == RIGHT
    assert "3 rows" in project.refusal("a\n.9\n.8\n.1\n", "a\n1\n0\n", **options)


@pytest.mark.parametrize("weight", [None, 0, -1, np.inf, np.nan])
def test_a_bad_weight_is_refused(project, weight):
    assert "id item-1" in project.refusal(
        SCORES, TRUTH | {"sample_weight": pl.Series([1, weight, 1], dtype=pl.Float64)}
    )


def test_a_row_that_is_not_marked_as_reviewed_is_never_a_negative(project):
    truth = {"a": ["x", "maybe", None], "reviewed": ["yes", None, "y"]}
    report = project.report(SCORES, truth, truth={"unlisted": "negative"})
    assert (counts_by_label(report), report.items.reviewed) == ({"a": (1, 0, 0, 1)}, 2)
    assert "marked as reviewed" in project.refusal(SCORES, TRUTH | {"reviewed": [None] * 3})


def test_one_file_can_hold_both_scores_and_truth(project):
    both = project.file("both", SCORES | {"a_true": TRUTH["a"]})
    assert figures(project.report(both, both, truth={"columns": "{label}_true"})) == figures(
        project.report(SCORES, TRUTH)
    )


@pytest.mark.parametrize(
    "vectors", [[[1, 0, 0], [0, 1, 0]], [[2.5, -1.25], [0.5, 3.0]], ["[1. 0.]", "[0. 1.]"], ["[true, false]"] * 2]
)
def test_a_vector_of_values_is_not_a_list_of_names(project, vectors):
    assert "not of names" in project.refusal({"tags": vectors}, {"tags": vectors}, predictions=TAGS, truth=TAGS)


def test_class_numbers_match_however_they_were_saved(project):
    report = project.report(
        {"tags": [[1], [2, 3], []]}, "id,tags\nitem-0,1.0\nitem-1,[2. 3.]\nitem-2,\n", predictions=TAGS, truth=TAGS
    )
    assert counts_by_label(report) == dict.fromkeys("123", (1, 0, 0, 2))


def test_an_unknown_in_a_list_leaves_the_items_other_labels_open(project):
    report = project.report(SCORES | {"b": [0.9] * 3}, {"tags": ["a", "?", "a;?"]}, truth=TAGS | {"unknown": ["?"]})
    assert counts_by_label(report) == {"a": (1, 0, 1, 0), "b": (0, 1, 0, 0)}


@pytest.mark.parametrize("keys", [LONG, {"label": "label"}])
def test_a_long_truth_may_be_reviewed_pair_by_pair(project, keys):
    truth = "id,label,value,reviewed\nitem-0,a,1,yes\nitem-0,b,,no\nitem-1,b,1,yes\nitem-2,a,,no\n"
    report = project.report(SCORES | {"b": [0.9] * 3}, truth, truth=keys)
    assert counts_by_label(report) == {"a": (1, 1, 0, 0), "b": (1, 0, 0, 0)}


def test_columns_that_are_passed_over_but_look_as_if_they_matter_are_named(project):
    lists = {"tags": [["a"], ["a"], []]}
    assert "columns-ignored" in codes(project.report(lists, TRUTH | {"b": [1, -1, -1]}, predictions=TAGS))
    assert "columns-ignored" not in codes(project.report(lists, TRUTH | {"year": [2001, 2002, 2003]}, predictions=TAGS))


@pytest.mark.parametrize(("name", "items"), [("b", {"slices": ["b"]}), ("Reviewed", {})])
def test_a_label_does_not_drop_out_because_its_name_has_another_use(project, name, items):
    inputs = SCORES | {name: SCORES["a"]}, TRUTH | {name: TRUTH["a"]}
    assert "has another use" in project.refusal(*inputs, items=items)
    assert counts_by_label(project.report(*inputs, items=items, labels=["a", name])) == RIGHT | {name: RIGHT["a"]}


def test_without_ids_an_empty_row_never_shifts_the_rows_below(project):
    assert "blank or NaN" in project.refusal(
        "a,b\n.9,.1\n,\n.1,.9\n", "a,b\n1,0\n0,1\n0,0\n", predictions={"id": False}
    )


def test_a_year_is_no_rival_to_the_none_label(project):
    decision = {"cutoff": 0.0, "none_label": "none", "none_wins": True}
    report = project.report({"a": [1.6], "none": [2.9], "year": [2020]}, {"a": [1]}, labels=["a"], decision=decision)
    assert report.labels[0].tagged == 0


def test_whole_numbers_as_r_and_pandas_save_them_are_ids(project):
    assert counts_by_label(project.report(SCORES | {"id": [7, 100_000, 9]}, "id,a\n7,1\n1e+05,0\n9.0,1\n")) == RIGHT
