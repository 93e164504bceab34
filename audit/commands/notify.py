"""Sending the verdict to chat, mail or a webhook, through Apprise. The URLs are secrets: messages count them."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from datetime import UTC, datetime
from typing import TYPE_CHECKING
from urllib.parse import quote

from audit.commands.result import RunResult
from audit.common.errors import AuditError, Problems
from audit.common.wording import printable, quoted, shorten
from audit.config.schema import NotifySection
from audit.render.scoreboard import waiver_lines
from audit.store.log import AlertEvent
from audit.store.run_store import RunStore

if TYPE_CHECKING:
    from apprise import Apprise

_PLACEHOLDER = re.compile(r"\$\{(\w+)\}")
_ESCAPED_ALREADY = re.compile(r"[^%/#?@:&\s]*(%[0-9A-Fa-f]{2}[^%/#?@:&\s]*)+")
_MENTION_OR_LINK = re.compile(r"[@<\]](?=\S)")  # @everyone, <!channel>, [text](address)
_MOST_PROBLEMS = 5
# Services that keep incidents open one by the type, and close it by a success.
_TYPES = {"pass": "success", "fail": "failure", "inconclusive": "warning", "error": "failure"}
_SENT_WARNINGS = (
    "rejected-before",
    "ledger-unread",
    "sample-outdated",
    "corpus-first-seen",
    "design-missing",
    "corrections-change-verdict",
    "biased-sample",
    "unfinished-sample",
    "disputed",
    "curators-disagree",
    "weak-slice",
    "predictions-equal-truth",
    "baseline-cutoffs-assumed",
)
_is_sending = ContextVar("is_sending", default=False)  # Apprise hands it on to its own threads


def notify(settings: NotifySection | None, result: RunResult) -> list[str]:
    """Sends the verdict to every URL, if it is one of those in [notify] on, and returns what went wrong."""
    if settings is None:
        return []
    failures = Problems()
    for number, template in enumerate(settings.urls, start=1):
        with failures.gathering():
            url = _expand(template, number)  # after a pass too: better to learn of it before it matters
            if result.outcome in settings.on:
                _send(url, number, _TYPES[result.outcome], *_compose(result))
    return failures


def notify_alarms(settings: NotifySection | None, result: RunResult, store: RunStore) -> list[str]:
    """Sends what is wrong with the live tags, unless that has been sent before, and returns what went wrong."""
    failures = Problems()
    if settings is None or not settings.urls or not result.alarms:
        return failures
    with failures.gathering():
        sent = {event.key for event in store.log().events if isinstance(event, AlertEvent)}
        new = [alarm for alarm in result.alarms if alarm.key not in sent]
        title = _inert(f"{result.report.name}: the live tags need attention")
        body = "\n".join([*(_inert(alarm.message) for alarm in new), "`label-audit status` says what to do."])
        delivered = False
        for number, template in enumerate(settings.urls if new else (), start=1):
            with failures.gathering():
                _send(_expand(template, number), number, "failure", title, body)
                delivered = True
        for alarm in new if delivered else ():
            store.record(AlertEvent(run=result.report.run.id, at=datetime.now(UTC), key=alarm.key))
    return failures


def check_urls(settings: NotifySection) -> None:
    """Raises for each URL that could never work. Sends nothing."""
    problems = Problems()
    for number, template in enumerate(settings.urls, start=1):
        with problems.gathering(), _discreetly(number):
            _service(_expand(template, number), number)
    problems.raise_any()


def _compose(result: RunResult) -> tuple[str, str]:
    report = result.shown
    model = f" ({report.run.model})" if report.run.model else ""
    lines = [report.summary, *report.problems[:_MOST_PROBLEMS], *waiver_lines(report)]
    lines += result.about_publishing(with_alarms=False)  # which are sent once, by themselves
    if report.blocking:
        lines.append(f"Blocking labels: {quoted(report.blocking, 10)}")
    lines += dict.fromkeys(f"Warning: {each.message}" for each in report.warnings if each.code in _SENT_WARNINGS)
    where = f"Report: {printable(result.address)}" if result.address else "No report could be written."
    title = f"{report.name}{model}: {report.headline}{', but not published' if result.publish_problems else ''}"
    return _inert(title), "\n".join([*map(_inert, lines), where])


def _inert(text: str) -> str:
    """A zero-width space keeps a label such as @everyone from paging a whole channel."""
    return _MENTION_OR_LINK.sub("\\g<0>\u200b", shorten(printable(text), 700))


def _expand(template: str, number: int) -> str:
    if unset := [name for name in _PLACEHOLDER.findall(template) if not os.environ.get(name)]:
        raise AuditError(f"[notify] URL {number} needs the environment variable {unset[0]}. Set it.")
    return _PLACEHOLDER.sub(_filled_in, template)


def _filled_in(placeholder: re.Match[str]) -> str:
    """A user, a password or a parameter's value is escaped. Anything else is a piece of the URL, and stays as it is."""
    value = os.environ[placeholder[1]]
    template = placeholder.string
    before = template[: placeholder.start()]
    after = template[placeholder.end() :]
    if _ESCAPED_ALREADY.fullmatch(value):
        return value
    if (login := re.fullmatch(r"[^/]*://([^/?#]*)", before)) and re.match(r"[^/?#]*@", after):
        is_whole_login = ":" not in login[1] + after.partition("@")[0]
        return ":".join(quote(part, safe="") for part in value.split(":", is_whole_login))
    return quote(value, safe="") if re.search(r"[?&][^&=]+=[^&]*$", before) else value


def _service(url: str, number: int) -> "Apprise":
    from apprise import Apprise, OverflowMode  # slow to import, and most runs send nothing

    service = Apprise()
    if not service.add(url):
        raise AuditError(f"[notify] URL {number} is not one that Apprise knows. Write it as in slack://TOKEN/#channel.")
    if not re.search(r"(?i)[?&]overflow=", url):
        for server in service:
            server.overflow_mode = OverflowMode.SPLIT  # or a service with a limit rejects a long message
    return service


def _send(url: str, number: int, kind: str, title: str, body: str) -> None:
    with _discreetly(number):
        if not _service(url, number).notify(title=title, body=body, notify_type=kind, body_format="text"):
            raise AuditError(f"The notification to [notify] URL {number} was not delivered. Try it with `apprise -vv`.")


@contextmanager
def _discreetly(number: int) -> Iterator[None]:
    """Drops what this thread logs, and rewords its exceptions: Apprise and its libraries put URLs in both."""
    for logger in (logging.root, *list(logging.root.manager.loggerDict.values())):
        for handler in (*getattr(logger, "handlers", ()), logging.lastResort):
            if handler:
                handler.addFilter(_is_outside_sending)  # once, however often it is added
    token = _is_sending.set(True)
    try:
        yield
    except AuditError:
        raise
    except Exception as error:
        raise AuditError(
            f"[notify] URL {number} failed with {type(error).__name__}. Try it with `apprise -vv`."
        ) from None
    finally:
        _is_sending.reset(token)


def _is_outside_sending(record: logging.LogRecord) -> bool:
    return not _is_sending.get()
