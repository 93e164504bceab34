from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from scipy.stats import fisher_exact

import audit
from audit.stats.association import log_chance
from tests.support.tables import table
from tests.support.texts import SEARCHED, described, planted, with_outcomes

MINIMUMS = {"precision": 0.9, "recall": 0.85}


def patterns(project, *inputs, **sections):
    return project.stored(*inputs, **{"items": SEARCHED, "minimums": MINIMUMS} | sections).labels[0].patterns


def gists(found):
    return [(each.mistake, each.column, each.value, each.mistakes, each.items) for each in found]


def test_a_word_is_counted_on_the_reviews_and_on_the_corpus(project):
    scores, truth = planted()
    unreviewed = table({"id": [f"other-{n}" for n in range(50)], "a": [0.9] * 30 + [0.1] * 20})
    catalog = pl.concat([truth.select("id", "title"), unreviewed.select("id", title=pl.lit("A RESERVOIR's reservoir"))])
    items = {"path": str(project.file("catalog", catalog)), "title": "title"}
    (found,) = patterns(project, pl.concat([scores, unreviewed]), truth.select("id", "a"), items=items)
    assert gists([found]) == [("false alarm", "title", "reservoir", 20, 20)]
    assert (found.share, found.within, found.without, found.tags) == (0.5, 0, pytest.approx(200 / 220), 50)


def test_tags_are_not_counted_where_only_the_reviews_have_the_column(project):
    scores, truth = planted()
    (found,) = patterns(project, scores, truth.head(990))
    assert found.tags is None


@pytest.mark.parametrize(
    ("written", "joiner", "value"),
    [
        ("Sea-Level", ", ", "sea"),
        ("ВОДОХРАНИЛИЩЕ", " ", "водохранилище"),
        ("خزان", " ", "خزان"),
        ("जलाशय", " ", "जलाशय"),
        ("水库水位", "", "水库水位"),
        ("ダムの貯水", "", "ダムの貯水"),
        ("อ่างเก็บน้ำ", "", "อ่างเก็บน้ำ"),
        ("Re\u0301servoir", " ", "réservoir"),
    ],
)
def test_words_are_found_in_any_script(project, written, joiner, value):
    assert gists(patterns(project, *planted(written, joiner))) == [("false alarm", "title", value, 20, 20)]


def test_a_pair_is_named_where_each_of_its_words_is_innocent(project):
    scores, truth = planted("sea level")
    row = pl.int_range(pl.len())
    extra = pl.when(row < 30).then(pl.lit(" sea")).when(row < 60).then(pl.lit(" level")).when(row < 70)
    truth = truth.with_columns(pl.col("title") + extra.then(pl.lit(" sea, level")).otherwise(pl.lit("")))
    assert gists(patterns(project, scores, truth)) == [("false alarm", "title", "sea level", 20, 20)]


def test_a_word_is_named_without_a_neighbour_that_adds_nothing(project):
    scores, truth = planted("synthetic reservoir")
    truth = truth.with_columns(pl.col("title") + ", synthetic")
    assert gists(patterns(project, scores, truth)) == [("false alarm", "title", "reservoir", 20, 20)]


def test_words_that_say_nothing_are_no_pattern(project):
    assert "the" not in [each.value for each in patterns(project, *planted("the"))]
    scores, truth = planted()
    has_it = pl.Series(np.arange(1000) % 3 == 0) | pl.int_range(1000).is_between(200, 239)
    titles = pl.when(has_it).then(pl.lit("ang w1")).otherwise(pl.lit("w22 w1"))
    assert patterns(project, scores, truth.with_columns(title=titles + (pl.int_range(1000) % 7).cast(pl.String))) == []


def test_a_length_is_named_and_not_the_words_that_long_texts_have(project):
    random = np.random.default_rng(0)
    is_long = np.arange(1000) % 10 == 0
    is_long[200:240] = True
    titles = [" ".join(f"w{word}" for word in random.integers(0, 200, 60 if long else 4)) for long in is_long]
    (found,) = patterns(project, *with_outcomes(200, 40, 0, 760, title=titles), items={"title": "title"})
    assert (found.match, found.mistakes) == ("length", 40)


def test_values_blanks_and_ranges_are_found_in_a_csv_with_decimal_commas(project):
    random = np.random.default_rng(0)
    age = np.where(np.isin(np.arange(900), range(300, 340)), 80, 0) + random.integers(0, 160, 900) / 2
    language = ["en"] * 340 + [None] * 20 + ["es"] * 20 + ["en"] * 520
    scores, truth = with_outcomes(300, 40, 40, 520, age=age, language=language)
    csv = truth.write_csv(separator=";", decimal_comma=True)
    old, *others = patterns(project, scores, csv, items={"explain": ["age", "language"]})
    assert (old.match, old.mistake) == ("range", "false alarm")
    assert old.mistakes == (age[300:340] >= float(old.value.removesuffix(" or more"))).sum() > 30
    assert {each.name for each in others} == {"nothing in the language", 'language = "es"'}


def test_weights_decide_the_shares_and_one_heavy_item_makes_no_pattern(project):
    scores, truth = planted()
    weights = np.ones(1000)
    weights[220:240] = 1.5
    (found,) = patterns(project, scores, truth.with_columns(sample_weight=weights))
    assert (found.mistakes, found.share, found.without) == (20, 0.4, pytest.approx(200 / 230))
    weights[220:240] = 200  # the word is then in a sliver of the corpus's false alarms
    assert patterns(project, scores, truth.with_columns(sample_weight=weights)) == []


def test_a_group_counts_as_one_item(project):
    scores, truth = planted()
    row = pl.int_range(pl.len())
    for families, expected in ((2, 0), (20, 1)):
        grouped = truth.with_columns(family=pl.when(row.is_between(200, 219)).then(200 + row % families).otherwise(row))
        assert len(patterns(project, scores, grouped, items=SEARCHED | {"group": "family"})) == expected


def test_random_mistakes_seldom_show_a_pattern(project):
    random = np.random.default_rng(0)
    is_true = random.random((100, 2000)) < 0.15
    is_tagged = is_true ^ (random.random(is_true.shape) < np.where(is_true, 0.3, 0.05))
    names = [f"label {at}" for at in range(100)]
    truth = dict(zip(names, is_true, strict=True)) | described(2000, random)
    report = project.stored(dict(zip(names, is_tagged, strict=True)), truth, items=SEARCHED, minimums=MINIMUMS)
    assert report.mistakes.searched == ["title", "language", "age"]
    assert sum(label.has_patterns for label in report.labels) <= 5


def test_new_mistakes_are_searched_by_themselves(project):
    language = ["en"] * 300 + ["es"] * 7 + ["en"] * 893
    scores, truth = with_outcomes(300, 300, 0, 600, language=language)
    deployed = scores.with_columns(a=pl.when(pl.int_range(pl.len()).is_between(300, 309)).then(0.1).otherwise("a"))
    truth = truth.with_columns(language=pl.when(pl.int_range(pl.len()) < 3).then(pl.lit("es")).otherwise("language"))
    label = project.stored(scores, truth, deployed, items={"explain": ["language"]}, minimums=MINIMUMS).labels[0]
    assert label.patterns == []
    assert [(each.value, each.new, each.all_new) for each in label.new_patterns] == [("es", 7, 10)]


def test_a_search_on_some_cases_still_counts_them_all_however_the_work_is_cut(project):
    language = np.where(np.arange(16_000) % 4 == 0, "es", "en")
    language[:8_000] = "en"
    inputs = with_outcomes(8_000, 8_000, language=language)
    sections = {"items": {"explain": ["language"]}, "minimums": MINIMUMS}
    whole = patterns(project, *inputs, **sections)
    assert gists(whole) == [("false alarm", "language", "es", 2000, 2000)]
    assert patterns(project, *inputs, **sections, compute={"shards": 3}) == whole


def test_a_pattern_leads_to_its_mistakes_although_others_are_surer(project):
    scores, truth = planted()
    scores = scores.with_columns(a=pl.when(pl.int_range(pl.len()).is_between(200, 219)).then(0.6).otherwise("a"))
    project.sizes = replace(project.sizes, mistakes_in_page=40, batch_rows=300)
    report, listed = project.explained(project.config(scores, truth, items=SEARCHED, minimums=MINIMUMS))
    planted_ids = {f"item-{at}" for at in range(200, 220)}
    assert len(report.mistakes.shown) == 40
    assert {each.id for each in report.mistakes.shown if each.patterns == ['"reservoir" in the title']} == planted_ids
    assert set(listed.filter(pl.col("patterns").list.len() > 0)["id"]) == planted_ids
    assert listed.height == 80


def test_a_label_that_passes_is_not_searched(project):
    report = project.stored(*planted(), items=SEARCHED, minimums={"precision": 0.5})
    assert (report.labels[0].patterns, report.mistakes.searched) == ([], [])


@pytest.mark.parametrize("explain", [["language"], True])
def test_no_column_reaches_a_stored_file_unless_it_is_named(project, explain):
    scores, truth = planted()
    secret = (
        pl.when(pl.int_range(pl.len()).is_between(240, 279)).then(pl.lit("Confidential")).otherwise(pl.lit("Public"))
    )
    report = project.stored(scores, truth.with_columns(patient=secret), items={"explain": explain}, minimums=MINIMUMS)
    assert report.verdict == "fail"
    files = [file for file in (project.folder / "reports").rglob("*") if file.is_file()]
    assert any(b"onfidential" in file.read_bytes() for file in files) == (explain is True)


def test_all_columns_are_those_without_another_use(project):
    scores, truth = planted()
    truth = truth.with_columns(sample_weight=1.0, url=pl.lit("https://example.org"), remark=pl.lit("none"))
    report = project.stored(
        scores, truth, items={"explain": True, "link": "url"}, truth={"ignore": ["remark"]}, minimums=MINIMUMS
    )
    assert report.mistakes.searched == ["title", "language", "age"]


def test_a_notebook_gets_them_too():
    scores, truth = planted()
    config = {"items": {"title": "title"}}
    report = audit.evaluate(truth.select("a", "title"), scores.select("a"), precision=0.9, config=config)
    assert "20 of its 40 false alarms have &#34;reservoir&#34; in the title" in report._repr_html_()


@pytest.mark.parametrize("cells", [(8, 2, 30, 200), (5, 0, 25, 170), (120, 300, 200, 2000), (3, 30, 30, 200)])
def test_the_p_value_is_fishers_or_a_little_more(cells):
    a, c, b, d = cells
    exact = fisher_exact([[a, c], [b, d]], alternative="greater").pvalue
    found = np.exp(log_chance(np.array([[a], [c]], float), np.array([a + b, c + d], float)))[0]
    assert exact * (1 - 1e-9) <= found <= (1.02 * exact if exact < 0.01 else 1)
