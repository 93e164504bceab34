"""Files that have several readings stop the audit, and the keys of the right reading give the right counts."""

import json

import numpy as np
import polars as pl
import pytest

from tests.support.reports import counts_by_label
from tests.support.tables import as_lists, as_long, synthetic, table

NAMES = ["Flood", "Heat wave", "Smoke"]
SCORES, TRUTH = (dict(zip(NAMES, each.values(), strict=True)) for each in synthetic(200))
FLAGGED = {name: column >= 0.5 for name, column in SCORES.items()}
TAGS, LONG = {"tags": "tags"}, {"label": "label"}
ROW = pl.int_range(pl.len())


def counted(flagged=FLAGGED, truth=TRUTH):
    outcomes = ((1, 1), (1, 0), (0, 1), (0, 0))
    return {
        name: tuple(int(((flagged[name] == tag) & (truth[name] == true)).sum()) for tag, true in outcomes)
        for name in truth
    }


RIGHT = counted()


def spelled(yes, no):
    return {name: np.where(column, yes or name, no) for name, column in TRUTH.items()}


@pytest.mark.parametrize(
    ("yes", "no"), [("accept", "reject"), ("Present", "Absent"), ("✓", ""), ("✔️", "✗"), (None, "")]
)
def test_ordinary_cells_are_read(project, yes, no):
    assert counts_by_label(project.report(SCORES, table(spelled(yes, no)).write_csv())) == RIGHT


@pytest.mark.parametrize(("yes", "no"), [("ja", "nein"), ("✓", "x"), (1, -1), (1, 2), ("はい", "いいえ")])
def test_other_words_are_asked_about(project, yes, no):
    assert RIGHT in project.readings(SCORES, spelled(yes, no))[1]


def test_minus_one_may_be_the_no_beside_zeros_that_count_for_nothing(project):
    _, counts = project.readings({"a": [0.9, 0.9, 0.9, 0.1]}, {"a": [1, -1, 0, -1]})
    assert counts == [{"a": (1, 2, 0, 1)}, {"a": (1, 1, 0, 0)}, {"a": (1, 1, 0, 1)}]


@pytest.mark.parametrize(
    "spell",
    [
        lambda names: f"Here you are:\n```json\n{json.dumps(names)}\n```",
        lambda names: ", ".join(f'"{name}"' for name in names),
        lambda names: ",".join(f'"{name}"' if " " in name else name for name in names),
    ],
)
def test_lists_in_fences_and_names_in_quotes(project, spell):
    lists = {"tags": [*map(spell, as_lists(FLAGGED)["tags"].to_list())]}
    assert counts_by_label(project.report(lists, TRUTH, predictions=TAGS)) == RIGHT


@pytest.mark.parametrize(
    ("scores", "keys"),
    [
        ({"a": [0.9, None, 0.9]}, {}),
        ({"a": ["0.9", "timeout", "0.9"]}, {}),
        ({"tags": ['["a"]', '["a', '["a"]']}, TAGS),
    ],
)
def test_failed_calls_may_count_as_missed(project, scores, keys):
    assert project.readings(scores, {"a": [1, 1, 0]}, predictions=keys)[1] == [{"a": (1, 1, 1, 0)}]


def test_a_blank_score_is_no_tag_at_any_cutoff(project):
    report = project.report({"a": [2.5, None]}, {"a": [1, 1]}, truth={"unscored": "missed"}, decision={"cutoff": -1})
    assert counts_by_label(report) == {"a": (1, 0, 1, 0)}


@pytest.mark.parametrize("is_list", [False, True])
@pytest.mark.parametrize(
    ("respell", "how"),
    [
        (lambda name: name.replace(" ", "_"), "underscores"),
        ("<{}>".format, "brackets"),
        ("topic: {}".format, "a prefix"),
        (lambda name: f"{name[::-1]}/{name}", "a prefix"),
    ],
)
def test_labels_that_nearly_match(project, respell, how, is_list):
    truth = {respell(name): column for name, column in TRUTH.items()}
    question, counts = project.readings(SCORES, as_lists(truth) if is_list else truth, truth=TAGS if is_list else {})
    assert (how in question, counts[0]) == (True, RIGHT)


def test_a_second_spelling_beside_the_right_one(project):
    spellings = ["Heat wave", "**Heat wave**", "Heatwave", "Heat\N{NO-BREAK SPACE}wave"] * 50
    pairs = zip(as_lists(TRUTH)["tags"].list.join(";"), spellings, strict=True)
    truth = {"tags": [cell.replace("Heat wave", spelling) for cell, spelling in pairs]}
    assert project.readings(SCORES, truth, truth=TAGS)[1][0] == RIGHT


def test_labels_that_only_look_alike_are_left_alone(project):
    lists = [{"tags": [["a"], [name]]} for name in ("C++", "C#")]
    assert len(project.report(*lists, predictions=TAGS, truth=TAGS).labels) == 3


def test_a_renamed_label_is_offered_its_alias(project):
    truth = {name.replace("Smoke", "Haze"): column for name, column in TRUTH.items()}
    question, counts = project.readings(SCORES, truth)
    assert ('aliases = { Smoke = ["Haze"] }' in question, counts[0]) == (True, RIGHT)


@pytest.mark.parametrize("unscored", ["error", "skip"])
@pytest.mark.parametrize(
    "ids",
    [
        pl.col("id").str.to_uppercase(),
        pl.when(ROW < 30).then(pl.col("id").str.replace("-", " ")).otherwise("id"),
        pl.format("doi:{}", "id"),
        pl.format("{}.jpg", "id"),
        ROW,
    ],
)
def test_ids_that_nearly_match(project, ids, unscored):
    truth = table(TRUTH).with_columns(id=ids)
    assert project.readings(SCORES, truth, truth={"unscored": unscored})[1][0] == RIGHT


@pytest.mark.parametrize("layout", ["wide", "long", "vector"])
def test_aliases_merge_scores_and_answers(project, layout):
    shape, keys = {
        "wide": (table, {}),
        "long": (as_long, LONG | {"value": "value"}),
        "vector": (lambda columns: {"v": np.array([*columns.values()]).T.tolist()}, {"vector": "v", "names": NAMES}),
    }[layout]
    report = project.report(shape(SCORES), shape(TRUTH), predictions=keys, truth=keys, aliases={"Air": NAMES[1:]})
    merged = ({"Flood": each["Flood"], "Air": each["Heat wave"] | each["Smoke"]} for each in (FLAGGED, TRUTH))
    assert counts_by_label(report) == counted(*merged)


def test_a_merged_label_is_unknown_unless_a_part_says_yes_or_all_say_no(project):
    truth = {"b": [1, 0, 0], "c": [-1, -1, 0]}
    report = project.report({"a": [0.9] * 3}, truth, truth={"unknown": [-1]}, aliases={"a": ["b", "c"]})
    assert counts_by_label(report) == {"a": (1, 1, 0, 0)}


def test_further_labels_and_their_scores(project):
    order = np.argsort(-np.array([*SCORES.values()]), axis=0)
    columns = {}
    for place, labels in enumerate(order):
        scores = [SCORES[NAMES[label]][row] for row, label in enumerate(labels)]
        columns |= {f"thema {place}": np.array(NAMES)[labels], f"p {place}": scores}
    for keys in ({"tags": "thema 0", "scores": "p 0"}, {"tags": ["thema 0", "thema 1", "thema 2"]}):
        assert project.readings(columns, TRUTH, predictions=keys)[1][0] == RIGHT


def test_each_of_several_columns_may_hold_a_list(project):
    lists = as_lists(TRUTH).select(
        "id", first=pl.col("tags").list.head(2).list.join(";"), last=pl.col("tags").list.slice(2)
    )
    assert counts_by_label(project.report(SCORES, lists, truth={"tags": ["first", "last"]})) == RIGHT


CUTOFFS = {"Flood": 0.5, "Heat wave": 0.5, "Smoke": 0.8}
DECIDED = {name: SCORES[name] >= CUTOFFS[name] for name in NAMES}


@pytest.mark.parametrize(
    ("scores", "keys"),
    [
        (as_long(SCORES).with_columns(grenze=pl.col("label").replace_strict(CUTOFFS)), LONG | {"value": "value"}),
        (as_long(SCORES).with_columns(live=as_long(DECIDED)["value"]), LONG | {"value": "value"}),
        (table(SCORES).join(as_lists(DECIDED), on="id"), {}),
        (table(SCORES).with_columns(smoke_limit=0.8), {}),
        (
            table(SCORES).select(
                "id", scores=pl.struct(NAMES), limits=pl.struct(**{k: pl.lit(v) for k, v in CUTOFFS.items()})
            ),
            {"tags": "scores"},
        ),
        (
            {f"p_{name}": SCORES[name] for name in NAMES} | {f"{name}?": DECIDED[name] for name in NAMES},
            {"columns": "p_{label}"},
        ),
    ],
)
def test_productions_own_cutoffs_and_decisions(project, scores, keys):
    assert project.readings(scores, TRUTH, predictions=keys, labels=NAMES)[1][0] == counted(DECIDED)


def test_cutoffs_as_json(project):
    path = project.file("cutoffs.json", json.dumps({"model": "v2", "thresholds": CUTOFFS}))
    assert counts_by_label(project.report(SCORES, TRUTH, decision={"cutoffs": str(path)})) == counted(DECIDED)


def test_who_answered_whatever_the_columns_name(project):
    rows = pl.concat(
        table(each).with_columns(wer=pl.lit(who)) for who, each in zip("abc", (TRUTH, FLAGGED, TRUTH), strict=True)
    )
    assert project.readings(SCORES, rows)[1][:2] == [RIGHT, RIGHT]


def test_a_long_truths_answers_in_words_of_its_own(project):
    assert 'value = "urteil"' in project.refusal(SCORES, as_long(spelled("gut", "schlecht"), "urteil"), truth=LONG)


@pytest.mark.parametrize("words", [("accept", "reject"), ("gut", "schlecht")])
def test_a_where_that_loses_the_items_with_only_noes(project, words):
    keys = LONG | {"where": {"value": words[0]}}
    assert "[truth] where loses" in project.refusal(SCORES, as_long(spelled(*words)), truth=keys)


def test_weights_that_follow_from_the_labels(project):
    truth = TRUTH | {"sample_weight": 1 + 3.0 * TRUTH["Smoke"]}
    assert "weight = false" in project.readings(SCORES, truth)[0]


@pytest.mark.parametrize(
    "truth", [table(TRUTH | {"w": 1 + 9 * ~FLAGGED["Smoke"]}), table(TRUTH)[::4].with_columns(w=3 + ROW % 3)]
)
def test_weights_whatever_their_name(project, truth):
    assert 'weight = "w"' in project.refusal(SCORES, truth)


def test_chances_of_being_drawn_are_inverted(project):
    weights = 1 + 9 * ~FLAGGED["Smoke"]
    assert 'weight = "1/p"' in project.refusal(SCORES, TRUTH | {"p": 1 / weights})
    by_chance = project.report(SCORES, TRUTH | {"p": 1 / weights}, truth={"weight": "1/p"})
    assert by_chance.micro.recall.value == pytest.approx(
        project.report(SCORES, TRUTH | {"sample_weight": weights}).micro.recall.value
    )


def annotated(results):
    rows = zip(table(TRUTH)["id"], results, strict=True)
    return json.dumps([{"id": item, "annotations": [{"result": result}]} for item, result in rows])


def test_two_controls_with_the_same_labels(project):
    results = (
        [{"from_name": name, "value": {"choices": tags}} for name, tags in (("about", own), ("mentions", NAMES))]
        for own in as_lists(TRUTH)["tags"].to_list()
    )
    truth = project.file("truth.json", annotated(results))
    assert project.readings(SCORES, truth, truth={"tags": "annotations.result.value.choices"})[1][0] == RIGHT


def test_a_taxonomys_paths(project):
    lists = as_lists(TRUTH)["tags"].to_list()
    truth = project.file("truth.json", annotated([{"value": {"taxonomy": [["All", n] for n in own]}}] for own in lists))
    scores = {f"All/{name}": column for name, column in SCORES.items()}
    report = project.report(scores, truth, truth={"tags": "annotations.result.value.taxonomy"})
    assert list(counts_by_label(report).values()) == list(RIGHT.values())


def test_rows_that_nobody_got_to(project):
    lists = as_lists(TRUTH).with_columns(pl.col("tags").list.head(3 * (ROW < 150)))
    assert "unfinished export" in project.refusal(SCORES, lists, truth=TAGS)
    marked = lists.with_columns(stand=pl.when(ROW < 150).then(pl.lit("fertig")).otherwise(pl.lit("offen")))
    _, counts = project.readings(SCORES, marked.sample(fraction=1, shuffle=True, seed=0), truth=TAGS)
    assert counts[0] == counted(*({name: column[:150] for name, column in each.items()} for each in (FLAGGED, TRUTH)))


@pytest.mark.parametrize("layout", ["wide", "list", "long"])
def test_ordinary_columns_stay_quiet(project, layout):
    extras = table({"year": 2000 + np.arange(200) % 9, "site": ["north", "south"] * 100, "age": np.arange(200) / 3})
    extras = extras.with_columns(title=pl.format("Flood at {}, again", "id"), temperature=0.7)
    shape, keys = {
        "wide": (table, {}),
        "list": (as_lists, TAGS),
        "long": (lambda own: as_long(own).filter("value").drop("value"), LONG),
    }[layout]
    scores = shape(FLAGGED).join(extras, on="id")
    truth = as_lists(TRUTH).join(extras, on="id").with_columns(model_said=as_lists(FLAGGED)["tags"])
    report = project.report(scores, truth, labels=NAMES, predictions=keys, truth=TAGS | {"unscored": "missed"})
    assert counts_by_label(report) == RIGHT


def test_a_cell_that_says_id_is_no_header(project):
    scores = ",lang,a\nx1,en,0.9\nx2,id,0.9\nx3,en,0.1\n"
    assert counts_by_label(project.report(scores, "id,a\nx1,1\nx2,0\nx3,1\n")) == {"a": (1, 1, 1, 0)}


def test_a_row_of_totals_is_not_taken_for_another_scale(project):
    scores = table(SCORES).vstack(table(SCORES).sum().with_columns(id=pl.lit("Total")))
    assert "holds totals" in project.refusal(scores, TRUTH)
