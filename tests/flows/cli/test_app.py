import json
import os
import shlex
import subprocess
import sys

import jsonschema
import pytest

from audit.curation.desk import Desk
from audit.curation.overview import overview_of
from flows.cli import console
from tests.support.portal import Portal
from tests.support.processes import COMMAND

LIST_IMPORTS = """
import atexit, sys
from flows.cli import main

atexit.register(lambda: print(*sys.modules, file=sys.stderr))
main()
"""


@pytest.fixture
def configs(tmp_path):
    """One for each exit code."""
    portals = {code: Portal(tmp_path / str(code), name=f"exit-{code}") for code in range(4)}
    portals[1].configure(predictions={"path": "bad.parquet"})
    portals[2].configure(minimums={"precison": 0.9})
    portals[3].configure(minimums={})
    return {code: portal.path for code, portal in portals.items()}


@pytest.mark.parametrize(("codes", "gravest"), [((0,), 0), ((0, 3), 3), ((3, 1, 0), 1), ((2, 1, 3, 0), 2)])
def test_every_config_is_tried_and_the_gravest_code_wins(portal, configs, codes, gravest):
    done = portal.call("run", *(configs[code] for code in codes), "--json")
    verdicts = ["pass", "fail", "error", "inconclusive"]
    assert done.returncode == gravest
    assert [json.loads(line)["verdict"] for line in done.stdout.splitlines()] == [verdicts[code] for code in codes]


def test_a_run_prints_its_verdict_its_report_and_its_route(portal):
    done = portal.call("run", portal.path, "--predictions", "bad.parquet")
    assert f"FAIL {portal.latest.summary}" in done.stdout
    assert f"Report: {portal.runs[0].folder / 'report.html'}" in done.stdout
    assert done.stderr == "Ran in this process, without Prefect.\n"


def test_paths_on_the_command_line_are_relative_to_the_working_directory(portal, configs):
    flags = ["--predictions", "bad.parquet", "--truth", "truth.parquet", "--baseline", "good.parquet"]
    report = json.loads(portal.call("run", configs[0], *flags, "--reports", "out", "--model", "v2", "--json").stdout)
    assert {file["path"] for file in report["run"]["inputs"]} == {str(portal.folder / name) for name in flags[1::2]}
    assert (report["run"]["model"], report["comparison"]["broken"]) == ("v2", 50)
    assert json.loads((portal.folder / "out/exit-0/latest.json").read_text(encoding="utf-8")) == report


def test_an_error_lists_every_problem_whole_and_has_a_traceback_only_with_debug(portal):
    portal.configure(minimums={"precison": 0.9, "recall": 85})
    done = portal.call("run", portal.path, COLUMNS="20")
    heading, *problems = done.stderr.splitlines()
    assert (done.returncode, done.stdout, heading, len(problems)) == (2, "", "Cannot audit portal: 2 problems", 2)
    assert "Traceback" in portal.call("run", portal.path, "--debug").stderr
    assert "Traceback" in portal.call("--debug", "tune", portal.path).stderr


def test_reports_fit_the_schema(portal):
    schema = json.loads(portal.call("schema").stdout)
    for predictions in ("bad.parquet", "absent.parquet"):
        jsonschema.validate(
            json.loads(portal.call("run", portal.path, "--predictions", predictions, "--json").stdout), schema
        )


def test_tune_writes_cutoffs_that_a_run_reads(portal):
    done = portal.call("tune", portal.path, "--goal", "f1", "--write", "cutoffs.toml", "--json")
    portal.configure(decision={"cutoffs": "cutoffs.toml"})
    proposed = {label["label"]: label["cutoff"] for label in json.loads(done.stdout)["labels"]}
    assert {label.label: label.cutoff for label in portal.audit().report.labels} == proposed


def test_init_and_sample_write_their_files(portal):
    assert portal.call("init", "good.parquet", "truth.parquet").returncode == 0
    assert portal.call("init", "good.parquet", "truth.parquet").returncode == 2
    assert portal.call("sample", "audit.toml", "--size", 60, "--out", "sheet.csv", "--seed", 1).returncode == 0
    assert len((portal.folder / "sheet.csv").read_text(encoding="utf-8").splitlines()) == 61


def test_the_demo_has_a_history_and_work_for_curators_and_exits_0_although_its_model_fails(portal):
    done = portal.call("demo", "--no-prefect")
    home = portal.folder / "label-audit-demo/reports/synthetic-portal"
    assert (done.returncode, json.loads((home / "latest.json").read_text(encoding="utf-8"))["verdict"]) == (0, "fail")
    assert len(list(home.glob("*/report.json"))) > 1
    _, command, *configs = shlex.split(done.stdout.splitlines()[-1])
    steps = [overview_of(Desk(str(portal.folder / config)), "Ann").step for config in configs]
    assert (command, steps) == ("ui", ["queue", "round"])


def test_commands_import_only_what_they_need(portal):
    assert not {"polars", "pydantic"} & set(portal.python(LIST_IMPORTS, "--help").stderr.split())
    imported = set(portal.python(LIST_IMPORTS, "run", portal.path).stderr.split())
    assert "polars" in imported
    assert not {"prefect", "apprise", "httpx", "pandas", "rich.progress"} & imported


def test_a_terminal_that_lacks_a_character_changes_no_verdict(tmp_path):
    portal = Portal(tmp_path, labels=("洪水", "Heat"))
    assert portal.call("run", portal.path, PYTHONIOENCODING="ascii").returncode == 0
    assert "洪水" in portal.call("run", portal.path, "--json", PYTHONIOENCODING="ascii").stdout


def test_a_reader_that_has_left_changes_no_verdict(portal, configs):
    reader, writer = os.pipe()
    os.close(reader)
    command = [*COMMAND, "run", configs[0], configs[3]]
    done = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE, env=portal.environment())
    os.close(writer)
    assert done.returncode == 3, done.stderr


@pytest.mark.parametrize(("terminal", "quiet", "shown"), [(True, 0, True), (True, 3600, False), (False, 0, False)])
def test_progress_shows_for_long_work_on_a_terminal(capsys, monkeypatch, terminal, quiet, shown):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    with console.progress_bar(quiet) as progress:
        if progress:
            progress("Reading [bold]", 1, 3)
    out, err = capsys.readouterr()
    assert (out, "Reading [bold]" in err) == ("", shown)
