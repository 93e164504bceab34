"""A hand-off: a run's failing labels, the answers that may be trained on, and the items that may not."""

import json
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from audit.model.report import LabelFigures, Mistake, Report

_FIELDS = (
    """label status guideline children minimums cutoff precision recall tp fp fn patterns new_patterns confusions"""
)


@dataclass(frozen=True)
class Handoff:
    """Both tables have the predictions' own id columns."""

    report: Report
    mistakes: list[Mistake]  # the surest first
    training: pl.DataFrame  # with `label`, `applies` and `source`
    held_out: pl.DataFrame

    @cached_property
    def labels(self) -> list[LabelFigures]:
        """Those that do not pass, the worst first."""
        return sorted((each for each in self.report.labels if each.is_unmet), key=lambda each: each.rank)

    @cached_property
    def examples(self) -> dict[str, list[Mistake]]:
        """Those mistakes, by label."""
        found = defaultdict(list)
        for mistake in self.mistakes:
            found[mistake.label].append(mistake)
        return found

    def as_json(self) -> str:
        """For programs. docs/patterns.md has its keys."""
        labels = [
            {
                **label.model_dump(mode="json", include=set(_FIELDS.split())),
                "examples": [each.model_dump(mode="json") for each in self.examples[label.label]],
            }
            for label in self.labels
        ]
        run = self.report.run
        about = {"label_audit_handoff": 1, "name": self.report.name, "run": run.id, "model": run.model}
        tables = {"training": self.training.to_dicts(), "held_out": self.held_out.to_dicts()}
        return json.dumps({**about, "summary": self.report.summary, "labels": labels, **tables}, ensure_ascii=False)
