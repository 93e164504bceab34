"""`sample` without a size: plans the next round of reviews, and says what the whole will likely cost."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace

import numpy as np

from audit.commands import steps
from audit.commands.provenance import describe_run
from audit.commands.steps import RunContext
from audit.common.arrays import Mask
from audit.common.errors import AuditError
from audit.common.names import Aliases
from audit.common.wording import count, quote, quoted, round_up, shorten
from audit.compute.workspace import Progress, Workspace, open_workspace
from audit.config.schema import Config
from audit.files.locations import AnyPath, as_path, is_web
from audit.files.tree import WILDCARD, is_folder
from audit.model.checks import is_open_on_recall
from audit.model.plan import RoundPlan, RoundSummary
from audit.model.report import Report
from audit.readers.locate import FOLDER_DESIGN, design_beside, locate
from audit.sampling.design import Design
from audit.sampling.drawing import SampleResult, stationery_for, write_design
from audit.sampling.earlier import EarlierSample
from audit.sampling.rounds import first_round, next_round, plan_behind
from audit.sampling.sheet import Stationery
from audit.sampling.team import Team
from audit.stats.rounds import Dials, added_by, rounds_to_prove

_GROWTH_TO_ALLOW = 0.02
_MOST_NAMED = 5


@dataclass(frozen=True)
class RoundRequest:
    """What was said about a round."""

    team: Team = field(default_factory=Team)
    seed: int | None = None
    leaves_room: bool = False  # for the corpus to grow
    is_preview: bool = False  # and so writes nothing


@dataclass(frozen=True)
class RoundResult:
    """A round that was drawn, or would be."""

    number: int
    summary: RoundSummary
    costs: list[str]  # what drives the cost
    advice: list[str]  # for the labels that reviews are not the way for; it has figures
    written: SampleResult | None = None

    @property
    def headline(self) -> str:
        summary = self.summary
        if summary.added:
            return f"Round {self.number} adds {count(summary.added, 'item')} to review, for {summary.size:,} so far."
        return f"There is nothing to add to the {count(summary.size, 'item')} of the sample."

    def in_words(self) -> list[str]:
        """The headline, what is open, and the likely cost, as lines that give no figure of the model."""
        summary = self.summary
        lines = [
            self.headline,
            f"Not settled: {quoted(summary.open, 12)}." if summary.open else "Every label is settled.",
        ]
        if summary.expected > summary.size:
            lines.append(f"It will likely take about {count(summary.expected, 'review')} in all.")
        return [*lines, *self.costs]


def plan_round(config: Config, request: RoundRequest, progress: Progress | None = None) -> RoundResult:
    """Draws the first or the next round into [truth] path. It adds nothing once every label is settled."""
    place = _place_of(config)
    with open_workspace(config.compute.model_copy(update={"dask": None}), progress) as workspace:
        is_begun = _is_begun(place)
        stationery = stationery_for(config, workspace, is_extending=is_begun, cutoffs={})
        earlier = EarlierSample.read(place, stationery) if is_begun else None
        if earlier and earlier.design:
            if request.seed not in (None, earlier.design.seed):
                raise AuditError(f"{place.name} was drawn with the seed {earlier.design.seed}. Leave out --seed.")
            plan = plan_behind(earlier.design, stationery)
            report = _audit(config, plan, workspace) if not earlier.waiting else None
            if report and config.decision.is_auto:
                stationery = stationery_for(config, workspace, is_extending=True, cutoffs=report.cutoffs)
            design = next_round(earlier, stationery, *_aims(report, stationery.labels, request.leaves_room))
        else:
            report = None
            design = first_round(stationery, request.seed or 0)
        result = _describe(design, earlier, report, stationery)
        is_shared = earlier is None or earlier.is_folder
        if request.team != Team() and not is_shared:
            raise AuditError(
                f"{place.name} is a single sheet, which cannot be shared with --curators. The app shares it."
            )
        if request.is_preview or (earlier and _adds_nothing(design, earlier, request, report)):
            return result
        return replace(
            result, written=write_design(design, stationery, place, earlier, request.team if is_shared else None)
        )


def is_in_rounds(config: Config) -> bool:
    """Whether [truth] path is a sample, or the empty place for one."""
    try:
        _is_begun(_place_of(config))
    except AuditError:
        return False
    return True


def _place_of(config: Config) -> AnyPath:
    path = config.truth.path
    if path is None or is_web(path) or (WILDCARD.search(path) and not as_path(path).exists()):
        raise AuditError('The rounds need a folder. Name one in the config, as [truth] path = "reviews".')
    return as_path(path)


def _is_begun(place: AnyPath) -> bool:
    if (place / FOLDER_DESIGN if is_folder(place) else design_beside(place)).is_file():
        return True
    is_a_file = place.suffix and not is_folder(place)
    if is_a_file or locate(str(place), may_be_empty=True, may_be_absent=True).files:
        raise AuditError(
            f"{place.name} is no sample that `sample` drew, or has lost its design, so no round can be added to it. "
            'To start one, name an empty folder, as [truth] path = "reviews".'
        )
    return False


def _audit(config: Config, plan: RoundPlan, workspace: Workspace) -> Report:
    """As a run would find it, were its sample in rounds. Nothing is stored."""
    context = RunContext(config, describe_run(config), workspace, plan=plan)
    dataset = steps.choose_cutoffs(context, steps.load(context))
    return steps.check(context, dataset, steps.measure(context, dataset))


def _aims(report: Report | None, labels: list[str], leaves_room: bool) -> tuple[Mask, Mask]:
    """The labels for which more reviews are due, and those for which that is because of misses."""
    if report is None:
        return np.zeros(len(labels), bool), np.zeros(len(labels), bool)
    on_recall = {
        each.label: is_open_on_recall([check for check in report.checks if check.label == each.label])
        for each in report.open_labels
        if each.advice and each.advice.more_items
    }
    if report.advice and not on_recall:  # only an average is open
        on_recall = dict.fromkeys(labels, is_open_on_recall([each for each in report.checks if each.label is None]))
    for label, metric in _narrow_passes(report) if leaves_room else ():
        on_recall |= {
            name: on_recall.get(name, False) or metric != "precision" for name in ([label] if label else labels)
        }
    return np.array([each in on_recall for each in labels]), np.array([on_recall.get(each, False) for each in labels])


def _narrow_passes(report: Report) -> list[tuple[str | None, str]]:
    """The label and the metric of each proof that a little growth would undo."""
    passes = (check for check in report.checks if check.status == "pass" and not check.is_exact)
    return [
        (check.label, check.metric)
        for check in passes
        if check.bound and check.minimum and check.bound * (1 - _GROWTH_TO_ALLOW) < check.minimum
    ]


def _adds_nothing(design: Design, earlier: EarlierSample, request: RoundRequest, report: Report | None) -> bool:
    """Whether the design has no new item, and no row is missing."""
    assert earlier.design is not None
    has_new_items = not design.items["id"].is_in(earlier.design.items["id"].implode()).all()
    lacks_rows = not design.items.filter("chosen")["id"].is_in(earlier.rows["id"].implode()).all()
    lacks_rows |= any(warning.code == "unfinished-sample" for warning in (report.warnings if report else ()))
    return not (has_new_items or lacks_rows or request.team.overlap is not None)


def _describe(
    design: Design, earlier: EarlierSample | None, report: Report | None, stationery: Stationery
) -> RoundResult:
    assert design.plan is not None
    size = int(design.items["chosen"].sum())
    added = size - len(earlier.listed) if earlier else size
    if report is None:
        more, costs = _cost_of_a_good_model(design.plan, stationery)
        labels = [label for label, own in zip(stationery.labels, stationery.minimums, strict=True) if own]
        waiting = count(earlier.waiting, "item") if earlier else None
        advice = [f"The sample has {waiting} still to be reviewed. A round is judged only when it is finished."] * bool(
            waiting
        )
        expected = size + more
    else:
        labels = [each.label for each in report.open_labels]
        costs = _dearest(report)
        advice = list(_what_is_left(report))
        expected = size - added + (report.advice.more_items or 0) if report.advice else size
    expected = max(size, min(round_up(expected), stationery.items.height)) if expected > size else size
    return RoundResult(
        design.plan.round, RoundSummary(added=added, size=size, open=labels, expected=int(expected)), costs, advice
    )


def _cost_of_a_good_model(plan: RoundPlan, stationery: Stationery) -> tuple[float, list[str]]:
    """The reviews that further rounds will add, and which label drives that."""
    corpus = stationery.items.height
    tags = np.array([each.tags for each in stationery.interests])
    dials = Dials.of(plan, stationery.labels, Aliases(stationery.config.aliases))
    waived = {waiver.label for waiver in stationery.config.waivers}
    minimums = [
        {} if label in waived else own for label, own in zip(stationery.labels, stationery.minimums, strict=True)
    ]
    rounds, on_recall = rounds_to_prove(dials, minimums, tags, corpus)
    more = added_by(dials, rounds, on_recall, tags, corpus)
    is_dearest = rounds == rounds.max()
    rarest_first = [at for at in np.argsort(tags).tolist() if is_dearest[at]]
    saved = more - added_by(dials, rounds * ~is_dearest, on_recall, tags, corpus)
    if not rounds.any():
        return more, []
    rarest = rarest_first[0]
    driver = f"{quote(stationery.labels[rarest])} drives it, with only {count(tags[rarest], 'tag')}"
    lead = f"That is for a good model. {driver}."
    if is_dearest.all() or saved < 1:
        return more, [lead]
    names = quoted(stationery.labels[at] for at in rarest_first)
    return more, [f"{lead} To waive {names} would save about {count(round_up(saved), 'review')}."]


def _dearest(report: Report) -> list[str]:
    costs = {
        each.label: each.advice.more_items for each in report.open_labels if each.advice and each.advice.more_items
    }
    if len(costs) < 2:
        return []
    dearest = max(costs, key=costs.__getitem__)
    return [f"{quote(dearest)} is the dearest, at about {count(costs[dearest], 'more review')} by itself."]


def _what_is_left(report: Report) -> Iterator[str]:
    labels = sorted(report.labels, key=lambda each: each.rank)
    advised = [(each, each.advice) for each in labels if each.advice and not each.waived]
    yield from dict.fromkeys(advice.message for _, advice in advised if advice.is_about_the_truth)
    others = [
        (each, advice) for each, advice in advised if not advice.is_about_the_truth and advice.best_way != "reviews"
    ]
    yield from (f"{shorten(each.label)}: {advice.message}" for each, advice in others[:_MOST_NAMED])
    if not report.advice and (narrow := _narrow_passes(report)):
        names = quoted(dict.fromkeys(label or "an average" for label, _ in narrow))
        yield (
            f"{names} passed so narrowly that 2% more items would undo it, until those are sampled too. "
            "`label-audit sample CONFIG --room` draws a round that leaves room for that."
        )
