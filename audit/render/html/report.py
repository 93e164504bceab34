"""A report, or several side by side, as one HTML file that needs neither a network nor JavaScript."""

import base64
import hashlib
import re
from collections.abc import Sequence

from audit.common import limits
from audit.model.live import LiveNote
from audit.model.records import Publication, Review
from audit.model.report import Report
from audit.render.html.contents import PageContents
from audit.render.html.environment import asset, environment
from audit.render.html.standing import standing_of_report
from audit.render.rescue import Rescued, as_rescued
from audit.render.side_by_side import side_by_side

_UNREVIEWED = re.compile(r'<div class="records" data-unreviewed>.*?</div>', re.DOTALL)
_SCRIPTS = ("view.js", "folds.js", "what_if.js", "filters.js", "workbench.js")


def render_report(
    report: Report,
    reviews: Sequence[Review] = (),
    publications: Sequence[Publication] = (),
    live: LiveNote | None = None,
    cards: str | None = None,
    rescued: Rescued | None = None,
) -> str:
    """The report's page, within the limit on its size. Its reviews and publications come oldest first.

    In the app, `cards` is the address at which its mistakes are answered, and `rescued` is known before publishing.
    """
    rescued = rescued or Rescued.by(publications)
    standing = standing_of_report(report, reviews, rescued, live)
    report = as_rescued(report, rescued)
    run = {
        "report": report,
        "standing": standing,
        "reviews": reviews,
        "publications": publications,
        "live": live,
        "cards": cards,
    }
    if report.verdict == "error":
        return environment().get_template("error.html").render(run)
    script = asset(*_SCRIPTS)
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    template = environment().get_template("report.html")
    # The usual bounds nearly always do. Long names that swell as they are escaped need tighter ones.
    for squeeze in (1, 2, 4, 20):
        html = template.render(run, page=PageContents(report, squeeze), script=script, script_digest=digest)
        if len(html.encode()) < limits.PAGE_BYTES:
            break
    return html


def rerender_report(
    page: str, report: Report, reviews: Sequence[Review], publications: Sequence[Publication], live: LiveNote | None
) -> str:
    """A stored page, brought up to date. Publishing a pass changes one block, so such a run is rendered once."""
    is_plain = report.verdict == "pass" and not (reviews or report.waivers or (live and live.is_rejected))
    if not (is_plain and _UNREVIEWED.search(page)):
        return render_report(report, reviews, publications, live)
    source = '{% from "macros/records.html" import own_records %}{{ own_records([], publications, live) }}'
    block = environment().from_string(source).render(publications=publications, live=live)
    return _UNREVIEWED.sub(lambda _: block, page, count=1)


def render_side_by_side(reports: Sequence[Report]) -> str:
    """Several models' verdicts and figures, as one HTML file without a script."""
    table = side_by_side(reports, limits.LABELS_IN_PAGE)
    return environment().get_template("side_by_side.html").render(reports=reports, table=table)
