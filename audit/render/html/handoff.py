"""A hand-off as one page, which holds its two tables as files to save."""

import base64

import polars as pl

from audit.common import limits
from audit.render.handoff import Handoff
from audit.render.html.check_index import CheckIndex
from audit.render.html.environment import environment
from audit.render.html.workbench import WEB_ADDRESS


def render_handoff(handoff: Handoff) -> str:
    """The page, which needs no script and no network."""
    return (
        environment()
        .get_template("handoff.html")
        .render(
            handoff=handoff,
            report=handoff.report,
            labels=handoff.labels[: limits.LABELS_IN_PAGE],
            checks=CheckIndex(handoff.report.checks),
            as_download=_as_download,
            is_web_address=WEB_ADDRESS.fullmatch,
        )
    )


def _as_download(table: pl.DataFrame) -> str:
    return "data:text/csv;base64," + base64.b64encode(table.write_csv().encode()).decode()
