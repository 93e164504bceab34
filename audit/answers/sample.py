"""A sample's sheets with the ledger's answers laid over them: as the app shows them, and as an audit reads them."""

from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field, replace
from datetime import datetime
from functools import cache, partial
from itertools import groupby
from typing import NamedTuple

import polars as pl

from audit.answers.ledger import Answer, Said
from audit.answers.sheets import Sheet
from audit.answers.votes import resolve, voter_of
from audit.common.names import Aliases, Names
from audit.common.wording import count, quoted
from audit.compute.workspace import Workspace
from audit.config.schema import Config
from audit.inputs.marks import read_marks
from audit.inputs.opening import staging_in
from audit.inputs.sheets import is_sample_sheet
from audit.inputs.values import UNKNOWN, YES, parse_truth
from audit.model.terms import CURATOR_COLUMN, REVIEWED_COLUMN, ROUND_COLUMN, SHEET_SUFFIXES, WEIGHT_COLUMN
from audit.readers.excel import EXCEL
from audit.readers.format import ReadOptions
from audit.readers.locate import Located, fetch, snapshots
from audit.readers.opened import digest_input
from audit.readers.registry import open_file
from audit.readers.table import Table

_FILLED_DOWN = 3  # fewer such rows are taken for changes of mind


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


class SampleSheet:
    """One sheet, and what its cells say about each label."""

    def __init__(self, sheet: Sheet, config: Config) -> None:
        self.cells = sheet
        own = config.truth.curator
        self.curator_column = own if own and own in sheet.names else CURATOR_COLUMN
        self.ids = sheet.ids(config.sheet_key)
        self.is_marked = read_marks(sheet.column(REVIEWED_COLUMN), config.truth.unknown)[0]
        aliases = Aliases(config.aliases)
        labels = Names(aliases[name] for name in sheet.header)
        self.columns_of = cache(lambda label: labels.matches(aliases[label]))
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

    def unasked(self, labels: Sequence[str]) -> list[str]:
        """Those of the labels that came after the row was answered in the app, and would pass for noes."""
        if self.is_marked or not self.is_reviewed:
            return []
        answered = set(self.from_the_ledger())
        return [label for label in labels if not answered.issuperset(self.sheet.columns_of(label))]


class SampleRows:
    """The rows of a sample's sheets, or those of `only` some items."""

    def __init__(self, sheets: Sequence[Sheet], config: Config, only: Container[str] | None = None) -> None:
        self.sheets = [SampleSheet(sheet, config) for sheet in sheets]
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


class SampleOverlay:
    """Amends the truth's tables as they are opened. No file is changed."""

    def __init__(self, answers: Sequence[Answer], config: Config) -> None:
        self._answers = [answer for answer in answers if answer.purpose != "queue"]
        self._config = config
        self._sample = SampleRows([], config)
        self._rows: list[Row] = []

    def __call__(self, tables: list[Table], design: Table | None) -> list[Table]:
        """The tables with the ledger's answers in their rows, and after a further round with that round's weights."""
        weights = _weights_in(design) if design and ROUND_COLUMN in design.header else None
        if not self._answers and weights is None:
            return tables
        by_file = [list(group) for _, group in groupby(tables, lambda table: table.files[0][0])]
        of_sheets = [own for own in by_file if is_sample_sheet(own[0])]
        items = {answer.item for answer in self._answers}
        sample = self._sample = SampleRows(list(map(Sheet.of, of_sheets)), self._config, only=items)
        for answer in self._answers:
            sample.record(answer)
        self._rows = [row for row in sample.rows if row.answers]

        amended = [table for own in by_file if not is_sample_sheet(own[0]) for table in own]
        for sheet, (table, *_) in zip(sample.sheets, of_sheets, strict=True):
            cells = sheet.cells if weights is None else _with_weights(sheet, weights)
            cells = self._with_answers(cells, sheet, [row for row in self._rows if row.sheet is sheet])
            amended.append(replace(table, is_escaped=False).holding(cells.header, cells.frame))
        return amended

    def corrections(self) -> list[Answer]:
        """Those of the ledger, as the sample has left them."""
        return [self._sample.as_it_stands(answer) for answer in self._answers if answer.purpose == "correction"]

    def problems(self, labels: Sequence[str]) -> Iterator[str]:
        """The problems of answers from the app that would turn into noes which nobody meant."""
        wiped = [row for row in self._rows if row.is_wiped]
        if len(wiped) >= _FILLED_DOWN:
            yield (
                f"{wiped[0].sheet.cells.name} marks rows as reviewed without any label, which would overrule the "
                f"labels that {count(len(wiped), 'item')} got in the app ({quoted((row.item for row in wiped), 3)}). "
                "Clear those marks, or if no label applies, say so in the app."
            )
        unasked = [own for row in self._rows if (own := row.unasked(labels))]
        if unasked:
            yield (
                f"In the app, {count(len(unasked), 'item was', 'items were')} labelled before there was a label "
                f"{quoted(unasked[0])}. Have the curators answer them again there, or leave it out of `labels`."
            )

    def _with_answers(self, cells: Sheet, sheet: SampleSheet, rows: list[Row]) -> Sheet:
        if not rows:
            return cells
        cells = cells.with_column(sheet.curator_column, cells.column(sheet.curator_column))
        added = [row for row in rows if row.is_added]
        order = [*range(cells.height), *(row.number for row in added)]
        places = {id(row): place for place, row in enumerate(added, cells.height)}
        changes: dict[int, dict[int, str | None]] = {}
        for row in rows:
            place = places.get(id(row), row.number)
            for at, text in self._cells_of(row, cells.names):
                changes.setdefault(at, {})[place] = text
        columns = [column.gather(order) for column in cells.columns]
        for at, texts in changes.items():
            columns[at] = columns[at].scatter(list(texts), pl.Series(list(texts.values()), dtype=pl.String))
        return Sheet(cells.name, cells.header, columns)

    def _cells_of(self, row: Row, header: Names) -> Iterator[tuple[int, str | None]]:
        """The column and the text of each cell that the ledger's answers change."""
        yes = str(next(iter(self._config.truth.words.yes), "yes"))
        yield header.matches(row.sheet.curator_column)[0], row.curator
        if row.is_added or row.is_reviewed != row.is_marked:
            yield header.matches(REVIEWED_COLUMN)[0], "yes" if row.is_reviewed else "no"
        for at, said in row.from_the_ledger().items():
            if said != row.on_file(header.names[at]):
                yield at, yes if said == "yes" else None


def _weights_in(design: Table) -> pl.DataFrame:
    positions = {name: design.header.index(name) for name in ("id", "weight", "chosen")}
    columns = design.read(positions.values())
    return pl.DataFrame({name: columns[at] for name, at in positions.items()}).filter("chosen")


def _with_weights(sheet: SampleSheet, weights: pl.DataFrame) -> Sheet:
    """A row that the design does not know keeps its own."""
    drawn = sheet.ids.replace_strict(weights["id"], weights["weight"], default=None, return_dtype=pl.Float64)
    written = sheet.cells.column(WEIGHT_COLUMN).cast(pl.Float64, strict=False)
    return sheet.cells.with_column(WEIGHT_COLUMN, drawn.fill_null(written))
