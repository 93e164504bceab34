import tomllib
from types import SimpleNamespace

import polars as pl
import pytest
import tomli_w
from playwright.sync_api import expect

import audit
from audit.commands.demo.command import write_demo
from audit.common.wording import number, percent


def worst(report):
    return min(report.labels, key=lambda label: label.rank)


def readout(card):
    return card.locator("[data-shows]").evaluate_all(
        "outputs => Object.fromEntries(outputs.map(output => [output.dataset.shows, output.textContent]))"
    )


def test_the_keyboard_reaches_every_stop_and_each_is_exact(audited, tables, visit):
    predictions, truth = tables(["Floods"], items=60)
    result = audited(predictions, truth, costs={"miss": 3})
    page = visit(result)
    card = page.locator(".label")
    card.get_by_role("slider").press("End")

    for cutoff in worst(result.report).curve.cutoff:
        tagged, due = predictions["Floods"] >= cutoff, truth["Floods"]
        tp, fp, fn, tn = [
            (tags & dues).sum() for tags, dues in ((tagged, due), (tagged, ~due), (~tagged, due), (~tagged, ~due))
        ]
        shown = readout(card)
        assert [shown[key] for key in ("tp", "fp", "fn", "tn", "tagged")] == [str(n) for n in (tp, fp, fn, tn, tp + fp)]
        assert shown["precision"] == percent(tp / (tp + fp) if tp + fp else None, beside=0.9)
        assert shown["recall"] == percent(tp / (tp + fn), beside=0.85)
        assert shown["cost"] == number(3 * fn + fp)
        page.keyboard.press("ArrowLeft")


def test_the_mouse_moves_the_figures_and_the_rings_but_not_the_verdict(in_full, visit):
    page = visit(in_full)
    card, verdict = page.locator(".label").first, page.locator("header").inner_text()
    today = readout(card)
    assert (today["cutoff"], today["tp"]) == ("0.5", str(worst(in_full.report).tp))

    card.get_by_role("slider").click()  # in the middle
    assert int(readout(card)["tp"]) < int(today["tp"])
    expect(card.locator(".trial[visibility=visible]")).to_have_count(2)
    assert page.locator("header").inner_text() == verdict

    card.get_by_role("button", name="Back to today").click()
    assert readout(card) == today


def test_a_cutoff_in_the_trade_off_moves_the_slider_there(in_full, visit):
    card = visit(in_full).locator(".label").first
    card.get_by_role("row", name="Cheapest").get_by_role("button").click()
    assert readout(card)["cost"] == number(worst(in_full.report).prices.cheapest.cost)


def test_copied_cutoffs_give_the_counts_that_the_slider_showed(audited, tables, visit):
    labels = ['say "hi" \\ [x] = 1 # é', "two\nlines\x7f", "🌊.dotted"]
    predictions, truth = tables(labels)
    predictions = predictions.cast({pl.Float64: pl.Float32})
    first = audited(predictions, truth)
    page = visit(first, permissions=["clipboard-read", "clipboard-write"])
    card = page.locator(".label").first
    for _ in range(7):
        card.get_by_role("slider").press("ArrowRight")
    card.get_by_role("button", name="Copy cut-offs").click()
    expect(card.get_by_text("Copied.")).to_be_visible()

    cutoffs = tomllib.loads(page.evaluate("navigator.clipboard.readText()"))["cutoffs"]
    moved = worst(first.report)
    assert cutoffs == dict.fromkeys(labels, 0.5) | {moved.label: moved.curve.cutoff[moved.curve.today - 7]}
    second = audited(predictions, truth, decision={"cutoffs": cutoffs}).report
    (counted,) = [label for label in second.labels if label.label == moved.label]
    assert (str(counted.tp), str(counted.fp)) == (readout(card)["tp"], readout(card)["fp"])


@pytest.mark.parametrize("is_pinned", [True, False])
def test_following_the_pages_advice_on_the_demo_ends_in_a_pass_for_extreme_heat(tmp_path, visit, is_pinned):
    config = write_demo(tmp_path).config
    settings = tomllib.loads(config.read_text())
    settings["decision"]["cutoff"] = 0.5
    if not is_pinned:
        del settings["baseline"]["cutoff"]
    config.write_text(tomli_w.dumps(settings))
    run_id = audit.run(config).run.id
    page = visit(SimpleNamespace(file=tmp_path / "reports/synthetic-portal" / run_id / "report.html"))
    card = page.locator(".label", has=page.get_by_role("heading", name="Extreme Heat"))
    outcome = card.locator("[data-outcome]:visible")
    expect(outcome).to_have_text("Misses a minimum.")
    card.get_by_role("button", name="Try it on the slider").click()
    expect(outcome).to_have_text("This label would pass.")
    assert f"Move the cut-off to {readout(card)['cutoff']}," in page.locator("header").inner_text()

    card.get_by_role("link", name="How to use them").click()
    text = page.locator("#chosen-cutoffs pre").inner_text()
    (tmp_path / "cutoffs.toml").write_text(text)
    settings["decision"]["cutoffs"] = "cutoffs.toml"
    if not is_pinned:
        lines = text[text.index("# [baseline]") : text.index("[cutoffs]")].replace("# ", "")
        settings["baseline"] |= tomllib.loads(lines)["baseline"]
    config.write_text(tomli_w.dumps(settings))
    report = audit.run(config)
    assert (report.blocking, report.warnings) == (["Urban Flooding"], [])
    assert {label.label: label.status for label in report.labels}["Extreme Heat"] == "pass"
