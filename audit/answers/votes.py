"""A curator has one vote on a pair of item and label, wherever they gave it, and the majority decides."""

from collections.abc import Iterable, Iterator, Mapping
from datetime import datetime
from functools import cache
from typing import NamedTuple

import polars as pl

from audit.answers.ledger import Answer, Purpose, Said
from audit.common.hashing import hash_texts
from audit.common.names import tidy
from audit.inputs.labels import LabelSet

_POINTS = {"yes": 1, "no": -1, "withdrawn": 0}
_SETTLED = {
    "id": pl.String(),
    "label": pl.Int64(),
    "lead": pl.Int64(),  # of the yeses over the noes
    "voters": pl.List(pl.String),
    "majority": pl.List(pl.String),  # the names of those who outvote the rest
    "notes": pl.List(pl.String),
    "file": pl.String(),  # the last that has a vote, if any has
}


class Pair(NamedTuple):
    """An item and one of its labels. Without a label, it stands for them all."""

    item: str
    label: str = ""


class Vote(NamedTuple):
    """One curator's word on one pair. From a file it has that file's name, and from the ledger its time."""

    said: Said
    curator: str
    note: str
    file: str | None = None
    at: datetime | None = None


Votes = Mapping[Pair, Mapping[str, Vote]]  # and then by voter


def voter_of(curator: str) -> str:
    """A curator's name, however they spelled it this time."""
    return tidy(curator).lower()


def resolve(answer: Answer, label: str, on_file: Said | None) -> Said:
    """What counts of a curator's answer and of what their files say now: the answer, until they say something else."""
    if on_file is None or on_file == answer.on_file.get(label):
        return answer.applies[label]
    return on_file


def lead_of(votes: Iterable[Vote]) -> int:
    """By how many the yeses outnumber the noes."""
    return sum(_POINTS[vote.said] for vote in votes)


class Poll:
    """The votes for one purpose: those of people's files, with the ledger's answers laid over them."""

    def __init__(self, purpose: Purpose, labels: LabelSet, on_file: Votes) -> None:
        self.purpose = purpose
        self.on_file = on_file
        self._labels = labels.names
        self._recorded: dict[Pair, dict[str, Vote]] = {}
        self._position_of = cache(labels.position_of)

    def record(self, answer: Answer) -> list[Pair]:
        """Takes in the next answer of the ledger, and returns the pairs that it bears on."""
        voter = voter_of(answer.curator)
        pairs = []
        for label in answer.applies if answer.purpose == self.purpose else ():
            position = self._position_of(label)
            if position is None:
                continue  # the label has been retired
            pair = Pair(answer.item, self._labels[position])
            filed = self.on_file.get(pair, {}).get(voter)
            said = resolve(answer, label, filed.said if filed else None)
            own = Vote(answer.applies[label], answer.curator, answer.note, at=answer.at)
            self._recorded.setdefault(pair, {})[voter] = filed if filed and said != own.said else own
            pairs.append(pair)
        return pairs

    def pairs(self) -> Iterator[Pair]:
        """Those that have a vote, if only a withdrawn one."""
        yield from self.on_file
        yield from (pair for pair in self._recorded if pair not in self.on_file)

    def votes_on(self, pair: Pair) -> dict[str, Vote]:
        """By voter. All who gave no name count as one."""
        return {**self.on_file.get(pair, {}), **self._recorded.get(pair, {})}

    def settled(self) -> pl.DataFrame:
        """A row for each pair that has a vote. `applies` is what the majority says, and null for a tie."""
        positions = {label: at for at, label in enumerate(self._labels)}
        rows = []
        for pair in self.pairs():
            by_voter = {voter: vote for voter, vote in self.votes_on(pair).items() if vote.said != "withdrawn"}
            votes = by_voter.values()
            lead = lead_of(votes)
            majority = [vote.curator for vote in votes if vote.curator and (vote.said == "yes") == (lead > 0)]
            notes = list(dict.fromkeys(vote.note for vote in votes if vote.note))
            file = next((vote.file for vote in reversed(votes) if vote.file), None)
            if votes:
                rows.append((pair.item, positions[pair.label], lead, list(by_voter), majority, notes, file))
        return _as_settled(pl.DataFrame(rows, schema=_SETTLED, orient="row"))


def by_majority(lead: pl.Expr) -> pl.Expr:
    """Whether a label applies, by the lead of its yeses: null for a tie."""
    return pl.when(lead != 0).then(lead > 0)


def _as_settled(pairs: pl.DataFrame) -> pl.DataFrame:
    return pairs.with_columns(applies=by_majority(pl.col("lead")), key=hash_texts(pairs["id"]))


NO_VOTES = _as_settled(pl.DataFrame(schema=_SETTLED))
