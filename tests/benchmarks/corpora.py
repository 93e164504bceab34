"""Seeded synthetic corpora for the benchmark. Ids are text, and the truth is in another order than the scores."""

import numpy as np
import polars as pl

from audit.common.hashing import mix

PART = 10_000_000
CONFIG = """\
[predictions]
path = "predictions.parquet"
{layout}
[truth]
path = "truth.parquet"
{layout}
[minimums]
precision = 0.1
recall = 0.1
"""
EXTRAS = {
    "slices": '[items]\npath = "sites.parquet"\nslices = ["site"]\n',
    "baseline": '[baseline]\npath = "deployed.parquet"\n',
    "auto": '[decision]\ncutoff = "auto"\n',
    "publish": '[publish]\npath = "tags.parquet"\n',
}


def ids_of(numbers):
    return "C" + pl.Series("id", numbers + 1_200_000_000).cast(pl.String) + "-DAAC"


def write_dense(folder, items, labels, with_extras):
    random = np.random.default_rng(7)
    prevalences = random.uniform(0.01, 0.12, labels)

    def truth(numbers, label):
        # A hash, not a draw, so that any part can be made in any order.
        return mix((numbers * labels + label + 1).astype(np.uint64)) < np.uint64(prevalences[label] * 2**64)

    def scores(numbers, label):
        logits = 1.5 * random.standard_normal(len(numbers), np.float32) + np.float32(7) * truth(numbers, label) - 4
        return 1 / (1 + np.exp(-logits))

    def write(name, columns):
        order, parts = random.permutation(items), []
        for first in range(0, items, PART):
            numbers = order[first : first + PART]
            parts.append(folder / f"part-{first}")
            pl.DataFrame({"id": ids_of(numbers)} | columns(numbers)).write_parquet(parts[-1])
        if len(parts) == 1:
            parts.pop().rename(folder / name)
        else:
            pl.scan_parquet(parts).sink_parquet(folder / name)
        for part in parts:
            part.unlink()

    def each_label(column):
        return lambda numbers: {f"label_{label}": column(numbers, label) for label in range(labels)}

    write("predictions.parquet", each_label(scores))
    write("truth.parquet", each_label(truth))
    if with_extras:
        write("deployed.parquet", each_label(scores))
        write("sites.parquet", lambda numbers: {"site": "site " + pl.Series(numbers % 12).cast(pl.String)})
        for name, section in EXTRAS.items():
            (folder / f"{name}.toml").write_text(CONFIG.format(layout="") + section)
    (folder / "audit.toml").write_text(CONFIG.format(layout=""))


def write_sparse(folder, items, labels, kept=10):
    """Each item has its top few of many labels, some common and most rare. One true label in ten is not among them."""
    random = np.random.default_rng(7)
    popularity = 1 / (np.arange(labels) + 20)
    first = random.choice(labels, items, p=popularity / popularity.sum())
    named = (first[:, np.newaxis] + np.cumsum(random.integers(1, 60, (items, kept + 1)), axis=1)) % labels
    is_true = random.random(named.shape) < [*np.linspace(0.6, 0.02, kept), 0.3]
    logits = 1.5 * random.standard_normal(named.shape, np.float32) + np.float32(5) * is_true - 3
    pairs = pl.DataFrame(
        {
            "id": ids_of(np.repeat(np.arange(items), kept + 1)),
            "label": "label_" + pl.Series(named.ravel()).cast(pl.String),
            "score": 1 / (1 + np.exp(-logits.ravel())),
            "is_true": is_true.ravel(),
        }
    ).group_by("id", maintain_order=True)
    pairs.agg(tags=pl.struct("label", "score").head(kept)).write_parquet(folder / "predictions.parquet")
    truth = pairs.agg(tags=pl.col("label").filter("is_true"))
    truth[random.permutation(items)].write_parquet(folder / "truth.parquet")
    config = CONFIG.format(layout='tags = "tags"')
    (folder / "advice.toml").write_text(config.replace("0.1", "0.9"))  # which no label meets
    (folder / "audit.toml").write_text(config)
