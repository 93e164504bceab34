"""Several curators' rows of one item, in every layout, against a count by hand."""

import json
from collections import Counter

import numpy as np
import polars as pl
import pytest

from audit.common.sizes import Sizes
from tests.support.reports import codes, counts_by_label, message_of

LABELS = ["a", "b", "c"]
TWO = {"a": [0.9, 0.1], "b": [0.9, 0.1]}


def ballots(may_abstain):
    """Up to four for each item, in random order. An answer of -1 abstains."""
    random = np.random.default_rng(0)
    choices = [1, 0, -1] if may_abstain else [1, 0]
    rows = [
        {"id": f"item-{item}", "reviewed_by": f"curator {who}"} | {name: int(random.choice(choices)) for name in LABELS}
        for item in range(150)
        for who in random.permutation(5)[: random.integers(1, 5)]
    ]
    return pl.DataFrame(rows).sample(fraction=1, shuffle=True, seed=0)


def by_hand(rows, scores, label):
    found = Counter()
    for item, score in scores.select("id", label).rows():
        votes = [vote for vote in rows.filter(id=item)[label] if vote >= 0]
        lead = 2 * sum(votes) - len(votes)
        found[(score >= 0.5, lead > 0) if lead else "tie" if votes else "unknown"] += 1
        found[sum(votes[:2]) if votes[1:] else None] += 1
    outcomes = tuple(found[flagged, true] for flagged in (True, False) for true in (True, False))
    return outcomes, found["tie"], pytest.approx(2 * found[2] / (2 * found[2] + found[1]))


def as_long(rows):
    return rows.unpivot(LABELS, index=["id", "reviewed_by"], variable_name="label")


def as_lists(rows):
    names = pl.concat_list(pl.when(pl.col(name) == 1).then(pl.lit(name)) for name in LABELS)
    return rows.select("id", "reviewed_by", tags=names.list.drop_nulls())


LAYOUTS = {
    "wide": (True, lambda rows: rows, {}),
    "long": (True, as_long, {"label": "label", "value": "value"}),
    "lists": (False, as_lists, {"tags": "tags"}),
}


@pytest.mark.parametrize("shards", [1, 3])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_the_majority_decides_each_cell(project, layout, shards):
    may_abstain, convert, keys = LAYOUTS[layout]
    rows, random = ballots(may_abstain), np.random.default_rng(1)
    scores = pl.DataFrame({"id": rows["id"].unique().sort()} | {name: random.random(150) for name in LABELS})
    keys = keys | {"unknown": [-1]} | ({"blank": "unreviewed"} if layout == "long" else {})
    project.sizes = Sizes(batch_rows=40)
    report = project.report(scores, convert(rows), truth=keys, compute={"shards": shards})
    for each in report.labels:
        found = counts_by_label(report)[each.label], each.disputed, each.agreement.value
        assert found == by_hand(rows, scores, each.label)
    assert report.curation.disputes == sum(each.disputed for each in report.labels)
    assert sum(each.reviewed for each in report.curation.curators) == rows.height


def test_a_dispute_holds_back_its_label_and_the_averages_until_its_file_is_answered(project):
    truth = "id,reviewed_by,a,b\nitem-0,Ann,1,1\nitem-0,Bo,0,1\nitem-1,Bo,0,0\nitem-2,Bo,1,1\n"
    scores, minimums = {"a": [0.9, 0.1, 0.9], "b": [0.9, 0.1, 0.9]}, {"min_count": 0, "recall": 0.5}
    minimums["micro"] = {"recall": 0.5}
    report = project.stored(scores, truth, minimums=minimums)
    assert [(check.label, check.status) for check in report.checks if check.status != "pass"] == [
        ("a", "inconclusive"),
        (None, "inconclusive"),
    ]
    assert "evenly split on 1 answer" in report.summary
    (disputes,) = project.folder.rglob("disputes.csv")
    answered = project.file("fixes.csv", disputes.read_text(encoding="utf-8-sig").replace("a,,,,", "a,,,yes,"))
    settled = project.report(scores, truth, minimums=minimums, truth={"corrections": str(answered)})
    assert (settled.verdict, settled.curation.disputes, counts_by_label(settled)["a"]) == ("pass", 0, (2, 0, 0, 1))


def test_experts_who_each_answer_for_their_own_label_are_not_split(project):
    truth = "id,label,value,reviewed_by\nitem-0,a,1,Ann\nitem-0,b,0,Bo\nitem-1,a,0,Ann\nitem-1,b,1,Bo\n"
    keys = {"label": "label", "value": "value"}
    report = project.report(TWO, truth, truth=keys)
    assert (counts_by_label(report), report.curation.disputes) == ({"a": (1, 0, 0, 1), "b": (0, 1, 1, 0)}, 0)
    lacking = truth.replace("item-1,b,1,Bo", "item-1,a,0,Bo")
    assert "lacks an answer for others on 1 item (id item-1)" in project.refusal(TWO, lacking, truth=keys)


@pytest.mark.parametrize(
    ("rows", "keys", "says"),
    [
        ("item-0,Ann,1,1,x\nitem-0, ANN ,0,1,x\n", {}, "more than once, with different values"),
        ("item-0,Ann,1,1,x\nitem-0,Bo,0,1,x\n", {"curator": False}, "as [truth] curator"),
        ("item-0,Ann,1,1,x\nitem-0,Bo,1,1,y\n", {}, "differ in a weight, a slice or a group (id item-0)"),
        ("item-0,Ann,1,1,x\n", {"curator": "reviewer"}, 'no column "reviewer" for [truth] curator'),
    ],
)
def test_rows_that_are_no_ballots_are_refused(project, rows, keys, says):
    assert says in project.refusal(TWO, f"id,reviewed_by,a,b,site\n{rows}", truth=keys, items={"slices": ["site"]})


def test_an_items_rows_have_one_weight_but_for_rounding(project):
    truth = "id,reviewed_by,a,b,w\nitem-0,Ann,1,1,14.12\nitem-0,Bo,1,1,14.1\nitem-1,Bo,0,1,2\n"
    assert project.report(TWO, truth, truth={"weight": "w"}).items.represented == pytest.approx(16.12)
    assert "differ in a weight" in project.refusal(TWO, truth.replace("14.1\n", "7\n"), truth={"weight": "w"})


@pytest.mark.parametrize(("split", "expected"), [(8, (0.8, 0.617620, 0.915223)), (3, (None, None, None))])
def test_agreement_is_about_the_yeses_and_needs_twenty_of_them(project, split, expected):
    first, second = [1] * (16 + split) + [0] * 100, [1] * 16 + [0] * (split + 100)
    ids = [f"item-{number}" for number in range(len(first))]
    truth = {"id": ids * 2, "reviewed_by": ["Ann"] * len(ids) + ["Bo"] * len(ids), "a": first + second}
    report = project.report({"a": [0.9] * len(ids)}, truth, minimums={"precision": 0.9, "recall": 0.5})
    agreement = report.labels[0].agreement
    assert (agreement.value, agreement.low, agreement.high) == pytest.approx(expected, abs=1e-6)
    assert ("curators-disagree" in codes(report)) == (split == 8)


def test_each_annotation_of_an_export_is_its_curators_ballot(project):
    def annotation(by, *results, **more):
        return {"completed_by": {"email": by}, "result": [{"choices": each} for each in results], **more}

    annotations = [
        [annotation("x", ["a"], ["b"]), annotation("y", ["a"]), annotation("z", ["b"], was_cancelled=True)],
        [annotation("x", ["b"]), annotation("y", []), annotation("z", ["b"])],
    ]
    tasks = [{"id": f"item-{number}", "annotations": each} for number, each in enumerate(annotations)]
    keys = {"tags": "annotations.result.choices", "curator": "annotations.completed_by.email"}
    report = project.report(TWO, project.file("tasks.json", json.dumps(tasks)), truth=keys)
    assert counts_by_label(report) == {"a": (1, 0, 0, 1), "b": (0, 0, 1, 0)}
    assert 'on 1 answer, about "b"' in message_of(report, "disputed")


@pytest.mark.parametrize(
    ("answer", "disputes", "tp"), [("yes,ANN", 1, 0), ("no,Ann", 0, 0), ("yes,Bo", 0, 1), ("yes,Cy", 0, 1)]
)
def test_in_a_dispute_a_curator_can_change_their_vote_but_has_no_second_one(project, answer, disputes, tp):
    truth = "id,a,b,reviewed_by\nitem-0,1,1,Ann\nitem-0,0,1,Bo\nitem-1,0,0,Ann\n"
    fixes = project.file("fixes.csv", f"id,label,label_applies,reviewed_by\nitem-0,a,{answer}\n")
    report = project.report(TWO, truth, truth={"corrections": str(fixes)})
    assert (report.curation.disputes, report.labels[0].tp) == (disputes, tp)
