"""`sample` without a size: audits the sample so far, and draws its next round."""

from dataclasses import dataclass, field, replace

from audit.commands import steps
from audit.commands.provenance import describe_run
from audit.commands.steps import RunContext
from audit.common.errors import AuditError
from audit.compute.workspace import Progress, Workspace, open_workspace
from audit.config.schema import Config
from audit.files.locations import AnyPath
from audit.model.plan import RoundPlan
from audit.model.report import Report
from audit.sampling.aims import aims_of
from audit.sampling.design import Design
from audit.sampling.drawing import stationery_for, write_design
from audit.sampling.earlier import EarlierSample
from audit.sampling.outlook import RoundResult, describe_round
from audit.sampling.place import place_of_rounds
from audit.sampling.rounds import first_round, next_round, plan_behind
from audit.sampling.team import Team


@dataclass(frozen=True)
class RoundRequest:
    """What was said about a round."""

    team: Team = field(default_factory=Team)
    seed: int | None = None
    leaves_room: bool = False  # for the corpus to grow
    is_preview: bool = False  # and so writes nothing


def plan_round(config: Config, request: RoundRequest, progress: Progress | None = None) -> RoundResult:
    """Draws the first or the next round into [truth] path. It adds nothing once every label is settled."""
    place, is_begun = place_of_rounds(config)
    with open_workspace(config.compute.model_copy(update={"dask": None}), progress) as workspace:
        return (_go_on if is_begun else _begin)(config, request, place, workspace)


def _begin(config: Config, request: RoundRequest, place: AnyPath, workspace: Workspace) -> RoundResult:
    stationery = stationery_for(config, workspace, is_extending=False, cutoffs={})
    design = first_round(stationery, request.seed or 0)
    result = describe_round(design, None, None, stationery)
    if request.is_preview:
        return result
    return replace(result, written=write_design(design, stationery, place, None, request.team))


def _go_on(config: Config, request: RoundRequest, place: AnyPath, workspace: Workspace) -> RoundResult:
    stationery = stationery_for(config, workspace, is_extending=True, cutoffs={})
    earlier = EarlierSample.read(place, stationery)
    assert earlier.design is not None
    if request.seed not in (None, earlier.design.seed):
        raise AuditError(f"{place.name} was drawn with the seed {earlier.design.seed}. Leave out --seed.")
    if request.team != Team() and not earlier.is_folder:
        raise AuditError(f"{place.name} is a single sheet, which --curators cannot share. The app shares it.")

    report = None if earlier.waiting else _audit(config, plan_behind(earlier.design, stationery), workspace)
    if report and config.decision.is_auto:
        stationery = stationery_for(config, workspace, is_extending=True, cutoffs=report.cutoffs)
    design = next_round(earlier, stationery, aims_of(report, stationery.labels, request.leaves_room))
    result = describe_round(design, earlier, report, stationery)
    # Only the audit notices that a second curator's row is gone, and a higher overlap adds such rows.
    may_lack_rows = (report and report.has_warning("unfinished-sample")) or request.team.overlap is not None
    if request.is_preview or not (may_lack_rows or _goes_beyond(design, earlier)):
        return result
    team = request.team if earlier.is_folder else None
    return replace(result, written=write_design(design, stationery, place, earlier, team))


def _audit(config: Config, plan: RoundPlan, workspace: Workspace) -> Report:
    """As a run would find it, were its sample in rounds. Nothing is stored."""
    context = RunContext(config, describe_run(config), workspace, plan=plan)
    dataset = steps.choose_cutoffs(context, steps.load(context))
    return steps.check(context, dataset, steps.measure(context, dataset))


def _goes_beyond(design: Design, earlier: EarlierSample) -> bool:
    """Whether a design knows an item that the earlier one did not, or chooses one that has no row."""
    assert earlier.design is not None
    is_known = design.items["id"].is_in(earlier.design.items["id"].implode())
    has_a_row = design.items.filter("chosen")["id"].is_in(earlier.rows["id"].implode())
    return not (is_known.all() and has_a_row.all())
