"""The protocol by which jobs are run, and the workers that run them in this process."""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Protocol, TypeVar

import numpy as np
import polars as pl

Job = TypeVar("Job")
Result = TypeVar("Result")

_JOBS_AHEAD = 8  # for each thread, so that one long job does not leave the other threads idle

pl.Series(np.zeros(1))  # Polars imports NumPy on first use, and threads that do so together can crash


class Workers(Protocol):
    """Runs jobs, here or elsewhere."""

    @property
    def count(self) -> int:
        """How many jobs run at once."""

    @property
    def share_memory(self) -> bool:
        """Whether jobs can be handed large objects without copying them."""

    def map(self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        """Yields the results in the order of the jobs, so that sums come out the same every time."""


class SerialWorkers:
    """Runs jobs one after another, for work within a job that already has its share of the machine."""

    share_memory = True
    count = 1

    def map(self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        return map(work, jobs)


class ThreadWorkers:
    """Runs jobs on threads of this process. Polars and NumPy release the interpreter's lock."""

    share_memory = True
    count = min(pl.thread_pool_size(), 8)

    def map(self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        if len(jobs) < 2:
            yield from map(work, jobs)
            return
        pool = ThreadPoolExecutor(self.count)
        try:
            running: deque[Future[Result]] = deque()
            for job in jobs:
                running.append(pool.submit(work, job))
                if len(running) > self.count * _JOBS_AHEAD:
                    yield running.popleft().result()
            while running:
                yield running.popleft().result()
        finally:
            pool.shutdown(cancel_futures=True)
