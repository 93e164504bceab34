"""What a report records about the run that made it."""

import platform
from datetime import UTC, datetime
from importlib import metadata

from audit.config.digest import resolved_config
from audit.config.schema import Config
from audit.model.report import Run
from audit.store.run_store import RunStore

_PACKAGES = ("label-audit", "polars", "numpy", "scipy")  # those that can change a figure


def describe_run(config: Config, flow_run: str | None = None) -> Run:
    """A new run's id, start, resolved config and versions. Its inputs are added once they are read."""
    started = datetime.now(UTC)
    return Run(
        id=RunStore.of(config).new_run_id(started),
        started=started,
        model=config.predictions.model,
        flow_run=flow_run,
        config=resolved_config(config),
        versions={"python": platform.python_version()} | {package: _version_of(package) for package in _PACKAGES},
    )


def _version_of(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "unknown"
