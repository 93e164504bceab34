"""A sample's sheets: a blank one, and one that is read again to be extended."""

from dataclasses import dataclass

import polars as pl

from audit.answers.sample import with_label_columns
from audit.answers.sheets import Sheet, save_sheet
from audit.common.errors import AuditError
from audit.common.names import Names
from audit.common.wording import quoted
from audit.compute.workspace import Workspace
from audit.config.schema import Config, TableSection
from audit.files.locations import AnyPath, lies_in
from audit.inputs.attributes import attribute_columns
from audit.inputs.ids import split_key
from audit.inputs.opening import staging_in
from audit.inputs.sheets import is_sample_sheet
from audit.model.terms import CURATOR_COLUMN, NOTE_COLUMN, REVIEWED_COLUMN, WEIGHT_COLUMN, Metric
from audit.readers.format import ReadOptions
from audit.readers.opened import open_files
from audit.sampling.design import Interest


@dataclass(frozen=True)
class Stationery:
    """Reads and writes the sheets of one audit's labels and scored `items`."""

    config: Config
    workspace: Workspace
    labels: list[str]
    asked: list[str]  # those that get a column
    items: pl.DataFrame
    interests: list[Interest]  # of each label
    minimums: list[dict[Metric, float]]

    def blank(self, chosen: pl.DataFrame) -> Sheet:
        """A sheet of the chosen items. If they have a `curator`, so has the sheet, and a column for notes."""
        key = self.config.sheet_key
        chosen = chosen.join(self.items, on="id", how="left", maintain_order="left")
        described = {name: column for name, column in attribute_columns(self.config).items() if name in chosen.columns}
        shown = {column: chosen[name] for name, column in described.items() if column not in Names(key)}
        shown = {column: cells for column, cells in shown.items() if cells.count()}  # the truth may hold them alone
        empty = pl.repeat(None, chosen.height, dtype=pl.String, eager=True)
        own = {REVIEWED_COLUMN: empty}
        if "curator" in chosen.columns:
            own |= {NOTE_COLUMN: empty, CURATOR_COLUMN: chosen["curator"]}
        own[WEIGHT_COLUMN] = chosen["weight"]
        taken = Names([*key, *shown, *own])
        if clashing := quoted(label for label in self.asked if label in taken):
            raise AuditError(f"The sheet needs the column {clashing} for itself. Rename that label, or leave it out.")
        ids = split_key(chosen["id"], len(key))
        columns = [*ids, *shown.values(), *[empty] * len(self.asked), *own.values()]
        return Sheet("", [*key, *shown, *self.asked, *own], columns)

    def read(self, path: AnyPath) -> Sheet:
        """The filled rows of a sheet that is to be extended. Raises if it is none."""
        key = self.config.sheet_key
        truth = self.config.truth
        keys = truth if truth.path and lies_in(path, truth.path) else TableSection()
        tables = open_files(str(path), ReadOptions(staging_in(self.workspace), "truth", keys, wanted=key)).tables
        sheet = Sheet.of(tables)
        if not is_sample_sheet(tables[0]) or any(sheet.names.find(name) is None for name in key):
            needed = quoted([*key, REVIEWED_COLUMN, WEIGHT_COLUMN])
            raise AuditError(f"{path.name} is not a sample's sheet: it needs the columns {needed}.")
        return sheet.rows_where(sheet.frame.select(pl.any_horizontal(pl.all().is_not_null())).to_series())

    def write(self, chosen: pl.DataFrame, out: AnyPath, earlier: AnyPath | None = None) -> AnyPath | None:
        """Writes a sheet with the answers that the `earlier` one has. Returns where any replaced file is kept."""

        def content() -> bytes:
            sheet = self._extended(self.read(earlier), chosen) if earlier else self.blank(chosen)
            if out.suffix.lower() == ".xlsx":
                return sheet.as_workbook(self.config.truth.sheet or "Sample")
            return sheet.as_csv()

        return save_sheet(out, content)

    def _extended(self, earlier: Sheet, chosen: pl.DataFrame) -> Sheet:
        """The earlier sheet with new weights, followed by the chosen items that it lacks."""
        listed = earlier.ids(self.config.sheet_key)
        weights = listed.replace_strict(chosen["id"], chosen["weight"], default=None, return_dtype=pl.Float64)
        new = chosen.filter(~pl.col("id").is_in(listed.implode()))
        earlier = with_label_columns(earlier, self.asked, self.config)
        return earlier.with_column(WEIGHT_COLUMN, weights).followed_by(self.blank(new))
