"""The geometry of the history's charts: each label's precision and recall, run by run, against its minimums."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

from audit.common import limits
from audit.common.names import Aliases
from audit.model.records import LabelSummary, RateSummary, RunSummary
from audit.render.html.run_axis import change_between_models, model_key, model_labels, time_labels

MOST_RUNS = 100
_MOST_DOTS = 30  # in a longer series only the runs that fell short, and the last, get one
_MOST_CHOICES = 12
_LEFT, _RIGHT, _TOP, _BOTTOM = 38, 254, 20, 116  # within a drawing of 260 by 152


@dataclass(frozen=True)
class Dot:
    """One run on a chart."""

    x: float
    y: float
    run: RunSummary
    reading: RateSummary

    @property
    def falls_short(self) -> bool:
        return (self.reading.value or 0) < (self.reading.minimum or 0)


@dataclass(frozen=True)
class TrendChart:
    """One metric of one label over the runs, as SVG paths."""

    metric: str
    line: str
    minimum_line: str
    dots: list[Dot]
    ticks: list[tuple[float, int]]  # a height and its percentage
    latest: RateSummary | None


@dataclass(frozen=True)
class Trends:
    """All charts of a history page."""

    runs: list[RunSummary]  # oldest first
    marks: list[tuple[float, list[str]]]  # where the truth or the config changed
    charts: dict[str, list[TrendChart]]  # by label, worst first
    models: list[tuple[float, str]]  # the numbers under the dots
    key: list[tuple[int, str]]  # the name behind each
    times: list[str]  # at the ends of the axis
    change: str | None
    cutoffs: dict[str, list[tuple[int, float]]]  # by label: each new choice of `auto`, and the number of its model

    left = _LEFT
    right = _RIGHT
    top = _TOP
    bottom = _BOTTOM


def trends(history: Sequence[tuple[RunSummary, list[str]]]) -> Trends | None:
    """The charts of `history`, which holds each run, oldest first, with what changed just before it."""
    if not history:
        return None
    runs = [run for run, _ in history]
    step = (_RIGHT - _LEFT) / len(runs)
    marks = [(round(_LEFT + at * step, 1), changed) for at, (_, changed) in enumerate(history) if changed and at]
    aliases = Aliases(runs[-1].aliases)
    by_label = [{aliases[figures.label]: figures for figures in run.labels} for run in runs]
    charts = {
        label: [
            _chart(metric, runs, [getattr(labels.get(label), metric, None) for labels in by_label], step)
            for metric in ("precision", "recall")
        ]
        for label in list(by_label[-1])[: limits.DETAILED_LABELS]
    }
    models = model_labels(runs, [_LEFT + (at + 0.5) * step for at in range(len(runs))])
    key = list(enumerate(model_key(runs).values(), start=1))
    cutoffs = {label: _choices(runs, [labels.get(label) for labels in by_label]) for label in charts}
    return Trends(runs, marks, charts, models, key, time_labels(runs), change_between_models(runs), cutoffs)


def _choices(runs: list[RunSummary], figures: list[LabelSummary | None]) -> list[tuple[int, float]]:
    numbers = {model: number for number, model in enumerate(model_key(runs), start=1)}
    pairs = zip(runs, figures, strict=True)
    chosen = (
        (numbers[run.identity], each.chosen_cutoff) for run, each in pairs if each and each.chosen_cutoff is not None
    )
    return [choice for choice, _ in groupby(chosen)][-_MOST_CHOICES:]


def _chart(metric: str, runs: list[RunSummary], readings: list[RateSummary | None], step: float) -> TrendChart:
    values = [reading.value if reading else None for reading in readings]
    minimums = [reading.minimum if reading else None for reading in readings]
    lowest = min((share for share in (*values, *minimums) if share is not None), default=0)
    floor = max(0, 10 * math.floor(10 * lowest - 0.1))

    def x(position: float) -> float:
        return round(_LEFT + position * step, 1)

    def y(share: float) -> float:
        return round(_BOTTOM - (100 * share - floor) / (100 - floor) * (_BOTTOM - _TOP), 1)

    dots = [
        Dot(x(at + 0.5), y(reading.value), run, reading) if reading and reading.value is not None else None
        for at, (run, reading) in enumerate(zip(runs, readings, strict=True))
    ]
    # An undefined value is a gap in the line, never a zero.
    stretches = (filter(None, stretch) for drawn, stretch in groupby(dots, key=bool) if drawn)
    line = "".join("M" + "L".join(f"{dot.x} {dot.y}" for dot in stretch) for stretch in stretches)

    minimum_line = ""
    start = 0
    for minimum, stretch in groupby(minimums):
        end = start + len(list(stretch))
        if minimum is not None:
            minimum_line += f"M{x(start)} {y(minimum)}H{x(end)}"
        start = end

    shown = [dot for dot in dots if dot and (len(dots) <= _MOST_DOTS or dot.falls_short or dot is dots[-1])]
    ticks = [(y(percentage / 100), percentage) for percentage in (floor, (floor + 100) // 2, 100)]
    return TrendChart(metric, line, minimum_line, shown, ticks, readings[-1])
