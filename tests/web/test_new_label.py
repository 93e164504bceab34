"""A label that comes after the review is unknown on the reviewed items, until curators have said yes or no."""

from dataclasses import replace

import polars as pl
import pytest

from audit import AuditError
from audit.commands.sample import write_sample
from audit.sampling.design import Design
from tests.support.curators import CARDS
from tests.support.reports import codes
from tests.support.rounds import review
from tests.support.sheets import read

HOME = "audits/portal/"


@pytest.fixture
def sheet(studio):
    """Ten items are reviewed, and then the model learns to tag every item with Wind."""
    sheet = studio.draw(10, ["Ann"]) / "Ann.csv"
    review([sheet], pl.read_parquet(studio.folder / "truth.parquet"))
    studio.file("good", pl.read_parquet(studio.folder / "good.parquet").with_columns(Wind=0.9))
    return sheet


def wind(studio):
    label = studio.audit().report.labels[2]
    return label.tp, label.fp, label.unknown


def as_0_2_drew_it(folder):
    design = Design.read(path := folder / "curators.design.parquet")
    replace(design, items=design.items.drop("asked"), labels=None).write(path)


@pytest.mark.parametrize("has_column", [False, True])
@pytest.mark.parametrize("is_old", [False, True])
def test_a_blank_is_unknown_also_after_a_further_round(studio, sheet, has_column, is_old):
    if has_column:
        read(sheet).with_columns(Wind=None).write_csv(sheet)
    if is_old:
        as_0_2_drew_it(sheet.parent)
    assert wind(studio) == (0, 0, 10)
    assert (studio.latest.verdict, studio.latest.labels[2].advice.kind) == ("inconclusive", "review-fairly")
    assert "new-label" in codes(studio.latest) and "sample-outdated" not in codes(studio.latest)

    (later,) = write_sample(studio.saved_config, 14, sheet.parent, None, sheet.parent).shares
    review(
        [later],
        pl.read_parquet(studio.folder / "truth.parquet").with_columns(Wind=pl.col("id") == read(later)["id"][0]),
    )
    assert wind(studio) == (1, 3, 10)


def test_curators_answer_it_as_one_yes_or_no_each(studio, sheet, sign_in):
    wind(studio)
    bo = sign_in("Bo")
    assert "Answer a new label 10 items are waiting" in bo.open(HOME).text
    first = bo.open(CARDS + "labels").card
    assert "Does Wind apply?" in bo.text
    bo.answer("yes").answer("no")
    assert wind(studio) == (1, 1, 8)
    bo.open(CARDS + "labels", **first).answer("withdraw")
    assert wind(studio) == (0, 1, 9)
    while bo.open(CARDS + "labels").card:
        bo.answer("yes")
    assert wind(studio) == (9, 1, 0) and "new-label" not in codes(studio.latest)
    assert studio.latest.micro.tp == 19


def test_in_a_sheet_only_a_written_no_is_a_no(studio, sheet):
    read(sheet).with_columns(Wind=pl.Series(["x", "no", "no", *[None] * 7])).write_csv(sheet)
    assert wind(studio) == (1, 2, 7)


def test_an_item_that_is_labelled_later_is_asked_about_every_label(studio, sign_in):
    studio.draw(2, ["Ann"])
    ann = sign_in("Ann").open(CARDS + "sample").answer(applies="Floods")
    studio.file("good", pl.read_parquet(studio.folder / "good.parquet").with_columns(Wind=0.9))
    wind(studio)
    assert "Wind" in ann.open(CARDS + "sample").text
    ann.answer(applies="Wind")
    assert wind(studio) == (1, 0, 1)


def test_a_renamed_label_is_not_taken_for_a_new_one(studio, sheet):
    studio.file("good", pl.read_parquet(studio.folder / "good.parquet").drop("Heat"))
    with pytest.raises(AuditError, match="was renamed"):
        studio.audit()


def test_a_sheet_that_is_written_again_asks_about_it(studio, sheet):
    sheet.unlink()
    (again,) = write_sample(studio.saved_config, None, sheet.parent, None, sheet.parent).shares
    review([again], pl.read_parquet(studio.folder / "truth.parquet"))
    assert wind(studio) == (0, 10, 0)


def test_a_later_renaming_does_not_put_it_in_doubt(studio, sheet, sign_in):
    wind(studio)
    sign_in("Bo").open(CARDS + "labels").answer("yes")
    studio.file("good", pl.read_parquet(studio.folder / "good.parquet").rename({"Heat": "Hot"}))
    with pytest.raises(AuditError, match='no column for the label "Hot"'):
        studio.audit()
