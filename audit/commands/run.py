"""One run from start to end. The command line, `audit.run` and the Prefect flow all come through here."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import replace
from typing import Any

from audit.commands import steps
from audit.commands.notify import notify, notify_alarms
from audit.commands.provenance import describe_run
from audit.commands.result import RunResult, error_report
from audit.commands.steps import RunContext
from audit.common.errors import problems_of
from audit.compute.workspace import Progress, open_workspace
from audit.config.schema import Config
from audit.model.report import Run
from audit.release.outcome import PublishResult
from audit.release.pages import refresh_pages
from audit.release.publishing import automatic_request, has_queue_answers, permission_due, was_due
from audit.store.repeats import same_error
from audit.store.run_store import RunStore
from audit.store.stored_run import StoredRun

_Wrapper = Callable[[Callable[..., Any]], Callable[..., Any]]
_KILLED = "The run was killed before it finished, as by a restart or a lack of memory. Run it again."


def run_audit(
    config: Config,
    *,
    tables: Mapping[str, object] | None = None,
    progress: Progress | None = None,
    scheduled: bool = False,
    flow_run: str | None = None,
    wrap: _Wrapper = lambda step: step,
) -> RunResult:
    """Audits, stores the report, publishes and notifies. An error or an interruption is a result too.

    Each step is passed through `wrap`, with which the flow makes it a task. A `scheduled` run repeats the last verdict
    if nothing has changed.
    """
    run = describe_run(config, flow_run)
    side_errors: list[str] = []
    with ExitStack() as journal:
        try:
            side_errors = wrap(begin)(config, run, journal)
            with open_workspace(config.compute, progress) as workspace:
                result = _take_steps(RunContext(config, run, workspace, tables or {}), wrap, scheduled)
        except BaseException as error:
            result = replace(_store_error(config, run, problems_of(error), scheduled), cause=error)
        return _announce(config, replace(result, side_errors=(*side_errors, *result.side_errors)))


def begin(config: Config, run: Run, journal: ExitStack) -> list[str]:
    """Records any killed runs, and marks this one as in progress. Returns what went wrong on the side."""
    side_errors = [side_error for killed in record_killed_runs(config) for side_error in killed.side_errors]
    journal.enter_context(RunStore.of(config).running(run))
    return side_errors


def record_failure(
    config: Config, error: BaseException, *, scheduled: bool = False, flow_run: str | None = None
) -> RunResult:
    """Records a run that could not even begin."""
    result = _store_error(config, describe_run(config, flow_run), problems_of(error), scheduled)
    return _announce(config, replace(result, cause=error))


def record_killed_runs(config: Config) -> list[RunResult]:
    """Stores an error report, and notifies, for each run whose process was killed."""
    return [_announce(config, _store_error(config, run, [_KILLED])) for run in RunStore.of(config).killed_runs()]


def _take_steps(context: RunContext, wrap: _Wrapper, scheduled: bool) -> RunResult:
    run, is_repeated = _audit_or_repeat(context, wrap, scheduled)  # whose tables are freed before any are read again
    config = context.config
    result = RunResult(run.report, run.page, is_repeated)
    try:
        if is_repeated and config.publish.path:
            result = replace(result, earlier_publications=run.publications)
        permission = wrap(permission_due)(config, run, context.workspace) if config.publish.path else None
        if permission and permission.refusal is None:
            return replace(result, published=wrap(steps.publish)(context, run))
        if permission and permission.refusal in ("replaced", "fewer"):  # which the verdict does not explain
            return replace(result, published=PublishResult(run, automatic_request(config), permission))
        # Or the report would ask again for answers that have been given.
        if has_queue_answers(config, run, context.workspace) and not run.publications:
            return replace(result, published=wrap(steps.publish)(context, run))
    except Exception as error:
        return replace(result, cause=error, publish_problems=problems_of(error))
    return result


def _audit_or_repeat(context: RunContext, wrap: _Wrapper, scheduled: bool) -> tuple[StoredRun, bool]:
    config = context.config
    dataset = wrap(steps.load)(context)
    if scheduled and (last := wrap(steps.find_repeat)(context, dataset)):
        return last, True
    if config.decision.is_auto:
        dataset = wrap(steps.choose_cutoffs)(context, dataset)
    measurement = wrap(steps.measure)(context, dataset)
    report = wrap(steps.check)(context, dataset, measurement)
    if steps.needs_explaining(dataset, report):
        report, measurement = wrap(steps.explain)(dataset, measurement, report)
    return wrap(steps.write)(context, report, measurement, dataset.publication), False


def _store_error(config: Config, run: Run, problems: list[str], scheduled: bool = False) -> RunResult:
    report = error_report(config.name, run, problems)
    try:
        store = RunStore.of(config)
        if own := store.recover(run.id):
            return RunResult(own.report, own.page, publish_problems=problems if was_due(config, own) else ())
        last = same_error(store.runs(), report) if scheduled or run.flow_run else None
        if last and (scheduled or last.report.run.flow_run == run.flow_run):
            return RunResult(last.report, last.page, repeated=True)
        return RunResult(report, steps.save_run(config, report).page)
    except Exception as error:
        return RunResult(report).troubled_by(error, "No report could be written.")


def _announce(config: Config, result: RunResult) -> RunResult:
    result = replace(result, reports_url=config.reports_url)
    has_published = result.published and result.published.publication
    is_news = bool(not result.repeated or result.publish_problems or has_published)
    store = RunStore.of(config)
    if result.page:
        try:
            status = refresh_pages(store, config.name, is_news=is_news)
            result = replace(result, alarms=status.alarms if status else ())
        except BaseException as error:
            result = result.troubled_by(error, "The history pages are out of date.")
    failures = notify(config.notify, result) if is_news else []
    failures += notify_alarms(config.notify, result, store)
    return replace(result, side_errors=(*result.side_errors, *dict.fromkeys(failures)))
