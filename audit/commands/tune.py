"""The `tune` command: proposes a cut-off for each label, and writes them to a file that a config can name."""

import re
from collections.abc import Container, Mapping
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from functools import partial

import numpy as np
import tomli_w

from audit.checks.auto_cutoffs import with_chosen_cutoffs
from audit.checks.notices import input_notices
from audit.checks.search import Recommendation, search_cutoffs
from audit.checks.verdict import judge, rules_by_label
from audit.checks.what_if import LabelRules, WhatIf
from audit.commands.steps import load_with_history
from audit.common.errors import AuditError
from audit.common.wording import quoted
from audit.compute.workspace import Progress, Workspace, open_workspace
from audit.config.schema import Config, CutoffFile, TunedOn
from audit.dataset.load import Dataset
from audit.files.locations import AnyPath
from audit.files.writing import replace_file
from audit.measure import fingerprint
from audit.measure.cutoff_counts import count_at_cutoffs
from audit.measure.label_analysis import cross_fit_label
from audit.measure.label_curve import LabelCurve, map_curves
from audit.measure.measurement import measure_dataset
from audit.model.report import Notices
from audit.model.terms import Goal
from audit.model.tuning import TunedLabel, Tuning
from audit.render.baseline import as_comment, lines_to_pin
from audit.stats.cutoffs import choose_cutoff
from audit.store.outputs import is_replaceable

_CUTOFFS_TABLE = re.compile(rb"(?m)^\W*\[cutoffs\]")
_PREAMBLE = """\
# Cut-offs chosen by `label-audit tune`. To use them, name this file as [decision] cutoffs.
# [tuned_on] lets an audit notice when it judges them on the truth that they were tuned on.
"""


@dataclass(frozen=True)
class TuneResult:
    """The cut-offs that `tune` proposes, and what they were tuned on."""

    tuning: Tuning
    tuned_on: TunedOn

    def write(self, path: AnyPath) -> None:
        """Saves the cut-offs as TOML. It replaces no file but one of cut-offs."""
        cutoffs = {each.label: each.cutoff for each in self.tuning.labels if each.cutoff is not None}
        document = CutoffFile(cutoffs=cutoffs, tuned_on=self.tuned_on).model_dump()
        text = _PREAMBLE + as_comment(self.tuning.baseline_lines) + tomli_w.dumps(document)
        if not is_replaceable(path, _CUTOFFS_TABLE):
            raise AuditError(f"{path} exists and is not a file of cut-offs. Choose another name for --write.")
        replace_file(path, text.encode())


def tune(
    config: Config, goal: Goal = "safe", progress: Progress | None = None, only_failing: bool = False
) -> TuneResult:
    """Chooses a cut-off for each label that has scores, or `only_failing` for those that do not pass today."""
    if goal == "cost" and config.costs is None:
        raise AuditError("The goal `cost` needs prices. Add [costs] with `miss` and `false_alarm` to the config.")
    with open_workspace(config.compute, progress) as workspace:
        dataset, warnings = _load(config, workspace)
        dataset = with_chosen_cutoffs(dataset, workspace)
        names = dataset.spec.labels.names
        is_yes_no = dataset.spec.model.is_yes_no
        files = dataset.shards.names
        if not dataset.spec.model.has_scores:
            raise AuditError(f"{files['predictions']} holds only yes and no. Save the scores to tune on them.")
        if is_yes_no.all():
            raise AuditError("Only parents without scores of their own are audited, so there is no cut-off to tune.")
        scored = np.flatnonzero(~is_yes_no).tolist()
        measurement = measure_dataset(dataset, workspace, to_tune={at: names[at] for at in scored})
        tally = measurement.tally
        judgement = judge(dataset, measurement, datetime.now(UTC).date())
        checks = judgement.checks_by_label
        kept = {at for at in scored if only_failing and all(check.status == "pass" for check in checks[names[at]])}
        propose = partial(_propose, goal, rules_by_label(dataset, measurement, judgement), kept)
        labels = list(map_curves(measurement.curve_inputs, scored, True, propose, workspace).values())

    warnings += input_notices(dataset, tally, judgement)
    if yes_no := quoted(
        names[at] for at in np.setdiff1d(np.flatnonzero(is_yes_no), dataset.spec.model.unnamed_parents)
    ):
        warnings.add(
            "yes-no-labels", f"No cut-off applies to {yes_no}: the model says yes or no. Save its scores to tune them."
        )
    if blind := quoted(each.label for each in labels if not each.tp + each.fn):
        warnings.add("no-true-items", f"No reviewed item has {blind}, so there is nothing to tune on. Review more.")
    tuned_on = TunedOn(
        goal=goal,
        rule=config.decision.rule,
        truth=files["truth"],
        predictions=files["predictions"],
        items=judgement.found.whole.audited,
        fingerprint=fingerprint.sketch_text(tally.fingerprints[-1]),
        # A cut-off that an earlier `tune` chose on this truth stays as doubtful as it was.
        kept=[names[at] for at in sorted(kept) if not measurement.analyses[at].cross_fit],
    )
    lines = lines_to_pin(judgement.found.comparison, {each.label: each.today.cutoff for each in labels})
    return TuneResult(Tuning(goal=goal, labels=labels, warnings=warnings, baseline_lines=lines), tuned_on)


def _load(config: Config, workspace: Workspace) -> tuple[Dataset, Notices]:
    """Cut-offs can be chosen before the baseline's file is at hand."""
    warnings = Notices()
    try:
        return load_with_history(config, workspace, {}), warnings
    except AuditError as error:
        if config.baseline is None:
            raise
        warnings.add("no-baseline", f"The cut-offs were not held against the baseline. {error.problems[0]}")
    return load_with_history(config.model_copy(update={"baseline": None}), workspace, {}), warnings


def _propose(goal: Goal, rules_of: Mapping[int, LabelRules], kept: Container[int], curve: LabelCurve) -> TunedLabel:
    sweep = curve.sweep
    targets = curve.targets
    rules = rules_of[curve.label]
    today = curve.today(int(curve.tagged([targets.today])[0]))
    is_feasible = not targets.minimums or bool((sweep.meets(targets.minimums) & sweep.is_step).any())
    fields = {"label": rules.label, "feasible": is_feasible, "today": today}
    if curve.label in kept:
        return TunedLabel.model_validate(
            dict(today) | fields | {"certified": False, "kept": True, "cross_fitted": None}
        )

    # The file will carry this truth's fingerprint, so the proposal is judged as an audit would then judge it.
    cross_fit = cross_fit_label(curve, goal)
    choice = choose_cutoff(sweep, goal, targets)
    rules = replace(rules, cross_fit=cross_fit)
    point = curve.point(choice.stop, int(curve.tagged([choice.stop])[0]))
    flagged = curve.sweep.flagged(choice.stop)
    obstacle = WhatIf(rules, count_at_cutoffs(curve, sweep.stops[[choice.stop]])).obstacles[0]
    is_certified = choice.is_certified and not rules.flaw and obstacle not in ("truth", "corrections")
    if obstacle and goal == "safe" and isinstance(found := search_cutoffs(rules, curve), Recommendation):
        point = found.point
        flagged = found.flagged
        obstacle = None
        is_certified = False
    fields |= {"certified": is_certified, "blocked_by": obstacle, "cross_fitted": cross_fit.point(curve, flagged)}
    return TunedLabel.model_validate(dict(point) | fields)
