import logging
from concurrent.futures import ThreadPoolExecutor
from urllib.parse import parse_qs, urlsplit

import polars as pl
import pytest

from audit import AuditError
from audit.commands.notify import check_urls
from audit.commands.review import review_run
from audit.commands.run import run_audit
from audit.config.schema import NotifySection
from tests.support.portal import Portal
from tests.support.processes import wait_for
from tests.support.receiver import SECRET, receiving

DIE_AT_PUBLISHING = """
import os, audit
from audit.commands import steps

steps.publish = lambda *_: os._exit(9)
audit.run("portal.toml")
"""


@pytest.fixture
def receiver(monkeypatch):
    with receiving() as receiver:
        monkeypatch.setenv("HOOK", receiver.url)
        yield receiver


@pytest.fixture
def portal(portal):
    portal.configure(notify={"urls": ["${HOOK}"]})
    return portal


def test_a_failure_is_sent_with_its_blocking_labels_and_its_report(portal, receiver):
    run = portal.audit("bad", model="v2")
    (sent,) = receiver.messages
    assert sent["title"] == "portal (v2): fail"
    assert 'Blocking labels: "Heat"' in sent["message"]
    assert str(run.folder / "report.html") in sent["message"]


@pytest.mark.parametrize(
    ("login", "value", "expected"),
    [
        ("audit:${VALUE}", "a/b#c?d@e:f&g +%", "audit:a/b#c?d@e:f&g +%"),
        ("${VALUE}:pw", "me@example.org", "me@example.org:pw"),
        ("${VALUE}", "audit:a/b:c", "audit:a/b:c"),
        ("audit:${VALUE}", "a%2Fb", "audit:a/b"),
    ],
)
def test_a_login_from_the_environment_arrives_whole(portal, receiver, monkeypatch, login, value, expected):
    monkeypatch.setenv("VALUE", value)
    portal.configure(notify={"urls": [receiver.url.replace("://", f"://{login}@")]})
    portal.audit("bad")
    assert receiver.logins == [expected]


def test_a_parameter_from_the_environment_arrives_whole_and_a_path_stays_a_path(portal, receiver, monkeypatch):
    monkeypatch.setenv("KEY", "a&b=c#d")
    monkeypatch.setenv("ROUTE", "one/two")
    portal.configure(notify={"urls": [receiver.url + "/${ROUTE}?-key=${KEY}"]})
    portal.audit("bad")
    route = urlsplit(receiver.routes[0])
    assert (route.path, parse_qs(route.query)) == (f"/{SECRET}/one/two", {"key": ["a&b=c#d"]})


def test_a_message_over_a_services_limit_arrives_in_parts(portal, receiver, monkeypatch):
    monkeypatch.setattr("apprise.plugins.custom_json.NotifyJSON.body_maxlen", 150)
    run = portal.audit("bad")
    parts = [sent["message"] for sent in receiver.messages]
    assert max(map(len, parts)) <= 150 < sum(map(len, parts))
    assert f"Report:{run.page}" in "".join("".join(parts).split())


@pytest.mark.parametrize(
    ("address", "link"),
    [
        ("https://audits.example.org", "https://audits.example.org/portal/{}/report.html"),
        ("https://example.org/my%20audits/?key=1", "https://example.org/my%20audits/portal/{}/report.html?key=1"),
    ],
)
def test_a_message_links_to_its_page_unless_the_run_is_stored_elsewhere(portal, receiver, address, link):
    portal.configure(reports_url=address)
    run = portal.audit("bad")
    portal.audit("bad", reports=portal.folder / "elsewhere")
    linked, elsewhere = (sent["message"].splitlines()[-1] for sent in receiver.messages)
    assert linked == f"Report: {link.format(run.id)}"
    assert elsewhere.startswith(f"Report: {portal.folder / 'elsewhere'}")


def test_a_pass_is_sent_only_on_request(portal, receiver):
    portal.audit()
    assert receiver.messages == []
    portal.configure(notify={"urls": ["${HOOK}"], "on": ["pass"]})
    portal.audit()
    assert [sent["title"] for sent in receiver.messages] == ["portal: pass"]


def test_an_error_is_sent_with_its_problem_and_a_repeat_is_not(portal, receiver):
    (portal.folder / "truth.parquet").unlink()
    for _ in range(2):
        run_audit(portal.saved_config, scheduled=True)
    (sent,) = receiver.messages
    assert sent["title"] == "portal: error"
    assert "truth.parquet" in sent["message"]


def test_failed_deliveries_are_reported_by_position_and_change_no_verdict(portal, receiver):
    receiver.status = 500
    portal.configure(notify={"urls": [f"nonsense://{SECRET}", "${UNSET_HOOK}", receiver.url], "on": ["pass"]})
    done = portal.call("run", portal.path, "--debug")
    assert done.returncode == 0
    for expected in ("URL 1 is not one", "URL 2 needs the environment variable UNSET_HOOK", "URL 3 was not delivered"):
        assert expected in done.stderr
    assert SECRET not in done.stdout + done.stderr


def test_urls_reach_no_log_and_no_file(portal, receiver, caplog):
    receiver.status = 403
    portal.configure(notify={"urls": [receiver.url]})
    with caplog.at_level(logging.DEBUG):
        portal.audit("bad")
    assert "was not delivered" in caplog.text
    assert SECRET not in caplog.text
    assert not any(SECRET.encode() in file.read_bytes() for file in portal.home.parent.rglob("*") if file.is_file())


def test_a_label_cannot_page_a_channel(tmp_path, receiver):
    portal = Portal(tmp_path, labels=("Floods", "@everyone <!channel> [a](b)"))
    portal.configure(notify={"urls": ["${HOOK}"]})
    portal.audit("bad")
    message = receiver.messages[0]["message"]
    assert not any(live in message for live in ("@everyone", "<!channel>", "](b)"))
    assert "@everyone <!channel> [a](b)" in message.replace("\u200b", "")


def test_urls_can_be_checked_without_sending(receiver):
    with pytest.raises(AuditError) as raised:
        check_urls(NotifySection(urls=["${HOOK}", "${UNSET_HOOK}", SECRET]))
    assert [problem[:14] for problem in raised.value.problems] == ["[notify] URL 2", "[notify] URL 3"]
    assert receiver.messages == []


def test_overlapping_notifications_silence_nobody_elses_log(tmp_path, caplog):
    """The first to begin sending is the first to end, so neither may put back a state that it found."""
    with caplog.at_level(logging.DEBUG), receiving() as one, receiving() as other, ThreadPoolExecutor() as pool:
        runs = []
        for receiver in (one, other):
            portal = Portal(tmp_path / str(len(runs)))
            portal.configure(notify={"urls": [f"{receiver.url}?rto=60"]})
            receiver.may_answer.clear()
            runs.append(pool.submit(portal.audit, "bad"))
            wait_for(lambda receiver=receiver: receiver.messages)
        logging.getLogger("training").warning("meanwhile")
        for receiver, run in zip((one, other), runs, strict=True):
            receiver.may_answer.set()
            run.result()
        logging.getLogger("training").warning("afterwards")
    assert [record.message for record in caplog.records if record.name == "training"] == ["meanwhile", "afterwards"]
    assert SECRET not in caplog.text


def test_a_fault_of_the_live_tags_is_sent_once(portal, receiver):
    portal.configure(publish={"path": "tags.csv"})
    review_run(portal.audit().folder, "rejected", "Ann", None)
    portal.audit("bad")
    portal.audit("bad")
    (sent,) = [each for each in receiver.messages if "These tags are live" in each["message"]]
    assert sent["title"] == "portal: the live tags need attention"


def test_a_weak_slice_is_named_in_the_message(portal, receiver):
    scores = pl.read_parquet(portal.folder / "bad.parquet")
    portal.file("sliced", scores.with_columns(early=pl.int_range(scores.height) < 100))
    portal.configure(items={"slices": ["early"]})
    portal.audit("sliced")
    assert 'recall for Heat is only 0.0% where early is "true"' in receiver.messages[0]["message"]


def test_a_waived_pass_and_its_tags_are_told_as_such(portal, receiver):
    waiver = {"label": "Heat", "until": "2999-01-01", "by": "Portal team", "why": "Known."}
    portal.configure(notify={"urls": ["${HOOK}"], "on": ["pass"]}, waivers=[waiver], publish={"path": "tags.csv"})
    portal.audit("bad")
    (sent,) = receiver.messages
    assert sent["title"] == "portal (bad.parquet): waived pass"
    assert "By Portal team, until 1 Jan 2999: Known." in sent["message"] and "Published 200 tags" in sent["message"]


def test_a_pass_that_is_killed_before_its_tags_are_published_is_told_by_the_next_run(portal, receiver):
    portal.configure(publish={"path": "tags.csv"})
    assert portal.python(DIE_AT_PUBLISHING).returncode == 9
    portal.audit()
    (sent,) = receiver.messages
    assert sent["title"] == "portal: pass, but not published"
    assert "killed" in sent["message"]


def test_each_verdict_is_sent_as_the_type_that_opens_or_closes_an_incident(portal, receiver):
    portal.configure(notify={"urls": ["${HOOK}"], "on": ["pass", "fail", "inconclusive", "error"]})
    portal.audit("good")
    portal.audit("bad")
    with pytest.raises(AuditError):
        portal.audit("absent")
    portal.configure(minimums={})
    portal.audit("good")
    assert [each["type"] for each in receiver.messages] == ["success", "failure", "failure", "warning"]
