"""What only a bucket can do to a run: kills without locks, outages, and a history that costs requests."""

import itertools
import json
import signal
from datetime import UTC, datetime, timedelta

import polars as pl
import pytest

from audit import AuditError
from audit.commands.provenance import describe_run
from audit.commands.review import review_run
from audit.commands.run import record_killed_runs, run_audit
from audit.commands.steps import save_run
from audit.common.errors import TransientError
from audit.files import lease
from audit.files.writing import replace_file
from audit.store import catalog
from audit.store.stored_run import StoredRun
from tests.support.portal import Portal, assert_whole, but_for_links, leftovers, remove
from tests.support.processes import finish, wait_for
from tests.support.s3 import upload


@pytest.fixture
def portal(tmp_path, bucket):
    portal = Portal(tmp_path, reports=bucket / "audits")
    portal.configure(baseline={})
    return portal


@pytest.fixture
def short_stretches(monkeypatch):
    monkeypatch.setattr(catalog, "_STRETCH", 2)


def add_old_runs(portal, s3, numbers):
    """They have a summary alone, which is all that the history reads."""
    summary = portal.runs[-1].summary.model_copy(update={"verdict": "fail", "decisions": None})
    for number in numbers:
        s3.put(portal.home, f"20200101T000000.{number:03}Z-0000/summary.json", summary.model_dump_json())
    (portal.home / "catalog.json.gz").unlink()


def test_two_audits_and_a_review_from_empty_folders_share_one_bucket(portal, bucket, tmp_path):
    portal.configure(reports="audits", publish={"path": "live/tags.parquet"})
    for name in ("portal.toml", "good.parquet", "bad.parquet", "truth.parquet"):
        (bucket / name).write_bytes(portal.folder / name)
    folders = [tmp_path / f"container-{number}" for number in range(3)]

    def call(*arguments):
        portal.folder = folders.pop()
        portal.folder.mkdir()
        done = portal.call(*arguments, HOME=str(portal.folder), TMPDIR=str(portal.folder))
        assert list(portal.folder.iterdir()) == []
        return done

    first = call("run", bucket / "portal.toml", "--json")
    first_id = json.loads(first.stdout)["run"]["id"]
    assert f"Report: {bucket}/audits/portal/{first_id}/report.html" in first.stderr
    reviewed = call("review", f"{bucket}/audits/portal/{first_id}/", "--accept", "--by", "Portal team")
    second = call("run", bucket / "portal.toml", "--predictions", bucket / "bad.parquet", "--json")
    comparison = json.loads(second.stdout)["comparison"]
    assert [done.returncode for done in (first, reviewed, second)] == [0, 0, 1]
    assert (comparison["baseline"], comparison["broken"]) == (first_id, 50)
    assert pl.read_parquet_metadata((bucket / "live/tags.parquet").read_bytes())["label_audit_run"] == first_id
    assert b"by Portal team" in (portal.home / "index.html").read_bytes()


@pytest.mark.parametrize(("last", "verdict"), [("/report.json", "error"), ("/latest.html", "fail")])
def test_a_run_that_is_killed_on_this_machine_is_recorded_at_once(portal, s3, last, verdict):
    portal.audit()

    def kill(asked):
        if asked.method == "PUT" and asked.key.endswith(last):
            process.kill()
            return 500
        return None

    s3.before = kill
    process = portal.start("run", portal.path, "--predictions", "bad.parquet")
    assert finish(process).returncode == -signal.SIGKILL
    s3.reset()
    assert_whole(portal)
    (recorded,) = record_killed_runs(portal.saved_config)
    assert portal.verdicts == ["pass", verdict]
    assert portal.latest == recorded.report
    assert but_for_links(portal.home / "latest.html") == but_for_links(recorded.page)
    assert portal.runs[-1].has_decisions == (verdict == "fail")
    assert list((portal.home / ".running").objects()) == []


def test_a_run_that_is_cut_off_at_any_write_breaks_nothing_and_is_recorded(portal, s3, impatient, monkeypatch):
    portal.audit()
    portal.configure(predictions={"path": "bad.parquet"})
    monkeypatch.setattr(lease, "_SILENCE", timedelta(seconds=-1))
    for step in itertools.count(1):
        s3.reset()
        s3.before = lambda _, step=step: (
            503 if sum(each.method not in ("GET", "HEAD") for each in s3.log) > step else None
        )
        result = run_audit(portal.saved_config)
        s3.reset()
        assert result.report.verdict != "pass"
        assert portal.runs[-1].page.read_bytes().rstrip().endswith(b"</html>")
        if not record_killed_runs(portal.saved_config):
            break
        assert len(portal.runs) == step + 1
        assert portal.latest == portal.runs[-1].report
    assert [verdict for verdict, _ in itertools.groupby(portal.verdicts)] == ["pass", "error", "fail"]
    assert_whole(portal)


def test_a_run_elsewhere_counts_as_killed_only_once_it_is_silent(portal, monkeypatch):
    monkeypatch.setattr(lease, "_RENEWAL_SECONDS", 0.05)
    monkeypatch.setattr(lease._Holder, "has_ended", lambda _: False)
    run, finished = describe_run(portal.saved_config), portal.audit().report
    entry = portal.home / ".running" / run.id
    with portal.store.running(run):
        first = entry.stamp()
        wait_for(lambda: entry.stamp() != first)
        assert record_killed_runs(portal.saved_config) == []
        last = entry.read_bytes()
    entry.write_bytes(last)
    monkeypatch.setattr(lease.Lease, "_now", lambda _: datetime.now(UTC) + timedelta(minutes=3))
    assert "killed" in record_killed_runs(portal.saved_config)[0].report.problems[0]
    with pytest.raises(AuditError, match="recorded it as killed"):
        save_run(portal.saved_config, finished.model_copy(update={"run": run}))
    assert StoredRun.at(portal.home / run.id).summary.verdict == "error"
    assert leftovers(portal) == []


def test_a_long_history_takes_no_more_requests_than_a_short_one(portal, s3, monkeypatch):
    monkeypatch.setattr(catalog, "_STRETCH", 10)
    portal.configure(baseline={"keep": 1}, publish={"path": str(portal.home.parent / "tags.csv")})
    portal.audit()
    requests = []
    for numbers in (range(30), range(30, 150)):
        add_old_runs(portal, s3, numbers)
        portal.audit()
        for cache in (catalog._stored_catalog, catalog._copy_of):
            cache.cache_clear()
        s3.reset()
        assert run_audit(portal.saved_config).published.publication
        requests.append(len(s3.log))
    assert requests[1] <= requests[0] < 240
    assert (portal.home / "index.html").read_bytes().count(b"<code>2020") == 150


def test_what_happens_to_old_runs_is_seen(portal, s3, short_stretches):
    oldest, deleted, *_ = (portal.audit(name) for name in ("bad", "bad", "bad", "good"))
    review_run(oldest.folder, "accepted", "Portal team", None)
    assert portal.store.baseline(portal.saved_config.baseline).stored.run_id == oldest.id
    remove(deleted.folder)
    portal.audit()
    assert deleted not in portal.runs
    (oldest.folder / "reviews.jsonl").write_bytes(b"")
    with pytest.raises(AuditError, match="empty or damaged"):
        portal.store.baseline(portal.saved_config.baseline)


def test_a_review_of_a_copy_on_disk_counts_once_it_is_copied_back(portal, tmp_path, monkeypatch):
    monkeypatch.setattr(catalog, "_STRETCH", 1)
    oldest, *_ = (portal.audit() for _ in range(3))
    copy = tmp_path / "copy/portal"
    for name, _ in portal.home.objects():
        replace_file(copy / name, (portal.home / name).read_bytes())
    review_run(copy / oldest.id, "accepted", "Portal team", None)
    upload(copy, portal.home)
    assert portal.store.baseline(portal.saved_config.baseline).stored.run_id == oldest.id


def test_a_damaged_catalog_is_made_again(portal):
    first = portal.audit()
    (portal.home / "catalog.json.gz").write_bytes(b"\x1f\x8b and no more")
    assert portal.audit().report.comparison.baseline == first.id


def test_an_outage_is_never_taken_for_damage(portal, s3, impatient):
    inputs = portal.audit().report.run.inputs
    s3.before = lambda asked: 503 if asked.key.endswith("/report.json") else None
    with pytest.raises(TransientError):
        portal.store.first_items(inputs)


def test_a_service_that_ignores_conditions_is_refused(portal, s3):
    s3.dropped_headers = ["HTTP_IF_NONE_MATCH"]
    with pytest.raises(AuditError, match="ignores conditional writes"):
        portal.audit()


def test_a_bucket_that_does_not_exist_is_an_error_and_no_local_folder(portal, monkeypatch):
    monkeypatch.chdir(portal.folder)
    before = set(portal.folder.iterdir())
    with pytest.raises(AuditError, match=r"NoSuchBucket.*Check the bucket's name"):
        portal.audit(reports="s3://no-such-bucket/audits")
    assert set(portal.folder.iterdir()) == before
