"""A run's tags, wherever they are still known from, to be held against another's."""

from dataclasses import dataclass
from functools import cached_property
from typing import cast

from audit.common.names import Aliases
from audit.files.locations import AnyPath
from audit.model.report import Report
from audit.model.tag_set import TagSet
from audit.store.earlier import has_same_source
from audit.store.publications import Publications
from audit.store.stored_run import StoredRun
from audit.store.tag_sets import read_tag_set


@dataclass(eq=False)
class RunTags:
    """The run may be in progress, or its folder may be gone."""

    id: str
    home: AnyPath
    name: str | None  # of its tag set
    run: StoredRun | None

    @classmethod
    def of(cls, run: StoredRun) -> "RunTags":
        """Of a stored run."""
        return cls(run.id, run.folder.parent, run.summary.tag_set, run)

    @classmethod
    def named(cls, run_id: str, name: str | None, publications: Publications) -> "RunTags":
        """Of a run that the log or a publication names."""
        return cls(run_id, publications.home, name, publications.runs.get(run_id))

    @classmethod
    def in_progress(cls, report: Report, tags: TagSet, home: AnyPath) -> "RunTags":
        """Of a run that has yet to be stored."""
        own = cls(report.run.id, home, None, None)
        own.tags = tags
        own.report = report
        return own

    @cached_property
    def tags(self) -> TagSet | None:
        if self.name:
            return read_tag_set(self.home, self.name)
        return self.run.tag_set if self.run else None

    @cached_property
    def report(self) -> Report | None:
        return self.run.report if self.run else None

    @cached_property
    def aliases(self) -> Aliases:
        config = self.report.run.config if self.report else {}
        return Aliases(cast(dict[str, list[str]], config.get("aliases", {})))

    @property
    def cutoffs(self) -> dict[str, float | None]:
        return self.report.cutoffs if self.report else {}

    @property
    def chooses_cutoffs(self) -> bool:
        return self.report is not None and self.report.run.chooses_cutoffs

    def is_same_as(self, other: "RunTags", at_any_cutoff: bool = False) -> bool:
        """Whether both have the same tags, by this one's aliases."""
        if self.id == other.id or (self.name and self.name == other.name):
            return True
        if self.tags and other.tags:
            return self.tags.is_same_as(other.tags, self.aliases, at_any_cutoff)
        return self.report is not None and other.report is not None and has_same_source(other.report, self.report)

    def share_lacking_in(self, other: "RunTags") -> float:
        """The share of its items that the other did not score, as far as that is known."""
        if self.tags and other.tags:
            return self.tags.share_lacking_in(other.tags)
        if self.report and other.report:
            return 1 - other.report.items.scored / self.report.items.scored
        return 0
