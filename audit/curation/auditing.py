"""An audit in a process of its own, so that it slows no curator down, and its crash takes nothing with it."""

import multiprocessing
import os
import signal
import threading
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import Connection
from typing import NamedTuple

from audit.commands.run import run_audit
from audit.common.errors import problems_of
from audit.compute.workspace import open_workspace
from audit.config.loading import RunRequest
from audit.config.schema import ComputeSection
from audit.model.report import Run, digests_of
from audit.readers.locate import fetch, locate
from audit.readers.opened import digest_input

_NICENESS = 10


class AuditProgress(NamedTuple):
    """What an audit is doing."""

    doing: str
    done: int = 0
    total: int = 1


class BackgroundAudit:
    """Starts at once. `problems` are those that no report holds."""

    def __init__(self, request: RunRequest, by: str, like: Run | None) -> None:
        self.by = by
        self.progress = AuditProgress("Starting")
        self.run_id: str | None = None
        self.problems = ["The audit was killed. Run it again."]
        context = multiprocessing.get_context("spawn")  # Polars' threads do not survive a fork
        receiver, sender = context.Pipe(duplex=False)
        self._process = context.Process(target=_audit_and_tell, args=(request, like, sender))
        self._process.start()
        sender.close()
        self._listener = threading.Thread(target=self._listen, args=(receiver,), daemon=True)
        self._listener.start()

    @property
    def is_running(self) -> bool:
        return self._listener.is_alive()

    def stop(self) -> None:
        """Interrupts it, which it records as an error."""
        self._process.terminate()
        self._listener.join()

    def _listen(self, receiver: Connection) -> None:
        with receiver, suppress(EOFError):
            while isinstance(message := receiver.recv(), AuditProgress):
                self.progress = message
            self.run_id, self.problems = message
        self._process.join()


def _audit_and_tell(request: RunRequest, like: Run | None, sender: Connection) -> None:
    def tell(message: object) -> None:
        with suppress(OSError):  # the app has gone, and the run still counts
            sender.send(message)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches the app too, which stops this in good order
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with suppress(AttributeError):
        os.nice(_NICENESS)
    try:
        if like and request.predictions and not _is_unchanged(request, like):
            request = replace(request, model=None)  # the name was another model's
        result = run_audit(request.load(), progress=lambda *progress: tell(AuditProgress(*progress)))
    except BaseException as error:  # being stopped too, which needs no traceback
        tell((None, problems_of(error)))
    else:
        tell((result.report.run.id, [*([] if result.page else result.report.problems), *result.side_errors]))


def _is_unchanged(request: RunRequest, run: Run) -> bool:
    """Whether the request's predictions are still those that a run read."""
    with open_workspace(ComputeSection(scratch=request.load().compute.scratch)) as workspace:
        files = fetch(locate(str(request.predictions), may_be_absent=True).files, workspace.scratch)
        return set(map(digest_input, files)) == set(digests_of(run.inputs, "predictions"))
