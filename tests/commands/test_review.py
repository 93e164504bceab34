import json

import pytest

from audit import AuditError
from audit.commands.review import review_run


def test_reviews_are_appended_and_the_report_is_untouched(portal):
    run = portal.audit("bad")
    report = (run.folder / "report.json").read_bytes()
    assert portal.call("review", run.folder, "--accept", "--by", "team a", "--note", "two\nlines").returncode == 0
    first = (portal.home / "log.jsonl").read_bytes()
    assert portal.call("review", run.folder, "--reject", "--by", "team b").returncode == 0

    both = (portal.home / "log.jsonl").read_bytes()
    assert both.startswith(first)
    reviews = [
        (each["format"], each["decision"], each["by"], each["note"]) for each in map(json.loads, both.splitlines())
    ]
    assert reviews == [(1, "accepted", "team a", "two\nlines"), (1, "rejected", "team b", None)]
    assert (run.folder / "report.json").read_bytes() == report


@pytest.mark.parametrize("flags", [[], ["--accept", "--reject"]])
def test_a_review_needs_one_decision(portal, flags):
    done = portal.call("review", portal.audit().folder, "--by", "team a", *flags)
    assert done.returncode == 2
    assert "either --accept or --reject" in done.stderr


def test_what_cannot_be_reviewed_is_refused(portal):
    with pytest.raises(AuditError):
        portal.audit("absent")
    (run,) = portal.runs
    with pytest.raises(AuditError, match="no result to accept"):
        review_run(run.folder, "accepted", "team a", None)
    with pytest.raises(AuditError, match="--by is empty"):
        review_run(run.folder, "rejected", " ", None)
    with pytest.raises(AuditError, match=f"not a run's folder.*{run.id}"):
        review_run(portal.home, "rejected", "team a", None)
    assert run.reviews == []


def test_accepting_a_run_without_decisions_says_that_it_cannot_be_the_baseline(portal):
    assert "cannot serve as a baseline" in portal.call("review", portal.audit().folder, "--accept", "--by", "a").stdout
