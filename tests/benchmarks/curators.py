"""How soon the next item appears while ten curators work on a sample or a queue. docs/speed.md has the method.

Run it as `python -m tests.benchmarks.curators`.
"""

import os
import random
import subprocess
import tempfile
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
import polars as pl

import audit
from audit.commands.demo.command import write_demo
from audit.commands.sample import write_sample
from audit.config.loading import load_config
from audit.sampling.team import Team
from tests.support.curators import TOKEN, Visitor, client_of
from tests.support.processes import COMMAND

NAMES = [f"Curator {number}" for number in range(10)]
HOME = "audits/fresh-review/"
SECONDS = 30
PAUSE = (0.5, 1.5)  # seconds for which each looks at an item: several times as fast as anyone reads
QUEUE_ITEMS = 1_500_000  # of which about a sixth are doubtful


def label(address, task, name):
    """The seconds from each answer being sent to the next item having arrived."""
    pauses, waits = random.Random(name), []
    with client_of(address) as client:
        curator = Visitor(client, name).open(HOME + f"cards/{task}")
        end = time.monotonic() + SECONDS
        while time.monotonic() < end:
            time.sleep(pauses.uniform(*PAUSE))
            card, start = curator.card, time.perf_counter()
            curator.answer("save" if task == "sample" else "yes", card, applies="Disasters").page.raise_for_status()
            waits.append(time.perf_counter() - start)
    return waits


def keep_auditing(address, is_over):
    with client_of(address) as client:
        Visitor(client, "Auditor")
        while not is_over.wait(0.2):
            if client.get(HOME + "progress").json() is None:
                client.post(HOME + "audit")


def measure(address, task, with_audits):
    is_over = threading.Event()
    with ThreadPoolExecutor(len(NAMES) + 1) as pool:
        audits = pool.submit(keep_auditing, address, is_over) if with_audits else None
        try:
            waits = np.concatenate(list(pool.map(partial(label, address, task), NAMES)))
        finally:
            is_over.set()
    if audits:
        audits.result()
    return "{:.0f} ms, {:.0f} ms".format(*np.percentile(1000 * waits, [50, 95]))


def with_a_sample(folder):
    config = write_demo(folder).config.with_name("fresh-review.toml")
    write_sample(load_config(config), 5000, folder / "reviews", None, None, team=Team(NAMES))
    return config, "A sample of 5,000"


def with_a_queue(folder):
    rng = np.random.default_rng(0)
    applies = rng.random(QUEUE_ITEMS) < 0.3
    ids = "item-" + pl.int_range(QUEUE_ITEMS, eager=True).cast(pl.String)
    scores = 1 / (1 + np.exp(-rng.normal(applies * 2.0, 1)))
    pl.DataFrame({"id": ids, "Disasters": scores}).write_parquet(folder / "scores.parquet")
    pl.DataFrame({"id": ids, "Disasters": applies}).sample(5000, seed=0).write_parquet(folder / "truth.parquet")
    config = folder / "fresh-review.toml"
    config.write_text(
        'predictions.path = "scores.parquet"\ntruth.path = "truth.parquet"\n'
        "minimums = { precision = 0.9, recall = 0.85 }"
    )
    return config, f"A queue of {audit.run(config).labels[0].triage.items:,}"


def main():
    print("| Median, 95th percentile | Alone | While audits run |\n|---|---|---|")
    for task, prepare in (("sample", with_a_sample), ("queue", with_a_queue)):
        with tempfile.TemporaryDirectory() as folder:
            config, title = prepare(Path(folder))
            command, variables = [*COMMAND, "ui", config, "--port", "0"], os.environ | {"LABEL_AUDIT_TOKEN": TOKEN}
            with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as app:
                try:
                    address = next(line.strip() for line in app.stdout if line.startswith("http"))
                    alone, with_audits = (measure(address, task, is_busy) for is_busy in (False, True))
                    print(f"| {title} | {alone} | {with_audits} |", flush=True)
                finally:
                    app.terminate()


if __name__ == "__main__":
    main()
