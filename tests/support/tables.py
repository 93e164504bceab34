"""Seeded synthetic inputs, in every layout."""

import numpy as np
import polars as pl


def table(columns):
    frame = pl.DataFrame(columns)
    if isinstance(columns, dict) and "id" not in columns:
        return frame.insert_column(0, pl.Series("id", [f"item-{n}" for n in range(frame.height)], pl.String))
    return frame


def from_counts(tp=0, fp=0, fn=0, tn=0, label="a"):
    """Scores and truth that give these counts."""
    scores = [0.9] * (tp + fp) + [0.1] * (fn + tn)
    return {label: scores}, {label: [True] * tp + [False] * fp + [True] * fn + [False] * tn}


def sampled(tp=0, fp=0, fn=0, tn=0, *, corpus, label="a"):
    """The scores of a corpus, and a truth that gives these counts and is spread evenly over it."""
    random, size = np.random.default_rng(0), tp + fp + fn + tn
    outcome = random.permutation(np.repeat(np.arange(4), [tp, fp, fn, tn]))
    rows = np.arange(size) * corpus // size
    # Each unreviewed item scores like the reviewed one before it.
    score = np.where(outcome < 2, 0.9, 0.1) + random.uniform(0, 0.01, size)
    scores = table({label: np.repeat(score, np.diff(rows, append=corpus))})
    return scores, scores[rows].select("id").with_columns(pl.Series(label, outcome % 2 == 0))


def synthetic(items=400, labels=3, seed=0, digits=2, noise=1.5, prevalence=0.3, model=0):
    """Scores with many ties, and their truth. Another `model` scores the same truth differently."""
    truth = np.random.default_rng(seed).random((labels, items)) < prevalence
    logits = 4 * truth - 2 + np.random.default_rng([seed, model + 1]).normal(0, noise, truth.shape)
    scores = np.round(1 / (1 + np.exp(-logits)), digits).clip(10.0**-digits, 1 - 10.0**-digits)
    names = [f"label {at}" for at in range(labels)]
    return dict(zip(names, scores, strict=True)), dict(zip(names, truth, strict=True))


def as_long(columns, value="value"):
    return table(columns).unpivot(index="id", variable_name="label", value_name=value)


def as_lists(columns):
    """The names of the true labels."""
    rows = table(columns).iter_rows(named=True)
    lists = {row.pop("id"): [name for name, applies in row.items() if applies] for row in rows}
    return pl.DataFrame(
        {"id": list(lists), "tags": list(lists.values())}, {"id": pl.String, "tags": pl.List(pl.String)}
    )


def as_records(long):
    return long.group_by("id", maintain_order=True).agg(tags=pl.struct("label", score="value"))
