"""What `tune` proposes, which is also the format of its JSON output."""

from audit.model.base import Record
from audit.model.report import Named, Notice, Point
from audit.model.terms import Goal, Obstacle


class TunedLabel(Point, Named):
    """The cut-off that is proposed for one label, and what it gives."""

    feasible: bool
    """Whether any cut-off meets the label's minimums."""
    certified: bool
    blocked_by: Obstacle | None = None
    """What would keep the label from passing there; null if it would pass all its checks."""
    kept: bool = False
    """Whether --failing left it at today's cut-off."""
    today: Point
    cross_fitted: Point | None
    """What to expect on new data."""


class Tuning(Record):
    """What `label-audit tune` proposes."""

    goal: Goal
    labels: list[TunedLabel]
    warnings: list[Notice]
    baseline_lines: str | None = None
    """The TOML that keeps a baseline's file at today's cut-offs, unless it has its own."""
