"""Labelling a sample: the rows of its sheets as cards."""

from collections import Counter
from collections.abc import Iterator
from itertools import combinations

from audit.commands.curate.cards import Answer, Card, CardKey, check_unchanged, no_such_card
from audit.commands.curate.catalog import ItemCatalog
from audit.commands.curate.sample_sheets import SampleSheets, SheetRow
from audit.commands.sample.worksheet import Worksheet, edit_worksheet
from audit.common.errors import AuditError
from audit.common.names import Names
from audit.common.wording import count, quoted, shorten
from audit.files.locations import as_path
from audit.inputs.values import is_yes
from audit.model.terms import CURATOR_COLUMN, NOTE_COLUMN, REVIEWED_COLUMN

_OTHER_NOTE_COLUMN = "curator's note"  # where a label is called "note"


class Labelling:
    """The task of labelling the sample."""

    def __init__(self, source: SampleSheets, catalog: ItemCatalog) -> None:
        self._source, self._catalog, self._sheets = source, catalog, source.current()

    def contents(self) -> Iterator[bytes]:
        """The bytes of each sheet."""
        return (each.sheet.content for each in self._sheets.values())

    def progress(self) -> dict[str, tuple[int, int]]:
        """How many rows each curator has reviewed, and of how many. Those without a name are under ""."""
        names: dict[str, str] = {}
        counts = Counter(
            (names.setdefault(voter, row.curator), row.card.is_answered)
            for sheet in self._sheets.values()
            for voter, rows in sheet.rows.items()
            for row in rows.values()
        )
        return {
            name: (counts[name, True], counts[name, True] + counts[name, False]) for _, name in sorted(names.items())
        }

    def cards(self, curator: str) -> list[Card]:
        """Raises if the curator has an item in two sheets, since an answer would reach only one."""
        own = [(each.sheet.name, each.rows.get(curator.lower(), {})) for each in self._sheets.values()]
        for (name, rows), (other, others) in combinations([each for each in own if each[1]], 2):
            if twice := rows.keys() & others.keys():
                raise AuditError(
                    f"{name} and {other} both give {count(len(twice), 'item')} to {shorten(curator)} "
                    f"({quoted(sorted(twice), 3)}). If one is a copy, move it out of the folder. "
                    f"If those rows were handed over, put another curator under {CURATOR_COLUMN}."
                )
        return [row.card for sheet in self._sheets.values() for row in sheet.rows_for(curator)]

    def labels(self, key: CardKey) -> list[str]:
        return list(self._label_columns(self._sheets[self._location_of("", key)].sheet))

    def answer(self, curator: str, key: CardKey) -> Answer:
        sheet = self._sheets[self._location_of(curator, key)]
        return self._answer_in(sheet.sheet, sheet.row_for(curator, key.item))

    def save(self, curator: str, key: CardKey, answer: Answer, seen: str) -> Answer:
        """If someone else took an item that was anyone's meanwhile, this answer becomes a second one."""
        location, before = self._location_of(curator, key), Answer()

        def change(content: bytes | None) -> Worksheet:
            nonlocal before
            present = self._source.parse(location, content or b"")
            if present is None or (others := present.any_row(key.item)) is None:
                raise no_such_card(key)
            sheet, row = present.sheet, present.row_for(curator, key.item)
            before, columns = self._answer_in(sheet, row), self._label_columns(sheet)
            check_unchanged(before, answer, seen, sheet.name)
            if unknown := answer.labels - columns.keys():
                raise AuditError(f"{sheet.name} has no column for {quoted(sorted(unknown))}. Reload the page.")
            changed = answer.labels ^ before.labels if row else columns
            values = {columns[label]: "x" * (label in answer.labels) for label in changed}
            values |= {REVIEWED_COLUMN: "yes" * answer.is_given, self._note_column: answer.note}
            name = values[present.curator_column] = row.curator if row and row.curator else curator
            number = row.number if row else sheet.height
            edited = sheet.edited(number, values, copy_of=None if row else others.number)
            self._source.remember(
                location, present.with_row(edited, SheetRow(number, Card(key, answer.is_given), name))
            )
            return edited

        edit_worksheet(as_path(location), change)
        return before

    @property
    def _note_column(self) -> str:
        return _OTHER_NOTE_COLUMN if NOTE_COLUMN in Names(self._catalog.labels.names) else NOTE_COLUMN

    def _location_of(self, curator: str, key: CardKey) -> str:
        own = (location for location, sheet in self._sheets.items() if sheet.row_for(curator, key.item))
        others = (location for location, sheet in self._sheets.items() if sheet.any_row(key.item))
        if (location := next(own, None) or next(others, None)) is None:
            raise no_such_card(key)
        return location

    def _label_columns(self, sheet: Worksheet) -> dict[str, str]:
        """The column of each label. `sample` writes them side by side, and `reviewed` right after."""
        labels, header = self._catalog.labels, sheet.header.names
        known = Names(labels.names)
        found = {at: known.find(labels.aliases[column]) for at, column in enumerate(header)}
        columns = {labels.names[label]: header[at] for at, label in found.items() if label is not None}
        if lacking := [name for name in labels.names if name not in columns]:
            raise AuditError(f"{sheet.name} has no column for {quoted(lacking)}. Add it, or leave it out of `labels`.")
        if self._catalog.names_every_label:
            return columns
        config = self._source.config
        described = Names(filter(None, [*config.sheet_key, config.items.title, config.items.link, *config.items.show]))
        before_reviewed = header[: sheet.header.matches(REVIEWED_COLUMN)[0]]
        return {
            name: name
            for at, name in enumerate(before_reviewed)
            if name and found[at] is None and name not in described
        } | columns

    def _answer_in(self, sheet: Worksheet, row: SheetRow | None) -> Answer:
        if row is None:
            return Answer()
        columns = self._label_columns(sheet)
        cells = sheet.cells(row.number, [self._note_column, *columns.values()])
        ticked = (label for label, is_ticked in zip(columns, is_yes(cells[1:]), strict=True) if is_ticked)
        return Answer(row.card.is_answered, frozenset(ticked), cells[0] or "")
