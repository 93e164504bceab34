from datetime import UTC, date, datetime, timedelta

import pytest

from audit import Report
from audit.commands import provenance
from audit.commands.run import run_audit
from audit.release import gate
from audit.render.html.report import render_report
from audit.render.markdown import render_markdown
from audit.render.terminal import format_report
from tests.support.publishing import publish, said
from tests.support.reports import codes
from tests.support.tables import from_counts

TERMS = {"until": date(2020, 1, 1), "by": "Portal team", "why": "A <b>retraining</b> is under way."}


def waived(project, **waiver):
    """Precision fails overall, and recall in the south. The run is on the waiver's last day."""
    scores, truth = from_counts(tp=400, fp=100, fn=25, label="Heat")
    truth["site"] = ["North"] * 500 + ["South"] * 25
    minimums = {"precision": 0.9, "recall": 0.85, "slices": {"recall": 0.5}}
    return project.report(scores, truth, items={"slices": ["site"]}, minimums=minimums, waivers=[TERMS | waiver])


@pytest.mark.parametrize(
    ("waiver", "marks", "verdict"),
    [
        ({"label": "heat "}, [True, True], "pass"),
        ({"label": "Heat", "metric": "precision"}, [True, False], "fail"),
        ({"label": "Heat", "slice": {"column": "Site", "value": "south"}}, [False, True], "fail"),
        ({"label": "Heat", "until": date(2019, 12, 31)}, [False, False], "fail"),
        ({"average": "micro"}, [False, False], "fail"),
    ],
)
def test_a_waiver_covers_what_it_names_through_its_day(project, waiver, marks, verdict):
    report = waived(project, **waiver)
    assert ([check.waived for check in report.checks if check.status == "fail"], report.verdict) == (marks, verdict)
    assert (report.labels[0].status, report.blocking) == ("fail", ["Heat"] * (verdict == "fail"))
    assert ("waiver-expired" in codes(report), "waiver-unused" in codes(report)) == (
        "until" in waiver,
        "average" in waiver,
    )


@pytest.mark.parametrize(
    "view",
    [
        format_report,
        render_report,
        lambda report: render_markdown(report, None),
        lambda report: Report.of(report)._repr_html_(),
    ],
)
def test_no_view_shows_a_waived_pass_as_a_clean_one(project, view):
    shown = view(waived(project, label="Heat", until=date(2999, 1, 1)))
    assert "waived pass" in shown.lower()
    assert "By Portal team, until 1 Jan 2999: A " in shown
    assert view is format_report or "<b>retraining" not in shown


def test_a_page_says_that_its_waiver_has_ended(project):
    assert "passed only by a waiver, which ended on 1 Jan 2020" in render_report(waived(project, label="Heat"))


@pytest.mark.parametrize(
    ("waiver", "problem"),
    [
        ({"label": "Hat"}, 'Did you mean "Heat"'),
        ({"label": "Heat", "why": " "}, "a name and a reason"),
        ({"label": "Heat", "until": "soon"}, "must be a day"),
        ({}, "either a `label` or"),
    ],
)
def test_a_faulty_waiver_is_refused(project, waiver, problem):
    assert problem in project.refusal(*from_counts(5, label="Heat"), waivers=[TERMS | waiver])


def test_an_expiry_ends_a_scheduled_pass_and_its_right_to_be_published(portal, monkeypatch):
    last_day = datetime.now(UTC).date() + timedelta(days=2)
    portal.configure(predictions={"path": "bad.parquet"}, waivers=[TERMS | {"label": "Heat", "until": last_day}])
    first, again = (run_audit(portal.saved_config, scheduled=True) for _ in range(2))
    assert (first.report.exit_code, again.repeated) == (0, True)
    assert "Waived pass" in (portal.home / "index.html").read_text()

    class Later(datetime):
        @classmethod
        def now(cls, zone):
            return datetime.now(zone) + timedelta(days=3)

    monkeypatch.setattr(provenance, "datetime", Later)
    monkeypatch.setattr(gate, "datetime", Later)
    assert "ended on" in said(publish(portal.saved_config))
    assert run_audit(portal.saved_config, scheduled=True).report.verdict == "fail"
