"""What to do about a label that does not pass."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from scipy.special import ndtri

from audit.checks.flaws import Flaw
from audit.checks.remedies import queue_command
from audit.checks.search import Impasse, Recommendation
from audit.common.wording import count, listing, metric_name, percent, share
from audit.config.schema import DEFAULT_CONFIDENCE, Config, MinimumsSection
from audit.model.checks import Check, describe_slice
from audit.model.report import Advice, Point, Triage
from audit.stats.intervals import RateEstimate, divide, f1_to_jaccard

_Z_POWER = 0.8416  # an 80% chance to settle the check
_LITTLE_ROOM = 1  # standard errors


@dataclass(frozen=True)
class AdviceBasis:
    """The size of the truth and the rules, on which the advice rests."""

    reviewed: int
    corpus: int
    rules: MinimumsSection
    flaws: Sequence[Flaw]
    must_pin_baseline: bool  # or it would move along with the cut-off
    estimate_of: Callable[[Check], tuple[RateEstimate, int]]  # a check's figure at today's cut-off, and its entry


def flaw_behind(checks: Sequence[Check], flaws: Sequence[Flaw]) -> Flaw | None:
    """The first flaw of the truth that bears on any of these checks."""
    return next((flaw for flaw in flaws if any(flaw.bears_on(check.label, check.metric) for check in checks)), None)


def advise(
    checks: Sequence[Check], found: Recommendation | Impasse | None, has_scores: bool, basis: AdviceBasis
) -> Advice | None:
    """What to do about one label, or None if its `checks` all pass. `found` is what other cut-offs would do."""
    unmet = [check for check in checks if check.status != "pass"]
    if not unmet:
        return None
    if flaw := flaw_behind(checks, basis.flaws):
        return Advice(kind="review-fairly", message=flaw.remedy)
    if isinstance(found, Recommendation):
        return _move(found, checks, basis)
    has_failed = any(check.status == "fail" for check in unmet)
    if found and (has_failed or found.is_ruled_out or any(check.value is None for check in unmet)):
        return _no_way_out(found, checks, basis)
    if not has_failed:
        return _review_more(unmet, basis)
    why = "No cut-off would catch a true item" if has_scores else "The model gives only yes or no"
    if ruled_out := [check for check in unmet if _is_ruled_out(check, basis)]:
        message = f"{why}, so the model itself must improve{_where(ruled_out[0])}."
        return Advice(kind="improve-model", message=message, blocking=ruled_out[0])
    return _too_few_to_tell(f"{why}, and it falls short on the reviewed items.", unmet, basis, blocking=unmet[0])


def with_triage(advice: Advice, triage: Triage | None, config: Config) -> Advice:
    """Adds the offer of triage to the advice for a label that no cut-off rescues."""
    if advice.cutoff is not None or triage is None or triage.confidence is None or not triage.items:
        return advice
    offer = (
        f" Meanwhile, curators can rescue this label by answering {count(triage.items, 'doubtful item')}, which "
        f"{queue_command(config)} lists. If their answers are right, it is then {share(triage.confidence)} sure to "
        "meet its minimums."
    )
    return advice.model_copy(update={"message": advice.message + offer})


def items_to_settle(value: float, minimum: float, confidence: float) -> float:
    """The denominator at which a check is likely to be decided."""
    if value == minimum:
        return math.inf
    gap = abs(value - minimum)
    spread = float(ndtri(confidence)) * math.sqrt(minimum * (1 - minimum)) + _Z_POWER * math.sqrt(value * (1 - value))
    return math.ceil((spread / gap) ** 2 + 1 / gap)


def _move(found: Recommendation, checks: Sequence[Check], basis: AdviceBasis) -> Advice:
    point = found.point
    rates = _rates_at(point, checks)
    message = f"Move the cut-off to {point.cutoff!r}, where this label passes all its checks, with {rates}."
    if found.room < _LITTLE_ROOM and not basis.rules.confidence:
        message += " No cut-off leaves much room, so confirm it on newly reviewed items."
    if basis.must_pin_baseline:
        message += " First copy today's cut-offs to [baseline] cutoff and cutoffs, or the baseline's move too."
    return Advice(kind="move-cutoff", message=message, cutoff=point.cutoff, low=found.low, high=found.high)


def _no_way_out(found: Impasse, checks: Sequence[Check], basis: AdviceBasis) -> Advice:
    nearest, blocking = found.nearest, found.unmet[0]
    about = f"a cut-off of about {nearest.cutoff:.3g}"
    if found.can_meet_minimums:
        lead = "No cut-off passes all this label's checks"
        reason = blocking.reason if blocking.metric == "f1" else blocking.reason[0].lower() + blocking.reason[1:]
        detail = f"The nearest is {about}. There,{_where(blocking)}{',' * bool(blocking.slice)} {reason}"
    else:
        own = [check for check in checks if check.kind == "minimum" and check.slice is None]
        lead = f"No cut-off meets {'both minimums' if len(own) == 2 else 'the minimums'}"
        detail = f"The nearest it gets is {_rates_at(nearest, checks)}, at {about}."
    if found.is_ruled_out:
        message = f"{lead}, so the model must improve. {detail}"
        return Advice(kind="improve-model", message=message, nearest=nearest, blocking=blocking)
    return _too_few_to_tell(f"{lead} on the reviewed items. {detail}", found.hopeful, basis, blocking, nearest)


def _too_few_to_tell(
    lead: str, unmet: Sequence[Check], basis: AdviceBasis, blocking: Check, nearest: Point | None = None
) -> Advice:
    more = max(_more_items(check, basis) for check in unmet)
    is_in_reach = more <= basis.corpus - basis.reviewed
    step = "Review more items" if basis.reviewed < basis.corpus else "Score and review more items"
    if is_in_reach:
        step = f"Review about {_reviews(more, unmet)}"
    message = f"{lead} That could be chance. {step} before you give up on this model."
    more_items = int(more) if is_in_reach else None
    return Advice(kind="review-more", message=message, nearest=nearest, blocking=blocking, more_items=more_items)


def _review_more(unsettled: Sequence[Check], basis: AdviceBasis) -> Advice:
    if not all(check.count for check in unsettled):
        message = (
            "No reviewed item bears on this label yet. Review items that may have it; `label-audit sample` finds them."
        )
        return Advice(kind="review-more", message=message)
    blocking = max(unsettled, key=lambda check: _more_items(check, basis))
    more = _more_items(blocking, basis)
    if more <= basis.corpus - basis.reviewed:
        message = f"Review about {_reviews(more, unsettled)} to settle it."
        return Advice(kind="review-more", message=message, blocking=blocking, more_items=int(more))
    message = "Too close to settle: it would take more reviews than the corpus has items left."
    if any((check.groups or check.count) < basis.rules.min_count for check in unsettled):
        such = "groups" if blocking.groups else "such items"
        message = f"The corpus has too few {such} to reach `min_count`. Lower that, or turn this label's checks off."
    return Advice(kind="too-close", message=message, blocking=blocking)


def _more_items(check: Check, basis: AdviceBasis) -> float:
    """By how many items the truth must grow for the check to reach `min_count`, and then to be decided."""
    if check.value is None or check.minimum is None or check.kind == "regression":
        return math.inf
    rules, value, minimum = basis.rules, check.value, check.minimum
    if check.metric == "f1":
        value, minimum = f1_to_jaccard(value), f1_to_jaccard(minimum)
    evidence = check.groups or check.count
    more = (rules.min_count - evidence) * basis.reviewed / evidence
    if rules.confidence or evidence >= rules.min_count or value < minimum:
        # Weights and groups make an item worth less than one independent trial.
        estimate, at = basis.estimate_of(check)
        trials = check.count * round(float(divide(estimate.trials[at], estimate.count[at], 1)), 9)
        needed = items_to_settle(value, minimum, rules.confidence or DEFAULT_CONFIDENCE)
        more = max(more, max(needed - trials, 1) * basis.reviewed / trials)
    return math.inf if math.isinf(more) else math.ceil(more)


def _is_ruled_out(check: Check, basis: AdviceBasis) -> bool:
    """Whether a check is missed by more than chance explains."""
    if check.kind == "regression":
        return True
    estimate, at = basis.estimate_of(check)
    return bool(estimate.interval[1][at] < check.minimum)


def _rates_at(point: Point, checks: Sequence[Check]) -> str:
    own = {check.metric: check.minimum for check in checks if check.kind == "minimum" and check.slice is None}
    minimums = {"precision": None, "recall": None} | own
    return listing(
        [f"{percent(getattr(point, each), beside)} {metric_name(each)}" for each, beside in minimums.items()]
    )


def _where(check: Check) -> str:
    return f" where {describe_slice(check.slice)}" if check.slice else ""


def _reviews(more: float, checks: Sequence[Check]) -> str:
    return count(more, "more item") + (", from other groups," if any(check.groups for check in checks) else "")
