"""One run from start to end. The command line, `audit.run` and the Prefect flow all come through here."""

from collections.abc import Callable, Mapping
from contextlib import ExitStack
from dataclasses import dataclass, replace
from pathlib import Path

from audit import steps
from audit.config.model import Config
from audit.failures import problems_of
from audit.inputs.corpus import Corpus
from audit.metrics.measurement import Measurement
from audit.notify import notify
from audit.outcome import Outcome, error_report
from audit.provenance import describe_run
from audit.report.model import Report, Run
from audit.runs.baseline import baseline_notices
from audit.runs.folders import audit_folder
from audit.runs.history import rebuild_history
from audit.runs.journal import abandoned_runs, running
from audit.runs.repeats import same_audit, same_error
from audit.runs.store import refresh_latest, save_run
from audit.runs.stored import StoredRun
from audit.steps import Audit
from audit.workspace import Progress, open_workspace

_KILLED = "The run was killed before it finished, as by a restart or a lack of memory. Run it again."


@dataclass(frozen=True)
class Steps:
    """The flow replaces each with a task."""

    load: Callable[[Audit], Corpus] = steps.load
    measure: Callable[[Audit, Corpus], Measurement] = steps.measure
    check: Callable[[Audit, Corpus, Measurement], Report] = steps.check
    write: Callable[[Audit, Report, Measurement], Path] = steps.write


def perform(
    config: Config,
    *,
    tables: Mapping[str, object] | None = None,
    progress: Progress | None = None,
    scheduled: bool = False,
    using: Steps | None = None,
) -> Outcome:
    """Audits, stores the report and sends word of it. An error or an interruption is an outcome too."""
    run = describe_run(config)
    mishaps: list[str] = []
    with ExitStack() as journal:
        try:
            mishaps += [mishap for killed in record_killed_runs(config) for mishap in killed.mishaps]
            journal.enter_context(running(audit_folder(config), run))
            with open_workspace(config.compute, progress) as workspace:
                outcome = _take_steps(Audit(config, run, workspace, tables or {}), using or Steps(), scheduled)
        except BaseException as error:
            outcome = replace(_store_error(config, run, problems_of(error), scheduled), cause=error)
        return _announce(config, replace(outcome, mishaps=(*mishaps, *outcome.mishaps)))


def record_failure(config: Config, error: BaseException, *, scheduled: bool = False) -> Outcome:
    """Records a run that could not even begin."""
    outcome = _store_error(config, describe_run(config), problems_of(error), scheduled)
    return _announce(config, replace(outcome, cause=error))


def record_killed_runs(config: Config) -> list[Outcome]:
    """Does for the runs that were killed what they had no time to do."""
    return [_announce(config, _store_error(config, run, [_KILLED])) for run in abandoned_runs(audit_folder(config))]


def _take_steps(audit: Audit, using: Steps, scheduled: bool) -> Outcome:
    notices = [] if "baseline" in audit.tables else baseline_notices(audit.config)
    corpus = using.load(audit)
    if scheduled and (last := same_audit(audit.config, audit.run, corpus.inputs)):
        return Outcome(last.report, last.folder, repeated=True)
    measurement = using.measure(audit, corpus)
    report = using.check(audit, corpus, measurement)
    report = report.model_copy(update={"warnings": [*report.warnings, *notices]})
    return Outcome(report, using.write(audit, report, measurement))


def _store_error(config: Config, run: Run, problems: list[str], scheduled: bool = False) -> Outcome:
    report = error_report(config.name, run, problems)
    try:
        own = StoredRun(audit_folder(config) / run.id)
        if own.folder.is_dir():  # it was stopped only after its report was safe
            refresh_latest(own.folder.parent)
            return Outcome(own.report, own.folder)
        if scheduled and (last := same_error(config, report)):
            return Outcome(last.report, last.folder, repeated=True)
        return Outcome(report, save_run(config, report, None, None))
    except Exception as error:
        return Outcome(report).troubled_by(error, "No report could be written.")


def _announce(config: Config, outcome: Outcome) -> Outcome:
    if outcome.repeated:
        return outcome
    if outcome.folder:
        try:
            rebuild_history(outcome.folder.parent)
        except BaseException as error:
            outcome = outcome.troubled_by(error, "The history pages are out of date.")
    return replace(outcome, mishaps=(*outcome.mishaps, *notify(config.notify, outcome.report, outcome.page)))
