"""Curators in Chromium, on a real `label-audit ui`."""

import threading
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx
import numpy as np
import polars as pl
import pytest
from playwright.sync_api import expect

from tests.support.curators import Studio, Visitor, client_of
from tests.support.rounds import hidden_corpus
from tests.support.sheets import read

PREFIX = "/team/curators"


@pytest.fixture
def enter(browser):
    """Opens the printed address in a fresh profile, and gives a name. A script's error, or a blocked part, fails."""
    contexts, faults = [], []

    def open_app(address, name, **options):
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(60_000)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda message: "Content Security" in message.text and faults.append(message.text))
        page = context.new_page()
        page.goto(address)
        page.get_by_role("textbox").fill(name)
        page.keyboard.press("Enter")
        page.get_by_role("heading", name="Audits").wait_for()
        return page

    expect.set_options(timeout=60_000)
    yield open_app
    expect.set_options(timeout=None)
    for context in contexts:
        context.close()
    assert faults == []


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)
        page.locator("main:not([aria-busy=true])").wait_for()


def follow(page, name):
    with page.expect_navigation():
        page.get_by_role("link", name=name).first.click()


def item_on(page):
    return page.locator(".question [name=item]").input_value()


@contextmanager
def proxy_for(address):
    """A reverse proxy that takes its prefix off and names itself in no header, as nginx does unless it is told to."""
    app, _, query = address.partition("/?")

    class Forward(BaseHTTPRequestHandler):
        def do_GET(self):
            assert self.path.startswith(f"{PREFIX}/")
            body = self.rfile.read(int(self.headers["Content-Length"] or 0))
            headers = {name: value for name, value in self.headers.items() if name != "Host"}
            answer = client.request(self.command, app + self.path.removeprefix(PREFIX), headers=headers, content=body)
            client.cookies.clear()
            self.send_response_only(answer.status_code)
            for header in answer.headers.multi_items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(answer.content)

        do_POST = do_GET

    with httpx.Client(trust_env=False, timeout=60) as client, ThreadingHTTPServer(("127.0.0.1", 0), Forward) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}{PREFIX}/?{query}"
        server.shutdown()


def test_three_curators_go_from_a_blank_sample_through_a_dispute_to_published_tags(studio, enter):
    studio.configure(minimums={"precision": 0.3, "recall": 0.2, "min_count": 0})  # which a dozen reviews can prove
    rows = pl.concat(map(read, studio.draw(12, ["Ann", "Bo", "Cy"], overlap=0.25).glob("*.csv")))
    disputed = rows.filter(pl.col("id").is_duplicated(), reviewed_by="Bo")["id"][0]
    with studio.serving() as (_, direct), proxy_for(direct) as address:
        ann, bo, cy = pages = [enter(address, name) for name in ("Ann", "Bo", "Cy")]
        assert "token" not in ann.url
        for page in pages:
            follow(page, "Label the sample")
            while page.locator(".question").count():
                item = item_on(page)
                digit = str(studio.labels.index(studio.label_of(item)) + 1)
                press(page, *([] if (page, item) == (bo, disputed) else [digit]), "Enter")
            expect(page.get_by_role("heading")).to_have_text("That was the last one. Thank you.")
            with page.expect_navigation():
                page.keyboard.press("Enter")

        cy.get_by_role("button", name="Audit now").click()
        expect(cy.get_by_role("status")).to_contain_text("Cy is auditing")
        expect(cy.locator("h1")).to_contain_text("curators are evenly split on 1 answer")
        follow(cy, "Settle disputes")
        assert item_on(cy) == disputed
        press(cy, "y")

        ann.reload()
        ann.get_by_role("button", name="Audit again").click()
        expect(ann.locator("h1")).to_have_text("These tags can be published: they meet every minimum.")
        expect(ann.locator(".moved summary")).to_contain_text("Inconclusive → Pass")
        ann.get_by_label("Note").fill("Checked\ntogether.")
        ann.get_by_role("button", name="Accept").click()
        expect(ann.locator(".verdict")).to_contain_text("Accepted by Ann")
        follow(ann, "Publish…")
        expect(ann.locator("h1")).to_have_text("Publishing would add 200 tags, and remove 0.")
        ann.get_by_role("button", name="Publish the tags").click()
        expect(ann.get_by_role("status")).to_contain_text("Published 200 tags")
        follow(ann, "Full report")
        expect(ann.locator(".verdict")).to_contain_text("Accepted by Ann")
        follow(ann, "History")
        expect(ann.locator("body")).to_contain_text("Live: 200 tags")
    assert studio.verdicts == ["inconclusive", "pass"]
    assert [review.note for review in studio.runs[-1].reviews] == ["Checked\ntogether."]
    assert read(studio.folder / "tags.csv").filter(id=disputed).select("label", "source").rows() == [
        (studio.label_of(disputed), "curator")
    ]


def test_a_curator_rejects_the_live_tags_and_restores_the_earlier_ones(studio, enter):
    studio.audit(model="v1")
    first = (studio.folder / "tags.csv").read_bytes()
    studio.write_truth(100)
    studio.write_model("v2.parquet", misses=3)
    studio.configure(truth=studio.settings["truth"] | {"random_sample": True}, minimums={"recall": 0.5})
    studio.audit("v2", model="v2")
    with studio.serving() as (_, address):
        ann, bo = (enter(address, name) for name in ("Ann", "Bo"))
        for page in (ann, bo):
            follow(page, "portal")
        ann.get_by_role("button", name="Reject").click()
        expect(ann.get_by_role("alert")).to_have_text("These tags are live, although Ann rejected them.")
        bo.get_by_role("button", name="Accept").click()
        expect(bo.locator("body")).to_contain_text("has rejected these tags meanwhile")
        ann.get_by_role("button", name="Restore the earlier tags").click()
        expect(ann.locator(".status summary")).to_contain_text("from model v1")
        expect(ann.get_by_role("alert")).to_have_count(0)
    assert (studio.folder / "tags.csv").read_bytes() == first
    assert studio.runs[-1].standing == "rejected"


def test_hundreds_of_labels_by_keyboard_and_an_answer_that_cannot_be_saved_is_kept(studio, enter):
    studio.file("good", {f"Topic {number}": [0.9, 0.1] * 100 for number in range(300)})
    studio.configure(truth={}, guidelines={})
    sheet = studio.draw(3, ["Ann"]) / "Ann.csv"
    first, second, third = read(sheet)["id"]

    def on_file(item):
        last = next(answer for answer in reversed(studio.answers()) if answer.item == item)
        return {label: "x" for label in last.applies if last.applies[label] == "yes"} | (
            {"note": last.note} if last.note else {}
        )

    with studio.serving() as (process, address):
        page = enter(address, "Ann", viewport={"width": 390, "height": 800})
        follow(page, "Label the sample")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
        press(
            page, "/", *"topic 25", "ArrowDown", "ArrowDown", "ArrowUp", "Enter", "2", "m", *"sum 1", "Enter", "Enter"
        )
        assert on_file(first) == {"Topic 1": "x", "Topic 125": "x", "note": "sum 1"}
        press(page, "s")
        assert item_on(page) == third
        press(page, "ArrowLeft", "2", "Enter")
        assert (item_on(page), on_file(first)) == (second, {"Topic 125": "x", "note": "sum 1"})
        press(page, "u")
        assert (item_on(page), "Topic 1" in on_file(first)) == (first, True)

        press(page, "s")
        part = next(studio.folder.glob("sample.ledger/*.jsonl"))
        whole = part.read_bytes()
        part.write_bytes(b"")
        press(page, "3", "Enter")
        expect(page.get_by_role("alert")).to_contain_text("has lost answers")
        part.write_bytes(whole)
        page.reload()
        press(page, "Enter")
        assert on_file(second) == {"Topic 2": "x"}

        process.kill()
        process.wait()
        press(page, "4", "Enter")
        expect(page.get_by_role("alert")).to_contain_text("Not saved. The app does not answer")
        assert (item_on(page), page.locator(":checked").input_value()) == (third, "Topic 3")


def test_the_report_in_the_app_leads_to_the_cards_whose_answers_reach_the_audit(studio, enter):
    studio.audit("bad")
    with studio.serving() as (_, direct), proxy_for(direct) as address:
        page = enter(address, "Ann")
        follow(page, "portal")
        follow(page, "Full report")
        page.get_by_text("Mistakes to work through").click()
        page.get_by_label("Search").fill("item-99")
        with page.expect_navigation():
            page.get_by_role("link", name="Answer", exact=True).click()
        assert item_on(page) == "item-99"
        press(page, "n")
    assert studio.audit("bad").report.labels[1].fn == 49


def test_a_double_press_answers_one_item_and_a_change_shows_as_unsaved(studio, enter):
    studio.draw(6, ["Ann"])
    with studio.serving() as (_, address):
        page = enter(address, "Ann")
        follow(page, "Label the sample")
        # However slow the machine is, all presses then come at the same moment.
        page.evaluate("Object.defineProperty(Event.prototype, 'timeStamp', { get: () => 1 })")
        press(page, "1", "Enter", "Enter")
        page.get_by_role("button", name="None applies").click()
        press(page, "2", "Enter")
        assert [list(each.applies.values()) for each in studio.answers()] == [["yes", "no"], ["no", "yes"]]

        press(page, "ArrowLeft")
        badge = page.locator(".eyebrow .badge:visible")
        expect(badge).to_have_text("You answered this")
        press(page, "1")
        page.reload()
        expect(badge).to_have_text("Changed, and not saved")
        press(page, "1")
        expect(badge).to_have_text("You answered this")


def test_from_predictions_alone_to_live_tags_with_no_command_but_init_and_ui(tmp_path, enter):
    """Ann follows the highlighted button. A colleague without a browser does most of the labelling, to save time."""
    random = np.random.default_rng(0)
    good, good_truth = hidden_corpus(5_000, [0.05, 0.05, 0.1, 0.1], random, precision=0.94, recall=0.92)
    weak, weak_truth = hidden_corpus(5_000, [0.08], random, precision=0.65, recall=0.9)
    truth = good_truth.with_columns(weak=weak_truth["label 0"])
    applies = {row.pop("id"): [label for label in row if row[label]] for row in truth.to_dicts()}
    studio = Studio(tmp_path)
    studio.file("scores", good.with_columns(weak=weak["label 0"], title=pl.format("Title of {}", "id")))
    assert studio.call("init", "scores.parquet").returncode == 0
    studio.path = tmp_path / "audit.toml"

    def answer_the_rest(task):
        bo.open(f"audits/audit/cards/{task}")
        while card := bo.card:
            own = applies[card["item"]]
            bo.answer(("no", "yes")[card["label"] in own]) if card["label"] else bo.answer(applies=own)

    taken = []
    with studio.serving() as (_, address), client_of(address) as client:
        ann, bo = enter(address, "Ann"), Visitor(client, "Bo")
        follow(ann, "Open the audit")
        home = ann.url
        while (step := ann.locator(".next .primary")).count():
            taken.append(step.inner_text())
            if taken[-1] == "Start the next round…":
                assert "%" not in ann.locator("main").inner_text()
            step.click()
            if taken[-1].endswith("…"):
                ann.locator("form.actions .primary").click()
            elif taken[-1].startswith("Audit"):
                ann.locator("[data-follows]").wait_for()
                ann.locator("[data-follows]").wait_for(state="detached")
            else:
                expect(ann.locator("h1")).to_contain_text("Title of")
                task = ann.locator(".question").get_attribute("action")
                own = applies[item_on(ann)]
                if task == "sample":
                    press(ann, *(str(truth.columns.index(label)) for label in own), "Enter")
                answer_the_rest(task)
            ann.goto(home)
        expect(ann.locator(".next")).to_have_text("Nothing needs doing.")
    assert taken[:4] == ["Start the review…", "Label the sample", "Audit now", "Start the next round…"]
    assert taken[-2:] == ["Rescue a label", "Publish…"]
    tags = pl.read_parquet(tmp_path / "audit-tags.parquet")
    for label in truth.columns[1:]:
        right = truth.join(tags.filter(label=label), on="id")[label]
        assert right.mean() >= 0.9 and right.sum() >= 0.85 * truth[label].sum()
