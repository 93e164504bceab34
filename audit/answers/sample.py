"""A sample's sheets with the ledger's answers laid over them."""

from collections.abc import Container, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, partial
from typing import NamedTuple

from audit.answers.ledger import Answer, Said
from audit.answers.sheets import Sheet
from audit.answers.votes import resolve, voter_of
from audit.common.names import Aliases, Names
from audit.compute.workspace import Workspace
from audit.config.schema import Config
from audit.inputs.marks import read_marks
from audit.inputs.opening import staging_in
from audit.inputs.sheets import is_sample_sheet
from audit.inputs.values import UNKNOWN, YES, parse_truth
from audit.model.terms import CURATOR_COLUMN, REVIEWED_COLUMN, SHEET_SUFFIXES
from audit.readers.excel import EXCEL
from audit.readers.format import ReadOptions
from audit.readers.locate import Located, fetch, snapshots
from audit.readers.opened import digest_input
from audit.readers.registry import open_file


class SampleFiles(NamedTuple):
    """Those files of a truth that are a sample's sheets."""

    sheets: list[Sheet]
    digests: list[str]

    @classmethod
    def read(cls, located: Located, config: Config, workspace: Workspace) -> "SampleFiles":
        """Reads them as an audit does."""
        found = cls([], [])
        options = ReadOptions(staging_in(workspace), "truth", config.truth, config.key_of(config.truth))
        candidates = [file for file in located.files if file.suffix in (*SHEET_SUFFIXES, *EXCEL.suffixes, ".tsv")]
        for file in fetch(snapshots(candidates, workspace.scratch), workspace.scratch):
            tables = open_file(file, options)
            if is_sample_sheet(tables[0]):
                found.sheets.append(Sheet.of(tables))
                found.digests.append(digest_input(file))
        return found


def with_label_columns(sheet: Sheet, labels: Sequence[str], config: Config) -> Sheet:
    """The sheet with a blank column for each of the labels that it lacks."""
    aliases = Aliases(config.aliases)
    known = Names(aliases[name] for name in sheet.header)
    for label in (label for label in labels if label not in known):
        sheet = sheet.with_column(label, sheet.column(label))
    return sheet


class SampleSheet:
    """One sheet, and what its cells say about each label."""

    def __init__(self, saved: Sheet, config: Config, labels: Sequence[str] = ()) -> None:
        self.cells = sheet = with_label_columns(saved, labels, config)
        self.lacking = set(sheet.header[len(saved.header) :])  # the labels that came after it was written
        own = config.truth.curator
        self.curator_column = own if own and own in sheet.names else CURATOR_COLUMN
        self.ids = sheet.ids(config.sheet_key)
        self.is_marked = read_marks(sheet.column(REVIEWED_COLUMN), config.truth.unknown)[0]
        aliases = Aliases(config.aliases)
        header = Names(aliases[name] for name in sheet.header)
        self.columns_of = cache(lambda label: header.matches(aliases[label]))
        parse = partial(parse_truth, unknown=config.truth.unknown, words=config.truth.words)
        self._codes = cache(lambda at: parse(sheet.columns[at]).values.to_numpy())

    def said(self, number: int, label: str) -> Said | None:
        """What a row says about a label. One that is not marked as reviewed says nothing."""
        codes = [self._codes(at)[number] for at in self.columns_of(label)] if self.is_marked[number] else []
        if YES in codes:
            return "yes"
        return "no" if codes and UNKNOWN not in codes else None


@dataclass(slots=True)
class Row:
    """One curator's row on one item. Without a name it is anyone's, but while someone has answered it in the app."""

    sheet: SampleSheet
    number: int
    item: str
    curator: str
    is_anyones: bool = False  # on the sheet
    is_added: bool = False  # for a further curator; the sheet has only the row that it copies
    answers: dict[str, Answer] = field(default_factory=dict)  # the last on each label

    def on_file(self, label: str) -> Said | None:
        """What the sheet says about a label."""
        return None if self.is_added else self.sheet.said(self.number, label)

    def from_the_ledger(self) -> dict[int, Said]:
        """What counts for each column that was answered in the app. A label's columns all say the same."""
        last: dict[int, tuple[datetime, bool, Said]] = {}
        for label, answer in self.answers.items():
            said = resolve(answer, label, self.on_file(label))
            word = answer.at, said == "yes", said  # where two labels have become one, a yes to either is a yes
            last |= {at: max(word, last.get(at, word)) for at in self.sheet.columns_of(label)}
        counted = {at: said for at, (_, _, said) in last.items()}
        words = set(counted.values())
        return {} if "withdrawn" in words and len(words) > 1 else counted  # the sheet has changed since

    @property
    def is_marked(self) -> bool:
        return not self.is_added and bool(self.sheet.is_marked[self.number])

    @property
    def is_reviewed(self) -> bool:
        counted = self.from_the_ledger()
        return "withdrawn" not in counted.values() if counted else self.is_marked

    @property
    def is_wiped(self) -> bool:
        """Whether it got labels in the app, and was then marked as reviewed in the sheet without any."""
        were_ticked = any(each.applies[label] == "yes" and not each.on_file for label, each in self.answers.items())
        return were_ticked and self.is_marked and "yes" not in self.from_the_ledger().values()

    def said(self, labels: Sequence[str]) -> dict[str, Said | None]:
        """What counts for each of the labels."""
        counted = self.from_the_ledger()
        first_columns = (min(self.sheet.columns_of(label), default=-1) for label in labels)
        return {label: counted.get(at, self.on_file(label)) for label, at in zip(labels, first_columns, strict=True)}

    def is_silent_on(self, label: str) -> bool:
        """Whether it is reviewed, and neither a cell nor an answer from the app says anything about a label."""
        columns = self.sheet.columns_of(label)
        is_blank = self.is_added or not any(self.sheet.cells.columns[at][self.number] for at in columns)
        return is_blank and self.from_the_ledger().keys().isdisjoint(columns) and self.is_reviewed


class SampleRows:
    """The rows of a sample's sheets, or those of `only` some items. Every sheet gets a column for these `labels`."""

    def __init__(
        self, sheets: Sequence[Sheet], config: Config, labels: Sequence[str] = (), only: Container[str] | None = None
    ) -> None:
        self.sheets = [SampleSheet(sheet, config, labels) for sheet in sheets]
        self.rows: list[Row] = []
        self.by_item: dict[str, list[Row]] = {}
        for sheet in self.sheets:
            curators = sheet.cells.column(sheet.curator_column).fill_null("")
            for number, (item, curator) in enumerate(zip(sheet.ids.to_list(), curators.to_list(), strict=True)):
                if item is not None and (only is None or item in only):
                    self._add(Row(sheet, number, item, curator, is_anyones=not curator))

    def row_of(self, item: str, curator: str) -> Row | None:
        """The curator's own row on an item, or else one without a name."""
        by_voter = {voter_of(row.curator): row for row in reversed(self.by_item.get(item, ()))}
        return by_voter.get(voter_of(curator)) or by_voter.get("")

    def said(self, item: str, curator: str, label: str) -> Said | None:
        """A curator's yes or no on a pair."""
        row = self.row_of(item, curator)
        said = row.said([label])[label] if row else None
        return None if said == "withdrawn" else said

    def seems_asked_about(self, label: str) -> bool:
        """Whether a label has a mark or an answer, or a column where `sample` puts them. Not every design knows."""
        for sheet in self.sheets:
            first_own = sheet.cells.names.matches(REVIEWED_COLUMN)[0]
            if any(at < first_own or sheet.cells.columns[at].count() for at in sheet.columns_of(label)):
                return True
        answered = (row for row in self.rows if row.answers)
        return any(not row.from_the_ledger().keys().isdisjoint(row.sheet.columns_of(label)) for row in answered)

    def as_it_stands(self, answer: Answer) -> Answer:
        """A correction is withdrawn once its curator has said something else in the sample. They have one vote."""
        for label in answer.applies if answer.purpose == "correction" else ():
            if self.said(answer.item, answer.curator, label) not in (None, answer.in_sample):
                return answer.model_copy(update={"applies": {label: "withdrawn"}})
        return answer

    def record(self, answer: Answer) -> None:
        """Takes in the next answer of the ledger. It needs a row on its item, if only another curator's."""
        if answer.purpose != "truth" or answer.item not in self.by_item:
            return
        row = self.row_of(answer.item, answer.curator)
        if row is None:
            row = replace(self.by_item[answer.item][0], curator=answer.curator, is_added=True, answers={})
            self._add(row)
        row.curator = row.curator or answer.curator
        for label in answer.applies:
            row.answers.pop(label, None)  # so that they stay in the order of time
            row.answers[label] = answer
        if row.is_anyones and not (row.is_added or row.is_marked) and set(answer.applies.values()) == {"withdrawn"}:
            row.curator = ""
            row.answers.clear()

    def _add(self, row: Row) -> None:
        self.rows.append(row)
        self.by_item.setdefault(row.item, []).append(row)
