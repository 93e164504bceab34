"""The names by which Prefect, and people's pipelines and alerts, know an audit."""

from audit.config.model import Verdict
from audit.runs.folders import safe_name

FLOW = "label-audit"
RETRAINED_EVENT = "label-audit.model-retrained"
FAILED_STATES: dict[Verdict, str] = {"fail": "GateFailed", "inconclusive": "GateInconclusive", "error": "CouldNotAudit"}


def deployment_name(audit: str) -> str:
    name = safe_name(audit)
    return f"{name}~" if name.endswith(".py") else name  # Prefect would drop that ending


def resource_id(audit: str) -> str:
    return f"label-audit.{audit}"
