"""Names and numbers as a page prints them. Everything that users wrote is bounded here."""

from datetime import UTC, datetime

from audit.wording import printable, shorten


def name(text: str, length: int = 120) -> str:
    """Cut in the middle, because the long names of a taxonomy differ at their ends."""
    text = printable(text if len(text) <= 2 * length else text[:length] + text[-length:])
    return text if len(text) <= length else f"{text[: length // 2]}…{text[1 - length // 2 :]}"


def sentence(text: str, length: int = 1000) -> str:
    return shorten(printable(text[: length + 1]), length)


def whole(number: float) -> str:
    return f"{number:,.0f}"


def moment(when: datetime) -> str:
    when = when.astimezone(UTC)
    return f"{when.day} {when:%b %Y, %H:%M} UTC"
