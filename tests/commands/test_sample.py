import numpy as np
import openpyxl
import polars as pl
import pytest

from audit.commands.sample import write_sample
from audit.common.errors import AuditError
from audit.sampling.design import Design, Interest, shares_of
from tests.support.reports import codes, counts, counts_by_label
from tests.support.sheets import LABELS, SCORES, TRUTH, fill, read
from tests.support.tables import as_long, synthetic, table


def sample(project, size, name="sheet.csv", scores=SCORES, seed=None, extend=None, **sections):
    write_sample(project.config(scores, **sections), size, project.folder / name, seed, extend)
    return project.folder / name


def test_shares_follow_the_ranks():
    scores = np.array([0.9, 0.8, 0.3, 0.1])
    interest = np.array([1 / 2, 1 / 2, 1 / 3, 1 / 4])
    assert shares_of([Interest.of(np.arange(4), scores, 0.5, 4)], 4) == pytest.approx(
        0.7 * interest / interest.sum() + 0.3 / 4
    )


def test_weights_stand_for_the_corpus_on_average():
    shares = shares_of([Interest.of(np.arange(2000), SCORES["label 0"].to_numpy(), 0.5, 2000)], 2000)
    totals = [
        Design.draw(SCORES["id"], shares, seed, 200).items.filter("chosen")["weight"].sum() for seed in range(200)
    ]
    assert np.mean(totals) == pytest.approx(2000, rel=0.02)


def test_the_sheet_shows_no_scores_and_needs_no_truth(project):
    sheet = read(sample(project, 300, scores=SCORES.with_columns(name=pl.lit("=Title")), items={"title": "name"}))
    assert sheet.columns == ["id", "name", *LABELS, "reviewed", "sample_weight"]
    assert (sheet["id"].n_unique(), sheet["name"][0], sheet["label 0"].null_count()) == (300, "'=Title", 300)
    assert not sheet["sample_weight"].cast(pl.Float64).is_sorted()


def test_the_same_seed_draws_the_same_sheet_from_any_layout_and_order(project):
    long = as_long(SCORES).reverse()
    again = sample(project, 100, "b.csv", long, predictions={"label": "label", "value": "value"}, compute={"shards": 3})
    assert read(sample(project, 100, "a.csv")).equals(read(again))
    assert set(read(sample(project, 100, "c.csv", seed=5))["id"]) != set(read(again)["id"])


def test_a_filled_sheet_is_a_truth_whose_intervals_cover_the_corpus_figures(project):
    report = project.report(SCORES, fill(sample(project, 400)), truth={"tags": "the usual truth's lists"})
    assert (report.verdict, report.items.reviewed) == ("pass", 400)
    assert [each.role for each in report.run.inputs] == ["predictions", "truth", "design"]
    for estimate, whole in zip(report.labels, project.report(SCORES, TRUTH).labels, strict=True):
        assert estimate.precision.low <= whole.precision.value <= estimate.precision.high
        assert estimate.recall.low <= whole.recall.value <= estimate.recall.high


def test_the_design_gives_the_weight_of_a_hidden_miss(project):
    sheet = fill(sample(project, 400))
    design = Design.read(project.folder / "sheet.design.parquet").items.join(SCORES, on="id")
    ranks = design["label 0"].rank("max", descending=True).to_numpy().astype(float)
    is_flagged, weights = (design["label 0"] >= 0.5).to_numpy(), design["weight"].to_numpy()
    config = project.config(SCORES, sheet)
    with project.measuring(config) as (_, _, measurement):
        guards = measurement.guards
    assert guards["precision"][0] == pytest.approx(np.average(weights[is_flagged], weights=weights[is_flagged]))
    assert guards["recall"][0] == pytest.approx(np.average(weights[~is_flagged], weights=ranks[~is_flagged] ** -2))


@pytest.mark.parametrize("are_deleted", [False, True])
def test_an_unfinished_sample_cannot_pass(project, are_deleted):
    path = fill(sample(project, 300), rows=250)
    read(path).head(250 if are_deleted else 300).write_csv(path)
    report = project.report(SCORES, path)
    assert (report.verdict, sum(counts(report.labels[0]))) == ("inconclusive", 250)
    assert "unfinished-sample" in codes(report)


def test_extending_keeps_the_answers_and_the_design_after_a_retraining(project):
    path = fill(sample(project, 200, seed=3))
    before = read(path).with_columns(notes=pl.lit("mine"))
    before.write_csv(path)
    retrained = table(synthetic(2000, 2, digits=5, prevalence=0.05, model=1)[0])
    after = read(sample(project, 350, scores=retrained, extend=path))
    assert after.head(200).drop("sample_weight").equals(before.drop("sample_weight"))
    at_once = read(sample(project, 350, "at-once.csv", seed=3))
    assert dict(after.select("id", "sample_weight").rows()) == dict(at_once.select("id", "sample_weight").rows())


def test_a_corpus_that_has_grown_is_pointed_out(project):
    assert "sample-outdated" in codes(project.report(SCORES, fill(sample(project, 100, scores=SCORES.head(1500)))))


def test_a_sample_of_everything_has_weights_of_one(project):
    assert set(read(sample(project, 5000))["sample_weight"]) == {"1.0"}


@pytest.mark.parametrize("name", ["sheet.csv", "sheet.xlsx"])
@pytest.mark.parametrize("key", [["id"], ["id", "part"], False])
def test_ids_and_labels_survive_the_sheet(project, name, key):
    scores = pl.DataFrame(
        {"id": ["007", "=1+1", "12345678901234567890"], "part": ["1.0", "a", "b"], "-a": [0.9, 0.8, 0.1]}
    )
    options = {"predictions": {"id": key}, "labels": ["-a"]}
    path = sample(project, 3, name, scores, **options)
    if name.endswith("csv"):
        read(path).with_columns(reviewed=pl.lit("y")).write_csv(path)
    else:
        book = openpyxl.load_workbook(path)
        for row in book.active.iter_rows(min_row=2):
            assert row[0].data_type == "s"
            row[-2].value = "yes"
        book.save(path)
    assert counts_by_label(project.report(scores, path, **options)) == {"-a": (0, 2, 0, 1)}


def test_no_answers_are_overwritten_or_dropped(project):
    path = fill(sample(project, 100))
    filled = path.read_bytes()
    for options, says in (
        ({"size": 100}, "--extend"),
        ({"size": 100, "name": "sheet.xlsx"}, "--extend"),
        ({"size": 50, "extend": path}, "at least 100"),
        ({"size": 200, "extend": path, "seed": 9}, "seed 0"),
    ):
        with pytest.raises(AuditError, match=says):
            sample(project, **options)
    assert path.read_bytes() == filled
    wider = SCORES.with_columns(new=0.5)
    fill(sample(project, 200, extend=path, scores=wider))
    assert project.report(wider, path).labels[-1].unknown == 100


@pytest.mark.parametrize(
    ("damage", "says"),
    [
        (lambda sheet: sheet.with_columns(pl.col("sample_weight").sort()), "other weights than sheet.design.parquet"),
        (lambda sheet: sheet.drop("sample_weight"), "Put the column back"),
        (lambda sheet: sheet.drop("reviewed"), "Put the column back"),
    ],
)
def test_a_damaged_sheet_is_caught_by_its_design(project, damage, says):
    path = fill(sample(project, 200))
    damage(read(path)).write_csv(path)
    assert says in project.refusal(SCORES, path)


def test_a_sheet_is_read_by_its_own_columns_whatever_the_config_calls_them(project):
    assert project.report(
        SCORES, fill(sample(project, 200)), truth={"weight": "w", "reviewed": "done"}
    ).items.represented


def test_a_title_may_live_in_the_truth(project):
    config = project.config({"a": [0.9, 0.1]}, {"a": [1, 0], "about": ["Rain", "Sun"]}, items={"title": "about"})
    write_sample(config, 2, project.folder / "sheet.csv", 0, None)
    assert sorted(pl.read_csv(project.folder / "sheet.csv")["about"]) == ["Rain", "Sun"]


def test_a_workbook_that_is_extended_in_its_place_is_kept_as_it_was_unless_it_is_open(project):
    path = sample(project, 50, "sheet.xlsx")
    book = openpyxl.load_workbook(path)
    book.active.insert_rows(4)
    book.active["B2"], book.active["B2"].comment = "x", openpyxl.comments.Comment("hard to say", "A")
    book.active.insert_rows(1)
    book.active["A1"], book.active.title = "Spring review", "Labels"
    book.create_sheet("Notes")["A1"] = "=1+1"
    book.save(path)
    path.chmod(0o600)
    before, design = path.read_bytes(), path.with_name("sheet.design.parquet").read_bytes()
    truth = {"path": str(path), "sheet": "Labels"}

    (lock := path.with_name("~$sheet.xlsx")).touch()
    with pytest.raises(AuditError, match="is open in a spreadsheet"):
        sample(project, 80, "sheet.xlsx", extend=path, truth=truth)
    assert (path.read_bytes(), path.with_name("sheet.design.parquet").read_bytes()) == (before, design)
    lock.unlink()

    sample(project, 80, "sheet.xlsx", extend=path, truth=truth)
    kept = path.with_name("_sheet.earlier-1.xlsx")
    assert (kept.read_bytes(), kept.stat().st_mode & 0o777) == (before, 0o600)
    book, fresh = (openpyxl.load_workbook(each) for each in (path, sample(project, 80, "fresh.xlsx")))
    assert book["Labels"]["B2"].value == "x"
    weights = [
        {row[0]: row[-1] for row in each.active.iter_rows(min_row=2, values_only=True)} for each in (book, fresh)
    ]
    assert weights[0] == pytest.approx(weights[1])
