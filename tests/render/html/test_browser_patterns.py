import polars as pl
import pytest
from playwright.sync_api import expect

from audit.render.markdown import render_markdown
from audit.render.terminal import format_report
from tests.support.tables import synthetic, table
from tests.support.texts import planted

SENTENCE = (
    '20 of its 40 false alarms have "reservoir" in the title, as do 20 of its 240 tags in all; '
    "precision is 0.0% on such items, and 90.9% without them."
)


@pytest.fixture
def explained(audited):
    return audited(*planted(), items={"title": "title"}, guidelines={"a": "Water in the <i>streets</i>."})


def test_every_view_tells_the_pattern_as_an_association(explained):
    for text in (format_report(explained.report), render_markdown(explained.report, None)):
        assert SENTENCE in text
        assert "association" in text
    marks = pl.read_csv(explained.file.with_name("mistakes.csv"))["patterns"]
    assert marks.drop_nulls().to_list() == ['"reservoir" in the title'] * 20


@pytest.mark.parametrize("from_another_page", [False, True])
def test_a_pattern_leads_to_those_mistakes_and_the_guideline(explained, visit, from_another_page):
    page = visit(explained, folded=True)
    expect(page.locator(".verdict")).to_contain_text(SENTENCE)
    if from_another_page:
        page.goto("about:blank")
        page.goto(explained.file.as_uri() + "#pattern-0-0")
    else:
        page.locator(".verdict").get_by_text("See them").click()
    expect(page.locator("#matches")).to_have_text("Showing 12 of 20")
    expect(page.locator("#workbench li").first).to_contain_text("reservoir")
    expect(page.locator("#guideline")).to_have_text("Guideline. Water in the <i>streets</i>.")
    expect(page.locator("#guideline")).to_be_in_viewport()


def test_the_scorecard_shows_the_tree_with_the_worst_family_first(audited, visit):
    scores, truth = synthetic(labels=3, noise=0.5)
    scores["label 2"] = scores["label 2"][::-1]
    result = audited(table(scores), table(truth), parents={"Top": ["Middle"], "Middle": ["label 1", "label 2"]})
    rows = visit(result).locator(".scorecard").first.locator("tbody th")
    found = rows.evaluate_all(
        "rows => rows.map(row => [row.firstElementChild.textContent, row.style.getPropertyValue('--depth')])"
    )
    assert found == [["Top", ""], ["Middle", "1"], ["label 2", "2"], ["label 1", "2"], ["label 0", ""]]
    assert "\n· · label 2 " in format_report(result.report)
