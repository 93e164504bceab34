from playwright.sync_api import expect


def rows(page):
    return page.locator("#workbench li")


def test_search_and_filters_narrow_the_list(in_full, visit):
    page, left = visit(in_full), in_full.report.mistakes.shown

    def expect_only(keep):
        kept = [mistake for mistake in left if keep(mistake)]
        assert 0 < len(kept) < len(left)
        expect(page.locator("#matches")).to_have_text(f"Showing {min(len(kept), 12)} of {len(kept)}")
        expect(rows(page).first.get_by_role("link")).to_have_attribute("href", kept[0].link)
        return kept

    page.locator("select[name=label]").select_option("Heat")
    left = expect_only(lambda mistake: mistake.label == "Heat")
    page.get_by_label("Kind").select_option("false alarm")
    left = expect_only(lambda mistake: mistake.mistake == "false alarm")
    page.get_by_label("New since the baseline").check()
    left = expect_only(lambda mistake: mistake.new)
    page.locator("select[name=slice]").select_option("site: north")
    left = expect_only(lambda mistake: mistake.slices["site"] == "north")
    page.get_by_label("Search").fill("TITLE item-3")
    expect_only(lambda mistake: "item-3" in mistake.title)


def test_a_mailed_report_shows_what_is_confirmed_and_offers_the_file_for_the_rest(audited, visit, tmp_path):
    tables = {"id": [*"abc"], "Heat": [0.9] * 3}, {"id": [*"abc"], "Heat": [False] * 3}
    (fixes := tmp_path / "fixes.csv").write_text("id,label,label_applies,note,reviewed_by\na,Heat,no,<i>Cold</i>,Ann\n")
    page = visit(audited(*tables, truth={"corrections": str(fixes)}))
    expect(page.get_by_role("link", name="mistakes.csv").first).to_have_attribute("href", "./mistakes.csv")
    expect(page.locator(".to-card")).to_have_count(0)
    page.locator("select[name=answer]").select_option("answered")
    expect(rows(page)).to_contain_text("Confirmed by Ann: the label does not apply. <i>Cold</i>")
    page.locator("select[name=answer]").select_option("open")
    expect(rows(page)).to_have_count(2)
