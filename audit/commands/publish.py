"""`publish`: writes the tags of a stored run."""

from dataclasses import replace

from audit.common.errors import AuditError
from audit.common.wording import quote, suggestion
from audit.compute.workspace import Progress, open_workspace
from audit.config.schema import Config
from audit.files.locations import as_path, real_location
from audit.release.gate import PublishRequest
from audit.release.outcome import PublishResult
from audit.release.pages import show_decision
from audit.release.publishing import publish_run
from audit.store.run_store import RunStore
from audit.store.stored_run import StoredRun


def publish_stored(
    config: Config, run_id: str | None, request: PublishRequest, progress: Progress | None = None
) -> PublishResult:
    """Publishes that run, or the newest, and shows that on its page and in the history."""
    if request.out is None and config.publish.path:
        request = replace(request, out=as_path(config.publish.path))
    if request.out is None and request.queue is None:
        raise AuditError("Nothing says where the tags go. Give --out FILE, or set [publish] path.")
    live = config.publish.path
    is_copy = bool(live and request.out and real_location(request.out) != real_location(live))
    request = replace(request, is_partial=request.is_partial or config.publish.partial, is_copy=is_copy)
    run = choose_run(config, run_id)
    with open_workspace(config.compute, progress) as workspace:
        result = publish_run(config, run, request, {}, workspace)
    if request.is_preview:
        return result
    _, problem = show_decision(RunStore.of(config), config.name, run.id if result.publication else None)
    return replace(result, notes=[*result.notes, problem]) if problem else result


def choose_run(config: Config, run_id: str | None) -> StoredRun:
    """That stored run, or the newest. Raises if there is none, or if it could not audit."""
    runs = RunStore.of(config).runs(verified=run_id)
    if not runs:
        raise AuditError(f"{quote(config.name)} has no run in {config.reports}. Audit first, with `label-audit run`.")
    run = next((run for run in runs if run_id in (None, run.id)), None)
    if run is None:
        hint = suggestion(run_id or "", (run.id for run in runs))
        raise AuditError(f"{quote(config.name)} has no run {quote(run_id)}. {hint}")
    if run.report.verdict == "error":
        raise AuditError(f"Run {run.id} could not audit. Mend that and audit again, or name an earlier one with --run.")
    return run
