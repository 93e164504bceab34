"""Whether a scheduled run has anything to add to the newest run, which is the one that `latest` shows."""

from contextlib import suppress

from audit.config.model import Config
from audit.errors import AuditError
from audit.report.model import InputFile, Report, Run
from audit.runs.baseline import baseline_run
from audit.runs.folders import audit_folder
from audit.runs.stored import StoredRun, stored_runs


def same_audit(config: Config, run: Run, inputs: list[InputFile]) -> StoredRun | None:
    last = _newest_alike(config, run)
    if last is None or last.report.verdict == "error":
        return None
    before = last.report.run.inputs
    if baseline := baseline_run(config):
        # A run that passes becomes the baseline. That alone is no news, or every tick would write a report.
        succeeded_it = baseline == last and last.report.verdict == "pass"
        comparison = last.report.comparison
        if not succeeded_it and (comparison is None or comparison.baseline != baseline.id):
            return None
        before, inputs = ([file for file in files if file.role != "baseline"] for files in (before, inputs))
    elif last.report.comparison and not (config.baseline and config.baseline.path):
        return None  # its baseline has been rejected or deleted since
    return last if before == inputs else None


def same_error(config: Config, report: Report) -> StoredRun | None:
    last = _newest_alike(config, report.run)
    return last if last and last.report.problems == report.problems else None


def _newest_alike(config: Config, run: Run) -> StoredRun | None:
    for newest in stored_runs(audit_folder(config))[:1]:
        with suppress(AuditError):
            if (newest.report.run.config, newest.report.run.versions) == (run.config, run.versions):
                return newest
    return None
