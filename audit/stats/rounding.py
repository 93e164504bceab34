"""Numbers with few digits, for people to type."""

from collections.abc import Callable, Iterator
from decimal import ROUND_CEILING, ROUND_FLOOR, Context, Decimal


def roundings(target: float, fits: Callable[[float], bool]) -> Iterator[float]:
    """The target rounded up and down to ever more digits, the nearer first, as far as the result `fits`."""
    exact = Decimal(repr(target))
    for digits in range(1, 18):
        both = {float(Context(digits, way).plus(exact)) for way in (ROUND_FLOOR, ROUND_CEILING)}
        yield from filter(fits, sorted(both, key=lambda value: (abs(value - target), value)))
