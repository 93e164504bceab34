import numpy as np
import polars as pl
import pytest

from audit.commands.publish import publish_stored
from audit.commands.run import run_audit
from audit.commands.sample import write_sample
from audit.release.gate import PublishRequest
from tests.support.reports import assert_close, codes, counts, counts_by_label
from tests.support.tables import as_lists, as_long, as_records, synthetic, table

TREE = {"Top": ["Middle", "label 2"], "Middle": ["label 0", "label 1"], "Beside": ["label 1", "label 3"]}
LEAVES = {"Top": [0, 1, 2], "Middle": [0, 1], "Beside": [1, 3]}
HAZARDS = {"parents": {"Hazards": ["Flood", "Fire"]}}
SCORES = {"Flood": [0.9, 0.1, 0.9, 0.1], "Fire": [0.1, 0.6, 0.1, 0.1]}
TRUTH = {"Flood": [0, 0, 0, 1], "Fire": [1, 1, 0, 0]}


def gathered(columns):
    return {name: np.max([columns[f"label {at}"] for at in leaves], axis=0) for name, leaves in LEAVES.items()}


def hazards(report):
    return counts_by_label(report)["Hazards"]


@pytest.mark.parametrize("layout", ["wide", "long", "lists"])
def test_a_parent_counts_as_a_column_of_its_own_would(project, layout):
    scores, truth = synthetic(labels=4, prevalence=0.15)
    expected = counts_by_label(project.report(scores | gathered(scores), truth | gathered(truth)))
    long = {"label": "label", "value": "value"}
    inputs, keys = {
        "wide": ((scores, truth), ({}, {})),
        "long": ((as_long(scores), as_long(truth)), (long, long)),
        "lists": ((as_records(as_long(scores)), as_lists(truth)), ({"tags": "tags"}, {"tags": "tags"})),
    }[layout]
    report = project.report(*inputs, predictions=keys[0], truth=keys[1], parents=TREE, compute={"shards": 2})
    assert counts_by_label(report) == expected
    assert [(each.cutoff, each.curve, each.averaged) for each in report.labels[4:]] == [(None, None, False)] * 3


@pytest.mark.parametrize("items", [{"slices": ["site"]}, {"group": "family"}])
def test_no_average_changes_for_a_parent_that_no_input_names(project, items):
    scores, truth = synthetic(labels=4)
    random = np.random.default_rng(0)
    truth |= {
        "site": random.integers(2, 4, 400),
        "family": random.integers(2, 90, 400),
        "sample_weight": random.uniform(1, 1.2, 400),
    }
    truth = table(truth).drop("family" if "slices" in items else "site")
    inputs = scores, truth, synthetic(labels=4, model=1)[0]
    sections = {"items": items, "costs": {"miss": 3}, "minimums": {"micro": {"recall": 0.5}, "macro": {"f1": 0.5}}}

    def averages(report):
        fields = report.model_dump(include={"micro", "macro", "any", "costs"})
        changes = [
            each.model_dump(include={"before", "after", "change"})
            for each in report.comparison.changes
            if not each.label
        ]
        bounds = [check.bound for check in report.checks if not check.label]
        return [fields, changes, bounds, [each.model_dump(include={"micro", "macro"}) for each in report.slices]]

    assert_close(
        averages(project.report(*inputs, **sections, parents=TREE)), averages(project.report(*inputs, **sections))
    )


def test_a_parent_that_the_model_scores_keeps_its_curve_and_counts_in_micro(project):
    scores = SCORES | {"Hazards": [0.2, 0.2, 0.2, 0.4]}
    report = project.report(scores, TRUTH, **HAZARDS)
    parent = report.labels[2]
    assert (counts(parent), parent.cutoff, parent.averaged, report.micro.tp) == ((2, 1, 1, 0), 0.5, True, 3)
    assert hazards(project.report(scores, TRUTH, **HAZARDS, decision={"cutoffs": {"Hazards": 0.4}})) == (3, 1, 0, 0)
    assert hazards(project.report(scores, TRUTH, **HAZARDS, decision={"cutoffs": {"Hazards": 2}})) == (2, 1, 1, 0)
    assert {each.score for each in report.mistakes.shown if each.label == "Hazards"} == {0.2, 0.4}


@pytest.mark.parametrize("truth", [{"Hazards": [1, 1, 0, 1]}, as_lists({"Hazards": [1, 1, 0, 1]})])
def test_a_model_may_be_finer_than_its_truth(project, truth):
    sections = HAZARDS | {"truth": {} if isinstance(truth, dict) else {"tags": "tags"}}
    report = project.report(SCORES, truth, **sections)
    assert counts_by_label(report) == {"Hazards": (2, 1, 1, 0)}
    assert codes(report) == ["labels-left-out"]
    assert hazards(project.report(SCORES, truth, **sections, decision={"cutoffs": {"Fire": 0.7}})) == (1, 1, 2, 0)
    assert 'cannot choose for "Flood" and "Fire"' in project.refusal(
        SCORES, truth, **sections, decision={"cutoff": "auto"}
    )


def test_a_parent_counts_in_the_averages_where_its_children_do_not(project):
    report = project.report(SCORES, TRUTH, labels=["Hazards"], **HAZARDS)
    assert counts(report.micro) == hazards(report) == (2, 1, 1, 0)


def test_a_correction_of_a_finer_label_counts_towards_its_parent(project):
    fixes = {"corrections": str(project.file("fixes", "id,label,label_applies\nitem-3,Fire,yes\n"))}
    assert hazards(project.report(SCORES, {"Hazards": [1, 1, 0, 0]}, truth=fixes, **HAZARDS)) == (2, 1, 1, 0)


def test_where_the_truth_is_finer_the_way_out_keeps_the_parent(project):
    _, readings = project.readings({"Hazards": [0.9, 0.6, 0.9, 0.1]}, TRUTH, **HAZARDS)
    assert readings == [{"Hazards": (2, 1, 1, 0)}]


def test_a_parent_is_unknown_until_a_child_applies_or_none_does(project):
    truth = {"Flood": [1, 0, 0, -1], "Fire": [-1, -1, 0, -1]}
    assert hazards(project.report(SCORES, truth, truth={"unknown": [-1]}, **HAZARDS)) == (1, 1, 0, 0)
    rows = as_long(truth).filter(pl.col("value") >= 0)
    keys = {"label": "label", "value": "value", "blank": "unreviewed"}
    assert hazards(project.report(SCORES, rows, truth=keys, **HAZARDS)) == (1, 1, 0, 0)


def test_the_truths_own_no_to_a_parent_stands_where_its_children_were_skipped(project):
    truth = {"Hazards": [1, 0, 0, 0], "Flood": [1, -1, -1, 1], "Fire": [0, -1, -1, 0]}
    assert hazards(project.report(SCORES, truth, truth={"unknown": [-1]}, **HAZARDS)) == (1, 2, 1, 0)


def test_a_child_that_is_unknown_cannot_hide_a_parents_false_alarms(project):
    scores = {"Flood": [0.9] * 60 + [0.1] * 4000, "Fire": [0.1] * 4060}
    truth = {"Flood": [1] * 40 + [0] * 4020, "Fire": [0] * 40 + [-1] * 20 + [0] * 4000}
    minimums = {"confidence": False, "labels": {"Hazards": {"precision": 0.9}}}
    report = project.report(scores, truth, truth={"unknown": [-1], "allow_biased": True}, minimums=minimums, **HAZARDS)
    assert report.labels[2].precision.value > 0.9
    assert (report.verdict, "parent-half-answered" in codes(report)) == ("inconclusive", True)


@pytest.mark.parametrize(
    ("row", "expected", "of_flood"),
    [
        ("item-3,Flood,no", (2, 1, 0, 1), (0, 2, 0, 2)),
        ("item-2,Flood,yes", (3, 0, 1, 0), (1, 1, 1, 1)),
        ("item-3,Hazards,no", (2, 1, 0, 1), (0, 2, 0, 2)),
        ("item-2,Hazards,yes", (3, 0, 1, 0), (0, 2, 1, 1)),
    ],
)
def test_a_correction_carries_along_the_tree(project, row, expected, of_flood):
    fixes = project.file("fixes", f"id,label,label_applies\n{row}\n")
    report = project.report(SCORES, TRUTH, truth={"corrections": str(fixes)}, **HAZARDS)
    assert (hazards(report), counts(report.labels[0])) == (expected, of_flood)
    assert counts(report.corrections.labels[2]) == (2, 1, 1, 0)


@pytest.mark.parametrize(
    ("sections", "message"),
    [
        ({"parents": {"A": ["B", "Fire"], "B": ["a"]}}, 'in a circle: "'),
        ({"parents": {"Fire": ["Fire"]}}, '"Fire" is under "Fire"'),
        ({"parents": {"Hazards": ["Floods"]}}, 'names "Floods", which no input has. Did you mean "Flood"?'),
        (HAZARDS | {"decision": {"cutoffs": {"Hazards": 0.3}}}, "which the model does not score"),
        (HAZARDS | {"decision": {"none_label": "Fire"}}, "stands for no label"),
    ],
)
def test_a_tree_that_cannot_be_is_an_error(project, sections, message):
    assert message in project.refusal(SCORES, TRUTH, **sections)


def test_a_parent_needs_all_its_children_in_an_input_that_lacks_it(project):
    message = project.refusal(SCORES, {"Flood": TRUTH["Flood"]}, labels=["Hazards"], **HAZARDS)
    assert 'no column for the label "Fire"' in message


def test_a_parent_is_published_and_compared_like_any_label(project):
    scores, truth = (table(each) for each in synthetic(labels=4, noise=0.7))
    sections = {"parents": TREE, "publish": {"path": str(out := project.folder / "tags.parquet")}, "baseline": {}}
    config = project.config(scores, truth.gather_every(2), **sections)
    assert run_audit(config).published.publication
    tags = {label: set(rows["id"]) for (label,), rows in pl.read_parquet(out).group_by("label")}
    assert all(tags[name] == set().union(*(tags[f"label {at}"] for at in own)) for name, own in LEAVES.items())
    again = run_audit(config).report.comparison
    assert (len(again.labels), again.appear, again.disappear) == (7, 0, 0)
    with pytest.raises(Exception, match="`parents` has changed"):
        publish_stored(config.model_copy(update={"parents": {"Top": ["label 0"]}}), None, PublishRequest(None))


@pytest.mark.parametrize(("labels", "asked"), [(None, ["Flood", "Fire"]), (["Hazards"], ["Hazards"])])
def test_a_sheet_asks_for_no_parent_that_follows_from_its_other_columns(project, labels, asked):
    sections = HAZARDS | ({"labels": labels} if labels else {})
    write_sample(project.config(SCORES, **sections), 4, sheet := project.folder / "sheet.csv", None, None)
    rows = pl.read_csv(sheet)
    assert rows.columns == ["id", *asked, "reviewed", "sample_weight"]
    rows.with_columns(pl.lit("x").alias(asked[0]), reviewed=pl.lit("yes")).write_csv(sheet)
    report = project.report(SCORES, sheet, **sections)
    assert (hazards(report), "new-label" in codes(report)) == ((3, 0, 1, 0), False)
