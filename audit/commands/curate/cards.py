"""A card puts one item before a curator. A task is a pile of them, and the files that keep their answers."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from audit.common.errors import AuditError
from audit.common.hashing import digest_json

LONGEST_NOTE = 2_000
_UNSAVABLE = re.compile(r"[\x00-\x08\x0b-\x1f\ufffe\uffff]")  # in a workbook, or in a CSV that is read again


class CardKey(NamedTuple):
    """What a card asks about: all of an item's labels, or one."""

    item: str
    label: str = ""


class Card(NamedTuple):
    """One of a curator's cards."""

    key: CardKey
    is_answered: bool


@dataclass(frozen=True)
class Answer:
    """What a curator has on a card. Labels may be ticked although no answer is given yet."""

    is_given: bool = False
    labels: frozenset[str] = frozenset()  # those that apply
    note: str = ""

    @classmethod
    def typed(cls, labels: Sequence[str], note: str) -> "Answer":
        """An answer from a form, with its note as a sheet would give it back."""
        if len(note := _UNSAVABLE.sub("", note).strip()) > LONGEST_NOTE:
            raise AuditError(f"The note has more than {LONGEST_NOTE:,} characters. Shorten it.")
        return cls(True, frozenset(labels), note)

    @property
    def digest(self) -> str:
        """By which a page says what it showed."""
        return digest_json([self.is_given, sorted(self.labels), self.note])[:16]


class StaleCardError(AuditError):
    """The answer on file is no longer the one that the page showed."""

    def __init__(self, file: str, present: Answer) -> None:
        super().__init__(f"This answer was changed in {file} after the page showed it. Save again to replace that.")
        self.present = present


class Task(Protocol):
    """One kind of work in one audit, as the files have it now."""

    def cards(self, curator: str) -> list[Card]:
        """Those that the curator has answered or may answer, in the order in which they are asked."""

    def labels(self, key: CardKey) -> list[str]:
        """The labels that a card asks about."""

    def answer(self, curator: str, key: CardKey) -> Answer:
        """The curator's own answer."""

    def save(self, curator: str, key: CardKey, answer: Answer, seen: str) -> Answer:
        """Saves an answer, and returns the one before it. Raises unless that has the digest `seen`."""


def check_unchanged(present: Answer, answer: Answer, seen: str, file: str) -> None:
    """Raises if saving would replace an answer that the curator has not seen. To save one twice does no harm."""
    if present.digest != seen and present != answer:
        raise StaleCardError(file, present)


def no_such_card(key: CardKey) -> AuditError:
    """The error for a card that is gone, or never was."""
    return AuditError(f"The item {key.item[:80]} is not among these any more. Go back to the audit.")
