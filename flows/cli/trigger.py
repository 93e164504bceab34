"""`label-audit trigger`: for a training job. It creates the run itself, since an event can be lost in silence."""

from pathlib import Path

from audit.common.errors import AuditError
from audit.common.redaction import is_url, redact
from audit.common.wording import quote, suggestion
from audit.files.locations import absolute_location
from audit.model.terms import EXIT_CODES
from flows.cli import console
from flows.runtime import settings
from flows.runtime.streams import note, say
from flows.serving.registry import served_locally


def trigger_audit(name: str, predictions: str | None, model: str | None, *, wait: bool, timeout: float | None) -> int:
    """Asks a served audit to run, and returns the exit code."""
    parameters = _parameters(predictions, model)
    settings.prepare(verbose=console.debugging)
    if settings.configured_api() is None:
        settings.use_local_api(_port_serving(name))

    from flows.runtime.client import connect  # Prefect reads its settings when it is imported
    from flows.serving.remote import await_verdict, request_run

    with connect() as client:
        run = request_run(client, name, parameters)
        say(f"Asked {name} to run, as the flow run {run.name} ({run.id}).")
        if not wait:
            return 0
        verdict, message = await_verdict(client, run, timeout)
    (note if verdict == "error" else say)(*message.splitlines())
    return EXIT_CODES[verdict]


def _parameters(predictions: str | None, model: str | None) -> dict[str, str]:
    # An unset shell variable must not get the deployed model audited in the candidate's place.
    if predictions == "":
        raise AuditError("--predictions is empty. Give the path of the new model's predictions.")
    if predictions and is_url(predictions) and redact(predictions) != predictions:
        raise AuditError("--predictions holds credentials, which Prefect would store. Give them to `serve` instead.")
    given = {"predictions": predictions and absolute_location(predictions, Path.cwd()), "model": model}
    return {key: value for key, value in given.items() if value}


def _port_serving(name: str) -> int:
    served = served_locally()
    if not served:
        raise AuditError("Nothing is served here. Start `label-audit serve CONFIG`, or set PREFECT_API_URL.")
    ports = [port for port, audits in served.items() if name in audits]
    if not ports:
        known = (audit for audits in served.values() for audit in audits)
        raise AuditError(f"No audit called {quote(name)} is served. {suggestion(name, known)}")
    if len(ports) > 1:
        raise AuditError(f"{quote(name)} is served on the ports {ports}. Choose one with PREFECT_API_URL.")
    return ports[0]
