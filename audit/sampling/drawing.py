"""Drawing a sample, or a larger one, into one sheet or into the curators' folder."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field, replace

from audit.answers.place import share_ledger
from audit.common.errors import AuditError
from audit.compute.workspace import Workspace
from audit.config.schema import Config
from audit.dataset.load import load_dataset
from audit.files.locations import AnyPath, real_location
from audit.files.writing import replacing
from audit.sampling.design import Design, extended_design
from audit.sampling.earlier import NO_ROWS, EarlierSample, design_of
from audit.sampling.folder import with_curators, with_rounds, write_folder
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


def sized_design(stationery: Stationery, earlier: EarlierSample | None, size: int | None, seed: int | None) -> Design:
    """The design of a sample of a given size, or of the least that keeps an earlier one and covers today's corpus."""
    items = stationery.items
    if earlier is None:
        return Design.draw(items["id"], items["share"].to_numpy(), seed or 0, size or 0)
    place = design_of(earlier.path, earlier.is_folder)
    return extended_design(items, earlier.path.name, place, earlier.listed, seed, size)


def write_design(
    design: Design, stationery: Stationery, out: AnyPath, earlier: EarlierSample | None, team: Team | None
) -> SampleResult:
    """Writes a design with its sheets: a folder of them for a `team`, and otherwise one."""
    design = design.asking(
        stationery.asked, earlier.design if earlier else None, (earlier.rows if earlier else NO_ROWS)["id"]
    )
    size = int(design.items["chosen"].sum())
    added = size - len(earlier.listed) if earlier else None
    result = SampleResult(out, design_of(out, team is not None), size, stationery.items.height, added)
    if earlier:
        share_ledger(stationery.config, earlier.path, out)
    if team is None:
        with replacing(result.design) as draft:
            design.write(draft)
            kept = stationery.write(design.shuffled().select("id", "weight"), out, earlier.path if earlier else None)
        return replace(result, earlier_version=kept)

    design = with_curators(design, team, earlier)
    shares = write_folder(out, with_rounds(design, earlier) if earlier else design, earlier, team.suffix, stationery)
    if earlier and real_location(earlier.path) != real_location(out):
        earlier.copy_sheets(out)
    return replace(result, shares=shares)


def stationery_for(
    config: Config, workspace: Workspace, is_extending: bool, cutoffs: Mapping[str, float | None]
) -> Stationery:
    """The truth need not exist, but it may know labels that the model never gives, and the config may name those."""

    def read(with_truth: bool) -> Stationery:
        dataset = load_dataset(config.model_copy(update={"baseline": None}), workspace, with_truth=with_truth)
        items, interests = scored_items(
            dataset.at_cutoffs(cutoffs), workspace, () if cutoffs else set(dataset.auto_labels)
        )
        labels = dataset.spec.labels
        return Stationery(config, workspace, labels.names, labels.asked, items, interests, dataset.spec.minimums)

    if is_extending or not config.truth.path:  # a sheet's own labels are enough
        with suppress(AuditError):
            return read(with_truth=False)
    with suppress(AuditError):
        return read(with_truth=True)
    return read(with_truth=False)
