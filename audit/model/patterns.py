"""What a label's mistakes have in common, as report.json has it."""

from typing import Literal

from audit.common.wording import quote, shorten
from audit.model.base import Record

MistakeKind = Literal["false alarm", "miss"]
Match = Literal["words", "value", "blank", "range", "length"]


class Pattern(Record):
    """Something that one kind of a label's mistakes have more often than chance explains. It is an association."""

    mistake: MistakeKind
    """False alarms are sought among the label's reviewed tags, and misses among its true items."""
    column: str
    """The column in which it was found."""
    match: Match
    """Whether the column has these words, is this value, is blank, lies in a range, or is a text of such a length."""
    value: str
    """The words in lower case, the value, or the range."""
    mistakes: int
    """How many of the `items` are wrong."""
    items: int
    """How many of those reviewed tags, or true items, have it."""
    share: float
    """The share of the label's mistakes of this kind that have it. Like the next two, it is weighted."""
    within: float
    """The label's precision, or for misses its recall, on the items that have it."""
    without: float | None
    """The same on the other items; null if there are none."""
    tags: int | None
    """The label's tags on all scored items that have it; null if only the reviewed items have the column."""
    new: int | None = None
    """How many of the `mistakes` the baseline did not make; null without one."""
    all_new: int | None = None
    """The same for all the label's mistakes of this kind."""

    @property
    def name(self) -> str:
        """What such items have, as in '"reservoir" in the title'."""
        column = shorten(self.column, 40)
        column = column if column.isalpha() else quote(column)
        place = f"the {column}" if column.isalpha() and column.islower() else column
        return {
            "words": f"{quote(self.value)} in {place}",
            "value": f"{column} = {self.value if self.value.isdecimal() else quote(self.value)}",
            "blank": f"nothing in {place}",
            "range": f"{column} {self.value}",
            "length": f"{self.value} characters in {place}",
        }[self.match]
