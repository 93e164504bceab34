"""The live labels in words, which the terminal, the app and the history all show."""

from audit.common.wording import count, day, percent, shorten
from audit.model.live import LiveLabel
from audit.model.report import Rate


def on_whose_word(label: LiveLabel) -> str:
    """How a label came to be live, and anything that is known against it."""
    by = f" by {shorten(label.by, 60)}" if label.by else ""
    parts = ["rescued by curators" if label.how == "rescued" else f"{label.how}{by}"]
    if label.until:
        parts[0] += f" until {day(label.until)}"
    if label.rejected:
        parts.append("since rejected")
    if label.uncovered:
        parts.append(f"lacks {count(label.uncovered, 'newer item')}")
    return ", ".join(parts)


def likely_range(rate: Rate) -> str:
    """A rate's interval; empty if it has none."""
    return "" if rate.low is None else f"{percent(rate.low)} to {percent(rate.high)}"


def worst_first(labels: list[LiveLabel]) -> list[LiveLabel]:
    """Those that need attention first, and otherwise in their own order."""
    return sorted(labels, key=lambda each: (not each.rejected, not each.short, each.how == "passed"))
