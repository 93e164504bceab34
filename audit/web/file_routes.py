"""The named audits' own stored files, in the layout of the reports folder so that their links hold."""

import mimetypes
from contextlib import suppress
from urllib.parse import quote

from fastapi import APIRouter, HTTPException, Request, Response

from audit.common.errors import DamageError
from audit.curation.desk import Desk
from audit.curation.overview import overview_of
from audit.release.pages import live_note
from audit.render.html.report import render_report
from audit.store.stored_run import StoredRun
from audit.web.dependencies import NamedDesk
from audit.web.pages import COMMON_POLICY, redirect, root_of

# Each page narrows this to its own script.
_STORED_POLICY = f"{COMMON_POLICY}; script-src 'unsafe-inline'; form-action 'none'"
file_routes = APIRouter(prefix="/reports")


@file_routes.get("/index.html")
def _lead_home(request: Request) -> Response:
    """The stored index may list other audits too."""
    return redirect(request)


@file_routes.get("/{folder}/{name:path}")
def _send_file(request: Request, desk: NamedDesk, name: str) -> Response:
    path = desk.tasks.store.readers_file(name)
    if path is None or not path.is_file():
        raise HTTPException(404, "The audit has no such file.")
    content = path.read_bytes()
    if run := _run_shown_in(desk, name):
        if not name.startswith(run.id):
            return redirect(request, "reports", desk.folder, run.id, run.page.name)
        cards = f"{root_of(request)}audits/{quote(desk.folder)}/cards/mistakes"
        with suppress(DamageError):
            overview = overview_of(desk, request.state.curator or "")
            note = live_note(overview.status, run.id, is_newest=bool(overview.newest and overview.newest.id == run.id))
            rescued = overview.rescue if run == overview.run else None
            content = render_report(run.report, run.reviews, run.publications, note, cards, rescued).encode()
    headers = {"Content-Security-Policy": _STORED_POLICY}
    return Response(content, headers=headers, media_type=mimetypes.guess_type(name)[0])


def _run_shown_in(desk: Desk, name: str) -> StoredRun | None:
    """The run whose report a file is. The app renders that anew, so that its mistakes lead to the cards."""
    runs = desk.tasks.store.runs() if name.endswith(".html") else []
    if name == "latest.html":
        return next(iter(runs), None)
    return next((run for run in runs if name == f"{run.id}/{run.page.name}"), None)
