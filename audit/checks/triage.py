"""Finds the range of scores that curators must answer for a label to meet its minimums. See docs/statistics.md."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from audit.checks.flaws import Flaw
from audit.checks.what_if import LabelRules, WhatIf
from audit.common.arrays import Floats, Mask
from audit.common.wording import count
from audit.measure.cutoff_counts import CutoffCounts, SumsByCutoff, count_at_cutoffs
from audit.measure.label_curve import CurveInputs, LabelCurve
from audit.measure.tracing import count_unreviewed, scores_from
from audit.model.checks import Check
from audit.model.report import Triage
from audit.model.terms import Metric
from audit.stats.counts import FP
from audit.stats.cutoffs import evenly

_SCORES_TRIED = 3_000  # with more, the range comes out a little wider than it need be


def needs_triage(checks: Sequence[Check]) -> bool:
    """Whether a label misses a minimum. Triage promises nothing about the baseline."""
    return any(check.kind == "minimum" and check.status != "pass" for check in checks)


def check_of_tags(checks: Sequence[Check], flaw: Flaw | None, unreviewed_tags: int, risk: float) -> Triage:
    """The queue of a label without scores: all its tags. That mends precision, and leaves recall as it is."""
    if flaw:
        return Triage(reason=flaw.doubt)
    if unreviewed_tags <= 0:
        return Triage(reason="every one of its tags was reviewed. To publish those answers as its tags, accept the run")
    others = [check for check in checks if check.kind == "minimum" and check.metric != "precision"]
    lows = (check.span[0] if check.span else 0 for check in others)
    if any(check.status != "pass" or low < (check.minimum or 0) for check, low in zip(others, lows, strict=True)):
        return Triage(reason="the model gives it no score, so nothing says where its misses are")
    return Triage(low=1, items=unreviewed_tags, confidence=round(1 - 2 * risk, 12))


def bar_to_triage(rules: LabelRules, positives: int, reviewed: int, inputs: CurveInputs) -> Triage | None:
    """What rules triage out before any score is looked at, if anything does."""
    if rules.flaw:
        return Triage(reason=rules.flaw.doubt)
    if rules.standards[0].reviewed[None][rules.at] == 1 and not rules.section.confidence:
        return Triage(reason="every item was reviewed for it. To publish those answers as its tags, accept the run")
    if inputs.group_size > 1:
        return Triage(reason="the items come in groups, and its promise holds only for independent ones")
    recall = _wanted(rules.minimums, "recall")
    if not rules.minimums or 1 in (recall, _wanted(rules.minimums, "precision")):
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
    risk = curve.inputs.risk
    low = _lower_end(_rules_on(rules, "recall", risk), curve)
    if low is None:
        return Triage(reason="too many true items have no score, or too few were reviewed, to be sure of recall")
    reviewed = [scores_from(ranking["reviewed"].of(curve.label)["score"], low) for ranking in curve.rankings]
    lowest = np.array([low], curve.sweep.stops.dtype)
    scores = np.unique(np.concatenate([*reviewed, lowest]))[::-1]
    scores = scores[evenly(np.arange(len(scores)), _SCORES_TRIED)]
    # At position i, the items that score above scores[i] are tagged unseen. At the last, all from `low` up are.
    counts = count_at_cutoffs(curve, np.append(np.nextafter(scores, np.inf), scores[-1]), with_pairs=False)
    at = _last_before_a_failure(WhatIf(_rules_on(rules, "precision", risk), _after_triage(counts)).passes)
    if at == len(scores):
        return Triage(reason="a cut-off alone is enough for its minimums")
    high = None if at is None else float(scores[at])
    ends = np.array([np.inf if at is None else counts.lowest_flagged[at], low], scores.dtype)
    above, from_low = count_unreviewed(curve.rankings, curve.label, ends).tolist()
    return Triage(low=low, high=high, items=from_low - above, confidence=round(1 - 2 * risk, 12))


def _wanted(minimums: Mapping[Metric, float], metric: Metric) -> float:
    """F1 meets its minimum where both precision and recall do."""
    return max(minimums.get(metric, 0), minimums.get("f1", 0))


def _rules_on(rules: LabelRules, metric: Metric, risk: float) -> LabelRules:
    """The label's rules for one metric alone. A rescue is always a proof, and each end takes half of its risk."""
    section = rules.section
    if section.confidence is not None:
        section = section.model_copy(update={"confidence": 1 - risk})
    own = _wanted(rules.minimums, metric)
    in_slices = _wanted(rules.slice_minimums, metric)
    return replace(
        rules,
        minimums={metric: own} if own else {},
        slice_minimums={metric: in_slices} if in_slices else {},
        standards=[replace(standard, rules=section) for standard in rules.standards],
        cross_fit=None,
    )


def _lower_end(rules: LabelRules, curve: LabelCurve) -> float | None:
    """The highest score from which recall passes. Without a minimum on it, that is today's cut-off at most."""
    sweep = curve.sweep
    scores = sweep.stops[sweep.is_step]
    if curve.changes:  # a true item that a correction took away is no step
        scores = np.concatenate([scores, curve.changes["score"]])
    if not rules.minimums:
        today = sweep.stops[curve.targets.today]
        scores = np.append(scores[scores < today], today)
    rising = np.unique(scores[scores > -np.inf])
    rising = rising[evenly(np.arange(len(rising)), _SCORES_TRIED)]
    if not len(rising):
        return None
    passes = WhatIf(rules, count_at_cutoffs(curve, rising[::-1], with_pairs=False)).passes
    at = _last_before_a_failure(passes[::-1])
    return None if at is None else float(rising[at])


def _after_triage(counts: CutoffCounts) -> CutoffCounts:
    """Curators keep every true item down to the last cut-off, and no false alarm under each one."""

    def answered(counted: SumsByCutoff) -> SumsByCutoff:
        sums = np.repeat(counted.sums[:, :, -1:], counted.sums.shape[2], axis=2)
        sums[:, FP] = counted.sums[:, FP]
        return SumsByCutoff(sums, None)

    guards: dict[Metric, Floats] | None = None
    if counts.guards:
        guards = {"precision": np.maximum.accumulate(counts.guards["precision"][::-1])[::-1]}
    return replace(
        counts,
        whole=answered(counts.whole),
        slices={where: answered(counted) for where, counted in counts.slices.items()},
        guards=guards,
        unreviewed_tags=None,
        uncorrected=counts.uncorrected and _after_triage(counts.uncorrected),
    )


def _last_before_a_failure(holds: Mask) -> int | None:
    first_failure = len(holds) if holds.all() else int(np.argmin(holds))
    return first_failure - 1 if first_failure else None
