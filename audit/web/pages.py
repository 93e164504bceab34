"""Rendering the app's pages. Every link is relative, so that any prefix works."""

import base64
import hashlib
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote, urlencode

from fastapi import Request
from fastapi.responses import HTMLResponse, RedirectResponse
from jinja2 import ChoiceLoader, Environment, FileSystemLoader
from markupsafe import Markup

from audit.answers.votes import Pair
from audit.curation.cards import LONGEST_NOTE
from audit.render.html.environment import environment

_FOLDER = Path(__file__).with_name("templates")
COMMON_POLICY = "default-src 'none'; style-src 'unsafe-inline'; img-src data:; base-uri 'none'; frame-ancestors 'none'"


def render_page(request: Request, template: str, status: int = 200, **values: Any) -> HTMLResponse:
    """A page, with a policy that lets no script run but the app's own."""
    curator = getattr(request.state, "curator", None)
    html = _environment().get_template(template).render(root=root_of(request), curator=curator, **values)
    digest = base64.b64encode(hashlib.sha256(_own_asset("saving.js", "keys.js").encode()).digest()).decode()
    policy = f"{COMMON_POLICY}; script-src 'sha256-{digest}'; connect-src 'self'; form-action 'self'"
    return HTMLResponse(html, status, {"Content-Security-Policy": policy})


def redirect(request: Request, *steps: str, **query: str) -> RedirectResponse:
    """To the route with these steps."""
    route = "/".join(quote(step, safe="") for step in steps)
    return RedirectResponse(root_of(request) + route + (f"?{urlencode(query)}" if query else ""), 303)


def route_of(request: Request) -> str:
    """The request's path, less any prefix that a proxy has left on it."""
    path = str(request.scope["path"])
    prefix = request.scope.get("root_path", "")
    return path.removeprefix(prefix) if f"{path}/".startswith(f"{prefix}/") else path


def root_of(request: Request) -> str:
    """The way from the request's page up to the app's first."""
    return "../" * (route_of(request).count("/") - 1) or "./"


def card_query(key: Pair) -> dict[str, str]:
    """The query that names a card."""
    return {name: value for name, value in key._asdict().items() if value}


@cache
def _own_asset(*names: str) -> Markup:
    return Markup("\n".join((_FOLDER / name).read_text(encoding="utf-8") for name in names))


@cache
def _environment() -> Environment:
    """The report's, with the app's templates before its own."""
    reports = environment()
    assert reports.loader is not None
    jinja = reports.overlay(loader=ChoiceLoader([FileSystemLoader(_FOLDER), reports.loader]))
    own = {"own_asset": _own_asset, "card_query": card_query, "longest_note": LONGEST_NOTE}
    jinja.globals = {**reports.globals, **own, "asset": cache(reports.globals["asset"])}  # type: ignore[arg-type]
    return jinja
