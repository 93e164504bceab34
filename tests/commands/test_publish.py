from pathlib import Path

import polars as pl
import pytest

import audit
from audit.commands.publish import publish_stored
from audit.commands.review import review_run
from audit.commands.run import run_audit
from audit.common.errors import AuditError
from audit.release import draft
from audit.release.gate import PublishRequest
from tests.support.publishing import publish, said
from tests.support.tables import as_lists, as_long, as_records, synthetic, table

SCORES, TRUTH = map(table, synthetic(1500, 3, digits=3, noise=0.8))


def live(project, name="tags.parquet"):
    return pl.read_parquet(project.folder / name)


def expected_tags(reviewed):
    pairs = as_long(SCORES, "score").join(as_long(reviewed, "applies"), on=["id", "label"], how="left")
    pairs = pairs.filter(pl.col("applies").fill_null(pl.col("score") >= 0.5))
    source = pl.when(pl.col("applies").is_null()).then(pl.lit("model")).otherwise(pl.lit("curator"))
    return pairs.select("id", "label", "score", source=source).sort("id", "label")


@pytest.mark.parametrize(
    ("layout", "compute"), [("wide", {}), ("long", {"shards": 3}), ("list", {}), ("vector", {"dask": "local"})]
)
def test_the_tags_are_the_models_with_the_curators_answers_laid_over(project, layout, compute):
    vectors = SCORES.select("id", all=pl.concat_list(SCORES.columns[1:]))
    scores, keys = {
        "wide": (SCORES, {}),
        "long": (as_long(SCORES), {"label": "label", "value": "value"}),
        "list": (as_records(as_long(SCORES)), {"tags": "tags"}),
        "vector": (vectors, {"vector": "all", "names": SCORES.columns[1:]}),
    }[layout]
    fixes = project.file("fixes.csv", f"id,label,label_applies\nitem-0,label 0,{not TRUTH['label 0'][0]}\n")
    truth = {"tags": "tags", "corrections": str(fixes)}
    config = project.config(
        scores,
        as_lists(TRUTH[::3]),
        predictions=keys,
        truth=truth,
        compute=compute,
        publish={"path": str(project.folder / "tags.parquet")},
    )
    result = run_audit(config)
    corrected = TRUTH[::3].with_columns(pl.col("label 0") ^ (pl.col("id") == "item-0"))
    assert live(project).sort("id", "label").equals(expected_tags(corrected))
    assert pl.read_parquet_metadata(project.folder / "tags.parquet")["label_audit_run"] == result.report.run.id
    assert result.published.publication.tags == live(project).height


@pytest.mark.parametrize(
    ("name", "read"), [("tags.csv", pl.read_csv), ("tags.jsonl", pl.read_ndjson), ("tags.parquet", pl.read_parquet)]
)
def test_ids_keep_their_columns_and_text_stays_as_it_is(project, name, read):
    rows = pl.DataFrame({"site *": ['=a,"b"', "c\nd"], "n": [7, 8], "=x": [True, True], "y": [False, True]})
    config = project.config(
        rows,
        rows[:1].with_columns(y=True),
        predictions={"id": ["site *", "n"]},
        minimums={"min_count": 0, "micro": {"recall": 0.1}, "confidence": False},
    )
    run_audit(config)
    publish(config, name)
    assert read(project.folder / name).rows() == [
        ('=a,"b"', 7, "=x", None, "curator"),
        ('=a,"b"', 7, "y", None, "curator"),
        ("c\nd", 8, "=x", None, "model"),
        ("c\nd", 8, "y", None, "model"),
    ]


def test_the_newest_run_is_published_from_its_own_predictions_or_an_older_on_request(portal):
    portal.file("truth", pl.read_parquet(portal.folder / "truth.parquet")[100:])
    portal.configure(truth={"path": "truth.parquet", "allow_biased": True})
    older, _ = portal.audit("good"), portal.audit("bad")
    assert publish(portal.saved_config).publication.tags == 150
    assert publish(portal.saved_config, run=older.id).publication.tags == 200
    history = (portal.home / "index.html").read_text()
    assert "Live: 200 tags of 2 labels" in history
    assert history.count("<b>Published</b>") == 2


def test_the_verdict_and_the_last_review_say_what_may_be_published(portal):
    run, config = portal.audit("bad"), portal.saved_config
    assert '"Heat" did not pass' in said(publish(config))
    assert not (portal.folder / "tags.parquet").exists()
    assert publish(config, partial=True).publication.withheld == ["Heat"]
    assert set(live(portal)["label"]) == {"Floods"}
    review_run(run.folder, "accepted", "the portal team", None)
    assert publish(config).publication.withheld == []
    review_run(run.folder, "rejected", "the portal team", None)
    assert publish(config, partial=True).permission.refusal == "rejected"


def test_partial_is_not_advised_against_a_failed_average_and_says_so_beside_a_withheld_label(portal):
    portal.configure(minimums={"recall": 0.4, "micro": {"recall": 0.9}})
    portal.audit("bad")
    assert said(publish(portal.saved_config)).endswith(". An average over the labels did not pass.")
    portal.configure(minimums={"recall": 0.6, "micro": {"recall": 0.9}})
    portal.audit("bad")
    assert "An average over the labels did not pass" in said(publish(portal.saved_config, partial=True))


def test_partial_leaves_out_a_label_without_checks(portal):
    portal.configure(minimums={"labels": {"Heat": {"recall": 0.9}}})
    portal.audit("bad")
    assert not publish(portal.saved_config, partial=True).publication


@pytest.mark.parametrize(
    ("change", "named"),
    [
        (lambda portal: portal.write_model("good.parquet", misses=1), "good.parquet"),
        (lambda portal: portal.write_truth(items=199), "truth.parquet"),
        (lambda portal: portal.configure(decision={"cutoffs": {"Heat": 0.1}}), "The cut-offs"),
        (lambda portal: portal.configure(labels=["Heat"]), "labels"),
        (lambda portal: portal.file("fixes/new.csv", "id,label,label_applies\nitem-0,Heat,yes"), "new.csv"),
    ],
    ids=["predictions", "truth", "cut-offs", "labels", "corrections"],
)
def test_what_has_changed_since_the_run_is_not_published(portal, change, named):
    (portal.folder / "fixes").mkdir()
    portal.configure(truth={"path": "truth.parquet", "corrections": "fixes"})
    portal.audit()
    change(portal)
    with pytest.raises(AuditError, match=named):
        publish(portal.saved_config)
    assert not (portal.folder / "tags.parquet").exists()


def test_an_input_is_never_overwritten(portal):
    portal.audit()
    with pytest.raises(AuditError, match="a file that is read"):
        publish(portal.saved_config, "truth.parquet")


def test_a_failure_half_way_leaves_the_earlier_tags_and_is_an_error(portal, monkeypatch):
    portal.configure(publish={"path": "out/tags.csv"})
    portal.audit()
    before = (portal.folder / "out/tags.csv").read_bytes()

    def fail(table, path, *_):
        path.write_text("half")
        raise OSError(28, "No space left on device")

    monkeypatch.setattr(draft, "sink_table", fail)
    result = run_audit(portal.saved_config)
    assert (result.report.verdict, result.outcome) == ("pass", "error")
    assert (portal.folder / "out/tags.csv").read_bytes() == before
    monkeypatch.undo()
    retried, idle = (run_audit(portal.saved_config, scheduled=True) for _ in range(2))
    assert (retried.repeated, bool(retried.published.publication), idle.published) == (True, True, None)


def test_tables_in_memory_are_published_by_their_own_run(portal):
    portal.configure(publish={"path": "tags.parquet"})
    audit.run(portal.path, predictions=pl.read_parquet(portal.folder / "good.parquet"))
    assert live(portal).height == 200
    with pytest.raises(AuditError, match="a table in memory"):
        publish(portal.saved_config)


def test_the_command_exits_by_what_it_could_do(portal):
    portal.configure(publish={"path": "tags.csv"})
    codes = [portal.call("publish", portal.path).returncode]
    for name in ("bad", "good"):
        portal.call("run", portal.path, "--predictions", f"{name}.parquet", "--no-publish")
        assert not (portal.folder / "tags.csv").exists()
        codes.append(portal.call("publish", portal.path).returncode)
    assert codes == [2, 1, 0]


@pytest.mark.parametrize(
    ("out", "problem"), [("s3://bucket/tags.csv", "damaged URL"), ("queue-tags.csv", "file that is read")]
)
def test_a_url_or_a_place_among_the_answers_is_refused(portal, monkeypatch, out, problem):
    monkeypatch.chdir(portal.folder)
    portal.configure(publish={"answers": "queue*.csv"})
    portal.audit()
    with pytest.raises(AuditError, match=problem):
        publish_stored(portal.saved_config, None, PublishRequest(Path(out)))


@pytest.mark.parametrize("change", [{"waivers": []}, {"minimums": {"recall": 0.99}}])
def test_a_withdrawn_waiver_or_another_minimum_needs_a_new_audit(portal, change):
    portal.configure(waivers=[{"label": "Heat", "until": "2999-01-01", "by": "Portal team", "why": "Known."}])
    portal.audit("bad")
    portal.configure(**change)
    with pytest.raises(AuditError, match=f"The {next(iter(change))} have changed"):
        publish(portal.saved_config)


def test_a_tie_in_the_queue_is_called_one(portal):
    portal.file("queue.csv", "id,label,label_applies,reviewed_by\nitem-0,Heat,no,Ann\nitem-0,Heat,yes,Bo\n")
    portal.configure(publish={"answers": "queue.csv"})
    portal.audit()
    (note,) = publish(portal.saved_config).notes
    assert 'evenly split on "item-0: Heat"' in note


def test_answers_that_miss_overrule_or_vanish_are_pointed_out(portal):
    answers = portal.file("queue.csv", "id,label,label_applies\nitem-0,Floods,no\n5537,Heat,yes\n")
    portal.configure(publish={"answers": "queue.csv"})
    portal.audit()
    missed, overruled = publish(portal.saved_config).notes
    assert "1 answer is about items that the run lacks" in missed and "1 answer overrules" in overruled
    answers.unlink()
    assert "now finds none" in publish(portal.saved_config).notes[0]
