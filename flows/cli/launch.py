"""`label-audit run` and `demo`: audits that start now, in this process or through the Prefect flow."""

import re
import shlex
from contextlib import ExitStack, suppress
from pathlib import Path

from audit.commands.result import RunResult, refused_run
from audit.commands.run import record_failure, run_audit
from audit.common.errors import AuditError, problems_of
from audit.common.redaction import redact
from audit.config.loading import RunRequest
from audit.config.schema import Config
from audit.model.terms import EXIT_CODES, gravest
from audit.store.outputs import refuse_inputs_and_stored
from audit.store.run_store import RunStore
from flows.cli import console
from flows.cli.results import show_run, show_verdicts
from flows.runtime import settings
from flows.runtime.streams import note, say

_NO_MARKDOWN = re.compile(r"(?i)\.(toml|[ct]sv|xlsx|ods|parquet|arrow|(nd)?jsonl?|np[yz]|html|gz)")


class _InProcess:
    description = "Ran in this process, without Prefect."

    def audit(self, request: RunRequest, config: Config) -> RunResult:
        with console.progress_bar() as progress:
            return run_audit(config, progress=progress)


class _ThroughPrefect:
    def __init__(self, api: str | None, cleanup: ExitStack) -> None:
        server = redact(api) if api else "a temporary server"
        self.description = f"Ran through the Prefect flow, on {server}."
        self._api = api
        self._cleanup = cleanup

    def audit(self, request: RunRequest, config: Config) -> RunResult:
        try:
            self._find_server()
            from flows.entrypoint.audit_flow import audit_flow
            from flows.runtime.client import connect, send_pending  # Prefect reads its settings when it is imported
            from flows.runtime.flow_run import call_flow

            with connect(), console.progress_bar() as progress:
                self._cleanup.callback(send_pending)
                return call_flow(audit_flow, request, progress)
        except BaseException as error:
            self.description = "The Prefect flow could not be started. --no-prefect audits without it."
            return record_failure(config, error)

    def _find_server(self) -> None:
        from flows.serving.local_server import temporary_server

        settings.prepare(verbose=console.debugging)
        if self._api is None:
            note("Starting a temporary Prefect server, which takes a while. --no-prefect does without.")
            self._api = self._cleanup.enter_context(temporary_server())


def run_audits(
    requests: list[RunRequest], prefect: bool | None, *, as_json: bool = False, markdown: Path | None = None
) -> int:
    """Tries every audit, and returns the gravest exit code."""
    api = None if prefect is False else settings.configured_api()
    if markdown:
        _check_markdown_file(markdown, requests)
    outcomes = []
    with ExitStack() as cleanup:
        route = _ThroughPrefect(api, cleanup) if prefect or api else _InProcess()
        for request in requests:
            try:
                config = request.load()
            except Exception as error:
                result = refused_run(request.config, error)
            else:
                result = route.audit(request, config)
            show_run(result, route.description, as_json=as_json)
            if markdown:
                _append_markdown(markdown, result)
            if result.interrupted:
                return EXIT_CODES["error"]
            outcomes.append((result.shown, result.outcome))
    overall = gravest(outcome for _, outcome in outcomes) or "error"
    if outcomes[1:]:
        show_verdicts(outcomes, overall, as_json=as_json)
    return EXIT_CODES[overall]


def _check_markdown_file(path: Path, requests: list[RunRequest]) -> None:
    configs = [Config()]
    for request in requests:
        with suppress(AuditError):  # its run will say so
            configs.append(request.load())
    for config in configs:
        refuse_inputs_and_stored(path, config, [config.publish.path, config.publish.answers])
    if _NO_MARKDOWN.fullmatch(path.resolve().suffix) and path.exists():
        raise AuditError(f"{path} exists, and Markdown at its end would spoil it. Choose a file such as verdict.md.")


def _append_markdown(path: Path, result: RunResult) -> None:
    """A summary that cannot be written changes no verdict."""
    from audit.render.markdown import render_markdown

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a", encoding="utf-8") as stream:
            stream.write(
                "\n" * bool(stream.tell()) + render_markdown(result.shown, result.address, result.about_publishing())
            )
    except OSError as error:
        note(f"The Markdown was not written. {problems_of(error)[0]}")


def run_demo(folder: Path, prefect: bool) -> int:
    """Writes and audits the example. Its model is meant to fail, so only an error counts against the demo."""
    from audit.commands.demo.command import audit_earlier_models, write_demo

    demo = write_demo(folder)
    say(f"Wrote a synthetic example: {demo.config}")
    for report in audit_earlier_models(demo):
        say(f"Audited the earlier model {report.run.model}, for the history: {report.verdict}")
    newest = RunRequest(str(demo.config))
    if run_audits([newest], prefect) == EXIT_CODES["error"]:
        return EXIT_CODES["error"]
    say(f"History: {RunStore.of(newest.load()).history_page}")
    configs = shlex.join([str(demo.config), str(demo.fresh_config)])
    say("Curators can rescue the label, or start a review from no labels. To do that in a browser, run:")
    say(f"label-audit ui {configs}")
    return 0
