import shlex
import shutil
from pathlib import Path

import polars as pl
import pytest

import audit
from audit.commands.demo.command import write_demo
from tests.support.portal import Portal
from tests.support.processes import COMMAND

CONFIGS = Path(__file__).parents[2] / "configs"


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    return write_demo(tmp_path_factory.mktemp("repository") / "label-audit-demo")


@pytest.fixture(scope="module")
def report(demo):
    return audit.run(demo.config)


def contents(folder):
    return {file.name: file.read_bytes() for file in folder.iterdir() if file.is_file()}


def test_the_averages_pass_while_a_label_fails(report):
    assert report.verdict == "fail"
    assert {check.status for check in report.checks if check.scope != "label"} == {"pass"}
    advice = {label.label: label.advice.kind for label in report.labels if label.status != "pass"}
    assert advice == {"Urban Flooding": "improve-model"}


def test_the_report_names_the_three_subjects_that_tempt_the_model(report):
    values = {pattern.value for label in report.labels for pattern in label.patterns}
    assert values == {"reservoir", "river", "sea level"}


def test_the_report_shows_every_part_and_warns_of_nothing(report):
    assert (report.items.scored, report.items.audited) == (52_000, 4_000)
    assert report.comparison and report.slices and report.costs and report.mistakes.confusions
    assert all(mistake.title and mistake.link.startswith("https://example.org/") for mistake in report.mistakes.shown)
    assert report.warnings == []


def test_the_history_leads_up_to_a_deployed_model_that_passed(demo):
    earlier = [audit.run(demo.config, predictions=run.predictions, model=run.model) for run in demo.earlier]
    assert [(report.run.model, report.verdict) for report in earlier] == [("v1", "fail"), ("v2", "pass")]


def test_it_is_the_same_every_time(demo, tmp_path):
    write_demo(tmp_path)
    assert contents(tmp_path).items() <= contents(demo.config.parent).items()  # which may have published tags too


def test_a_second_run_keeps_edits_and_restores_what_is_missing(tmp_path):
    write_demo(tmp_path).config.write_text("# mine")
    before = contents(tmp_path)
    (tmp_path / "truth.csv").unlink()
    write_demo(tmp_path)
    assert contents(tmp_path) == before


def test_it_leaves_a_users_files_alone(tmp_path):
    (tmp_path / "truth.csv").write_text("mine")
    with pytest.raises(audit.AuditError, match=r'already has "truth\.csv"'):
        write_demo(tmp_path)
    with pytest.raises(audit.AuditError, match="is a file"):
        write_demo(tmp_path / "truth.csv")
    assert contents(tmp_path) == {"truth.csv": b"mine"}


@pytest.mark.parametrize(("name", "verdict"), [("minimal", "pass"), ("per-label", "pass"), ("scheduled", "fail")])
def test_example_configs_run_as_they_are(demo, name, verdict):
    repository = demo.config.parents[1]
    shutil.copytree(CONFIGS, repository / "configs", dirs_exist_ok=True)
    assert audit.run(repository / "configs" / f"{name}.toml").verdict == verdict
    assert (repository / "reports" / name / "latest.html").exists()


def test_the_readmes_walk_ends_in_published_tags(tmp_path):
    write_demo(tmp_path / "label-audit-demo")
    walk = (CONFIGS.parent / "README.md").read_text().split("## From a fail to live tags")[1].split("```")[1]
    script = walk.removeprefix("sh").replace("label-audit ", f"{shlex.join(COMMAND)} ")
    done = Portal(tmp_path).call(script, command=["bash", "-c"])
    assert (done.returncode, "still needs 1,107 answers" in done.stderr) == (0, True)
    assert pl.read_parquet(tmp_path / "label-audit-demo/tags.parquet")["label"].n_unique() == 8
