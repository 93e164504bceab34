"""Labelling a sample: the rows of its sheets as cards."""

from collections import Counter
from collections.abc import Sequence
from functools import cache

import numpy as np

from audit.answers.ledger import Answer, Said
from audit.answers.sample import Row, SampleRows, SampleSheet
from audit.answers.sheets import Sheet
from audit.answers.votes import Pair, voter_of
from audit.common.errors import AuditError
from audit.common.names import Names
from audit.common.wording import count, quoted, shorten
from audit.config.schema import Config
from audit.curation.cards import ANSWERED, HIDDEN, OPEN, Pile, Reply, Task, no_such_card
from audit.curation.catalog import ItemCatalog
from audit.model.terms import CURATOR_COLUMN, NOTE_COLUMN, REVIEWED_COLUMN


class Labelling(Task):
    """The task of labelling the sample. It has no cards if the truth is none."""

    purpose = "truth"

    def __init__(self, sheets: Sequence[Sheet], config: Config, catalog: ItemCatalog) -> None:
        super().__init__()
        self.sample = SampleRows(sheets, config, catalog.labels.asked)
        self.version = 0  # of its answers
        self._config = config
        self._catalog = catalog
        self._labels_in = cache(self._find_labels)

    def progress(self) -> dict[str, tuple[int, int]]:
        """How many rows each curator has reviewed, and of how many. Those without a name are under ""."""
        rows = self.sample.rows
        names = {voter_of(row.curator): row.curator for row in reversed(rows)}
        due = Counter(voter_of(row.curator) for row in rows)
        done = Counter(voter_of(row.curator) for row in rows if row.is_reviewed)
        return {names[voter]: (done[voter], due[voter]) for voter in sorted(names)}

    def labels(self, key: Pair) -> list[str]:
        if key.item not in self.sample.by_item:
            raise no_such_card(key)
        return self._labels_in(self.sample.by_item[key.item][0].sheet)

    def reply(self, curator: str, key: Pair) -> Reply:
        row = self.sample.row_of(key.item, curator)
        if row is None:
            return Reply()
        ticked = frozenset(label for label, said in row.said(self._labels_in(row.sheet)).items() if said == "yes")
        if row.answers:
            note = next(reversed(row.answers.values())).note
        else:
            note = "" if NOTE_COLUMN in Names(self.labels(key)) else row.sheet.cells.column(NOTE_COLUMN)[row.number]
        return Reply(row.is_reviewed, ticked, note or "")

    def on_file(self, curator: str, key: Pair, label: str) -> Said | None:
        row = self.sample.row_of(key.item, curator)
        return row.on_file(label) if row else None

    def _deal(self, voter: str) -> Pile:
        rows = [row for row in self.sample.rows if voter_of(row.curator) in (voter, "")]
        _refuse_copies([row for row in rows if row.curator])
        keys = list(dict.fromkeys(Pair(row.item) for row in rows))
        states = np.array([self._state(voter, key) for key in keys], np.int8)
        return Pile(keys, {key: place for place, key in enumerate(keys)}, states)

    def _state(self, voter: str, key: Pair) -> int:
        row = self.sample.row_of(key.item, voter)
        if row is None:
            return HIDDEN
        if row.is_reviewed:
            return ANSWERED if row.curator else HIDDEN
        return OPEN

    def _record(self, answer: Answer) -> list[Pair]:
        self.sample.record(answer)
        self.version += 1
        return [Pair(answer.item)]

    def _find_labels(self, sheet: SampleSheet) -> list[str]:
        """The audit's labels, and any that only the sheet knows. `sample` writes those just before `reviewed`."""
        labels = self._catalog.labels.asked
        if self._catalog.names_every_label:
            return labels
        items = self._config.items
        described = Names(filter(None, [*self._config.sheet_key, items.title, items.link, *items.show]))
        known = {at for label in labels for at in sheet.columns_of(label)}
        columns = enumerate(sheet.cells.header[: sheet.cells.names.matches(REVIEWED_COLUMN)[0]])
        return [name for at, name in columns if name and at not in known and name not in described] + labels


def _refuse_copies(own: list[Row]) -> None:
    """An answer would reach only one of two sheets that give a curator the same item."""
    first_sheets = {row.item: row.sheet for row in reversed(own)}
    if twice := [row for row in own if row.sheet is not first_sheets[row.item]]:
        row = twice[0]
        raise AuditError(
            f"{first_sheets[row.item].cells.name} and {row.sheet.cells.name} both give {count(len(twice), 'item')} to "
            f"{shorten(row.curator)} ({quoted(sorted(each.item for each in twice), 3)}). If one is a copy, move it out "
            f"of the folder. If those rows were handed over, put another curator under {CURATOR_COLUMN}."
        )
