"""Synthetic items with titles and attributes, in whose mistakes a pattern can be planted."""

import numpy as np
import polars as pl

from tests.support.tables import table

SEARCHED = {"title": "title", "explain": ["language", "age"]}


def random_titles(items, random, words=8, vocabulary=2_000):
    """Of 3 to `words` made-up words, whose frequencies fall off as real ones do."""
    popularity = 1 / np.arange(3, vocabulary + 3)
    drawn = random.choice(vocabulary, (items, words), p=popularity / popularity.sum())
    names = "w" + pl.Series(drawn.ravel()).cast(pl.String)
    lists = names.reshape((items, words)).arr.to_list()
    lengths = pl.lit(pl.Series(random.integers(3, words + 1, items)))
    return pl.select(pl.lit(lists).list.head(lengths).list.join(" ")).to_series()


def described(items, random):
    """Columns that say nothing about anything."""
    return {
        "title": random_titles(items, random),
        "language": random.choice(["en", "es", "fr", "de"], items, p=[0.7, 0.1, 0.1, 0.1]),
        "age": random.integers(0, 95, items),
    }


def with_outcomes(tp=0, fp=0, fn=0, tn=0, **columns):
    """Scores and truth of the label "a", in that order of outcomes. The truth has the further columns."""
    scores = table({"a": [0.9] * (tp + fp) + [0.1] * (fn + tn)})
    return scores, table({"a": [True] * tp + [False] * fp + [True] * fn + [False] * tn, **columns})


def planted(phrase="reservoir", joiner=" ", having=20):
    """200 caught, 40 false alarms, 40 misses and 720 all clear. The first false alarms have the phrase."""
    random = np.random.default_rng(0)
    columns = described(1000, random)
    titles = columns["title"].to_list()
    for at in (*range(200, 200 + having), *range(990, 1000)):
        titles[at] = joiner.join([titles[at], phrase, titles[at - 100]][:: 1 if at % 2 else -1])
    return with_outcomes(200, 40, 40, 720, **columns | {"title": titles})
