"""The app writes the sheets that the commands read, and shares them with spreadsheets."""

import csv
import io
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import openpyxl
import polars as pl
import pytest
from openpyxl.styles import Font

from audit.commands.sample.command import write_sample
from audit.store.run_store import RunStore
from tests.support.curators import CARDS, Visitor, client_of
from tests.support.sheets import read

SAMPLE = CARDS + "sample"
NOTES = ['=1+1, "or" so;\nsaid \\"she\\"', "'007", "x", "Zoë\t洪水"]


def label_all(studio, curator, note=""):
    curator.open(SAMPLE)
    while card := curator.card:
        assert curator.answer(applies=studio.label_of(card["item"]), note=note).page.status_code == 200, curator.text


def test_a_card_shows_the_item_and_the_guidelines_but_nobody_elses_answer(studio, sign_in):
    studio.write_model("bad.parquet", misses=100)
    studio.draw(8, ["Ann", "Bo"], overlap=1)
    label_all(studio, sign_in("Ann"), note="Ann's doubt")
    bo = sign_in("bo").open(SAMPLE)
    item = bo.card["item"]
    for text in (f"Title of {item}", f"All about {item}.", f"example.org/{item}", "Water where it should", "0 of 8"):
        assert text in bo.text
    assert " checked" not in bo.page.text.partition("<main")[2].partition("</main")[0] and "doubt" not in bo.text
    assert studio.audit("bad").report.mistakes.total and "Check" not in bo.open("").text
    assert "Nothing here is waiting" in sign_in("Cy").open(SAMPLE, item=item).text


@pytest.mark.parametrize("suffix", [".csv", ".xlsx"])
def test_answers_and_notes_reach_the_audit_and_come_back_as_typed(studio, sign_in, suffix):
    studio.draw(4, ["Ann"], suffix=suffix)
    ann, given = sign_in("Ann").open(SAMPLE), {}
    for note in NOTES:
        given[item := ann.card["item"]] = note
        ann.answer(applies=studio.label_of(item), note=note)
    assert "That was the last one" in ann.text
    report = studio.audit().report
    assert (report.micro.tp, report.micro.tn, report.curation.curators[0].reviewed) == (4, 4, 4)
    for item, note in given.items():
        assert f" M {' '.join(note.split())} Enter" in ann.open(SAMPLE, item=item).text


def test_a_sheet_keeps_its_dialect_and_whatever_a_curator_added(studio, sign_in):
    sheet = studio.draw(3, ["Ann"]) / "Ann.csv"
    rows = read(sheet).with_columns(pl.col("sample_weight").str.replace(".", ",", literal=True), mine=pl.lit("café"))
    sheet.write_bytes(("My sheet\r\n" + rows.with_columns(Heat=pl.lit("no")).write_csv(separator=";")).encode("cp1252"))
    sheet.chmod(0o664)
    sign_in("Ann").open(SAMPLE).answer(applies="Floods")
    assert sheet.read_text(encoding="utf-8-sig").startswith("My sheet\nid;")
    expected = rows.with_columns(
        Heat=pl.lit("no"), Floods=pl.Series(["x", None, None]), reviewed=pl.Series(["yes", None, None])
    )
    assert pl.read_csv(sheet, separator=";", skip_rows=1, infer_schema=False).equals(expected)
    assert sheet.stat().st_mode & 0o777 == 0o664


def test_a_workbook_keeps_its_formulas_styles_and_other_tabs(studio, sign_in):
    path = studio.draw(3, out="sheet.xlsx")
    book = openpyxl.load_workbook(path)
    book.create_sheet("Mine")["A1"] = "=1+1"
    book.active.insert_cols(1)
    book.active["F2"].font, book.active["F3"], book.active["A9"].font = Font(bold=True), "=A1", Font(bold=True)
    book.save(path)
    ann, bo = sign_in("Ann").open(SAMPLE), sign_in("Bo").open(SAMPLE)
    card = ann.card
    ann.answer(applies="Floods", note="_x0041_")
    assert "has a formula where a value must go" in bo.answer(applies="Floods").text
    assert "_x0041_" in sign_in("Ann").open(SAMPLE, item=card["item"]).text
    bo.open(SAMPLE).answer(card=card, applies="Heat")
    book = openpyxl.load_workbook(path)
    assert (book["Mine"]["A1"].value, book.active["F2"].value, book.active["F2"].font.bold) == ("=1+1", "x", True)
    assert [book.active[cell].value for cell in ("B5", "F5", "G5", "K5")] == [card["item"], None, "x", "Bo"]


def test_what_a_spreadsheet_saved_meanwhile_is_never_overwritten_unseen(studio, sign_in):
    sheet = studio.draw(3, ["Ann"]) / "Ann.csv"
    ann = sign_in("Ann").open(SAMPLE)
    card = ann.card
    read(sheet).with_columns(Heat=pl.Series(["x", None, "x"]), reviewed=pl.Series(["yes", None, "yes"])).write_csv(
        sheet
    )
    assert "was changed in Ann.csv" in ann.answer(applies="Floods").text
    assert read(sheet)["Floods"].count() == 0
    ann.open(SAMPLE, item=card["item"]).answer(applies="Floods")
    assert read(sheet).select("Floods", "Heat").rows() == [("x", None), (None, None), (None, "x")]
    (sheet.parent / "~$Ann.csv").touch()
    assert "is open in a spreadsheet" in ann.answer().text


def test_a_copy_of_a_sheet_is_named_and_holds_up_nobody_else(studio, sign_in):
    folder = studio.draw(4, ["Ann", "Bo"])
    (folder / "Ann - Copy.csv").write_bytes((folder / "Ann.csv").read_bytes())
    for route in (SAMPLE, "audits/portal/"):
        assert "Ann.csv and Ann - Copy.csv both give" in sign_in("Ann").open(route).text
    assert sign_in("Bo").open(SAMPLE).card


def test_a_card_whose_id_was_changed_says_so(studio, sign_in):
    sheet = studio.draw(2, ["Ann"]) / "Ann.csv"
    ann = sign_in("Ann")
    assert "no item with this id" not in ann.open(SAMPLE).text
    read(sheet).with_columns(pl.col("id").str.strip_prefix("item-")).write_csv(sheet)
    assert "no item with this id" in ann.open(SAMPLE).text


def test_undo_skip_and_taking_back(studio, sign_in):
    sheet = studio.draw(3, ["Ann"]) / "Ann.csv"
    first, second, third = read(sheet)["id"]
    ann = sign_in("Ann").open(SAMPLE, item=first, after=1)
    assert ann.card["item"] == second
    assert ann.answer(applies="Heat").card["item"] == third
    assert ann.answer(applies="Heat").card["item"] == first
    ann.open(SAMPLE, item=second).answer(applies="Floods")
    ann.answer("undo", {"item": second})
    assert (ann.card["item"], read(sheet)["Heat"].to_list()) == (second, [None, "x", "x"])
    assert "can no longer be undone" in ann.answer("undo", {"item": second}).text
    assert 'value="Heat" checked' in ann.answer("undo", {"item": third}).page.text  # to be mended, though not on file
    ann.open(SAMPLE, item=second).answer("withdraw")
    assert read(sheet).select(pl.col("Floods", "Heat", "reviewed").count()).row(0) == (0, 0, 0)


def test_a_sheet_without_names_is_shared_and_two_answers_on_one_item_both_count(studio, sign_in):
    sheet = studio.draw(3, out="sheet.csv")
    ann, bo = (sign_in(name).open(SAMPLE) for name in ("Ann", "Bo"))
    contested = ann.card
    assert bo.card["item"] != contested["item"]
    ann.answer(applies="Heat")
    bo.answer(card=contested, applies="Floods")
    label_all(studio, bo)
    assert read(sheet).filter(id=contested["item"]).select("reviewed_by", "Heat").rows() == [("Ann", "x"), ("Bo", None)]
    assert studio.audit().report.curation.disputes == 2
    assert write_sample(studio.saved_config, 5, sheet, None, sheet).added == 2
    assert "1 of 3 answered" in ann.open(SAMPLE).text


def test_a_label_that_the_model_never_gives_is_still_asked_for(studio, sign_in):
    studio.file("good", {"tags": [["Floods"]] * 200})
    studio.configure(predictions={"path": "good.parquet", "tags": "tags"})
    studio.draw(3, ["Ann"])
    assert 'value="Heat"' in sign_in("Ann").open(SAMPLE).page.text


def test_an_audit_counts_the_sheets_as_it_found_them_while_curators_go_on(studio, sign_in):
    studio.draw(4, ["Ann"])
    ann = sign_in("Ann").open(SAMPLE).answer()
    with studio.measuring(studio.saved_config, lambda *_: ann.card and ann.answer()) as (_, dataset, measurement):
        assert (ann.card, measurement.tally.coverage.reviewed.total) == ({}, 1)
    assert dataset.inputs[1].sha256 != studio.audit().report.run.inputs[1].sha256


def test_it_works_with_everything_in_a_bucket(studio, bucket, sign_in):
    (bucket / "corrections/README.md").write_bytes(b"Answers go here.")
    studio.configure(reports=f"{bucket}/audits", truth={"corrections": f"{bucket}/corrections"})
    studio.configure(publish={"path": f"{bucket}/tags.csv"})
    studio.draw(4, ["Ann"], out=f"{bucket}/sample")
    studio.store = RunStore.of(studio.saved_config)
    ann = sign_in("Ann").open(SAMPLE).answer()
    label_all(studio, ann)
    studio.audit()
    assert "Saved" in ann.open(CARDS + "mistakes").answer("yes").text
    run = studio.audit()
    ann.post("audits/portal/review", run=run.id, decision="accepted", note="Fine.")
    assert run.report.micro.tp == 4
    assert "Accepted by Ann" in ann.text and "Published 200 tags" in ann.post("audits/portal/publish", run=run.id).text
    assert ann.open(f"reports/portal/{run.id}/report.json").page.json()["verdict"] == "inconclusive"


def test_ten_curators_and_a_kill_lose_no_saved_answer(studio):
    sheet, saved, enough = studio.draw(200, out="sheet.csv"), set(), threading.Event()

    def work(name):
        with (
            suppress(httpx.TransportError),
            client_of(address) as client,
        ):
            curator = Visitor(client, name).open(SAMPLE)
            while card := curator.card:
                assert curator.answer(applies="Heat", note=name).page.status_code == 200
                saved.add((card["item"], name, name))
                if len(saved) >= 60:
                    enough.set()

    with studio.serving() as (process, address), ThreadPoolExecutor(10) as pool:
        curators = [pool.submit(work, f"Curator {number}") for number in range(10)]
        has_enough = enough.wait(120)
        process.kill()
    assert [each.exception() for each in curators] == [None] * 10 and has_enough
    rows = csv.DictReader(io.StringIO(sheet.read_text(encoding="utf-8-sig")))
    assert saved <= {(row["id"], row["reviewed_by"], row["note"]) for row in rows if row["reviewed"]}
    assert studio.audit().report.items.reviewed >= len({item for item, _, _ in saved})  # two may be dealt one item
