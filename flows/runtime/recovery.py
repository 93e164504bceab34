"""Flow runs that ended without a word. Each must still leave an error report and a notification."""

from contextlib import suppress

from filelock import FileLock
from prefect.client.schemas.objects import FlowRun

from audit.commands.run import record_failure, record_killed_runs
from audit.common.errors import AuditError, DamageError
from audit.config.loading import RunRequest
from audit.config.schema import Config
from audit.store.run_store import RunStore
from flows.runtime.serve_context import ServeContext, log_result
from flows.runtime.settings import state_folder

_RECENT_RUNS = 5


def record_if_unrecorded(flow_run: FlowRun) -> None:
    """Stores an error report, and notifies, for a flow run that ended without storing one."""
    config = _config_of(flow_run)
    if config is None:
        return
    own = str(flow_run.id)
    with FileLock(state_folder() / "recovery.lock"):  # Prefect may call its hooks in two processes at once
        results = record_killed_runs(config)
        # It may have been stopped while Prefect was still starting it, before the audit knew of it.
        if not _is_recorded(config, own):
            results.append(record_failure(config, KeyboardInterrupt(), flow_run=own))
    for result in results:
        log_result(result)


def _config_of(flow_run: FlowRun) -> Config | None:
    given = {key: str(value) for key, value in flow_run.parameters.items() if value and key != "publish"}
    with suppress(AuditError, TypeError):
        return RunRequest(**given, publish=False).load()
    return ServeContext.address_of(given.get("config", ""))


def _is_recorded(config: Config, flow_run: str) -> bool:
    for run in RunStore.of(config).runs()[:_RECENT_RUNS]:
        with suppress(DamageError):
            if run.report.run.flow_run == flow_run:
                return True
    return False
