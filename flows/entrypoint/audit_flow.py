"""The audit as a Prefect flow. Prefect pickles all that is defined here, so the work is done elsewhere."""

# ruff: noqa: E402
from flows.runtime.settings import refuse_tracking

refuse_tracking()  # before Prefect is imported

from dataclasses import replace
from pathlib import Path
from typing import Any

from prefect import flow
from prefect.client.schemas.objects import State

from audit.config.loading import RunRequest
from flows.runtime import naming
from flows.runtime.flow_run import after_interruption, run_as_flow


@flow(
    name=naming.FLOW,
    retries=0,  # whatever PREFECT_FLOWS_DEFAULT_RETRIES says: a failed gate would fail again
    persist_result=False,
    on_crashed=[after_interruption],
    on_cancellation=[after_interruption],
)
def audit_flow(
    config: str | Path,
    predictions: str | Path | None = None,
    truth: str | Path | None = None,
    model: str | None = None,
    reports: str | Path | None = None,
    baseline: str | Path | None = None,
    dask: str | None = None,
    baseline_config: str | Path | None = None,
    publish: bool = True,
) -> State[Any]:
    """Audits a multi-label classifier against the minimums in `config`, and writes the reports.

    A pass returns the `Report`. Any other verdict ends in the state GateFailed, GateInconclusive or CouldNotAudit.
    """
    # An event without a key in its payload gives an empty text.
    optional = (predictions, truth, model, reports, baseline, dask, baseline_config)
    texts: list[Any] = [str(value) if value else None for value in optional]
    return run_as_flow(replace(RunRequest(str(config), *texts), publish=publish))
