"""What a report records about the run that made it."""

import platform
from datetime import UTC, datetime
from importlib import metadata

from pydantic import JsonValue

from audit.config.model import Config
from audit.report.model import Run
from audit.runs.folders import audit_folder, next_run_id
from audit.secrets import is_url, redact

_PACKAGES = ("label-audit", "polars", "numpy", "scipy")  # those that can change a figure


def describe_run(config: Config) -> Run:
    started = datetime.now(UTC)
    return Run(
        id=next_run_id(audit_folder(config), started),
        started=started,
        model=config.predictions.model,
        config={key: _without_secrets(value) for key, value in config.model_dump(mode="json").items()},
        versions={"python": platform.python_version()} | {package: version_of(package) for package in _PACKAGES},
    )


def version_of(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "unknown"


def _without_secrets(value: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {key: _without_secrets(inner) for key, inner in value.items()}
    return redact(value) if isinstance(value, str) and is_url(value) else value
