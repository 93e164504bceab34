"""Who may replace a published table, and in which order, on a disk and in a bucket."""

from concurrent.futures import ThreadPoolExecutor

import polars as pl
import pytest

from audit import AuditError
from audit.commands.review import review_run
from audit.commands.run import run_audit
from audit.compute.workspace import open_workspace
from audit.files.writing import replace_file
from audit.release import publishing, table
from audit.release.gate import PublishRequest
from audit.store.run_store import RunStore
from tests.support.portal import Portal, remove
from tests.support.publishing import publish, said


def live_run(portal, name="tags.parquet"):
    return pl.read_parquet_metadata((portal.home.parent.parent / name).read_bytes())["label_audit_run"]


def once_before(monkeypatch, module, name, action):
    """Lets `action` happen just before the first call of a function."""
    original = getattr(module, name)

    def delayed(*arguments):
        monkeypatch.setattr(module, name, original)
        action()
        return original(*arguments)

    monkeypatch.setattr(module, name, delayed)


def test_of_two_audits_that_publish_to_one_path_at_once_one_is_refused(portal, tmp_path):
    other = Portal(tmp_path / "other", name="other")
    out = portal.home.parent.parent / "tags.parquet"
    runs = [each.audit() for each in (portal, other)]
    with ThreadPoolExecutor() as pool:
        attempts = [pool.submit(publish, each.saved_config, out) for each in (portal, other)]
    refusals = [attempt.exception() for attempt in attempts]
    winner = refusals.index(None)
    assert "holds the tags of another audit" in str(refusals[1 - winner])
    assert live_run(portal) == runs[winner].id

    loser = (portal, other)[1 - winner]
    assert publish(loser.saved_config, out, force=True).publication
    assert publish(loser.saved_config, out).publication


@pytest.mark.parametrize("name", ["tags.parquet", "tags.csv", "tags.jsonl"])
@pytest.mark.parametrize("has_marker", [True, False])
def test_a_job_with_an_empty_reports_folder_replaces_its_own_table(portal, name, has_marker):
    portal.audit()
    publish(portal.saved_config, name)
    remove(portal.home)
    if not has_marker:
        (portal.home.parent.parent / f".{name}.audit.json").unlink()
    portal.audit()
    assert publish(portal.saved_config, name).publication


@pytest.mark.parametrize("content", [b"id,Floods,reviewed\n1,x,yes\n", b"id,label,score,source\n1,Heat,0.5,v2\n"])
def test_a_file_that_is_no_table_of_tags_is_replaced_only_by_force(portal, content):
    portal.audit()
    replace_file(out := portal.home.parent.parent / "sheet.csv", content)
    with pytest.raises(AuditError, match=r"not a table of tags.*--force"):
        publish(portal.saved_config, out)
    assert out.read_bytes() == content
    assert publish(portal.saved_config, out, force=True).publication


def test_no_force_replaces_a_stored_file(portal):
    run = portal.audit()
    for stored in (run.mistakes, portal.home / "log.jsonl"):
        with pytest.raises(AuditError, match="files that an audit stores"):
            publish(portal.saved_config, stored, force=True)


@pytest.mark.parametrize(("module", "step"), [(publishing, "replace_table"), (table, "replace_if")])
def test_a_slow_publication_never_covers_a_newer_one(portal, monkeypatch, module, step):
    portal.audit()
    once_before(monkeypatch, module, step, lambda: (portal.audit(), publish(portal.saved_config)))
    assert "Another publication overtook it" in said(publish(portal.saved_config))
    assert live_run(portal) == portal.runs[1].id
    assert [len(run.publications) for run in portal.runs] == [0, 1]


def test_a_slow_upload_never_covers_a_newer_one(tmp_path, bucket, s3):
    portal = Portal(tmp_path, reports=bucket / "audits")
    portal.audit()

    def overtake(asked):
        if asked.method == "PUT" and asked.key.endswith("/tags.parquet"):
            s3.reset()
            portal.audit()
            publish(portal.saved_config)

    s3.before = overtake
    assert not publish(portal.saved_config).publication
    assert live_run(portal) == portal.runs[1].id


def test_a_rejection_stops_a_publication_that_is_under_way(portal, monkeypatch):
    run = portal.audit()
    once_before(monkeypatch, table, "replace_if", lambda: review_run(run.folder, "rejected", "the portal team", None))
    assert publish(portal.saved_config).permission.refusal == "rejected"
    assert not (portal.home.parent.parent / "tags.parquet").exists()


def test_a_run_that_ends_late_gives_way_but_can_be_published_by_hand(portal):
    out = portal.home.parent.parent / "tags.parquet"
    portal.configure(publish={"path": str(out)})
    older, newer = portal.audit(), portal.audit()
    with open_workspace(portal.saved_config.compute) as workspace:
        publishing.publish_run(portal.saved_config, older, PublishRequest(out, is_automatic=True), {}, workspace)
    assert live_run(portal) == newer.id
    publish(portal.saved_config, run=older.id)
    assert live_run(portal) == older.id


@pytest.mark.parametrize("failure", [OSError(5, "Input/output error"), KeyboardInterrupt()], ids=["error", "stop"])
def test_tags_whose_record_fails_are_called_live_and_get_it_later(portal, monkeypatch, failure):
    portal.configure(publish={"path": str(portal.home.parent.parent / "tags.parquet")})
    record = RunStore.record

    def fail_once(store, event, unless):
        if event.event == "published":
            monkeypatch.setattr(RunStore, "record", record)
            raise failure
        return record(store, event, unless)

    monkeypatch.setattr(RunStore, "record", fail_once)
    result = run_audit(portal.saved_config)
    assert (result.outcome, live_run(portal)) == ("pass", result.report.run.id)
    assert isinstance(failure, KeyboardInterrupt) or "The new tags are live" in " ".join(result.about_publishing())
    assert len(portal.runs[0].publications) == 1


def test_a_review_finds_the_publication_that_was_killed_before_its_record(portal, monkeypatch):
    run = portal.audit()

    def kill():
        raise KeyboardInterrupt

    once_before(monkeypatch, publishing, "confirm_and_prune", kill)
    with pytest.raises(KeyboardInterrupt):
        publish(portal.saved_config)
    assert review_run(run.folder, "rejected", "the portal team", None).status.live.labels[0].rejected
    assert b"since rejected" in (portal.home / "index.html").read_bytes()
