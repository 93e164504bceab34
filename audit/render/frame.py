"""A report's labels as a Polars frame."""

import polars as pl

from audit.model.report import LabelFigures, Report
from audit.model.terms import METRICS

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


def labels_frame(report: Report) -> pl.DataFrame:
    """A row for each label, in the report's order."""
    return pl.DataFrame([_label_row(label) for label in report.labels], _FRAME_SCHEMA)


def _label_row(label: LabelFigures) -> dict[str, object]:
    row = {name: value for name, value in label if name in _FRAME_SCHEMA}
    for metric in METRICS:
        rate = getattr(label, metric)
        row |= {metric: rate.value, f"{metric}_low": rate.low, f"{metric}_high": rate.high}
    return row | {
        "advised_cutoff": label.advice and label.advice.cutoff,
        "advice": label.advice and label.advice.message,
    }
