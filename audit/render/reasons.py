"""Why a check ended as it did, in words."""

from audit.common.wording import count, lower_first, metric_name, percent, share
from audit.model.checks import Check, Doubt, Finding
from audit.model.terms import Metric

UNDEFINED: dict[Metric, str] = {
    "precision": "no reviewed item is tagged",
    "recall": "no reviewed item has the label",
    "f1": "no reviewed item is tagged or has the label",
}
_COUNTED: dict[Metric, str] = {"precision": "tag", "recall": "true case", "f1": "tagged or true case"}
_FINDINGS: dict[Finding, str] = {
    "meets": ", which meets {wanted}",
    "proven": ", and {surely} at least {low}, which meets {wanted}",
    "unproven": ", but could be as low as {low}, under {wanted}",
    "below": ", below {wanted}",
    "far below": " on {counted}, too far below {wanted} for chance",
    "either side": ", but could lie from {low} to {high}, on either side of {wanted}",
    "surely below": ", and {surely} at most {high}, below {wanted}",
    "maybe by chance": ", below {wanted}, but among this many checks that could be chance",
}


def worded(check: Check, **changes: object) -> Check:
    """The check with these changes, and with the `reason` that its fields then give."""
    check = check.model_copy(update=changes) if changes else check
    sentences = []
    if check.finding:
        clause = _figures_in_words(check, check.finding)
        if check.doubt:
            clause += f", but {_doubt_in_words(check, check.doubt)}"
        sentences.append(f"{clause[0].upper()}{clause[1:]}.")
    if check.uncorrected:
        sentences.append(f"Without the corrections, {lower_first(check.uncorrected.reason)}")
    return check.model_copy(update={"reason": " ".join(sentences)})


def luck_among(models: int) -> str:
    """Why a narrow pass of one of several models proves nothing."""
    return f"among {count(models, 'model')}, one could pass so narrowly by luck"


def _figures_in_words(check: Check, finding: Finding) -> str:
    name = metric_name(check.metric)
    if check.value is None or check.minimum is None or check.span is None:
        return f"{name} cannot be worked out, because {UNDEFINED[check.metric]}"
    low, high = check.span
    value = percent(check.value, check.minimum)
    if finding == "fell":
        return f"{name} fell from the baseline's {percent(high, low)} to {value}, which is more than chance explains"
    across = "" if check.groups is None else f" across {count(check.groups, 'group')}"
    rest = _FINDINGS[finding].format(
        wanted=f"the minimum of {share(check.minimum)}",
        surely=f"with {share(check.confidence)} confidence" if check.confidence else "very likely",
        low=percent(low, check.minimum),
        high=percent(high, check.minimum),
        counted=_counted(check),
    )
    return f"{name} is {value}{across}{rest}"


def _doubt_in_words(check: Check, doubt: Doubt) -> str:
    number = doubt.number or 0
    match doubt.kind:
        case "guard":
            return doubt.found or ""
        case "uncovered":
            return f"it could be {percent(number, check.minimum)} if the model is wrong on the uncovered items"
        case "too few":
            few = _counted(check) if check.groups is None else count(check.groups, "group")
            return f"it rests on only {few}, and {number:,.0f} are needed"
        case "tuned":
            expected = "undefined" if doubt.number is None else percent(number, check.minimum)
            return f"the cut-off was tuned on this very truth, and the figure to expect on new data is {expected}"
        case "rivals":
            return luck_among(int(number))


def _counted(check: Check) -> str:
    return count(check.count, _COUNTED[check.metric])
