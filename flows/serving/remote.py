"""Asking a deployment for a run, and following that run to its end."""

import re
import time
from typing import Any
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowFilter, FlowFilterName
from prefect.client.schemas.objects import DeploymentStatus, FlowRun, State
from prefect.client.schemas.responses import DeploymentResponse
from prefect.exceptions import ObjectNotFound

from audit.common.errors import AuditError
from audit.common.wording import quote, suggestion
from audit.model.terms import Verdict
from flows.runtime import naming

_PASS_MESSAGE = re.compile(r"(WAIVED )?PASS .*^Report: ", re.DOTALL | re.MULTILINE)
_POLL_SECONDS = 0.5
_READY_SECONDS = 5  # a `serve` that has just started is marked as ready a moment later


def request_run(client: SyncPrefectClient, audit: str, parameters: dict[str, str]) -> FlowRun:
    """Creates a run of an audit's deployment. Raises if there is none, or if nothing serves it."""
    try:
        deployment = client.read_deployment_by_name(f"{naming.FLOW}/{naming.deployment_name(audit)}")
    except ObjectNotFound:
        others = client.read_deployments(flow_filter=FlowFilter(name=FlowFilterName(any_=[naming.FLOW])))
        hint = suggestion(audit, (other.name for other in others)) if others else "Start `label-audit serve CONFIG`."
        raise AuditError(f"No audit called {quote(audit)} is deployed. {hint}") from None
    deadline = time.monotonic() + _READY_SECONDS
    while _is_unattended(deployment):
        if time.monotonic() > deadline:
            raise AuditError(f"{quote(audit)} is deployed, but nothing serves it. Start `label-audit serve CONFIG`.")
        time.sleep(_POLL_SECONDS)
        deployment = client.read_deployment(deployment.id)
    return client.create_flow_run_from_deployment(deployment.id, parameters=parameters)


def await_verdict(client: SyncPrefectClient, run: FlowRun, timeout: float | None) -> tuple[Verdict, str]:
    """Waits for a run to end, and returns its verdict and its message. Raises if it ends without one."""
    deadline = None if timeout is None else time.monotonic() + timeout
    while (state := _poll(client, run.id)) is None:
        if deadline is not None and time.monotonic() > deadline:
            raise AuditError(f"There was no verdict within {timeout:g} s. The run goes on; allow a longer --timeout.")
        time.sleep(_POLL_SECONDS)

    by_name = (verdict for verdict, name in naming.FAILED_STATES.items() if name == state.name)
    if state.name == naming.NOT_PUBLISHED:
        raise AuditError(*(state.message or state.name).splitlines())
    verdict = "pass" if _has_passed(state) else next(by_name, None)
    if verdict is None:
        why = state.message or "it may have been marked so by hand"
        raise AuditError(f"The run ended as {state.name}, without a verdict ({why}). Trigger it again.")
    return verdict, state.message or verdict


def _has_passed(state: State[Any]) -> bool:
    """A run that was skipped, or marked by hand, is of the type COMPLETED too, but lacks the audit's own message."""
    return state.is_completed() and _PASS_MESSAGE.match(state.message or "") is not None


def _poll(client: SyncPrefectClient, run_id: UUID) -> State[Any] | None:
    try:
        run = client.read_flow_run(run_id)
        if run.state and run.state.is_final():
            return run.state
        if run.deployment_id is None or _is_unattended(client.read_deployment(run.deployment_id)):
            raise AuditError("`label-audit serve` has stopped before the verdict. Start it again.")
    except ObjectNotFound:
        raise AuditError("The run was deleted before its verdict. Trigger it again.") from None
    return None


def _is_unattended(deployment: DeploymentResponse) -> bool:
    """A `serve` pauses its deployments when it stops. If it is killed, the server notices within about a minute."""
    is_served = deployment.work_pool_name is None  # a work pool may have no worker until there is work
    return is_served and (deployment.paused or deployment.status == DeploymentStatus.NOT_READY)
