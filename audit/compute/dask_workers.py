"""Workers on a Dask cluster. They run the very jobs that local threads run."""

import logging
import operator
import os
import uuid
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from audit.common.errors import AuditError, TransientError
from audit.common.redaction import redact
from audit.compute.workers import Job, Result

_PATIENCE_SECONDS = 30
_CONNECT_SECONDS = 10


class DaskWorkers:
    """The `Workers` of a Dask cluster. It connects on first use, and again when a step is retried after a loss."""

    share_memory = False

    def __init__(self, address: str, scratch: Path) -> None:
        self._address = address
        self._scratch = scratch
        self._client: Any = None
        self._count = 1

    @property
    def count(self) -> int:
        with self._connected():
            return self._count

    def map(self, work: Callable[[Job], Result], jobs: Sequence[Job]) -> Iterator[Result]:
        with self._connected() as client:
            # Jobs are wrapped so that Dask does not look inside them for keys of its own.
            futures = deque(client.submit(operator.call, partial(work, job), pure=False) for job in jobs)
            while futures:
                yield _result_of(futures.popleft(), client)

    def close(self) -> None:
        """Lets go of the scheduler."""
        client = self._client
        self._client = None
        if client:
            with suppress(OSError):
                client.close()

    @contextmanager
    def _connected(self) -> Iterator[Any]:
        from distributed.comm.core import CommClosedError

        try:
            yield self._client or self._connect()
        except Exception as error:
            is_cut_off = self._client is not None and self._client.status != "running"
            if not (is_cut_off or isinstance(error, CancelledError | CommClosedError)):
                raise
            self.close()
            raise TransientError(f"The Dask scheduler at {redact(self._address)} was lost. Start it again.") from None

    def _connect(self) -> Any:
        import distributed

        dask: Any = distributed
        try:
            client = dask.Client(self._address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError):
            raise TransientError(f"No Dask scheduler answers at {redact(self._address)}. Check the address.") from None
        with ExitStack() as stack:
            stack.callback(client.close)
            _await_a_worker(client)
            _require_shared(self._scratch, client)
            self._count = max(1, sum(client.nthreads().values()))
            stack.pop_all()
        self._client = client
        return client


@contextmanager
def dask_workers(address: str, scratch: Path) -> Iterator[DaskWorkers]:
    """The workers of the scheduler at an address, or for "local" of a cluster that lasts as long as the block."""
    try:
        import distributed
    except ImportError:
        raise AuditError("Dask is not installed. Install label-audit with its extra: pip install '.[dask]'") from None
    dask: Any = distributed
    with ExitStack() as stack:
        if address == "local":
            address = stack.enter_context(dask.LocalCluster(**_local_options(scratch))).scheduler_address
        workers = DaskWorkers(address, scratch)
        stack.callback(workers.close)
        yield workers


def _result_of(future: Any, client: Any) -> Any:
    from distributed import KilledWorker

    while True:
        try:
            return future.result(timeout=_PATIENCE_SECONDS)
        except KilledWorker:
            raise AuditError("Dask workers keep dying. Give them more memory, or raise [compute] shards.") from None
        except TimeoutError:
            _await_a_worker(client)


def _await_a_worker(client: Any) -> None:
    try:
        client.wait_for_workers(1, timeout=_PATIENCE_SECONDS)
    except TimeoutError:
        raise TransientError("The Dask cluster has no workers. Start some with `dask worker`.") from None


def _require_shared(scratch: Path, client: Any) -> None:
    """Raises unless every worker can read a file of this process, and write one that this process can read."""
    probe = scratch / "probe"
    probe.write_bytes(b"")
    copies = client.run(_copy_probe, probe).values()
    if not all(copy and os.access(copy, os.R_OK) for copy in copies):
        raise AuditError(
            f"Some Dask workers cannot share files with this process in {scratch.parents[1]}. Set [compute] scratch to "
            "a folder that all reach by that path, and give every account a umask that lets the others read, as 022."
        )


def _copy_probe(probe: Path) -> Path | None:
    with suppress(OSError):
        (copy := probe.with_name(f"{uuid.uuid4().hex}.probe")).write_bytes(probe.read_bytes())
        return copy
    return None


def _local_options(scratch: Path) -> dict[str, Any]:
    return {
        "n_workers": min(os.cpu_count() or 1, 8),
        "threads_per_worker": 1,
        "env": {"POLARS_MAX_THREADS": str(max(1, (os.cpu_count() or 1) // 8))},
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        "local_directory": str(scratch),
        "silence_logs": logging.CRITICAL,  # a job's error reaches the user once, as an AuditError
    }
