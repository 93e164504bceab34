"""Finds the rejection that stands against a run's tags. It holds for every run that gives the same tags."""

from contextlib import suppress

from audit.common.errors import DamageError
from audit.model.records import Review
from audit.model.report import Run
from audit.store.stored_run import StoredRun
from audit.store.summaries import digest_tags


def rejected_twin(run: StoredRun, runs: list[StoredRun]) -> StoredRun | None:
    """A rejected run of the same predictions at the same cut-offs, unless this one has a review of its own."""
    return _run_rejecting(run.tags, runs) if run.standing is None else None


def earlier_rejection(run: Run, runs: list[StoredRun]) -> Review | None:
    """The review that rejected the predictions and cut-offs of a run that is still in progress."""
    rejected = _run_rejecting(digest_tags(run), runs)
    return rejected.reviews[-1] if rejected else None


def _run_rejecting(tags: str, runs: list[StoredRun]) -> StoredRun | None:
    """Of the runs with this digest of their tags, the one that was reviewed last, if that was a rejection."""
    reviewed = []
    for run in runs:
        with suppress(DamageError):
            if run.reviews and run.tags == tags:
                reviewed.append(run)
    last = max(reviewed, key=lambda run: run.reviews[-1].at, default=None)
    return last if last and last.standing == "rejected" else None
