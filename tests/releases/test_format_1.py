"""Release 0.1's runs, reviews, cut-offs and samples still serve."""

import json
import re
import shutil
from pathlib import Path

import polars as pl
import pytest

import audit
from audit.commands.sample import write_sample
from audit.config.loading import load_config
from audit.sampling.design import Design
from audit.store.run_store import RunStore
from tests.support.portal import rebuild_history
from tests.support.reports import assert_holds, codes


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format-1"), tmp_path / "audit")


@pytest.fixture
def runs(folder):
    """Oldest first: an accepted pass, an error, and the runs of tuned.toml and sampled.toml."""
    return RunStore.at(folder / "reports/portal").runs()[::-1]


def drop_recommended_cutoff(label):
    """It adds a row to the trade-off, and a point to the curve."""
    if label["trade_off"] and label["trade_off"][-1]["choice"] == "recommended":
        curve = label["curve"]
        at = curve["cutoff"].index(label["trade_off"].pop()["cutoff"])
        curve["today"] -= at < curve["today"]
        for values in filter(lambda each: isinstance(each, list), curve.values()):
            del values[at]


def test_every_run_is_found(runs):
    assert [(run.report.verdict, len(run.reviews)) for run in runs] == [("pass", 2), ("error", 0), *[("fail", 0)] * 2]


def test_a_summary_is_read_without_its_report_and_a_lost_one_is_made_again(folder, runs):
    stored = [json.loads((run.folder / "summary.json").read_bytes()) for run in runs]
    (runs[0].folder / "report.json").unlink()
    assert runs[0].summary.decisions == stored[0]["decisions"]
    for run, summary in zip(runs[1:], stored[1:], strict=True):
        (run.folder / "summary.json").unlink()
        assert_holds(run.summary.model_dump(mode="json"), summary | {"decisions": summary["decisions"] and {}})


@pytest.mark.parametrize(("config", "position"), [("tuned.toml", 2), ("sampled.toml", 3)])
def test_cutoffs_corrections_samples_and_decisions_give_the_stored_figures(folder, runs, config, position):
    stored = json.loads((runs[position].folder / "report.json").read_bytes())
    report = audit.run(folder / config)
    found = report.model_dump(mode="json")
    for label in stored["labels"]:
        del label["advice"]  # which is wording
        del label["cross_fitted"]  # which was that of the goal's cut-off, not of the one in use, and has been corrected
    for label in found["labels"]:
        drop_recommended_cutoff(label)
    if stored["items"]["represented"]:  # the lower limit of weighted precision was too high, and has been corrected
        for figures in [*stored["labels"], *(label for each in stored["slices"] for label in each["labels"])]:
            del figures["precision"]["low"]
    for key in ("verdict", "items", "labels", "micro", "macro", "slices", "comparison", "corrections", "costs"):
        assert_holds(found[key], stored[key], key)
    assert ("tuned-on-this-truth" in codes(report)) == (config == "tuned.toml")


def test_the_same_config_and_truth_are_no_change_in_the_history(folder, runs):
    audit.run(folder / "sampled.toml")
    newest = RunStore.at(folder / "reports/portal").runs()[0].summary
    assert (newest.config, newest.truth) == (runs[-1].summary.config, runs[-1].summary.truth)


def test_the_history_lists_every_run_and_review(folder, runs):
    page = rebuild_history(RunStore.at(folder / "reports/portal")).read_text(encoding="utf-8")
    assert re.findall(r'href="(.*?)/report.html"', page) == [run.id for run in reversed(runs)]
    assert all(text in page for text in ("Archive team", "Portal team", "Checked again."))
    assert "Damaged" not in page


def test_a_sample_is_extended_as_if_it_had_been_drawn_today(folder):
    config = load_config(folder / "plain.toml")
    write_sample(config, 120, folder / "more.csv", None, folder / "sheet.csv")
    write_sample(config, 120, folder / "fresh.csv", 7, None)
    before, after = (pl.read_csv(folder / name, infer_schema=False) for name in ("sheet.csv", "more.csv"))
    assert after.head(100).drop("sample_weight").equals(before.drop("sample_weight"))
    extended, fresh = (Design.read(folder / f"{name}.design.parquet") for name in ("more", "fresh"))
    assert (extended.seed, extended.items["chosen"].sum()) == (7, 120)
    assert extended.items["chosen"].equals(fresh.items["chosen"])
