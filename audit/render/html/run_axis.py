"""The labels under a history's charts: which model each run judged and when, and whether the last did better."""

import math
from collections import Counter
from collections.abc import Sequence
from datetime import UTC
from pathlib import PurePath

from audit.common.names import Aliases
from audit.common.wording import shorten
from audit.model.records import RunSummary

_LETTER_WIDTH = 7  # in the drawing's units, on the wide side
_A_POINT = 0.01
_TIME_FORMATS = ("%d %b %Y", "%d %b %H:%M", "%d %b %H:%M:%S")


def model_of(run: RunSummary) -> str:
    """The model's name, or else that of its predictions' file."""
    return run.model or PurePath(run.predictions or "").stem or "unnamed"


def model_key(runs: Sequence[RunSummary]) -> dict[tuple[str | None, ...], str]:
    """Each model's name, by its identity and in the order of its first run. A file's later models say so."""
    names: dict[tuple[str | None, ...], str] = {}
    times = Counter[str]()
    for run in runs:
        if run.identity not in names:
            name = model_of(run)
            times[name] += 1
            names[run.identity] = name if times[name] == 1 else f"{name}, other predictions"
    return names


def model_labels(runs: Sequence[RunSummary], positions: Sequence[float]) -> list[tuple[float, str]]:
    """Each model's number under the last of its runs in a row, where there is room. The newest has the first claim."""
    numbers = {identity: str(number) for number, identity in enumerate(model_key(runs), start=1)}
    labels = []
    taken_from = math.inf
    for at in reversed(range(len(runs))):
        number = numbers[runs[at].identity]
        half = len(number) * _LETTER_WIDTH / 2
        is_last_in_a_row = at + 1 == len(runs) or runs[at + 1].identity != runs[at].identity
        if is_last_in_a_row and positions[at] + half + 2 <= taken_from:
            labels.append((round(positions[at], 1), number))
            taken_from = positions[at] - half
    return labels[::-1]


def change_between_models(runs: Sequence[RunSummary]) -> str | None:
    """Whether the newest model did better than the one before it, in a sentence or two."""
    newest = runs[-1]
    before = next((run for run in reversed(runs) if run.identity != newest.identity), None)
    if before is None:
        return None
    aliases = Aliases(newest.aliases)
    earlier = {aliases[each.label]: each for each in before.labels}
    moves = [
        (new - old, each.label, metric)
        for each in newest.labels
        for metric in ("precision", "recall")
        if each.label in earlier
        if (new := getattr(each, metric).value) is not None
        if (old := getattr(earlier[each.label], metric).value) is not None
    ]
    rose = sum(change >= _A_POINT for change, _, _ in moves)
    fell = sum(change <= -_A_POINT for change, _, _ in moves)
    names = model_key(runs)
    new_name, old_name = (shorten(names[run.identity], 60) for run in (newest, before))
    if not (rose or fell):
        return f"{new_name} does about as well as {old_name} did: no figure moved by a point."
    verdict = "partly better and partly worse" if rose and fell else "better" if rose else "worse"
    change, label, metric = max(moves, key=lambda move: abs(move[0]))
    largest = f"{shorten(label)}'s {metric} moved most, by {100 * change:+.1f} points"
    truth = " Their truths differ." if before.truth != newest.truth else ""
    counts = f"{rose} of {len(moves)} figures rose by a point or more, and {fell} fell"
    return f"{new_name} does {verdict} than {old_name} did: {counts}. {largest}.{truth}"


def time_labels(runs: Sequence[RunSummary]) -> list[str]:
    """When the first and the last run began, as coarsely as tells them apart. One time, if nothing does."""
    ends = [run.started.astimezone(UTC) for run in (runs[0], runs[-1])]
    for pattern in _TIME_FORMATS:
        first, last = (each.strftime(pattern) for each in ends)
        if first != last:
            return [first, last]
    return [ends[-1].strftime(_TIME_FORMATS[1])]
