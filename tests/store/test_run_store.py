from concurrent.futures import ThreadPoolExecutor

import polars as pl

from audit.commands.provenance import describe_run
from audit.commands.review import review_run
from audit.commands.steps import save_run
from audit.render.html.report import render_report
from tests.support.portal import but_for_links, leftovers
from tests.support.processes import finish


def test_a_failed_gate_writes_everything_and_moves_latest(portal):
    portal.audit("good")
    run = portal.audit("bad")
    assert {path.name for path in run.folder.iterdir()} == {
        "report.json",
        "report.html",
        "mistakes.csv",
        "summary.json",
    }
    assert portal.latest == run.report
    assert portal.latest.verdict == "fail"
    assert but_for_links(portal.home / "latest.html") == but_for_links(run.page)
    assert leftovers(portal) == []


def test_latest_stays_with_the_run_that_began_last(portal):
    portal.audit()
    slow = describe_run(portal.saved_config)
    quick = portal.audit("bad")
    save_run(portal.saved_config, portal.runs[0].report.model_copy(update={"run": slow}))
    assert portal.verdicts == ["pass", "pass", "fail"]
    assert portal.latest == quick.report


def test_runs_at_once_are_all_stored_and_listed(portal):
    processes = [portal.start("run", portal.path, "--model", f"m{number}") for number in range(4)]
    assert [finish(process).returncode for process in processes] == [0] * 4
    assert portal.verdicts == ["pass"] * 4
    assert portal.latest == portal.runs[-1].report
    history = (portal.home / "index.html").read_bytes().decode()
    assert all(run.id in history for run in portal.runs)
    assert leftovers(portal) == []


def test_reviews_at_once_are_all_kept_and_listed(portal):
    run, names = portal.audit(), [f"team {letter}" for letter in "abcdef"]
    with ThreadPoolExecutor(len(names)) as pool:
        results = list(pool.map(lambda name: review_run(run.folder, "accepted", name, None), names))
    assert [result.history_problem for result in results] == [None] * len(names)
    assert sorted(review.by for review in portal.runs[0].reviews) == names
    assert all(
        name.encode() in page.read_bytes()
        for name in names
        for page in (portal.home / "index.html", portal.home.parent / "index.html")
    )
    reviewed = portal.runs[0]
    assert run.page.read_bytes().decode() == render_report(reviewed.report, reviewed.reviews)
    assert but_for_links(portal.home / "latest.html") == but_for_links(run.page)


def test_the_corpus_is_remembered_so_that_its_growth_is_seen(portal):
    portal.write_truth(items=100)
    portal.configure(truth={"path": "truth.parquet", "allow_biased": True})
    portal.file("early", pl.read_parquet(portal.folder / "good.parquet")[:110])
    first = portal.audit("early")
    grown = portal.audit().report
    assert (first.report.verdict, grown.verdict, grown.coverage.remembered_by) == ("pass", "inconclusive", first.id)
