import json

import polars as pl
import pytest

from audit.commands.handoff import write_handoff
from audit.commands.run import run_audit
from audit.common.errors import AuditError
from tests.support.texts import planted


@pytest.fixture
def config(project):
    """The last ten items are unreviewed. Curators have answered two, of which one is in a reviewed item's family.

    So is an item that was never scored.
    """
    scores, truth = planted("<b>reservoir</b>")
    catalog = truth.select("id", "title", family=pl.col("id").replace("item-999", "item-0"))
    catalog = pl.concat([catalog, catalog.head(1).with_columns(id=pl.lit("item-1000"))])
    answers = project.file("answers", "id,label,label_applies\nitem-998,a,no\nitem-999,a,yes\n")
    config = project.config(
        scores,
        truth.select("id", "a").head(990),
        items={"path": str(project.file("catalog", catalog)), "title": "title", "group": "family"},
        minimums={"precision": 0.9},
        publish={"answers": str(answers)},
        guidelines={"a": "Water in the streets."},
    )
    run_audit(config)
    return config


def test_programs_get_the_patterns_and_both_tables(config, tmp_path):
    write_handoff(config, None, out := tmp_path / "handoff.json")
    found = json.loads(out.read_text())
    (label,) = found["labels"]
    assert (label["guideline"], label["patterns"][0]["value"]) == ("Water in the streets.", "reservoir")
    assert sum(bool(each["patterns"]) for each in label["examples"]) == 20
    assert found["training"] == [{"id": "item-998", "label": "a", "applies": False, "source": "queue"}]
    assert {each["id"] for each in found["held_out"]} == {f"item-{at}" for at in (*range(990), 999, 1000)}


def test_the_page_holds_its_tables_and_shows_text_as_text(config, tmp_path, browser):
    write_handoff(config, None, out := tmp_path / "handoff.html")
    page = browser.new_page()
    page.goto(out.as_uri())
    assert "<b>reservoir</b>" in page.locator(".examples").first.inner_text()
    for name, rows in (("held-out.csv", 992), ("training.csv", 1)):
        with page.expect_download() as download:
            page.get_by_text(f"Save {name}").click()
        assert pl.read_csv(download.value.path()).height == rows
    page.close()


def test_an_item_that_no_longer_judges_is_no_example(config, tmp_path):
    pl.read_parquet(config.truth.path).filter(pl.col("id") != "item-200").write_parquet(config.truth.path)
    examples = write_handoff(config, None, tmp_path / "handoff.json").examples["a"]
    assert (len(examples), "item-200" in [each.id for each in examples]) == (79, False)


def test_it_replaces_only_its_own_kind_of_file(config, tmp_path):
    for name in ("handoff.html", "handoff.json"):
        write_handoff(config, None, tmp_path / name)
        write_handoff(config, None, tmp_path / name)
    (mine := tmp_path / "mine.html").write_text("<p>Mine</p>")
    with pytest.raises(AuditError, match="not a file that `handoff` wrote"):
        write_handoff(config, None, mine)
    assert mine.read_text() == "<p>Mine</p>"
