"""Which labels a sample's items were asked about. A blank under any other is unknown, and never a no."""

import json
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import polars as pl

from audit.answers.ledger import Answer
from audit.answers.votes import Pair, voter_of
from audit.common.names import Aliases, fold
from audit.model.plan import RoundPlan
from audit.model.terms import ASKED_COLUMN
from audit.readers.table import Table


@dataclass(frozen=True)
class AskedLabels:
    """A design's record of them."""

    places: dict[str, int]  # of each label, in the order in which they came
    counts: dict[str, int]  # by item: it was asked about the first so many

    @classmethod
    def of(cls, design: Table, labels: list[str], aliases: Aliases) -> "AskedLabels":
        """Reads the design's items."""
        columns = design.read([design.header.index("id"), design.header.index(ASKED_COLUMN)])
        counts = pl.DataFrame(list(columns.values()), schema=["id", ASKED_COLUMN]).drop_nulls()
        places = {fold(aliases[label]): at for at, label in reversed(list(enumerate(labels)))}
        return cls(places, dict(counts.rows()))

    def for_all(self, labels: Sequence[str]) -> set[str]:
        """Those of the labels that every item was asked about."""
        fewest = min(self.counts.values(), default=0)
        return {label for label in labels if self.places.get(fold(label), fewest) < fewest}

    def has(self, pair: Pair) -> bool:
        """Whether an item was asked about a label."""
        asked = self.counts.get(pair.item, len(self.places))
        return self.places.get(fold(pair.label), asked) < asked


def read_design_notes(notes: Mapping[str, str]) -> tuple[RoundPlan | None, list[str] | None]:
    """The plan and the labels in a design's metadata. An earlier release wrote neither."""
    plan = RoundPlan.model_validate_json(notes["plan"]) if "plan" in notes else None
    return plan, json.loads(notes["labels"]) if "labels" in notes else None


def later_answers(answers: Sequence[Answer], aliases: Aliases) -> dict[Pair, bool]:
    """Whether a label applies, by the majority of those who were asked about it alone. Labels are in lower case."""
    votes: dict[Pair, dict[str, str]] = defaultdict(dict)
    for answer in (answer for answer in answers if answer.purpose == "label"):
        for label, said in answer.applies.items():
            votes[Pair(answer.item, fold(aliases[label]))][voter_of(answer.curator)] = said
    tallies = {pair: Counter(by_voter.values()) for pair, by_voter in votes.items()}
    return {pair: tally["yes"] > tally["no"] for pair, tally in tallies.items() if tally["yes"] != tally["no"]}
