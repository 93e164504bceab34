"""Sharing a sample among curators."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from audit.common.errors import AuditError
from audit.common.names import curator_name, fold, safe_name
from audit.common.wording import quote

DEFAULT_OVERLAP = 0.15
ANYONE = ""  # the curator of a row that has no name
_PASSED_OVER = re.compile(r"(?i)readme|licen[cs]e|notice|changelog|citation|(make|docker)file")  # in a folder


@dataclass(frozen=True)
class Team:
    """What was said about those who share a sample. Where a folder is extended, its design has the rest."""

    curators: Sequence[str] = ()
    overlap: float | None = None
    suffix: str | None = None  # of new sheets


def parse_curators(listed: str) -> list[str]:
    """The names in the value of --curators."""
    names = [curator_name(name) for name in listed.split(",")]
    if twice := [name for name, times in Counter(map(fold, names)).items() if times > 1]:
        raise AuditError(f"--curators names {quote(twice[0])} twice. Give each a name of their own.")
    return names


def sheet_stem(curator: str) -> str:
    """The name of a curator's sheet, less its ending."""
    stem = safe_name(curator or "anyone")
    return f"curator {stem}" if _PASSED_OVER.fullmatch(stem) else stem


def deal(assigned: Sequence[str | None], curators: Sequence[str], overlap: float) -> list[str]:
    """Gives each item that has nobody yet to one curator or two, whose names are joined by a comma.

    The items are in random order. New ones are shared evenly, and those that go to two are spread over all the pairs.
    """
    new = [at for at, names in enumerate(assigned) if names is None]
    shared_already = sum("," in names for names in assigned if names)
    to_share = min(len(new), round(overlap * len(assigned)) - shared_already) if curators[1:] else 0
    dealt = [names or "" for names in assigned]
    load = Counter[str]()
    pairs = Counter[frozenset[str]]()
    for turn, at in enumerate(new):
        first = min(curators, key=load.__getitem__)
        own = [first]
        if (turn + 1) * to_share // len(new) > turn * to_share // len(new):
            others = (other for other in curators if other != first)
            own.append(min(others, key=lambda other: (pairs[frozenset((first, other))], load[other])))
            pairs[frozenset(own)] += 1
        load.update(own)
        dealt[at] = ",".join(own)
    return dealt


def deal_again(dealt: Sequence[str], curators: Sequence[str], overlap: float) -> list[str]:
    """Gives items that have one curator to a second, until the share `overlap` of them all has two."""
    again = list(dealt)
    load = Counter[str]()
    single = [at for at, names in enumerate(dealt) if "," not in names]
    lacking = round(overlap * len(dealt)) - (len(dealt) - len(single))
    open_to_others = [at for at in single if {*curators} - {dealt[at]}]
    for at in open_to_others[: max(0, lacking)]:
        second = min((name for name in curators if name != dealt[at]), key=load.__getitem__)
        load[second] += 1
        again[at] += f",{second}"
    return again
