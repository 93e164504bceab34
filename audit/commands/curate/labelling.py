"""Labelling a sample: the rows of its sheets as cards. A row without a curator's name is anyone's."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from audit.commands.curate.cards import Answer, Card, CardKey, check_unchanged, no_such_card
from audit.commands.curate.catalog import ItemCatalog
from audit.commands.curate.worksheet import Worksheet, edit_worksheet
from audit.common import limits
from audit.common.errors import AuditError
from audit.common.names import Names
from audit.common.wording import quoted
from audit.config.schema import Config
from audit.files.bucket import Stamp
from audit.files.locations import as_path, is_web
from audit.inputs.ids import combine_key
from audit.inputs.marks import read_marks
from audit.inputs.values import is_yes
from audit.model.terms import CURATOR_COLUMN, NOTE_COLUMN, REVIEWED_COLUMN, SHEET_SUFFIXES, WEIGHT_COLUMN
from audit.readers.file import File
from audit.readers.locate import locate

_OTHER_NOTE_COLUMN = "curator's note"  # where a label is called "note"


class _Row(NamedTuple):
    number: int
    card: Card
    curator: str


@dataclass(frozen=True)
class _SampleSheet:
    sheet: Worksheet
    config: Config

    @cached_property
    def curator_column(self) -> str:
        own = self.config.truth.curator
        return own if own and own in self.sheet.header else CURATOR_COLUMN

    @cached_property
    def rows(self) -> dict[str, dict[str, _Row]]:
        """By curator in lower case, and then by item."""
        ids = combine_key([self.sheet.column(name) for name in _key_of(self.config)])
        is_done = read_marks(self.sheet.column(REVIEWED_COLUMN), self.config.truth.unknown)[0].tolist()
        names = self.sheet.column(self.curator_column).str.normalize("NFC").fill_null("")
        rows: dict[str, dict[str, _Row]] = {}
        for number, (item, done, name) in enumerate(zip(ids.to_list(), is_done, names.to_list(), strict=True)):
            if item is not None:
                rows.setdefault(name.lower(), {})[item] = _Row(number, Card(CardKey(item), done), name)
        return rows

    def rows_for(self, curator: str) -> list[_Row]:
        own = self.rows.get(curator.lower(), {})
        anyones = (row for item, row in self.rows.get("", {}).items() if not row.card.is_answered and item not in own)
        return sorted([*own.values(), *anyones])

    def row_for(self, curator: str, item: str) -> _Row | None:
        anyones = self.rows.get("", {}).get(item)
        return self.rows.get(curator.lower(), {}).get(item) or (
            anyones if anyones and not anyones.card.is_answered else None
        )

    def any_row(self, item: str) -> _Row | None:
        return next((rows[item] for rows in self.rows.values() if item in rows), None)


class SampleSheets:
    """The sheets of [truth] path, each parsed again only when it has changed."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._known: dict[str, tuple[Stamp | None, _SampleSheet | None]] = {}

    def current(self) -> dict[str, _SampleSheet]:
        """By location. There are none if the truth is no sample."""
        location = self.config.truth.path
        files = (
            locate(location, may_be_empty=True, may_be_absent=True).files if location and not is_web(location) else []
        )
        found = {file.location: self._read(file) for file in files if _may_be_a_sheet(file)}
        return {location: sheet for location, sheet in found.items() if sheet}

    def parse(self, location: str, content: bytes) -> _SampleSheet | None:
        """The sample's sheet in these bytes, if they hold one."""
        _, known = self._known.get(location, (None, None))
        if known and known.sheet.content == content:
            return known
        sheet = Worksheet.parse(
            as_path(location).name, content, [*_key_of(self.config), REVIEWED_COLUMN, WEIGHT_COLUMN]
        )
        return _SampleSheet(sheet, self.config) if sheet else None

    def expect(self, location: str, sheet: Worksheet) -> None:
        """Spares the parsing of a sheet that is about to be saved."""
        self._known[location] = None, _SampleSheet(sheet, self.config)

    def _read(self, file: File) -> _SampleSheet | None:
        stamp, sheet = self._known.get(file.location, (None, None))
        if stamp != file.stamp:
            sheet = self.parse(file.location, as_path(file.location).read_bytes())
            self._known[file.location] = file.stamp, sheet
        return sheet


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
            values[present.curator_column] = row.curator if row and row.curator else curator
            edited = sheet.edited(row.number, values) if row else sheet.edited(sheet.height, values, others.number)
            self._source.expect(location, edited)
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
        described = Names(filter(None, [*_key_of(config), config.items.title, config.items.link, *config.items.show]))
        before_reviewed = header[: sheet.header.matches(REVIEWED_COLUMN)[0]]
        return {
            name: name
            for at, name in enumerate(before_reviewed)
            if name and found[at] is None and name not in described
        } | columns

    def _answer_in(self, sheet: Worksheet, row: _Row | None) -> Answer:
        if row is None:
            return Answer()
        columns = self._label_columns(sheet)
        cells = sheet.cells(row.number, [self._note_column, *columns.values()])
        ticked = (label for label, is_ticked in zip(columns, is_yes(cells[1:]), strict=True) if is_ticked)
        return Answer(row.card.is_answered, frozenset(ticked), cells[0] or "")


def _key_of(config: Config) -> list[str]:
    return config.key_of(config.predictions) or ["id"]


def _may_be_a_sheet(file: File) -> bool:
    is_small = file.stamp is not None and 0 < file.stamp.size < limits.SHEET_BYTES
    return is_small and file.name.lower().endswith(SHEET_SUFFIXES)
