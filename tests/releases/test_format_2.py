"""Release 0.2's corpus records, publications, catalog, disputes, curators' sheets and queue still serve."""

import json
import shutil
from pathlib import Path

import polars as pl
import pytest

import audit
from audit.commands.live import read_status, restore
from audit.commands.review import review_run
from audit.commands.rounds import RoundRequest, plan_round
from audit.commands.sample import write_sample
from audit.config.loading import load_config
from audit.store.run_store import RunStore
from tests.support.publishing import publish
from tests.support.reports import assert_holds, counts_by_label
from tests.support.s3 import upload


@pytest.fixture
def folder(tmp_path):
    return shutil.copytree(Path(__file__).with_name("format-2"), tmp_path / "audit")


def only_run(folder, name):
    (run,) = RunStore.at(folder / "reports" / name).runs()
    return run


def test_the_run_and_its_queue_give_the_published_tags_again(folder):
    result = publish(load_config(folder / "live.toml"), "again.csv")
    assert result.publication.triaged == ["Heat"]
    assert result.publication.sha256 == only_run(folder, "portal").publications[0].sha256


def test_a_lost_summary_is_made_again_and_the_same_config_and_truth_are_no_change(folder):
    file = only_run(folder, "team").folder / "summary.json"
    stored = json.loads(file.read_bytes())
    file.unlink()
    del stored["tags"]  # a digest of what the report holds too
    assert_holds(only_run(folder, "team").summary.model_dump(mode="json"), stored)
    audit.run(folder / "team.toml")
    newest = RunStore.at(folder / "reports/team").runs()[0].summary
    assert (newest.config, newest.truth) == (stored["config"], stored["truth"])


def test_the_record_of_the_corpus_shows_its_growth(folder):
    stored = only_run(folder, "portal")
    scores = pl.read_csv(folder / "v1.csv")
    grown = pl.concat([scores, scores.head(300).with_columns(id="new-" + pl.col("id"))])
    report = audit.run(folder / "live.toml", predictions=grown)
    assert (report.coverage.new_items, report.coverage.remembered_by) == (300, stored.id)
    assert report.comparison.baseline == stored.id


def test_the_catalog_is_read_in_place_of_the_runs_small_files(folder, bucket, s3):
    home = upload(folder / "reports", bucket / "reports") / "portal"
    s3.log.clear()
    (entry,) = [run.history_entry() for run in RunStore.at(home).runs()]
    assert (entry.reviews[0].by, entry.publications[0].tags) == ("Portal team", 552)
    assert not [asked for asked in s3.log if asked.key.endswith("s.jsonl")]


def test_the_curators_sheets_give_the_stored_figures_and_can_be_extended(folder):
    stored = only_run(folder, "team").report
    report = audit.run(folder / "team.toml")
    assert (counts_by_label(report), report.curation) == (counts_by_label(stored), stored.curation)
    write_sample(load_config(folder / "team.toml"), 150, folder / "sample", None, folder / "sample")
    assert counts_by_label(audit.run(folder / "team.toml")) == counts_by_label(stored)


def test_the_stored_disputes_are_settled_by_answering_them(folder):
    disputes = pl.read_csv(only_run(folder, "team").disputes).with_columns(label_applies=pl.lit("yes"))
    disputes.write_csv(folder / "settled.csv")
    config = folder / "team.toml"
    config.write_text(config.read_text().replace('"sample"', '"sample"\ncorrections = "settled.csv"'))
    assert (disputes.height, audit.run(config).curation.disputes) == (2, 0)


@pytest.mark.parametrize("has_decisions", [True, False])
def test_its_rejection_binds_the_same_tags_under_todays_config(folder, has_decisions):
    stored = only_run(folder, "portal")
    with (stored.folder / "reviews.jsonl").open("a") as reviews:
        reviews.write('{"format":1,"decision":"rejected","by":"Second team","at":"2026-12-30T05:00:00Z"}\n')
    scores = pl.read_csv(folder / "v1.csv")
    if has_decisions:
        scores.reverse().write_csv(folder / "v1.csv")
    else:
        shutil.rmtree(stored.decisions)
    audit.run(folder / "live.toml")
    config = load_config(folder / "live.toml")
    assert publish(config, "again.csv").permission.rejection.by == "Second team"
    review_run(RunStore.of(config).runs()[0].folder, "accepted", "Third team", None)
    assert publish(config, "again.csv").publication


def test_a_table_that_it_published_is_known_as_that_audits(folder):
    file = only_run(folder, "portal").folder / "publications.jsonl"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"path": str(folder / "tags.csv")}))
    audit.run(folder / "team.toml")
    config = load_config(folder / "team.toml")
    review_run(RunStore.of(config).runs()[0].folder, "accepted", "Portal team", None)
    with pytest.raises(audit.AuditError, match='another audit, "portal"'):
        publish(config, "tags.csv")
    assert publish(load_config(folder / "live.toml"), "tags.csv").publication


def test_a_table_that_it_published_is_live_and_is_kept_before_it_is_replaced(folder):
    table, file = folder / "tags.csv", only_run(folder, "portal").folder / "publications.jsonl"
    file.write_text(json.dumps(json.loads(file.read_text()) | {"path": str(table)}))
    config, published = load_config(folder / "live.toml"), table.read_bytes()
    live = read_status(config).live
    assert (live.publication, live.intact, live.labels[1].how) == (1, True, "rescued")
    restore(config, 0, None, None)
    assert table.read_bytes() != published
    restore(config, 1, None, None)
    assert table.read_bytes() == published


def test_rounds_go_on_from_its_sample_and_keep_every_answer(folder):
    config = load_config(folder / "team.toml")
    before = audit.run(folder / "team.toml")
    sheets = {path: path.read_bytes() for path in (folder / "sample").glob("*.csv")}
    planned = plan_round(config, RoundRequest())
    assert planned.summary.size - planned.summary.added == before.items.reviewed and planned.summary.added
    assert {path.name for path in planned.written.shares} == {"Curator A-round-2.csv", "Curator B-round-2.csv"}
    assert all(path.read_bytes() == content for path, content in sheets.items())
    assert counts_by_label(audit.run(folder / "team.toml")) == counts_by_label(before)
