"""A config's keys as the lines of a file, with comments, and as the flag `--set`."""

import shlex
import tomllib
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, NamedTuple

from pydantic import TypeAdapter, ValidationError

from audit.common.errors import AuditError
from audit.common.questions import Keys, toml_key, toml_value
from audit.common.wording import printable, quote
from audit.config.schema import ItemsSection, PredictionsSection, TableSection, TruthSection

_COMMENT_COLUMN = 32
_SECTIONS = ("", "predictions", "truth", "items", "decision", "minimums")  # in the order in which they are written
_TABLES: dict[str, type[TableSection]] = {
    "predictions": PredictionsSection,
    "truth": TruthSection,
    "items": ItemsSection,
}


class Setting(NamedTuple):
    """One line of the config that is being written. Its key is dotted, as in truth.blank."""

    key: str
    value: Any
    comment: str = ""


def as_flags(keys: Keys) -> str:
    """The flags that give these keys, quoted for a shell."""
    flags = []
    for key, value in keys.items():
        is_plain = isinstance(value, str) and value.isprintable() and parse_flag(f"{key}={value}").value == value
        flags += ["--set", f"{key}={value if is_plain else toml_value(value)}"]
    return shlex.join(flags)


def parse_flag(text: str) -> Setting:
    """Parses SECTION.KEY=VALUE. The value is read as in TOML, but text needs no quotes."""
    key, equals, written = text.partition("=")
    if not equals:
        raise AuditError(f"--set takes a key and its value, as in --set truth.tags=labels, not {quote(text)}.")
    with suppress(tomllib.TOMLDecodeError):
        value = tomllib.loads(f"value = {written}")["value"]
        if not written[:1].isdigit() or _takes(key, value):  # a column may be called 2024
            return Setting(key, value)
    return Setting(key, written)


def _takes(key: str, number: Any) -> bool:
    section, _, name = key.partition(".")
    if section not in _TABLES:
        return True
    with suppress(KeyError, ValidationError):
        annotation: Any = _TABLES[section].model_fields[name].annotation
        TypeAdapter(annotation).validate_python(number, strict=True)
        return True
    return False


def as_toml(settings: Iterable[Setting]) -> str:
    """The config's text. Of two settings of one key the later wins, but tables and `ignore` add up."""
    sections: dict[str, dict[str, Setting]] = {section: {} for section in _SECTIONS}
    for each in settings:
        section, _, key = each.key.partition(".") if "." in each.key else ("", "", each.key)
        if isinstance(each.value, Mapping):
            parts = [(section, f"{key}.{inner}") if section else (key, inner) for inner in each.value]
            for (section, key), value in zip(parts, each.value.values(), strict=True):
                sections.setdefault(section, {})[key] = each._replace(value=value)
        elif key == "ignore" and key in sections[section]:
            sections[section][key] = each._replace(value=sections[section][key].value + each.value)
        else:
            sections.setdefault(section, {})[key] = each
    lines = ["# Paths are relative to this file."]
    for section, own in sections.items():
        lines += ["", f"[{toml_key(section)}]"] if own and section else []
        for key, each in own.items():
            line = f"{'.'.join(map(toml_key, key.split('.', section != 'aliases')))} = {toml_value(each.value)}"
            lines.append(f"{line:{_COMMENT_COLUMN}}  # {printable(each.comment)}" if each.comment else line)
    return "\n".join(lines) + "\n"
