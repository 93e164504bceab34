"""Choosing the earlier run to compare with. A doubt is an error: the wrong baseline could hide a regression."""

from collections.abc import Iterator
from contextlib import suppress

from audit.common.errors import AuditError, DamageError
from audit.common.wording import quote, suggestion
from audit.config.schema import BaselineSection
from audit.model.records import NO_BASELINE, BaselineChoice, StoredBaseline
from audit.store.stored_run import StoredRun, digest_decisions

_WAYS_OUT = "Accept another run with `label-audit review`, or set [baseline] run or path to another baseline."


def choose_baseline(section: BaselineSection | None, runs: list[StoredRun]) -> BaselineChoice:
    """Chooses among `runs`, newest first. Raises if the right one cannot serve."""
    if section is None or section.path:
        return NO_BASELINE
    run = baseline_run(section, runs)
    rightful = run if section.run else next(_candidates(runs), None)
    passed_over = rightful.id if rightful and rightful != run else None
    if run is None:
        return BaselineChoice(None, passed_over)
    _require_decisions(run)
    labels = [figures.label for figures in run.report.labels]
    cutoffs = [figures.cutoff for figures in run.report.labels]
    stored = StoredBaseline(run.id, run.summary.model, labels, cutoffs, str(run.decisions), is_pinned=bool(section.run))
    return BaselineChoice(stored, passed_over)


def baseline_run(section: BaselineSection | None, runs: list[StoredRun]) -> StoredRun | None:
    """The run that [baseline] stands for, if it stands for one."""
    if section is None or section.path:
        return None
    return _pinned(section.run, runs) if section.run else _automatic(runs)


def with_unneeded_decisions(runs: list[StoredRun], keep: int | None) -> list[StoredRun]:
    """The runs past the newest `keep` with decisions, less those that are or could become a baseline."""
    older = [run for run in runs if run.has_decisions][keep:] if keep else []
    if not older:
        return []
    pinned = set()
    for run in runs:
        with suppress(DamageError):
            pinned.add(run.summary.pinned)
    try:
        baseline = _automatic(runs)
        return [run for run in older if run != baseline and run.id not in pinned and not _is_kept_for_its_review(run)]
    except DamageError:  # when in doubt, keep everything
        return []


def _is_kept_for_its_review(run: StoredRun) -> bool:
    """Without a tag set, rejected tags are recognised by their decisions."""
    return run.standing == "accepted" or (run.standing == "rejected" and not run.summary.tag_set)


def _automatic(runs: list[StoredRun]) -> StoredRun | None:
    return next((run for run in _candidates(runs) if run.summary.decisions is not None), None)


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
    found = digest_decisions(run.decisions)
    if not found:
        raise AuditError(f"The baseline is run {run.id}, but its decisions were pruned or deleted. {_WAYS_OUT}")
    if run.summary.decisions and found != run.summary.decisions:
        raise AuditError(f"The baseline is run {run.id}, but the files in {run.decisions} are damaged. {_WAYS_OUT}")
