"""Finds the range of scores that curators must answer for a label to meet its minimums. See docs/statistics.md."""

import math
from collections.abc import Sequence

import numpy as np

from audit.checks.flaws import flaw_of
from audit.checks.what_if import LabelRules
from audit.common.arrays import Floats, Mask
from audit.common.wording import count
from audit.measure.cutoff_counts import CutoffCounts, count_at_cutoffs
from audit.measure.label_curve import CurveInputs, LabelCurve
from audit.measure.tracing import count_unreviewed, scores_from
from audit.model.checks import Check
from audit.model.report import Triage
from audit.model.terms import METRICS, Metric
from audit.stats.counts import FP
from audit.stats.cutoffs import evenly, safe_stop
from audit.stats.rates import Guards, estimate_rate

_SCORES_TRIED = 3_000  # with more, the range comes out a little wider than it need be


def needs_triage(checks: Sequence[Check]) -> bool:
    """Whether a label misses a minimum. Triage promises nothing about the baseline."""
    return any(check.kind == "minimum" and check.status != "pass" for check in checks)


def bar_to_triage(rules: LabelRules | None, positives: int, reviewed: int, inputs: CurveInputs) -> Triage | None:
    """What rules triage out before any score is looked at, if anything does. A label without scores has no `rules`."""
    if rules is None:
        return Triage(reason="the model gives only yes or no, so nothing says which items are doubtful")
    if flaw := next(filter(None, (flaw_of(rules.flaws, rules.label, metric) for metric in METRICS)), None):
        return Triage(reason=flaw.doubt)
    if inputs.group_size > 1:
        return Triage(reason="the items come in groups, and its promise holds only for independent ones")
    recall = _wanted(rules, "recall")
    if not rules.minimums or 1 in (recall, _wanted(rules, "precision")):
        return Triage(reason="it needs a minimum for the label as a whole, and one under 100%")
    needed = max(1, rules.section.min_count, math.ceil(math.log(inputs.risk) / math.log(recall)) if recall else 0)
    if positives >= needed:
        return None
    more = (
        f": review about {count(math.ceil((needed - positives) * reviewed / positives), 'more item')}"
        if positives
        else ""
    )
    return Triage(reason=f"it takes {needed:,} reviewed items that have the label, and there are {positives:,}{more}")


def plan_triage(rules: LabelRules, curve: LabelCurve) -> Triage:
    """The range for a label that nothing bars. Recall depends on its lower end alone, and precision on both."""
    risk, low = curve.inputs.risk, _lower_end(rules, curve)
    if low is None:
        return Triage(reason="too many true items have no score, or too few were reviewed, to be sure of recall")
    reviewed = [scores_from(ranking["reviewed"].of(curve.label)["score"], low) for ranking in curve.rankings]
    scores = np.unique(np.concatenate([*reviewed, np.array([low], curve.sweep.stops.dtype)]))[::-1]
    scores = scores[evenly(np.arange(len(scores)), _SCORES_TRIED)]
    # At position i, the items that score above scores[i] are tagged unseen. At the last, all from `low` up are.
    counts = count_at_cutoffs(curve, np.append(np.nextafter(scores, np.inf), scores[-1]))
    guards: Guards | None
    guards = {"precision": np.maximum.accumulate(counts.guards["precision"][::-1])[::-1]} if counts.guards else None
    estimate = estimate_rate(_after_triage(counts.whole.sums), "precision", guards, None)
    holds = (np.nan_to_num(estimate.limits(risk)[0]) >= _wanted(rules, "precision")) & _slices_hold(
        rules, counts, "precision"
    )
    at = _last_before_a_failure(holds)
    if not _slices_hold(rules, counts, "recall")[0]:
        return Triage(reason="the model misses too many true items within a slice")
    if at == len(scores):
        return Triage(reason="a cut-off alone is enough for its minimums")
    high = None if at is None else float(scores[at])
    ends = np.array([np.inf if at is None else counts.lowest_flagged[at], low], scores.dtype)
    above, from_low = count_unreviewed(curve.rankings, curve.label, ends).tolist()
    return Triage(low=low, high=high, items=from_low - above, confidence=round(1 - 2 * risk, 12))


def _wanted(rules: LabelRules, metric: Metric) -> float:
    """F1 meets its minimum where both precision and recall do."""
    return max(rules.minimums.get(metric, 0), rules.minimums.get("f1", 0))


def _lower_end(rules: LabelRules, curve: LabelCurve) -> float | None:
    sweep, recall, risk = curve.sweep, _wanted(rules, "recall"), curve.inputs.risk
    stop: int | None = curve.targets.today
    if recall and curve.inputs.heaviest:
        steps = evenly(np.flatnonzero(sweep.is_step), _SCORES_TRIED)
        if not len(steps):
            return None
        counts = count_at_cutoffs(curve, sweep.stops[steps])
        lows = estimate_rate(counts.whole.sums, "recall", counts.guards, None).limits(risk)[0]
        at = _last_before_a_failure(lows[::-1] >= recall)
        stop = None if at is None else int(steps[::-1][at])
    elif recall:
        stop = safe_stop(sweep, recall, risk)
    return None if stop is None or sweep.stops[stop] == -np.inf else float(sweep.stops[stop])


def _after_triage(confusion: Floats) -> Floats:
    """Curators keep every true item down to the last cut-off, and no false alarm under each one."""
    after = np.repeat(confusion[:, :, -1:], confusion.shape[2], axis=2)
    after[:, FP] = confusion[:, FP]
    return after


def _slices_hold(rules: LabelRules, counts: CutoffCounts, metric: Metric) -> Mask:
    """Where no slice that would be checked has an estimate under its minimum, or under that of F1."""
    minimums, holds = rules.section.slices.active(), np.ones(len(counts.lowest_flagged), bool)
    wanted = max(minimums.get(metric, 0), minimums.get("f1", 0))
    for counted in counts.slices.values():
        estimate = estimate_rate(_after_triage(counted.sums), metric, None, None)
        holds &= (estimate.count < max(1, rules.section.min_count)) | (estimate.value >= wanted)
    return holds


def _last_before_a_failure(holds: Mask) -> int | None:
    first_failure = len(holds) if holds.all() else int(np.argmin(holds))
    return first_failure - 1 if first_failure else None
