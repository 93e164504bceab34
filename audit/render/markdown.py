"""A report as Markdown, for a pull request and the Prefect artifact."""

import re
from collections.abc import Iterable, Sequence

from audit.common.wording import listing, metric_name, percent
from audit.model.report import Change, Comparison, Report
from audit.model.terms import Metric, Scope
from audit.render.formatting import sentence, short_name
from audit.render.scoreboard import (
    AVERAGE_TITLES,
    MOST_ROWS,
    findings,
    heading,
    pattern_lines,
    scoreboard,
    waiver_lines,
)

# Markup, and the characters by which renderers find links, mentions and emoji in plain text.
_SPECIAL = re.compile(r"[\\`*_\[\]<>&|~#$!@]|:(?=\S)|(?<=www)\.|^[-+=]|(?<=\d)[.)](?= )", re.IGNORECASE)
_MOST_LINES = 20


def render_markdown(report: Report, page: str | None, about_publishing: Sequence[str] = ()) -> str:
    """The verdict, the table of labels, the findings and the change against the baseline, with users' text escaped."""
    blocks = [f"# {report.headline.capitalize()}", _plain_text(report.summary), _bullets(report.problems)]
    blocks.append(_bullets([*waiver_lines(report), *about_publishing]))
    if report.blocking:
        blocks.append(f"Blocking labels: {_plain_text(listing([short_name(each) for each in report.blocking], 10))}")
    if report.labels:
        header, rows = scoreboard(report)
        blocks += [_plain_text(heading(report)), _markdown_table(header, [[cell.text for cell in row] for row in rows])]
    else:
        blocks.append(f"Audit: {_plain_text(short_name(report.name))}")
    if len(report.labels) > MOST_ROWS:
        blocks.append(f"The worst {MOST_ROWS} of {len(report.labels):,} labels.")
    blocks += [_bullets(findings(report)), _bullets(pattern_lines(report))]
    blocks.append(_bullets(f"Warning: {warning.message}" for warning in report.warnings))
    if report.comparison:
        blocks.append(
            _markdown_table(
                ["Against the baseline", "Precision", "Recall", "F1", "Worse"], _change_rows(report, report.comparison)
            )
        )
    blocks.append(f"Report: {_plain_text(page)}" if page else "No report could be written.")
    return "\n\n".join(filter(None, blocks)) + "\n"


def _markdown_table(header: list[str], rows: list[list[str]]) -> str:
    rule = ["---", *["--:"] * (len(header) - 2), "---"]
    table = [header, rule, *([_plain_text(cell) for cell in row] for row in rows)]
    return "\n".join(f"| {' | '.join(cells)} |" for cells in table)


def _change_rows(report: Report, comparison: Comparison) -> list[list[str]]:
    by_subject: dict[tuple[Scope, str | None], list[Change]] = {
        ("label", each.label): [] for each in sorted(report.labels, key=lambda each: each.rank)[:MOST_ROWS]
    }
    minimums: dict[str | None, dict[Metric, float]] = {each.label: each.minimums for each in report.labels}
    by_subject |= {("micro", None): [], ("macro", None): []}
    for change in comparison.changes:
        by_subject.get((change.scope, change.label), []).append(change)
    return [
        [
            AVERAGE_TITLES[scope] if label is None else short_name(label, 40),
            *(
                f"{percent(each.before)} → {percent(each.after, minimums.get(label, {}).get(each.metric))}"
                for each in changes
            ),
            listing([metric_name(each.metric) for each in changes if each.status == "worse"]),
        ]
        for (scope, label), changes in by_subject.items()
        if changes
    ]


def _bullets(lines: Iterable[str]) -> str:
    """A line that begins with spaces belongs to the one above."""
    bullets = [f"{'  ' if line.startswith(' ') else ''}- {_plain_text(line)}" for line in lines]
    return "\n".join(bullets[:_MOST_LINES])


def _plain_text(text: str) -> str:
    return _SPECIAL.sub(lambda found: f"&#{ord(found[0])};", sentence(text.strip()))
