"""The labels under a history's charts: which model each run judged, and when."""

from collections.abc import Sequence
from datetime import UTC
from pathlib import PurePath

from audit.model.records import RunSummary
from audit.render.formatting import short_name

_LETTER_WIDTH = 7  # in the drawing's units, on the wide side
_TIME_FORMATS = ("%d %b %Y", "%d %b %H:%M", "%d %b %H:%M:%S")


def model_of(run: RunSummary) -> str:
    """The model's name, or else that of its predictions' file."""
    return run.model or PurePath(run.predictions or "").stem or "unnamed"


def model_labels(runs: Sequence[RunSummary], positions: Sequence[float], width: float) -> list[tuple[float, str]]:
    """Each model's name under the last of its runs in a row, where there is room. The newest has the first claim."""
    labels = []
    taken_from = width + _LETTER_WIDTH
    letters = max(10, min(24, int((positions[1] - positions[0] if positions[1:] else width) / _LETTER_WIDTH) - 1))
    for at in reversed(range(len(runs))):
        if at + 1 < len(runs) and model_of(runs[at]) == model_of(runs[at + 1]):
            continue
        name = short_name(model_of(runs[at]), letters)
        half = len(name) * _LETTER_WIDTH / 2
        x = min(positions[at], width - half)
        if x + half + _LETTER_WIDTH <= taken_from and x >= half:
            labels.append((round(x, 1), name))
            taken_from = x - half
    return labels[::-1]


def time_labels(runs: Sequence[RunSummary]) -> list[str]:
    """When the first and the last run began, as coarsely as tells them apart. One time, if nothing does."""
    ends = [run.started.astimezone(UTC) for run in (runs[0], runs[-1])]
    for pattern in _TIME_FORMATS:
        first, last = (each.strftime(pattern) for each in ends)
        if first != last:
            return [first, last]
    return [ends[-1].strftime(_TIME_FORMATS[1])]
