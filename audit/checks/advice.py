"""What to do about a label that does not pass."""

import math
from collections.abc import Sequence

from audit.checks.flaws import flaw_barring, flaw_behind
from audit.checks.more_reviews import Forecaster, likely_reviews, with_forecast
from audit.checks.search import Impasse, Recommendation
from audit.common.wording import listing, lower_first, metric_name, percent
from audit.model.checks import Check, describe_slice
from audit.model.report import Advice, Point
from audit.stats.forecast import Span

_LITTLE_ROOM = 1  # standard errors


def advise(
    label: int,
    checks: Sequence[Check],
    found: Recommendation | Impasse | None,
    has_scores: bool,
    forecaster: Forecaster,
) -> Advice | None:
    """What to do about one label, or None if its `checks` all pass. `found` is what other cut-offs would do."""
    unmet = [check for check in checks if check.status != "pass"]
    if not unmet:
        return None
    judgement = forecaster.judgement
    has_failed = any(check.status == "fail" for check in unmet)
    flaw = (flaw_barring if has_failed else flaw_behind)(checks, judgement.flaws)
    if isinstance(found, Recommendation):  # which no label has that a flaw bars
        move = _move(found, checks, forecaster)
        return move if has_failed or flaw else _or_stay(move, unmet, forecaster)
    if flaw:
        return Advice(kind="review-fairly", message=flaw.remedy)
    if forecaster.dataset.plan and not has_failed:
        return _not_yet_proven(label, unmet, forecaster)
    if isinstance(found, Impasse) and (has_failed or found.is_ruled_out or any(each.value is None for each in unmet)):
        return _no_way_out(label, found, checks, forecaster)
    if not has_failed:
        return _not_yet_proven(label, unmet, forecaster)
    why = "No cut-off would catch a true item" if has_scores else "The model gives only yes or no"
    remedy = "the model itself must improve"
    if label in forecaster.dataset.spec.model.unnamed_parents:
        why = "It follows from the labels under it"
        remedy = "those need other cut-offs or a better model"
    if ruled_out := [check for check in unmet if _is_ruled_out(check, forecaster)]:
        message = f"{why}, so {remedy}{_where(ruled_out[0])}."
        return Advice(kind="improve-model", message=message, blocking=ruled_out[0])
    span = Span.covering(map(forecaster.for_check, unmet))
    return _too_few_to_tell(f"{why}, and it falls short on the reviewed items.", span, unmet[0])


def _move(found: Recommendation, checks: Sequence[Check], forecaster: Forecaster) -> Advice:
    point = found.point
    comparison = forecaster.judgement.found.comparison
    rates = _rates_at(point, checks)
    message = f"Move the cut-off to {point.cutoff!r}, where this label passes all its checks, with {rates}."
    is_by_bounds = forecaster.dataset.config.minimums.confidence or any(check.p_value is not None for check in checks)
    if found.room < _LITTLE_ROOM and not is_by_bounds:
        message += " No cut-off leaves much room, so confirm it on newly reviewed items."
    if comparison and comparison.follows_the_candidate:
        message += " First copy today's cut-offs to [baseline] cutoff and cutoffs, or the baseline's move too."
    return Advice(kind="move-cutoff", message=message, cutoff=point.cutoff, low=found.low, high=found.high)


def _or_stay(move: Advice, unsettled: Sequence[Check], forecaster: Forecaster) -> Advice:
    """Adds what it would take to prove the label at today's cut-off."""
    advice = with_forecast(move, Span.covering(map(forecaster.for_check, unsettled)))
    if not advice.more_items:
        return move
    message = f"{move.message} At today's, it is not yet proven: {likely_reviews(advice)} should settle it."
    return advice.model_copy(update={"message": message})


def _no_way_out(label: int, found: Impasse, checks: Sequence[Check], forecaster: Forecaster) -> Advice:
    nearest = found.nearest
    blocking = found.unmet[0]
    about = f"a cut-off of about {nearest.cutoff:.3g}"
    if found.can_meet_minimums:
        lead = "No cut-off passes all this label's checks"
        where = f"{_where(blocking)}," if blocking.slice else ""
        detail = f"The nearest is {about}. There,{where} {lower_first(blocking.reason)}"
    else:
        own = [check for check in checks if check.kind == "minimum" and check.slice is None]
        lead = f"No cut-off meets {'both minimums' if len(own) == 2 else 'the minimums'}"
        detail = f"The nearest it gets is {_rates_at(nearest, checks)}, at {about}."
    if found.is_ruled_out or (forecaster.dataset.plan and forecaster.dataset.config.decision.is_auto):
        message = f"{lead}, so the model must improve. {detail}"
        return Advice(kind="improve-model", message=message, nearest=nearest, blocking=blocking)
    if forecaster.dataset.plan:  # whose rounds pass over a label that has failed
        message = f'{lead} on the reviewed items. {detail} With [decision] cutoff = "auto", further rounds can tell.'
        return Advice(kind="review-more", message=message, nearest=nearest, blocking=blocking)
    span = forecaster.for_prospects(found.hopeful, label)
    advice = _too_few_to_tell(f"{lead} on the reviewed items. {detail}", span, blocking)
    return advice.model_copy(update={"nearest": nearest})


def _too_few_to_tell(lead: str, span: Span, blocking: Check) -> Advice:
    advice = with_forecast(Advice(kind="review-more", message="", blocking=blocking), span)
    reviews = likely_reviews(advice) if advice.more_items else "more reviews"
    message = f"{lead} That could be chance: {reviews} should tell, before you give up on this model."
    return advice.model_copy(update={"message": message})


def _not_yet_proven(label: int, unsettled: Sequence[Check], forecaster: Forecaster) -> Advice:
    spans = [forecaster.for_check(check) for check in unsettled]
    _, blocking = max(zip(spans, unsettled, strict=True), key=lambda pair: pair[0].likely)
    span = Span.covering(spans)
    left = forecaster.left(label)
    rules = forecaster.dataset.config.minimums
    is_short = [(check.groups or check.count) < rules.min_count for check in unsettled]
    if any(is_short) and (span.likely > left or forecaster.tally.tags[0, label] < rules.min_count):
        such = "groups" if blocking.groups else "such items"
        message = f"The corpus has too few {such} to reach `min_count`. Lower that, or turn this label's checks off."
        return Advice(kind="too-close", message=message, blocking=blocking)
    if math.isinf(span.likely) or span.likely > left > 0:
        message = "Too close to settle: it would take more reviews than the corpus has items left."
        return Advice(kind="too-close", message=message, blocking=blocking)
    advice = with_forecast(Advice(kind="review-more", message="", blocking=blocking), span)
    reviews = likely_reviews(advice) + (", from other groups," if blocking.groups else "")
    if not all(check.count for check in unsettled):
        lead = "No reviewed item bears on this label yet"
    elif all((check.value or 0) >= (check.minimum or 0) for check in unsettled):
        lead = "This label looks good, and is not yet proven"
    else:
        lead = "The reviews so far do not decide it"
    return advice.model_copy(update={"message": f"{lead}: {reviews} should settle it."})


def _is_ruled_out(check: Check, forecaster: Forecaster) -> bool:
    """Whether a check is missed by more than chance explains."""
    if check.kind == "regression":
        return check.status == "fail"
    tested = forecaster.judgement.found.tested.get(check.key)
    return bool(tested and tested.test.estimate.interval[1][tested.at] < check.minimum)


def _rates_at(point: Point, checks: Sequence[Check]) -> str:
    own = {check.metric: check.minimum for check in checks if check.kind == "minimum" and check.slice is None}
    minimums = {"precision": None, "recall": None} | own
    return listing(
        [f"{percent(getattr(point, each), beside)} {metric_name(each)}" for each, beside in minimums.items()]
    )


def _where(check: Check) -> str:
    return f" where {describe_slice(check.slice)}" if check.slice else ""
