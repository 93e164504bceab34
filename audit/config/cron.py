"""Schedules. One parser checks them and another runs them, so they are handed over in a form that both read alike."""

import re
from collections.abc import Collection
from datetime import UTC, datetime

_NICKNAMES = {
    "@hourly": "0 * * * *",
    "@daily": "0 0 * * *",
    "@midnight": "0 0 * * *",
    "@weekly": "0 0 * * 0",
    "@monthly": "0 0 1 * *",
    "@yearly": "0 0 1 1 *",
    "@annually": "0 0 1 1 *",
}
_ENDING_ON_SUNDAY = re.compile(r"(?i)\b(MON|TUE|WED|THU|FRI|SAT|[1-6])-(SUN|0)\b")
_LAST_WEEKDAY = re.compile(r"(?i)(\d)L")
_RANGE = re.compile(r"-|\w/")


def plain_cron(cron: str) -> str:
    """Five fields, in which each range is a list. Raises `ValueError` for anything that is no schedule."""
    from cronsim import CronSim, CronSimError

    fields = _NICKNAMES.get(cron.strip().lower(), cron).split()
    if len(fields) > 5:  # tools disagree on where the seconds go
        raise ValueError('has a cron with too many fields. Write five, as in "0 6 * * MON".')
    fields[4:] = [_ENDING_ON_SUNDAY.sub(r"\1-7", each) for each in fields[4:]]
    try:
        read = CronSim(" ".join(fields), datetime.now(UTC))
    except CronSimError as error:
        fix = 'Write five fields, as in "0 6 * * MON", and a range that wraps around as two, as in "22-23,0-2".'
        raise ValueError(f"has a bad cron ({error}). {fix}") from None
    fields[4] = _LAST_WEEKDAY.sub(r"L\1", fields[4])
    meanings: list[Collection[object]] = [read.minutes, read.hours, read.days, read.months, read.weekdays]
    return " ".join(_as_list(field, values) for field, values in zip(fields, meanings, strict=True))


def _as_list(field: str, values: Collection[object]) -> str:
    """A field with a last or an nth day has no such form."""
    numbers = sorted(each for each in values if isinstance(each, int) and each >= 0)
    return ",".join(map(str, numbers)) if _RANGE.search(field) and len(numbers) == len(values) else field
