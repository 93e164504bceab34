"""The one sentence that gives the verdict, and says what stands behind it."""

from collections.abc import Sequence

from audit.checks.flaws import flaw_behind
from audit.checks.verdict import Judgement
from audit.checks.weak_slices import WeakFigure
from audit.common.wording import count, day, listing, metric_name, shorten
from audit.model.checks import Check, describe_slice

_NOT_KNOWN = "It is not yet known whether these tags can be published"
_MOST_CLAUSES = 3
_AVERAGE_PHRASES = {"micro": "over all tags", "macro": "averaged over the labels", "any": "of having any tag"}


def summarise_verdict(
    judgement: Judgement,
    blocking: list[str],
    weak: Sequence[WeakFigure],
    more_reviews: int | None,
    can_move: bool,
) -> str:
    """The report's `summary`.

    `blocking` are the labels behind the verdict, `weak` the slices to name beside it, and `more_reviews` how many
    would settle all those labels, if any would. With `can_move`, they all pass at other cut-offs.
    """
    sentence = _verdict_in_words(judgement, blocking, more_reviews, can_move)
    weak = [figure for figure in weak if figure.label not in blocking]  # which are left to the warning
    if not weak:
        return f"{sentence}."
    is_clean = judgement.verdict == "pass" and not judgement.waivers.used
    others = f", and {count(len(weak) - 1, 'other slice is', 'other slices are')} weak too" if weak[1:] else ""
    return f"{sentence}{', but' if is_clean else '; also,'} {weak[0]}{others}."


def _verdict_in_words(judgement: Judgement, blocking: list[str], more_reviews: int | None, can_move: bool) -> str:
    verdict = judgement.verdict
    if verdict == "pass" and (waivers := judgement.waivers.used):
        subjects = list(dict.fromkeys(waiver.subject for waiver in waivers))
        until = day(min(waiver.until for waiver in waivers))
        waived = f"{listing(subjects, 3)} {'are' if subjects[1:] else 'is'} waived"
        return f"These tags can be published until {until}, but only because {waived}"
    if verdict == "pass":
        return f"These tags can be published: they meet every minimum{_extent(judgement)}"
    if not judgement.checks:
        return f"{_NOT_KNOWN}, because nothing was checked against a minimum"
    deciding = [check for check in judgement.checks if check.status == verdict and not check.waived]
    if verdict == "inconclusive" and (flaw := flaw_behind(deciding, judgement.flaws)):
        return f"{_NOT_KNOWN}, because {flaw.doubt}"
    by_subject = _by_subject(deciding, blocking)
    if verdict == "inconclusive":
        culprits = [subject + _only_where(checks) for subject, checks in by_subject]
        looks_good = all(check.value is not None and check.value >= (check.minimum or 0) for check in deciding)
        lead = "These tags look good, but are not yet proven" if looks_good else _NOT_KNOWN
        if more_reviews:
            remedy = f"about {count(more_reviews, 'more review')}"
            remedy = f"another cut-off, or {remedy}," if can_move else remedy
            return f"{lead}: {remedy} should settle {listing(culprits)}"
        return f"{lead}: there is too little evidence on {listing(culprits)}"
    return f"These tags should not be published yet: {_faults(by_subject)}"


def _extent(judgement: Judgement) -> str:
    """Which items a pass is about, unless it is proven for the whole corpus by a sample."""
    standard = judgement.found.standard
    items = judgement.found.whole.audited
    if standard.rules.confidence:
        return ""
    if standard.reviewed[None].min() == 1:
        return f" on these {count(items, 'item')}"
    return f" on the {count(items, 'reviewed item')}" if standard.rules.confidence is False else ""


def _by_subject(deciding: list[Check], blocking: list[str]) -> list[tuple[str, list[Check]]]:
    """The checks of each blocking label, or if there is none, of each average."""
    found: dict[str, list[Check]] = {label: [] for label in blocking}
    for check in deciding:
        if not blocking:
            found.setdefault(f"{metric_name(check.metric)} {_AVERAGE_PHRASES[check.scope]}", []).append(check)
        elif check.label is not None:
            found[check.label].append(check)
    return [(shorten(subject), checks) for subject, checks in found.items()]


def _faults(by_subject: list[tuple[str, list[Check]]]) -> str:
    """The subjects that fail alike share a clause."""
    clauses: dict[str | None, list[str]] = {}
    for subject, checks in by_subject:
        short = [check for check in checks if check.kind == "minimum"]
        clauses.setdefault(_only_where(short) if short else None, []).append(subject)
    parts = []
    for where, subjects in clauses.items():
        verbs = ("is worse than before", "are worse than before") if where is None else ("falls short", "fall short")
        parts.append(f"{listing(subjects)} {verbs[len(subjects) > 1]}{where or ''}")
    return "; ".join(parts[:_MOST_CLAUSES]) + ("; and there is more" if parts[_MOST_CLAUSES:] else "")


def _only_where(checks: list[Check]) -> str:
    """Names the slices, the worst first, if the checks are all within slices."""
    worst_first = sorted(checks, key=lambda check: (check.value or 0) - (check.minimum or 0))
    slices = dict.fromkeys(describe_slice(check.slice) for check in worst_first if check.slice)
    return f" where {listing(list(slices), 2, 'or')}" if all(check.slice for check in checks) else ""
