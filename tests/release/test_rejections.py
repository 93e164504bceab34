"""A rejection binds tags, and not a run's files or its config."""

import numpy as np
import polars as pl
import pytest

import audit
from audit import AuditError
from audit.commands.review import review_run
from audit.commands.run import run_audit
from audit.common import limits
from audit.common.hashing import mix
from audit.common.names import Aliases
from audit.model.tag_set import HIGHEST_HASH, TagSet
from tests.support.portal import remove
from tests.support.publishing import publish, said
from tests.support.reports import codes


def reject(run):
    review_run(run.folder, "rejected", "the portal team", "Last year's catalog.")
    return run


def rewrite(portal, name, change):
    portal.file(name, change(pl.read_parquet(portal.folder / f"{name}.parquet")))


def with_more_items(table):
    return pl.concat([table, table.head(20).with_columns(id="new-" + pl.col("id"))])


def rescored(table):
    return table.reverse().with_columns(Heat=pl.col("Heat") * 1.1)


def renamed(table):
    return table.rename({"Heat": "Warmth"})


def with_a_further_label(table):
    return table.with_columns(Fire="Heat")


CHANGES = {
    "nothing": lambda portal: None,
    "the default cut-off": lambda portal: portal.configure(decision={"cutoff": 0.5}),
    "an idle cut-off": lambda portal: portal.configure(decision={"cutoff": 0.6}),
    "20 more items": lambda portal: [rewrite(portal, name, with_more_items) for name in ("good", "truth")],
    "other scores": lambda portal: rewrite(portal, "good", rescored),
    "a further label": lambda portal: [rewrite(portal, name, with_a_further_label) for name in ("good", "truth")],
    "another name": lambda portal: portal.configure(aliases={"Warmth": ["Heat"]}),
    "another name without an alias": lambda portal: [rewrite(portal, name, renamed) for name in ("good", "truth")],
    "one label fewer": lambda portal: portal.configure(labels=["Floods"]),
    "shards": lambda portal: portal.configure(compute={"shards": 3}),
    "a deleted run": lambda portal: remove(portal.runs[0].folder),
}


@pytest.mark.parametrize("change", CHANGES)
def test_rejected_tags_stay_rejected_after(portal, change):
    reject(portal.audit())
    CHANGES[change](portal)
    portal.configure(publish={"path": "tags.parquet"})
    result = run_audit(portal.saved_config)
    assert (result.report.verdict, result.published) == ("pass", None)
    assert "rejected the same tags, in run" in said(publish(portal.saved_config, force=True))
    assert not any(run.publications for run in portal.runs)


def test_other_tags_are_not_bound(portal):
    reject(portal.audit())
    portal.write_model("good.parquet", misses=1)
    assert "rejected-before" not in codes(portal.audit().report)
    assert publish(portal.saved_config).publication


def test_a_rerun_says_that_its_tags_were_rejected_until_they_are_accepted(portal):
    first = reject(portal.audit())
    rerun = portal.audit()
    assert "but the portal team rejected the same ones" in rerun.report.summary
    page = (portal.home / "latest.html").read_bytes().decode()
    assert "s catalog." in page and "can be published" not in page
    review_run(rerun.folder, "accepted", "the portal team", None)
    portal.configure(publish={"path": "tags.parquet"})
    result = run_audit(portal.saved_config)
    assert result.published.publication and "rejected-before" not in codes(result.report)
    assert publish(portal.saved_config, run=first.id).permission.refusal == "rejected"


def test_the_last_word_on_the_tags_stands_for_an_earlier_run_too(portal):
    accepted, rerun = portal.audit(), portal.audit()
    review_run(accepted.folder, "accepted", "the portal team", None)
    reject(rerun)
    assert publish(portal.saved_config, run=accepted.id).permission.rejection.run == rerun.id


def test_to_accept_some_labels_is_not_to_accept_the_rest(portal):
    reject(portal.audit())
    portal.configure(labels=["Floods"])
    review_run(portal.audit().folder, "accepted", "the portal team", None)
    portal.configure(labels=["Floods", "Heat"])
    portal.audit()
    assert publish(portal.saved_config).permission.refusal == "rejected"


def test_to_accept_a_few_items_is_not_to_accept_the_rest(portal):
    whole = reject(portal.audit())
    few = {name: pl.read_parquet(portal.folder / f"{name}.parquet").head(3) for name in ("good", "truth")}
    audit.run(portal.path, predictions=few["good"], truth=few["truth"])
    review_run(portal.runs[-1].folder, "accepted", "the portal team", None)
    portal.audit()
    assert publish(portal.saved_config).permission.rejection.run == whole.id


def test_another_reports_folder_is_no_way_around_a_rejection(portal):
    reject(portal.audit())
    portal.configure(publish={"path": "tags.csv"})
    assert "rejected-before" in codes(audit.run(portal.path, reports=portal.folder / "elsewhere"))
    assert not (portal.folder / "tags.csv").exists()


def test_the_advice_on_a_damaged_log_leads_out_and_lets_no_rejected_tags_out(portal):
    run, log = reject(portal.audit()), portal.home / "log.jsonl"
    steps = {
        "Line 1 of .* delete that line": lambda: log.write_bytes(b'{"event": "rev'),
        "is empty.* delete it": lambda: log.write_bytes(b""),
        "is missing.* review those runs again": log.unlink,
    }
    for advice, step in steps.items():
        step()
        with pytest.raises(AuditError, match=advice):
            publish(portal.saved_config)
    review_run(run.folder, "accepted", "the portal team", None)
    assert publish(portal.saved_config).publication


def test_it_is_said_that_to_lift_a_rejection_lets_failing_labels_out(portal):
    run = reject(portal.audit("bad"))
    assert "did not pass go live too" in said(publish(portal.saved_config, partial=True))
    review_run(run.folder, "accepted", "the portal team", None)
    assert 'although they did not pass: "Heat"' in said(publish(portal.saved_config, partial=True))


def test_a_lost_tag_set_stops_publishing_and_is_made_again_by_the_same_model(portal):
    reject(portal.audit("bad"))
    remove(portal.home / "tag-sets")
    assert "rejected-before" in codes(portal.audit().report)
    with pytest.raises(AuditError, match="not known whether these tags were rejected"):
        publish(portal.saved_config)
    good, _ = portal.runs[-1], portal.audit("bad")
    assert publish(portal.saved_config, run=good.id).publication


def tags_on(items, tagged):
    keys, tag_keys = (mix(np.array(each, np.uint64)) for each in (items, tagged))
    return TagSet.merge([TagSet(["a"], HIGHEST_HASH, keys, tag_keys, np.zeros(len(tagged), np.int64))])


@pytest.mark.parametrize(
    ("items", "tagged", "is_same"),
    [
        (range(4000), range(2, 2000), True),
        (range(4000), range(3, 2000), False),
        (range(2000, 9000), range(0), True),
        (range(2001, 9000), range(0), False),
    ],
)
def test_the_same_tags_share_half_the_items_and_differ_on_one_in_a_thousand(items, tagged, is_same):
    assert tags_on(range(4000), range(2000)).is_same_as(tags_on(items, tagged), Aliases({})) == is_same


def test_a_sample_of_a_large_corpus_tells_near_copies_from_other_models(monkeypatch):
    monkeypatch.setattr(limits, "TAG_SET_ITEMS", 5_000)
    items, rng = np.arange(100_000), np.random.default_rng(0)
    rejected = tags_on(items, items[:40_000])
    assert len(rejected.items) == 5_000

    def recurs_without(lost):
        return rejected.is_same_as(tags_on(items, rng.permutation(40_000)[lost:]), Aliases({}))

    assert all(recurs_without(40) for _ in range(20))
    assert not any(recurs_without(600) for _ in range(20))
    halves = [tags_on(half, half[half < 40_000]) for half in np.split(items, 2)]
    assert TagSet.merge(halves).limit == rejected.limit
