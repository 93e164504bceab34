"""Keeps the stored pages in step with the runs, their reviews and what is live."""

from contextlib import suppress

from audit.common.errors import AuditError, DamageError, problems_of
from audit.model.live import AuditStatus, LiveNote
from audit.release.status import status_of
from audit.release.table import confirm_interrupted
from audit.render.html.history import render_audit_history, render_index
from audit.render.html.report import rerender_report
from audit.store.run_store import RunStore

_MENDED_AT_ONCE = 20  # so that an upgrade does not hold up one run for long


def refresh_pages(
    store: RunStore, name: str, changed: str | None = None, *, is_news: bool = True
) -> AuditStatus | None:
    """Writes the status, the page of the run `changed`, any other outdated one, and the history even if those fail.

    Unless something `is_news`, it writes nothing that is up to date.
    """
    shown = store.saved_status()
    status = None

    def work_out() -> AuditStatus:
        nonlocal status
        status = status_of(name, store.publications())
        return status

    try:
        with suppress(DamageError):  # the history names the damaged run
            confirm_interrupted(store)
            if is_news or work_out() != shown:
                is_news = True
                store.save_status(work_out)
        is_news |= _mend_pages(store, status, changed)
    finally:
        if is_news:
            store.rebuild_history(render_audit_history, render_index)
    return status


def show_decision(store: RunStore, name: str, run_id: str | None) -> tuple[AuditStatus | None, str | None]:
    """Refreshes the pages after a decision, which stands even if that fails. Returns the status, and any problem."""
    try:
        return refresh_pages(store, name, run_id, is_news=run_id is not None), None
    except (AuditError, OSError) as error:
        return None, f"The history pages are out of date. {problems_of(error)[0]}"


def live_note(status: AuditStatus | None, run_id: str, is_newest: bool) -> LiveNote | None:
    """What a run's page says of the live tags: the alarms, if any are its own or it is the newest."""
    if status is None or status.live is None:
        return None
    own = [label for label in status.live.labels if label.run == run_id]
    if not (own or (is_newest and status.alarms)):
        return None
    alarms = [alarm.message for alarm in status.alarms]
    return LiveNote(is_live=bool(own), is_rejected=any(label.rejected for label in own), alarms=alarms)


def _mend_pages(store: RunStore, status: AuditStatus | None, changed: str | None) -> bool:
    """Refreshes the newest pages that are outdated, and returns whether there were any."""
    mended = 0
    for place, run in enumerate(store.runs(verified=changed)):
        note = live_note(status, run.id, is_newest=not place)
        if run.id == changed:
            store.refresh_page(run.id, note, rerender_report)
            continue
        with suppress(DamageError, PermissionError):  # another run's damage is no fault of this one
            if mended < _MENDED_AT_ONCE and run.has_outdated_page(note):
                store.refresh_page(run.id, note, rerender_report)
                mended += 1
    return mended > 0
