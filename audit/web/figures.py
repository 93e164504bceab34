"""The figures on an audit's page: the newest run's scorecard, and what has moved since the run before."""

from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from audit.common import limits
from audit.config.digest import digest_config
from audit.model.report import LabelFigures, Report, Run, digests_of
from audit.render.html.check_index import CheckIndex
from audit.render.html.scorecard import Scorecard, scorecard

_MOST_MOVED = 20
_MOST_ADVICE = 3


class Moved(NamedTuple):
    """One label in two runs."""

    before: LabelFigures
    after: LabelFigures


class RunFigures(NamedTuple):
    """The first three are what the report's section on the scorecard asks of its page."""

    scorecard: Scorecard
    labels: list[LabelFigures]
    weighted: bool
    moved: list[Moved]  # those whose status has changed come first
    unshown: int
    causes: list[str]  # what differs between the two runs' inputs
    advice: dict[str, str]  # by label, but once for all that a guard holds back, and then the total
    explained: dict[str, LabelFigures]  # those of them that have patterns


def figures_of_runs(newest: Report, earlier: Report | None = None) -> RunFigures:
    """The figures of the newest run, against those of an earlier one."""
    labels = sorted(newest.labels, key=lambda label: label.rank)
    before = {label.label: label for label in (earlier.labels if earlier else ())}
    pairs = (Moved(before[label.label], label) for label in labels if label.label in before)
    moved = [pair for pair in pairs if _standing(pair.before) != _standing(pair.after)]
    moved.sort(key=lambda pair: pair.before.status == pair.after.status)
    shown = labels[: limits.DETAILED_LABELS]
    card = scorecard(newest, shown, CheckIndex(newest.checks), anchors={})
    is_weighted = newest.items.represented is not None
    advised = ((each.label, each.advice) for each in shown if each.advice and not each.waived)
    advice = {
        "First" if each.is_about_the_truth else label: each.message_in_app or each.message for label, each in advised
    }
    first = dict(islice(advice.items(), _MOST_ADVICE))
    if newest.advice:
        first["More reviews"] = newest.advice.message
    causes = list(_causes(earlier.run, newest.run)) if earlier else []
    explained = {each.label: each for each in shown if each.label in first and each.has_patterns}
    return RunFigures(card, shown, is_weighted, moved[:_MOST_MOVED], len(moved[_MOST_MOVED:]), causes, first, explained)


def _causes(before: Run, after: Run) -> Iterator[str]:
    def differ(*roles: str) -> bool:
        return digests_of(before.inputs, *roles) != digests_of(after.inputs, *roles)

    if differ("predictions"):
        yield "other predictions"
    if digest_config(before.config) != digest_config(after.config):
        yield "a changed config"
    if differ("truth", "corrections", "ledger"):
        yield "new answers"


def _standing(label: LabelFigures) -> tuple[object, ...]:
    return label.status, label.precision.value, label.recall.value
