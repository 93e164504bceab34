"""Serving the app until it is stopped."""

import ipaddress
import os
import re
import secrets
import socket
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import suppress
from urllib.parse import urlencode

import uvicorn

from audit.common.errors import AuditError, Problems
from audit.common.wording import quote
from audit.curation.desk import Desk
from audit.web.access import Access
from audit.web.app import create_app

_TOKEN_VARIABLE = "LABEL_AUDIT_TOKEN"


def open_desks(configs: Sequence[str]) -> list[Desk]:
    """Raises one error with the problems of all the configs."""
    desks = []
    problems = Problems()
    for config in configs:
        with problems.gathering():
            desks.append(Desk(config))
    names = Counter(desk.name for desk in desks)
    problems += [
        f"Two configs are called {quote(name)}. Give each its own `name`." for name in names if names[name] > 1
    ]
    problems.raise_any()
    return desks


def serve_app(desks: Sequence[Desk], host: str, port: int, url: str | None, on_ready: Callable[[str], None]) -> None:
    """Serves until Ctrl-C or SIGTERM. `on_ready` is given the address, with the token in it."""
    if url and not re.fullmatch(r"https?://[^\s/?#@]+(/[\w./~-]*)?", url):
        raise AuditError("--url must be a web address, as in https://example.org/curators.")
    with _listen_on(host, port) as listener:
        access = Access(
            os.environ.get(_TOKEN_VARIABLE) or secrets.token_urlsafe(24), host, listener.getsockname()[1], url
        )
        # The log of requests would hold the token.
        settings = uvicorn.Config(
            create_app(desks, access),
            log_level="warning",
            access_log=False,
            proxy_headers=False,
            server_header=False,
            ws="none",
        )
        try:
            with suppress(KeyboardInterrupt):  # being stopped is how it is meant to end
                on_ready(f"{(url or _address(host, access.port)).rstrip('/')}/?{urlencode({'token': access.token})}")
                uvicorn.Server(settings).run([listener])
        finally:
            for desk in desks:
                if desk.audit:
                    desk.audit.stop()


def _listen_on(host: str, port: int) -> socket.socket:
    try:
        listener = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
    except OSError as error:
        raise AuditError(f"Cannot listen on {host}, port {port} ({error.strerror}). Change --port or --host.") from None
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each small answer waits 40 ms for nothing
    return listener


def _address(host: str, port: int) -> str:
    with suppress(ValueError):
        host = socket.gethostname() if ipaddress.ip_address(host).is_unspecified else host
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"
