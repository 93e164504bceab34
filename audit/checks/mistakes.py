"""The mistakes and confusions that a report lists."""

from collections import defaultdict
from collections.abc import Sequence

import polars as pl

from audit.dataset.load import Dataset
from audit.measure.measurement import Measurement
from audit.measure.mistakes import in_users_terms, surety
from audit.model.report import Confusion, Mistakes
from audit.stats.counts import FN, FP
from audit.stats.rates import N

_CONFUSIONS_SHOWN = 20
_CONFUSIONS_OF_A_LABEL = 3  # for each kind of mistake
_OTHER_LABELS_SHOWN = 8
_LONGEST_NOTE = 2_000


def report_mistakes(dataset: Dataset, measurement: Measurement) -> Mistakes:
    """The report's `mistakes`."""
    tables = measurement.tally.mistakes
    names = dataset.spec.labels.names
    assert tables is not None
    note = pl.col("notes").list.join(" / ").str.slice(0, _LONGEST_NOTE).replace("", None)
    confirmed = dataset.shards.corrections.select("id", "label", confirmed=True, confirmed_by="majority", note=note)
    ordered = tables.shown.sort(surety(), descending=True, maintain_order=True)
    ordered = ordered.join(confirmed, on=["id", "label"], how="left", maintain_order="left")
    ordered = ordered.with_columns(pl.col("confirmed").fill_null(False), pl.col("confirmed_by").fill_null([]))
    shown = in_users_terms(ordered, dataset.spec).to_dicts()
    for mistake in shown:
        mistake.setdefault("patterns", [])  # which pydantic would be slow to copy from the default
        for key in ("true_labels", "predicted_labels"):
            others = [names[at] for at in mistake[key] or () if names[at] != mistake["label"]]
            mistake[key] = others[:_OTHER_LABELS_SHOWN]
        mistake["slices"] = {column: mistake[f"slice {at}"] for at, column in enumerate(dataset.config.items.sliced)}
    confusions = _as_records(_commonest_first(measurement).head(_CONFUSIONS_SHOWN), measurement)
    total = int(measurement.curve_inputs.confusion[N, [FP, FN]].sum())
    return Mistakes.model_validate(
        {"total": total, "in_csv": tables.listed.height, "shown": shown, "confusions": confusions}
    )


def confusions_by_label(measurement: Measurement, labels: Sequence[int]) -> dict[int, list[Confusion]]:
    """The commonest in which each of these labels was missed, and then those in which it was wrongly given."""
    if not labels:
        return {}
    ordered = _commonest_first(measurement)
    found = defaultdict(list)
    for side in ("missed", "given"):
        own = ordered.filter(pl.col(side).is_in(labels))
        own = own.filter(pl.int_range(pl.len()).over(side) < _CONFUSIONS_OF_A_LABEL)
        for label, confusion in zip(own[side], _as_records(own, measurement), strict=True):
            found[label].append(confusion)
    return found


def _commonest_first(measurement: Measurement) -> pl.DataFrame:
    assert measurement.tally.mistakes is not None
    return measurement.tally.mistakes.confusions.sort(-pl.col("n"), "missed", "given")


def _as_records(confusions: pl.DataFrame, measurement: Measurement) -> list[Confusion]:
    names = measurement.curve_inputs.spec.labels.names
    return [Confusion(missed=names[missed], given=names[given], items=n) for missed, given, n in confusions.iter_rows()]
