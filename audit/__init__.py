"""Audits a multi-label classifier's precision and recall against minimums."""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from audit.api import run
    from audit.errors import AuditError
    from audit.report.model import Report

__all__ = ["AuditError", "Report", "run"]

_HOMES = {"AuditError": "audit.errors", "Report": "audit.report.model", "run": "audit.api"}


def __getattr__(name: str) -> object:
    # On first use, so that `label-audit --help` does not wait for Polars.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)
