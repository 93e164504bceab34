"""A config as a Prefect deployment, with its schedule and its trigger."""

from collections.abc import Iterator
from datetime import UTC, datetime
from typing import cast
from uuid import UUID

from prefect.client.orchestration import SyncPrefectClient
from prefect.client.schemas.filters import FlowRunFilter
from prefect.client.schemas.objects import FlowRun, StateType
from prefect.deployments.runner import RunnerDeployment
from prefect.events import DeploymentEventTrigger
from prefect.schedules import Cron, Schedule
from prefect.states import Crashed
from prefect.types.entrypoint import EntrypointType

from audit.common.errors import AuditError
from audit.common.wording import quote
from audit.config.cron import plain_cron
from audit.config.schema import Config
from flows.entrypoint.audit_flow import audit_flow
from flows.runtime import naming
from flows.runtime.recovery import record_if_unrecorded

_PAGE = 200  # the most that the API gives at once


def deployment_of(path: str, config: Config) -> RunnerDeployment:
    """The deployment that `serve` makes of the config at `path`."""
    deployment = audit_flow.to_deployment(
        name=naming.deployment_name(config.name),
        parameters={"config": path},
        schedules=_schedules(config),
        triggers=[retraining_trigger(config.name)],
        entrypoint_type=EntrypointType.MODULE_PATH,
    )
    return cast(RunnerDeployment, deployment)


def _schedules(config: Config) -> list[Schedule]:
    if config.schedule is None:
        return []
    try:
        return [Cron(plain_cron(config.schedule.cron), timezone=config.schedule.timezone)]
    except ValueError:
        raise AuditError(
            f"Prefect does not accept the cron {quote(config.schedule.cron)} of {quote(config.name)}. "
            'Write five plain fields, as in "0 6 * * MON".'
        ) from None


def retraining_trigger(audit: str) -> DeploymentEventTrigger:
    """The trigger that runs the audit of this name on the event `label-audit.model-retrained`."""
    return DeploymentEventTrigger(
        name=f"{naming.deployment_name(audit)} after retraining",
        expect={naming.RETRAINED_EVENT},
        match={"prefect.resource.id": naming.resource_id(audit)},
        parameters={
            key: {"__prefect_kind": "jinja", "template": f"{{{{ event.payload.get('{key}') or '' }}}}"}
            for key in ("predictions", "model")
        },
    )


def clear_backlog(client: SyncPrefectClient, deployment: UUID) -> None:
    """Ends the runs that a killed `serve` left in progress, and deletes all missed ticks but the last."""
    for run in list(_runs(client, deployment, StateType.PENDING, StateType.RUNNING, StateType.CANCELLING)):
        record_if_unrecorded(run)
        client.set_flow_run_state(run.id, Crashed(message="`label-audit serve` was killed during it."), force=True)

    now = datetime.now(UTC)
    ticks = [run for run in _runs(client, deployment, StateType.SCHEDULED) if run.auto_scheduled]
    missed = sorted((run.expected_start_time or now, run.id) for run in ticks if (run.expected_start_time or now) < now)
    for _, run_id in missed[:-1]:
        client.delete_flow_run(run_id)


def _runs(client: SyncPrefectClient, deployment: UUID, *states: StateType) -> Iterator[FlowRun]:
    wanted = FlowRunFilter.model_validate(
        {"deployment_id": {"any_": [deployment]}, "state": {"type": {"any_": states}}}
    )
    offset = 0
    while page := client.read_flow_runs(flow_run_filter=wanted, limit=_PAGE, offset=offset):
        yield from page
        offset += len(page)
