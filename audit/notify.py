"""Sending the verdict to chat, mail or a webhook, through Apprise. The URLs are secrets: messages count them."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from audit.config.model import Notify
from audit.errors import AuditError, Problems
from audit.report.model import Report
from audit.wording import printable, quoted, shorten

_VARIABLE = re.compile(r"\$\{(\w+)\}")
_MENTION_OR_LINK = re.compile(r"[@<\]](?=\S)")  # @everyone, <!channel>, [text](address)
_MOST_PROBLEMS = 5


def notify(settings: Notify | None, report: Report, page: Path | None) -> list[str]:
    """Tries every URL, and returns what went wrong."""
    if settings is None:
        return []
    failures = Problems()
    for number, template in enumerate(settings.urls, start=1):
        with failures.gathering():
            url = _expand(template, number)  # after a pass too: better to learn of it before it matters
            if report.verdict in settings.on:
                _send(url, number, *_compose(report, page))
    return failures


def check_urls(settings: Notify) -> None:
    """Raises for each URL that could never work. Sends nothing."""
    from apprise import Apprise

    problems = Problems()
    for number, template in enumerate(settings.urls, start=1):
        with problems.gathering(), _logging_off():
            if not Apprise().add(_expand(template, number)):
                raise _not_a_url(number)
    problems.raise_any()


def _compose(report: Report, page: Path | None) -> tuple[str, str]:
    model = f" ({report.run.model})" if report.run.model else ""
    lines = [report.summary, *report.problems[:_MOST_PROBLEMS]]
    if report.blocking:
        lines.append(f"Blocking labels: {quoted(report.blocking, 10)}")
    where = f"Report: {printable(str(page))}" if page else "No report could be written."
    return _inert(f"{report.name}{model}: {report.verdict}"), "\n".join([*map(_inert, lines), where])


def _inert(text: str) -> str:
    """A zero-width space keeps a label such as @everyone from paging a whole channel."""
    return _MENTION_OR_LINK.sub("\\g<0>\u200b", shorten(printable(text), 500))


def _expand(template: str, number: int) -> str:
    if unset := [name for name in _VARIABLE.findall(template) if not os.environ.get(name)]:
        raise AuditError(f"[notify] URL {number} needs the environment variable {unset[0]}. Set it.")
    return _VARIABLE.sub(lambda found: os.environ[found[1]], template)


def _send(url: str, number: int, title: str, body: str) -> None:
    from apprise import Apprise, NotifyFormat

    with _logging_off():
        service = Apprise()
        if not service.add(url):
            raise _not_a_url(number)
        if not service.notify(title=title, body=body, body_format=NotifyFormat.TEXT):
            raise AuditError(
                f"The notification to [notify] URL {number} was not delivered. Test it with `apprise -vv`."
            )


def _not_a_url(number: int) -> AuditError:
    return AuditError(f"[notify] URL {number} is not one that Apprise knows. Write it as in slack://TOKEN/#channel.")


@contextmanager
def _logging_off() -> Iterator[None]:
    """Apprise and the HTTP libraries beneath it log the URLs that they are given."""
    before = logging.root.manager.disable
    logging.disable()
    try:
        yield
    finally:
        logging.disable(before)
