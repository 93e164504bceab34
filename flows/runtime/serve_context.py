"""What `serve` tells the processes that run its flows. It goes by the environment: parameters would go to the API."""

import os
import signal
import time
from pathlib import Path
from typing import Self

from pydantic import BaseModel

from audit.commands.result import RunResult
from audit.config.schema import Config, NotifySection
from audit.model.terms import Verdict
from flows.runtime.streams import say
from flows.runtime.watchdog import end_with

_VARIABLE = "LABEL_AUDIT_HANDOVER"


class ErrorAddress(BaseModel):
    """Where an audit's errors go if its config stops being readable."""

    name: str
    reports: str
    reports_url: str | None
    urls: list[str]
    on: list[Verdict]

    @classmethod
    def of(cls, config: Config) -> Self:
        notify = config.notify or NotifySection(urls=[])
        return cls(
            name=config.name, reports=config.reports, reports_url=config.reports_url, urls=notify.urls, on=notify.on
        )

    def as_config(self) -> Config:
        notify = NotifySection(urls=self.urls, on=self.on)
        return Config(name=self.name, reports=self.reports, reports_url=self.reports_url, notify=notify)


class ServeContext(BaseModel):
    """The process id, the working directory and the error addresses of the `serve` that started a flow."""

    pid: int
    working_directory: Path
    addresses: dict[str, ErrorAddress]  # by the config's path

    def publish(self) -> None:
        """Puts it into the environment, for the processes that are started from now on."""
        os.environ[_VARIABLE] = self.model_dump_json()

    def take_effect(self) -> None:
        """Makes this process work where `serve` was started, and end when `serve` does."""
        os.chdir(self.working_directory)
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches `serve` too, which cancels the run in good order
        end_with(self.pid)

    @classmethod
    def received(cls) -> Self | None:
        """The context in the environment, if `serve` started this process."""
        return cls.model_validate_json(os.environ[_VARIABLE]) if _VARIABLE in os.environ else None

    @classmethod
    def address_of(cls, path: str) -> Config | None:
        """A config that is enough to record an error of the served config at `path`, if that is one."""
        serve_context = cls.received()
        return serve_context.addresses[path].as_config() if serve_context and path in serve_context.addresses else None


def log_result(result: RunResult) -> None:
    """Prints how a run ended, with the time, as the log of `serve` shows it."""
    first, *rest = result.in_brief()
    say(f"{time.strftime('%Y-%m-%d %H:%M:%S')} {result.report.name}: {first}", *(f"  {line}" for line in rest))
