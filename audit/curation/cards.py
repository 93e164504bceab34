"""A card puts one item before a curator. A task is one kind of cards, and a pile is one curator's share of those."""

from abc import ABC, abstractmethod
from collections.abc import Container, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime

import numpy as np

from audit.answers.ledger import Answer, Purpose, Said
from audit.answers.votes import Pair, voter_of
from audit.common.arrays import Ints
from audit.common.errors import AuditError
from audit.common.hashing import digest_json

LONGEST_NOTE = 2_000
HIDDEN, OPEN, ANSWERED = range(3)  # what a card is to one curator


@dataclass(frozen=True)
class Reply:
    """What a curator has on a card. Labels may be ticked although no answer is given yet."""

    is_given: bool = False
    labels: frozenset[str] = frozenset()  # those that apply
    note: str = ""

    @property
    def digest(self) -> str:
        """By which a page says what it showed."""
        return digest_json([self.is_given, sorted(self.labels), self.note])[:16]

    def said_of(self, label: str) -> Said:
        """What it says about one of the card's labels."""
        if not self.is_given:
            return "withdrawn"
        return "yes" if label in self.labels else "no"


def as_note(typed: str) -> str:
    """A note from a form. Raises if it is too long."""
    note = typed.replace("\r\n", "\n").strip()
    if len(note) > LONGEST_NOTE:
        raise AuditError(f"The note has more than {LONGEST_NOTE:,} characters. Shorten it.")
    return note


class StaleCardError(AuditError):
    """The curator's answer is no longer the one that the page showed."""

    def __init__(self, present: Reply) -> None:
        super().__init__("This answer was changed in a file or another tab meanwhile. Save again to replace that.")
        self.present = present


def no_such_card(key: Pair) -> AuditError:
    """The error for a card that is gone, or never was."""
    return AuditError(f"The item {key.item[:80]} is not among these any more. Go back to the audit.")


@dataclass
class Pile:
    """One curator's cards in the order in which they are asked. Nothing here takes a Python step for each card."""

    keys: list[Pair]
    places: dict[Pair, int]
    states: Ints

    @property
    def answered(self) -> int:
        return int(np.count_nonzero(self.states == ANSWERED))

    @property
    def waiting(self) -> int:
        return int(np.count_nonzero(self.states == OPEN))

    def state_of(self, key: Pair) -> int:
        return int(self.states[self.places[key]]) if key in self.places else HIDDEN

    def answered_keys(self) -> list[Pair]:
        return [self.keys[place] for place in np.flatnonzero(self.states == ANSWERED)]

    def next_open(self, after: Pair, taken: Container[Pair | None]) -> Pair | None:
        """The first open card after that one, going round. Those that others have `taken` come last."""
        places = np.flatnonzero(self.states == OPEN)
        places = np.roll(places, -int(np.searchsorted(places, self.places.get(after, -1), "right")))
        free = (self.keys[place] for place in places if self.keys[place] not in taken)
        return next(free, self.keys[places[0]] if len(places) else None)

    def answered_before(self, key: Pair | None) -> Pair | None:
        """The nearest answered card before that one, or else the last of all."""
        places = np.flatnonzero(self.states == ANSWERED)
        if not len(places):
            return None
        before = np.searchsorted(places, self.places[key]) if key else 0
        return self.keys[int(places[before - 1])]

    def following(self, key: Pair) -> Pair | None:
        """The next card, whether it is answered or not."""
        start = self.places[key] + 1
        later = np.flatnonzero(self.states[start:] != HIDDEN)
        return self.keys[start + int(later[0])] if len(later) else None


class Task(ABC):
    """One kind of work in one audit, as people's files had it, and as the ledger has changed it since."""

    purpose: Purpose

    def __init__(self) -> None:
        self._piles: dict[str, Pile] = {}
        self._answers_seen = 0

    @abstractmethod
    def labels(self, key: Pair) -> list[str]:
        """The labels that a card asks about. Raises if there is no such card."""

    @abstractmethod
    def reply(self, curator: str, key: Pair) -> Reply:
        """The curator's own answer."""

    @abstractmethod
    def on_file(self, curator: str, key: Pair, label: str) -> Said | None:
        """What the curator's own files say."""

    @abstractmethod
    def _deal(self, voter: str) -> Pile:
        """A curator's pile as it is now."""

    @abstractmethod
    def _state(self, voter: str, key: Pair) -> int:
        """What a card is to a curator."""

    @abstractmethod
    def _record(self, answer: Answer) -> list[Pair]:
        """Takes in an answer, and returns the cards that it bears on."""

    def pile(self, curator: str) -> Pile:
        """The curator's cards."""
        voter = voter_of(curator)
        if voter not in self._piles:
            self._piles[voter] = self._deal(voter)
        return self._piles[voter]

    def catch_up(self, answers: Sequence[Answer]) -> None:
        """Takes in those of the ledger's answers that it has not seen."""
        new = answers[self._answers_seen :]
        self._answers_seen = len(answers)
        keys = [key for answer in new if answer.purpose == self.purpose for key in self._record(answer)]
        for voter, pile in list(self._piles.items()):
            for key in keys:
                state = self._state(voter, key)
                if key in pile.places:
                    pile.states[pile.places[key]] = state
                elif state != HIDDEN:
                    self._piles.pop(voter, None)  # to be dealt again, with that card

    def as_answer(self, curator: str, key: Pair, reply: Reply) -> Answer:
        """A reply as the ledger keeps it."""
        labels = self.labels(key)
        if not reply.labels.issubset(labels):
            raise AuditError("The labels have changed since this page was shown. Reload it.")
        on_file = {label: self.on_file(curator, key, label) for label in labels}
        return Answer(
            purpose=self.purpose,
            item=key.item,
            curator=curator,
            at=datetime.now(UTC),
            applies={label: reply.said_of(label) for label in labels},
            on_file={label: said for label, said in on_file.items() if said},
            note=reply.note,
        )
