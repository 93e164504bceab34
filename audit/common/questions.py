"""A problem that a key of the config settles, with the ways in which it could. `init` asks these of the user."""

import json
import re
from collections.abc import Mapping
from typing import Any, Self

from audit.common.wording import shorten

Keys = Mapping[str, Any]  # values by their dotted keys, such as "truth.blank"


class Question(str):
    """The problem's message: its cause, and then the keys to set for each of the `readings`, which follow "if".

    The first reading `is_evident` where the files leave no doubt, and it drops nothing.
    """

    cause: str
    readings: Mapping[str, Keys]
    is_evident: bool

    def __new__(cls, cause: str, readings: Mapping[str, Keys] | None = None, *, is_evident: bool = False) -> Self:
        ways = [f"{_in_words(keys)} if {meaning}" for meaning, keys in (readings or {}).items()]
        question = super().__new__(cls, f"{cause} Set {'; or '.join(ways)}." if ways else cause)
        question.cause = cause
        question.readings = readings or {}
        question.is_evident = is_evident
        return question


def _in_words(keys: Keys) -> str:
    places = (re.sub(r"^(\w+)\.", r"[\1] ", key) for key in keys)
    values = (shorten(toml_value(value), 400) for value in keys.values())
    return " and ".join(f"{place} = {value}" for place, value in zip(places, values, strict=True))


def toml_key(key: str) -> str:
    """A key as TOML spells it."""
    return key if re.fullmatch(r"[A-Za-z0-9_-]+", key) else toml_value(key)


def toml_value(value: Any) -> str:
    """A value as TOML spells it on one line."""
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{toml_key(key)} = {toml_value(each)}" for key, each in value.items()) + " }"
    # JSON's strings, numbers and lists are TOML's too, but for one control character.
    return json.dumps(value, ensure_ascii=False, default=str).replace("\x7f", "\\u007f")
