"""A sample as it is before it is extended: one sheet, or the curators' folder."""

from dataclasses import dataclass, replace

import polars as pl

from audit.answers.ledger import Ledger
from audit.answers.place import ledger_folder
from audit.answers.sample import SampleRows
from audit.answers.votes import voter_of
from audit.common.errors import AuditError
from audit.files.locations import AnyPath, as_path
from audit.files.tree import is_folder
from audit.files.writing import replace_file
from audit.model.terms import ASKED_COLUMN
from audit.readers.locate import FOLDER_DESIGN, design_beside, locate
from audit.sampling.design import Design
from audit.sampling.sheet import Stationery

NO_ROWS = pl.DataFrame(schema={"id": pl.String, "voter": pl.String})


@dataclass(frozen=True)
class EarlierSample:
    """Only a single sheet may have lost its design."""

    path: AnyPath
    is_folder: bool
    design: Design | None
    sheets: list[AnyPath]
    rows: pl.DataFrame  # the `id` and `voter` of every row, in the sheets or from the app
    listed: pl.Series  # the ids of the sample; a further curator's row on an item is no repeat
    waiting: int  # the items of which a row is not reviewed, or that have none

    @classmethod
    def read(cls, path: AnyPath, stationery: Stationery) -> "EarlierSample":
        """Reads the design, every sheet and the ledger."""
        is_shared = is_folder(path)
        place = design_of(path, is_shared)
        design = Design.read(place) if place.is_file() else None
        if is_shared and design is None:
            raise AuditError(f"{path} has no {FOLDER_DESIGN}, and the weights rest on it. Put it back.")
        sheets = (
            [as_path(file.location) for file in locate(str(path), may_be_empty=True).files] if is_shared else [path]
        )
        cells = list(map(stationery.read, sheets))
        sample = SampleRows(cells, stationery.config)
        on_file = _rows_of(sample)
        ledger = Ledger(ledger_folder(stationery.config, str(path)))
        ledger.refresh()
        for answer in ledger.answers:
            sample.record(answer)
        rows = _rows_of(sample)
        if is_shared and design:
            listed = pl.concat([design.items.filter("chosen")["id"], rows["id"]]).unique(maintain_order=True)
        else:
            listed = on_file.filter(pl.col("voter") == pl.first("voter").over("id"))["id"]
            listed = listed.extend_constant(None, cells[0].height - on_file.height)  # rows that have lost their id
        if design and design.labels is None:
            labels = [label for label in stationery.asked if sample.seems_asked_about(label)]
            design = replace(
                design, items=design.items.with_columns(pl.lit(len(labels)).alias(ASKED_COLUMN)), labels=labels
            )
        done = [item for item, own in sample.by_item.items() if all(row.is_reviewed for row in own)]
        chosen = design.items.filter("chosen")["id"] if design else listed
        return cls(path, is_shared, design, sheets, rows, listed, int((~chosen.is_in(done)).sum()))

    @property
    def chosen(self) -> pl.DataFrame:
        """The design's rows of the items that it chose."""
        assert self.design is not None
        return self.design.items.filter("chosen")

    def copy_sheets(self, out: AnyPath) -> None:
        """Copies a folder's to another, byte for byte."""
        for sheet in self.sheets:
            replace_file(out / str(sheet)[len(str(self.path)) + 1 :], sheet.read_bytes())


def design_of(sample: AnyPath, is_shared: bool) -> AnyPath:
    """Where a sample's design is kept."""
    return sample / FOLDER_DESIGN if is_shared else design_beside(sample)


def _rows_of(sample: SampleRows) -> pl.DataFrame:
    rows = [(row.item, voter_of(row.curator)) for row in sample.rows]
    return pl.DataFrame(rows, schema=NO_ROWS.schema, orient="row")
