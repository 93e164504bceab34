"""Mistakes, disputes and a queue all ask one thing of an item: does this label apply?"""

from collections.abc import Iterable, Sequence
from functools import cached_property

from audit.commands.curate.answer_files import AnswerFiles, Ballots
from audit.commands.curate.cards import Answer, Card, CardKey, no_such_card
from audit.commands.curate.catalog import ItemCatalog
from audit.commands.sample.worksheet import Worksheet
from audit.files.locations import AnyPath


class Questions:
    """The task of answering some pairs. One that others have settled is not asked again."""

    def __init__(
        self, asked: Sequence[CardKey], files: AnswerFiles, catalog: ItemCatalog, *, with_earlier: bool
    ) -> None:
        """`with_earlier` adds the curator's answers on pairs that are no longer asked."""
        self._asked, self._files, self._catalog, self._with_earlier = asked, files, catalog, with_earlier

    @cached_property
    def _ballots(self) -> Ballots:
        return self._files.ballots()

    def cards(self, curator: str) -> list[Card]:
        voter, own, settled = curator.lower(), set(), set()
        for key, ballots in self._ballots.items():
            if voter in ballots and ballots[voter].applies is not None:
                own.add(key)
            elif sum(1 if each.applies else -1 for each in ballots.values() if each.applies is not None):
                settled.add(key)
        earlier = (key for key, ballots in self._ballots.items() if self._with_earlier and voter in ballots)
        return [Card(key, key in own) for key in dict.fromkeys([*self._asked, *earlier]) if key not in settled]

    def labels(self, key: CardKey) -> list[str]:
        if key not in self._ballots and key not in self._asked:
            raise no_such_card(key)
        return [key.label]

    def answer(self, curator: str, key: CardKey) -> Answer:
        own = self._ballots.get(key, {}).get(curator.lower())
        return own.as_answer(key.label) if own else Answer()

    def save(self, curator: str, key: CardKey, answer: Answer, seen: str) -> Answer:
        """A page may outlive its run, so any pair of a known item and label can be answered."""
        if key not in self._asked and not (key.label in self._catalog.labels.names and key.item in self._catalog):
            raise no_such_card(key)
        return self._files.save(curator, key, self._catalog.details(key.item), answer, seen)


def pairs_listed_in(path: AnyPath, labels: Iterable[str]) -> list[CardKey]:
    """The pairs of a run's mistakes.csv or disputes.csv that are about these labels, in their order and the file's."""
    sheet = Worksheet.parse(path.name, path.read_bytes(), ["id", "label"]) if path.is_file() else None
    pairs = zip(sheet.column("id").to_list(), sheet.column("label").to_list(), strict=True) if sheet else ()
    rank = {label: at for at, label in enumerate(labels)}
    return sorted((CardKey(*pair) for pair in pairs if pair[1] in rank), key=lambda key: rank[key.label])
