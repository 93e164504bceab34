"""Names in lists that stand for other labels, which shows only once every input has been read."""

import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace

from audit.common.errors import Problems
from audit.common.names import Names, fold
from audit.common.questions import Question
from audit.common.wording import quoted
from audit.inputs.labels import ParsedInput
from audit.model.terms import Role

_WORD = re.compile(r"[^;|,#\s]+")
_PUNCTUATION = re.compile(r"[;|,#\n]")
_MOST_WORDS = 12  # in one label


def with_respellings(sides: Mapping[Role, ParsedInput], problems: Problems) -> dict[Role, ParsedInput]:
    """Splits typed names into the known labels that they hold, and names numbers by a file's metadata."""
    sides = {role: _with_class_names(side, sides) for role, side in sides.items()}
    declared = [*sides["predictions"].input.options.whole_names]
    declared += (name for side in sides.values() for name in side.names if not _is_open(side, name))
    alone = [name for side in sides.values() for name in side.names if not _PUNCTUATION.search(name)]
    if any(side.cell_stats.typed_names for side in sides.values()):
        known = Names(declared)
        seen = Names([*declared, *alone])
        sides = {role: _with_splits(side, known, seen, problems) for role, side in sides.items()}
    if "truth" in sides:
        problems += _numbers_beside_words(sides["predictions"], sides["truth"])
        problems += _numbers_beside_words(sides["truth"], sides["predictions"])
    return sides


def slice_spellings(sides: Iterable[ParsedInput]) -> dict[str, dict[str, str]]:
    """By attribute: each slice value that is another spelling of a commoner one, with that one."""
    times = sum((side.cell_stats.slice_values for side in sides), Counter[tuple[str, str]]())
    commonest: dict[tuple[str, str], str] = {}
    spellings: dict[str, dict[str, str]] = {}
    for attribute, value in sorted(times, key=lambda key: (-times[key], key)):
        if (usual := commonest.setdefault((attribute, fold(value)), value)) != value:
            spellings.setdefault(attribute, {})[value] = usual
    return spellings


def _is_open(side: ParsedInput, name: str) -> bool:
    """Whether a name may still be split. A program that writes one separator does not write a second."""
    options = side.input.options
    is_settled = options.source.separator or (options.separator and side.input.role != "truth")
    return name in side.cell_stats.typed_names and not is_settled


def _with_splits(side: ParsedInput, declared: Names, seen: Names, problems: Problems) -> ParsedInput:
    options = side.input.options
    respelled = dict(side.respelled)
    doubtful = []
    for name in (name for name in side.names if _is_open(side, name) and name not in declared):
        parts = _parts(name, declared)
        if not parts and _PUNCTUATION.search(name):
            parts = [part.strip() for part in _PUNCTUATION.split(name) if part.strip()]
            parts = parts if all(part in seen for part in parts) else None
        if parts:
            respelled[name] = [options.aliases[part] for part in parts]
        elif not options.separator and _parts(name, seen):
            doubtful.append(name)
    if doubtful:
        key = f"{options.section}.separator"
        readings = {"spaces part the labels": {key: " "}, "they do not": {key: ";"}}
        problems.append(
            Question(f"In {side.input.name}, {quoted(doubtful, 3)} could be one label or several.", readings)
        )
    return replace(side, respelled=respelled)


def _parts(name: str, known: Names) -> list[str] | None:
    """The known labels that a name consists of, the longest first wherever there is a choice."""
    words = list(_WORD.finditer(name))
    parts = []
    first = 0
    while first < len(words):
        for last in reversed(range(first, min(len(words), first + _MOST_WORDS))):
            part = name[words[first].start() : words[last].end()]
            if part != name.strip() and part in known:
                break
        else:
            return None
        parts.append(part)
        first = last + 1
    return parts


def _with_class_names(side: ParsedInput, sides: Mapping[Role, ParsedInput]) -> ParsedInput:
    """The numbers stay as they are if everything else knows the labels by number too."""
    chunk = side.input.chunks[0]
    options = side.input.options
    if side.is_dense or options.source.names or not _are_numbers(side.names):
        return side
    column = chunk.table.header[chunk.columns.named[side.input.layout.column_keys[0]]]
    names = [options.aliases[name] for name in chunk.table.class_names.get(column, ())]
    elsewhere = Names([*options.whole_names, *(name for other in sides.values() for name in other.names)])
    is_wanted = any(name in elsewhere for name in names) or all(
        _has_class_names(other) for other in sides.values() if other.names
    )
    return replace(side, respelled={str(at): [name] for at, name in enumerate(names)}) if is_wanted else side


def _has_class_names(side: ParsedInput) -> bool:
    return bool(side.input.chunks[0].table.class_names)


def _are_numbers(names: Sequence[str]) -> bool:
    return bool(names) and all(name.strip().removeprefix("-").isdecimal() for name in names)


def _numbers_beside_words(side: ParsedInput, other: ParsedInput) -> list[str]:
    known = Names([*other.names, *(side.input.options.source.names or ())])
    strays = [name for name in side.names if _are_numbers([name]) and name not in known]
    is_numbered = side.input.options.source.names or (_has_class_names(side) and side.respelled)
    has_only_words = other.names and not any(_are_numbers([name]) for name in other.names)
    if side.is_dense or not strays or not (is_numbered or (_are_numbers(side.names) and has_only_words)):
        return []
    return [
        f"{side.input.name} names labels by numbers, such as {quoted(strays, 3)}, that stand for no name. "
        f"List every label in [{side.input.options.section}] names, beginning with the one for 0."
    ]
