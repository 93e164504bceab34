"""`run` through the flow, with no server set up or with one that cannot be reached."""

import json
import signal

import psutil
import pytest
from werkzeug import Response

from tests.support.processes import finish
from tests.support.s3 import upload


@pytest.fixture(scope="module")
def prefect_home(tmp_path_factory):
    """Shared, so that its database is built once."""
    return {"PREFECT_HOME": str(tmp_path_factory.mktemp("prefect"))}


def test_runs_that_start_together_on_temporary_servers_give_the_in_process_report(portal, prefect_home):
    arguments = ["run", portal.path, "--predictions", "bad.parquet", "--json"]
    processes = [portal.start(*arguments, "--prefect", **prefect_home) for _ in range(2)]
    expected = json.loads(portal.call(*arguments).stdout)
    for done in [finish(process) for process in processes]:
        assert done.returncode == 1, done.stderr
        assert done.stderr.endswith("Ran through the Prefect flow, on a temporary server.\n")
        report = json.loads(done.stdout)
        report["run"] |= {key: expected["run"][key] for key in ("id", "started", "flow_run")}
        assert report == expected


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupted_flow_is_recorded_and_leaves_no_process(portal, prefect_home, stop):
    with portal.stalling(lambda: portal.start("run", portal.path, "--prefect", **prefect_home)) as process:
        (server,) = psutil.Process(process.pid).children()
        process.send_signal(stop)
    done = finish(process)
    assert (done.returncode, portal.verdicts) == (2, ["error"])
    assert "Traceback" not in done.stderr
    assert not server.is_running()


def test_the_flow_tries_again_to_read_its_config_and_to_begin(portal, prefect_home, s3, bucket):
    config = upload(portal.folder, bucket) / "portal.toml"
    # The command reads the config once by itself.
    outages = {"portal.toml": [None, 400], ".running/": [400]}

    def fail_each_once(asked):
        own = next((each for end, each in outages.items() if asked.key.endswith(end) and asked.method == "GET"), [])
        status = own.pop(0) if own else None
        return status and Response("<Error><Code>RequestTimeout</Code></Error>", status)  # which is not sent again

    s3.before = fail_each_once
    done = portal.call("run", config, "--prefect", **prefect_home)
    assert (done.returncode, any(outages.values())) == (0, False), done.stderr


def test_an_api_that_does_not_answer_is_an_error_unless_prefect_is_declined(portal, idle_api):
    done = portal.call("run", portal.path, PREFECT_API_URL=idle_api)
    assert done.returncode == 2
    assert f"{idle_api} does not answer" in done.stderr
    assert portal.call("run", portal.path, "--no-prefect", PREFECT_API_URL=idle_api).returncode == 0
    assert portal.verdicts == ["error", "pass"]


def test_a_home_that_prefect_cannot_write_is_named(portal):
    done = portal.call("run", portal.path, "--prefect", PREFECT_HOME=str(portal.path))
    assert done.returncode == 2
    assert "Set PREFECT_HOME" in done.stderr
