"""Of more reviews, a queue and a better model, the advice recommends the cheapest."""

import numpy as np
import polars as pl

from tests.support.portal import Portal
from tests.support.publishing import publish
from tests.support.rounds import hidden_corpus

MINIMUMS = {"precision": 0.9, "recall": 0.85}


def label_of(project, reviews, items=8_000, **model):
    scores, truth = hidden_corpus(items, [0.2], np.random.default_rng(0), **model)
    return project.report(scores, truth.sample(reviews, seed=0), minimums=MINIMUMS).labels[0]


def test_a_short_queue_is_recommended_for_a_label_that_fails(project):
    label = label_of(project, 2_000, precision=0.7, recall=0.85)
    assert label.advice.best_way == "queue" and f"answering {label.triage.items:,} doubtful" in label.advice.message


def test_a_queue_of_most_items_is_no_rescue(project):
    label = label_of(project, 1_000, precision=0.25, recall=0.5)
    assert label.triage.items > 4_000 and label.advice.best_way == "model"
    assert f"{label.triage.items:,} of the 8,000 items, which is no rescue" in label.advice.message


def test_reviews_are_recommended_where_they_are_fewer_and_both_costs_are_given(project):
    label = label_of(project, 200, items=100_000, precision=0.95, recall=0.93)
    assert label.advice.best_way == "reviews" and label.advice.more_items < label.triage.items
    assert f"a queue would take {label.triage.items:,} answers" in label.advice.message


def test_yes_or_no_tags_that_fail_on_precision_alone_are_rescued_by_checking_them(tmp_path):
    portal = Portal(tmp_path)
    scores, truth = hidden_corpus(4_000, [0.2, 0.2], np.random.default_rng(0), precision=0.7, recall=0.97)
    tags = scores.with_columns(pl.exclude("id") >= 0.5).with_columns(pl.col("label 1") & (pl.int_range(4_000) % 3 > 0))
    portal.file("good", tags)
    portal.file("truth", truth.sample(1_000, seed=0))
    portal.configure(publish={"answers": "queue.csv", "partial": True})
    loose, blind = portal.audit().report.labels
    assert f"checking its {loose.triage.items} tags" in loose.advice.message
    assert blind.triage.low is None and blind.advice.best_way == "model"

    publish(portal.saved_config, out=None, queue="queue.csv")
    queue = pl.read_csv(tmp_path / "queue.csv").drop("label_applies")
    queue.join(truth.select("id", label_applies="label 0"), on="id").write_csv(tmp_path / "queue.csv")
    assert queue.height == loose.triage.items and publish(portal.saved_config).publication.triaged == ["label 0"]
    published = truth.join(pl.read_parquet(tmp_path / "tags.parquet"), on="id")["label 0"]
    assert published.all() and len(published) >= 0.97 * 800
