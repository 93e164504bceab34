import csv

from playwright.sync_api import expect

from audit.render.mistakes_csv import MISTAKE_COLUMNS

NO_STORAGE = "Object.defineProperty(window, 'localStorage', {get() { throw new DOMException('', 'SecurityError') }})"


def rows(page):
    return page.locator("#workbench li")


def button(row, name):
    return row.get_by_role("button", name=name)


def download(page, folder):
    with page.expect_download() as started:
        page.get_by_role("button", name="Download answers").click()
    file = folder / started.value.suggested_filename
    started.value.save_as(file)
    return file


def read(file):
    with file.open(encoding="utf-8-sig", newline="") as stream:
        return list(csv.DictReader(stream))


def test_answers_survive_a_reload_and_correct_the_next_audit(audited, tables, visit, tmp_path):
    first = audited(*tables())
    page = visit(first)
    page.get_by_label("Kind").select_option("false alarm")
    button(rows(page).first, "Yes").click()
    rows(page).first.get_by_label("Note").fill('=it does, "plainly"')
    button(rows(page).nth(1), "Yes").focus()
    page.keyboard.type("yn")

    page.reload()
    expect(page.locator("#progress")).to_contain_text("3 of")
    page.get_by_label("Kind").select_option("false alarm")
    expect(button(rows(page).nth(2), "No")).to_have_attribute("aria-pressed", "true")
    expect(rows(page).first.get_by_label("Note")).to_have_value('=it does, "plainly"')

    file = download(page, tmp_path)
    assert file.read_text(encoding="utf-8").startswith("\ufeff" + ",".join(MISTAKE_COLUMNS))
    answers = [(row["label_applies"], row["note"]) for row in read(file)]
    assert answers == [("yes", '\'=it does, "plainly"'), ("yes", ""), ("no", "")]

    second = audited(*tables(), truth={"corrections": str(file)})
    before, after = first.report.micro, second.report.micro
    assert (after.tp, after.fp) == (before.tp + 2, before.fp - 2)
    corrections = visit(second).locator("#corrections")
    expect(corrections.get_by_role("row", name="All tags together")).to_contain_text(f"{before.fp} → {after.fp}")


def test_awkward_ids_come_back_as_mistakes_csv_spells_them(audited, visit, tmp_path):
    ids = ["007", "=1+1", "'=x", "'plain", "1e5", "MARCH1", "-3", 'a,"b"', "two\nlines", "12345678901234567", "é🌊"]
    tables = {"id": ids, "@label": [0.9] * len(ids)}, {"id": ids, "@label": [False] * len(ids)}
    first = audited(*tables)
    page = visit(first)
    button(rows(page).first, "Yes").focus()
    page.keyboard.type("y" * len(ids))
    file = download(page, tmp_path)

    expected = [row | {"label_applies": "yes"} for row in read(first.file.with_name("mistakes.csv"))]
    assert sorted(read(file), key=str) == sorted(expected, key=str)
    assert audited(*tables, truth={"corrections": str(file)}).report.micro.tp == len(ids)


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
    button(rows(page).first, "No").click()
    page.locator("select[name=answer]").select_option("answered")
    expect(rows(page)).to_have_count(1)
    page.locator("select[name=answer]").select_option("open")
    left = expect_only(lambda mistake: mistake is not left[0])
    page.get_by_label("Search").fill("TITLE item-3")
    expect_only(lambda mistake: "item-3" in mistake.title)


def test_a_double_click_answers_a_long_note_shows_and_an_answer_can_be_taken_back(in_full, visit):
    page = visit(in_full)
    button(rows(page).first, "Yes").dblclick()
    expect(button(rows(page).first, "Yes")).to_have_attribute("aria-pressed", "true")
    note = rows(page).first.get_by_label("Note")
    note.fill("A long note. " * 15)
    assert note.evaluate("box => box.scrollWidth <= box.clientWidth && box.scrollHeight <= box.clientHeight")
    note.clear()
    button(rows(page).first, "Take back").click()
    expect(page.get_by_role("button", name="Download answers")).to_be_disabled()


def test_answers_follow_a_rerun_but_not_into_another_audit(audited, tables, visit):
    predictions, truth = tables()
    page = visit(audited(predictions, truth))
    button(rows(page).first, "Yes").click()

    for result, answered in [
        (audited(predictions, truth, name="another"), "0 of"),
        (audited(predictions, truth), "1 of"),
    ]:
        page.goto(result.file.as_uri())
        assert page.locator("#progress").text_content().startswith(answered)


def test_two_tabs_keep_each_others_answers(in_full, visit):
    one = visit(in_full)
    other = one.context.new_page()
    go(other, in_full)
    button(rows(one).first, "Yes").click()
    button(rows(other).nth(1), "No").click()
    expect(one.locator("#progress")).to_contain_text("2 of")


def test_without_storage_it_says_so_and_still_downloads(in_full, visit, tmp_path):
    page = visit(in_full, before=NO_STORAGE)
    expect(page.get_by_role("alert")).to_contain_text("cannot keep your answers")
    button(rows(page).first, "No").click()
    assert [row["label_applies"] for row in read(download(page, tmp_path))] == ["no"]


def false_alarms(*ids):
    """Tables in which these of the items a to d are tagged, and none should be."""
    return {"id": [*"abcd"], "Heat": [0.9 if id_ in ids else 0.1 for id_ in "abcd"]}, {
        "id": [*"abcd"],
        "Heat": [False] * 4,
    }


def go(page, result):
    page.goto(f"{result.file.as_uri()}#mistakes")


def row_of(page, id_):
    return rows(page).filter(has=page.locator(f".title:text-is('{id_}')"))


def votes(file):
    return sorted((row["id"], row["label_applies"], row["reviewed_by"]) for row in read(file))


def test_an_answer_taken_back_after_a_download_no_longer_stands_whatever_the_name(audited, visit, tmp_path):
    tables, folder = false_alarms("a", "b"), tmp_path / "corrections"
    page = visit(audited(*tables))
    for id_ in "ab":
        button(row_of(page, id_), "Yes").click()
    download(page, folder)
    expect(page.locator("#repeats")).to_contain_text("repeats 2 answers")
    page.get_by_label("Your name").fill("Ann")
    button(row_of(page, "a"), "Take back").click()
    button(row_of(page, "b"), "No").click()
    assert votes(download(page, folder)) == [("a", "withdrawn", ""), ("b", "no", "Ann"), ("b", "withdrawn", "")]
    report = audited(*tables, truth={"corrections": str(folder)}).report
    assert (report.micro.fp, report.corrections.answers, report.corrections.changed) == (2, 1, 0)


def test_confirmed_mistakes_come_back_answered_and_only_their_curator_can_withdraw_them(audited, visit, tmp_path):
    tables, folder = false_alarms("a", "b", "c"), tmp_path / "corrections"
    folder.mkdir()
    lines = ["id,label,label_applies,note,reviewed_by", "a,Heat,no,<i>Cold</i>,Ann", "b,Heat,no,,Ann", "b,Heat,no,,Bo"]
    (folder / "mistakes.csv").write_text("\n".join(lines))  # a name that sorts after "corrections"
    first = audited(*tables, truth={"corrections": str(folder)})
    assert "Confirmed by Ann: the label does not apply. &lt;i&gt;Cold" in first.html
    page = visit(first)
    expect(page.locator("#corrections")).to_contain_text("3 answers to 2 questions")
    expect(page.locator("#progress")).to_have_text("2 of 3 answered")
    expect(row_of(page, "a")).to_contain_text("Confirmed by Ann: the label does not apply. <i>Cold</i>")
    expect(button(page, "Take back")).to_have_count(0)
    expect(button(page, "Download answers")).to_be_disabled()

    page.get_by_label("Your name").fill("ann")
    for id_ in "ab":
        button(row_of(page, id_), "Take back").click()
    expect(page.locator("#progress")).to_have_text("1 of 3 answered")
    assert votes(download(page, folder)) == [("a", "withdrawn", "Ann"), ("b", "withdrawn", "Ann")]
    shown = audited(*tables, truth={"corrections": str(folder)}).report.mistakes.shown
    assert {mistake.id: mistake.confirmed_by for mistake in shown} == {"a": [], "b": ["Bo"], "c": []}


def test_answers_from_another_runs_page_are_carried_over_or_named_but_never_repeated(audited, visit, tmp_path):
    first, second = audited(*false_alarms("a", "b", "c")), audited(*false_alarms("a", "b"))
    page = visit(first)
    button(row_of(page, "a"), "Yes").click()
    download(page, tmp_path)
    for id_ in "bc":
        button(row_of(page, id_), "Yes").click()

    go(page, second)
    notice = page.locator("#other-pages")
    for words in ("does not count 1 answer", "includes 1 answer", "leaves out 1 answer"):
        expect(notice).to_contain_text(words)
    assert votes(download(page, tmp_path)) == [("b", "yes", "")]
    notice.get_by_role("link").click()
    assert ("c", "yes", "") in votes(download(page, tmp_path))
    expect(notice).to_be_hidden()


def test_answers_that_a_page_of_release_1_kept_survive_its_rewriting(audited, visit, tmp_path):
    page = visit(audited(*false_alarms("a")))
    page.evaluate("""() => localStorage.setItem(
        JSON.parse(document.getElementById("mistakes-data").textContent).pageKey + '["a","Heat"]',
        '{"applies": "yes", "note": ""}')""")
    page.reload()
    assert votes(download(page, tmp_path)) == [("a", "yes", "")]
