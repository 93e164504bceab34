import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime

import polars as pl
import pytest

import audit
from audit import AuditError
from audit.answers.ledger import Answer, Ledger
from audit.answers.place import ledger_folder
from audit.commands.export import export_answers
from audit.commands.run import run_audit
from audit.commands.sample import write_sample
from audit.config.loading import load_config
from audit.sampling.team import Team
from tests.support.portal import Portal
from tests.support.publishing import publish
from tests.support.reports import codes


def answer(item, purpose="correction", curator="Ann", **applies):
    return Answer(purpose=purpose, item=item, curator=curator, at=datetime.now(UTC), applies=applies, on_file={})


def give(portal, *answers):
    for each in answers:
        Ledger.of(portal.saved_config).append(lambda each=each: each)


@pytest.mark.parametrize(
    ("truth", "ledger"),
    [
        ("in/truth.csv.gz", "in/truth.ledger"),
        ("in/sample/", "in/sample.ledger"),
        ("in/sample/*.csv", "in/sample.ledger"),
        ("in/sample/**/part.csv", "in/sample.ledger"),
        ("in/truth-*.csv", "in/truth.ledger"),
    ],
)
def test_it_lies_beside_the_truth_and_is_named_after_it(tmp_path, truth, ledger):
    assert ledger_folder(load_config({"truth": {"path": f"{tmp_path}/{truth}"}})) == tmp_path / ledger


@pytest.mark.parametrize("place", ["tmp_path", "bucket"])
def test_writers_at_once_lose_nothing_across_its_files(request, monkeypatch, place):
    monkeypatch.setattr("audit.answers.ledger._PART_BYTES", 500)
    folder = request.getfixturevalue(place) / "ledger"

    def write(name):
        ledger = Ledger(folder)
        for number in range(6):
            ledger.append(lambda number=number: answer(str(number), curator=name, Heat="yes"))

    with ThreadPoolExecutor() as pool:
        list(pool.map(write, "abc"))
    (ledger := Ledger(folder)).refresh()
    assert sorted(each.curator + each.item for each in ledger.answers) == [n + str(i) for n in "abc" for i in range(6)]
    (folder / "000002.ledger.jsonl").unlink()
    with pytest.raises(AuditError, match="are missing"):
        Ledger(folder).refresh()


@pytest.mark.parametrize("purpose", ["correction", "queue"])
def test_an_audit_stops_once_answers_that_it_read_are_gone(portal, purpose):
    give(portal, answer("item-1", purpose, Heat="no"))
    portal.audit()
    shutil.rmtree(portal.folder / "truth.ledger")
    for _ in range(2):
        with pytest.raises(AuditError, match=r"read 1 answer from \S+truth.ledger, and they are gone"):
            portal.audit()
    portal.configure(ledger="fresh")
    assert "ledger-unread" in codes(portal.audit().report)
    assert "ledger-unread" not in codes(portal.audit().report)


def test_other_answers_in_their_place_are_no_excuse_but_a_project_may_move(tmp_path):
    portal = Portal(tmp_path / "here")
    give(portal, answer("item-1", Heat="no"))
    portal.audit()
    moved = shutil.move(portal.folder, tmp_path / "there") / "portal.toml"
    assert audit.run(moved).corrections.changed == 1
    shutil.rmtree(moved.with_name("truth.ledger"))
    Ledger.of(load_config(moved)).append(lambda: answer("item-3", Heat="no"))
    with pytest.raises(AuditError, match="gone or changed"):
        audit.run(moved)


@pytest.mark.parametrize("was_read", [True, False])
def test_a_truth_that_is_renamed_does_not_leave_its_ledger_behind(portal, was_read):
    give(portal, answer("item-1", Heat="no"))
    if was_read:
        portal.audit()
    (portal.folder / "truth.parquet").rename(portal.folder / "final.parquet")
    portal.configure(truth={"path": "final.parquet"})
    with pytest.raises(AuditError, match=r'ledger = "truth\.ledger"'):
        portal.audit()
    portal.configure(ledger="truth.ledger")
    assert portal.audit().report.corrections.changed == 1
    portal.configure(ledger="answers.ledger")
    with pytest.raises(AuditError, match=r"this one would not.* move it to"):
        portal.audit()
    (portal.folder / "truth.ledger").rename(portal.folder / "answers.ledger")
    assert portal.audit().report.corrections.changed == 1


def test_a_copy_of_a_project_publishes_from_its_own_files(tmp_path):
    portal = Portal(tmp_path / "here")
    portal.audit()
    copy = shutil.copytree(portal.folder, tmp_path / "copy")
    shutil.copy(copy / "bad.parquet", copy / "good.parquet")
    with pytest.raises(AuditError, match="the predictions changed"):
        publish(load_config(copy / "portal.toml"))


def test_training_leaves_out_the_whole_sample_and_its_groups(portal):
    ids = [f"item-{number}" for number in range(200)]
    portal.file("catalog", {"id": ids, "site": [f"site {number // 2}" for number in range(200)]})
    write_sample(portal.saved_config, 20, folder := portal.folder / "sample", None, None, team=Team(["Ann", "Bo"]))
    drawn = {int(item[5:]) // 2 for sheet in folder.glob("*.csv") for item in pl.read_csv(sheet)["id"]}
    pl.read_csv(folder / "Ann.csv").with_columns(reviewed=True).write_csv(folder / "Ann.csv")
    (folder / "Bo.csv").unlink()
    portal.file("queue.csv", "id,label,label_applies\n" + "".join(f"{item},Heat,no\n" for item in ids))
    items = {"path": "catalog.parquet", "group": "site"}
    portal.configure(truth={"path": "sample"}, items=items, publish={"answers": "queue.csv"})
    rows = export_answers(portal.saved_config, portal.folder / "train.csv", for_training=True)
    assert set(rows["id"]) == {item for item in ids if int(item[5:]) // 2 not in drawn}


def test_it_serves_a_truth_in_memory_and_outdated_answers_stop_nothing(portal):
    give(portal, answer("item-1", Warmth="no"), answer("gone", Heat="no"), answer("item-3", Retired="no"))
    portal.configure(aliases={"Heat": ["Warmth"]})
    report = audit.run(portal.path, truth=pl.read_parquet(portal.folder / "truth.parquet"))
    assert (report.corrections.changed, report.labels[1].fp) == (1, 1)


def test_a_queues_answers_change_the_tags_but_no_audit_and_a_correction_needs_a_new_one(portal):
    portal.configure(publish={"path": "tags.parquet"})
    portal.audit()
    give(portal, answer("item-1", "queue", Heat="no"))
    tick = run_audit(portal.saved_config, scheduled=True)
    assert (tick.repeated, tick.published.publication.tags) == (True, 199)
    give(portal, answer("item-3", Heat="no"))
    with pytest.raises(AuditError, match="the ledger changed"):
        publish(portal.saved_config)


@pytest.mark.parametrize("shards", [1, 3])
def test_export_has_each_settled_pair_once_and_keeps_the_judges_out_of_training(portal, shards):
    portal.file("truth.csv", "id,Floods,Heat\nitem-0,1,0\nitem-1,0,1\nunscored,1,?\n")
    portal.file("queue.csv", "id,label,label_applies,reviewed_by\nitem-7,Heat,yes,Bo\nitem-8,Heat,yes,Bo\n")
    truth = {"path": "truth.csv", "unknown": ["?"], "unscored": "skip"}
    portal.configure(truth=truth, publish={"answers": "queue.csv"}, compute={"shards": shards})
    give(
        portal, answer("item-1", Heat="no"), answer("item-0", "queue", Heat="yes"), answer("item-8", "queue", Heat="no")
    )
    export_answers(portal.saved_config, out := portal.folder / "answers.jsonl", for_training=False)
    assert pl.read_ndjson(out).rows() == [
        ("item-0", "Floods", True, "truth", True),
        ("item-0", "Heat", True, "queue", True),
        ("item-1", "Floods", False, "truth", True),
        ("item-1", "Heat", False, "correction", True),
        ("item-7", "Heat", True, "queue", False),
        ("unscored", "Floods", True, "truth", True),
    ]
    assert portal.call("export", portal.path, "--out", out, "--training").returncode == 0
    assert pl.read_ndjson(out).to_dicts() == [
        {"id": "item-7", "label": "Heat", "applies": True, "source": "queue", "in_truth": False}
    ]
    for name in ("truth.csv", "queue.csv", "bad.parquet"):
        with pytest.raises(AuditError, match="Choose another"):
            export_answers(portal.saved_config, portal.folder / name, for_training=False)
