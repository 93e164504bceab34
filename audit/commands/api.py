"""`audit.run`, for notebooks and training scripts."""

import logging
import os

from audit.answers.place import ledger_folder
from audit.commands.run import run_audit
from audit.common.errors import AuditError
from audit.config.loading import ConfigSource, load_config
from audit.config.schema import BaselineSection
from audit.render.html.notebook import Report


def run(
    config: ConfigSource,
    *,
    predictions: object = None,
    truth: object = None,
    model: str | None = None,
    reports: str | os.PathLike[str] | None = None,
    baseline: object = None,
    baseline_config: str | os.PathLike[str] | None = None,
) -> Report:
    """Audits in this process, writes the reports and returns the result, whatever its verdict.

    `config` is a TOML file or a mapping of its shape. `predictions`, `truth` and `baseline` are paths, or Polars,
    pandas or Arrow tables. Raises `AuditError` when there can be no verdict, or [publish] path cannot be written.
    """
    inputs = {"predictions": predictions, "truth": truth, "baseline": baseline}
    paths = {role: given for role, given in inputs.items() if isinstance(given, str | os.PathLike)}
    tables = {role: given for role, given in inputs.items() if given is not None and role not in paths}
    overrides = {"baseline.config": baseline_config} | {f"{role}.path": path for role, path in paths.items()}
    settings = load_config(config, overrides | {"predictions.model": model, "reports": reports})
    if "truth" in tables and (ledger := ledger_folder(settings)):
        settings = settings.model_copy(update={"ledger": str(ledger)})  # which the truth's path no longer leads to
    for role in tables:
        # The table replaces the file, which the report must then not name as its source.
        replaced: dict[str, str | None] = {"path": None, "run": None} if role == "baseline" else {"path": None}
        if role == "predictions" and settings.predictions.path:
            replaced["model"] = model  # and not the name of the config's own
        section = getattr(settings, role) or BaselineSection()
        settings = settings.model_copy(update={role: section.model_copy(update=replaced)})

    result = run_audit(settings, tables=tables)
    for side_error in result.side_errors:
        logging.getLogger("audit").warning(side_error)
    result.raise_interruption()
    if result.outcome == "error":
        raise AuditError(*result.report.problems, *result.about_publishing()) from result.cause
    return Report.of(result.report)
