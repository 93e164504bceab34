"""Reading runs back from their folders, which people may have damaged or deleted since."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from pydantic import ValidationError

from audit.common.errors import DamageError
from audit.common.hashing import digest_json
from audit.files.locations import AnyPath
from audit.files.tree import tree_at
from audit.files.writing import digest_file
from audit.model.records import HistoryEntry, Publication, Review, RunSummary
from audit.model.report import Report
from audit.model.terms import ReviewDecision
from audit.store.paths import (
    DECISIONS,
    DISPUTES,
    MISTAKES,
    PAGE_DIGEST,
    PUBLICATIONS,
    REPORT_HTML,
    REPORT_JSON,
    REVIEWS,
    SUMMARY,
)
from audit.store.summaries import digest_tags, summarise

_Line = TypeVar("_Line", Review, Publication)
_LOGS = {Review: (REVIEWS, "delete it and review the run again"), Publication: (PUBLICATIONS, "delete it")}


@dataclass(frozen=True)
class StoredRun:
    """One run's folder. Each part is read when it is first needed, and raises `DamageError` if it is damaged."""

    folder: AnyPath
    listed: Mapping[str, bytes | None] | None = field(default=None, compare=False, repr=False)
    """All names in the folder, where they are known already, with the content of some."""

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
            return Report.model_validate_json(self._read(REPORT_JSON))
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
        """Oldest first. A line that cannot be read is an error, since it may be a rejection."""
        return self._lines(Review)

    @cached_property
    def publications(self) -> list[Publication]:
        """Oldest first."""
        return self._lines(Publication)

    @property
    def standing(self) -> ReviewDecision | None:
        """The decision of the last review, if any."""
        return self.reviews[-1].decision if self.reviews else None

    @property
    def has_records(self) -> bool:
        """Whether it has been reviewed or published."""
        return self._has(REVIEWS) or self._has(PUBLICATIONS)

    @property
    def records_digest(self) -> bytes:
        """A digest of its reviews and publications."""
        return digest_json([each.model_dump_json() for each in (*self.reviews, *self.publications)]).encode()

    @property
    def has_outdated_page(self) -> bool:
        """Whether its page may show other reviews or publications than it has."""
        try:
            return self._read(PAGE_DIGEST) != self.records_digest
        except FileNotFoundError:
            return self.has_records

    @property
    def tags(self) -> str:
        """A digest that is equal for runs of the same predictions at the same cut-offs."""
        return self.summary.tags or digest_tags(self.report.run)

    def with_line(self, record: _Line, content: bytes | None) -> bytes:
        """The content of its reviews or publications with one more. Raises rather than add to a damaged file."""
        if content is not None:
            self._parse_lines(content, type(record))
        return b"\n".join([*(content or b"").splitlines(), record.model_dump_json().encode(), b""])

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

    def _lines(self, kind: type[_Line]) -> list[_Line]:
        try:
            content = self._read(_LOGS[kind][0])
        except FileNotFoundError:
            return []
        except OSError:
            content = b""
        return self._parse_lines(content, kind)

    def _parse_lines(self, content: bytes, kind: type[_Line]) -> list[_Line]:
        """The file is never written without a line, so an empty one has lost some."""
        with suppress(ValidationError):
            if lines := [kind.model_validate_json(line) for line in content.splitlines() if line.strip()]:
                return lines
        name, way_out = _LOGS[kind]
        raise DamageError(f"{self.folder / name} is empty or damaged. Restore it, or {way_out}.")


def digest_decisions(folder: AnyPath) -> dict[str, str]:
    """The SHA-256 of each file of decisions that a folder holds now."""
    return {name: digest_file(folder / name) for name in sorted(tree_at(folder).glob("**/*.parquet"))}
