"""Mistakes, disputes and a queue all ask one thing of an item: does this label apply?"""

from collections import Counter
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property

import numpy as np
import polars as pl

from audit.answers.ledger import Answer, Said
from audit.answers.sample import SampleRows
from audit.answers.votes import Pair, Poll, Vote, lead_of, voter_of
from audit.common.spreadsheet import unescape
from audit.curation.cards import ANSWERED, HIDDEN, OPEN, Pile, Reply, Task, no_such_card
from audit.curation.catalog import ItemCatalog
from audit.files.locations import AnyPath


class Questions(Task):
    """The task of answering some pairs. One that others have settled is not asked again.

    Disputes are those that a run found `disputed_at` a time, and only a later vote can have settled one. Any other
    pile also has the curator's answers on pairs that are no longer asked.
    """

    def __init__(
        self, asked: Sequence[Pair], poll: Poll, catalog: ItemCatalog, sample: SampleRows, disputed_at: datetime | None
    ) -> None:
        super().__init__()
        self.purpose = poll.purpose
        self.poll = poll
        self._asked = list(asked)
        self._places = {key: place for place, key in enumerate(asked)}
        self._catalog = catalog
        self._sample = sample
        self._disputed_at = disputed_at

    def labels(self, key: Pair) -> list[str]:
        """A page may outlive its run, so any pair of a known item and label can be answered."""
        is_known = key.label in self._catalog.labels.names and key.item in self._catalog
        if not (is_known or key in self._places or self.poll.votes_on(key)):
            raise no_such_card(key)
        return [key.label]

    def reply(self, curator: str, key: Pair) -> Reply:
        own = self.poll.votes_on(key).get(voter_of(curator))
        if own is None:
            return Reply()
        labels = frozenset([key.label] if own.said == "yes" else [])
        return Reply(own.said != "withdrawn", labels, own.note)

    def on_file(self, curator: str, key: Pair, label: str) -> Said | None:
        own = self.poll.on_file.get(key, {}).get(voter_of(curator))
        return own.said if own else None

    def as_answer(self, curator: str, key: Pair, reply: Reply) -> Answer:
        in_sample = self._sample.said(key.item, curator, key.label)
        return super().as_answer(curator, key, reply).model_copy(update={"in_sample": in_sample})

    def is_tied(self, key: Pair) -> bool:
        """Whether a pair is asked, and curators are evenly split on it."""
        votes = self.poll.votes_on(key).values()
        return key in self._places and not lead_of(votes) and any(vote.said != "withdrawn" for vote in votes)

    def tied(self) -> list[Pair]:
        """The pairs that are asked, and on which curators are evenly split."""
        return list(filter(self.is_tied, self.poll.pairs()))

    def open_labels(self) -> set[str]:
        """The labels of the pairs that no majority has settled."""
        settled = (
            key for key in self.poll.pairs() if key in self._places and lead_of(self.poll.votes_on(key).values())
        )
        return set(self._asked_of - Counter(key.label for key in settled))

    @cached_property
    def _asked_of(self) -> Counter[str]:
        return Counter(key.label for key in self._asked)

    def _deal(self, voter: str) -> Pile:
        states = {key: self._state(voter, key) for key in self.poll.pairs()}
        earlier = [key for key, state in states.items() if state != HIDDEN and key not in self._places]
        pile = Pile(self._asked, self._places, np.full(len(self._asked) + len(earlier), OPEN, np.int8))
        if earlier:
            pile.keys = self._asked + earlier
            pile.places = self._places | {key: place for place, key in enumerate(earlier, len(self._asked))}
        for key in states.keys() & pile.places.keys():
            pile.states[pile.places[key]] = states[key]
        return pile

    def _state(self, voter: str, key: Pair) -> int:
        votes = self.poll.votes_on(key)
        if key not in self._places and (self._disputed_at or voter not in votes):
            return HIDDEN
        if voter in votes and votes[voter].said != "withdrawn" and self._is_recent(votes[voter]):
            return ANSWERED
        return HIDDEN if any(map(self._is_recent, votes.values())) and lead_of(votes.values()) else OPEN

    def _is_recent(self, vote: Vote) -> bool:
        return self._disputed_at is None or bool(vote.at and vote.at > self._disputed_at)

    def _record(self, answer: Answer) -> list[Pair]:
        return self.poll.record(self._sample.as_it_stands(answer))


def pairs_listed_in(path: AnyPath, labels: Sequence[str]) -> list[Pair]:
    """The pairs of a run's mistakes.csv or disputes.csv that are about these labels, in their order and the file's."""
    if not path.is_file():
        return []
    rows = pl.read_csv(path.read_bytes(), columns=[0, 1], infer_schema=False)
    pairs = map(Pair, *(unescape(column).to_list() for column in rows))
    rank = {label: at for at, label in enumerate(labels)}
    return sorted((pair for pair in pairs if pair.label in rank), key=lambda pair: rank[pair.label])
