from dataclasses import replace

import polars as pl

from audit.common.sizes import Sizes
from tests.support.tables import synthetic


def test_mistakes_come_by_label_and_most_confident_first(project):
    scores = {"a": pl.Series([0.6, 0.99, 0.3, 0.02, 0.9], dtype=pl.Float32), "title": list("vwxyz")}
    mistakes = project.mistakes(scores, {"a": [0, 0, 1, 1, 1]}, items={"title": "title"})
    assert mistakes.select("title", "mistake", "score").rows() == [
        ("w", "false alarm", 0.99),
        ("y", "miss", 0.02),
        ("x", "miss", 0.3),
        ("v", "false alarm", 0.6),
    ]


def test_a_cut_list_keeps_the_surest_of_every_label_whatever_the_batches(project):
    inputs = synthetic(900, 3, digits=1, noise=3)
    everything = project.mistakes(*inputs)
    project.sizes = Sizes(mistakes_in_csv=60, mistakes_in_page=15)
    report, cut = project.measure(project.config(*inputs))
    assert cut.group_by("label", "mistake").len()["len"].to_list() == [10] * 6
    for (label, kind), kept in cut.group_by("label", "mistake"):
        assert kept["score"].equals(everything.filter(label=label, mistake=kind)["score"].head(10))
    assert (report.mistakes.total, report.mistakes.in_csv) == (everything.height, 60)

    project.sizes = replace(project.sizes, batch_rows=70)
    in_batches, cut_in_batches = project.measure(project.config(*inputs))
    assert cut_in_batches.equals(cut)
    assert in_batches.mistakes == report.mistakes


def test_a_mistake_shows_the_items_other_labels_and_whether_it_is_new(project):
    scores, deployed = (
        {"a": [0.9, 0.9], "b": [0.2, 0.1], "c": [0.7, 0.1]},
        {"a": [0.1, 0.9], "b": [0.2, 0.1], "c": [1, 0]},
    )
    mistakes = project.report(scores, {"a": [0, 0], "b": [1, 0], "c": [1, 0]}, deployed).mistakes
    found = {(each.id, each.label): (each.true_labels, each.predicted_labels, each.new) for each in mistakes.shown}
    assert found == {
        ("item-0", "a"): (["b", "c"], ["c"], True),
        ("item-0", "b"): (["c"], ["a", "c"], False),
        ("item-1", "a"): ([], [], False),
    }
    assert [(each.missed, each.given, each.items) for each in mistakes.confusions] == [("b", "a", 1)]
