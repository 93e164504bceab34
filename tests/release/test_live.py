"""What is live: keeping it, comparing with it, measuring it again and taking it back."""

import json

import numpy as np
import polars as pl
import pytest

from audit import AuditError
from audit.commands.live import read_status, restore
from audit.commands.review import review_run
from audit.config.loading import load_config
from audit.files.writing import replace_file
from tests.support.portal import ITEMS, Portal, remove
from tests.support.publishing import publish, said
from tests.support.rounds import hidden_corpus


@pytest.fixture
def live(portal):
    """Model v1 is live. v2.parquet and v3.parquet pass too, with other tags."""
    portal.table = portal.home.parent.parent / "tags.parquet"
    portal.configure(publish={"path": str(portal.table)})
    portal.write_model("v2.parquet", misses=3)
    portal.write_model("v3.parquet", misses=6)
    portal.audit(model="v1")
    return portal


def models(portal):
    return {each.label: each.model for each in read_status(portal.saved_config).live.labels}


def roll_back(portal, to=None):
    return restore(portal.saved_config, to, "a test", None).publication


def write_scores(portal, name, misses_of_floods=0, misses_of_heat=0, items=ITEMS):
    floods = [0.9 if n % 2 == 0 and n >= 2 * misses_of_floods else 0.1 for n in range(items)]
    heat = [0.8 if n % 2 and n >= 2 * misses_of_heat else 0.2 for n in range(items)]
    portal.file(name, {"Floods": floods, "Heat": heat})


def test_a_rollback_restores_the_very_bytes_without_any_input(live):
    first = live.table.read_bytes()
    live.audit("v2", model="v2")
    assert live.table.read_bytes() != first
    for name in ("good", "v2", "truth"):
        (live.folder / f"{name}.parquet").unlink()
    assert roll_back(live).restores == 1
    assert live.table.read_bytes() == first
    status = read_status(live.saved_config)
    assert (status.live.publication, status.live.intact, status.exit_code) == (3, True, 0)
    assert models(live) == {"Floods": "v1", "Heat": "v1"}


def test_a_rollback_passes_over_what_was_rejected_or_rolled_back(live):
    live.audit("v2", model="v2")
    live.audit("v3", model="v3")
    assert [roll_back(live).restores for _ in range(2)] == [2, 1]
    with pytest.raises(AuditError, match="No earlier publication is fit"):
        roll_back(live)
    review_run(live.runs[1].folder, "rejected", "a test", None)
    with pytest.raises(AuditError, match="rejected the tags of publication 2"):
        roll_back(live, to=2)
    assert roll_back(live, to=3).model == "v3"


def test_withdrawing_leaves_a_table_without_rows(live):
    schema = pl.read_parquet(live.table.read_bytes()).schema
    roll_back(live, to=0)
    empty = pl.read_parquet(live.table.read_bytes())
    assert (empty.schema, empty.height) == (schema, 0)
    live.audit(model="v1")
    assert read_status(live.saved_config).exit_code == 3


_KILLED_AT_A_RENAME = """
import itertools, os, sys
from audit.commands.live import restore
from audit.config.loading import load_config
rename, calls = os.replace, itertools.count(1)
os.replace = lambda *paths: os._exit(9) if next(calls) == int(sys.argv[2]) else rename(*paths)
restore(load_config(sys.argv[1]), 1, "a test", None)
"""


def test_a_rollback_that_is_killed_at_any_write_leaves_the_status_true(tmp_path):
    live = Portal(tmp_path)
    live.table = tmp_path / "tags.parquet"
    live.configure(publish={"path": "tags.parquet"})
    live.write_model("v2.parquet", misses=3)
    live.audit(model="v1")
    tables = {"v1": live.table.read_bytes()}
    live.audit("v2", model="v2")
    tables["v2"] = live.table.read_bytes()
    seen = []
    while seen[-2:] != ["v1", "v1"]:
        assert live.python(_KILLED_AT_A_RENAME, live.path, len(seen) + 1).returncode == 9
        seen.append(models(live)["Heat"])
        assert live.table.read_bytes() == tables[seen[-1]] and read_status(live.saved_config).live.intact
        if seen[-1] == "v1":
            roll_back(live, to=2)
    assert seen[0] == "v2"


def test_a_run_does_not_publish_tags_that_were_replaced_but_a_person_can(live):
    live.audit("v2", model="v2")
    live.audit(model="v1")
    assert models(live)["Heat"] == "v2"
    assert "may name an older model" in read_status(live.saved_config).next[0]
    assert publish(live.saved_config, None).publication
    assert models(live)["Heat"] == "v1"


def test_a_rescoring_of_the_live_model_is_published_and_is_no_fallback(live):
    live.audit("v2", model="v2")
    live.audit("v2", model="v2")
    status = read_status(live.saved_config)
    assert (status.live.publication, status.fallback.publication) == (3, 1)


def test_predictions_for_few_of_the_live_items_need_allow_fewer(live):
    first = live.table.read_bytes()
    write_scores(live, "few", items=ITEMS // 2)
    live.write_truth(ITEMS // 2)
    assert live.audit("few").report.verdict == "pass"
    assert "lack 50% of the items" in said(publish(live.saved_config, None))
    assert live.table.read_bytes() == first
    assert publish(live.saved_config, None, allows_fewer=True).publication.tags == ITEMS // 2


def test_a_label_that_fails_in_part_keeps_its_live_tags_and_its_baseline(live):
    live.configure(publish={"path": str(live.table), "partial": True}, baseline={})
    write_scores(live, "half", misses_of_floods=2, misses_of_heat=50)
    live.audit("half", model="v2")
    assert models(live) == {"Floods": "v2", "Heat": "v1"}
    assert pl.read_parquet(live.table.read_bytes()).filter(label="Heat").height == ITEMS // 2

    write_scores(live, "worse", misses_of_floods=2, misses_of_heat=14)
    report = live.audit("worse", model="v3").report
    assert report.comparison.publication == 2
    unmet = {(check.kind, check.label) for check in report.checks if check.status != "pass" and check.label}
    assert unmet == {("regression", "Heat")}


def test_only_the_last_tables_of_so_many_models_are_kept(live):
    live.configure(publish={"path": str(live.table), "keep": 1})
    live.audit("v2", model="v2")
    live.audit("v3", model="v3")
    with pytest.raises(AuditError, match="publication 1 is no longer kept"):
        roll_back(live, to=1)
    assert roll_back(live).model == "v2"


def test_a_copy_elsewhere_is_not_live(live):
    live.configure(publish={})
    live.audit("v2", model="v2")
    live.configure(publish={"path": str(live.table)})
    assert publish(live.saved_config, "copy.parquet").publication
    assert models(live)["Heat"] == "v1"


def test_every_run_measures_the_live_tags_again(live):
    floods = [n % 2 == 0 for n in range(ITEMS)]
    live.file("truth", {"Floods": floods, "Heat": [n % 4 == 1 for n in range(ITEMS)]})
    live.audit("bad")
    status = read_status(live.saved_config)
    assert [each.precision.value for each in status.live.labels] == [1, 0.5]
    assert ([alarm.kind for alarm in status.alarms], status.exit_code) == (["short"], 1)
    assert "These tags are live, and surely under" in live.store.history_page.read_bytes().decode()


def test_a_rejection_of_live_tags_shows_in_the_status_and_on_their_page(live):
    run = live.audit("v2", model="v2")
    review_run(run.folder, "rejected", "a test", None)
    status = read_status(live.saved_config)
    assert status.exit_code == 1
    assert status.next[0].startswith("Restore publication 1")
    assert "These tags are live, although a test rejected them" in run.page.read_bytes().decode()
    roll_back(live)
    assert "These tags are live" not in run.page.read_bytes().decode()


def test_a_table_that_was_changed_is_put_back_by_the_advice(live):
    first = live.table.read_bytes()
    live.table.unlink()
    assert "rollback CONFIG --to 1" in read_status(live.saved_config).next[0]
    roll_back(live, to=1)
    assert live.table.read_bytes() == first
    replace_file(live.table, first + b" ")
    assert not read_status(live.saved_config).live.intact


def test_other_predictions_are_named_after_their_file(tmp_path):
    portal = Portal(tmp_path)
    portal.configure(predictions={"path": "good.parquet", "model": "v3"})
    assert [portal.audit(file).report.run.model for file in ("good", "bad")] == ["v3", "bad.parquet"]


def test_status_and_rollback_on_the_command_line(tmp_path):
    portal = Portal(tmp_path)
    portal.configure(publish={"path": "tags.csv"})
    before = portal.call("status", "portal.toml", "--json")
    assert (before.returncode, json.loads(before.stdout)["live"]) == (3, None)
    portal.audit(model="v1")
    after = portal.call("status", "portal.toml", "--json")
    label = json.loads(after.stdout)["live"]["labels"][0]
    assert (after.returncode, label["model"], label["how"], label["tags"]) == (0, "v1", "passed", 100)
    assert "Withdrew all tags" in portal.call("rollback", "portal.toml", "--to", "0").stdout
    assert (tmp_path / "tags.csv").read_text() == "id,label,score,source\n"


@pytest.mark.parametrize(("name", "read"), [("tags.csv", pl.read_csv), ("tags.jsonl", pl.read_ndjson)])
def test_carried_tags_are_the_same_rows_in_any_format_and_name_the_items_they_lack(tmp_path, name, read):
    portal = Portal(tmp_path)
    portal.configure(publish={"path": name, "partial": True})
    portal.audit(model="v1")
    heat = read(tmp_path / name).filter(label="Heat")
    write_scores(portal, "half", misses_of_heat=50, items=ITEMS + 20)
    portal.write_truth(ITEMS + 20)
    portal.audit("half", model="v2")
    assert "They do not cover 20 newer items" in said(publish(portal.saved_config, None, partial=True))
    assert read(tmp_path / name).filter(label="Heat").equals(heat)


def test_a_rollback_needs_no_folder_of_a_run(live):
    first = live.table.read_bytes()
    live.audit("v2", model="v2")
    for run in live.runs:
        remove(run.folder)
    roll_back(live)
    assert live.table.read_bytes() == first


def waive_heat(portal, until="2999-01-01"):
    portal.configure(waivers=[{"label": "Heat", "until": until, "by": "Ann", "why": "Rare."}])


def test_a_run_does_not_bring_back_a_label_that_was_rolled_back(live):
    live.configure(publish=live.settings["publish"] | {"partial": True})
    live.audit("bad", model="v4")
    waive_heat(live)
    live.audit("bad", model="v4")
    assert models(live)["Heat"] == "v4"
    roll_back(live)
    live.audit("bad", model="v4")
    assert models(live) == {"Floods": "v4", "Heat": "v1"}


def test_another_cutoff_does_not_bring_back_an_older_model(live):
    def scores(low):
        return {"Floods": [0.1, 0.9, 0.1, 0.9][::-1] * (ITEMS // 4), "Heat": [0.2, 0.8] * (ITEMS // 2 - 2) + low}

    live.file("old", scores([0.2, 0.6, 0.2, 0.4]))
    live.audit("old", model="old")
    live.audit("v3", model="v3")
    live.configure(decision={"cutoffs": {"Heat": 0.7}})
    write_scores(live, "other", misses_of_floods=2, misses_of_heat=2)
    live.audit("other", model="other")
    assert live.audit("old", model="old").report.verdict == "pass"
    assert models(live)["Heat"] == "other"


def test_a_live_label_is_not_dropped_unasked(live):
    live.configure(labels=["Floods"])
    live.audit()
    assert "Heat" in models(live) and 'lacks the live tags\' "Heat"' in said(publish(live.saved_config))
    publish(live.saved_config, allows_fewer=True)
    assert list(models(live)) == ["Floods"]


def test_a_waiver_that_is_deleted_has_ended(live):
    waive_heat(live)
    live.audit("bad")
    assert read_status(live.saved_config).exit_code == 0
    live.configure(waivers=[])
    live.audit("bad")
    assert [alarm.kind for alarm in read_status(live.saved_config).alarms] == ["waiver"]


def test_a_moved_project_raises_no_alarm_and_publishes_its_earlier_runs(tmp_path):
    portal = Portal(tmp_path / "old")
    portal.configure(publish={"path": "tags.csv"})
    portal.write_model("v2.parquet", misses=3)
    portal.audit()
    portal.call("run", portal.path, "--predictions", "v2.parquet", "--no-publish")
    run = portal.runs[-1]
    folder = portal.folder.rename(tmp_path / "new")
    assert review_run(folder / "reports/portal" / run.id, "accepted", "Ann", None).status.alarms == []
    assert publish(load_config(folder / "portal.toml"), out=None).publication


def test_two_models_of_one_name_are_told_apart(live):
    live.configure(publish=live.settings["publish"] | {"partial": True})
    live.audit("bad", model="v1")
    assert models(live) == {"Floods": "v1", "Heat": "v1 (earlier)"}


def test_the_way_back_to_an_older_model_that_no_longer_passes(live):
    live.audit("v2", model="v2")
    live.audit("v3", model="v3")
    live.configure(baseline={}, minimums={"recall": 0.999})
    assert live.audit("v2", model="v2").report.verdict == "fail"
    assert "To go back to them, accept the run first." in read_status(live.saved_config).next[-1]


def test_a_rescued_label_is_the_baseline_of_the_next_model(tmp_path):
    portal = Portal(tmp_path)
    scores, truth = hidden_corpus(6_000, [0.2], np.random.default_rng(0), precision=0.7, recall=0.8)
    portal.file("good", scores)
    portal.file("truth", truth.sample(2_000, seed=0))
    portal.configure(publish={"path": "tags.parquet", "answers": "queue.csv"}, baseline={})
    portal.audit()
    publish(portal.saved_config, queue="queue.csv")
    queue = pl.read_csv(tmp_path / "queue.csv").drop("label_applies")
    queue.join(truth.select("id", label_applies="label 0"), on="id").write_csv(tmp_path / "queue.csv")
    assert publish(portal.saved_config).publication.triaged
    assert portal.call("run", portal.path, "--no-publish").returncode == 1
    status = read_status(portal.saved_config)
    assert "is of the live model" in status.waiting[0] and status.next == []

    portal.configure(minimums={"recall": 0.5})
    portal.file("timid", scores.with_columns(pl.col("label 0") * 0.7))
    report = portal.audit("timid").report
    assert report.comparison.publication == 1
    assert ("regression", "recall") in [(check.kind, check.metric) for check in report.checks if check.status == "fail"]
