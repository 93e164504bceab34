"""`review`: a curator accepts or rejects a run."""

from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime

from audit.common.errors import AuditError, DamageError
from audit.files.locations import AnyPath
from audit.model.live import AuditStatus
from audit.model.terms import ReviewDecision
from audit.release.pages import show_decision
from audit.store.log import ReviewEvent
from audit.store.run_store import RunStore


@dataclass(frozen=True)
class ReviewResult:
    """A review that was recorded."""

    review: ReviewEvent
    has_decisions: bool  # without which the run cannot be a baseline
    status: AuditStatus | None
    history: AnyPath
    history_problem: str | None  # why that page, or the run's own, could not be brought up to date


def review_run(folder: str | AnyPath, decision: ReviewDecision, by: str, note: str | None) -> ReviewResult:
    """Records the decision on the run in `folder`, and shows it on the run's page and in the history."""
    store, run = RunStore.holding(str(folder))
    if not by.strip():
        raise AuditError("--by is empty. Give the name of whoever decided.")
    if decision == "accepted" and run.summary.verdict == "error":
        raise AuditError(f"Run {run.id} could not audit, so it has no result to accept. Mend it and run it again.")

    now = datetime.now(UTC).replace(microsecond=0)
    tag_set = None
    with suppress(DamageError):  # to reject a damaged run is one way past it
        tag_set = run.summary.tag_set
    review = ReviewEvent(decision=decision, by=by.strip(), at=now, note=note, run=run.id, tag_set=tag_set)
    store.record(review)
    names = (each.summary.name for each in store.judged_runs())
    status, problem = show_decision(store, next(names, store.home.name), run.id)
    return ReviewResult(review, run.has_decisions, status, store.history_page, problem)
