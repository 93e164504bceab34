"""The app reads the sheets, writes the ledger, and shares each vote with a spreadsheet."""

import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx
import openpyxl
import polars as pl
import pytest

from audit import AuditError
from audit.commands.sample import write_sample
from audit.sampling.team import Team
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


def test_a_sheet_is_read_in_its_own_dialect_and_never_written(studio, sign_in):
    sheet = studio.draw(3, ["Ann"]) / "Ann.csv"
    weights = pl.col("sample_weight").str.replace(".", ",", literal=True)
    rows = read(sheet).with_columns(weights, reviewed_by=pl.lit("Анна"), Heat=pl.lit("нет"))
    sheet.write_bytes(content := ("Мой лист\r\n" + rows.write_csv(separator=";")).encode("cp1251"))
    studio.configure(truth={"path": "sample", "encoding": "cp1251", "words": {"yes": ["да"], "no": ["нет"]}})
    label_all(studio, sign_in("Анна"))
    assert studio.ticked() == {item: [studio.label_of(item)] for item in rows["id"]}
    write_sample(studio.saved_config, 5, sheet.parent, None, sheet.parent, team=Team(["Яна"]))
    label_all(studio, sign_in("Яна"))
    assert (sheet.read_bytes(), studio.audit().report.micro.tp) == (content, 5)


def test_the_tab_that_the_config_names_is_the_one_that_is_labelled(studio, sign_in):
    path = studio.draw(3, out="sheet.xlsx")
    book = openpyxl.load_workbook(path)
    book.copy_worksheet(book.active).title = "Final"
    book.active.delete_rows(2, 2)
    book.save(path)
    studio.configure(truth={"path": "sheet.xlsx", "sheet": "Final"})
    content = path.read_bytes()
    label_all(studio, sign_in("Ann"))
    assert (studio.audit().report.micro.tp, path.read_bytes()) == (3, content)


def test_a_large_sheet_is_labelled_like_any_other(studio, sign_in):
    sheet = studio.draw(50, ["Ann"]) / "Ann.csv"
    read(sheet).with_columns(abstract=pl.lit("long " * 150_000)).write_csv(sheet)
    assert sheet.stat().st_size > 32 * 2**20
    assert "1 of 50 answered" in sign_in("Ann").open(SAMPLE).answer(applies="Heat").text
    assert studio.audit().report.items.reviewed == 1


def test_a_curator_can_change_a_vote_in_either_place_and_never_unseen(studio, sign_in):
    sheet = studio.draw(1, ["Ann"]) / "Ann.csv"
    ann = sign_in("Ann").open(SAMPLE)
    item = ann.card["item"]

    def in_the_sheet(**cells):
        read(sheet).with_columns(**{name: pl.lit(cell, pl.String) for name, cell in cells.items()}).write_csv(sheet)
        return studio.ticked()[item]

    assert in_the_sheet(Heat="x", reviewed="yes") == ["Heat"]
    assert "was changed in a file" in ann.answer(applies="Floods").text
    ann.open(SAMPLE, item=item).answer(applies="Floods")
    assert in_the_sheet(note="Saved again, with the old ticks.") == ["Floods"]
    ann.open(SAMPLE, item=item).answer(applies=["Floods", "Heat"])
    assert in_the_sheet(Heat=None) == ["Floods"]
    assert 'value="Heat" checked' not in ann.open(SAMPLE, item=item).page.text
    ann.answer("withdraw")
    with pytest.raises(AuditError, match="No row"):
        studio.audit()
    assert in_the_sheet(Heat="x") == ["Heat"]
    assert studio.audit().report.curation.shared_items == 0


@pytest.mark.parametrize(("curators", "first", "second"), [(["Ann"], "sample", "larger"), ((), "a.csv", "b.xlsx")])
def test_answers_follow_a_sample_that_is_extended_into_another_place(studio, sign_in, curators, first, second):
    earlier = studio.draw(3, curators, out=first)
    ann = sign_in("Ann").open(SAMPLE).answer()
    write_sample(studio.saved_config, 5, studio.folder / second, None, earlier)
    label_all(studio, ann)
    studio.configure(truth={"path": second})
    assert "3 of 5 answered" in ann.open(SAMPLE).text


def test_marks_that_are_filled_down_a_blank_sheet_do_not_wipe_the_apps_answers(studio, sign_in):
    sheet = studio.draw(4, ["Ann"]) / "Ann.csv"
    label_all(studio, sign_in("Ann"))
    read(sheet).with_columns(reviewed=pl.lit("yes")).write_csv(sheet)
    with pytest.raises(AuditError, match="overrule the labels that 4 items got in the app"):
        studio.audit()


@pytest.mark.parametrize("where", ["sheet", "app"])
def test_a_change_of_mind_in_the_sample_replaces_the_same_curators_correction(studio, sign_in, where):
    folder = studio.draw(1, ["Ann", "Bo"], overlap=1)
    for name, tick in (("Ann", "x"), ("Bo", "")):
        read(folder / f"{name}.csv").with_columns(Heat=pl.lit(tick), reviewed=True).write_csv(folder / f"{name}.csv")
    studio.audit()
    ann = sign_in("Ann").open(CARDS + "disputes")
    item = ann.card["item"]
    ann.answer("yes")
    if where == "sheet":
        read(folder / "Ann.csv").with_columns(Heat=None).write_csv(folder / "Ann.csv")
    else:
        ann.open(SAMPLE, item=item).answer()
    assert studio.ticked() == {item: []}
    assert "overrules" not in ann.open(SAMPLE, item=item).text


def test_a_copy_of_a_sheet_is_named_and_holds_up_nobody_else(studio, sign_in):
    folder = studio.draw(4, ["Ann", "Bo"])
    (folder / "Ann - Copy.csv").write_bytes((folder / "Ann.csv").read_bytes())
    for route in (SAMPLE, "audits/portal/"):
        assert "Ann.csv and sample/Ann - Copy.csv both give" in sign_in("Ann").open(route).text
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
    assert (ann.card["item"], studio.ticked()) == (second, {second: ["Heat"], third: ["Heat"]})
    assert "can no longer be undone" in ann.answer("undo", {"item": second}).text
    assert 'value="Heat" checked' in ann.answer("undo", {"item": third}).page.text  # to be mended, though not on file
    ann.open(SAMPLE, item=second).answer("withdraw")
    assert "0 of 3 answered" in ann.text


def test_a_sheet_without_names_is_shared_and_two_answers_on_one_item_both_count(studio, sign_in):
    sheet = studio.draw(3, out="sheet.csv")
    ann, bo = (sign_in(name).open(SAMPLE) for name in ("Ann", "Bo"))
    contested = ann.card
    assert bo.card["item"] != contested["item"]
    ann.answer(applies="Heat")
    bo.answer(card=contested, applies="Floods")
    label_all(studio, bo)
    assert studio.audit().report.curation.disputes == 2
    assert write_sample(studio.saved_config, 5, sheet, None, sheet).added == 2
    assert "1 of 3 answered" in ann.open(SAMPLE).text


def test_a_label_that_the_model_never_gives_is_still_asked_for(studio, sign_in):
    studio.file("good", {"tags": [["Floods"]] * 200})
    studio.configure(predictions={"path": "good.parquet", "tags": "tags"})
    studio.draw(3, ["Ann"])
    assert 'value="Heat"' in sign_in("Ann").open(SAMPLE).page.text


def test_an_audit_counts_the_answers_as_it_found_them_while_curators_go_on(studio, sign_in):
    studio.draw(4, ["Ann"])
    ann = sign_in("Ann").open(SAMPLE).answer()
    with studio.measuring(studio.saved_config, lambda *_: ann.card and ann.answer()) as (_, dataset, measurement):
        assert (ann.card, measurement.tally.coverage.reviewed.total) == ({}, 1)
    assert dataset.inputs[-1].rows == 1 and studio.audit().report.run.inputs[-1].rows == 4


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
    assert "Accepted by Ann" in ann.text and "Published 200 tags" in ann.publish().text
    assert ann.open(f"reports/portal/{run.id}/report.json").page.json()["verdict"] == "inconclusive"


@pytest.mark.parametrize("task", ["sample", "mistakes"])
def test_an_answer_takes_at_most_four_requests_in_a_bucket(studio, bucket, s3, monkeypatch, task, sign_in):
    monkeypatch.setattr("audit.answers.ledger._PART_BYTES", 600)
    (bucket / "corrections/README.md").write_bytes(b"Answers go here.")
    studio.configure(reports=f"{bucket}/audits", ledger=f"{bucket}/ledger")
    studio.configure(truth={"path": "truth.parquet", "corrections": f"{bucket}/corrections"})
    studio.store = RunStore.of(studio.saved_config)
    studio.draw(20, ["Ann", "Bo"], out=f"{bucket}/sample") if task == "sample" else studio.audit("bad")
    ann = sign_in("Ann").open(CARDS + task)
    for _ in range(8):
        s3.log.clear()
        assert "Saved" in ann.answer("save" if task == "sample" else "no").text
        assert len(s3.log) <= 4
    assert len(studio.answers()) == 8


def test_ten_curators_two_apps_and_a_kill_lose_no_saved_answer(studio):
    studio.draw(200, out="sheet.csv")
    saved, enough = set(), threading.Event()

    def work(name, address):
        with suppress(httpx.TransportError), client_of(address) as client:
            curator = Visitor(client, name).open(SAMPLE)
            while card := curator.card:
                assert curator.answer(applies="Heat", note=name * 150).page.status_code == 200, curator.text
                saved.add((card["item"], name))
                if len(saved) >= 100:
                    enough.set()

    with studio.serving() as (killed, first), studio.serving() as (_, second), ThreadPoolExecutor(10) as pool:
        curators = [pool.submit(work, f"Curator {number}", (first, second)[number % 2]) for number in range(10)]
        has_enough = enough.wait(120)
        killed.kill()
    assert [each.exception() for each in curators] == [None] * 10 and has_enough
    assert saved <= {(answer.item, answer.curator) for answer in studio.answers()}
    assert len(list(studio.folder.glob("sheet.ledger/*.jsonl"))) > 1
    assert studio.audit().report.items.reviewed == 200
