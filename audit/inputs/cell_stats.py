"""What kinds of cell an input holds. Those of its chunks add up, so its meaning can be settled after one read."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import IntEnum, auto

import numpy as np
import polars as pl

from audit.common.arrays import Mask
from audit.common.questions import Question
from audit.common.wording import count, listing, quote, quoted, shorten

EXAMPLES = 3
ROWS_FOR_EXAMPLES = 50
FAILED_CALLS = {"the model failed there, and gives no tag": {"truth.unscored": "missed"}}


def distinct_examples(cells: pl.Series) -> tuple[str, ...]:
    """The first few cells that differ, as text."""
    return tuple(dict.fromkeys(shorten(str(cell)) for cell in cells.to_list()))[:EXAMPLES]


class CellKind(IntEnum):
    """What a cell of scores or answers was found to hold."""

    YES = auto()
    NO = auto()
    BLANK = auto()
    UNKNOWN = auto()
    NUMBER = auto()  # finite, and not a truth value
    INFINITE = auto()
    TEXT = auto()
    # Each of these also counts as one of the above.
    WORD = auto()  # a yes or no that is not written as a number
    OUTSIDE = auto()  # a number outside 0 to 1
    NEGATIVE = auto()
    FRACTION = auto()  # among the first cells only
    DOUBLE = auto()  # of double precision


@dataclass(frozen=True)
class Occurrences:
    """How often something occurs, with a few examples."""

    count: int = 0
    file: str = ""
    ids: tuple[str, ...] = ()
    values: tuple[str, ...] = ()
    by: str = "id"

    @classmethod
    def among(cls, mask: Mask, ids: pl.Series, file: str = "", values: pl.Series | None = None) -> "Occurrences":
        """The rows of a mask, with the first few of their ids and values."""
        rows = np.flatnonzero(mask)
        if not len(rows):
            return cls()
        first = rows[:EXAMPLES].tolist()
        examples = () if values is None else distinct_examples(values.gather(rows[:ROWS_FOR_EXAMPLES]))
        return cls(len(rows), file, tuple(dict.fromkeys(ids[row] for row in first)), examples)

    @classmethod
    def of(cls, ids: pl.Series) -> "Occurrences":
        """These ids, with the lowest few as examples, whatever their order."""
        return cls(len(ids), ids=tuple(ids.bottom_k(EXAMPLES).sort())) if len(ids) else cls()

    def __add__(self, other: "Occurrences") -> "Occurrences":
        if not self or not other:
            return self or other
        ids = tuple(sorted({*self.ids, *other.ids}))[:EXAMPLES]
        values = tuple(dict.fromkeys(self.values + other.values))[:EXAMPLES]
        return Occurrences(self.count + other.count, self.file or other.file, ids, values, self.by)

    def __bool__(self) -> bool:
        return self.count > 0

    @property
    def examples(self) -> str:
        """The example values and ids, for a message."""
        ids = [shorten(each) for each in self.ids]
        some = ", ".join([*ids, "…"]) if self.count > len(ids) else listing(ids)
        where = f"{self.by}{'' if self.count == 1 else 's'} {some}"
        return f"{quoted(self.values)}; {where}" if self.values else where


@dataclass(frozen=True)
class CellFault:
    """Something wrong with a column's cells, in the words of its message."""

    column: str
    noun: str
    detail: str
    fix: str
    may_be_failed_call: bool = False


@dataclass
class CellStats:
    """The kinds of cell, names and faults found. `cells` is keyed by a label's name, or None for all pairs."""

    cells: dict[tuple[str | None, CellKind], Occurrences] = field(default_factory=dict)
    names: Counter[str] = field(default_factory=Counter)
    unsure_names: set[str] = field(default_factory=set)  # those in a truth's lists that [truth] unknown has
    written_as: set[tuple[str, str]] = field(default_factory=set)  # each name, with the folded ones that stand for it
    typed_names: set[str] = field(default_factory=set)  # those from plain text, which may yet hold several labels
    unfit_names: list[str] = field(default_factory=list)  # some that do not fit the pattern of `columns`
    slice_values: Counter[tuple[str, str]] = field(default_factory=Counter)  # by attribute and spelling
    curators: dict[str, str] = field(default_factory=dict)  # a spelling of each, by their name in lower case
    unreviewed_answers: Occurrences = Occurrences()  # rows with labels that are not marked as reviewed
    null_lists: Occurrences = Occurrences()
    empty_lists: Occurrences = Occurrences()
    bare_names: Occurrences = Occurrences()  # lists whose names have no scores
    failures: Occurrences = Occurrences()  # cells that are no list, and count as missed
    faults: dict[CellFault, Occurrences] = field(default_factory=dict)

    def seen(self, name: str | None, kind: CellKind) -> Occurrences:
        """The occurrences of one kind of cell."""
        return self.cells.get((name, kind), _NOTHING)

    def note(self, name: str | None, kind: CellKind, seen: Occurrences) -> None:
        """Adds occurrences of one kind of cell."""
        if seen:
            self.cells[name, kind] = self.cells[name, kind] + seen if (name, kind) in self.cells else seen

    def fault(self, fault: CellFault, seen: Occurrences) -> None:
        """Adds occurrences of a fault."""
        if seen:
            self.faults[fault] = self.faults.get(fault, _NOTHING) + seen

    def problems(self) -> Iterator[str]:
        """The message of each fault."""
        for fault, seen in self.faults.items():
            what = f"{count(seen.count, fault.noun)} {fault.detail}"
            cause = f"In {seen.file}, {quote(fault.column)} has {what} ({seen.examples}). {fault.fix}"
            yield Question(cause, FAILED_CALLS) if fault.may_be_failed_call else cause

    def absorb(self, other: "CellStats") -> None:
        """Adds another chunk's statistics to these."""
        for (name, kind), seen in other.cells.items():
            self.note(name, kind, seen)
        for fault, seen in other.faults.items():
            self.fault(fault, seen)
        self.names += other.names
        self.unsure_names |= other.unsure_names
        self.written_as |= other.written_as
        self.typed_names |= other.typed_names
        self.unfit_names = sorted({*self.unfit_names, *other.unfit_names})[:EXAMPLES]
        self.slice_values += other.slice_values
        self.curators = other.curators | self.curators
        self.unreviewed_answers += other.unreviewed_answers
        self.null_lists += other.null_lists
        self.empty_lists += other.empty_lists
        self.failures += other.failures
        self.bare_names += other.bare_names


_NOTHING = Occurrences()
