import polars as pl
import pytest

from audit.render.mistakes_csv import render_mistakes
from tests.support.reports import codes, counts, counts_by_label

SCORES, TRUTH = {"a": [0.9, 0.8, 0.1, 0.2]}, {"a": [1, 0, 1, 0]}
HEADER = "id,label,label_applies\n"


def corrected(project, rows, truth=TRUTH, **sections):
    keys = {"corrections": str(project.file("fixes.csv", HEADER + rows))} | sections.pop("keys", {})
    return SCORES, truth, {"truth": keys, **sections}


def test_the_report_has_the_figures_with_and_without(project):
    *inputs, options = corrected(
        project, "item-1,A,yes\nitem-2,a,\nitem-3,a,no\n", minimums={"precision": 0.9, "min_count": 0}
    )
    report = project.report(*inputs, **options)
    assert (counts_by_label(report), report.verdict) == ({"a": (2, 0, 1, 1)}, "inconclusive")
    without = report.corrections
    assert (counts(without.labels[0]), without.verdict, without.answers, without.changed) == (
        (1, 1, 1, 1),
        "fail",
        2,
        1,
    )
    assert "corrections-change-verdict" in codes(report)


def test_an_answer_can_settle_an_unknown_cell(project):
    *inputs, options = corrected(project, "item-1,a,no\nitem-3,a,yes\n", {"a": [1, -1, 1]}, keys={"unknown": [-1]})
    assert counts_by_label(project.report(*inputs, **options)) == {"a": (1, 1, 2, 0)}


def test_a_later_file_replaces_an_earlier_answer(project):
    for name, answer in (("fixes (10).csv", "no"), ("fixes.csv", "yes"), ("fixes (2).csv", "yes")):
        project.file(f"fixes/{name}", f"{HEADER}item-0,a,{answer}\n")
    report = project.report(SCORES, TRUTH, truth={"corrections": str(project.folder / "fixes")})
    assert counts_by_label(report) == {"a": (0, 2, 1, 1)}
    assert [each.role for each in report.run.inputs].count("corrections") == 3


@pytest.mark.parametrize(
    ("rows", "says"),
    [
        ("item-0,a,yes\nitem-0,a,no\n", 'both yes and no for "item-0: a"'),
        ("item-9,a,yes\n", "fixes.csv corrects 1 item that no input has (id item-9)"),
        ("item-0,b,yes\n", 'the label "b"'),
        ("item-0,a,perhaps\n", '"perhaps"; id item-0'),
    ],
)
def test_faulty_corrections_are_named(project, rows, says):
    *inputs, options = corrected(project, rows)
    assert says in project.refusal(*inputs, **options)


def test_awkward_ids_and_labels_come_back_intact(project):
    ids = ["=1+1", "'=1+1", "'plain", "-5", "@x", "007", "7", "12345678901234567890", "1e5", "3-4", "SEPT2", 'a,b\n"c"']
    scores, truth = {"id": ids, "=a": [0.9] * len(ids)}, {"id": ids, "=a": [0] * len(ids)}
    path = project.folder / "mistakes.csv"
    path.write_bytes(render_mistakes(project.mistakes(scores, truth)))
    written = pl.read_csv(path, infer_schema=False)
    assert {"'=1+1", "''=1+1", "'plain", "'007", "7", "'SEPT2"} <= set(written["id"])
    written.with_columns(label_applies=pl.lit("Yes")).write_csv(path, separator=";")
    assert counts_by_label(project.report(scores, truth, truth={"corrections": str(path)})) == {
        "=a": (len(ids), 0, 0, 0)
    }


def with_files(project, *files):
    for number, rows in enumerate(files):
        project.file(f"fixes/{number}.csv", f"id,label,label_applies,reviewed_by,note\n{rows}")
    return project.report(SCORES, TRUTH, truth={"corrections": str(project.folder / "fixes")})


@pytest.mark.parametrize(
    ("votes", "false_alarms", "warnings"),
    [
        (["yes,Ann", "yes,Bo", "no,Cy"], 0, set()),
        (["no,Ann", "yes,ann"], 0, set()),
        (["yes,Ann", "Withdrawn,Ann"], 1, set()),
        (["yes,Ann", "withdrawn,Bo"], 0, set()),
        (["no,", "withdrawn,", "yes,"], 0, set()),
        (["no,", "yes,"], 0, {"corrections-disagree"}),
        (["no,Ann", "yes,"], None, {"disputed"}),
    ],
)
def test_each_curators_last_answer_is_one_vote(project, votes, false_alarms, warnings):
    report = with_files(project, *(f"item-1,a,{vote},\n" for vote in votes))
    expected = (1, 0, 1, 1) if false_alarms is None else (2 - false_alarms, false_alarms, 1, 1)
    assert counts_by_label(report) == {"a": expected}
    assert {"disputed", "corrections-disagree"} & set(codes(report)) == warnings


def test_every_vote_is_counted_and_a_confirmed_mistake_keeps_its_names_and_notes(project):
    report = with_files(
        project, "item-1,a,no,Ann,Dry.\n", "item-1,a,no,Bo,\nitem-0,a,yes,Bo,\n", "item-1,a,yes,Cy,Wet?\n"
    )
    assert (report.corrections.answers, report.corrections.pairs, report.corrections.changed) == (4, 2, 0)
    found = {each.id: (each.confirmed, each.confirmed_by, each.note) for each in report.mistakes.shown}
    assert found == {"item-1": (True, ["Ann", "Bo"], "Dry. / Wet?"), "item-2": (False, [], None)}
