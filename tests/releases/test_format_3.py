"""Release 0.3's ledger, log, kept publications, tag sets, status and rounds still serve."""

import json
import shutil
from pathlib import Path

import pytest

import audit
from audit.answers.ledger import Ledger
from audit.commands.handoff import prepare_handoff
from audit.commands.live import read_status, restore
from audit.commands.rounds import RoundRequest, plan_round
from audit.config.loading import load_config
from audit.store.run_store import RunStore
from tests.support.reports import assert_holds, counts_by_label


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format-3"), tmp_path / "audit")


@pytest.fixture
def config(folder):
    return load_config(folder / "rounds.toml")


def test_every_key_of_the_log_the_ledger_and_the_status_is_read(folder, config):
    store = RunStore.of(config)
    records = {
        store.home / "log.jsonl": store.log().events,
        store.home / "status.json": [store.saved_status()],
        folder / "answers.ledger/000001.ledger.jsonl": Ledger.of(config).answers,
    }
    for file, read in records.items():
        stored = [json.loads(line) for line in file.read_bytes().splitlines()]
        assert_holds([each.model_dump(mode="json") for each in read], stored)


def test_the_sheets_and_the_ledger_give_the_stored_figures_and_patterns(folder, config):
    stored = RunStore.of(config).runs()[0].report
    report = audit.run(folder / "rounds.toml", predictions=folder / "v3.csv")
    assert (counts_by_label(report), report.cutoffs) == (counts_by_label(stored), stored.cutoffs)
    assert prepare_handoff(config, stored.run.id).labels[0].patterns[0].value == "reservoir"


def test_the_live_tags_are_known_and_an_earlier_table_can_be_restored(folder, config):
    live = read_status(config).live
    assert live.intact
    assert {label.label: label.model for label in live.labels}.items() >= {"Floods": "v1", "Heat": "v3.csv"}.items()
    restore(config, 1, None, None)
    first = min(folder.glob("reports/portal/publications/*/table.csv"))
    assert (folder / "tags.csv").read_bytes() == first.read_bytes()


def test_rejected_tags_are_still_recognised(folder):
    assert audit.run(folder / "rounds.toml", predictions=folder / "v2.csv").has_warning("rejected-before")


def test_the_rounds_go_on_with_every_answer(config):
    planned = plan_round(config, RoundRequest(is_preview=True)).summary
    assert (planned.size, planned.added) == (1000, 0)
