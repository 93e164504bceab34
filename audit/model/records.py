"""What is kept about a run beside its report, and what is read back from the reports folder."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime
from itertools import pairwise
from pathlib import PurePath
from typing import Literal

from pydantic import Field

from audit.model.base import Record
from audit.model.live import AuditStatus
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
    chosen_cutoff: float | None = None
    """The cut-off, in a run that chose its own."""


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
    scores: str | None = None
    """A digest of its predictions."""
    version: str | None = None
    """The first run of a row that had this name and file, and the same predictions or the same tags."""
    measured: str | None = None
    """The kept publication that was live as it began."""
    waived_until: date | None = None
    """The last day of the first of its waivers to end."""

    @property
    def identity(self) -> tuple[str | None, ...]:
        """What tells its model from another."""
        return self.model, self.predictions, self.version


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


class PublicationEvent(Publication):
    """A table is about to be replaced, or has been. The log's two lines of one publication differ in `event` alone."""

    event: Literal["publishing", "published"]
    id: str
    run: str
    model: str | None = None
    tag_set: str | None = None
    kept: str | None
    """The folder in publications/ that has its table. Null for a copy, which is never live."""
    family: str
    """Equal for publications with the same tags."""
    carried: list[str] = Field(default_factory=list)
    """Those of the withheld labels that keep their earlier tags."""
    restores: int | None = None
    """For a rollback: the publication that it makes live again, or 0."""
    by: str | None = None
    note: str | None = None


@dataclass(frozen=True)
class StoredBaseline:
    """The decisions of an earlier run, or those behind the live tags, which stand in for predictions."""

    run_id: str
    model: str | None
    labels: list[str]
    cutoffs: list[float | None]  # of each of those
    decisions: str  # a folder of Parquet files with the columns `id` and `tags`
    is_pinned: bool
    publication: int | None = None  # if they are the live tags
    answers: str | None = None  # a Parquet file of the curators' answers among them: `id`, `label` and `applies`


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
        names = self.summary.model, PurePath(self.summary.predictions or "").name
        return list(dict.fromkeys(filter(None, names)))


@dataclass(frozen=True)
class AuditHistory:
    """One audit's runs, as its history page and the index show them."""

    folder: str
    index: str  # the name of the history page, in this folder and in the one above
    entries: list[HistoryEntry]  # newest first
    recent: list[HistoryEntry]
    run_count: int
    status: AuditStatus | None = None

    @property
    def name(self) -> str:
        return next((entry.summary.name for entry in self.entries if entry.summary), self.folder)

    @property
    def latest_by_model(self) -> list[HistoryEntry]:
        """The newest recent run of each model, which is known by its name and its predictions."""
        latest: dict[object, HistoryEntry] = {}
        for entry in self.recent:
            if entry.summary:
                latest.setdefault(entry.summary.identity, entry)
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
