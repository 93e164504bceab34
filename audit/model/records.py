"""What is kept about a run beside its report, and what is read back from the reports folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import pairwise
from pathlib import PurePath
from typing import Literal

from pydantic import Field

from audit.model.base import Record
from audit.model.report import InputFile
from audit.model.terms import ReviewDecision, Verdict

_MOST_MODELS = 8


class RateSummary(Record):
    """One rate beside its minimum."""

    value: float | None
    minimum: float | None


class LabelSummary(Record):
    """What the history draws of one label in one run."""

    label: str
    precision: RateSummary
    recall: RateSummary


class RunSummary(Record):
    """summary.json: the little of a report that the history needs, so that a thousand runs are quick to read."""

    format: Literal[1] = 1
    name: str
    started: datetime
    model: str | None
    predictions: str | None
    verdict: Verdict
    sentence: str
    truth: str
    """A digest of the truth and its corrections."""
    config: str
    """A digest of the rules by which the model was judged."""
    labels: list[LabelSummary]
    """Worst first, and at most 100."""
    label_count: int
    pinned: str | None
    """The run that [baseline] run named."""
    decisions: dict[str, str] | None
    """The SHA-256 of each file in decisions/, where known. Null when the run never had any."""
    aliases: dict[str, list[str]] = Field(default_factory=dict)
    """The config's [aliases], by which earlier runs' labels are recognised."""
    is_waived: bool = False
    """Whether a waiver kept a check out of the verdict."""
    ledger: InputFile | None = None
    """The ledger that it read, if that had answers."""
    tag_set: str | None = None
    """The name of its tags in tag-sets/."""


class Review(Record):
    """Who accepted or rejected a run, when and why."""

    format: Literal[1] = 1
    decision: ReviewDecision
    by: str
    at: datetime
    note: str | None = None


class Publication(Record):
    """When a run's tags were published, where, and which."""

    format: Literal[1] = 1
    at: datetime
    path: str
    sha256: str
    tags: int
    labels: int
    triaged: list[str]
    """The labels that curators' answers rescued."""
    withheld: list[str]
    answers: str
    """A digest of the queue's answers."""


@dataclass(frozen=True)
class StoredBaseline:
    """An earlier run's decisions, which stand in for its predictions as the baseline."""

    run_id: str
    model: str | None
    labels: list[str]
    cutoffs: list[float | None]  # of each of those
    decisions: str  # a folder of Parquet files with the columns `id` and `tags`
    is_pinned: bool


@dataclass(frozen=True)
class BaselineChoice:
    """The earlier run to compare with, if any, and the run that would have been it had it kept its decisions."""

    stored: StoredBaseline | None = None
    passed_over: str | None = None


NO_BASELINE = BaselineChoice()


@dataclass(frozen=True)
class HistoryEntry:
    """One run in the history. A damaged one has no summary."""

    id: str
    summary: RunSummary | None
    reviews: list[Review]
    page: str | None  # its report, from the audit's folder
    damage: str | None = None
    publications: Sequence[Publication] = ()

    @property
    def model(self) -> list[str]:
        """Its name and its predictions' file, as far as it has them."""
        if self.summary is None:
            return []
        return list(filter(None, [self.summary.model, PurePath(self.summary.predictions or "").name]))


@dataclass(frozen=True)
class AuditHistory:
    """One audit's runs, as its history page and the index show them."""

    folder: str
    index: str  # the name of the history page, in this folder and in the one above
    entries: list[HistoryEntry]  # newest first
    recent: list[HistoryEntry]
    run_count: int

    @property
    def name(self) -> str:
        return next((entry.summary.name for entry in self.entries if entry.summary), self.folder)

    @property
    def live(self) -> tuple[HistoryEntry, Publication] | None:
        """The newest publication, and its run."""
        pairs = [(entry, each) for entry in self.entries for each in entry.publications]
        return max(pairs, key=lambda pair: pair[1].at, default=None)

    @property
    def latest_by_model(self) -> list[HistoryEntry]:
        """The newest recent run of each model, which is known by its name and its predictions' path."""
        latest: dict[object, HistoryEntry] = {}
        for entry in self.recent:
            if entry.summary:
                latest.setdefault((entry.summary.model, entry.summary.predictions), entry)
            elif not latest:
                latest[None] = entry  # or an older pass would stand for the newest run
        return list(latest.values())[:_MOST_MODELS]

    @property
    def changes(self) -> dict[str, list[str]]:
        """By run: whether the truth or the config differs from that of the run before it that had a verdict."""
        judged = [(each.id, each.summary) for each in self.entries if each.summary and each.summary.verdict != "error"]
        return {
            run_id: [what for what in ("truth", "config") if getattr(after, what) != getattr(before, what)]
            for (run_id, after), (_, before) in pairwise(judged)
        }
