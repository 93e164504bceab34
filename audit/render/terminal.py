"""A report, several side by side, or what is live, as a screenful of text."""

import io
from collections.abc import Sequence

from rich.console import Console
from rich.text import Text

from audit.common.wording import day, percent, printable
from audit.model.live import AuditStatus, LiveLabel
from audit.model.report import Report
from audit.model.terms import METRICS
from audit.render.formatting import short_name
from audit.render.live import on_whose_word, worst_first
from audit.render.printing import STYLES, print_paragraph, print_prose, print_table, print_warnings
from audit.render.scoreboard import (
    MOST_ROWS,
    TextCell,
    TextRow,
    findings,
    heading,
    pattern_lines,
    scoreboard,
    waiver_lines,
)
from audit.render.side_by_side import side_by_side

_MOST_LIVE = 40
_MARKS = {"better": "+", "worse": "-", None: " "}


def format_report(report: Report, *, for_terminal: bool = False) -> str:
    """The table of labels, the findings, the warnings and the verdict."""
    console = Console(file=(text := io.StringIO()), force_terminal=for_terminal)
    console.line()
    print_prose(console, Text(heading(report), "bold"))
    console.line()
    header, rows = scoreboard(report)
    print_table(console, header, rows)
    if len(report.labels) > MOST_ROWS:
        print_prose(console, Text(f"The worst {MOST_ROWS} of {len(report.labels):,} labels; report.json has all."))
    print_paragraph(console, (Text(line) for line in findings(report)))
    print_paragraph(console, map(Text, pattern_lines(report)))
    print_warnings(console, report.warnings)
    print_paragraph(console, _verdict_lines(report))
    return text.getvalue()


def format_side_by_side(reports: Sequence[Report], *, for_terminal: bool = False) -> str:
    """A table of each model's precision and recall for the worst labels, and then each model's verdict."""
    console = Console(file=(text := io.StringIO()), force_terminal=for_terminal)
    table = side_by_side(reports, MOST_ROWS)
    rows = [
        [TextCell(short_name(row.title, 40) if at == 0 else ""), TextCell(short_name(report.run.model or "", 30))]
        + [TextCell(f"{each.text} {'!' if each.status else ' '}{_MARKS[each.move]}", each.status) for each in readings]
        + [TextCell("")]
        for row in table.rows
        for at, (report, readings) in enumerate(zip(reports, row.by_model, strict=True))
    ]
    console.line()
    print_table(console, ["Label", "Model", "Precision   ", "Recall   ", ""], rows, words=2)
    notes = ["+ and - mark a difference from the first that is more than chance, and ! a figure that does not pass."]
    notes += [f"The worst {MOST_ROWS} labels; --out and --json have more."] * bool(table.labels_left_out)
    print_paragraph(console, map(Text, notes))
    print_paragraph(console, (Text.assemble(("Warning: ", "yellow"), printable(each)) for each in table.warnings))
    for report in reports:
        first, *waivers = _verdict_lines(report)
        print_paragraph(console, [Text(f"{short_name(report.run.model or '')}: ") + first, *waivers])
    return text.getvalue()


def format_status(status: AuditStatus, *, for_terminal: bool = False) -> str:
    """What is live for each label, any alarms, what is waiting, and the next steps."""
    console = Console(file=(text := io.StringIO()), force_terminal=for_terminal)
    print_paragraph(console, [Text.assemble((short_name(status.name), "bold"), ". ", printable(status.summary))])
    labels = worst_first(status.live.labels) if status.live else []
    if labels:
        console.line()
        header = ["Label", "Model", "Since", "Tags", "Precision", "Recall", "How"]
        print_table(console, header, list(map(_live_row, labels[:_MOST_LIVE])), words=3)
    if labels[_MOST_LIVE:]:
        print_prose(console, Text(f"{_MOST_LIVE} of {len(labels):,} labels; --json has all."))
    print_paragraph(console, (Text(printable(alarm.message), "bold red") for alarm in status.alarms))
    print_paragraph(console, (Text(printable(line)) for line in status.waiting))
    steps = [Text.assemble(("Next: ", "bold"), printable(step)) for step in status.next]
    print_paragraph(console, steps or [Text("There is nothing to do.")])
    return text.getvalue()


def _live_row(label: LiveLabel) -> TextRow:
    texts = [short_name(label.label, 40), short_name(label.model or "", 30), day(label.since.date()), f"{label.tags:,}"]
    rates = [
        TextCell(percent(getattr(label, metric).value), "fail" if metric in label.short else None)
        for metric in METRICS[:2]
    ]
    return [*map(TextCell, texts), *rates, TextCell(printable(on_whose_word(label)))]


def _verdict_lines(report: Report) -> list[Text]:
    style = STYLES["inconclusive" if report.verdict == "pass" and report.waivers else report.verdict]
    verdict = Text.assemble((report.headline.upper(), f"bold {style}"), " ", printable(report.summary))
    return [verdict, *(Text(printable(line)) for line in waiver_lines(report))]
