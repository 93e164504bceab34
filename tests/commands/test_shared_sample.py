"""`sample --curators`, and its folder as a truth."""

from collections import Counter
from itertools import combinations
from pathlib import Path

import polars as pl
import pytest

from audit.commands.sample import write_sample
from audit.common.errors import AuditError
from audit.sampling.team import Team, deal, parse_curators
from tests.support.reports import codes, figures, message_of
from tests.support.sheets import SCORES, fill, read

TEAM = ["Ann", "Bo", "Cy"]


def share(project, size, curators=TEAM, overlap=None, suffix=None, extend=None, scores=SCORES):
    folder = project.folder / "sample"
    write_sample(project.config(scores), size, folder, None, extend, team=Team(curators, overlap, suffix))
    return folder


def rows_in(folder):
    return pl.concat(map(read, sorted(folder.glob("*.csv"))), how="diagonal")


def test_items_are_dealt_evenly_and_every_pair_shares_some():
    dealt = [names.split(",") for names in deal([None] * 1000, [*"ABCDE"], 0.2)]
    loads = Counter(name for names in dealt for name in names)
    pairs = Counter(frozenset(names) for names in dealt if names[1:])
    assert (pairs.total(), set(pairs)) == (200, set(map(frozenset, combinations("ABCDE", 2))))
    assert max(loads.values()) - min(loads.values()) <= 2
    assert deal(["A", None, None], ["B"], 1) == ["A", "B", "B"]


def test_a_finished_folder_gives_the_figures_of_one_sheet(project):
    folder = share(project, 400)
    assert sorted(path.name for path in folder.glob("[!.]*")) == [
        "Ann.csv",
        "Bo.csv",
        "Cy.csv",
        "curators.design.parquet",
    ]
    assert (rows_in(folder).height, rows_in(folder)["id"].n_unique()) == (460, 400)
    write_sample(project.config(SCORES), 400, single := project.folder / "one.csv", None, None)
    for sheet in (single, *folder.glob("*.csv")):
        fill(sheet)
    shared, alone = project.report(SCORES, folder), project.report(SCORES, single)
    assert (shared.verdict, shared.warnings, shared.curation.shared_items) == ("pass", alone.warnings, 60)
    assert figures(shared)["checks"] == figures(alone)["checks"]


@pytest.mark.parametrize("overlap", [0, 1])
@pytest.mark.parametrize(
    ("damage", "says"),
    [
        (lambda sheet: sheet.unlink(), "by Bo, whose sheet is missing"),
        (lambda sheet: read(sheet).head(-2).write_csv(sheet), "(2 by Bo)"),
        (lambda sheet: fill(sheet, rows=read(sheet).height - 3), "(3 by Bo)"),
    ],
)
def test_a_missing_or_unfinished_sheet_is_named_even_if_others_cover_its_items(project, overlap, damage, says):
    folder = share(project, 300, overlap=overlap)
    for sheet in folder.glob("*.csv"):
        fill(sheet)
    damage(folder / "Bo.csv")
    report = project.report(SCORES, folder)
    assert report.verdict == "inconclusive"
    assert says in message_of(report, "unfinished-sample")
    assert report.curation.curators[0].name == "Bo"


@pytest.mark.parametrize("damage", [Path.unlink, lambda sheet: read(sheet).head(-2).write_csv(sheet)])
def test_the_advice_for_lost_rows_brings_them_back(project, damage):
    folder = share(project, 300)
    rows = sum(read(fill(sheet)).height for sheet in folder.glob("*.csv"))
    damage(folder / "Bo.csv")
    assert (
        f"--extend {folder} --out {folder}` for blank ones" in project.report(SCORES, folder).labels[0].advice.message
    )
    share(project, None, (), extend=folder)
    assert rows_in(folder).height == rows
    assert "missing" not in message_of(project.report(SCORES, folder), "unfinished-sample")


@pytest.mark.parametrize(("name", "says"), [("Bo - Copy.csv", "a copy of their sheet"), ("Zo\udceb.csv", "Rename it")])
def test_a_stray_sheet_is_explained(project, name, says):
    folder = share(project, 30)
    (folder / name).write_bytes((folder / "Bo.csv").read_bytes())
    fill(folder / "Bo.csv")
    assert says in project.refusal(SCORES, folder)


def test_a_folder_without_its_design_cannot_pass(project):
    folder = share(project, 300)
    for sheet in folder.glob("*.csv"):
        fill(sheet)
    (folder / "curators.design.parquet").unlink()
    report = project.report(SCORES, folder)
    assert report.verdict == "inconclusive"
    assert "with the name curators.design.parquet" in message_of(report, "design-missing")


def test_one_sheet_of_a_folder_is_not_the_whole_sample(project):
    report = project.report(SCORES, fill(share(project, 300) / "Ann.csv"))
    assert message_of(report, "unfinished-sample").count("whose sheet is missing") == 2


def test_another_curator_may_stand_in_but_not_twice_for_one_item(project):
    folder = share(project, 300, overlap=0)
    for sheet in folder.glob("*.csv"):
        read(fill(sheet)).with_columns(reviewed_by=pl.lit("ann")).write_csv(sheet)
    assert project.report(SCORES, folder).verdict == "pass"
    share(project, 400, (), overlap=1, extend=folder)
    assert rows_in(folder).height == 800
    for sheet in folder.glob("*.csv"):
        read(fill(sheet)).with_columns(reviewed_by=pl.lit("ann")).write_csv(sheet)
    assert "unfinished-sample" in codes(project.report(SCORES, folder))


def test_a_further_round_adds_sheets_changes_none_and_can_bring_a_newcomer_in(project):
    folder = share(project, 200)
    for sheet in folder.glob("*.csv"):
        read(fill(sheet)).with_columns(note=pl.lit("mine")).write_csv(sheet)
    (folder / "Ann.csv").rename(folder / "Ann, final.csv")
    before = {sheet: sheet.read_bytes() for sheet in folder.glob("*.csv")}
    share(project, 400, ["ANN", "Di"], extend=folder)
    after = rows_in(folder)
    assert all(sheet.read_bytes() == content for sheet, content in before.items())
    assert dict(after.filter(pl.col("note").is_null())["reviewed_by"].value_counts().rows()) == {"Ann": 115, "Di": 115}
    assert {sheet.name for sheet in folder.glob("*.csv") if sheet not in before} == {
        "Ann-round-2.csv",
        "Di-round-2.csv",
    }
    for sheet in folder.glob("*.csv"):
        fill(sheet)
    write_sample(project.config(SCORES), 400, at_once := project.folder / "sheet.csv", None, None)
    report = project.report(SCORES, folder)
    assert (report.verdict, report.checks) == ("pass", project.report(SCORES, fill(at_once)).checks)


def test_the_advice_for_a_grown_corpus_extends_the_folder(project):
    folder = share(project, 200, scores=SCORES.head(1000))
    for sheet in folder.glob("*.csv"):
        fill(sheet)
    assert f"--extend {folder} --out {folder}`" in message_of(project.report(SCORES, folder), "sample-outdated")


def test_names_become_safe_files_and_workbooks_are_extended_as_such(project):
    folder = share(project, 30, parse_curators("a/../../b, README, Zoë"), suffix=".xlsx")
    share(project, 60, ["Di"], extend=folder)
    assert {path.stem.partition("~")[0] for path in folder.glob("*.xlsx")} == {
        "a-b",
        "curator README",
        "Zoë",
        "Di-round-2",
    }
    for names, says in (("Ann,ann", "twice"), ("Ann,,Bo", "will not do"), ("=Ann", "will not do")):
        with pytest.raises(AuditError, match=says):
            parse_curators(names)


def test_a_folder_with_sheets_is_never_drawn_over(project):
    share(project, 30)
    with pytest.raises(AuditError, match="--extend"):
        share(project, 30, ["Di"])
