"""The stored pages follow reviews and publications, on a disk and in a bucket."""

import posixpath
import re
import shutil
from pathlib import Path

import pytest

from audit.commands.review import review_run
from audit.commands.run import run_audit
from audit.model.live import LiveNote
from audit.render.html import report as rendering
from audit.store.bucket import BucketBackend
from audit.store.run_store import RunStore
from tests.support.portal import Portal, but_for_links
from tests.support.publishing import publish


def text(page):
    return page.read_bytes().decode()


def targets(page, folder):
    links = re.findall(r'<a href="([^"#][^"]*)"', text(page))
    return {posixpath.normpath(f"{folder}/{link}") for link in links}


def test_a_review_shows_on_the_runs_page_and_on_latest_only_if_it_is_the_newest(portal):
    failed, passed, latest = portal.audit("bad"), portal.audit(), portal.home / "latest.html"
    review_run(passed.folder, "rejected", "team <a>", "Old catalog.\nScore <it> again.")
    review_run(failed.folder, "accepted", "team b", None)

    assert "team b accepted these tags for publishing, although the audit failed" in text(failed.page)
    assert "team b" not in text(latest)
    for page in (passed.page, latest, portal.home / "index.html", portal.home.parent / "index.html"):
        assert "must not be published: team &lt;a&gt; rejected this run" in text(page)
        assert "Old catalog.<br>Score &lt;it&gt; again." in text(page)
        assert "can be published" not in text(page)
    assert 'class="card verdict fail"' in text(latest)
    assert "<title>portal: rejected</title>" in text(latest)

    files = {"index.html", "portal/index.html", f"portal/{passed.id}/mistakes.csv", f"portal/{passed.id}/report.json"}
    assert targets(passed.page, f"portal/{passed.id}") == targets(latest, "portal") == files


def test_publications_show_without_a_second_rendering(portal, monkeypatch):
    rendered, contents = [], rendering.PageContents
    monkeypatch.setattr(rendering, "PageContents", lambda *given: rendered.append(1) or contents(*given))
    portal.configure(publish={"path": "tags.csv"})
    run = portal.audit()
    assert "<b>Published</b> 200 tags" in text(run.page)
    publish(portal.saved_config, "again.csv")
    assert len(rendered) == 1
    live = LiveNote(is_live=True, is_rejected=False, alarms=[])
    assert text(run.page) == rendering.render_report(run.report, [], portal.runs[0].publications, live)
    assert "again.csv" in text(portal.home / "latest.html")
    review_run(run.folder, "rejected", "team a", None)
    assert "These tags are live, although team a rejected them" in text(run.page)


def test_a_review_that_is_cut_off_at_any_write_is_shown_by_the_next_run_even_if_that_repeats(portal, monkeypatch):
    run, backend = portal.audit(), type(portal.store._backend)
    update = backend.update
    for name in ("report.html", "latest.html", "page.digest"):

        def cut_off(self, path, change, name=name):
            if path.name == name:
                raise KeyboardInterrupt
            update(self, path, change)

        with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
            patch.setattr(backend, "update", cut_off)
            review_run(run.folder, "rejected", f"before {name}", None)
        assert run_audit(portal.saved_config, scheduled=True).repeated
        assert f"before {name} rejected this run" in text(run.page)
        assert but_for_links(portal.home / "latest.html") == but_for_links(run.page)
        assert not portal.runs[0].has_outdated_page(None)


def test_a_review_that_overtakes_its_run_in_a_bucket_stays_on_latest(tmp_path, bucket, monkeypatch):
    portal, upload = Portal(tmp_path, reports=bucket / "audits"), BucketBackend._upload

    def upload_and_review(self, draft):
        upload(self, draft)
        review_run(self.home / draft.id, "rejected", "team a", None)

    monkeypatch.setattr(BucketBackend, "_upload", upload_and_review)
    portal.audit()
    assert "team a rejected this run" in text(portal.home / "latest.html")


def test_pages_of_release_1_show_reviews_and_claim_nothing_that_it_did_not_record(tmp_path):
    home = shutil.copytree(Path(__file__).parents[1] / "releases/format-1/reports", tmp_path / "reports") / "portal"
    newest, _, errored, oldest = RunStore.at(home).runs()
    for run in (newest, errored):
        assert review_run(run.folder, "rejected", "team a", None).history_problem is None
        assert "by team a" in text(run.page)
    assert "Checked again." in text(oldest.page)
    page = text(home / "latest.html")
    assert "team a rejected this run" in page
    assert "cut-offs that this report does not record" in page
    assert ">passes<" not in page
