"""A project with a config file and a reports folder, for tests of storing, notifying and serving."""

import errno
import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager, suppress

import tomli_w

import audit
from audit.config.loading import load_config
from audit.files.bucket import BucketPath
from audit.model.report import Report
from audit.render.html.history import render_audit_history, render_index
from audit.store.run_store import RunStore
from tests.support.processes import COMMAND, finish, wait_for
from tests.support.project import Project

ITEMS = 200
_REJECTION = b'{"decision": "rejected", "by": "a test", "at": "2000-01-01T00:00:00Z"}'


class Portal(Project):
    """With good.parquet it passes. With bad.parquet it fails, because Heat's recall is 50%."""

    def __init__(self, folder, name="portal", labels=("Floods", "Heat"), reports="reports"):
        super().__init__(folder)
        self.labels = labels
        self.path = folder / "portal.toml"
        self.settings = {
            "name": name,
            "reports": str(reports),
            "predictions": {"path": "good.parquet"},
            "truth": {"path": "truth.parquet"},
            "minimums": {"precision": 0.9, "recall": 0.85},
        }
        self.configure()
        self.store = RunStore.of(self.saved_config)
        self.home = self.store.home
        self.write_truth()
        self.write_model("good.parquet")
        self.write_model("bad.parquet", misses=50)

    @property
    def saved_config(self):
        return load_config(self.path)

    @property
    def runs(self):
        """Oldest first."""
        return self.store.runs()[::-1]

    @property
    def verdicts(self):
        return [run.report.verdict for run in self.runs]

    @property
    def latest(self):
        return Report.model_validate_json((self.home / "latest.json").read_bytes())

    def configure(self, **sections):
        self.settings |= sections
        self.path.write_text(tomli_w.dumps(self.settings), encoding="utf-8")

    def write_truth(self, items=ITEMS):
        columns = [n % 2 == 0 for n in range(items)], [n % 2 == 1 for n in range(items)]
        self.file("truth", dict(zip(self.labels, columns, strict=True)))

    def write_model(self, name, misses=0):
        first = [0.1 if n % 2 else 0.9 for n in range(ITEMS)]
        second = [0.8 if n % 2 and n >= 2 * misses else 0.2 for n in range(ITEMS)]
        self.file(name, dict(zip(self.labels, (first, second), strict=True)))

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
            with suppress(BrokenPipeError):  # a run that goes on must pass the old one over, as it is gone
                os.write(writer, _REJECTION)
            os.close(writer)


def _open_if_read(pipe):
    try:
        return os.open(pipe, os.O_WRONLY | os.O_NONBLOCK)
    except OSError as error:
        assert error.errno == errno.ENXIO


def remove(path):
    """Deletes a folder, on a disk or in a bucket."""
    path.clear() if isinstance(path, BucketPath) else shutil.rmtree(path)


def but_for_links(page):
    """A page's bytes without its links to files, in which latest.html differs from the page that it copies."""
    return re.sub(rb'<a href="\.[^"]*"', b"<a", page.read_bytes())


def assert_whole(portal):
    pages = [run.page.read_bytes() for run in portal.runs]
    assert all(page.rstrip().endswith(b"</html>") for page in pages)
    assert all((run.folder / name).is_file() for run in portal.runs for name in ("mistakes.csv", "summary.json"))
    assert portal.latest in [run.report for run in portal.runs]
    assert but_for_links(portal.home / "latest.html") in [but_for_links(run.page) for run in portal.runs]
    assert (portal.home / "index.html").read_bytes().rstrip().endswith(b"</html>")


def leftovers(portal):
    return [
        path
        for folder in (portal.home, *(run.folder for run in portal.runs))
        for path in folder.iterdir()
        if path.name[0] == "."
    ]


def rebuild_history(store):
    store.rebuild_history(render_audit_history, render_index)
    return store.history_page
