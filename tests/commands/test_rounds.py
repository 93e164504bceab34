"""`sample` without a size: rounds that go on until every label is settled."""

import json

import numpy as np
import polars as pl
import pytest

from audit import AuditError
from audit.commands.rounds import RoundRequest, plan_round
from audit.commands.sample import write_sample
from audit.common.names import Aliases
from audit.files.writing import replace_file
from audit.sampling.design import Design
from audit.sampling.team import Team
from audit.stats.rounds import Dials
from tests.support.portal import Portal
from tests.support.reports import codes
from tests.support.rounds import hidden_corpus, review, rounds_of
from tests.support.sheets import read

ITEMS, PREVALENCES = 20_000, [0.015, 0.03, 0.06, 0.1, 0.1]


class Unlabelled(Portal):
    def __init__(self, folder, **model):
        super().__init__(folder)
        self.scores, self.truth = hidden_corpus(ITEMS, PREVALENCES, np.random.default_rng(0), **model)
        self.file("good", self.scores)
        self.configure(truth={"path": "reviews"})
        self.reviews = folder / "reviews"

    def rounds(self, most=30, **options):
        return [each.summary for each in rounds_of(self.saved_config, self.truth, most, **options)]

    def plan(self, **options):
        return plan_round(self.saved_config, RoundRequest(**options))

    @property
    def design(self):
        return Design.read(self.reviews / "curators.design.parquet")

    def files(self):
        return {path.name: path.read_bytes() for path in self.reviews.iterdir()}


@pytest.fixture
def portal(tmp_path):
    return Unlabelled(tmp_path)


def test_rounds_only_add_and_stop_once_a_good_model_is_proven(portal):
    first = portal.rounds(most=1)[0]
    sheets, weights = portal.files(), portal.design.items.sort("id")["weight"]
    *others, last = portal.rounds()
    assert (first.added, len(first.open)) == (1_000, 5) and first.expected > 1_000
    assert others and all(each.added and each.open for each in others)
    assert (last.added, last.open, last.expected) == (0, [], last.size) and last.size < ITEMS / 5
    assert portal.files()["anyone.csv"] == sheets["anyone.csv"]
    assert (portal.design.items.sort("id")["weight"] <= weights + 1e-9).all()
    report = portal.audit().report
    assert (report.verdict, report.round, report.items.reviewed) == ("pass", len(others) + 1, last.size)
    assert report.items.represented == pytest.approx(ITEMS, rel=0.1)
    before = portal.files()
    assert portal.plan().written is None and portal.files() == before


def test_a_round_is_aimed_at_the_open_labels(portal):
    portal.configure(minimums={"precision": 0.5, "labels": {"label 2": {"precision": 0.95}}})
    _, second = portal.rounds(most=2)
    added = portal.design.items.filter(round=2).join(portal.scores, on="id")
    assert second.open == ["label 2"] and (added["label 2"] >= 0.5).mean() > 0.2
    assert (added["label 3"] >= 0.5).mean() < 0.15 and list(portal.design.plan.dials) == ["label 2"]


def test_only_a_sure_failure_fails_and_settles_its_label(tmp_path):
    portal = Unlabelled(tmp_path, precision=[0.96, 0.96, 0.86, 0.5, 0.96])
    portal.rounds(most=1)
    report = portal.audit().report
    unsure, hopeless = report.labels[2:4]
    assert (unsure.precision.value < 0.9, unsure.status, hopeless.status) == (True, "inconclusive", "fail")
    assert "label 3" not in portal.plan().summary.open and "label 3" not in portal.design.plan.dials


def test_an_unfinished_round_gets_no_successor_and_lost_rows_are_put_back(portal):
    (sheet,) = portal.plan().written.shares
    review([sheet], portal.truth)
    read(sheet)[3:].write_csv(sheet)
    assert "unfinished-sample" in codes(portal.audit().report)
    again = portal.plan()
    assert (again.summary.added, list(again.written.shares.values())) == (0, [3])
    assert portal.plan().written is None


def test_growth_is_sampled_at_the_present_rates_and_a_retraining_keeps_every_answer(portal):
    portal.file("good", portal.scores[:16_000])
    size = portal.rounds()[-1].size
    portal.file("good", portal.scores)
    assert portal.audit().report.needs_a_top_up
    assert portal.rounds(most=1)[0].added == pytest.approx(size / 4, rel=0.25)
    chosen = set(portal.design.items.filter("chosen")["id"])

    noise = np.random.default_rng(1).normal(0, 0.03, (ITEMS, len(PREVALENCES)))
    portal.file(
        "good",
        portal.scores.select("id").hstack((portal.scores.drop("id") + pl.DataFrame(noise)).select(pl.all().clip(0, 1))),
    )
    portal.rounds()
    assert chosen <= set(portal.design.items.filter("chosen")["id"]) and portal.audit().report.verdict == "pass"


@pytest.mark.parametrize(("out", "curators"), [("reviews", ["Ann", "Bo"]), ("sample.csv", ())])
def test_rounds_go_on_from_a_sample_of_a_given_size(portal, out, curators):
    drawn = write_sample(portal.saved_config, 300, portal.folder / out, 7, None, team=Team(curators))
    review(drawn.shares or [drawn.sheet], portal.truth)
    portal.configure(truth={"path": out})
    second, *_ = portal.rounds()
    assert 300 < second.size < 900 and portal.audit().report.verdict == "pass"


def test_curators_share_each_round(portal):
    portal.rounds(most=1, team=Team(["Ann", "Bo"]))
    assert {path.name for path in portal.plan().written.shares} == {"Ann-round-2.csv", "Bo-round-2.csv"}


def test_room_for_growth_is_offered_and_drawn_on_request(portal):
    portal.rounds()
    assert "--room" in portal.plan().advice[-1]
    assert portal.rounds(leaves_room=True)[0].added and portal.plan().advice == []


def test_the_cost_and_its_driver_are_said_first_and_a_waiver_lowers_it(portal):
    planned = portal.plan(is_preview=True)
    assert '"label 0" drives it' in planned.costs[0] and not portal.reviews.exists()
    portal.configure(waivers=[{"label": "label 0", "until": "2999-01-01", "by": "Ann", "why": "Rare."}])
    assert portal.plan(is_preview=True).summary.expected < planned.summary.expected


def test_the_dials_foresee_the_size_of_a_round(portal):
    size = portal.rounds(most=3)[-1].size
    dials = Dials.of(portal.design.plan, portal.truth.columns[1:], Aliases({}))
    assert dials.size((portal.scores.drop("id") >= 0.5).sum().to_numpy()[0], ITEMS) == pytest.approx(size, rel=0.08)


def test_a_small_corpus_is_reviewed_whole(tmp_path):
    portal = Portal(tmp_path)
    portal.configure(truth={"path": "reviews"})
    first, last = rounds_of(portal.saved_config, pl.read_parquet(tmp_path / "truth.parquet"))
    assert (first.summary.size, first.summary.expected, last.summary.added) == (200, 200, 0)


def test_another_truth_is_left_alone(portal):
    portal.configure(truth={"path": "truth.parquet"})
    with pytest.raises(AuditError, match="name an empty folder"):
        portal.plan()


def test_on_the_command_line(portal):
    assert "label-audit sample" in portal.call("run", portal.path).stderr
    summary = json.loads(portal.call("sample", portal.path, "--json").stdout)
    assert (list(summary), summary["added"]) == (["added", "size", "open", "expected"], 1_000)
    again = portal.call("sample", portal.path)
    assert (again.returncode, "1,000 items still to be reviewed" in again.stdout) == (0, True)


def test_a_sample_of_nearly_every_item_is_not_taken_for_a_biased_one(portal):
    drawn = write_sample(portal.saved_config, ITEMS - 30, portal.folder / "sample.csv", 0, None)
    review([drawn.sheet], portal.truth)
    portal.configure(truth={"path": "sample.csv"})
    assert "biased-sample" not in codes(portal.audit().report)


@pytest.mark.parametrize("has_catalogue", [False, True])
def test_predictions_that_list_only_their_tags_cannot_prove_recall(portal, has_catalogue):
    pairs = portal.scores.unpivot(index="id", variable_name="label").filter(pl.col("value") >= 0.5)
    portal.file("good", pairs.select("id", "label"))
    portal.configure(predictions={"path": "good.parquet", "label": "label"})
    if has_catalogue:
        portal.file("catalog", portal.scores.select("id", title="id"))
        portal.configure(items={"path": "catalog.parquet", "title": "title"})
    with pytest.raises(AuditError, match="leaves out the items that got no tag"):
        portal.plan()

    portal.configure(truth={"path": "reviews", "random_sample": True})
    portal.rounds()
    assert portal.audit().report.verdict == "pass"
    portal.configure(truth={"path": "reviews"})
    report = portal.audit().report
    assert report.verdict == "inconclusive" and "untagged-items-left-out" in codes(report)


def test_growth_moves_no_chosen_cutoff_and_shows_curators_no_figures(portal):
    portal.configure(decision={"cutoff": "auto"})
    portal.file("good", portal.scores[:15_000])
    portal.rounds()
    before = portal.audit().report
    portal.file("good", portal.scores)
    grown = portal.audit().report
    assert (before.is_under_review, grown.is_under_review) == (False, True)
    assert grown.cutoffs == pytest.approx(before.cutoffs, abs=0.03)
    assert portal.plan().in_words()[0].startswith("Covering the corpus's new items adds")


def test_rounds_grow_in_a_bucket(portal, bucket):
    portal.configure(truth={"path": f"{bucket}/reviews"})
    (sheet,) = portal.plan().written.shares
    (local := portal.folder / "sheet.csv").write_bytes(sheet.read_bytes())
    review([local], portal.truth)
    replace_file(sheet, local.read_bytes())
    assert portal.audit().report.round == 1
    assert [each.name for each in portal.plan().written.shares] == ["anyone-round-2.csv"]
