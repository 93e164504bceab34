"""Prefect's own ways to deploy the flow, on a real server with a process worker."""

import json
import shutil
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path
from types import SimpleNamespace

import psutil
import pytest

from tests.support.portal import Portal
from tests.support.prefect_api import EMIT_EVENT, PrefectApi, free_port
from tests.support.processes import finish, wait_for
from tests.support.s3 import upload

REPOSITORY = Path(__file__).parents[2]
PREFECT = [sys.executable, "-P", "-m", "prefect", "--no-prompt"]

DEPLOY_FROM_SOURCE = """
import sys
from prefect import flow

source, config = sys.argv[1:]
flow.from_source(source, "flows/audit.py:audit_flow").deploy("portal", "label-audit", parameters={"config": config})
"""

SERVE_THE_FLOW = """
from flows.audit import audit_flow

audit_flow.serve("own", parameters={"config": "portal.toml"})
"""


@contextmanager
def running(portal, *command, **variables):
    with (portal.folder / "processes.log").open("a") as log:
        environment = portal.environment(**variables)
        process = psutil.Popen(command, cwd=portal.folder, env=environment, stdout=log, stderr=subprocess.STDOUT)
    try:
        yield process
    finally:
        for each in [process, *process.children(recursive=True)]:
            each.kill()
        process.wait()


@pytest.fixture(scope="module")
def pool(tmp_path_factory, s3_server):
    """A checkout that was deployed as configs/prefect.yaml says, and a worker that starts in an empty folder."""
    root = tmp_path_factory.mktemp("pool")
    checkout, machine = Portal(root / "checkout"), Portal(root / "machine")
    shutil.copytree(REPOSITORY / "flows", checkout.folder / "flows")
    scheduled = Portal(checkout.folder / "configs", name="scheduled")
    scheduled.path.rename(scheduled.folder / "scheduled.toml")
    shutil.copy(REPOSITORY / "configs/prefect.yaml", scheduled.folder)
    api = PrefectApi(f"http://127.0.0.1:{(port := free_port())}/api")
    variables = {"PREFECT_API_URL": api.url}
    hasty = {"PREFECT_WORKER_QUERY_SECONDS": "1", "PREFECT_FLOWS_DEFAULT_RETRIES": "2"}
    server = [sys.executable, "-m", "flows.serving.prefect_cli", "server", "start", "--analytics-off", "--no-ui"]
    with running(machine, *server, "--host", "127.0.0.1", "--port", str(port)):
        for name in ("label-audit", "idle"):
            api.create("/work_pools/", {"name": name, "type": "process"})
        worker = [*PREFECT, "worker", "start", "--pool", "label-audit"]
        with running(machine, *worker, **variables, **hasty, **s3_server.variables):
            arguments = ["deploy", "--prefect-file", "configs/prefect.yaml", "--all"]
            done = checkout.call(*arguments, command=PREFECT, **variables)
            assert done.returncode == 0, done.stdout + done.stderr
            yield SimpleNamespace(api=api, variables=variables, checkout=checkout, scheduled=scheduled)


def test_the_shipped_file_has_a_schedule_and_audits_once_after_retraining(pool):
    (deployment,) = pool.api.named("deployments", "scheduled")
    assert [each["schedule"]["cron"] for each in deployment["schedules"]] == ["0 6 * * MON"]
    payload = json.dumps({"predictions": "configs/bad.parquet", "model": "v2"})
    pool.checkout.python(EMIT_EVENT, "label-audit.scheduled", payload, **pool.variables)

    def ended():
        return [run for run in pool.api.flow_runs("scheduled") if run["end_time"] and not run["auto_scheduled"]]

    (flow_run,) = wait_for(ended)
    assert (flow_run["state_name"], flow_run["run_count"]) == ("GateFailed", 1), flow_run["state"]["message"]
    assert [run.report.verdict for run in pool.scheduled.runs if run.report.run.model == "v2"] == ["fail"]


def test_a_flow_deployed_from_its_file_audits_with_everything_in_a_bucket(pool, portal, bucket):
    config = upload(portal.folder, bucket) / "portal.toml"
    done = portal.python(DEPLOY_FROM_SOURCE, pool.checkout.folder, config, **pool.variables)
    assert done.returncode == 0, done.stderr
    done = portal.call("trigger", "portal", "--wait", **pool.variables)
    assert done.returncode == 0, done.stderr
    assert f"Report: {bucket}/reports/portal/" in done.stdout
    assert json.loads((bucket / "reports/portal/latest.json").read_bytes())["verdict"] == "pass"


def test_the_command_line_deploys_the_flow_from_its_file(pool):
    arguments = ["deploy", "flows/audit.py:audit_flow", "--name", "by-hand", "--pool", "idle"]
    done = pool.checkout.call(*arguments, command=PREFECT, **pool.variables)
    assert done.returncode == 0, done.stdout + done.stderr
    (deployment,) = pool.api.named("deployments", "by-hand")
    assert deployment["parameter_openapi_schema"]["required"] == ["config"]


def test_the_flow_can_serve_itself(pool, portal):
    with running(portal, sys.executable, "-c", SERVE_THE_FLOW, PREFECT_RUNNER_POLL_FREQUENCY="1", **pool.variables):
        wait_for(lambda: pool.api.named("deployments", "own"))
        done = portal.call("trigger", "own", "--wait", **pool.variables)
    assert (done.returncode, portal.verdicts) == (0, ["pass"]), done.stderr


@pytest.mark.parametrize("state", ["Completed", "Skipped"])
def test_a_run_that_was_ended_by_hand_is_no_pass(pool, portal, state):
    flow = pool.api.create("/flows/", {"name": "label-audit"})
    pool.api.create("/deployments/", {"name": state, "flow_id": flow["id"], "work_pool_name": "idle"})
    waiting = portal.start("trigger", state, "--wait", **pool.variables)
    (run,) = wait_for(lambda: pool.api.named("flow_runs", state))
    pool.api.post(f"/flow_runs/{run['id']}/set_state", {"state": {"type": "COMPLETED", "name": state}, "force": True})
    done = finish(waiting)
    assert done.returncode == 2
    assert f"ended as {state}, without a verdict" in done.stderr
