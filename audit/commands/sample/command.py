"""The `sample` command: a sheet of the items that are most worth reviewing, with its design beside it."""

from contextlib import suppress
from dataclasses import dataclass

import numpy as np
import polars as pl

from audit.commands.sample.design import Design, priorities_of
from audit.commands.sample.scores import scored_items
from audit.commands.sample.sheet import blank_sheet, read_sheet, with_answers, write_sheet
from audit.common.errors import AuditError
from audit.common.names import Aliases
from audit.common.wording import count
from audit.compute.workspace import Progress, Workspace, open_workspace
from audit.config.schema import Config
from audit.dataset.load import load_dataset
from audit.files.locations import AnyPath, real_location
from audit.files.writing import replacing
from audit.inputs.cell_stats import Occurrences
from audit.inputs.opening import staging_in
from audit.model.terms import SHEET_SUFFIXES
from audit.readers.locate import design_beside
from audit.readers.registry import TABLE_SUFFIXES


@dataclass(frozen=True)
class SampleResult:
    """A sample that was written."""

    sheet: AnyPath
    design: AnyPath
    size: int
    corpus: int
    added: int | None  # to the sheet that was extended, if any


def write_sample(
    config: Config,
    size: int | None,
    out: AnyPath,
    seed: int | None,
    extend: AnyPath | None,
    progress: Progress | None = None,
) -> SampleResult:
    """Draws a sample and writes it. `size` includes the items of the sheet to `extend`.

    Without a size, that sheet gains just the new items that it takes to cover today's corpus.
    """
    if size is None and extend is None:
        raise AuditError("--size is missing. Say how many items to review, as in --size 500.")
    _refuse_to_overwrite(out, extend)
    key = config.key_of(config.predictions) or ["id"]
    with open_workspace(config.compute.model_copy(update={"dask": None}), progress) as workspace:
        earlier = read_sheet(extend, key, staging_in(workspace), Aliases(config.aliases)) if extend else None
        labels, items = _labels_and_items(config, workspace, is_extending=bool(extend))
    if extend and earlier:
        design = _extended(items, extend, earlier.ids(key), seed, size)
    else:
        design = Design.draw(items["id"], items["share"].to_numpy(), seed or 0, size or 0)

    chosen = design.shuffled().select("id", "weight").join(items, on="id", how="left", maintain_order="left")
    sheet = blank_sheet(config, key, labels, chosen)
    sheet = with_answers(sheet, earlier, key) if earlier else sheet
    with replacing(out) as sheet_draft, replacing(design_beside(out)) as design_draft:
        design.write(design_draft)
        write_sheet(sheet, sheet_draft, as_workbook=out.suffix.lower() == ".xlsx")
    added = chosen.height - len(earlier.ids(key)) if earlier else None
    return SampleResult(out, design_beside(out), chosen.height, items.height, added)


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


def _extended(items: pl.DataFrame, path: AnyPath, listed: pl.Series, seed: int | None, size: int | None) -> Design:
    """Items keep the shares that they were drawn with, whatever the model has learned since."""
    has_design = design_beside(path).exists()
    if has_design:
        earlier = Design.read(design_beside(path))
        if seed not in (None, earlier.seed):
            raise AuditError(f"{path.name} was drawn with the seed {earlier.seed}. Leave out --seed to extend it.")
        seed, shares = earlier.seed, earlier.items.select("id", "share")
        still_wanted = pl.concat([items["id"], listed]).unique().to_frame()
        kept = shares.join(still_wanted, on="id", how="semi", maintain_order="left")
        items = pl.concat([kept, items.select("id", "share").join(shares, on="id", how="anti", maintain_order="left")])
    if strangers := Occurrences.of(listed.filter(~listed.is_in(items["id"].implode()).fill_null(False)).fill_null("")):
        raise AuditError(
            f"{path.name} has {count(strangers.count, 'row')} of unknown items ({strangers.examples}). Restore the ids."
        )
    if repeated := Occurrences.of(listed.filter(listed.is_duplicated()).unique()):
        raise AuditError(
            f"{path.name} has {count(repeated.count, 'id')} twice ({repeated.examples}). Keep one row for each."
        )
    priorities = priorities_of(items["id"], items["share"].to_numpy(), seed or 0)
    needed = np.count_nonzero(priorities <= priorities[items["id"].is_in(listed.implode()).to_numpy()].max(initial=0))
    if (size or 0) < needed and not has_design and needed > len(listed):
        raise AuditError(
            f"{design_beside(path).name} is missing, and the weights rest on it. Put it back beside {path.name}."
        )
    if size and size < needed:
        raise AuditError(
            f"--size counts the rows that {path.name} already has. To keep them all, give at least {needed:,}."
        )
    return Design.draw(items["id"], items["share"].to_numpy(), seed or 0, size or int(needed))
