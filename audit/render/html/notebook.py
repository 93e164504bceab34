"""The report that Python code is given: the stored one, with a table and a view for notebooks."""

import polars as pl

from audit.model import report as stored
from audit.model.terms import METRICS
from audit.render.html.environment import environment
from audit.render.scoreboard import MOST_ROWS, findings, heading, pattern_lines, scoreboard, waiver_lines

_FRAME_SCHEMA = {
    "label": pl.String,
    "status": pl.String,
    "waived": pl.Boolean,
    "cutoff": pl.Float64,
    **{metric + end: pl.Float64 for metric in METRICS for end in ("", "_low", "_high")},
    **dict.fromkeys(("tp", "fp", "fn", "tn", "tagged"), pl.Int64),
    "average_precision": pl.Float64,
    "advised_cutoff": pl.Float64,
    "advice": pl.String,
}


class Report(stored.Report):
    """The result of one audit."""

    @classmethod
    def of(cls, report: stored.Report) -> "Report":
        """The same report with these views."""
        return cls.model_construct(report.model_fields_set, **dict(report))

    def to_polars(self) -> pl.DataFrame:
        """A row for each label, with its status, its counts, and its rates with their intervals."""
        return pl.DataFrame([_label_row(label) for label in self.labels], _FRAME_SCHEMA)

    def _repr_html_(self) -> str:
        """A fragment with no script, in the notebook's own colours."""
        header, rows = scoreboard(self)
        warnings = (f"Warning: {each.message}" for each in self.warnings[:MOST_ROWS])
        return (
            environment()
            .get_template("notebook.html")
            .render(
                report=self,
                most=MOST_ROWS,
                header=header,
                rows=rows,
                lines=[*self.problems[:MOST_ROWS], *findings(self), *pattern_lines(self, is_stored=False), *warnings],
                waivers=waiver_lines(self),
                heading=heading(self),
            )
        )


def _label_row(label: stored.LabelFigures) -> dict[str, object]:
    row = {name: value for name, value in label if name in _FRAME_SCHEMA}
    for metric in METRICS:
        rate = getattr(label, metric)
        row |= {metric: rate.value, f"{metric}_low": rate.low, f"{metric}_high": rate.high}
    return row | {
        "advised_cutoff": label.advice and label.advice.cutoff,
        "advice": label.advice and label.advice.message,
    }
