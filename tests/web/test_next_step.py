"""The audit's page leads with its state and one next step."""

import re
from datetime import date

import numpy as np
import pytest

from audit.commands.review import review_run
from audit.render.formatting import split_commands
from tests.support.curators import CARDS
from tests.support.processes import wait_for
from tests.support.rounds import hidden_corpus, rounds_of

HOME = "audits/portal/"


def steps(curator, route=HOME):
    """The words on the page's highlighted buttons."""
    return re.findall(r'class="(?:button )?primary"[^>]*>([^<]*?) ?<', curator.open(route).page.text)


def test_one_step_at_a_time_leads_from_a_blank_sample_to_live_tags(studio, sign_in):
    studio.configure(minimums={"precision": 0.1, "min_count": 0})
    studio.draw(12, ["Ann", "Bo"], overlap=0)
    ann, bo = sign_in("Ann"), sign_in("Bo")
    assert steps(ann) == steps(ann, "") == ["Label the sample"]
    for curator in (ann, bo):
        curator.open(CARDS + "sample")
        while curator.card:
            curator.answer(applies=studio.label_of(curator.card["item"]))
        assert ("Your part is done" in ann.open(HOME).text) == (curator is ann)
    assert steps(ann) == ["Audit now"]
    ann.post(HOME + "audit")
    wait_for(lambda: ann.open(HOME + "progress").page.json() is None)
    assert steps(ann) == ["Publish…"]
    ann.publish()
    assert steps(ann) == [] and "Nothing needs doing" in ann.text
    review_run(studio.runs[-1].folder, "rejected", "Bo", None)
    assert "Withdraw all tags" in ann.open(HOME).text


def test_publishing_shows_first_what_would_change_and_only_that_is_published(studio, sign_in):
    studio.audit(model="v1")
    before = (studio.folder / "tags.csv").read_bytes()
    run = studio.audit("bad", model="v2")
    review_run(run.folder, "accepted", "Bo", None)
    ann = sign_in("Ann").open(HOME + "publish")
    # Every item was reviewed, and the truth is laid over both models.
    assert "would add 0 tags, and remove 0" in ann.text and "50.0% live: 100.0%" in ann.text
    studio.write_truth(100)
    studio.write_model("v3.parquet", misses=70)
    run = studio.audit("v3")
    review_run(run.folder, "accepted", "Bo", None)
    assert "would add 0 tags, and remove 20" in ann.open(HOME + "publish").text
    assert "Other tags have gone live" in ann.post(HOME + "publish", run=run.id, live=0).text
    assert (studio.folder / "tags.csv").read_bytes() == before
    assert "Published 180 tags" in ann.publish().text


def test_a_change_is_put_down_to_its_cause(studio, sign_in):
    studio.audit("bad")
    studio.audit("good")
    ann = sign_in("Ann").open(HOME)
    assert "since the run before, with other predictions: Fail → Pass" in ann.text and "Ann started" not in ann.text


def test_a_new_waiver_calls_for_an_audit(studio, sign_in):
    studio.audit("bad")
    studio.configure(waivers=[{"label": "Heat", "until": date(2999, 1, 1), "by": "Bo", "why": "Rare."}])
    ann = sign_in("Ann")
    assert steps(ann) == ["Audit again"] and "The waivers have changed since this verdict" in ann.text


@pytest.mark.parametrize("route", ["", HOME])
def test_neither_a_mistyped_path_nor_a_broken_config_hides_the_last_verdict(studio, sign_in, route):
    studio.audit("bad")
    ann = sign_in("Ann")
    studio.call("run", studio.path, "--predictions", "typo.parquet")
    assert "Heat falls short" in ann.open(route).text and "typo.parquet" in ann.text
    studio.path.write_text("nonsense = 1\n")
    assert "Heat falls short" in ann.open(route).text and "nonsense" in ann.text


def test_a_stale_accept_does_not_lift_a_rejection_of_the_same_tags_in_another_run(studio, sign_in):
    earlier, run = studio.audit("bad"), studio.audit("bad")
    review_run(earlier.folder, "rejected", "Bo", None)
    ann = sign_in("Ann").post(HOME + "review", run=run.id, decision="accepted")
    assert "has rejected these tags meanwhile" in ann.text
    seen = re.search('name="rejection" value="(.+?)"', ann.open(HOME).page.text)[1]
    ann.post(HOME + "review", run=run.id, decision="accepted", rejection=seen)
    assert studio.runs[-1].standing == "accepted"


def test_a_tie_is_never_shown_as_done(studio, sign_in):
    studio.file("votes.csv", "id,Floods,Heat\nitem-0,1,0\nitem-1,1,0\n")
    studio.configure(truth={"path": "votes.csv"})
    studio.audit()
    ann, bo = sign_in("Ann"), sign_in("Bo")
    card = ann.open(CARDS + "mistakes").card
    ann.answer("yes")
    bo.open(CARDS + "mistakes", **card).answer("no")
    ann.open(CARDS + "mistakes").answer("no")
    assert "1 tied" in ann.open(HOME).text and "evenly split" in ann.open(CARDS + "mistakes", **card).text
    studio.audit()
    assert steps(ann) == steps(bo) == ["Settle disputes"]


def test_undo_says_what_it_took_back_and_frees_a_row_that_was_anyones(studio, sign_in):
    studio.draw(1, out="sample.csv")
    ann, bo = sign_in("Ann"), sign_in("Bo")
    card = ann.open(CARDS + "sample").card
    ann.answer(applies="Heat")
    assert not bo.open(CARDS + "sample").card
    assert card["item"] in ann.open(HOME + "answers/sample", search="heat").text
    assert "None fits" in ann.open(HOME + "answers/sample", search="floods").text
    assert f"Undone: Heat for Title of {card['item']}" in ann.open(CARDS + "sample").answer("undo", card).text
    bo.open(CARDS + "sample").answer(applies="Floods")
    assert studio.ticked() == {card["item"]: ["Floods"]}


def test_commands_are_kept_apart_from_what_curators_read():
    message = "It is 1.5 times as big. Run `label-audit sample a. B.toml`, and wait. Set `labels`."
    assert split_commands(message) == (
        "It is 1.5 times as big. Set `labels`.",
        "Run `label-audit sample a. B.toml`, and wait.",
    )


def test_a_sign_off_after_the_preview_does_not_widen_what_is_published(studio, sign_in):
    studio.configure(publish={})
    run = studio.audit("bad")
    studio.configure(publish={"path": "tags.csv", "partial": True})
    ann = sign_in("Ann")
    form = ann.preview()
    review_run(run.folder, "accepted", "Bo", None)
    assert "have changed since the preview" in ann.post(HOME + "publish", **form).text
    assert not (studio.folder / "tags.csv").exists()


def test_an_older_model_is_not_the_next_step(studio, sign_in):
    studio.audit(model="v1")
    studio.write_model("v2.parquet", misses=3)
    studio.audit("v2", model="v2")
    studio.audit(model="v1")
    ann = sign_in("Ann")
    assert steps(ann) == [] and "model v2 has replaced them" in ann.text
    assert "model v2 has replaced them" in ann.open(HOME + "publish").text


def test_auditing_a_replaced_file_again_drops_the_models_name(studio, sign_in):
    run = studio.audit("bad", model="june")
    studio.write_model("bad.parquet", misses=40)
    ann = sign_in("Ann").post(HOME + "audit", run=run.id)
    wait_for(lambda: ann.open(HOME + "progress").page.json() is None)
    assert studio.latest.run.model != "june"


def test_one_finished_queue_is_named_and_leads_on_to_the_next(studio, sign_in):
    scores, truth = hidden_corpus(3_000, [0.1, 0.1], np.random.default_rng(0), precision=0.7, recall=0.9)
    studio.file("good", scores)
    studio.configure(truth={"path": "reviews"}, items={}, guidelines={})
    list(rounds_of(studio.saved_config, truth, most=1))
    studio.audit()
    ann = sign_in("Ann").open(CARDS + "queue")
    while ann.card["label"] == "label 0":
        ann.answer("no")
    assert steps(ann) == ["Rescue a label"] and "Curators have rescued label 0" in ann.text
