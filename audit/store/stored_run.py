"""Reading runs back from their folders, which people may have damaged or deleted since."""

from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from pydantic import ValidationError

from audit.common.errors import AuditError
from audit.common.files import digest_file
from audit.model.records import HistoryEntry, Publication, Review, RunSummary
from audit.model.report import Report
from audit.model.terms import ReviewDecision
from audit.store.paths import DECISIONS, PUBLICATIONS, REPORT_HTML, REPORT_JSON, REVIEWS, SUMMARY
from audit.store.summaries import summarise

_Line = TypeVar("_Line", Review, Publication)


@dataclass(frozen=True)
class StoredRun:
    """One run's folder. Each part is read when it is first needed, and raises `AuditError` if it is damaged."""

    folder: Path

    @property
    def id(self) -> str:
        return self.folder.name

    @property
    def decisions(self) -> Path:
        return self.folder / DECISIONS

    @property
    def page(self) -> Path:
        return self.folder / REPORT_HTML

    @cached_property
    def report(self) -> Report:
        path = self.folder / REPORT_JSON
        try:
            return Report.model_validate_json(path.read_bytes())
        except (OSError, ValidationError):
            raise AuditError(f"{path} is missing or damaged. Restore it, or delete the run's folder.") from None

    @cached_property
    def summary(self) -> RunSummary:
        """From summary.json, or made again from the report if that is lost."""
        with suppress(OSError, ValidationError):
            return RunSummary.model_validate_json((self.folder / SUMMARY).read_bytes())
        had_decisions = self.report.verdict != "error" and self.report.run.config.get("baseline") is not None
        return summarise(self.report, {} if had_decisions else None)

    @cached_property
    def reviews(self) -> list[Review]:
        """Oldest first. A line that cannot be read is an error, since it may be a rejection."""
        return _read_lines(self.folder / REVIEWS, Review, "delete it and review the run again")

    @cached_property
    def publications(self) -> list[Publication]:
        """Oldest first."""
        return _read_lines(self.folder / PUBLICATIONS, Publication, "delete it")

    @property
    def standing(self) -> ReviewDecision | None:
        """The decision of the last review, if any."""
        return self.reviews[-1].decision if self.reviews else None

    def digest_decisions(self) -> dict[str, str]:
        """The SHA-256 of each file of decisions that is there now."""
        files = sorted(self.decisions.rglob("*.parquet"))
        return {file.relative_to(self.decisions).as_posix(): digest_file(file) for file in files}

    def history_entry(self) -> HistoryEntry:
        """What the history shows of the run, which is its damage if it cannot be read."""
        page = f"{self.id}/{REPORT_HTML}" if self.page.is_file() else None
        try:
            return HistoryEntry(self.id, self.summary, self.reviews, page, publications=self.publications)
        except AuditError as error:
            return HistoryEntry(self.id, None, [], page, damage=str(error))


def _read_lines(path: Path, kind: type[_Line], way_out: str) -> list[_Line]:
    try:
        return [kind.model_validate_json(line) for line in path.read_bytes().splitlines() if line.strip()]
    except FileNotFoundError:
        return []
    except (OSError, ValidationError):
        raise AuditError(f"{path} is damaged. Restore it, or {way_out}.") from None
