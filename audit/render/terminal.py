"""A report, or proposed cut-offs, as a screenful of text. Users' words go in as `Text`, never as markup."""

import io
from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from audit.common.names import Names
from audit.common.wording import count, day, number, percent, printable
from audit.config.schema import MinimumsSection
from audit.model.live import AuditStatus, LiveLabel
from audit.model.report import Notice, Point, Report
from audit.model.terms import METRICS, Metric
from audit.model.tuning import TunedLabel, Tuning
from audit.render.formatting import OBSTACLES, format_cutoff, short_name
from audit.render.live import on_whose_word, worst_first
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

_STYLES = {"pass": "green", "fail": "red", "inconclusive": "yellow", "error": "red", None: ""}
_MOST_TUNED = 40
_MARKS = {"better": "+", "worse": "-", None: " "}
_HANG = "    "


def format_report(report: Report, *, for_terminal: bool = False) -> str:
    """The table of labels, the findings, the warnings and the verdict."""
    console = Console(file=(text := io.StringIO()), force_terminal=for_terminal)
    console.line()
    _print_prose(console, Text(heading(report), "bold"))
    console.line()
    header, rows = scoreboard(report)
    _print_table(console, header, rows)
    if len(report.labels) > MOST_ROWS:
        _print_prose(console, Text(f"The worst {MOST_ROWS} of {len(report.labels):,} labels; report.json has all."))
    _print_paragraph(console, (Text(line) for line in findings(report)))
    _print_paragraph(console, map(Text, pattern_lines(report)))
    _print_warnings(console, report.warnings)
    _print_paragraph(console, _verdict_lines(report))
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
    _print_table(console, ["Label", "Model", "Precision   ", "Recall   ", ""], rows, words=2)
    notes = ["+ and - mark a difference from the first that is more than chance, and ! a figure that does not pass."]
    notes += [f"The worst {MOST_ROWS} labels; --out and --json have more."] * bool(table.labels_left_out)
    _print_paragraph(console, map(Text, notes))
    _print_paragraph(console, (Text.assemble(("Warning: ", "yellow"), printable(each)) for each in table.warnings))
    for report in reports:
        first, *waivers = _verdict_lines(report)
        _print_paragraph(console, [Text(f"{short_name(report.run.model or '')}: ") + first, *waivers])
    return text.getvalue()


def format_status(status: AuditStatus, *, for_terminal: bool = False) -> str:
    """What is live for each label, any alarms, what is waiting, and the next steps."""
    console = Console(file=(text := io.StringIO()), force_terminal=for_terminal)
    _print_paragraph(console, [Text.assemble((short_name(status.name), "bold"), ". ", printable(status.summary))])
    labels = worst_first(status.live.labels) if status.live else []
    if labels:
        console.line()
        header = ["Label", "Model", "Since", "Tags", "Precision", "Recall", "How"]
        _print_table(console, header, list(map(_live_row, labels[:_MOST_TUNED])), words=3)
    if labels[_MOST_TUNED:]:
        _print_prose(console, Text(f"{_MOST_TUNED} of {len(labels):,} labels; --json has all."))
    _print_paragraph(console, (Text(printable(alarm.message), "bold red") for alarm in status.alarms))
    _print_paragraph(console, (Text(printable(line)) for line in status.waiting))
    steps = [Text.assemble(("Next: ", "bold"), printable(step)) for step in status.next]
    _print_paragraph(console, steps or [Text("There is nothing to do.")])
    return text.getvalue()


def _live_row(label: LiveLabel) -> TextRow:
    texts = [short_name(label.label, 40), short_name(label.model or "", 30), day(label.since.date()), f"{label.tags:,}"]
    rates = [
        TextCell(percent(getattr(label, metric).value), "fail" if metric in label.short else None)
        for metric in METRICS[:2]
    ]
    return [*map(TextCell, texts), *rates, TextCell(printable(on_whose_word(label)))]


def _verdict_lines(report: Report) -> list[Text]:
    style = _STYLES["inconclusive" if report.verdict == "pass" and report.waivers else report.verdict]
    verdict = Text.assemble((report.headline.upper(), f"bold {style}"), " ", printable(report.summary))
    return [verdict, *(Text(printable(line)) for line in waiver_lines(report))]


def format_tuning(tuning: Tuning, minimums: MinimumsSection, *, for_terminal: bool = False) -> str:
    """A table of each label's cut-off today, the proposed one, and what to expect of it."""
    console = Console(file=(text := io.StringIO()), force_terminal=for_terminal)
    shown = sorted(tuning.labels, key=lambda label: (label.kept, label.feasible, label.today.meets_minimums))[
        :_MOST_TUNED
    ]
    priced = any(label.cost is not None for label in shown)
    header = ["Label", "", "Cut-off", "Precision", "Recall", "F1", "Tags", *(["Cost"] if priced else []), ""]
    rows = [row for label in shown for row in _tuned_rows(label, _minimums_of(label.label, minimums), priced)]
    _print_prose(console, Text(f"Cut-offs for the goal {tuning.goal}", "bold"))
    console.line()
    _print_table(console, header, rows, words=2)
    notes = ['"Tags" counts all scored items. "expect" is cross-fitted: what this way of choosing gives on new data.']
    if tuning.goal != "safe" and any(label.feasible and label.blocked_by for label in shown):
        notes.append("The goal `safe` proposes a cut-off that passes every check, where there is one.")
    if len(tuning.labels) > len(shown):
        notes.append(f"The worst {len(shown)} of {count(len(tuning.labels), 'label')}; --json and --write have all.")
    _print_paragraph(console, map(Text, notes))
    _print_warnings(console, tuning.warnings)
    console.line()
    return text.getvalue()


def _tuned_rows(label: TunedLabel, minimums: dict[Metric, float], priced: bool) -> Iterable[TextRow]:
    def row(first: str, stage: str, point: Point, remark: str = "") -> TextRow:
        figures = [
            "" if point.cutoff is None or stage == "expect" else format_cutoff(point.cutoff),
            *(percent(getattr(point, metric), minimums.get(metric)) for metric in METRICS),
            "" if point.tagged is None else f"{point.tagged:,}",
            *([number(point.cost)] if priced else []),
        ]
        is_good = point.meets_minimums and not (point is label and label.blocked_by)
        remark = remark or ("" if point.meets_minimums else OBSTACLES["minimum"])
        return [*map(TextCell, (first, stage, *figures)), TextCell(remark, "pass" if is_good else "fail")]

    yield row(short_name(label.label, 40), "today", label.today, "passes, and is kept" if label.kept else "")
    remark = OBSTACLES[label.blocked_by] if label.blocked_by else "certified" if label.certified else ""
    if not label.kept:
        yield row("", "proposed", label, remark if label.feasible else "no cut-off meets the minimums")
    if label.cross_fitted:
        yield row("", "expect", label.cross_fitted)


def _minimums_of(label: str, minimums: MinimumsSection) -> dict[Metric, float]:
    position = Names(minimums.labels).find(label)
    return minimums.active(None if position is None else list(minimums.labels.values())[position])


def _print_table(console: Console, header: Sequence[str], rows: Sequence[TextRow], words: int = 1) -> None:
    """Figures sit between the first `words` columns and the last. Rich's own table would cut them to fit."""
    table = [[Text(title, "bold") for title in header]]
    table += [[Text(cell.text, _STYLES[cell.status]) for cell in row] for row in rows]
    for position, column in enumerate(zip(*table, strict=True)):
        width = max(cell_len(cell.plain) for cell in column)
        for cell in column:
            cell.align("right" if words <= position < len(header) - 1 else "left", width)
    for cells in table:
        line = Text("  ").join(cells)
        line.rstrip()
        console.print(line, soft_wrap=True)


def _print_warnings(console: Console, warnings: Sequence[Notice]) -> None:
    _print_paragraph(console, (Text.assemble(("Warning: ", "yellow"), printable(each.message)) for each in warnings))


def _print_paragraph(console: Console, lines: Iterable[Text]) -> None:
    for position, line in enumerate(lines):
        if position == 0:
            console.line()
        _print_prose(console, line)


def _print_prose(console: Console, line: Text) -> None:
    """Wrapped between words for a person; left whole for a log, where it will be searched."""
    parts = line.wrap(console, max(console.width - len(_HANG), 20)) if console.is_terminal else [line]
    console.print(Text(f"\n{_HANG}").join(parts), soft_wrap=True)
