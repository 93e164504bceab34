"""The threads of this process."""

from threading import Event

from audit.compute.workers import ThreadWorkers

IS_NUMPY_LOADED_BY_POLARS = """
from polars._dependencies import numpy as proxy
import audit.compute.workers
print("ndarray" in vars(proxy))
"""


def test_later_jobs_run_while_the_first_is_still_busy(monkeypatch):
    monkeypatch.setattr(ThreadWorkers, "count", 2)
    last_is_done = Event()

    def work(job):
        if job == 9:
            last_is_done.set()
        return job if job or last_is_done.wait(10) else None

    assert list(ThreadWorkers().map(work, range(10))) == list(range(10))


def test_polars_has_loaded_numpy_before_threads_can_race_to_it(portal):
    assert portal.python(IS_NUMPY_LOADED_BY_POLARS).stdout == "True\n"
