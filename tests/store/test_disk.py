"""What only a disk can do to a run."""

import itertools
import signal

import pytest

from tests.support.portal import Portal, assert_whole, leftovers
from tests.support.processes import finish

KILL_AT_A_RENAME = """
import os, signal, sys
from flows.cli import main

left = int(sys.argv.pop(1))

def count_down(event, arguments):
    global left
    if event == "os.rename" and "reports" in os.fspath(arguments[1]) and (left := left - 1) < 0:
        os.kill(os.getpid(), signal.SIGKILL)

sys.addaudithook(count_down)
main()
"""
WITH_A_SMALL_DISK = """
import resource, sys
from flows.cli import main

sys.dont_write_bytecode = True
resource.setrlimit(resource.RLIMIT_FSIZE, (int(sys.argv.pop(1)),) * 2)
main()
"""


@pytest.fixture
def portal(tmp_path):
    return Portal(tmp_path)


def test_a_kill_at_any_step_of_storing_breaks_nothing_and_is_recorded(portal):
    portal.audit("bad")  # whose tag set the later ones share
    for step in itertools.count():
        done = portal.python(KILL_AT_A_RENAME, step, "run", portal.path, "--predictions", "bad.parquet")
        assert_whole(portal)
        if done.returncode != -signal.SIGKILL:
            break
        assert portal.audit().report == portal.latest
        assert leftovers(portal) == []
    assert done.returncode == 1
    assert portal.verdicts == ["fail", "error", "pass", *["fail", "pass"] * (step - 1), "fail"]
    assert "killed" in portal.runs[1].report.problems[0]


@pytest.mark.parametrize(("room", "verdicts"), [(100, ["pass"]), (24_000, ["pass", "error"])])
def test_a_full_disk_is_an_error_that_breaks_nothing(portal, room, verdicts):
    portal.audit()
    done = portal.python(WITH_A_SMALL_DISK, room, "run", portal.path, "--predictions", "bad.parquet")
    assert done.returncode == 2
    assert "disk is full" in done.stderr
    assert "Traceback" not in done.stderr
    assert portal.verdicts == verdicts
    assert portal.latest.verdict == verdicts[-1]
    assert_whole(portal)
    assert leftovers(portal) == []


def test_a_run_in_progress_is_not_taken_for_killed(portal):
    with portal.stalling(lambda: portal.start("run", portal.path)) as process:
        portal.audit()
        assert portal.verdicts == ["pass"]
    assert finish(process).returncode == 0
    assert portal.verdicts == ["pass", "pass"]
