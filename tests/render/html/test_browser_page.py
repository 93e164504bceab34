import polars as pl
import pytest
from playwright.sync_api import expect

MARKUP = "</script><img src=x onerror=\"document.title='hit'\"><!--{{ 7 * 7 }}"
PHONE = {"width": 340, "height": 700}
LAYOUT_FAULTS = """() => {
  const faults = [], box = (element) => element.getBoundingClientRect();
  const table = document.querySelector(".scorecard"), rulers = [...table.querySelectorAll(".ruler")];
  table.querySelectorAll(".strip").forEach((strip, at) => {
    const [own, ruler] = [box(strip), box(rulers[at % rulers.length])];
    if (Math.abs(own.left - ruler.left) + Math.abs(own.right - ruler.right) > 1) faults.push("a shifted track");
  });
  const ticks = [...table.querySelectorAll(".ruler text")].map(box).filter((tick) => tick.width);
  if (ticks.some((tick, at) => at && tick.left < ticks[at - 1].right)) faults.push("ticks overprint");
  const texts = document.createTreeWalker(document.body, NodeFilter.SHOW_TEXT), range = new Range();
  while (texts.nextNode()) {
    const text = texts.currentNode;
    for (const word of text.parentElement.closest("th") ? text.data.matchAll(/\\w+/g) : []) {
      range.setStart(text, word.index);
      range.setEnd(text, word.index + word[0].length);
      if (range.getClientRects().length > 1) faults.push(word[0]);
    }
  }
  return faults;
}"""


@pytest.fixture
def hostile(audited, tables):
    labels = [MARKUP, "W" * 500]
    predictions, truth = (table.with_columns(id=MARKUP + pl.col("id")) for table in tables(labels))
    truth = truth.with_columns(title=pl.lit(MARKUP * 9), url=pl.lit("javascript:alert(1)"), site=pl.lit(MARKUP))
    return audited(
        predictions,
        truth,
        predictions,
        items={"title": "title", "link": "url", "slices": ["site"]},
        costs={"chosen_by": MARKUP, "why": MARKUP},
    )


def unfold(page):
    page.locator("details").evaluate_all("parts => parts.forEach(part => part.open = true)")


@pytest.mark.parametrize("script", [True, False])
def test_users_text_stays_text(hostile, visit, script):
    # With the page's own policy off, so that escaping alone has to hold.
    page = visit(hostile, java_script_enabled=script, bypass_csp=True)
    expect(page.get_by_role("heading", name=MARKUP, level=3)).to_be_visible()
    expect(page.locator("#workbench li").first).to_contain_text(MARKUP)
    expect(page.locator("img, a[href]:not([href^='#'], [href^='.'])")).to_have_count(0)


@pytest.mark.parametrize("result", ["in_full", "hostile"])
def test_nothing_overflows_a_phone(result, visit, request):
    page = visit(request.getfixturevalue(result), viewport=PHONE)
    unfold(page)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]
    slices = page.locator("#slices .scroll").first
    assert slices.evaluate("box => (box.scrollLeft = 999, box.scrollLeft)") > 0
    assert slices.locator("tbody th").first.bounding_box()["x"] >= slices.bounding_box()["x"]


def test_the_page_is_whole_without_javascript(in_full, visit):
    page = visit(in_full, folded=True, java_script_enabled=False)
    expect(page.get_by_role("heading", level=1)).to_have_text(in_full.report.summary)
    for part in (".curve", ".trade-off", ".changes", ".heat-map", "#costs table"):
        expect(page.locator(part).first).to_be_visible()
    surest = in_full.report.mistakes.shown[0]
    expect(page.get_by_role("link", name=surest.title).first).to_have_attribute("href", surest.link)
    expect(page.locator("button:visible, input:visible, select:visible")).to_have_count(0)


def test_print_takes_a_few_pages_and_adds_what_was_opened(audited, tables, visit):
    labels = [f"label {at}" for at in range(12)]
    page = visit(audited(*tables(labels), items={"slices": ["site"]}, costs={"miss": 3}), folded=True)
    assert page.pdf(format="A4").count(b"/Type /Page\n") in (3, 4, 5)
    page.get_by_role("heading", name="Slice by slice").click()
    page.emulate_media(media="print")
    expect(page.locator(".heat-map").first).to_be_visible()
    expect(page.locator("#workbench")).to_be_hidden()
    assert (
        page.locator("#more-labels").bounding_box()["height"]
        > page.locator("#more-labels table").bounding_box()["height"]
    )
    expect(page.locator("input:visible, select:visible")).to_have_count(0)


def test_a_link_to_a_folded_label_opens_it(audited, tables, visit):
    page = visit(audited(*tables(), minimums={"recall": 0.1}), folded=True)
    expect(page.locator(".label").last.locator(".counts")).to_be_hidden()
    page.locator("#scorecard a").last.click()
    expect(page.locator(".label").last.locator(".counts")).to_be_visible()


def test_the_page_is_short_and_a_reload_keeps_its_folds_filters_and_sliders(in_full, visit):
    page = visit(in_full, folded=True)
    assert page.evaluate("document.documentElement.scrollHeight") < 2200
    expect(page.locator(".fold[open]")).to_have_count(0)
    page.locator("#scorecard a").first.click()
    slider = page.get_by_role("slider").first
    slider.press("ArrowRight")
    moved = slider.input_value()
    page.get_by_role("heading", name="Mistakes to work through").click()
    page.get_by_label("Kind").select_option("miss")
    page.reload()
    expect(page.locator(".fold[open]")).to_have_count(2)
    expect(slider).to_have_value(moved)
    expect(page.get_by_label("Kind")).to_have_value("miss")


def test_a_slice_leads_to_its_mistakes_and_print_names_the_filter(in_full, visit):
    page = visit(in_full, folded=True)
    total = sum(mistake.slices["site"] == "north" for mistake in in_full.report.mistakes.shown)
    page.get_by_role("heading", name="Slice by slice").click()
    page.locator("#slices").get_by_role("link", name="north").first.click()
    expect(page.locator("#matches")).to_have_text(f"Showing 12 of {total}")
    page.get_by_role("button", name="Clear the filters").click()
    page.get_by_label("Search").fill("North")
    page.emulate_media(media="print")
    assert page.locator(".tally").inner_text().strip() == f"Showing 12 of {total}. Filtered by: Search “North”."


def test_tracks_lie_under_their_scales_and_print_breaks_no_word_or_scale(audited, tables, visit):
    labels = [f"Infrastructural{letter}" for letter in "abcdefghi"]
    result = audited(*tables(labels), items={"slices": ["site"]}, minimums={"precision": 0.9, "recall": 0.5})
    with_f1 = audited(*tables(), minimums={"f1": 0.9})
    for each in (result, with_f1):
        page = visit(each)
        for media, width in (("screen", 1200), ("print", 688)):
            page.set_viewport_size({"width": width, "height": 900})
            page.emulate_media(media=media)
            assert page.evaluate(LAYOUT_FAULTS) == []
            assert page.evaluate("document.documentElement.scrollWidth") == width
