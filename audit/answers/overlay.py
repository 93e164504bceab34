"""A sample's sheets as an audit reads them: with the app's answers, the last round's weights, and later labels."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

import polars as pl

from audit.answers.later_labels import AskedLabels, LaterCells, LaterLabels, later_answers
from audit.answers.ledger import Answer
from audit.answers.sample import Row, SampleRows, SampleSheet
from audit.answers.sheets import Sheet
from audit.answers.votes import Pair
from audit.common.names import Aliases, Names
from audit.common.wording import count, quoted
from audit.config.schema import Config
from audit.inputs.sheets import UNASKED, is_sample_sheet
from audit.model.plan import RoundPlan, read_design_notes
from audit.model.terms import REVIEWED_COLUMN, ROUND_COLUMN, WEIGHT_COLUMN
from audit.readers.table import Table

_FILLED_DOWN = 3  # fewer such rows are taken for changes of mind


class SampleOverlay:
    """Amends the truth's tables as they are opened. No file is changed."""

    def __init__(self, answers: Sequence[Answer], config: Config) -> None:
        self._answers = [answer for answer in answers if answer.purpose != "queue"]
        self._config = config
        self._sample = SampleRows([], config)
        self._rows: list[Row] = []
        self._asked: AskedLabels | None = None
        self._has_design = False
        self._new_labels: list[str] = []
        self.plan: RoundPlan | None = None
        self.unasked: list[Pair] = []  # the pairs of a reviewed item and a new label that nobody has answered

    def __call__(self, tables: list[Table], design: Table | None) -> list[Table]:
        """The tables with the ledger's answers in their rows, and after a further round with that round's weights."""
        by_file = [list(group) for _, group in groupby(tables, lambda table: table.files[0][0])]
        of_sheets = [own for own in by_file if is_sample_sheet(own[0])]
        weights = self._read_design(design) if design else None
        items = None if self._new_labels else {answer.item for answer in self._answers}
        sample = self._sample = SampleRows(list(map(Sheet.of, of_sheets)), self._config, self._new_labels, only=items)
        for answer in self._answers:
            sample.record(answer)
        self._rows = [row for row in sample.rows if row.answers]
        if not (self._answers or self._new_labels) and weights is None:
            return tables

        answers = later_answers(self._answers, Aliases(self._config.aliases))
        later = LaterLabels(sample, self._asked, self._has_design).cells(self._new_labels, answers)
        self.unasked = later.unasked
        amended = [table for own in by_file if not is_sample_sheet(own[0]) for table in own]
        for sheet, (table, *_) in zip(sample.sheets, of_sheets, strict=True):
            cells = sheet.cells if weights is None else _with_weights(sheet, weights)
            rows = [row for row in sample.rows if row.sheet is sheet and (row.answers or id(row) in later.by_row)]
            cells = self._with_answers(cells, sheet, rows, later)
            amended.append(replace(table, is_escaped=False).holding(cells.header, cells.frame))
        return amended

    def note_new_labels(self, labels: Sequence[str]) -> bool:
        """Whether any of the model's labels came after some of the sample. If so, the truth must be opened again."""
        self._new_labels = LaterLabels(self._sample, self._asked, self._has_design).among(labels)
        return bool(self._new_labels)

    def has_seen(self, label: str) -> bool:
        """Whether a sheet has a column for a label, or the ledger an answer."""
        is_on_file = any(sheet.columns_of(label) for sheet in self._sample.sheets)
        return is_on_file or any(label in answer.applies for answer in self._answers)

    def corrections(self) -> list[Answer]:
        """Those of the ledger, as the sample has left them."""
        return [self._sample.as_it_stands(answer) for answer in self._answers if answer.purpose == "correction"]

    def problems(self) -> Iterator[str]:
        """The problems of answers from the app that would turn into noes which nobody meant."""
        wiped = [row for row in self._rows if row.is_wiped]
        if len(wiped) >= _FILLED_DOWN:
            yield (
                f"{wiped[0].sheet.cells.name} marks rows as reviewed without any label, which would overrule the "
                f"labels that {count(len(wiped), 'item')} got in the app ({quoted((row.item for row in wiped), 3)}). "
                "Clear those marks, or if no label applies, say so in the app."
            )

    def _read_design(self, design: Table) -> pl.DataFrame | None:
        """Takes in its plan and its labels, and returns its weights if they replace those of the sheets."""
        self._has_design = True
        self.plan, labels = read_design_notes(pl.read_parquet_metadata(design.files[0][0].path))
        if labels is not None:
            self._asked = AskedLabels.of(design, labels, Aliases(self._config.aliases))
        return _weights_in(design) if ROUND_COLUMN in design.header else None

    def _with_answers(self, cells: Sheet, sheet: SampleSheet, rows: list[Row], later: LaterCells) -> Sheet:
        if not rows:
            return cells
        cells = cells.with_column(sheet.curator_column, cells.column(sheet.curator_column))
        added = [row for row in rows if row.is_added]
        order = [*range(cells.height), *(row.number for row in added)]
        places = {id(row): place for place, row in enumerate(added, cells.height)}
        changes: dict[int, dict[int, str | None]] = {}
        for row in rows:
            place = places.get(id(row), row.number)
            for at, text in self._cells_of(row, cells.names, later):
                changes.setdefault(at, {})[place] = text
        columns = [column.gather(order) for column in cells.columns]
        for at, texts in changes.items():
            columns[at] = columns[at].scatter(list(texts), pl.Series(list(texts.values()), dtype=pl.String))
        return Sheet(cells.name, cells.header, columns)

    def _cells_of(self, row: Row, header: Names, later: LaterCells) -> Iterator[tuple[int, str | None]]:
        """The column and the text of each cell that the ledger's answers change, or a later label."""
        yes = str(next(iter(self._config.truth.words.yes), "yes"))
        yield header.matches(row.sheet.curator_column)[0], row.curator
        if row.is_added or row.is_reviewed != row.is_marked:
            yield header.matches(REVIEWED_COLUMN)[0], "yes" if row.is_reviewed else "no"
        for at, said in row.from_the_ledger().items():
            if said != row.on_file(header.names[at]):
                yield at, yes if said == "yes" else None
        for at, applies in later.by_row.get(id(row), {}).items():
            yield at, {True: yes, False: None, None: UNASKED}[applies]


def _weights_in(design: Table) -> pl.DataFrame:
    positions = {name: design.header.index(name) for name in ("id", "weight", "chosen")}
    columns = design.read(positions.values())
    return pl.DataFrame({name: columns[at] for name, at in positions.items()}).filter("chosen")


def _with_weights(sheet: SampleSheet, weights: pl.DataFrame) -> Sheet:
    """A row that the design does not know keeps its own."""
    drawn = sheet.ids.replace_strict(weights["id"], weights["weight"], default=None, return_dtype=pl.Float64)
    written = sheet.cells.column(WEIGHT_COLUMN).cast(pl.Float64, strict=False)
    return sheet.cells.with_column(WEIGHT_COLUMN, drawn.fill_null(written))
