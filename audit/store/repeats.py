"""Whether a scheduled run has anything to add to the newest run, which is the one that `latest` shows."""

from contextlib import suppress

from audit.common.errors import DamageError
from audit.common.hashing import EMPTY_DIGEST
from audit.config.digest import digest_config
from audit.config.schema import Config
from audit.model.corpus import CorpusRecord
from audit.model.records import PublicationEvent, StoredBaseline
from audit.model.report import InputFile, Report, Run, digests_of
from audit.store.stored_run import StoredRun


def same_audit(
    config: Config,
    runs: list[StoredRun],
    run: Run,
    record: CorpusRecord | None,
    baseline: StoredBaseline | None,
    live: PublicationEvent | None,
) -> StoredRun | None:
    """The newest of `runs`, if nothing that bears on its report has changed since."""
    inputs = run.inputs
    last = _newest_alike(runs, run)
    coverage = last.report.coverage if last else None  # an error has none
    if last is None or coverage is None or coverage.remembered_by != (record.run_id if record else None):
        return None
    if any(
        (waiver.until < last.report.run.started.date()) != (waiver.until < run.started.date())
        for waiver in config.waivers
    ):
        return None
    before = last.report.run.inputs
    if live and live.run != last.id and live.kept != last.summary.measured:
        return None
    if baseline:
        # A run that passes becomes the baseline. That alone is no news, or every tick would write a report.
        succeeded_it = baseline.run_id == last.id and (baseline.publication or last.report.verdict == "pass")
        comparison = last.report.comparison
        if not succeeded_it and (comparison is None or comparison.baseline != baseline.run_id):
            return None
        before, inputs = ([file for file in files if file.role != "baseline"] for files in (before, inputs))
    elif last.report.comparison and not (config.baseline and config.baseline.path):
        return None  # its baseline has been rejected or deleted since
    return last if _identities(before) == _identities(inputs) else None


def is_rerun_of(earlier: StoredRun, run: Run) -> bool:
    """Whether a run has the rules and the inputs of an earlier one, whatever their baselines."""
    roles = {file.role for file in (*earlier.report.run.inputs, *run.inputs)} - {"baseline"}
    is_same = digests_of(earlier.report.run.inputs, *roles) == digests_of(run.inputs, *roles)
    return is_same and earlier.summary.config == digest_config(run.config)


def same_error(runs: list[StoredRun], report: Report) -> StoredRun | None:
    """The newest of `runs`, if it had the same config, versions and problems."""
    last = _newest_alike(runs, report.run)
    return last if last and last.report.problems == report.problems else None


def _identities(inputs: list[InputFile]) -> list[tuple[str, str, str]]:
    """The answers to a queue add rows to the ledger, and nothing to an audit."""
    return [(file.role, file.path, file.sha256) for file in inputs if file.sha256 != EMPTY_DIGEST]


def _newest_alike(runs: list[StoredRun], run: Run) -> StoredRun | None:
    for newest in runs[:1]:
        with suppress(DamageError):
            if (newest.report.run.config, newest.report.run.versions) == (run.config, run.versions):
                return newest
    return None
