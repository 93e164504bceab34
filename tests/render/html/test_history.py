import re
import shutil
from datetime import UTC, datetime, timedelta
from itertools import pairwise

import pytest

import audit
from audit import AuditError
from audit.commands.review import review_run
from audit.model.records import RateSummary
from audit.render.html.trends import trends
from tests.support.portal import Portal, rebuild_history


def rows(folder):
    """The text of each run's row on the folder's index page."""
    page = (folder / "index.html").read_text(encoding="utf-8")
    found = re.findall(r"<tr>\s*<td>.*?</tr>", page, re.DOTALL)
    return [" ".join(re.sub(r"<[^>]*>", " ", row).split()) for row in found]


def beginnings(folder):
    return [" ".join(row.split()[:2]) for row in rows(folder)]


def test_a_later_pass_of_the_deployed_model_does_not_hide_a_failed_candidate(portal):
    portal.audit(model="deployed")
    portal.audit("bad", model="candidate")
    portal.audit("bad", model="deployed")  # a candidate that was sent without a name of its own
    portal.audit(model="deployed")
    assert beginnings(portal.home.parent) == ["Pass deployed", "Fail deployed", "Fail candidate"]


def test_the_index_lists_every_audit(portal):
    portal.audit()
    Portal(portal.folder, name="other").audit("bad")
    assert beginnings(portal.home.parent) == ["Fail bad.parquet", "Pass good.parquet"]


def test_errors_and_reviews_are_listed(portal):
    run = portal.audit("bad")
    with pytest.raises(AuditError):
        portal.audit("absent")
    review_run(run.folder, "rejected", "team a", None)
    review_run(run.folder, "accepted", "team b", "Known misses.")
    errored, reviewed = rows(portal.home)
    assert errored.startswith("Error absent.parquet")
    assert re.search(r"Accepted by team b.*Known misses\. Rejected by team a.*since replaced", reviewed)


def test_the_index_keeps_a_decision_when_its_model_runs_again(portal):
    review_run(portal.audit(model="v1").folder, "rejected", "team a", "Old catalog.")
    portal.audit(model="v1")
    portal.audit("bad", model="v2")
    other, again = rows(portal.home.parent)
    assert re.search(r"An earlier run of this model: Rejected by team a.*Old catalog", again)
    assert "team a" not in other


def test_the_axis_names_the_models_and_tells_the_times_apart(portal):
    summary = portal.audit(model="v1").summary
    assert "<li><b>1</b> v1</li>" in portal.store.history_page.read_text(encoding="utf-8")

    def drawn(*models):
        starts = (datetime(2020, 1, 2, 11, 38, at, tzinfo=UTC) for at in range(60))
        return trends([(summary.model_copy(update={"model": model, "started": next(starts)}), []) for model in models])

    few, many = drawn("v1", "v2", "v2", None), drawn(*(f"model {number}" for number in range(50)))
    assert [number for _, number in few.models] == ["1", "2", "3"]
    assert [name for _, name in few.key] == ["v1", "v2", "good"]
    assert few.times == ["02 Jan 11:38:00", "02 Jan 11:38:03"]
    assert many.models[-1][1] == "50"
    assert all(right - left > 10 for (left, _), (right, _) in pairwise(many.models))


def test_changes_of_truth_and_config_are_marked_and_a_new_model_is_not(portal):
    portal.audit(model="v1")
    portal.audit("bad", model="v2")
    portal.write_truth(items=150)
    portal.audit()
    with pytest.raises(AuditError):
        portal.audit("absent")
    portal.configure(minimums={"recall": 0.5})
    portal.audit()
    assert [re.findall(r"(\w+) changed", row) for row in rows(portal.home)] == [["Config"], [], ["Truth"], [], []]


def test_it_survives_deleted_and_damaged_runs(portal):
    deleted, no_summary, damaged = (portal.audit(model=model) for model in "abc")
    shutil.rmtree(deleted.folder)
    (no_summary.folder / "summary.json").write_text("[]")
    for file in damaged.folder.iterdir():
        file.write_bytes(b"\xff")
    rebuild_history(portal.store)
    assert beginnings(portal.home) == beginnings(portal.home.parent) == [f"Damaged {damaged.id}", "Pass b"]


def test_someone_elses_index_is_left_alone(portal, caplog):
    index = portal.folder / "index.html"
    index.write_text("<h1>Our site</h1>")
    audit.run(portal.path, reports=portal.folder)
    assert index.read_text() == "<h1>Our site</h1>"
    assert "did not write" in caplog.text


def test_a_thousand_runs_are_listed_from_their_summaries_alone(portal):
    summary = portal.audit("bad").summary
    for number in range(999):
        folder = portal.home / f"20200101T000000.{number:03}Z-0000"
        folder.mkdir()
        (folder / "summary.json").write_text(summary.model_dump_json())
    page = rebuild_history(portal.store)
    assert beginnings(portal.home) == ["Fail bad.parquet"] * 1000
    assert page.stat().st_size < 1_000_000


def test_a_chart_leaves_a_gap_for_an_undefined_value_and_steps_with_the_minimum(portal):
    summary = portal.audit().summary

    def run(day, value, minimum):
        label = summary.labels[0].model_copy(update={"recall": RateSummary(value=value, minimum=minimum)})
        return summary.model_copy(update={"labels": [label], "started": summary.started + timedelta(day)}), []

    drawn = trends([run(0, 0.9, 0.85), run(1, 0.85, 0.85), run(2, None, 0.85), run(3, 0.8, 0.9)])
    ((_, recall),) = drawn.charts.values()
    assert [dot.falls_short for dot in recall.dots] == [False, False, True]
    assert drawn.top < recall.dots[0].y < recall.dots[1].y < recall.dots[2].y < drawn.bottom
    assert (recall.line.count("M"), recall.line.count("L")) == (2, 1)
    assert [float(y) for y in re.findall(r" ([\d.]+)H", recall.minimum_line)] == [recall.dots[1].y, recall.dots[0].y]


def test_the_pages_link_up_fit_a_phone_and_keep_users_text_as_text(tmp_path, browser):
    hostile = "<img src=x> 100% #1 " + "long" * 20
    portal = Portal(tmp_path, name=hostile, labels=("Floods", hostile))
    run = portal.audit("bad", model=hostile)
    review_run(run.folder, "accepted", hostile, hostile)
    page = browser.new_page(viewport={"width": 360, "height": 700})
    page.goto((portal.home.parent / "index.html").as_uri())
    for link in ("h2 a", "td a"):
        assert hostile in page.inner_text("main")
        assert page.locator("img, script").count() == 0
        assert page.evaluate("document.documentElement.scrollWidth") <= 360
        page.click(link)
    page.wait_for_url(f"**/{run.id}/report.html")
