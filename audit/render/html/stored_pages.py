"""The pages of a reports folder, as the store asks for them."""

from audit.render.html.history import render_audit_history, render_index
from audit.render.html.report import rerender_report


class StoredPages:
    """Renders a run's page, an audit's history and the index."""

    run = staticmethod(rerender_report)
    history = staticmethod(render_audit_history)
    index = staticmethod(render_index)
