"""Who may ask the app for what: the token and its cookie, the host, the origin and the size of a request."""

import hmac
import ipaddress
import secrets
import socket
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import SplitResult, parse_qs, quote, unquote, urlsplit

from fastapi import HTTPException, Request, Response

from audit.common.errors import AuditError
from audit.common.names import curator_name

_LARGEST_REQUEST = 256 * 1024
_COOKIE_SECONDS = 30 * 24 * 3600
Form = dict[str, list[str]]


@dataclass(frozen=True)
class Access:
    """`url` is the address at which a reverse proxy offers the app, if one does."""

    token: str
    host: str
    port: int
    url: str | None = None

    @cached_property
    def public(self) -> SplitResult:
        return urlsplit(self.url or "")

    def is_token(self, given: str) -> bool:
        """Takes as long for a near miss as for a wild guess."""
        return secrets.compare_digest(_session_of(given), _session_of(self.token))

    def is_signed_in(self, request: Request) -> bool:
        """Whether the request has the cookie that the token earns."""
        given = request.cookies.get(self._cookie("session"), "")
        return secrets.compare_digest(given.encode(), _session_of(self.token).encode())

    def curator_of(self, request: Request) -> str | None:
        """The name that the curator gave."""
        with suppress(AuditError):
            return curator_name(unquote(request.cookies.get(self._cookie("name"), "")))
        return None

    def sign_in(self, request: Request, response: Response, curator: str | None) -> None:
        """Sets the cookies. They have no path, so the browser keeps them to the prefix that it asked under."""
        is_https = "https" in (self.public.scheme, request.headers.get("x-forwarded-proto"))
        values = {"session": _session_of(self.token)} | ({"name": quote(curator, safe="")} if curator else {})
        for name, value in values.items():
            response.set_cookie(self._cookie(name), value, _COOKIE_SECONDS, path=None, secure=is_https, httponly=True)

    def sign_out(self, response: Response) -> None:
        """Drops the cookies."""
        for name in ("session", "name"):
            response.set_cookie(self._cookie(name), "", 0, path=None, httponly=True)

    def refusal(self, request: Request) -> tuple[int, str] | None:
        """The status and the reason, if the request is not to be looked at."""
        headers = request.headers
        if not self._is_own_host(headers.get("host", "")):
            return 400, "The app does not answer under this name. Start `label-audit ui` with this address as --url."
        if request.method in ("GET", "HEAD"):
            return None
        # A page of another site can make a browser send neither a false Origin nor X-Forwarded-Host.
        own = {headers.get("host"), headers.get("x-forwarded-host"), self.public.netloc} - {None, ""}
        is_same_origin = headers.get("origin", "").partition("://")[2] in own
        if not (is_same_origin or headers.get("sec-fetch-site") == "same-origin"):
            return 403, "This came from another site, so nothing was saved. Behind a proxy, give its address as --url."
        return None

    def _is_own_host(self, host: str) -> bool:
        """Another site can point a name of its own at this machine, but cannot pose as an address."""
        try:
            name = urlsplit(f"//{host}").hostname or ""
            own = ("localhost", self.host.lower(), self.public.hostname, socket.gethostname().lower())
            return bool(name in own or ipaddress.ip_address(name))
        except ValueError:
            return False

    def _cookie(self, name: str) -> str:
        return f"label-audit-{self.port}-{name}"  # browsers share cookies among ports


async def read_form(request: Request) -> Form:
    """The fields of a form, of which no more is read than the limit."""
    body = b""
    async for part in request.stream():
        if len(body := body + part) > _LARGEST_REQUEST:
            raise HTTPException(413, "That is more than the app takes at once. Shorten the note.")
    return parse_qs(body.decode(errors="replace"), keep_blank_values=True)


def form_field(form: Form, name: str) -> str:
    """A field's last value; empty if it is absent."""
    return form.get(name, [""])[-1]


def _session_of(token: str) -> str:
    return hmac.new(token.encode(errors="replace"), b"label-audit ui", "sha256").hexdigest()
