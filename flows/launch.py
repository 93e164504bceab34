"""`label-audit run` and `demo`: audits that start now, in this process or through the Prefect flow."""

from __future__ import annotations

from contextlib import ExitStack
from itertools import pairwise
from typing import TYPE_CHECKING

from audit.config.model import Config
from audit.outcome import Outcome, refusal
from audit.perform import perform, record_failure
from audit.report.model import EXIT_CODES
from audit.runs.folders import INDEX, audit_folder
from audit.secrets import redact
from flows import console, settings
from flows.request import Request

if TYPE_CHECKING:
    from audit.demo import Demo


class InProcess:
    description = "Ran in this process, without Prefect."

    def audit(self, request: Request, config: Config) -> Outcome:
        with console.progress_bar() as progress:
            return perform(config, progress=progress)


class ThroughPrefect:
    def __init__(self, api: str | None, cleanup: ExitStack) -> None:
        server = redact(api) if api else "a temporary server"
        self.description = f"Ran through the Prefect flow, on {server}."
        self._api = api
        self._cleanup = cleanup

    def audit(self, request: Request, config: Config) -> Outcome:
        try:
            self._find_server()
            from flows.api import connect, send_pending  # Prefect reads its settings when it is imported
            from flows.audit import call_flow

            with connect(), console.progress_bar() as progress:
                self._cleanup.callback(send_pending)
                return call_flow(request, progress)
        except BaseException as error:
            self.description = "The Prefect flow could not be started. --no-prefect audits without it."
            return record_failure(config, error)

    def _find_server(self) -> None:
        from flows.server import temporary_server

        settings.prepare(verbose=console.debugging)
        if self._api is None:
            console.note("Starting a temporary Prefect server, which takes a while. --no-prefect does without.")
            self._api = self._cleanup.enter_context(temporary_server())


def run_audits(requests: list[Request], prefect: bool | None, *, as_json: bool = False) -> int:
    """Tries every audit, and returns the gravest exit code."""
    api = None if prefect is False else settings.configured_api()
    codes = set()
    with ExitStack() as cleanup:
        route = ThroughPrefect(api, cleanup) if prefect or api else InProcess()
        for request in requests:
            try:
                config = request.load()
            except Exception as error:
                outcome = refusal(request.config, error)
            else:
                outcome = route.audit(request, config)
            console.show_outcome(outcome, route.description, as_json=as_json)
            if outcome.interrupted:
                return EXIT_CODES["error"]
            codes.add(outcome.report.exit_code)
    return next(code for code in EXIT_CODES.values() if code in codes)


def run_demo(demo: Demo, prefect: bool) -> int:
    """The example's model is meant to fail, so only an error counts against the demo."""
    console.say(f"Wrote a synthetic example: {demo.config}")
    for deployed, earlier in pairwise([*demo.earlier[:1], *demo.earlier]):
        request = Request(
            str(demo.config), str(earlier.predictions), model=earlier.model, baseline=str(deployed.predictions)
        )
        outcome = perform(request.load())
        if outcome.cause:
            raise outcome.cause
        console.say(f"Audited the earlier model {earlier.model}, for the history: {outcome.report.verdict}")
    newest = Request(str(demo.config))
    if run_audits([newest], prefect) == EXIT_CODES["error"]:
        return EXIT_CODES["error"]
    console.say(f"History: {audit_folder(newest.load()) / INDEX}")
    return 0
