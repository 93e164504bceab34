"""How soon the next item appears while ten curators label a sample of 5,000. docs/speed.md has the method.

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
CASES = {
    "A CSV sheet for each": ("sample", Team(NAMES)),
    "One CSV sheet for all": ("sample.csv", Team()),
    "A workbook for each": ("sample", Team(NAMES, suffix=".xlsx")),
}


def label(address, name):
    """The seconds from each answer being sent to the next item having arrived."""
    pauses, waits = random.Random(name), []
    with client_of(address) as client:
        curator = Visitor(client, name).open(HOME + "cards/sample")
        end = time.monotonic() + SECONDS
        while time.monotonic() < end:
            time.sleep(pauses.uniform(*PAUSE))
            card, start = curator.card, time.perf_counter()
            curator.answer(card=card, applies="Disasters").page.raise_for_status()
            waits.append(time.perf_counter() - start)
    return waits


def keep_auditing(address, is_over):
    with client_of(address) as client:
        Visitor(client, "Auditor")
        while not is_over.wait(0.2):
            if client.get(HOME + "progress").json() is None:
                client.post(HOME + "audit")


def measure(address, with_audits):
    is_over = threading.Event()
    with ThreadPoolExecutor(len(NAMES) + 1) as pool:
        audits = pool.submit(keep_auditing, address, is_over) if with_audits else None
        try:
            waits = np.concatenate(list(pool.map(partial(label, address), NAMES)))
        finally:
            is_over.set()
    if audits:
        audits.result()
    return "{:.0f} ms, {:.0f} ms".format(*np.percentile(1000 * waits, [50, 95]))


def main():
    print("| Median, 95th percentile | Alone | While audits run |\n|---|---|---|")
    for title, (out, team) in CASES.items():
        with tempfile.TemporaryDirectory() as folder:
            config = write_demo(Path(folder)).config.with_name("fresh-review.toml")
            config.write_text(config.read_text().replace('"sample.csv"', f'"{out}"'))
            write_sample(load_config(config), 5000, Path(folder, out), None, None, team=team)
            command, variables = [*COMMAND, "ui", config, "--port", "0"], os.environ | {"LABEL_AUDIT_TOKEN": TOKEN}
            with subprocess.Popen(command, env=variables, stdout=subprocess.PIPE, text=True) as app:
                try:
                    address = next(line.strip() for line in app.stdout if line.startswith("http"))
                    print(f"| {title} | {measure(address, False)} | {measure(address, True)} |", flush=True)
                finally:
                    app.terminate()


if __name__ == "__main__":
    main()
