"""How numbers and users' text are put into sentences."""

import difflib
import math
import re
from collections.abc import Iterable, Sequence
from datetime import date

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def printable(text: str) -> str:
    """The text with its control characters escaped, so that it cannot steer a terminal or forge a log entry."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def shorten(text: str, length: int = 80) -> str:
    """The text, cut to `length` characters with an ellipsis."""
    return text if len(text) <= length else text[: length - 1] + "…"


def quote(text: object) -> str:
    """The text, shortened and in double quotes."""
    return f'"{shorten(str(text))}"'


def count(number: float, noun: str, plural: str | None = None) -> str:
    """A number with its noun, as in "1 row" and "1,200 rows"."""
    return f"{number:,.0f} {noun if round(number) == 1 else plural or noun + 's'}"


def round_up(number: float) -> int:
    """A forecast, rounded up to two digits."""
    step = 10 ** max(0, len(str(math.ceil(number))) - 2)
    return int(math.ceil(number / step) * step)


def listing(words: Sequence[str], most: int = 5, last: str = "and") -> str:
    """Joins words as "a, b and c", or as "a, b and 7 more"."""
    shown = list(words) if len(words) <= most else [*words[:most], f"{len(words) - most:,} more"]
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)


def quoted(names: Iterable[object], most: int = 5) -> str:
    """A `listing` of the names, each in quotes."""
    return listing([quote(name) for name in names], most)


def suggestion(wrong: str, choices: Iterable[str]) -> str:
    """A sentence that names the nearest choice, or else some of the choices."""
    by_folded = {choice.casefold(): choice for choice in choices if choice}
    folded = wrong.casefold()
    nearest = difflib.get_close_matches(folded, by_folded, n=1)
    nearest = nearest or [choice for choice in by_folded if folded in re.split(r"[\W_]+", choice)]
    if nearest:
        return f"Did you mean {quote(by_folded[nearest[0]])}?"
    return f"The choices are {quoted(by_folded.values(), 12)}." if by_folded else "There is nothing to choose from."


def percent(value: float | None, beside: float | None = None) -> str:
    """A share, with enough digits that it never rounds across the minimum `beside` it, nor to 0% or 100%."""
    if value is None:
        return "n/a"
    for digits in range(1, 16):
        text = f"{value * 100:.{digits}f}"
        shown = float(f"{text}e-2")
        same_side = beside is None or (shown >= beside) == (value >= beside)
        if same_side and (shown == value or shown not in (0, 1)):
            break
    return text + "%"


def share(value: float) -> str:
    """A share that a person chose, as they wrote it: 0.9 is 90%."""
    return f"{value * 100:.12g}%"


def number(value: float | None) -> str:
    """A cost or a price: whole from 1,000 up, and otherwise to four digits."""
    if value is None:
        return "n/a"
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}"


def day(when: date) -> str:
    """A date, as in "31 Jan 2027"."""
    return f"{when.day} {when:%b %Y}"


def verdict_name(verdict: str, is_waived: bool) -> str:
    """A verdict, marked if it is a pass that rests on a waiver."""
    return "waived pass" if verdict == "pass" and is_waived else verdict


def lower_first(sentence: str) -> str:
    """A sentence that begins with a metric's name, to go on from other words."""
    return sentence if sentence.startswith("F1") else sentence[0].lower() + sentence[1:]


def metric_name(metric: str) -> str:
    """The metric's name within a sentence."""
    return "F1" if metric == "f1" else metric
