"""The app: its guard, signing in, and how a problem becomes a page."""

from collections.abc import Awaitable, Callable, Sequence
from contextlib import suppress

from fastapi import APIRouter, FastAPI, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse, RedirectResponse
from starlette.exceptions import HTTPException

from audit.common.errors import AuditError, problems_of
from audit.common.names import curator_name
from audit.curation.cards import StaleCardError
from audit.curation.desk import Desk
from audit.web.access import Access, form_field
from audit.web.audit_routes import audit_routes
from audit.web.card_routes import card_routes
from audit.web.dependencies import SentForm
from audit.web.file_routes import file_routes
from audit.web.pages import COMMON_POLICY, redirect, render_page, route_of

_SIGN_IN = "sign-in"
_HEADERS = {
    "Content-Security-Policy": COMMON_POLICY,
    "Cache-Control": "no-store",
    "Referrer-Policy": "same-origin",  # with none at all, a form's Origin would be null
    "X-Content-Type-Options": "nosniff",
}
_sign_in_routes = APIRouter()


def create_app(desks: Sequence[Desk], access: Access) -> FastAPI:
    """The app for these audits."""
    app = FastAPI(
        openapi_url=None, redirect_slashes=False, telemetry={"exclude": lambda _: True}
    )  # spans hold the token
    app.state.access = access
    app.state.desks = {desk.folder: desk for desk in desks}
    app.state.messages = {}
    for routes in (_sign_in_routes, audit_routes, card_routes, file_routes):
        app.include_router(routes)
    for kind in (AuditError, OSError, HTTPException):
        app.add_exception_handler(kind, _show_problem)
    app.middleware("http")(_guard)
    return app


async def _guard(request: Request, answer: Callable[[Request], Awaitable[Response]]) -> Response:
    request.scope["root_path"] = _prefix_left_on(request)
    response = _turn_away(request) or await answer(request)
    for name, value in _HEADERS.items():
        response.headers.setdefault(name, value)
    return response


def _prefix_left_on(request: Request) -> str:
    """A proxy may take its prefix off, and what remains may begin alike, as under /audits or /reports."""
    prefix: str = request.app.state.access.public.path.rstrip("/")

    def is_about_an_audit(path: str) -> bool:
        _, kind, name, *_ = f"{path}//".split("/")
        return kind in ("audits", "reports") and (name in request.app.state.desks or name == "index.html")

    path = request.scope["path"]
    return "" if is_about_an_audit(path) and not is_about_an_audit(path.removeprefix(prefix)) else prefix


def _turn_away(request: Request) -> Response | None:
    """The answer to a request that may not reach its route."""
    access: Access = request.app.state.access
    route = route_of(request)
    token = request.query_params.get("token")
    if refusal := access.refusal(request):
        return PlainTextResponse(refusal[1], refusal[0])
    if route == "/" and token is not None and access.is_token(token):
        access.sign_in(request, response := redirect(request), None)
        return response
    if route == "":  # the prefix, without its slash
        return RedirectResponse(str(request.url.replace(scheme="", netloc="", path=f"{request.url.path}/")), 303)
    is_signed_in = access.is_signed_in(request)
    request.state.curator = access.curator_of(request) if is_signed_in else None
    if route == f"/{_SIGN_IN}" or request.state.curator or (is_signed_in and route.startswith("/reports/")):
        return None
    if request.method != "GET":
        return _show_problem(request, HTTPException(401, "You are signed out. Sign in again in another tab."))
    if is_signed_in:
        return redirect(request, _SIGN_IN)
    problem = None if token is None else "That address has another token than the app. Ask for the current one."
    return render_page(request, "sign_in.html", 401, needs_token=True, name="", known=[], problem=problem)


def _show_problem(request: Request, error: Exception) -> Response:
    status, problems = (
        (error.status_code, [error.detail]) if isinstance(error, HTTPException) else (409, problems_of(error))
    )
    if request.headers.get("accept") != "application/json, text/html":  # which the script asks for
        return render_page(request, "problem.html", status, problems=problems)
    seen = error.present.digest if isinstance(error, StaleCardError) else None
    return JSONResponse({"problems": problems, "seen": seen}, status)


@_sign_in_routes.get(f"/{_SIGN_IN}")
def _ask_for_a_name(request: Request) -> Response:
    return _sign_in_page(request, request.state.curator or "", None)


@_sign_in_routes.post(f"/{_SIGN_IN}")
def _sign_in(request: Request, form: SentForm) -> Response:
    access: Access = request.app.state.access
    typed = form_field(form, "name")
    if not (access.is_signed_in(request) or access.is_token(form_field(form, "token").strip())):
        return _sign_in_page(request, typed, "That is not the token.", 401)
    try:
        access.sign_in(request, response := redirect(request), curator_name(typed))
    except AuditError as error:
        return _sign_in_page(request, typed, str(error), 400)
    return response


@_sign_in_routes.post("/sign-out")
def _sign_out(request: Request) -> Response:
    request.app.state.access.sign_out(response := redirect(request, _SIGN_IN))
    return response


def _sign_in_page(request: Request, name: str, problem: str | None, status: int = 200) -> Response:
    """Only those who have given the token see whose names the samples have."""
    is_signed_in = request.app.state.access.is_signed_in(request)
    known = set[str]()
    for desk in request.app.state.desks.values() if is_signed_in else ():
        with suppress(AuditError, OSError):
            known |= desk.refresh().team().keys() - {""}
    values = {"needs_token": not is_signed_in, "name": name, "known": sorted(known)[:50], "problem": problem}
    return render_page(request, "sign_in.html", status, **values)
