"""Times the same items saved in other ways: `python -m tests.benchmarks.shapes [SHAPE...]`.

A shape's figure is the time that it adds to the audit from Parquet, in units of reading its files with Polars alone.
For `corpus`, ten million scored items of which 5,000 are reviewed, it is the whole audit in those units.
"""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import polars as pl
import tomli_w

from tests.benchmarks import corpora


def write_many(scores, folder):
    folder.mkdir()
    for at, part in enumerate(scores.iter_slices(scores.height // 5_000)):
        part.write_parquet(folder / f"{at}.parquet")


def write_nested(scores, path):
    scores.select("id", result=pl.struct(scores=pl.struct(scores.columns[1:]))).write_ndjson(path)


def write_printed(scores, path):
    records = (
        pl.lit(f"{{'label': '{name}', 'score': ") + pl.col(name).cast(pl.String) + "}" for name in scores.columns[1:4]
    )
    scores.select("id", tags="[" + pl.concat_str(records, separator=", ") + "]").write_csv(path)


# The file's name, what writes it, and the function of Polars that reads it.
SHAPES = {
    "csv": ("plain.csv", pl.DataFrame.write_csv, "read_csv"),
    "quoted": ("quoted.csv", lambda scores, path: scores.write_csv(path, quote_style="non_numeric"), "read_csv"),
    "jsonl": ("scores.jsonl", pl.DataFrame.write_ndjson, "read_ndjson"),
    "nested": ("nested.jsonl", write_nested, "read_ndjson"),
    "files": ("many", write_many, "read_parquet"),
    "printed": ("printed.csv", write_printed, "read_csv"),
    "corpus": ("corpus/predictions.parquet", None, "read_parquet"),
}


def seconds_of(*arguments, exit_codes=(0,)):
    started = time.perf_counter()
    done = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, check=False)
    if done.returncode not in exit_codes:
        sys.exit(done.stderr)
    return time.perf_counter() - started


def audit_seconds(scores, truth, **keys):
    config = truth.with_name("shape.toml")
    sections = {"predictions": {"path": str(scores), **keys}, "truth": {"path": str(truth)}}
    config.write_text(tomli_w.dumps(sections | {"minimums": {"precision": 0.9, "recall": 0.85}}))
    return seconds_of("-m", "flows.cli", "run", config, "--no-prefect", exit_codes=(0, 1, 3))


def time_shape(shape, folder, repeats):
    name, write, reader = SHAPES[shape]
    path, plain, truth = folder / name, folder / "predictions.parquet", folder / "truth.parquet"
    if write:
        write(pl.read_parquet(plain), path)
    else:
        path.parent.mkdir()
        corpora.write_dense(path.parent, 10_000_000, 8, with_extras=False)
        truth = path.with_name("few.parquet")
        pl.read_parquet(path.with_name("truth.parquet"), n_rows=5_000).write_parquet(truth)
    reading = f"import polars as pl; pl.{reader}({str(path)!r}); pl.read_parquet({str(truth)!r})"
    keys = {"printed": {"tags": "tags"}, "nested": {"columns": "result.scores.{label}"}}.get(shape, {})
    turns = [
        (audit_seconds(path, truth, **keys), audit_seconds(plain, truth) if write else 0, seconds_of("-c", reading))
        for _ in range(repeats)
    ]
    ours, from_parquet, unit = map(statistics.median, zip(*turns, strict=True))
    print(f"{shape:8}{ours:8.2f}{from_parquet:14.2f}{unit:9.2f}{(ours - from_parquet) / unit:8.1f}", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("shapes", nargs="*", metavar="SHAPE", help=f"any of {', '.join(SHAPES)}; default: all")
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        corpora.write_dense(Path(scratch), 1_000_000, 8, with_extras=False)
        print(f"{'':8}{'seconds':>8}{'from Parquet':>14}{'reading':>9}{'figure':>8}")
        for shape in options.shapes or SHAPES:
            time_shape(shape, Path(scratch), options.repeats)


if __name__ == "__main__":
    main()
