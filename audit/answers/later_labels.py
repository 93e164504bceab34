"""Labels that came after some of a sample was reviewed. A blank under one is unknown, and never a no."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field

import polars as pl

from audit.answers.ledger import Answer, Said
from audit.answers.sample import Row, SampleRows
from audit.answers.votes import Pair, voter_of
from audit.common.names import Aliases, fold
from audit.model.terms import ASKED_COLUMN
from audit.readers.table import Table


@dataclass(frozen=True)
class AskedLabels:
    """A design's record of the labels that each item was drawn with."""

    places: dict[str, int]  # of each label, in the order in which they came
    counts: dict[str, int]  # by item: it was asked about the first so many

    @classmethod
    def of(cls, design: Table, labels: list[str], aliases: Aliases) -> "AskedLabels":
        """Reads the design's items."""
        columns = design.read([design.header.index("id"), design.header.index(ASKED_COLUMN)])
        counts = pl.DataFrame(list(columns.values()), schema=["id", ASKED_COLUMN]).drop_nulls()
        places = {fold(aliases[label]): at for at, label in reversed(list(enumerate(labels)))}
        return cls(places, dict(counts.rows()))

    def items_lacking(self, label: str) -> set[str]:
        """The items that were drawn without a label."""
        place = self.places.get(fold(label))
        return {item for item, asked in self.counts.items() if place is None or place >= asked}


@dataclass
class LaterCells:
    """What takes the place of the blanks that would pass for noes."""

    by_row: dict[int, dict[int, bool | None]] = field(default_factory=dict)  # by its identity, and then by column
    unasked: list[Pair] = field(default_factory=list)  # the reviewed items and labels that nobody has answered


@dataclass(frozen=True)
class LaterLabels:
    """Finds them in a sample. Its design may have no record, and it may have no design."""

    sample: SampleRows
    asked: AskedLabels | None
    has_design: bool

    def among(self, labels: Sequence[str]) -> list[str]:
        """Those that the design, a sheet or an answer from the app came before."""
        sheets = self.sample.sheets
        in_the_app = {(row.sheet, tuple(row.answers)) for row in self.sample.rows if row.answers and not row.is_marked}
        answered = [(sheet, {at for name in names for at in sheet.columns_of(name)}) for sheet, names in in_the_app]
        fewest = min(self.asked.counts.values(), default=0) if self.asked else 0

        def is_later(label: str) -> bool:
            is_added = self.asked.places.get(fold(label), fewest) >= fewest if self.asked else self._seems_added(label)
            lacks_a_column = not all(sheet.columns_of(label) for sheet in sheets)
            lacks_an_answer = any(columns.isdisjoint(sheet.columns_of(label)) for sheet, columns in answered)
            return is_added or lacks_a_column or lacks_an_answer

        return list(filter(is_later, labels)) if sheets else []

    def cells(self, labels: Sequence[str], answers: dict[Pair, bool]) -> LaterCells:
        """One of the `answers` goes into an item's first row that is silent on its label. Others are unknown."""
        found = LaterCells()
        for label in labels:
            lacking = self._drawn_without(label)
            for item, rows in self.sample.by_item.items():
                silent = [row for row in rows if _is_unasked(row, label, is_drawn_without=item in lacking)]
                applies = answers.get(Pair(item, fold(label)))
                if applies is None and len(silent) == len(rows):
                    found.unasked.append(Pair(item, label))
                for row in silent:
                    said = applies if row is silent[0] else None
                    found.by_row.setdefault(id(row), {}).update(dict.fromkeys(row.sheet.columns_of(label), said))
        return found

    def _drawn_without(self, label: str) -> set[str]:
        if self.asked:
            return self.asked.items_lacking(label)
        return set(self.sample.by_item) if self._seems_added(label) else set()

    def _seems_added(self, label: str) -> bool:
        return self.has_design and not self.sample.seems_asked_about(label)


def later_answers(answers: Sequence[Answer], aliases: Aliases) -> dict[Pair, bool]:
    """Whether a label applies, by the majority of those who were asked about it alone. Labels are in lower case."""
    votes: dict[Pair, dict[str, Said]] = defaultdict(dict)
    for answer in (answer for answer in answers if answer.purpose == "label"):
        for label, said in answer.applies.items():
            votes[Pair(answer.item, fold(aliases[label]))][voter_of(answer.curator)] = said
    tallies = {pair: Counter(by_voter.values()) for pair, by_voter in votes.items()}
    return {pair: tally["yes"] > tally["no"] for pair, tally in tallies.items() if tally["yes"] != tally["no"]}


def _is_unasked(row: Row, label: str, is_drawn_without: bool) -> bool:
    """A blank is a no only in a row that was marked on a sheet which asked about the label."""
    was_on_the_sheet = row.is_marked and not is_drawn_without and label not in row.sheet.lacking
    return not was_on_the_sheet and row.is_silent_on(label)
