"""Keeps the stored pages in step with the runs, their reviews and their publications."""

from contextlib import suppress

from audit.common.errors import AuditError, DamageError, problems_of
from audit.release.table import confirm_interrupted
from audit.render.html.history import render_audit_history, render_index
from audit.render.html.report import rerender_report
from audit.store.run_store import RunStore

_MENDED_AT_ONCE = 20  # so that an upgrade does not hold up one run for long


def refresh_pages(store: RunStore, changed: str | None = None) -> None:
    """Writes the page of the run `changed`, any other outdated one, and the history even if one of those fails."""
    try:
        if changed:
            store.refresh_page(changed, rerender_report)
        _mend_pages(store)
    finally:
        store.rebuild_history(render_audit_history, render_index)


def refresh_outdated_pages(store: RunStore) -> None:
    """Writes nothing, unless a run's page lacks a review or a publication."""
    if _mend_pages(store):
        store.rebuild_history(render_audit_history, render_index)


def show_decision(store: RunStore, run_id: str | None) -> str | None:
    """Refreshes the pages after a review or a publication, which stands even if that fails. Returns any problem."""
    try:
        if run_id:
            refresh_pages(store, run_id)
        else:
            refresh_outdated_pages(store)
    except (AuditError, OSError) as error:
        return f"The history pages are out of date. {problems_of(error)[0]}"
    return None


def _mend_pages(store: RunStore) -> int:
    """Refreshes the newest pages that a kill or an earlier release left outdated, and returns their number."""
    with suppress(DamageError):
        confirm_interrupted(store)
    mended = 0
    for run in store.runs():
        with suppress(DamageError, PermissionError):  # another run's damage is no fault of this one
            if mended < _MENDED_AT_ONCE and run.has_outdated_page:
                store.refresh_page(run.id, rerender_report)
                mended += 1
    return mended
