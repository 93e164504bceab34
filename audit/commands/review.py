"""`review`: a curator accepts or rejects a run."""

from dataclasses import dataclass
from datetime import UTC, datetime

from audit.common.errors import AuditError, problems_of
from audit.files.locations import AnyPath
from audit.model.records import Review
from audit.model.terms import ReviewDecision
from audit.render.html.stored_pages import StoredPages
from audit.store.pages import refresh_pages
from audit.store.run_store import RunStore


@dataclass(frozen=True)
class ReviewResult:
    """A review that was recorded."""

    run_id: str
    review: Review
    has_decisions: bool  # without which the run cannot be a baseline
    history: AnyPath
    history_problem: str | None  # why that page, or the run's own, could not be brought up to date


def review_run(folder: str | AnyPath, decision: ReviewDecision, by: str, note: str | None) -> ReviewResult:
    """Records the decision on the run in `folder`, and shows it on the run's page and in the history."""
    store, run = RunStore.holding(str(folder))
    if not by.strip():
        raise AuditError("--by is empty. Give the name of whoever decided.")
    if decision == "accepted" and run.summary.verdict == "error":
        raise AuditError(f"Run {run.id} could not audit, so it has no result to accept. Mend it and run it again.")

    review = Review(decision=decision, by=by.strip(), at=datetime.now(UTC).replace(microsecond=0), note=note)
    store.add_review(run, review)
    problem = None
    try:
        refresh_pages(store, StoredPages(), run.id)
    except (AuditError, OSError) as error:
        problem = problems_of(error)[0]
    return ReviewResult(run.id, review, run.has_decisions, store.history_page, problem)
