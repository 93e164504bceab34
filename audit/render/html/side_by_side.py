"""The page of `compare`."""

from collections.abc import Sequence

from audit.common import limits
from audit.model.report import Report
from audit.render.html.environment import environment
from audit.render.side_by_side import side_by_side


def render_side_by_side(reports: Sequence[Report]) -> str:
    """Several models' verdicts and figures, as one HTML file without a script."""
    table = side_by_side(reports, limits.LABELS_IN_PAGE)
    return environment().get_template("side_by_side.html").render(reports=reports, table=table)
