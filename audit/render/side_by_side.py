"""Several models' figures, label by label, as the terminal and the page of `compare` both show them."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Literal, NamedTuple

from audit.common.wording import count, listing, percent
from audit.model.report import Report
from audit.model.terms import METRICS, Metric, Scope, Status, severity_rank
from audit.render.formatting import short_name
from audit.render.scoreboard import AVERAGE_TITLES


class ModelReading(NamedTuple):
    """One model's precision or recall."""

    text: str
    status: Status | None = None  # of its check, unless that passes
    move: Literal["better", "worse"] | None = None  # than the first model, by more than chance
    change: float | None = None


class ModelsRow(NamedTuple):
    """One label or average: for each model, its precision and its recall."""

    title: str
    by_model: list[list[ModelReading]]


class SideBySide(NamedTuple):
    """The whole table, and the models' warnings."""

    rows: list[ModelsRow]
    labels_left_out: int
    warnings: list[str]


def side_by_side(reports: Sequence[Report], most: int) -> SideBySide:
    """A row for each of the `most` labels that need attention most in any model, and for each average."""
    worst_first = sorted(
        (each for report in reports for each in report.labels), key=lambda each: (severity_rank(each.status), each.rank)
    )
    names = list(dict.fromkeys(each.label for each in worst_first))
    places: list[tuple[Scope, str | None]] = [
        *(("label", name) for name in names[:most]),
        ("micro", None),
        ("macro", None),
    ]
    readings = [_model_readings(report, places) for report in reports]
    rows = [
        ModelsRow(label or AVERAGE_TITLES[scope], [each[at] for each in readings])
        for at, (scope, label) in enumerate(places)
    ]
    return SideBySide(rows, max(0, len(names) - most), _shared_warnings(reports))


def _model_readings(report: Report, places: list[tuple[Scope, str | None]]) -> list[list[ModelReading]]:
    labels = {each.label: each for each in report.labels}
    checks = {
        (each.scope, each.label, each.metric): each
        for each in report.checks
        if each.kind == "minimum" and not each.slice
    }
    changes = {
        (each.scope, each.label, each.metric): each for each in (report.comparison.changes if report.comparison else ())
    }

    def reading(scope: Scope, label: str | None, metric: Metric) -> ModelReading:
        rates = getattr(report, scope) if label is None else labels.get(label)
        check = checks.get((scope, label, metric))
        change = changes.get((scope, label, metric))
        by = change.change.value if change else None
        return ModelReading(
            percent(getattr(rates, metric).value if rates else None, check.minimum if check else None),
            check.status if check and check.status != "pass" else None,
            ("better" if by > 0 else "worse") if change and change.beyond_chance and by else None,
            by,
        )

    return [[reading(*place, metric) for metric in METRICS[:2]] for place in places]


def _shared_warnings(reports: Sequence[Report]) -> list[str]:
    """Each once, and with the models' names unless it holds for all."""
    models = defaultdict(list)
    for report in reports:
        messages = [each.message for each in report.warnings]
        if report.comparison and (shared := report.comparison.items) < report.items.audited:
            messages.append(f"Its differences rest on the {count(shared, 'item')} that the first model scored too.")
        for message in messages:
            models[message].append(short_name(report.run.model or ""))
    return [
        message if len(names) == len(reports) else f"{listing(names)}: {message}" for message, names in models.items()
    ]
