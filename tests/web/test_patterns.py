import re

import polars as pl

from tests.support.curators import CARDS

HOME = "audits/portal/"


def test_a_pattern_leads_to_its_mistakes_and_the_hand_off_is_at_hand(studio, sign_in):
    catalog = pl.read_parquet(file := studio.folder / "catalog.parquet")
    catalog.with_columns(
        title=pl.when(pl.int_range(pl.len()) < 100).then(pl.lit("Night heat")).otherwise("title")
    ).write_parquet(file)
    studio.audit("bad")
    ann = sign_in("Ann").open(HOME)
    assert '50 of its 50 misses have "night" in the title' in ann.text
    page, anchor = re.search(r'href="../../([^"]*)#([^"]*)">See them', ann.page.text).groups()
    assert f'id="{anchor}"' in ann.open(page).page.text
    assert "200 items will judge the next model" in ann.open(HOME + "handoff").text


def test_a_card_asks_for_no_parent_that_follows_from_its_other_labels(studio, sign_in):
    studio.configure(parents={"Hazards": ["Floods", "Heat"]})
    studio.draw(4, ["Ann"])
    ann = sign_in("Ann").open(CARDS + "sample")
    assert "Hazards" not in ann.text
    item = ann.card["item"]
    ann.answer(applies="Heat")
    assert studio.ticked()[item] == ["Heat", "Hazards"]
