"""A report as a notebook shows it: a fragment of HTML with no script, in the notebook's own colours."""

from audit.model.report import Report
from audit.render.html.environment import environment
from audit.render.scoreboard import MOST_ROWS, findings, heading, scoreboard, waiver_lines


def render_for_notebook(report: Report) -> str:
    """The verdict, the scorecard, the findings and the warnings."""
    header, rows = scoreboard(report)
    lines = [
        *report.problems[:MOST_ROWS],
        *findings(report),
        *(f"Warning: {each.message}" for each in report.warnings[:MOST_ROWS]),
    ]
    parts = {
        "header": header,
        "rows": rows,
        "lines": lines,
        "waivers": waiver_lines(report),
        "heading": heading(report),
    }
    return environment().get_template("notebook.html").render(report=report, most=MOST_ROWS, **parts)
