"""The `sample` command: a sheet of the items that are most worth reviewing, with its design beside it."""

from audit.common.errors import AuditError
from audit.compute.workspace import Progress, open_workspace
from audit.config.schema import Config
from audit.files.locations import AnyPath, real_location
from audit.files.tree import is_folder
from audit.model.terms import SHEET_SUFFIXES
from audit.readers.locate import design_beside
from audit.readers.registry import TABLE_SUFFIXES
from audit.sampling.drawing import SampleResult, sized_design, stationery_for, write_design
from audit.sampling.earlier import EarlierSample
from audit.sampling.folder import refuse_used_folder
from audit.sampling.team import Team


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
        raise AuditError(
            "--out goes with --size or --extend. Without any of them, `sample` plans the next round itself."
        )
    team = team or Team()
    is_shared = is_folder(extend) if extend else bool(team.curators)
    if team != Team() and not is_shared:
        raise AuditError("--overlap and --format go with --curators, and a single sheet cannot be extended by those.")
    if not is_shared:
        _refuse_to_overwrite(out, extend)
    elif not (extend and real_location(out) == real_location(extend)):
        refuse_used_folder(out)
    with open_workspace(config.compute.model_copy(update={"dask": None}), progress) as workspace:
        stationery = stationery_for(config, workspace, is_extending=bool(extend), cutoffs={})
        earlier = EarlierSample.read(extend, stationery) if extend else None
        design = sized_design(stationery, earlier, size, seed)
        return write_design(design, stationery, out, earlier, team if is_shared else None)


def _refuse_to_overwrite(out: AnyPath, extend: AnyPath | None) -> None:
    if out.suffix.lower() not in SHEET_SUFFIXES:
        raise AuditError(f"A sheet is written as .csv or .xlsx, and {out.name} is neither. Change its ending.")
    rivals = [out]
    if design_beside(out).exists():
        rivals += [out.with_suffix(suffix) for suffix in TABLE_SUFFIXES]
    for path in rivals:
        if path.exists() and not (extend and real_location(path) == real_location(extend)):
            raise AuditError(f"{path} exists and may hold answers. Choose another name, or top it up with --extend.")
