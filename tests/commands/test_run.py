import json
import signal
from contextlib import suppress
from functools import partial

import polars as pl
import pytest

import audit
from audit.commands import steps
from audit.commands.run import run_audit
from audit.common.errors import TransientError
from audit.config.schema import BaselineSection
from tests.support.everything import everything
from tests.support.processes import finish
from tests.support.reports import figures


def test_the_report_says_where_it_came_from(portal):
    run = portal.audit(model="v7").report.run
    assert run.model == "v7"
    assert [file.role for file in run.inputs] == ["predictions", "truth"]
    assert run.config["truth"]["path"] == str(portal.folder / "truth.parquet")
    assert run.versions["polars"] == pl.__version__


@pytest.mark.parametrize("convert", [pl.DataFrame.clone, pl.DataFrame.to_pandas, pl.DataFrame.to_arrow])
def test_tables_give_the_figures_of_their_files(portal, convert):
    bad, good, truth = (
        convert(pl.read_parquet(portal.folder / f"{name}.parquet")) for name in ("bad", "good", "truth")
    )
    from_files = portal.audit("bad", baseline=portal.folder / "good.parquet").report
    from_tables = audit.run(portal.path, predictions=bad, truth=truth, baseline=good)
    assert from_tables.labels == from_files.labels
    assert from_tables.comparison.changes == from_files.comparison.changes
    assert from_tables.run.config["predictions"]["path"] is None


def test_bad_input_raises_after_replacing_an_old_pass_in_latest(portal):
    portal.audit()
    with pytest.raises(audit.AuditError, match="absent") as raised:
        portal.audit("absent")
    assert portal.verdicts == ["pass", "error"]
    assert portal.latest.problems == raised.value.problems


def test_a_bad_config_raises_and_writes_nothing(portal):
    portal.configure(minimums={"precison": 0.9})
    with pytest.raises(audit.AuditError, match="precison"):
        portal.audit()
    assert not portal.home.parent.exists()


def test_a_crash_is_an_error_report_without_credentials(portal):
    def crash(*_):
        raise ValueError("cannot reach s3://user:hunter2@bucket/key")

    outcome = run_audit(portal.saved_config, wrap=lambda step: crash if step is steps.measure else step)
    assert outcome.report.exit_code == 2
    assert "s3://bucket/key" in portal.latest.problems[0]
    assert "hunter2" not in portal.latest.model_dump_json()


def test_steps_that_are_cut_off_anywhere_and_tried_again_give_the_same_run(project):
    config = everything(project, shards=3).model_copy(update={"baseline": BaselineSection()})
    seen = set()

    def cut_off_once(doing, done, _):
        if (doing, done) not in seen:
            seen.add((doing, done))
            raise TransientError("The scheduler was lost.")

    def retrying(step, *arguments):
        while True:
            with suppress(TransientError):
                return step(*arguments)

    retried = run_audit(config, progress=cut_off_once, wrap=lambda step: partial(retrying, step))
    plain = run_audit(config.model_copy(update={"reports": str(project.folder / "plain")}))
    assert ("Counting", 2) in seen
    assert figures(retried.report) | {"coverage": None} == figures(plain.report) | {"coverage": None}  # has an id
    decisions = [pl.read_parquet(each.page.parent / "decisions").sort("id") for each in (retried, plain)]
    assert decisions[0].equals(decisions[1])


def test_a_reports_folder_that_cannot_be_made_is_an_error(portal):
    with pytest.raises(audit.AuditError, match="Cannot use"):
        portal.audit(reports=portal.path)


def test_a_history_that_cannot_be_written_changes_no_verdict(portal, caplog):
    (portal.home / "index.html").mkdir(parents=True)
    assert portal.audit().report.verdict == "pass"
    assert "history pages are out of date" in caplog.text


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_run_is_recorded_and_ends_the_command(portal, stop):
    scratch = portal.folder / "scratch"
    portal.configure(compute={"scratch": str(scratch)})
    with portal.stalling(lambda: portal.start("run", portal.path, portal.path, "--json")) as process:
        process.send_signal(stop)
    done = finish(process)
    assert done.returncode == 2
    assert "Traceback" not in done.stderr
    assert "interrupted" in json.loads(done.stdout)["problems"][0]
    assert portal.verdicts == ["error"]
    assert list(scratch.iterdir()) == []


def test_a_baseline_in_memory_is_called_the_baseline(portal):
    good = pl.read_parquet(portal.folder / "good.parquet")
    assert audit.run(portal.path, baseline=good).comparison.baseline == "the baseline table"
    with pytest.raises(audit.AuditError, match="the baseline table has no column"):
        audit.run(portal.path, baseline=good.drop("id"))
