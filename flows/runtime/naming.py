"""The names by which Prefect, and people's pipelines and alerts, know an audit."""

from audit.common.names import safe_name
from audit.model.terms import Verdict

FLOW = "label-audit"
RETRAINED_EVENT = "label-audit.model-retrained"
NOT_PUBLISHED = "CouldNotPublish"
FAILED_STATES: dict[Verdict, str] = {"fail": "GateFailed", "inconclusive": "GateInconclusive", "error": "CouldNotAudit"}


def deployment_name(audit: str) -> str:
    """The name of an audit's deployment."""
    name = safe_name(audit)
    return f"{name}~" if name.endswith(".py") else name  # Prefect would drop that ending


def resource_id(audit: str) -> str:
    """The resource that a retraining event names in order to reach this audit."""
    return f"label-audit.{audit}"
