"""The `sample` command: a sheet of the items that are most worth reviewing, with its design beside it."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field

import polars as pl

from audit.commands.sample.design import Design, extended_design
from audit.commands.sample.folder import EarlierFolder, refuse_used_folder, with_curators, write_folder
from audit.commands.sample.scores import scored_items
from audit.commands.sample.sheet import Sheet, blank_sheet, read_sheet, require_labels, store_sheet
from audit.commands.sample.team import Team
from audit.common.errors import AuditError
from audit.common.names import Aliases
from audit.compute.workspace import Progress, Workspace, open_workspace
from audit.config.schema import Config
from audit.dataset.load import load_dataset
from audit.files.locations import AnyPath, real_location
from audit.files.tree import is_folder
from audit.files.writing import replacing
from audit.inputs.opening import staging_in
from audit.model.terms import SHEET_SUFFIXES
from audit.readers.locate import FOLDER_DESIGN, design_beside
from audit.readers.registry import TABLE_SUFFIXES


@dataclass(frozen=True)
class SampleResult:
    """A sample that was written."""

    sheet: AnyPath  # or the folder of the curators' sheets
    design: AnyPath
    size: int
    corpus: int
    added: int | None  # to the sample that was extended, if any
    shares: Mapping[AnyPath, int] = field(default_factory=dict)  # the rows that each sheet of a folder has gained


def write_sample(
    config: Config,
    size: int | None,
    out: AnyPath,
    seed: int | None,
    extend: AnyPath | None,
    progress: Progress | None = None,
    team: Team | None = None,
) -> SampleResult:
    """Draws a sample and writes it. `size` includes the items of the sheet or folder to `extend`.

    Without a size, that sample gains just the new items that it takes to cover today's corpus.
    """
    if size is None and extend is None:
        raise AuditError("--size is missing. Say how many items to review, as in --size 500.")
    team = team or Team()
    is_shared = is_folder(extend) if extend else bool(team.curators)
    if team != Team() and not is_shared:
        raise AuditError("--overlap and --format go with --curators, and a single sheet cannot be extended by those.")
    if not is_shared:
        _refuse_to_overwrite(out, extend)
    elif not (extend and real_location(out) == real_location(extend)):
        refuse_used_folder(out)
    with open_workspace(config.compute.model_copy(update={"dask": None}), progress) as workspace:
        drawing = _Drawing(config, workspace, size, seed, *_labels_and_items(config, workspace, bool(extend)))
        return drawing.write_folder(out, extend, team) if is_shared else drawing.write_sheet(out, extend)


@dataclass(frozen=True)
class _Drawing:
    config: Config
    workspace: Workspace
    size: int | None
    seed: int | None
    labels: list[str]
    items: pl.DataFrame

    def write_sheet(self, out: AnyPath, extend: AnyPath | None) -> SampleResult:
        listed = None
        if extend:
            earlier = self._read(extend)
            rows = pl.DataFrame({"id": earlier.ids(self.config.sheet_key), "voter": earlier.curators()})
            listed = rows.filter(pl.col("voter") == pl.first("voter").over("id"))["id"]  # others' rows are no repeats
            design = extended_design(self.items, extend.name, design_beside(extend), listed, self.seed, self.size)
        else:
            design = self._new_design()
        chosen = design.shuffled().select("id", "weight")
        with replacing(design_beside(out)) as draft:
            design.write(draft)
            store_sheet(self._blank(chosen), out, extend, self._read, self.config.sheet_key)
        added = None if listed is None else chosen.height - len(listed)
        return SampleResult(out, design_beside(out), chosen.height, self.items.height, added)

    def write_folder(self, out: AnyPath, extend: AnyPath | None, team: Team) -> SampleResult:
        earlier = listed = None
        if extend:
            earlier = EarlierFolder.read(extend, self._read)
            listed = earlier.listed(self.config.sheet_key)
            design = extended_design(self.items, extend.name, extend / FOLDER_DESIGN, listed, self.seed, self.size)
        else:
            design = self._new_design()
        design = with_curators(design, team, earlier.design if earlier else None)
        shares = write_folder(out, design, earlier, team.suffix, self._blank, self._read, self.config.sheet_key)
        size = int(design.items["chosen"].sum())
        added = None if listed is None else size - len(listed)
        return SampleResult(out, out / FOLDER_DESIGN, size, self.items.height, added, shares)

    def _new_design(self) -> Design:
        return Design.draw(self.items["id"], self.items["share"].to_numpy(), self.seed or 0, self.size or 0)

    def _blank(self, chosen: pl.DataFrame) -> Sheet:
        described = chosen.join(self.items, on="id", how="left", maintain_order="left")
        return blank_sheet(self.config, self.config.sheet_key, self.labels, described)

    def _read(self, path: AnyPath) -> Sheet:
        sheet = read_sheet(path, self.config.sheet_key, staging_in(self.workspace), Aliases(self.config.aliases))
        require_labels(sheet, self.labels)
        return sheet


def _labels_and_items(config: Config, workspace: Workspace, is_extending: bool) -> tuple[list[str], pl.DataFrame]:
    """The truth need not exist, but it may know labels that the model never gives, and the config may name those."""

    def read(with_truth: bool) -> tuple[list[str], pl.DataFrame]:
        dataset = load_dataset(config.model_copy(update={"baseline": None}), workspace, with_truth=with_truth)
        return dataset.spec.labels.names, scored_items(dataset, workspace)

    if is_extending or not config.truth.path:  # a sheet's own labels are enough
        with suppress(AuditError):
            return read(with_truth=False)
    with suppress(AuditError):
        return read(with_truth=True)
    return read(with_truth=False)


def _refuse_to_overwrite(out: AnyPath, extend: AnyPath | None) -> None:
    if out.suffix.lower() not in SHEET_SUFFIXES:
        raise AuditError(f"A sheet is written as .csv or .xlsx, and {out.name} is neither. Change its ending.")
    rivals = [out]
    if design_beside(out).exists():
        rivals += [out.with_suffix(suffix) for suffix in TABLE_SUFFIXES]
    for path in rivals:
        if path.exists() and not (extend and real_location(path) == real_location(extend)):
            raise AuditError(f"{path} exists and may hold answers. Choose another name, or top it up with --extend.")
