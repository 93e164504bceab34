"""Times the search for patterns in whole processes: `python -m tests.benchmarks.explaining [CASE...]`.

Each audit is run with its titles as `title`, and as `link`, which is read and shown but not searched.
"""

import argparse
import statistics
import tempfile
from pathlib import Path

from tests.benchmarks.speed import OURS, in_a_process_of_its_own, measure

# Items, those reviewed, labels, and those that fail.
CASES = {
    "passing": (52_000, 4_000, 8, 0),
    "usual": (52_000, 4_000, 8, 2),
    "labels": (100_000, 100_000, 1_000, 1_000),
    "reviews": (1_000_000, 1_000_000, 8, 8),
}
CONFIG = """\
predictions.path = "../predictions.parquet"
truth.path = "../truth.parquet"
items = {{ path = "../catalog.parquet", {key} = "title" }}
minimums = {{ precision = 0.9, recall = 0.85 }}
"""


def make(case, folder):
    import numpy as np
    import polars as pl

    from tests.benchmarks.corpora import ids_of
    from tests.support.texts import random_titles

    items, reviewed, labels, failing = CASES[case]
    random = np.random.default_rng(7)
    titles = random_titles(items, random, words=14)
    scores, truth = {}, {}
    for label in range(labels):
        is_true = truth[f"label {label}"] = random.random(items) < (0.08 if labels < 100 else 0.01)
        is_tempting = (titles + " ").str.contains(f"w{60 + label} ", literal=True).to_numpy() & (label < failing)
        odds = 9 * is_true - 5 + 7 * is_tempting + random.standard_normal(items) * (2.5 if label < failing else 1.3)
        scores[f"label {label}"] = (1 / (1 + np.exp(-odds))).astype(np.float32)
    ids = {"id": ids_of(np.arange(items))}
    pl.DataFrame(ids | scores).write_parquet(folder / "predictions.parquet")
    pl.DataFrame(ids | truth).sample(reviewed, seed=7).write_parquet(folder / "truth.parquet")
    pl.DataFrame(ids | {"title": titles}).write_parquet(folder / "catalog.parquet")
    for key in ("link", "title"):
        (folder / key).mkdir()
        (folder / key / "audit.toml").write_text(CONFIG.format(key=key))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"any of {', '.join(CASES)}; default: all")
    for case in parser.parse_args().cases or CASES:
        with tempfile.TemporaryDirectory() as scratch:
            in_a_process_of_its_own(make, case, Path(scratch))
            repeats = 11 if CASES[case][1] < 10_000 else 3
            turns = [[measure(OURS, Path(scratch, key))[:2] for key in ("link", "title")] for _ in range(repeats)]
        (plain, plain_peak), (searched, peak) = (
            map(statistics.median, zip(*runs, strict=True)) for runs in zip(*turns, strict=True)
        )
        added = searched / plain - 1
        print(
            f"{case:8}{plain:6.2f} s,{plain_peak:6,.0f} MiB; then{searched:6.2f} s,{peak:6,.0f} MiB: {added:+.0%}",
            flush=True,
        )


if __name__ == "__main__":
    main()
