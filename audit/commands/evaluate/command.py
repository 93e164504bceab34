"""`audit.evaluate`: turns its arguments into a config and two tables, and runs the audit's own steps on them."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any, Literal, cast

import numpy as np
import polars as pl

from audit.checks.assemble import assemble_report
from audit.checks.auto_cutoffs import with_chosen_cutoffs
from audit.commands.evaluate.arrays import Matrix, as_matrix
from audit.commands.evaluate.pairing import paired_by_index
from audit.commands.provenance import describe_run
from audit.common.errors import AuditError
from audit.common.wording import count
from audit.compute.workspace import open_workspace
from audit.config.loading import load_config
from audit.dataset.load import load_dataset
from audit.explain.explaining import with_patterns
from audit.measure.measurement import measure_dataset
from audit.model.terms import WEIGHT_COLUMN
from audit.render.html.notebook import Report


def evaluate(
    y_true: Any,
    y_score: Any,
    *,
    labels: Sequence[Any] | None = None,
    cutoff: float | Literal["auto"] | Sequence[float] | Mapping[str, float] | None = None,
    precision: float | None = None,
    recall: float | None = None,
    f1: float | None = None,
    sample_weight: Any = None,
    groups: Any = None,
    config: Mapping[str, Any] | None = None,
) -> Report:
    """Holds scores against the truth, row by row, and returns the report. Nothing is written, sent or published.

    Both are arrays, sparse matrices, frames or lists of label sets. `labels` names their columns. `cutoff` is one
    number, or one for each label. `precision`, `recall` and `f1` are minimums, and `config` has any other keys.
    """
    document: dict[str, Any] = {"name": "evaluation"} | deepcopy(dict(config or {}))
    arguments = {"y_true": y_true, "y_score": y_score, "sample_weight": sample_weight, "groups": groups}
    y_true, y_score, sample_weight, groups = paired_by_index(arguments)
    truth, scores, extras = _split_off_attributes(
        as_matrix("y_true", y_true), as_matrix("y_score", y_score), document, labels
    )
    truth, scores = _numbers_as_names(truth, scores), _numbers_as_names(scores, truth)
    is_reordered = labels is None and truth.header and scores.header and truth.header != scores.header
    truth, scores, names = _name_labels(truth, scores, None if labels is None else list(map(str, labels)))
    tables = {}
    sections = {}
    for role, matrix in (("truth", truth), ("predictions", scores)):
        tables[role], keys = matrix.as_input(names, is_truth=role == "truth")
        sections[role] = keys | {"id": False, "path": None}
    if sample_weight is not None:
        extras[WEIGHT_COLUMN] = _one_for_each_row("sample_weight", sample_weight, truth)
    if groups is not None:
        extras["group"] = _one_for_each_row("groups", groups, truth)
        sections["items"] = {"group": "group"}
    tables["truth"] |= extras
    minimums = {"precision": precision, "recall": recall, "f1": f1}
    sections["minimums"] = {metric: float(value) for metric, value in minimums.items() if value is not None}
    sections["decision"] = _decision(cutoff, names, bool(is_reordered))
    for name, keys in sections.items():
        document[name] = document.get(name, {}) | keys
    settings = load_config(({"labels": names} if names else {}) | document)
    with open_workspace(settings.compute) as workspace:
        frames = {role: pl.DataFrame(columns) for role, columns in tables.items()}
        dataset = with_chosen_cutoffs(load_dataset(settings, workspace, frames), workspace)
        measurement = measure_dataset(dataset, workspace)
        report = assemble_report(describe_run(settings), dataset, measurement)
        return Report.of(with_patterns(report, dataset, measurement)[0])


def _split_off_attributes(
    truth: Matrix, scores: Matrix, document: Mapping[str, Any], labels: Sequence[Any] | None
) -> tuple[Matrix, Matrix, dict[str, pl.Series]]:
    """Takes out the frames' columns that are no labels: `id`, a weight, and those that [items] names."""
    items = document.get("items", {})
    extras = {}
    lists = (items.get(key) for key in ("slices", "bins", "show", "explain"))
    named = [name for each in lists if isinstance(each, list | dict) for name in each]
    named += filter(None, map(items.get, ("title", "link", "group")))
    for name in (name for name in ("id", WEIGHT_COLUMN, *named) if labels is None or name not in list(labels)):
        (truth, own) = truth.take_column(name)
        (scores, other) = scores.take_column(name)
        if name == "id" and own is not None and other is not None and len(own) == len(other) and not own.equals(other):
            raise AuditError("y_true and y_score have different ids, but rows match by position. Use `audit.run`.")
        if name != "id" and (own is not None or other is not None):
            extras[name] = own if own is not None else other
    return truth, scores, cast(dict[str, pl.Series], extras)


def _numbers_as_names(own: Matrix, other: Matrix) -> Matrix:
    """Columns 0, 1, 2 only count, unless the other frame has the same numbers in another order."""
    numbers = [str(at) for at in range(own.width or 0)]
    is_named = own.is_frame and not own.header and sorted(other.header or ()) == sorted(numbers)
    return replace(own, header=numbers) if is_named else own


def _name_labels(truth: Matrix, scores: Matrix, labels: list[str] | None) -> tuple[Matrix, Matrix, list[str] | None]:
    """Columns with names go by them. Others are named by `labels`, by the other side, or by their positions."""
    shapes = f"y_true has the shape {truth.shape}, and y_score {scores.shape}"
    if labels:  # a frame that has none of them is named by position
        if truth.header and scores.header and {*truth.header} == {*scores.header} and not {*labels} & {*truth.header}:
            scores = scores.in_order_of(truth.header)
        truth, scores = (
            replace(each, header=None) if not {*labels} & {*(each.header or ())} else each for each in (truth, scores)
        )
        truth, scores = (_ids_as_names(each, labels) for each in (truth, scores))
        for own, other in ((truth, scores), (scores, truth)):
            is_reordered = own.header and sorted(own.header) == sorted(labels) and own.header != labels
            if is_reordered and other.width is not None and not other.header:
                raise AuditError(
                    "`labels` is in another order than the frame's columns. Give the array's order to both."
                )
    widths = {each.width for each in (truth, scores) if each.width is not None and not (labels and each.header)}
    if truth.rows != scores.rows or len(widths) > 1:
        raise AuditError(f"{shapes}. Both need a row for each item and a column for each label.")
    if labels and widths - {len(labels)}:
        raise AuditError(f"{shapes}, but `labels` has {count(len(labels), 'name')}. Give one for each column.")
    names = labels or scores.header or truth.header
    if names is None and widths:
        if any(each.names is not None and each.names.dtype == pl.List(pl.String) for each in (truth, scores)):
            raise AuditError(f"{shapes}, whose columns have no names. Give them as `labels`, in their order.")
        names = [str(at) for at in range(*widths)]
    if names and len(set(names)) < len(names):
        raise AuditError("Two labels have the same name. Give each its own.")
    return truth, scores, names


def _ids_as_names(matrix: Matrix, labels: list[str]) -> Matrix:
    """Where the labels are numbers themselves, a number in a set is a label and not its position."""
    if matrix.width is None and matrix.names is not None and any(label.lstrip("-").isdigit() for label in labels):
        return replace(matrix, names=matrix.names.cast(pl.List(pl.String)))
    return matrix


def _one_for_each_row(name: str, values: Any, truth: Matrix) -> pl.Series:
    array = np.asarray(values)
    if array.shape != (truth.rows,):
        raise AuditError(
            f"{name} has the shape {array.shape}, and y_true {truth.shape}. It needs one value for each row."
        )
    return (
        pl.Series([None if each is None or each != each else str(each) for each in array])
        if array.dtype == object
        else pl.Series(array)
    )


def _decision(cutoff: Any, names: list[str] | None, is_reordered: bool) -> dict[str, Any]:
    if cutoff is None:
        return {}
    # A pandas Series goes by its index, unless that only counts.
    if isinstance(cutoff, Mapping) or (hasattr(cutoff, "keys") and list(cutoff.keys()) != list(range(len(cutoff)))):
        return {"cutoffs": {str(label): _as_written(value) for label, value in cutoff.items()}}
    if np.ndim(cutoff) == 0:
        return {"cutoff": cutoff if isinstance(cutoff, str) else _as_written(cutoff)}
    if is_reordered:
        raise AuditError(
            "The frames have their columns in different orders, and nothing says which `cutoff` follows. "
            "Give it as a dict by label, or give its order as `labels`."
        )
    if names is None or np.shape(cutoff) != (len(names),):
        raise AuditError(
            f"cutoff has the shape {np.shape(cutoff)}, for {count(len(names or ()), 'named label')}. Give one for each."
        )
    return {"cutoffs": dict(zip(names, map(_as_written, np.asarray(cutoff)), strict=True))}


def _as_written(cutoff: Any) -> float:
    """A Float32 0.7 is 0.7, and not the digits of its widening."""
    return float(str(cutoff)) if isinstance(cutoff, np.floating) else float(cutoff)
