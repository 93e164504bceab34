import shlex
import shutil
from pathlib import Path

import yaml

from tests.support.portal import Portal
from tests.support.processes import COMMAND

WORKFLOW = Path(__file__).parents[3] / "configs/pull-request.yml"


def test_the_example_workflow_shows_a_loss_against_main_and_publishes_nothing(portal):
    portal.path = portal.folder / "audit.toml"
    portal.configure(minimums={"recall": 0.4}, publish={"path": "tags.csv", "partial": True})
    shutil.copytree(portal.folder, portal.folder / "deployed")
    portal.configure(predictions={"path": "bad.parquet"})
    summary = portal.file("summary.md", "An earlier step.\n")
    (script,) = [
        step["run"] for step in yaml.safe_load(WORKFLOW.read_text())["jobs"]["audit"]["steps"] if "run" in step
    ]
    script = script.replace("label-audit", shlex.join(COMMAND), 1)
    done = portal.call(script, command=["bash", "-c"], GITHUB_SHA="abc123", GITHUB_STEP_SUMMARY=str(summary))
    text = summary.read_text()
    assert (done.returncode, (portal.folder / "tags.csv").exists()) == (1, False)
    assert text.startswith("An earlier step.\n\n# Fail\n")
    assert "Blocking labels: Heat" in text
    assert "| Heat | 100.0% → 100.0% | 100.0% → 50.0% | 100.0% → 66.7% | recall and F1 |" in text


def test_several_audits_end_with_a_line_for_each_and_a_repeated_option_is_pointed_out(portal):
    other = Portal(portal.folder / "other", name="strict")
    other.configure(minimums={"recall": 0.99})
    portal.write_model("fair.parquet", misses=5)
    done = portal.call("run", other.path, portal.path, "--predictions", "bad.parquet", "--predictions", "fair.parquet")
    assert [line.split()[:2] for line in done.stdout.splitlines()[-3:-1]] == [["strict:", "FAIL"], ["portal:", "PASS"]]
    assert done.stdout.endswith("Overall, for 2 audits: FAIL\n")
    assert "label-audit compare" in done.stderr
