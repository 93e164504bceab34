"""Matching the names of labels and columns the way people expect, and making names safe for folders."""

import hashlib
import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Mapping
from functools import lru_cache

from audit.common.errors import AuditError
from audit.common.wording import printable, quote

_LONGEST_CURATOR = 60
_PLAIN_NAME = re.compile(r"\w([\w .+-]*\w)?")
_RESERVED_NAME = re.compile(r"(?i)index\.html|readme\.md|(con|prn|aux|nul|com\d|lpt\d)(\..*)?")


def tidy(name: str) -> str:
    """The name in composed Unicode form, without outer spaces."""
    return unicodedata.normalize("NFC", name).strip()


@lru_cache(maxsize=2**18)
def fold(name: str) -> str:
    """The tidy name in lower case, by which names are compared."""
    return tidy(name).casefold()


def label_in(column: str, pattern: str) -> str | None:
    """The label that a column's name holds under a pattern such as "prob_{label}", or None."""
    if pattern == "{label}":
        return column
    found = _as_regex(pattern).fullmatch(tidy(column))
    return found[1] if found else None


@lru_cache
def _as_regex(pattern: str) -> re.Pattern[str]:
    before, after = (re.escape(part) for part in tidy(pattern).split("{label}"))
    return re.compile(f"(?is){before}(.+){after}")


class Names:
    """Finds a name whatever its case, outer spaces and Unicode form, unless those tell two names apart."""

    def __init__(self, names: Iterable[str] = ()) -> None:
        self.names = list(names)
        self._by_folded: dict[str, list[int]] = defaultdict(list)
        for at, folded in enumerate(map(fold, self.names)):
            self._by_folded[folded].append(at)

    def add(self, name: str) -> int:
        """Appends a name, and returns its position."""
        self._by_folded[fold(name)].append(len(self.names))
        self.names.append(name)
        return len(self.names) - 1

    def matches(self, name: str) -> list[int]:
        """The positions of the names that fit best. More than one means that `name` is ambiguous."""
        alike = self._by_folded.get(fold(name), [])
        if len(alike) < 2:
            return alike
        same = [at for at in alike if tidy(self.names[at]) == tidy(name)]
        return [at for at in same if self.names[at] == name] or same or alike

    def find(self, name: str) -> int | None:
        """The position of the one name that fits, or None if none does or several do."""
        found = self.matches(name)
        return found[0] if len(found) == 1 else None

    def count_alike(self, name: str) -> int:
        """How many names differ from this one at most in case, outer spaces and Unicode form."""
        return len(self._by_folded.get(fold(name), ()))

    def pair_with(self, others: "Names") -> dict[str, str]:
        """Each of the other names with the one here that it means. No two of them mean the same."""
        pairs = ((at, other, self.find(other)) for at, other in enumerate(others.names))
        return {
            other: self.names[own] for at, other, own in pairs if own is not None and others.find(self.names[own]) == at
        }

    def __contains__(self, name: str) -> bool:
        return fold(name) in self._by_folded


def safe_name(name: str) -> str:
    """`name` itself where every system allows it. Otherwise its plain part, and a hash that keeps it distinct."""
    raw = name.encode(errors="backslashreplace")
    is_plain = _PLAIN_NAME.fullmatch(name) and unicodedata.is_normalized("NFC", name) and len(raw) <= 120
    if is_plain and not _RESERVED_NAME.fullmatch(name):
        return name
    words = "-".join(re.findall(r"\w+", name))[:40] or "audit"
    return f"{words}~{hashlib.sha256(raw).hexdigest()[:10]}"


def curator_name(typed: str) -> str:
    """A name as sheets hold it. Raises for one that they could not give back as it is."""
    name = " ".join(tidy(typed).split())
    if not (0 < len(name) <= _LONGEST_CURATOR and name.isprintable() and name[0].isalnum() and "," not in name):
        raise AuditError(
            f"{quote(printable(typed))} will not do as a curator's name. It must begin with a letter or a digit, "
            f"have no comma, and have at most {_LONGEST_CURATOR} characters."
        )
    return name


class Aliases:
    """Looks up a label by any of its other names. A name that is no alias stands for itself."""

    def __init__(self, others_by_label: Mapping[str, Iterable[str]]) -> None:
        self._labels = {fold(other): label for label, others in others_by_label.items() for other in others}

    def __getitem__(self, name: str) -> str:
        return self._labels.get(fold(name), name)

    def __bool__(self) -> bool:
        return bool(self._labels)
