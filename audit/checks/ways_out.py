"""A second look at the curves of the labels that do not pass: for another cut-off, and for triage."""

from collections.abc import Container, Mapping, Sequence
from functools import partial

from audit.checks.flaws import flaw_barring
from audit.checks.search import Impasse, Recommendation, search_cutoffs
from audit.checks.triage import bar_to_triage, check_of_tags, needs_triage, plan_triage
from audit.checks.verdict import Judgement
from audit.checks.what_if import LabelRules
from audit.dataset.load import Dataset
from audit.measure.label_curve import LabelCurve, map_curves
from audit.measure.measurement import Measurement
from audit.model.checks import Check
from audit.model.report import Triage
from audit.stats.counts import FN, FP, TP
from audit.stats.rates import N

_Found = Recommendation | Impasse | None


def ways_out(
    dataset: Dataset, measurement: Measurement, judgement: Judgement, rules: Mapping[int, LabelRules]
) -> tuple[dict[int, _Found], dict[int, Triage]]:
    """By label: what other cut-offs would do, and what triage would take."""
    inputs = measurement.curve_inputs
    searched = set()
    planned = set()
    triage = {}
    for at, name in enumerate(dataset.spec.labels.names):
        checks = judgement.checks_by_label[name]
        positives = int(inputs.confusion[N, TP, at] + inputs.confusion[N, FN, at])
        if at in rules and _is_worth_a_search(checks, rules[at], positives):
            searched.add(at)
        if not needs_triage(checks):
            continue
        if at not in rules:
            unreviewed = int(measurement.tally.tags[0, at] - inputs.confusion[N, [TP, FP], at].sum())
            triage[at] = check_of_tags(checks, flaw_barring(checks, judgement.flaws), unreviewed, inputs.risk)
        elif bar := bar_to_triage(rules[at], positives, judgement.found.whole.audited, inputs):
            triage[at] = bar
        else:
            planned.add(at)
    wanted = {at: rules[at] for at in searched | planned}
    look = partial(_look_again, wanted, searched, planned)
    results = map_curves(inputs, list(wanted), False, look, measurement.workspace) if wanted else {}
    triage |= {at: plan for at, (_, plan) in results.items() if plan}
    return {at: found for at, (found, _) in results.items()}, triage


def _is_worth_a_search(checks: Sequence[Check], rules: LabelRules, positives: int) -> bool:
    statuses = {check.status for check in checks} - {"pass"}
    # With too few true items for recall no cut-off can pass, and most of a large taxonomy's labels are so.
    is_too_rare = "recall" in rules.minimums and positives < rules.section.min_count
    return bool(statuses) and not rules.flaw and ("fail" in statuses or not is_too_rare)


def _look_again(
    rules_of: Mapping[int, LabelRules], searched: Container[int], planned: Container[int], curve: LabelCurve
) -> tuple[_Found, Triage | None]:
    rules = rules_of[curve.label]
    return (
        search_cutoffs(rules, curve) if curve.label in searched else None,
        plan_triage(rules, curve) if curve.label in planned else None,
    )
