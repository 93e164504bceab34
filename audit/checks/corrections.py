"""Corrections can fail a model, and cannot pass one: those who look again only at its mistakes can only flatter it."""

from collections.abc import Sequence

from audit.checks.flaws import NO_LABELS, Flaw
from audit.checks.remedies import review_again
from audit.common.wording import count
from audit.dataset.load import Dataset
from audit.model.checks import Check
from audit.render.reasons import worded


def with_and_without(corrected: Sequence[Check], uncorrected: Sequence[Check]) -> list[Check]:
    """The checks of the corrected truth, of which none passes that would not without the corrections."""
    before = {check.key: check for check in uncorrected}
    checks = [_held_to(check, before.pop(check.key, None)) for check in corrected]
    # A loss against the baseline, or a small slice, has no check once it is mended.
    return checks + [as_doubt(check) for check in before.values() if check.status != "pass"]


def as_doubt(uncorrected: Check) -> Check:
    """A check that is unmet without the corrections alone."""
    mended = uncorrected.model_copy(update={"finding": None, "doubt": None, "close_call": False})
    return worded(mended, status="inconclusive", uncorrected=uncorrected)


def corrections_flaw(dataset: Dataset, corrected: Sequence[Check], uncorrected: Sequence[Check]) -> Flaw | None:
    """The flaw of checks that only the corrections would pass."""
    now = {check.key: check.status for check in corrected}
    unmet = [check for check in uncorrected if check.status != "pass"]
    mended = [check for check in unmet if now.get(check.key, "pass") == "pass"]
    lifted = [check for check in unmet if check.status == "fail" and now.get(check.key) != "fail"]
    if not (mended or lifted):
        return None
    is_allowed = dataset.config.truth.allow_biased
    effect = "a check must pass without them too, unless [truth] allow_biased is set"
    if is_allowed:
        effect = "confirm this on newly reviewed items; [truth] allow_biased lets them count"
    checks = count(len({check.key for check in (*mended, *lifted)}), "check")
    return Flaw(
        code="corrections-change-verdict",
        doubt="they meet their minimums only with the corrections",
        evidence=f"The corrections improve the outcome of {checks}. Looking again only at the model's mistakes can "
        f"only flatter it, so {effect}.",
        remedy=review_again(dataset),
        labels=NO_LABELS,
        tips=frozenset() if is_allowed else frozenset(check.key for check in lifted),
    )


def _held_to(check: Check, before: Check | None) -> Check:
    if before is None or check.status == "fail":
        return check
    update: dict[str, object] = {}
    if check.p_value is not None and before.p_value is not None:
        update["p_value"] = max(check.p_value, before.p_value)
    if before.status == "fail" or (check.status == "pass" and before.status != "pass"):
        update |= {"status": "inconclusive", "uncorrected": before}
        if check.bound is not None and before.bound is not None:
            update["bound"] = min(check.bound, before.bound)
    return worded(check, **update)
