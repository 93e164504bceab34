"""One real `serve`, with its own Prefect server, that these tests share."""

import json
import socket
import sqlite3
import threading
from contextlib import closing
from types import SimpleNamespace

import polars as pl
import psutil
import pytest

from tests.support.portal import Portal
from tests.support.prefect_api import EMIT_EVENT
from tests.support.processes import finish, wait_for
from tests.support.receiver import SECRET, receiving

CALL_THE_FLOW = """
import json
import audit, flows.audit
from audit.commands import steps
from audit.common.errors import TransientError

real_load, faults, attempts = steps.load, [], []

def load(run):
    attempts.append(run)
    if faults:
        raise faults.pop()
    return real_load(run)

def call(predictions):
    attempts.clear()
    try:
        result = flows.audit.audit_flow("portal.toml", predictions).verdict
    except flows.audit.GateError as error:
        result = error.report.blocking
    except audit.AuditError:
        result = "AuditError"
    return result, len(attempts)

steps.load = load
results = [call("bad.parquet"), call("absent.parquet")]
faults.append(TransientError("The connection was dropped."))
print(json.dumps([*results, call("good.parquet")]))
"""


@pytest.fixture(scope="module")
def served(tmp_path_factory, serve):
    root = tmp_path_factory.mktemp("served")
    portal, ticking = Portal(root / "portal", name="EJ/portal & co"), Portal(root / "ticking", name="ticking")
    ticking.configure(schedule={"cron": "* * * * *", "timezone": "America/Chicago"})
    # Files of the user's own, under the names of our packages.
    (portal.folder / "flows").mkdir()
    for name in ("flows/__init__.py", "audit.py"):
        (portal.folder / name).write_text("raise SystemExit('The wrong module was imported.')")
    with receiving() as receiver:
        portal.configure(notify={"urls": [receiver.url]})
        with serve(portal, ticking) as server:
            yield SimpleNamespace(portal=portal, ticking=ticking, server=server, receiver=receiver)


def trigger(served, *options):
    return served.portal.call("trigger", "EJ/portal & co", *options)


def test_the_server_listens_on_loopback_only_and_its_ui_is_announced(served):
    (child,) = [child for child in served.server.process.children() if "server" in child.cmdline()]
    listening = {each.laddr for each in child.net_connections() if each.status == psutil.CONN_LISTEN}
    assert listening == {("127.0.0.1", served.server.port)}
    assert f"Prefect UI: http://127.0.0.1:{served.server.port}" in served.server.log


def test_trigger_waits_for_a_failure_which_is_stored_notified_and_published(served):
    done = trigger(served, "--predictions", "bad.parquet", "--model", "v2", "--wait")
    run = served.portal.runs[-1]
    assert done.returncode == 1, done.stderr
    assert (run.report.verdict, run.report.run.model) == ("fail", "v2")
    assert str(run.folder / "report.html") in done.stdout
    assert served.receiver.messages[-1]["title"] == "EJ/portal & co (v2): fail"

    flow_run = served.server.flow_runs(served.portal.home.name)[-1]
    its_own = {"flow_runs": {"id": {"any_": [flow_run["id"]]}}}
    assert flow_run["state_name"] == "GateFailed"
    (artifact,) = served.server.post("/artifacts/filter", its_own)
    assert artifact["data"].startswith("# Fail")
    assert "| Heat | 100.0% | 50.0%" in artifact["data"]

    def tasks():
        return {task["name"].split("-")[0] for task in served.server.post("/task_runs/filter", its_own)}

    wait_for(lambda: tasks() == {"read_config", "begin", "load", "measure", "check", "write"})


def test_the_config_is_read_again_for_each_run_and_an_error_stops_nothing(served):
    portal, minimums = served.portal, served.portal.settings["minimums"]
    portal.configure(minimums={"precison": 0.9})
    broken = trigger(served, "--wait")
    assert (broken.returncode, portal.latest.verdict) == (2, "error")
    assert "precison" in broken.stderr
    assert "precison" in served.receiver.messages[-1]["message"]
    portal.configure(minimums={})
    assert trigger(served, "--wait").returncode == 3
    portal.configure(minimums=minimums)
    assert trigger(served, "--wait").returncode == 0
    states = [run["state_name"] for run in served.server.flow_runs(portal.home.name)[-3:]]
    assert states == ["CouldNotAudit", "GateInconclusive", "Completed"]


@pytest.mark.parametrize(
    ("payload", "expected"), [({"predictions": "bad.parquet", "model": 42}, ("fail", "42")), (None, ("pass", None))]
)
def test_a_retraining_event_produces_a_report(served, payload, expected):
    portal, before = served.portal, len(served.portal.runs)
    portal.python(EMIT_EVENT, "label-audit.EJ/portal & co", json.dumps(payload), PREFECT_API_URL=served.server.url)
    (run,) = wait_for(lambda: portal.runs[before:])
    assert (run.report.verdict, run.report.run.model) == expected


def test_of_a_good_and_a_bad_model_only_the_good_ones_tags_go_live(served):
    portal, tags = served.portal, served.portal.folder / "live/tags.parquet"
    portal.configure(publish={"path": "live/tags.parquet"})
    try:
        done = [trigger(served, "--predictions", f"{name}.parquet", "--wait") for name in ("good", "bad")]
    finally:
        portal.configure(publish={})
    assert [each.returncode for each in done] == [0, 1]
    assert "Published 200 tags of 2 labels" in done[0].stdout
    assert pl.read_parquet_metadata(tags)["label_audit_run"] == portal.runs[-2].id
    assert pl.read_parquet(tags).filter(label="Heat")["score"].unique().to_list() == [0.8]
    its_own = {"flow_runs": {"id": {"any_": [served.server.flow_runs(portal.home.name)[-2]["id"]]}}}
    wait_for(
        lambda: any(task["name"].startswith("publish") for task in served.server.post("/task_runs/filter", its_own))
    )


def test_a_run_whose_process_is_killed_is_recorded_and_notified(served):
    portal = served.portal
    wait_for(lambda: all(run["end_time"] for run in served.server.flow_runs(portal.home.name)))
    with portal.stalling(lambda: portal.start("trigger", "EJ/portal & co", "--wait", "--model", "doomed")) as waiting:
        (flow,) = [child for child in served.server.process.children() if "prefect.engine" in child.cmdline()]
        flow.kill()
        done = finish(waiting)
    assert done.returncode == 2
    assert "Crashed" in done.stderr
    wait_for(lambda: served.receiver.messages[-1]["title"] == "EJ/portal & co (doomed): error")
    assert "killed" in portal.latest.problems[0]


def test_a_request_for_a_run_waits_for_a_busy_database(served):
    (deployment,) = served.server.named("deployments", "ticking")
    path = served.portal.folder / f"prefect/label-audit/serve-{served.server.port}.db"
    with closing(sqlite3.connect(path, timeout=60, check_same_thread=False)) as database:
        database.execute("BEGIN IMMEDIATE")
        release = threading.Timer(1, database.rollback)
        release.start()
        try:
            assert served.server.post(f"/deployments/{deployment['id']}/create_flow_run", {"state": {"type": "FAILED"}})
        finally:
            release.join()


def test_trigger_gives_up_at_its_timeout(served):
    done = trigger(served, "--wait", "--timeout", 0)
    assert done.returncode == 2
    assert "no verdict within 0 s" in done.stderr


def test_trigger_suggests_the_nearest_name(served):
    for variables in ({}, {"PREFECT_API_URL": served.server.url}):
        done = served.portal.call("trigger", "tickling", **variables)
        assert done.returncode == 2
        assert 'Did you mean "ticking"?' in done.stderr


def test_run_uses_a_configured_server(served, portal):
    done = portal.call("run", portal.path, PREFECT_API_URL=served.server.url)
    assert done.returncode == 0
    assert done.stderr == f"Ran through the Prefect flow, on {served.server.url}.\n"


def test_the_flow_returns_or_raises_and_retries_only_what_is_transient(served, portal):
    done = portal.python(CALL_THE_FLOW, PREFECT_API_URL=served.server.url)
    assert json.loads(done.stdout) == [[["Heat"], 1], ["AuditError", 1], ["pass", 2]]


def test_serve_uses_a_configured_server_and_trigger_notices_when_it_has_stopped(served, portal, serve):
    api = {"PREFECT_API_URL": served.server.url}
    with serve(portal, **api) as second:
        assert second.process.children() == []
        assert portal.call("trigger", "portal", "--wait", **api).returncode == 0
    done = portal.call("trigger", "portal", **api)
    assert done.returncode == 2
    assert "nothing serves it" in done.stderr


def test_a_cron_tick_produces_a_report_and_later_ticks_repeat_it(served):
    def ticks():
        return [run for run in served.server.flow_runs("ticking") if run["state_name"] == "Completed"]

    first, second, *_ = wait_for(lambda: ticks()[1:] and ticks())
    assert first["auto_scheduled"]
    assert "Nothing has changed" in second["state"]["message"]
    assert served.ticking.verdicts == ["pass"]


def test_a_tick_leaves_the_tags_of_a_triggered_model_live(served):
    ticking = served.ticking
    ticking.configure(publish={"path": "tags.parquet"})
    ticking.audit()
    ticking.write_model("v2.parquet", misses=3)
    done = served.portal.call("trigger", "ticking", "--predictions", ticking.folder / "v2.parquet", "--wait")
    assert "Published 200 tags" in done.stdout
    (triggered,) = [run.id for run in ticking.runs if run.summary.model == "v2.parquet"]

    def ticks():
        runs = served.server.flow_runs("ticking")
        return {run["id"] for run in runs if run["auto_scheduled"] and run["state_name"] == "Completed"}

    before = ticks()
    wait_for(lambda: ticks() - before and ticking.runs[-1].summary.model is None)
    assert "may name an older model" in ticking.call("status", "portal.toml").stdout.replace("\n", " ")
    assert pl.read_parquet_metadata(ticking.folder / "tags.parquet")["label_audit_run"] == triggered


def test_a_retrained_model_with_shifted_scores_is_published_with_nobody_at_hand(served):
    portal = served.portal
    before = dict(portal.settings)
    portal.configure(decision={"cutoff": "auto"}, publish={"path": "auto.csv"})
    portal.file("shifted", pl.read_parquet(portal.folder / "good.parquet").with_columns(pl.exclude("id") / 10))
    try:
        done = trigger(served, "--predictions", "shifted.parquet", "--wait")
    finally:
        portal.settings = before
        portal.configure()
    assert (done.returncode, "Published 200 tags" in done.stdout) == (0, True)
    assert all(cutoff < 0.1 for cutoff in portal.latest.cutoffs.values())


def test_the_notification_url_reaches_neither_prefect_nor_the_log(served):
    served.receiver.status = 500
    done = trigger(served, "--predictions", "bad.parquet", "--wait")
    assert done.returncode == 1
    assert "was not delivered" in done.stdout
    stored = b"".join(file.read_bytes() for file in (served.portal.folder / "prefect").rglob("*.db*"))
    assert b"was not delivered" in stored
    assert SECRET.encode() not in stored
    assert SECRET not in served.server.log


def test_serve_lists_every_problem_before_it_starts_anything(portal, tmp_path):
    twin, broken = Portal(tmp_path / "twin"), Portal(tmp_path / "broken")
    twin.configure(notify={"urls": ["${UNSET_HOOK}"]})
    broken.configure(schedule={"cron": "every day"})
    done = portal.call("serve", portal.path, twin.path, broken.path)
    assert done.returncode == 2
    assert all(text in done.stderr for text in ("UNSET_HOOK", "bad cron", '2 configs are called "portal"'))


def test_serve_names_a_cron_that_prefect_refuses(portal, idle_api):
    portal.configure(schedule={"cron": "0 6 LW * *"})
    done = portal.call("serve", portal.path, PREFECT_API_URL=idle_api)
    assert done.returncode == 2
    assert 'does not accept the cron "0 6 LW * *"' in done.stderr


def test_serve_names_a_port_that_is_taken(portal):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        done = portal.call("serve", portal.path, "--port", taken.getsockname()[1])
    assert done.returncode == 2
    assert "Choose another with --port" in done.stderr


def test_trigger_fails_loudly_when_its_request_cannot_arrive(portal, idle_api):
    failures = {
        "Nothing is served": portal.call("trigger", "portal"),
        "does not answer": portal.call("trigger", "portal", PREFECT_API_URL=idle_api),
        "is empty": portal.call("trigger", "portal", "--predictions", ""),
        "holds credentials": portal.call("trigger", "portal", "--predictions", "s3://user:hunter2@bucket/p.parquet"),
    }
    for reason, done in failures.items():
        assert done.returncode == 2
        assert reason in done.stderr
