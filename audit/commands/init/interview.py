"""Settles what the files leave open: by what is evident, or else by asking, with the figures of each reading."""

from collections.abc import Callable, Sequence
from itertools import chain

from audit.commands.init.trial import Attempt, Trials
from audit.common.errors import AuditError
from audit.common.questions import Question
from audit.config.writing import Setting, as_flags

Ask = Callable[[str, Sequence[str]], int]  # is given a question and its choices, and returns the place of one


class UnansweredError(AuditError):
    """Its `problems` are the lines of every open question, with the figures and the flags of each choice."""


def settle(trials: Trials, given: list[Setting], ask: Ask | None) -> Attempt:
    """The attempt that leaves no question open. Without `ask`, the first reading of each leads on to the next."""
    first = given
    unasked = []
    while question := (attempt := trials.attempt(given)).question:
        place = 0
        if not question.is_evident:
            outcomes = [_outcome(trials, given + answer) for answer in _settings_of(question)]
            choices = [
                f"If {meaning}: {outcome}." for meaning, outcome in zip(question.readings, outcomes, strict=True)
            ]
            if ask:
                place = ask(question.cause, choices)
            else:
                flags = map(as_flags, question.readings.values())
                lines = ((f"  {choice}", f"    {own}") for choice, own in zip(choices, flags, strict=True))
                unasked += ["", question.cause, *chain(*lines)]
        given = given + _settings_of(question)[place]
    if unasked:
        garbling = (each for each in trials.attempt(first).problems if "] encoding" in each)  # which may explain all
        problems = dict.fromkeys([*attempt.problems, *garbling])
        raise UnansweredError(*unasked, *(line for problem in problems for line in ("", problem)))
    return attempt


def _settings_of(question: Question) -> list[list[Setting]]:
    return [
        [Setting(key, value, f"as {meaning}" * question.is_evident) for key, value in keys.items()]
        for meaning, keys in question.readings.items()
    ]


def _outcome(trials: Trials, given: list[Setting]) -> str:
    while question := (attempt := trials.attempt(given)).question:
        given = given + _settings_of(question)[0]
    return attempt.trial.figures if attempt.trial else "no figures yet"
