"""Reading runs back from their folders, which people may have damaged or deleted since."""

import heapq
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property

from pydantic import ValidationError

from audit.common.errors import DamageError
from audit.common.hashing import digest_json
from audit.files.locations import AnyPath
from audit.files.tree import tree_at
from audit.files.writing import digest_file
from audit.model.live import LiveNote
from audit.model.records import HistoryEntry, Publication, PublicationEvent, Review, RunSummary
from audit.model.report import Report
from audit.model.tag_set import TagSet
from audit.model.terms import ReviewDecision
from audit.store import earlier
from audit.store.log import Log, ReviewEvent
from audit.store.paths import DECISIONS, DISPUTES, MISTAKES, PAGE_DIGEST, REPORT_HTML, REPORT_JSON, SUMMARY
from audit.store.summaries import summarise
from audit.store.tag_sets import read_tag_set

_last_report: dict[bytes, Report] = {}  # the newest is read several times as a run ends


def remember_report(content: bytes, report: Report) -> Report:
    """Keeps a report until the next, so that its JSON need not be parsed."""
    _last_report.clear()
    _last_report[content] = report
    return report


@dataclass(frozen=True)
class StoredRun:
    """One run's folder. Each part is read when it is first needed, and raises `DamageError` if it is damaged."""

    folder: AnyPath
    log: Log = field(compare=False, repr=False)
    listed: Mapping[str, bytes | None] | None = field(default=None, compare=False, repr=False)
    """All names in the folder, where they are known already, with the content of some."""

    @classmethod
    def at(cls, folder: AnyPath) -> "StoredRun":
        """The run in a folder, as it is now."""
        return cls(folder, Log(folder.parent))

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def decisions(self) -> AnyPath:
        return self.folder / DECISIONS

    @property
    def has_decisions(self) -> bool:
        return self._has(DECISIONS)

    @property
    def page(self) -> AnyPath:
        return self.folder / REPORT_HTML

    @property
    def mistakes(self) -> AnyPath:
        return self.folder / MISTAKES

    @property
    def disputes(self) -> AnyPath:
        """It exists only if there are any."""
        return self.folder / DISPUTES

    @cached_property
    def report(self) -> Report:
        try:
            content = self._read(REPORT_JSON)
            return _last_report.get(content) or remember_report(content, Report.model_validate_json(content))
        except (OSError, ValidationError):
            path = self.folder / REPORT_JSON
            raise DamageError(f"{path} is missing or damaged. Restore it, or delete the run's folder.") from None

    @cached_property
    def summary(self) -> RunSummary:
        """From summary.json, or made again from the report if that is lost."""
        with suppress(OSError, ValidationError):
            return RunSummary.model_validate_json(self._read(SUMMARY))
        had_decisions = self.report.verdict != "error" and self.report.run.config.get("baseline") is not None
        return summarise(self.report, {} if had_decisions else None)

    @cached_property
    def reviews(self) -> list[Review]:
        """Oldest first."""
        logged = [event for event in self.log.of_run(self.id) if isinstance(event, ReviewEvent)]
        return list(heapq.merge(self.reviews_in_folder, logged, key=lambda review: review.at))

    @cached_property
    def reviews_in_folder(self) -> list[Review]:
        """Those that an earlier release recorded."""
        return earlier.records_in(self.folder, Review, self._read)

    @cached_property
    def publications(self) -> list[Publication]:
        """Oldest first."""
        logged = [event for event in self.log.of_run(self.id) if isinstance(event, PublicationEvent)]
        published = [event for event in logged if event.event == "published"]
        return [*self.publications_in_folder, *published]

    @cached_property
    def publications_in_folder(self) -> list[Publication]:
        """Those that an earlier release recorded."""
        return earlier.records_in(self.folder, Publication, self._read)

    @cached_property
    def has_intact_decisions(self) -> bool:
        digests = digest_decisions(self.decisions)
        return bool(digests) and digests == self.summary.decisions

    @property
    def standing(self) -> ReviewDecision | None:
        """The decision of the last review, if any."""
        return self.reviews[-1].decision if self.reviews else None

    @property
    def has_records(self) -> bool:
        """Whether it has been reviewed or published."""
        return bool(self.reviews or self.publications)

    @property
    def has_lost_its_records(self) -> bool:
        """Whether its page once showed reviews or publications that are no longer there."""
        return not self.has_records and not self._shown_digest.startswith(self.page_digest(None))

    def page_digest(self, live: LiveNote | None) -> bytes:
        """A digest of its reviews and publications, followed by one of what its page says of the live tags."""
        records = digest_json([each.model_dump_json() for each in (*self.reviews, *self.publications)])
        return (records + (digest_json(live) if live else "")).encode()

    def has_outdated_page(self, live: LiveNote | None) -> bool:
        """Whether its page may show something else than that."""
        return self._shown_digest != self.page_digest(live) and not self.has_lost_its_records

    @cached_property
    def _shown_digest(self) -> bytes:
        try:
            return self._read(PAGE_DIGEST)
        except FileNotFoundError:
            return digest_json([]).encode()

    @cached_property
    def tag_set(self) -> TagSet | None:
        """None for an error, and for an earlier release's run that has no decisions."""
        if self.summary.tag_set:
            return read_tag_set(self.folder.parent, self.summary.tag_set)
        if not self.has_intact_decisions:
            return None
        labels = [each.label for each in self.report.labels]
        return earlier.tag_set_from_decisions(labels, [self.decisions / name for name in self.summary.decisions or ()])

    def history_entry(self) -> HistoryEntry:
        """What the history shows of the run, which is its damage if it cannot be read."""
        page = f"{self.id}/{REPORT_HTML}" if self._has(REPORT_HTML) else None
        try:
            return HistoryEntry(self.id, self.summary, self.reviews, page, publications=self.publications)
        except DamageError as error:
            return HistoryEntry(self.id, None, [], page, damage=str(error))

    def _has(self, name: str) -> bool:
        return (self.folder / name).exists() if self.listed is None else name in self.listed

    def _read(self, name: str) -> bytes:
        if self.listed is not None and name not in self.listed:
            raise FileNotFoundError(name)
        content = (self.listed or {}).get(name)
        return (self.folder / name).read_bytes() if content is None else content


def digest_decisions(folder: AnyPath) -> dict[str, str]:
    """The SHA-256 of each file of decisions that a folder holds now."""
    return {name: digest_file(folder / name) for name in sorted(tree_at(folder).glob("**/*.parquet"))}
