"""The history pages: an index of all audits, and a page for each with its runs and trends."""

from audit.model.records import AuditHistory, HistoryEntry
from audit.render.html.environment import environment
from audit.render.html.trends import MOST_RUNS, trends

_OPEN_RUNS = 10  # older ones are folded away


def render_index(audits: list[AuditHistory]) -> str:
    """The page that lists all audits."""
    ordered = sorted(audits, key=lambda audit: audit.name.casefold())
    return environment().get_template("history_index.html").render(audits=ordered, decided_earlier=_decided_earlier)


def render_audit_history(audit: AuditHistory) -> str:
    """The page of one audit's runs and trends."""
    changes = audit.changes
    judged = [(run.summary, changes.get(run.id, [])) for run in audit.entries if run.summary and run.summary.labels]
    template = environment().get_template("history_audit.html")
    return template.render(audit=audit, changes=changes, trends=trends(judged[:MOST_RUNS][::-1]), open_runs=_OPEN_RUNS)


def _decided_earlier(audit: AuditHistory) -> dict[str, HistoryEntry]:
    """By the id of each model's latest run: the model's run with the last review, if that is another."""
    reviewed = [entry for entry in reversed(audit.recent) if entry.reviews]
    last = {
        entry.summary.identity: entry
        for entry in sorted(reviewed, key=lambda entry: entry.reviews[-1].at)
        if entry.summary
    }
    return {
        entry.id: other
        for entry in audit.latest_by_model
        if entry.summary and (other := last.get(entry.summary.identity)) and other != entry
    }
