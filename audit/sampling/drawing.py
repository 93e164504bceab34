"""Drawing a sample, or a larger one, into one sheet or into the curators' folder."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import polars as pl

from audit.answers.place import share_ledger
from audit.common.errors import AuditError
from audit.compute.workspace import Workspace
from audit.config.schema import Config
from audit.dataset.load import load_dataset
from audit.files.locations import AnyPath, real_location
from audit.files.writing import replacing
from audit.model.terms import CURATOR_COLUMN
from audit.readers.locate import FOLDER_DESIGN, design_beside
from audit.sampling.design import Design, extended_design
from audit.sampling.folder import EarlierFolder, with_curators, with_rounds, write_folder
from audit.sampling.scores import scored_items
from audit.sampling.sheet import Stationery
from audit.sampling.team import Team


@dataclass(frozen=True)
class SampleResult:
    """A sample that was written."""

    sheet: AnyPath  # or the folder of the curators' sheets
    design: AnyPath
    size: int
    corpus: int
    added: int | None  # to the sample that was extended, if any
    shares: Mapping[AnyPath, int] = field(default_factory=dict)  # the new sheets of a folder, and their rows
    earlier_version: AnyPath | None = None  # of a sheet that was extended in its place


@dataclass(frozen=True)
class Drawing:
    """One call of `sample`."""

    stationery: Stationery
    size: int | None
    seed: int | None

    def into_sheet(self, out: AnyPath, extend: AnyPath | None) -> SampleResult:
        """Writes one sheet, which has all the rows of the one to `extend`."""
        listed = self._listed_in(extend) if extend else None
        design = self._design(extend, design_beside(extend or out), listed)
        chosen = design.shuffled().select("id", "weight")
        if extend:
            share_ledger(self.stationery.config, extend, out)
        with replacing(design_beside(out)) as draft:
            design.write(draft)
            earlier_version = self.stationery.write(chosen, out, extend)
        added = None if listed is None else chosen.height - len(listed)
        corpus = self.stationery.items.height
        return SampleResult(out, design_beside(out), chosen.height, corpus, added, earlier_version=earlier_version)

    def into_folder(self, out: AnyPath, extend: AnyPath | None, team: Team) -> SampleResult:
        """Writes a sheet for each curator. The sheets of a folder to `extend` stay as they are."""
        earlier = EarlierFolder.read(extend, self.stationery) if extend else None
        listed = earlier.listed() if earlier else None
        design = with_curators(self._design(extend, (extend or out) / FOLDER_DESIGN, listed), team, earlier)
        if earlier:
            design = with_rounds(design, earlier)
            share_ledger(self.stationery.config, earlier.path, out)
        shares = write_folder(out, design, earlier, team.suffix, self.stationery)
        if earlier and real_location(earlier.path) != real_location(out):
            earlier.copy_sheets(out)
        size = int(design.items["chosen"].sum())
        added = None if listed is None else size - len(listed)
        return SampleResult(out, out / FOLDER_DESIGN, size, self.stationery.items.height, added, shares)

    def _listed_in(self, path: AnyPath) -> pl.Series:
        """A sheet's ids. A further curator's row on an item is no repeat."""
        sheet = self.stationery.read(path)
        voters = sheet.column(CURATOR_COLUMN).str.to_lowercase().fill_null("")
        rows = pl.DataFrame({"id": sheet.ids(self.stationery.config.sheet_key), "voter": voters})
        return rows.filter(pl.col("voter") == pl.first("voter").over("id"))["id"]

    def _design(self, extend: AnyPath | None, path: AnyPath, listed: pl.Series | None) -> Design:
        items = self.stationery.items
        if extend is None or listed is None:
            return Design.draw(items["id"], items["share"].to_numpy(), self.seed or 0, self.size or 0)
        return extended_design(items, extend.name, path, listed, self.seed, self.size)


def stationery_for(config: Config, workspace: Workspace, is_extending: bool) -> Stationery:
    """The truth need not exist, but it may know labels that the model never gives, and the config may name those."""

    def read(with_truth: bool) -> Stationery:
        dataset = load_dataset(config.model_copy(update={"baseline": None}), workspace, with_truth=with_truth)
        return Stationery(config, workspace, dataset.spec.labels.names, scored_items(dataset, workspace))

    if is_extending or not config.truth.path:  # a sheet's own labels are enough
        with suppress(AuditError):
            return read(with_truth=False)
    with suppress(AuditError):
        return read(with_truth=True)
    return read(with_truth=False)
