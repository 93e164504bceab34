"""Choosing the earlier run to compare with. A doubt is an error: the wrong baseline could hide a regression."""

from collections.abc import Iterator
from contextlib import suppress

from audit.config.model import Config
from audit.errors import AuditError
from audit.inputs.stored import StoredBaseline
from audit.report.model import Notice
from audit.runs.disk import digest_files
from audit.runs.folders import audit_folder
from audit.runs.stored import StoredRun, stored_runs
from audit.wording import quote, suggestion

_WAYS_OUT = "Accept another run with `label-audit review`, or set [baseline] run or path to another baseline."


def choose_baseline(config: Config) -> StoredBaseline | None:
    run = baseline_run(config)
    if run is None:
        return None
    _require_decisions(run)
    return StoredBaseline(
        run_id=run.id,
        model=run.summary.model,
        labels=[figures.label for figures in run.report.labels],
        decisions=run.decisions,
        is_pinned=bool(config.baseline and config.baseline.run),
    )


def baseline_run(config: Config) -> StoredRun | None:
    if config.baseline is None or config.baseline.path:
        return None
    runs = stored_runs(audit_folder(config))
    return _pinned(config.baseline.run, runs) if config.baseline.run else automatic_baseline(runs)


def automatic_baseline(runs: list[StoredRun]) -> StoredRun | None:
    return next((run for run in _candidates(runs) if run.summary.decisions is not None), None)


def baseline_notices(config: Config) -> list[Notice]:
    """Says so when the rightful baseline was passed over because it was made without [baseline]."""
    if config.baseline is None or config.baseline.path or config.baseline.run:
        return []
    with suppress(AuditError):  # `choose_baseline` reports it
        rightful = next(_candidates(stored_runs(audit_folder(config))), None)
        if rightful and rightful.summary.decisions is None:
            used = baseline_run(config)
            instead = f"Run {used.id} was used instead." if used else "Nothing was compared."
            message = (
                f"Run {rightful.id} would be the baseline, but it was made without [baseline] and kept no decisions. "
                f"{instead} To compare with that model, give its predictions as [baseline] path."
            )
            return [Notice(code="baseline-without-decisions", message=message)]
    return []


def _candidates(runs: list[StoredRun]) -> Iterator[StoredRun]:
    yield from (run for run in runs if run.standing == "accepted")
    yield from (run for run in runs if run.standing is None and run.summary.verdict == "pass")


def _pinned(run_id: str, runs: list[StoredRun]) -> StoredRun:
    run = next((run for run in runs if run.id == run_id), None)
    named = f"[baseline] run is {quote(run_id)}"
    if run is None:
        raise AuditError(f"{named}, but this audit has no such run. {suggestion(run_id, (run.id for run in runs))}")
    if run.standing == "rejected":
        raise AuditError(f"{named}, which {quote(run.reviews[-1].by)} rejected. Pin another run.")
    if run.summary.verdict == "error":
        raise AuditError(f"{named}, which could not audit and so has no decisions. Pin another run.")
    if run.summary.decisions is None:
        raise AuditError(
            f"{named}, which was made without [baseline] and kept no decisions. "
            "Pin a later run, or give that model's predictions as [baseline] path."
        )
    return run


def _require_decisions(run: StoredRun) -> None:
    found = digest_files(run.decisions)
    if not found:
        raise AuditError(f"The baseline is run {run.id}, but its decisions were pruned or deleted. {_WAYS_OUT}")
    if run.summary.decisions and found != run.summary.decisions:
        raise AuditError(f"The baseline is run {run.id}, but the files in {run.decisions} are damaged. {_WAYS_OUT}")
