"""The sheets of a sample, with their rows by curator and item. A row without a curator's name is anyone's."""

from collections import defaultdict, deque
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from audit.commands.curate.cards import Card, CardKey
from audit.commands.sample.worksheet import Worksheet
from audit.common import limits
from audit.config.schema import Config
from audit.files.bucket import Stamp
from audit.files.locations import as_path, is_web
from audit.inputs.ids import combine_key
from audit.inputs.marks import read_marks
from audit.model.terms import CURATOR_COLUMN, REVIEWED_COLUMN, SHEET_SUFFIXES, WEIGHT_COLUMN
from audit.readers.file import File
from audit.readers.locate import locate

_VERSIONS_KEPT = 4  # a reader may find the file as it was just before a save


class SheetRow(NamedTuple):
    """One row of a sheet."""

    number: int
    card: Card
    curator: str


@dataclass(frozen=True)
class SampleSheet:
    """One version of a sheet."""

    sheet: Worksheet
    curator_column: str
    rows: dict[str, dict[str, SheetRow]]  # by curator in lower case, and then by item

    @classmethod
    def of(cls, sheet: Worksheet, config: Config) -> "SampleSheet":
        """Finds the rows."""
        own = config.truth.curator
        curator_column = own if own and own in sheet.header else CURATOR_COLUMN
        ids = combine_key([sheet.column(name) for name in config.sheet_key])
        is_done = read_marks(sheet.column(REVIEWED_COLUMN), config.truth.unknown)[0].tolist()
        names = sheet.column(curator_column).str.normalize("NFC").fill_null("")
        rows: dict[str, dict[str, SheetRow]] = {}
        for number, (item, done, name) in enumerate(zip(ids.to_list(), is_done, names.to_list(), strict=True)):
            if item is not None:
                rows.setdefault(name.lower(), {})[item] = SheetRow(number, Card(CardKey(item), done), name)
        return cls(sheet, curator_column, rows)

    def with_row(self, edited: Worksheet, row: SheetRow) -> "SampleSheet":
        """The next version, in which that row alone has changed."""
        item, voter = row.card.key.item, row.curator.lower()
        anyones = dict(self.rows.get("", {}))
        if item in anyones and anyones[item].number == row.number:
            del anyones[item]
        return replace(
            self, sheet=edited, rows=self.rows | {"": anyones, voter: self.rows.get(voter, {}) | {item: row}}
        )

    def rows_for(self, curator: str) -> list[SheetRow]:
        """The curator's own rows, and those that are open to anyone."""
        own = self.rows.get(curator.lower(), {})
        anyones = (row for item, row in self.rows.get("", {}).items() if not row.card.is_answered and item not in own)
        return sorted([*own.values(), *anyones])

    def row_for(self, curator: str, item: str) -> SheetRow | None:
        """The one among those that is about this item."""
        own, anyones = (self.rows.get(voter, {}).get(item) for voter in (curator.lower(), ""))
        return own or (anyones if anyones and not anyones.card.is_answered else None)

    def any_row(self, item: str) -> SheetRow | None:
        """A row about this item, whoever's it is."""
        return next((rows[item] for rows in self.rows.values() if item in rows), None)


class SampleSheets:
    """The sheets of [truth] path, each parsed again only when something else has changed it."""

    def __init__(self, config: Config) -> None:
        self.config = config
        self._found: dict[str, tuple[Stamp | None, SampleSheet | None]] = {}
        self._versions: dict[str, deque[SampleSheet]] = defaultdict(partial(deque, maxlen=_VERSIONS_KEPT))

    def current(self) -> dict[str, SampleSheet]:
        """By location. There are none if the truth is no sample."""
        location = self.config.truth.path
        if location is None or is_web(location):
            return {}
        files = filter(_may_be_a_sheet, locate(location, may_be_empty=True, may_be_absent=True).files)
        return {file.location: sheet for file in files if (sheet := self._read(file))}

    def parse(self, location: str, content: bytes) -> SampleSheet | None:
        """The sample's sheet in these bytes, if they hold one."""
        if known := next((each for each in self._versions[location].copy() if each.sheet.content == content), None):
            return known
        sheet = Worksheet.parse(
            as_path(location).name, content, [*self.config.sheet_key, REVIEWED_COLUMN, WEIGHT_COLUMN]
        )
        return self.remember(location, SampleSheet.of(sheet, self.config)) if sheet else None

    def remember(self, location: str, sheet: SampleSheet) -> SampleSheet:
        """Spares the parsing of a version, such as one that is about to be saved."""
        self._versions[location].appendleft(sheet)
        self._found.pop(location, None)  # two saves within a tick of the clock can leave the same stamp
        return sheet

    def _read(self, file: File) -> SampleSheet | None:
        stamp, sheet = self._found.get(file.location, (None, None))
        if stamp != file.stamp:
            sheet = self.parse(file.location, as_path(file.location).read_bytes())
            self._found[file.location] = file.stamp, sheet
        return sheet


def _may_be_a_sheet(file: File) -> bool:
    is_small = file.stamp is not None and 0 < file.stamp.size < limits.SHEET_BYTES
    return is_small and file.name.lower().endswith(SHEET_SUFFIXES)
