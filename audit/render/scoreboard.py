"""The short form of a report, as plain text, which the terminal and the Markdown both show."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby

from audit.common.wording import count, listing, percent, share
from audit.model.checks import Check, is_waived
from audit.model.report import LabelFigures, Rates, Report
from audit.model.terms import METRICS, Metric, Scope, Status, gravest, severity_rank
from audit.render.baseline import judged_at
from audit.render.formatting import format_cutoff, sentence, short_name
from audit.render.patterns import ONLY_AN_ASSOCIATION, tell_patterns
from audit.render.tree import as_tree

MOST_ROWS = 20
_MOST_FINDINGS = 8
_MOST_EXPLAINED = 4
_BRANCH = "· "  # Markdown would drop spaces
_DEEPEST = 5
AVERAGE_TITLES: dict[Scope, str] = {"micro": "(micro average)", "macro": "(macro average)", "any": "(any label)"}


@dataclass(frozen=True)
class TextCell:
    """A cell of the table, and the status that colours it."""

    text: str
    status: Status | None = None


TextRow = list[TextCell]
_WAIVED = TextCell("waived", "inconclusive")


def heading(report: Report) -> str:
    """One line with the audit, the model and the number of items."""
    model = f", model {short_name(report.run.model)}" if report.run.model else ""
    items = report.items
    known = items.scored + items.unscored
    groups = "" if items.groups is None else f", in {count(items.groups, 'group')}"
    return f"{short_name(report.name)}{model}: {items.audited:,} of {count(known, 'item')} audited{groups}"


def scoreboard(report: Report) -> tuple[list[str], list[TextRow]]:
    """The header, and a row for each of the worst labels and for each average."""
    labels = _worst_first(report)[:MOST_ROWS]
    shown = {None, *(label.label for label in labels)}
    overall = [check for check in report.checks if check.slice is None and check.label in shown]

    rows = []
    for label, depth in as_tree(labels):
        checks = [check for check in overall if check.scope == "label" and check.label == label.label]
        tail = [
            TextCell(f"{label.fp:,}"),
            TextCell(f"{label.fn:,}"),
            _WAIVED if label.waived else _status(label.status),
        ]
        rows.append(
            [TextCell(_BRANCH * min(depth, _DEEPEST) + short_name(label.label, 40)), *_rates(label, checks), *tail]
        )
    for scope, title in AVERAGE_TITLES.items():
        checks = [check for check in overall if check.scope == scope]
        if (figures := getattr(report, scope)) and (checks or scope != "any"):
            mistakes = ["", ""] if scope == "macro" else [f"{figures.fp:,}", f"{figures.fn:,}"]
            own = [check for check in report.checks if check.scope == scope]
            status = _WAIVED if is_waived(own) else _status(gravest(check.status for check in own))
            rows.append([TextCell(title), *_rates(figures, checks), *map(TextCell, mistakes), status])
    return ["Label", "Precision", "Recall", "F1", "Wrong", "Missed", "Check"], rows


def findings(report: Report) -> list[str]:
    """Why checks did not pass, what to do about it, and what changed since the baseline."""
    lines = list(_shortfalls(report))
    if len(lines) > 2 * _MOST_FINDINGS:
        lines = [*lines[: 2 * _MOST_FINDINGS], "The report has the rest."]
    if report.advice:
        lines.append(sentence(report.advice.message))
    if report.run.chooses_cutoffs:
        labels = (each for each in _worst_first(report) if each.cutoff is not None)
        chosen = [f"{format_cutoff(each.cutoff)} for {short_name(each.label, 40)}" for each in labels]
        lines += [f"This run's cut-offs are {listing(chosen, MOST_ROWS)}."] if chosen else []
    if comparison := report.comparison:
        lines.append(
            f"Since {short_name(comparison.model or comparison.baseline)}: {count(comparison.fixed, 'mistake')} fixed, "
            f"{comparison.broken:,} new; {count(comparison.appear, 'tag')} would appear, "
            f"{comparison.disappear:,} disappear. It was judged {judged_at(comparison)}."
        )
    return lines


def pattern_lines(report: Report, is_stored: bool = True) -> list[str]:
    """What the mistakes of the worst labels have in common, and where to find those mistakes."""
    explained = [label for label in _worst_first(report) if label.has_patterns]
    lines = []
    for label in explained[:_MOST_EXPLAINED]:
        lines.append(f"What {short_name(label.label)} gets wrong:")
        lines += (f"  {sentence(told.sentence)}" for told in tell_patterns(label)[:3])
    leads = "The report and mistakes.csv mark those items, and `label-audit handoff` gathers them for retraining."
    return [*lines, ONLY_AN_ASSOCIATION + f" {leads}" * is_stored] if explained else []


def waiver_lines(report: Report) -> list[str]:
    """A line for each waiver in effect, to stand next to the verdict."""
    lines = [f"Waiver: {each.subject}. {each.terms}" for each in report.waivers[:MOST_ROWS]]
    return lines + [f"And {count(len(report.waivers) - MOST_ROWS, 'more waiver')}."] * (len(report.waivers) > MOST_ROWS)


def _worst_first(report: Report) -> list[LabelFigures]:
    return sorted(report.labels, key=lambda label: label.rank)


def _rates(rates: Rates, checks: list[Check]) -> list[TextCell]:
    def cell(metric: Metric) -> TextCell:
        value = getattr(rates, metric).value
        check = next((check for check in checks if check.kind == "minimum" and check.metric == metric), None)
        if check is None or check.minimum is None:
            return TextCell(percent(value))
        text = percent(value, beside=check.minimum)
        if check.status == "fail" and value is not None and value < check.minimum:
            text += f" < {share(check.minimum)}"
        return TextCell(text, None if check.status == "pass" else check.status)

    return [cell(metric) for metric in METRICS]


def _status(status: Status | None) -> TextCell:
    return TextCell("FAIL" if status == "fail" else status or "none", status)


def _shortfalls(report: Report) -> Iterator[str]:
    """A guard holds back many checks alike. The verdict names it, so only its remedy is listed, once."""
    remedies = {
        each.label: each.advice.message for each in report.labels if each.advice and each.advice.is_about_the_truth
    }
    unmet: dict[str | None, list[Check]] = defaultdict(list)
    for check in report.checks:
        is_explained = check.label in remedies if check.label else bool(remedies)
        if check.status == "fail" or (check.status == "inconclusive" and not is_explained):
            unmet[check.label].append(check)
    for remedy, labels in groupby(sorted(remedies, key=remedies.__getitem__), remedies.__getitem__):
        yield f"{listing([short_name(label) for label in labels], 3)}: {sentence(remedy)}"
    for check in _worst_three(unmet[None]):
        yield _describe_check(AVERAGE_TITLES[check.scope].strip("()").capitalize(), check)
    for label in _worst_first(report):
        for check in _worst_three(unmet[label.label]):
            yield _describe_check(short_name(label.label), check)
        if label.advice and label.label not in remedies:
            yield f"  {sentence(label.advice.message)}"


def _worst_three(checks: list[Check]) -> list[Check]:
    """The gravest first. Among slices, that with the lowest figure comes first."""
    return sorted(
        checks, key=lambda each: (severity_rank(each.status), bool(each.slice), (each.value or 0) * bool(each.slice))
    )[:3]


def _describe_check(subject: str, check: Check) -> str:
    where = f" in {short_name(check.slice.column)} {short_name(check.slice.value)}" if check.slice else ""
    return f"{subject}{where}: {sentence(check.reason)}{' That is waived.' * check.waived}"
