"""A label's patterns in words."""

from typing import NamedTuple

from audit.common.wording import count, percent
from audit.model.patterns import MistakeKind, Pattern
from audit.model.report import LabelFigures
from audit.model.terms import Metric
from audit.render.formatting import short_name

ONLY_AN_ASSOCIATION = "What mistakes have in common is an association, and need not be their cause."
_METRICS: dict[MistakeKind, Metric] = {"false alarm": "precision", "miss": "recall"}
_PLURALS: dict[MistakeKind, str] = {"false alarm": "false alarms", "miss": "misses"}


class ToldPattern(NamedTuple):
    """A pattern as every view tells it."""

    pattern: Pattern
    sentence: str
    title: str  # by which the page filters its mistakes
    anchor: str


def tell_patterns(label: LabelFigures) -> list[ToldPattern]:
    """Those that bear on a minimum in doubt come first."""
    found = [(each, False) for each in label.patterns] + [(each, True) for each in label.new_patterns]
    found.sort(key=lambda pair: not _is_in_doubt(label, _METRICS[pair[0].mistake]))
    return [
        ToldPattern(
            pattern,
            _sentence(pattern, label, is_of_the_new),
            pattern_title(label.label, pattern.mistake, pattern.name),
            f"pattern-{label.rank}-{at}",
        )
        for at, (pattern, is_of_the_new) in enumerate(found)
    ]


def pattern_title(label: str, kind: MistakeKind, name: str) -> str:
    """Names the mistakes that have a pattern."""
    return f"{short_name(label)}: {_PLURALS[kind]} with {short_name(name, 200)}"


def _is_in_doubt(label: LabelFigures, metric: Metric) -> bool:
    return bool((getattr(label, metric).low or 0) < label.minimums.get(metric, 0))


def _sentence(pattern: Pattern, label: LabelFigures, is_of_the_new: bool) -> str:
    kind = pattern.mistake
    metric = _METRICS[kind]
    if is_of_the_new:
        subject = f"{pattern.new:,} of its {pattern.all_new:,} new {_PLURALS[kind]}"
    else:
        asides = [f"{percent(pattern.share)} by weight"] if label.estimated else []
        asides += [f"{pattern.new:,} new"] if pattern.new else []
        subject = f"{pattern.mistakes:,} of its {count(label.fn if kind == 'miss' else label.fp, kind, _PLURALS[kind])}"
        subject += f" ({', '.join(asides)})" if asides else ""
    reach = "" if pattern.tags is None else f", as do {pattern.tags:,} of its {count(label.tagged, 'tag')} in all"
    within, without = (percent(each, label.minimums.get(metric)) for each in (pattern.within, pattern.without))
    return f"{subject} have {pattern.name}{reach}; {metric} is {within} on such items, and {without} without them."
