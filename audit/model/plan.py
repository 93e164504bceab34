"""The plan behind a sample that grows in rounds. Its design keeps it."""

import json
from collections.abc import Mapping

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


def read_design_notes(notes: Mapping[str, str]) -> tuple[RoundPlan | None, list[str] | None]:
    """The plan and the labels in a design's metadata. An earlier release wrote neither."""
    plan = RoundPlan.model_validate_json(notes["plan"]) if "plan" in notes else None
    return plan, json.loads(notes["labels"]) if "labels" in notes else None
