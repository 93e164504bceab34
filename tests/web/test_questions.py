"""Mistakes and the queue as cards, auditing again, signing off and publishing."""

import re

import polars as pl
import pytest

from audit.commands.demo.command import write_demo
from audit.commands.review import review_run
from audit.curation.desk import Desk
from tests.support.curators import CARDS
from tests.support.processes import wait_for
from tests.support.sheets import read

MISTAKES, HOME = CARDS + "mistakes", "audits/portal/"


def test_what_one_curator_has_settled_is_not_asked_of_another_and_a_tie_is(studio, sign_in):
    studio.audit("bad")
    ann, bo, cy = map(sign_in, ("Ann", "Bo", "Cy"))
    card = ann.open(MISTAKES).card
    assert card["label"] == "Heat" and "miss" not in ann.text and "0.2" not in ann.text
    ann.answer("no", note="Only warm.")
    assert "0 of 49 answered" in bo.open(MISTAKES).text
    assert bo.open(MISTAKES, item=card["item"], label="Heat").card["item"] == card["item"]
    bo.answer("yes", card)
    assert cy.open(MISTAKES, **card).card == card
    assert studio.audit("bad").report.curation.disputes == 1
    cy.open(CARDS + "disputes").answer("no")
    report = studio.audit("bad").report
    assert (report.labels[1].fn, report.corrections.answers, report.curation) == (49, 3, None)
    assert "Only warm." in ann.open(HOME + "answers/mistakes").text
    for curator in (ann, bo, cy):
        curator.open(CARDS + "mistakes", **card).answer("withdraw")
    assert studio.audit("bad").report.labels[1].fn == 50


@pytest.mark.parametrize("place", ["corrections", "corrections/*.csv", "corrections/z.csv"])
def test_an_answer_replaces_the_same_curators_in_whatever_file_that_is(studio, sign_in, place):
    theirs = studio.file("corrections/z.csv", "id,label,label_applies,reviewed_by,mine\nitem-1,heat,no,ANN,keep\n")
    studio.configure(truth={"path": "truth.parquet", "corrections": place})
    studio.audit("bad")
    ann = sign_in("Ann").open(CARDS + "mistakes", item="item-1", label="Heat").answer("yes")
    ann.open(MISTAKES).answer("no")
    report = studio.audit("bad").report
    assert (report.corrections.answers, report.corrections.changed, read(theirs)["label_applies"][0]) == (2, 1, "no")
    theirs.write_text("id,label,label_applies,reviewed_by\nitem-1,Heat,withdrawn,Ann\n")
    assert studio.audit("bad").report.corrections.answers == 1


def test_an_answered_card_of_the_sample_leads_to_the_correction_that_overrules_it(studio, sign_in):
    studio.draw(2, ["Ann"])
    ann = sign_in("Ann").open(CARDS + "sample")
    item = ann.card["item"]
    studio.file("corrections/a.csv", f"id,label,label_applies,reviewed_by\n{item},Heat,no,Ann\n")
    assert "overrules" not in ann.open(CARDS + "sample", item=item).text
    assert "A later answer on Heat overrules" in ann.answer().open(CARDS + "sample", item=item).text
    assert f"Title of {item}" in ann.open(HOME + "answers/mistakes", search=item).text


def test_answers_need_no_place_in_the_config_and_the_config_is_read_again(studio, sign_in):
    studio.configure(truth={"path": "truth.parquet"}, publish={})
    studio.audit("bad")
    ann = sign_in("Ann").open(MISTAKES).answer("no")
    assert "There are answers that this verdict has not seen" in ann.open(HOME).text
    assert studio.audit("bad").report.corrections.changed == 1
    assert 'Add path = "tags.parquet" under [publish]' in ann.open(HOME).text
    studio.configure(publish={"path": "tags.csv"})
    assert "Add path" not in ann.open(HOME).text


def test_a_dispute_that_one_side_only_repeats_is_put_to_the_others_again(studio, sign_in):
    studio.file("votes.csv", "id,Floods,Heat,reviewed_by\nitem-0,1,0,Ann\nitem-0,0,0,Bo\n")
    studio.configure(truth={"path": "votes.csv"})
    studio.audit()
    sign_in("Ann").open(CARDS + "disputes").answer("yes")
    assert studio.audit().report.curation.disputes == 1
    sign_in("Bo").open(CARDS + "disputes").answer("yes")
    assert studio.audit().report.curation.disputes == 0


def test_auditing_again_keeps_to_the_runs_model_shows_what_moved_and_publishes_nothing(studio, sign_in):
    run = studio.audit("bad", model="v2")
    rows = "".join(f"item-{number},Heat,no\n" for number in range(1, 100, 2))
    studio.file("corrections/mail.csv", f"id,label,label_applies\n{rows}")
    ann = sign_in("Ann").open(HOME)
    assert "There are answers that this verdict has not seen" in ann.text
    ann.post(HOME + "audit", run=run.id)
    wait_for(lambda: ann.open(HOME + "progress").page.json() is None)
    assert "Heat Fail → Inconclusive 100.0% → 100.0% 50.0% → 100.0%" in ann.open(HOME).text
    assert (studio.latest.run.model, studio.latest.labels[1].tp) == ("v2", 50)
    assert not (studio.folder / "tags.csv").exists() and "has not seen" not in ann.text
    assert "There is a newer run" in ann.post(HOME + "review", run=run.id, decision="accepted").text
    assert [each.reviews for each in studio.runs] == [[], []]


def test_only_what_may_be_published_is(studio, sign_in):
    run, ann = studio.audit("bad"), sign_in("Ann")
    assert "Nothing was published" in ann.post(HOME + "publish", run=run.id, live=0).text
    assert "Ann rejected this run" in ann.post(HOME + "review", run=run.id, decision="rejected", note="No.").text
    again = studio.audit("bad")
    assert "The same tags were rejected" in ann.open(HOME).text and not (studio.folder / "tags.csv").exists()
    ann.post(HOME + "review", run=again.id, decision="accepted", note="It will do.")
    assert "Published 200 tags" in ann.publish().text
    assert [(each.by, each.note) for each in studio.runs[-1].reviews] == [("Ann", "It will do.")]


def test_a_page_from_before_a_rejection_cannot_publish_the_same_tags(studio, sign_in):
    studio.configure(publish={})
    earlier, run = studio.audit(), studio.audit()
    studio.configure(publish={"path": "tags.csv"})
    review_run(earlier.folder, "rejected", "Bo", None)
    assert "Nothing was published" in sign_in("Ann").post(HOME + "publish", run=run.id, live=0).text
    assert not (studio.folder / "tags.csv").exists()


def test_an_error_is_shown_above_the_last_verdict(studio, sign_in):
    studio.audit()
    (studio.folder / "truth.parquet").unlink()
    studio.call("run", studio.path)
    assert "The newest audit gave no verdict. There is no file or folder" in sign_in("Ann").open(HOME).text


class TestTheDemosQueue:
    @pytest.fixture
    def desk(self, tmp_path):
        return Desk(str(write_demo(tmp_path / "demo").config))

    def test_its_last_answers_are_given_in_the_app_and_its_tags_published(self, desk, sign_in, portal):
        folder, home = portal.folder / "demo", "audits/synthetic-portal/"
        assert portal.call("run", desk.path).returncode == 1
        portal.call("publish", desk.path, "--queue", queue := folder / "answers/queue.csv")
        rows = read(queue)
        rows.with_columns(label_applies=pl.when(pl.int_range(rows.height) >= 2).then(pl.lit("no"))).write_csv(queue)
        ann, (run,) = sign_in("Ann").open(home + "cards/queue"), desk.tasks.judged
        assert "0 of 2 answered" in ann.text
        tagged = ann.card["item"]
        ann.answer("yes")
        assert "still needs 1 answer" in ann.publish(home).text
        ann.open(home + "cards/queue").answer("no")
        for route in (home, "", f"reports/synthetic-portal/{run.id}/report.html"):
            assert "rescued Urban Flooding, and so these tags can be published" in ann.open(route).page.text
            assert "by answering" not in ann.page.text
        assert "Rescued by answers" in ann.publish(home).text
        assert "should not be published" not in ann.text and "by answering" not in ann.text
        assert "rescued Urban Flooding, and so these tags were published" in run.page.read_text(encoding="utf-8")
        assert read(queue).height == rows.height
        tags = pl.read_parquet(folder / "tags.parquet").filter(id=tagged, label="Urban Flooding")
        assert tags["source"].to_list() == ["curator"]


def test_mistakes_never_lead_and_say_that_they_cannot_pass_a_model(studio, sign_in):
    studio.audit("bad")
    ann = sign_in("Ann")
    for route in ("", HOME):
        assert re.search(r'<a class="button" href="[^"]*cards/mistakes"', ann.open(route).page.text)
    assert all("cannot make it pass" in ann.open(route).text for route in (HOME, MISTAKES))
