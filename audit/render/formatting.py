"""Names and numbers as the views print them. Everything that users wrote is bounded here."""

import json
import re
from collections.abc import Mapping
from datetime import UTC, datetime

from markupsafe import Markup, escape
from pydantic_core import to_json

from audit.common.wording import day, printable, shorten
from audit.model.terms import Obstacle

_CODE = re.compile(r"`([a-z_ .-]+|label-audit [^`]+)`")
OBSTACLES: dict[Obstacle | None, str] = {  # how a label would end at a cut-off
    None: "passes",
    "minimum": "misses a minimum",
    "slice": "falls short in a slice",
    "baseline": "worse than the baseline",
    "evidence": "too few reviews to be sure",
    "tuning": "tuned on these very items",
    "truth": "a warning must be cleared first",
    "corrections": "passes only with the corrections",
}


def short_name(text: str, length: int = 120) -> str:
    """A printable name, cut in the middle, because the long names of a taxonomy differ at their ends."""
    text = printable(text if len(text) <= 2 * length else text[:length] + text[-length:])
    return text if len(text) <= length else f"{text[: length // 2]}…{text[1 - length // 2 :]}"


def sentence(text: str, length: int = 1000) -> str:
    """A printable text, cut at its end."""
    return shorten(printable(text[: length + 1]), length)


def with_breaks(text: str, length: int = 2000) -> Markup:
    """A printable text that a person wrote, with its line breaks."""
    return Markup("<br>").join(map(printable, shorten(text.strip(), length).splitlines()))


def prose(message: str, length: int = 1000) -> Markup:
    """A message written for the terminal, with its `commands and keys` set as code."""
    return Markup(_CODE.sub(r"<code>\1</code>", str(escape(sentence(message, length)))))


def split_commands(message: str) -> tuple[str, str]:
    """A message's sentences without a command, and those with one."""
    sentences = re.findall(r"(?:`[^`]*`|.)+?(?:\.(?= [A-Z'\"`])|$)", sentence(message))
    plain = "".join(each for each in sentences if "`label-audit " not in each)
    return plain.strip(), "".join(each for each in sentences if "`label-audit " in each).strip()


def whole(number: float | None) -> str:
    """A whole number with thousands separators, or n/a."""
    return "n/a" if number is None else f"{number:,.0f}"


def format_score(value: float, below: float | None = None) -> str:
    """A score, with enough digits that it never rounds to a whole number, nor up to a cut-off it is `below`."""
    for digits in range(3, 18):
        shown = float(f"{value:.{digits}g}")
        crosses = below is not None and value < below <= shown
        if shown == value or not (crosses or shown.is_integer()):
            break
    return repr(shown).removesuffix(".0")


def format_cutoff(value: float | None) -> str:
    """A cut-off, marked where it is rounded, since the rounded number may give other counts."""
    if value is None:
        return "n/a"
    return f"{value:g}" if float(f"{value:g}") == value else f"≈{format_score(value)}"


def points(change: float) -> str:
    """A difference between two shares, in percentage points."""
    return f"{change * 100:+.1f}".replace("-", "\N{MINUS SIGN}") if change else "0.0"


def moment(when: datetime) -> str:
    """A date and time in UTC, to the minute."""
    when = when.astimezone(UTC)
    return f"{day(when)}, {when:%H:%M} UTC"


def config_lines(config: Mapping[str, object]) -> list[tuple[str, str]]:
    """Each part of a config on one line, without the keys that are not set."""

    def line(value: object) -> str:
        if not isinstance(value, dict):
            return json.dumps(value, ensure_ascii=False)
        parts = ((key, line(inner), isinstance(inner, dict)) for key, inner in value.items() if inner not in (None, []))
        return ", ".join(f"{key} = {{ {text} }}" if table else f"{key} = {text}" for key, text, table in parts if text)

    return [(key, text) for key, value in config.items() if value is not None and (text := line(value))]


def script_data(value: object) -> Markup:
    """JSON that cannot end the script element around it."""
    return Markup(to_json(value).decode().replace("<", r"\u003c"))
