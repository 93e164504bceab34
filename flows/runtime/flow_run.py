"""What a run of the flow does: the audit with a task for each step, an artifact, and a final state."""

import re
from contextvars import ContextVar
from dataclasses import asdict, dataclass
from typing import Any

from prefect import Flow, Task, get_run_logger, task
from prefect.artifacts import create_markdown_artifact
from prefect.cache_policies import NO_CACHE
from prefect.client.schemas.objects import FlowRun, State, TaskRun
from prefect.context import FlowRunContext
from prefect.states import Completed, Failed
from prefect.utilities.annotations import opaque

from audit.commands.result import RunResult, refused_run
from audit.commands.run import record_failure, run_audit
from audit.common.errors import AuditError, TransientError, problems_of
from audit.common.names import safe_name
from audit.compute.workspace import Progress
from audit.config.loading import RunRequest
from audit.config.schema import Config
from audit.render.html.notebook import Report
from audit.render.markdown import render_markdown
from flows.runtime import naming
from flows.runtime.recovery import record_if_unrecorded
from flows.runtime.serve_context import ServeContext, log_result

_RETRY_SECONDS = [2.0, 10.0]


class GateError(Exception):
    """The audit ran, and its verdict is `fail` or `inconclusive`."""

    def __init__(self, report: Report) -> None:
        super().__init__(report)
        self.report = report

    def __str__(self) -> str:
        return self.report.summary


@dataclass
class _Caller:
    """What the command line shares with the flow, beyond parameters and a final state."""

    request: RunRequest | None = None
    progress: Progress | None = None
    result: RunResult | None = None


_caller: ContextVar[_Caller | None] = ContextVar("caller", default=None)


def run_as_flow(request: RunRequest) -> State[Any]:
    """Audits within a flow run, and returns its final state."""
    if serve_context := ServeContext.received():
        serve_context.take_effect()
    caller = _caller.get() or _Caller()
    caller.result = result = _audit(caller.request or request, caller.progress)
    if serve_context:
        log_result(result)
    result.raise_interruption()
    _post_artifact(result)
    return _final_state(result)


def after_interruption(flow: Flow[Any, Any], flow_run: FlowRun, state: State[Any]) -> None:
    """Prefect's hook for a crashed or cancelled run. The command line records its own."""
    if _caller.get() is None:
        record_if_unrecorded(flow_run)


def call_flow(flow: Flow[..., Any], request: RunRequest, progress: Progress | None) -> RunResult:
    """Runs the flow in this process. Raises only if Prefect failed before the audit could end."""
    caller = _Caller(request, progress)
    token = _caller.set(caller)
    try:
        state = flow(**asdict(request.without_secrets()), return_state=True)
    except BaseException as error:
        if caller.result is None:
            raise
        return caller.result.troubled_by(error, "Prefect was not told how the run ended.")
    finally:
        _caller.reset(token)
    if caller.result is None:
        raise AuditError(f"Prefect ended the flow as {state.name} before it could audit: {state.message}")
    return caller.result


def _audit(request: RunRequest, progress: Progress | None) -> RunResult:
    context = FlowRunContext.get()
    assert context and context.flow_run
    scheduled = context.flow_run.auto_scheduled
    flow_run = str(context.flow_run.id)
    try:
        config = _as_task(_read_config)(request)
    except Exception as error:
        if address := ServeContext.address_of(request.config):
            return record_failure(address, error, scheduled=scheduled, flow_run=flow_run)
        return refused_run(request.config, error)
    return run_audit(config, progress=progress, scheduled=scheduled, flow_run=flow_run, wrap=_as_task)


def _read_config(request: RunRequest) -> Config:
    return request.load()


def _as_task(step: Any) -> Any:
    """Prefect would otherwise hash the tables in the arguments, and walk through them."""
    wrapped: Any = task(
        step,
        name=step.__name__.strip("_"),
        cache_policy=NO_CACHE,
        persist_result=False,
        retries=len(_RETRY_SECONDS),
        retry_delay_seconds=_RETRY_SECONDS,
        retry_condition_fn=_is_transient,
    )
    return lambda *arguments: wrapped(*map(opaque, arguments))


def _is_transient(task: Task[..., Any], task_run: TaskRun, state: State[Any]) -> bool:
    return isinstance(state.data, TransientError)


def _post_artifact(result: RunResult) -> None:
    logger = get_run_logger()
    for side_error in result.side_errors:
        logger.warning(side_error)
    report = result.report
    key = "-".join(["label-audit", *re.findall("[a-z0-9]+", safe_name(report.name).lower())])
    try:
        create_markdown_artifact(
            render_markdown(result.shown, result.address, result.about_publishing()),
            key,
            description=f"Verdict: {report.headline}",
        )
    except Exception as error:
        logger.warning("The artifact could not be published. %s", problems_of(error)[0])


def _final_state(result: RunResult) -> State[Any]:
    report = Report.of(result.report)
    message = "\n".join(result.in_brief())
    if result.publish_problems:
        return Failed(name=naming.NOT_PUBLISHED, message=message, data=AuditError(*result.about_publishing()))
    if report.verdict == "pass":
        return Completed(message=message, data=report)
    error = AuditError(*report.problems) if report.verdict == "error" else GateError(report)
    return Failed(name=naming.FAILED_STATES[report.verdict], message=message, data=error)
