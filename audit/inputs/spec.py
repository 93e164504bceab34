"""Everything that is settled before counting begins: the labels, what each input means, and the minimums."""

from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np

from audit.common.errors import Problems
from audit.common.names import Names
from audit.config.schema import Config, DecisionSection, WaiverSection
from audit.inputs.attributes import DESCRIBING, attribute_columns, searched_columns
from audit.inputs.labels import LEFT_OUT, LabelSet, ParsedInput, choose_labels, missing_from_some_files
from audit.inputs.lineage import lineage_problems, with_lineage
from audit.inputs.notices import (
    check_unused_names,
    note_ignored_cells,
    note_ignored_columns,
    note_labels_left_out,
    unread_answers,
)
from audit.inputs.opening import Inputs
from audit.inputs.parents import with_parents
from audit.inputs.semantics import PredictionSemantics, Semantics, TruthSemantics, prediction_semantics, truth_semantics
from audit.inputs.spellings import slice_spellings, with_respellings
from audit.inputs.unmatched import unmatched_labels
from audit.inputs.used import used_column_problems
from audit.model.records import StoredBaseline
from audit.model.report import Notice, Notices
from audit.model.terms import Metric, PricePair, Role


@dataclass(frozen=True)
class AuditSpec:
    """The config, resolved against the inputs. Labels are known by position from here on."""

    labels: LabelSet
    model: PredictionSemantics
    truth: TruthSemantics | None
    baseline: PredictionSemantics | None
    dropped_labels: list[str]  # that only the baseline has
    minimums: list[dict[Metric, float]]
    prices: list[PricePair] | None
    own_cutoffs: dict[int, str]  # the labels that [decision] cutoffs names, each as it is called there
    notices: list[Notice]
    unread_answers: list[Notice]  # warnings that keep checks from passing
    providers: dict[str, list[Role]]  # the inputs that have each attribute, the one to believe first
    searched: dict[str, str]  # the attributes in which patterns are sought, with their columns
    unscored_is_missed: bool
    slice_spellings: dict[str, dict[str, str]]  # by attribute: the values that are another spelling of a commoner one
    waivers: list[WaiverSection]  # with their labels spelled as the audit's are
    guidelines: dict[int, str]
    curators: dict[str, str]  # those of the truth and its design, by their names in lower case

    @property
    def semantics(self) -> dict[Role, Semantics]:
        """Of each input that has labels."""
        roles: tuple[Role, ...] = ("predictions", "truth", "baseline")
        return {role: each for role, each in zip(roles, (self.model, self.truth, self.baseline), strict=True) if each}


def make_spec(
    config: Config, sides: Mapping[Role, ParsedInput], stored: StoredBaseline | None, problems: Problems
) -> AuditSpec:
    """Resolves the config against the parsed inputs, and adds what does not fit to `problems`."""
    sides = with_respellings(sides, problems)
    main = [sides[role] for role in ("predictions", "truth") if role in sides]
    labels = with_parents(choose_labels(config, main, problems), config, main)
    read = labels.with_finer
    problems += unmatched_labels(config, labels, main)
    positions = {side.input.role: read.positions_in(side, problems) for side in main}
    table = config.decision.cutoffs
    cutoffs = read.keyed(table.cutoffs if table else {}, "[decision] cutoffs", problems)
    model = prediction_semantics(main[0], positions["predictions"], read, config.decision, cutoffs, problems)
    problems += lineage_problems(model, labels, cutoffs, config.decision.is_auto)
    model = with_lineage(model, main[0], labels)
    truth = truth_semantics(main[1], positions["truth"], labels, config.truth, problems) if main[1:] else None
    baseline: PredictionSemantics | None = None
    dropped: list[str] = []
    if "baseline" in sides:
        baseline, dropped = _read_baseline(config, labels, sides["baseline"], stored, model, problems)

    problems += used_column_problems(sides, positions)
    notices = Notices(
        dict.fromkeys([*config.notices, *(each for side in sides.values() for each in side.input.opened.notices)])
    )
    if truth:
        check_unused_names(labels, {at for each in positions.values() for at in each.values()}, problems, notices)
    for side in main:
        note_ignored_columns(side, positions[side.input.role], notices)
        note_ignored_cells(side, problems, notices)
    note_labels_left_out(labels, notices)
    if stored and config.baseline and (config.baseline.cutoffs or config.baseline.cutoff is not None):
        message = (
            "[baseline] cutoffs has no effect: an earlier run is compared by the decisions that it made. Remove it."
        )
        notices.add("baseline-cutoffs-unused", message)

    own = labels.keyed(config.minimums.labels, "[minimums] labels", problems)
    general = config.minimums.active()
    minimums = [config.minimums.active(own[at]) if at in own else general for at in range(len(labels.names))]
    prices = _prices(config, labels, problems)
    inputs = {role: side.input for role, side in sides.items()}
    searched = searched_columns(config, inputs, Names(read.names))
    providers = {name: _providers(name, inputs) for name in attribute_columns(config) | searched}
    is_missed = config.truth.unscored == "missed"
    own_cutoffs = labels.keyed({name: name for name in table.cutoffs} if table else {}, "", Problems())
    spellings = slice_spellings(sides.values())
    waivers = [_with_known_label(waiver, labels, problems) for waiver in config.waivers]
    unaudited = Names([*labels.left_out, labels.none_label or ""])
    guidelines = {name: text for name, text in config.guidelines.items() if labels.aliases[name] not in unaudited}
    return AuditSpec(
        labels,
        model,
        truth,
        baseline,
        dropped,
        minimums,
        prices,
        own_cutoffs,
        notices,
        unread_answers(sides["truth"], sides["truth"].input.opened.notices) if truth else [],
        providers,
        searched,
        is_missed,
        spellings,
        waivers,
        labels.keyed(guidelines, "[guidelines]", problems),
        {key: name for side in sides.values() for key, name in side.cell_stats.curators.items() if key},
    )


def _with_known_label(waiver: WaiverSection, labels: LabelSet, problems: Problems) -> WaiverSection:
    for at in labels.keyed({waiver.label: None} if waiver.label else {}, "[[waivers]]", problems):
        return waiver.model_copy(update={"label": labels.names[at]})
    return waiver


def _providers(name: str, inputs: Inputs) -> list[Role]:
    """A stored column comes before the names of an input's files, and the name of its only file comes last."""

    def order(role: Role) -> tuple[bool, bool, bool]:
        chunk = next(chunk for chunk in inputs[role].chunks if name in chunk.columns.named)
        is_virtual = chunk.columns.named[name] in chunk.table.virtual_columns
        return is_virtual, is_virtual and len(inputs[role].opened.files) == 1, is_virtual and role != "predictions"

    return sorted((role for role in DESCRIBING if role in inputs and inputs[role].has(name)), key=order)


def _prices(config: Config, labels: LabelSet, problems: Problems) -> list[PricePair] | None:
    costs = config.costs
    if costs is None:
        return None
    prices = [(costs.miss, costs.false_alarm)] * len(labels.names)
    for at, own in labels.keyed(costs.labels, "[costs] labels", problems).items():
        false_alarm = costs.false_alarm if own.false_alarm is None else own.false_alarm
        prices[at] = (costs.miss if own.miss is None else own.miss, false_alarm)
    return prices


def _read_baseline(
    config: Config,
    labels: LabelSet,
    side: ParsedInput,
    stored: StoredBaseline | None,
    candidate: PredictionSemantics,
    problems: Problems,
) -> tuple[PredictionSemantics, list[str]]:
    deployed = config.as_deployed().decision
    if deployed.none_label:
        labels = replace(labels, none_label=labels.aliases[deployed.none_label])
    read = labels if stored else labels.with_finer
    positions = read.positions_in(side, problems)
    audited = Names([*labels.names, labels.none_label or ""])
    left_out = Names(labels.left_out)
    names = [labels.aliases[name] for name in stored.labels] if stored else list(positions)
    dropped = [name for name in names if name not in audited and name not in left_out]
    if stored:
        semantics = prediction_semantics(side, positions, labels, DecisionSection(), {}, problems)
        known = Names(names)
        return replace(semantics, has_label=np.array([name in known for name in labels.names], bool)), dropped

    gone = Names([*dropped, *read.left_out])
    table = deployed.cutoffs.cutoffs if deployed.cutoffs else {}
    table = {name: value for name, value in table.items() if labels.aliases[name] not in gone}
    is_borrowed = deployed.cutoffs is config.decision.cutoffs  # and so its faults are reported already
    cutoffs = read.keyed(table, "[baseline] cutoffs", Problems() if is_borrowed else problems)
    semantics = prediction_semantics(side, positions, read, deployed, cutoffs, problems)
    if deployed.is_auto and set(np.flatnonzero(semantics.has_label & ~semantics.is_yes_no)) - cutoffs.keys():
        problems.append(
            f'The baseline {side.input.name} has scores, and cutoff = "auto" has no cut-offs to lend it. Give the '
            "deployed ones as [baseline] cutoff and cutoffs, or drop its path to compare with the live tags."
        )
    semantics = with_lineage(semantics, side, labels)
    if side.is_dense:
        problems += missing_from_some_files(side.input, [name for name, at in positions.items() if at != LEFT_OUT])
    else:
        semantics = replace(semantics, has_label=semantics.has_label | ~candidate.has_label)
    if not semantics.has_label.any():
        problems.append(f"The baseline {side.input.name} has none of the audited labels. Check [baseline] path.")
    return semantics, dropped
