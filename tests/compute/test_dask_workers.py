"""A cluster gives the figures of one process."""

import logging
import os
import signal
import socket
import subprocess
import sys
import tempfile
from contextlib import contextmanager
from pathlib import Path

import polars as pl
import pytest
from distributed import Client, LocalCluster

from audit.commands import steps
from audit.common.errors import TransientError
from audit.compute.dask_workers import dask_workers
from tests.support.everything import SCORED, assert_same, everything
from tests.support.project import Project
from tests.support.reports import figures
from tests.support.tables import synthetic

NOBODY = 65534
SERVE_DASK = """
import sys
from distributed import LocalCluster

options = {"host": "127.0.0.1", "protocol": "tcp", "dashboard_address": "127.0.0.1:0", "local_directory": "."}
with LocalCluster(n_workers=1, processes=False, scheduler_port=int(sys.argv[1]), **options) as cluster:
    print(cluster.scheduler_address, flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    options = {"host": "127.0.0.1", "dashboard_address": None, "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"}}
    folder = str(tmp_path_factory.mktemp("dask"))
    with LocalCluster(
        n_workers=2, threads_per_worker=1, silence_logs=logging.ERROR, local_directory=folder, **options
    ) as running:
        yield running


@pytest.mark.parametrize(("layout", "is_weighted"), [("wide", False), ("list", True)])
def test_a_cluster_gives_the_figures_of_one_process(project, cluster, layout, is_weighted):
    found = project.measure(everything(project, layout, is_weighted, dask=cluster.scheduler_address))
    assert_same(found, project.measure(everything(project, layout, is_weighted)))


def test_a_worker_killed_in_mid_run_changes_nothing(project, cluster):
    with Client(cluster, set_as_default=False) as client:
        victims = [min(client.run(os.getpid).values())]

    def kill_while_counting(doing, done, _):
        if (doing, done) == ("Counting", 2):
            os.kill(victims.pop(), signal.SIGKILL)

    config = everything(project, dask=cluster.scheduler_address, shards=16)
    with project.measuring(config, kill_while_counting) as (run, loaded, measurement):
        found = steps.check(run, loaded, measurement), measurement.mistakes
        assert pl.read_parquet(measurement.decisions)["id"].is_unique().sum() == SCORED - 20
    assert victims == []
    assert_same(found, project.measure(everything(project)))


def test_a_problem_on_a_worker_is_the_same_clear_error(project, cluster):
    inputs = {"a": [0.9, float("nan")]}, {"a": [1, 0, 1]}
    assert project.refusal(*inputs, compute={"dask": cluster.scheduler_address}) == project.refusal(*inputs)


@pytest.mark.skipif(os.geteuid() != 0, reason="Only root can make the workers another user.")
def test_workers_under_another_account_share_the_scratch_folder(cluster):
    with tempfile.TemporaryDirectory() as folder, Client(cluster, set_as_default=False) as client:
        Path(folder).chmod(0o755)
        project = Project(Path(folder))
        config = everything(project, dask=cluster.scheduler_address)
        expected = project.measure(config)  # the other account may be unable to import anything further
        client.run(os.seteuid, NOBODY)
        try:
            assert_same(project.measure(config), expected)
            Path(folder).chmod(0o700)
            assert "Set [compute] scratch" in project.refusal(*synthetic(), compute=config.compute.model_dump())
        finally:
            client.run(os.seteuid, 0)


@contextmanager
def killable_cluster(folder, port=0):
    command = [sys.executable, "-c", SERVE_DASK, str(port)]
    with subprocess.Popen(command, cwd=folder, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process, process.stdout.readline().strip()
        finally:
            process.kill()


def test_a_lost_scheduler_is_worth_a_retry_which_connects_again(tmp_path, monkeypatch):
    monkeypatch.setattr("audit.compute.dask_workers._CONNECT_SECONDS", 3)
    with killable_cluster(tmp_path) as (first, address), dask_workers(address, tmp_path) as workers:
        with pytest.raises(TransientError, match=f"{address} was lost"):
            list(workers.map(signal.raise_signal, [signal.SIGKILL]))
        first.wait()
        with killable_cluster(tmp_path, address.rpartition(":")[2]):
            assert list(workers.map(abs, [-1, 2])) == [1, 2]


def test_a_cluster_that_does_not_answer_is_named(project, monkeypatch):
    monkeypatch.setattr("audit.compute.dask_workers._CONNECT_SECONDS", 0.2)
    with socket.create_server(("127.0.0.1", 0)) as closed:
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
    assert f"No Dask scheduler answers at {address}" in project.refusal(*synthetic(), compute={"dask": address})


def test_a_local_cluster_is_started_on_request(project):
    assert figures(project.report(*synthetic(), compute={"dask": "local"})) == figures(project.report(*synthetic()))
