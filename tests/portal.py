"""A small audit on disk, for tests of what surrounds the engine: storing, notifying, serving."""

import errno
import os
import subprocess
import sys
import time
from contextlib import contextmanager

import polars as pl
import tomli_w

import audit
from audit.config.files import load_config
from audit.runs.folders import audit_folder
from audit.runs.stored import stored_runs

COMMAND = [sys.executable, "-P", "-m", "flows.cli"]
ITEMS = 200


class Portal:
    """With good.parquet it passes. With bad.parquet it fails, because Heat's recall is 50%."""

    def __init__(self, folder, name="portal", labels=("Floods", "Heat")):
        folder.mkdir(exist_ok=True)
        self.folder, self.labels = folder, labels
        self.path = folder / "portal.toml"
        self.settings = {
            "name": name,
            "predictions": {"path": "good.parquet"},
            "truth": {"path": "truth.parquet"},
            "minimums": {"precision": 0.9, "recall": 0.85},
        }
        self.configure()
        self.home = audit_folder(self.config)
        self.write_truth()
        self.write_model("good.parquet")
        self.write_model("bad.parquet", misses=50)

    @property
    def config(self):
        return load_config(self.path)

    @property
    def runs(self):
        """Oldest first."""
        return stored_runs(self.home)[::-1]

    @property
    def verdicts(self):
        return [run.report.verdict for run in self.runs]

    @property
    def latest(self):
        return audit.Report.model_validate_json((self.home / "latest.json").read_bytes())

    def configure(self, **sections):
        self.settings |= sections
        self.path.write_text(tomli_w.dumps(self.settings), encoding="utf-8")

    def write_truth(self, items=ITEMS):
        self._write("truth.parquet", [n % 2 == 0 for n in range(items)], [n % 2 == 1 for n in range(items)])

    def write_model(self, file, misses=0):
        first = [0.1 if n % 2 else 0.9 for n in range(ITEMS)]
        self._write(file, first, [0.8 if n % 2 and n >= 2 * misses else 0.2 for n in range(ITEMS)])

    def _write(self, file, *columns):
        ids = {"id": [f"item-{n}" for n in range(len(columns[0]))]}
        pl.DataFrame(ids | dict(zip(self.labels, columns, strict=True))).write_parquet(self.folder / file)

    def audit(self, file="good", **options):
        """Audits in this process, and returns the stored run."""
        audit.run(self.path, predictions=self.folder / f"{file}.parquet", **options)
        return self.runs[-1]

    def environment(self, **variables):
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("PREFECT_")}
        return inherited | {"PREFECT_HOME": str(self.folder / "prefect"), "DO_NOT_TRACK": "1"} | variables

    def start(self, *arguments, command=COMMAND, **variables):
        return subprocess.Popen(
            [*command, *map(str, arguments)],
            cwd=self.folder,
            env=self.environment(**variables),
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            encoding="utf-8",
        )

    def call(self, *arguments, **options):
        return finish(self.start(*arguments, **options))

    def python(self, script, *arguments, **variables):
        return self.call(*arguments, command=[sys.executable, "-P", "-c", script], **variables)

    @contextmanager
    def stalling(self, start):
        """Holds the run that `start` begins in mid-flight: a pipe stands where it looks for an old run's reviews."""
        self.configure(baseline={})
        pipe = self.home / "20000101T000000.000Z-0000" / "reviews.jsonl"
        pipe.parent.mkdir(parents=True)
        os.mkfifo(pipe)
        process = start()

        def reached_the_pipe():
            assert process.poll() is None, process.communicate()
            return _open_if_read(pipe)

        writer = wait_for(reached_the_pipe)
        pipe.unlink()
        pipe.parent.rmdir()
        try:
            yield process
        finally:
            os.close(writer)


def _open_if_read(pipe):
    try:
        return os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
    except OSError as error:
        assert error.errno == errno.ENXIO


def finish(process):
    try:
        out, err = process.communicate(timeout=180)
    finally:
        process.kill()
    return subprocess.CompletedProcess(process.args, process.returncode, out, err)


def wait_for(condition, seconds=180):
    """The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.2)
    return found
