"""`label-audit serve`: checks the configs, finds or starts a server, and runs their deployments until it is stopped."""

import os
from collections import Counter
from collections.abc import Iterable
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from audit.commands.notify import check_urls
from audit.commands.run import record_killed_runs
from audit.common.errors import AuditError, Problems
from audit.common.redaction import redact
from audit.common.wording import quote
from audit.config.loading import load_config
from audit.config.schema import Config
from audit.files.locations import absolute_location
from flows.cli import console
from flows.runtime import settings
from flows.runtime.serve_context import ErrorAddress, ServeContext, log_result
from flows.runtime.streams import say
from flows.serving.local_server import lasting_server
from flows.serving.registry import claim_port


def serve_audits(paths: list[str], port: int) -> None:
    """Serves the configs at these paths until Ctrl-C or SIGTERM."""
    configs = _load_all(paths)
    addresses = {path: ErrorAddress.of(config) for path, config in configs.items()}
    ServeContext(pid=os.getpid(), working_directory=Path.cwd(), addresses=addresses).publish()
    settings.prepare(verbose=console.debugging)
    try:
        with ExitStack() as stack:
            server = None
            if settings.configured_api() is None:
                stack.enter_context(claim_port(port, [config.name for config in configs.values()]))
                say("Starting a Prefect server, which takes a while.")
                server = stack.enter_context(lasting_server(port))

            from flows.serving.runner import run_deployments  # Prefect reads its settings when it is imported

            for config in configs.values():
                for result in record_killed_runs(config):
                    log_result(result)
            run_deployments(configs, server, partial(_show_ready, configs.values()))
    except KeyboardInterrupt:
        pass  # being stopped is how it is meant to end
    say("Stopped.")


def _show_ready(configs: Iterable[Config], ui_url: str) -> None:
    for config in configs:
        schedule = f'on "{config.schedule.cron}" ({config.schedule.timezone}) and ' if config.schedule else ""
        say(f"Serving {config.name}: {schedule}when triggered.")
    say(f"Prefect UI: {redact(ui_url)}", "Ready. Stop it with Ctrl-C.")


def _load_all(paths: list[str]) -> dict[str, Config]:
    """By absolute path. Input files are not checked, since a model that is yet to be trained has none."""
    configs = {}
    problems = Problems()
    for path in paths:
        with problems.gathering():
            config = configs[absolute_location(path, Path.cwd())] = load_config(path)
            if config.notify:
                try:
                    check_urls(config.notify)
                except AuditError as error:
                    problems += [f"In {Path(path).name}, {problem}" for problem in error.problems]
    for name, times in Counter(config.name for config in configs.values()).items():
        if times > 1:
            problems.append(f"{times} configs are called {quote(name)}. Give each its own `name`.")
    problems.raise_any()
    return configs
