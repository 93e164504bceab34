"""The list of audits, and one audit's page: rounds, auditing again, signing off, publishing and rolling back."""

import re

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.responses import HTMLResponse, JSONResponse

from audit.commands.handoff import prepare_handoff
from audit.commands.live import restore
from audit.commands.publish import publish_stored
from audit.commands.review import review_run
from audit.common.errors import AuditError
from audit.common.wording import quote
from audit.config.loading import load_config, load_places
from audit.config.schema import Config
from audit.curation.cards import as_note
from audit.curation.desk import Desk
from audit.curation.overview import overview_of
from audit.model.report import Run
from audit.release.gate import PublishRequest
from audit.release.rejections import records_of, rejection_of
from audit.release.run_tags import RunTags
from audit.render.html.handoff import render_handoff
from audit.store.run_store import RunStore
from audit.store.stored_run import StoredRun
from audit.web.access import Form, form_field
from audit.web.dependencies import Curator, NamedDesk, SentForm
from audit.web.figures import figures_of_runs
from audit.web.pages import redirect, render_page

audit_routes = APIRouter()


@audit_routes.get("/")
def _list_audits(request: Request, curator: Curator) -> Response:
    overviews = [overview_of(desk, curator) for desk in request.app.state.desks.values()]
    return render_page(request, "audits.html", overviews=overviews)


@audit_routes.get("/audits/{folder}/")
def _show_audit(request: Request, desk: NamedDesk, curator: Curator) -> Response:
    is_running = bool(desk.audit and desk.audit.is_running)  # first, so that an end in between is not missed
    overview = overview_of(desk, curator)
    report = overview.report
    earlier = (run.report for run in overview.judged[1:])
    figures = figures_of_runs(report, *earlier) if report and not overview.is_under_review else None
    return render_page(
        request,
        "audit.html",
        desk=desk,
        overview=overview,
        is_running=is_running,
        report=report,
        figures=figures,
        is_other_model=bool(report and desk.other_model(report.run)),
        message=request.app.state.messages.pop((desk.folder, curator), None),
    )


@audit_routes.post("/audits/{folder}/audit")
def _audit_again(request: Request, desk: NamedDesk, curator: Curator, form: SentForm) -> Response:
    desk.start_audit(curator, _run_in(desk, form).report.run if form_field(form, "run") else None)
    return redirect(request, "audits", desk.folder, "")


@audit_routes.get("/audits/{folder}/progress")
async def _tell_progress(desk: NamedDesk) -> Response:
    return JSONResponse(desk.audit.progress._asdict() if desk.audit and desk.audit.is_running else None)


@audit_routes.get("/audits/{folder}/round")
def _preview_round(request: Request, desk: NamedDesk, curator: Curator) -> Response:
    return render_page(request, "round.html", desk=desk, planned=desk.plan_round(_newest_run(desk), size=None))


@audit_routes.post("/audits/{folder}/round")
def _start_round(request: Request, desk: NamedDesk, curator: Curator, form: SentForm) -> Response:
    run = _newest_run(desk)
    if not desk.plan_round(run, _number_in(form, "size")).summary.added:
        desk.start_audit(curator, run)  # since nothing is left to do before that
    return redirect(request, "audits", desk.folder, "")


@audit_routes.get("/audits/{folder}/handoff")
def _send_handoff(desk: NamedDesk, curator: Curator) -> Response:
    run = _newest_run(desk)
    page = render_handoff(prepare_handoff(desk.tasks.config, run.id if run else None))
    return HTMLResponse(page, headers={"Content-Disposition": 'attachment; filename="handoff.html"'})


@audit_routes.post("/audits/{folder}/review")
def _sign_off(request: Request, desk: NamedDesk, curator: Curator, form: SentForm) -> Response:
    decision = form_field(form, "decision")
    note = as_note(form_field(form, "note"))
    if decision not in ("accepted", "rejected"):
        raise HTTPException(400, "Choose Accept or Reject.")
    run = _run_in(desk, form)
    rejection = rejection_of(RunTags.of(run), records_of(desk.tasks.config)) if decision == "accepted" else None
    if rejection and rejection.by != curator and rejection.at.isoformat() != form_field(form, "rejection"):
        raise AuditError(f"{quote(rejection.by)} has rejected these tags meanwhile. Reload the page, and read why.")
    review_run(run.folder, "accepted" if decision == "accepted" else "rejected", curator, note or None)
    return redirect(request, "audits", desk.folder, "")


@audit_routes.get("/audits/{folder}/publish")
def _preview_tags(request: Request, desk: NamedDesk, curator: Curator) -> Response:
    tasks = desk.refresh()
    live = len(tasks.store.publications().all)  # first, so that the page never stands for later tags than it shows
    run_id = next((run.id for run in tasks.judged), None)
    preview = publish_stored(tasks.config, run_id, PublishRequest(out=None, is_preview=True))
    return render_page(request, "preview.html", desk=desk, preview=preview, live=live)


@audit_routes.post("/audits/{folder}/publish")
def _publish_tags(request: Request, desk: NamedDesk, curator: Curator, form: SentForm) -> Response:
    try:
        config = load_config(desk.path)
        _require_same_live_tags(config, form)
        confirmed = PublishRequest(out=None, previewed=form_field(form, "terms"))
        result = publish_stored(config, _run_in(desk, form).id, confirmed)
        message = "pass" if result.publication else "fail", result.in_words()
    except AuditError as error:
        message = "fail", ["Nothing was published.", *error.problems]
    request.app.state.messages[desk.folder, curator] = message
    return redirect(request, "audits", desk.folder, "")


@audit_routes.post("/audits/{folder}/rollback")
def _restore_tags(request: Request, desk: NamedDesk, curator: Curator, form: SentForm) -> Response:
    config = load_places(desk.path)
    _require_same_live_tags(config, form)
    result = restore(config, _number_in(form, "to"), curator, None)
    done = "The earlier tags are live again." if result.publication.labels else "All tags are withdrawn."
    request.app.state.messages[desk.folder, curator] = "pass", [done, *result.problems]
    return redirect(request, "audits", desk.folder, "")


def _newest_run(desk: Desk) -> Run | None:
    return next((run.report.run for run in desk.refresh().judged), None)


def _require_same_live_tags(config: Config, form: Form) -> None:
    if len(RunStore.of(config).publications().all) != _number_in(form, "live"):
        raise AuditError("Other tags have gone live since this page was shown. Reload it, and look at those first.")


def _number_in(form: Form, name: str) -> int:
    text = form_field(form, name)
    if not re.fullmatch("[0-9]{1,9}", text):
        raise HTTPException(400, "Reload the page, and try again.")
    return int(text)


def _run_in(desk: Desk, form: Form) -> StoredRun:
    """The run that the page showed. A decision on it must not be taken for one on a newer run."""
    for run in desk.refresh().judged[:1]:
        if run.id == form_field(form, "run"):
            return run
    raise AuditError("There is a newer run than the one that this page shows. Reload it, and look at that one first.")
