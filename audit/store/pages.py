"""Keeps the stored pages in step with the runs, their reviews and their publications."""

from contextlib import suppress
from typing import Protocol

from audit.common.errors import DamageError
from audit.model.records import AuditHistory, Publication, Review
from audit.model.report import Report
from audit.store.run_store import RunStore

_MENDED_AT_ONCE = 20  # so that an upgrade does not hold up one run for long


class Renderer(Protocol):
    """Makes the text of each kind of stored page. A run's is made from its present `page`, which may be empty."""

    def run(self, page: str, report: Report, reviews: list[Review], publications: list[Publication]) -> str: ...

    def history(self, audit: AuditHistory) -> str: ...

    def index(self, audits: list[AuditHistory]) -> str: ...


def refresh_pages(store: RunStore, renderer: Renderer, changed: str | None = None) -> None:
    """Writes the page of the run `changed`, any other outdated one, and the history even if one of those fails."""
    try:
        if changed:
            store.refresh_page(changed, renderer.run)
        _mend_pages(store, renderer)
    finally:
        store.rebuild_history(renderer.history, renderer.index)


def refresh_outdated_pages(store: RunStore, renderer: Renderer) -> None:
    """Writes nothing, unless a run's page lacks a review or a publication."""
    if _mend_pages(store, renderer):
        store.rebuild_history(renderer.history, renderer.index)


def _mend_pages(store: RunStore, renderer: Renderer) -> int:
    """Refreshes the newest pages that a kill or an earlier release left outdated, and returns their number."""
    mended = 0
    for run in store.runs():
        with suppress(DamageError, PermissionError):  # another run's damage is no fault of this one
            if mended < _MENDED_AT_ONCE and run.has_outdated_page:
                store.refresh_page(run.id, renderer.run)
                mended += 1
    return mended
