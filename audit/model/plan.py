"""The plan behind a sample that grows in rounds. Its design keeps it."""

from audit.model.base import Record


class RoundPlan(Record):
    """The dials at the last round. A label's is the number of its tags to review, over the size of the corpus."""

    round: int
    floor: float
    """The chance that every item has."""
    first: float
    """The dial of a label that has not been turned up."""
    dials: dict[str, float]


class RoundSummary(Record):
    """What `sample --json` prints."""

    added: int
    size: int
    open: list[str]
    """The labels that are not settled."""
    expected: int
    """The likely final size."""
