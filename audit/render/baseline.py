"""The cut-offs at which the baseline was judged: in words, and as the lines that keep it at them."""

from collections import Counter
from collections.abc import Mapping

import tomli_w

from audit.common.wording import listing
from audit.model.report import Comparison
from audit.render.formatting import format_cutoff, short_name

PIN_ADVICE = "If you compare with a baseline's file, set this in the config too, so that it keeps its cut-offs:"
_WHOSE = {
    "baseline": "its own",
    "candidate": "this model's",
    "both": "partly this model's",
    "run": "its run's",
}


def judged_at(comparison: Comparison) -> str:
    """How the baseline's scores became tags, to follow "The baseline was judged"."""
    usual, others = _usual_and_others({each.label: each.cutoff for each in comparison.labels})
    if comparison.cutoffs_from is None:  # an early report
        return "at cut-offs that this report does not record"
    if comparison.publication:
        return f"by its live tags, those of publication {comparison.publication}"
    whose = _WHOSE[comparison.cutoffs_from]
    if usual is None:
        return "by its own yes and no"
    if not others:
        return f"at {whose} cut-off of {format_cutoff(usual)}"
    named = [f"{format_cutoff(cutoff)} for {short_name(label, 40)}" for label, cutoff in others.items()]
    return f"at {whose} cut-offs: {listing(named, 3)}, and otherwise {format_cutoff(usual)}"


def lines_to_pin(comparison: Comparison | None, todays_cutoffs: Mapping[str, float | None]) -> str | None:
    """The TOML that keeps the baseline at its cut-offs when the candidate's change. None if it has its own.

    Without a comparison they are today's, for a baseline that is added later or comes from --baseline.
    """
    cutoffs = {each.label: each.cutoff for each in comparison.labels} if comparison else todays_cutoffs
    usual, others = _usual_and_others(cutoffs)
    if usual is None or (comparison and not comparison.follows_the_candidate):
        return None
    pairs = [tomli_w.dumps({label: cutoff}).strip() for label, cutoff in others.items()]
    return "\n".join(["[baseline]", f"cutoff = {usual!r}", *([f"cutoffs = {{ {', '.join(pairs)} }}"] if pairs else [])])


def as_comment(pinning_lines: str | None) -> str:
    """Those lines as a comment for a file of cut-offs, so that they reach whoever keeps the config."""
    lines = [PIN_ADVICE, *pinning_lines.split("\n")] if pinning_lines else []
    return "".join(f"# {line}\n" for line in lines) + "\n" * bool(lines)


def _usual_and_others(cutoffs: Mapping[str, float | None]) -> tuple[float | None, dict[str, float]]:
    scored = {label: cutoff for label, cutoff in cutoffs.items() if cutoff is not None}
    times = Counter(scored.values())
    usual = max(times, key=lambda cutoff: (times[cutoff], -len(repr(cutoff))), default=None)
    return usual, {label: cutoff for label, cutoff in scored.items() if cutoff != usual}
