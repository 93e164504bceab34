"""The named audits' own stored files, in the layout of the reports folder so that their links hold."""

import mimetypes

from fastapi import APIRouter, HTTPException, Request, Response

from audit.web.dependencies import NamedDesk
from audit.web.pages import COMMON_POLICY, redirect

# Each page narrows this to its own script.
_STORED_POLICY = f"{COMMON_POLICY}; script-src 'unsafe-inline'; form-action 'none'"
file_routes = APIRouter(prefix="/reports")


@file_routes.get("/index.html")
def _lead_home(request: Request) -> Response:
    """The stored index may list other audits too."""
    return redirect(request)


@file_routes.get("/{folder}/{name:path}")
def _send_file(desk: NamedDesk, name: str) -> Response:
    path = desk.tasks.store.readers_file(name)
    if path is None or not path.is_file():
        raise HTTPException(404, "The audit has no such file.")
    headers = {"Content-Security-Policy": _STORED_POLICY}
    return Response(path.read_bytes(), headers=headers, media_type=mimetypes.guess_type(name)[0])
