import polars as pl
from rich.text import Text

import audit
from audit.commands.tune import tune
from audit.render.terminal import format_report
from audit.render.tuning import format_tuning
from tests.support.portal import Portal


def row(text, first):
    return next(line for line in text.splitlines() if line.startswith(first)).removeprefix(first).split()


def test_the_worst_label_comes_first_with_its_advice_and_the_verdict_last(portal):
    report = portal.audit("bad").report
    text = format_report(report)
    assert row(text, "Heat") == ["100.0%", "50.0%", "<", "85%", "66.7%", "0", "50", "FAIL"]
    assert row(text, "Floods")[-1] == "pass"
    assert text.index("Heat") < text.index("Floods")
    assert report.labels[1].advice.message in text
    assert text.endswith(f"FAIL {report.summary}\n")


def test_a_near_miss_is_not_rounded_into_a_hit(audited):
    ids = range(2000)
    report, _ = audited({"id": ids, "Heat": [True] * 2000}, {"id": ids, "Heat": [n < 1799 for n in ids]})
    assert row(format_report(report), "Heat")[:3] == ["89.95%", "<", "90%"]


def test_failures_in_slices_and_against_the_baseline_are_explained(in_full):
    text = format_report(in_full.report)
    assert "site" in text
    assert f"{in_full.report.comparison.fixed} mistakes fixed" in text


def test_users_text_stays_text(tmp_path):
    portal = Portal(tmp_path, labels=("[bold]a[/red] :smile:", "b\x1b[2J\nPASS"))
    text = format_report(portal.audit("bad", model="[/]").report)
    assert "[bold]a[/red] :smile:" in text
    assert "\x1b" not in text
    assert "\nPASS" not in text


def test_a_narrow_window_cuts_no_figure(portal, monkeypatch):
    report = portal.audit("bad").report
    wide = format_report(report)
    monkeypatch.setenv("COLUMNS", "20")
    assert format_report(report) == wide


def test_a_terminal_gets_sentences_wrapped_between_words(portal, monkeypatch):
    report = portal.audit("bad").report
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setenv("COLUMNS", "40")
    wrapped, whole = Text.from_ansi(format_report(report, for_terminal=True)).plain, format_report(report)
    assert wrapped.split() == whole.split()
    assert report.summary not in wrapped


def test_many_labels_fit_on_a_screen(tmp_path):
    names = [f"label-{number}" for number in range(3000)]
    layout = {"label": "label"}
    report = audit.run(
        {"predictions": layout, "truth": layout, "minimums": {"recall": 0.9}},
        predictions=pl.DataFrame({"id": range(3000), "label": names}),
        truth=pl.DataFrame({"id": range(3000), "label": names[::-1]}),
        reports=tmp_path,
    )
    text = format_report(report)
    assert "The worst 20 of 3,000 labels" in text
    assert len(text.splitlines()) < 60


def test_tuning_shows_today_beside_the_proposal_and_what_to_expect(portal):
    portal.configure(decision={"cutoff": 0.85})
    text = format_tuning(tune(portal.saved_config, "f1").tuning, portal.saved_config.minimums)
    today, proposed, expected = (line.split() for line in text.splitlines()[3:6])
    assert today == ["Heat", "today", "0.85", "n/a", "0.0%", "0.0%", "0", "misses", "a", "minimum"]
    assert proposed[:6] == ["proposed", "0.8", "100.0%", "100.0%", "100.0%", "100"]
    assert expected == ["expect", "100.0%", "100.0%", "100.0%"]
