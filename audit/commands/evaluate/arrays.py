"""From what a notebook holds to tables that the engine reads: arrays, sparse matrices, frames and sets of labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from audit.common.errors import AuditError
from audit.common.wording import count
from audit.inputs.lists import regroup
from audit.readers.in_memory import open_in_memory

_PREFIX = "label:"  # so that no label's name is taken for a weight's or a group's


@dataclass(frozen=True)
class Matrix:
    """Items by labels: a column for each label, or for each item a list of `names` or positions, with any `values`."""

    rows: int
    width: int | None  # unknown for lists
    columns: list[pl.Series] | None = None
    header: list[str] | None = None
    names: pl.Series | None = None
    values: pl.Series | None = None
    is_flat: bool = False  # given as one label's values
    is_frame: bool = False

    @property
    def shape(self) -> str:
        if self.width is None:
            return f"{count(self.rows, 'set')} of labels"
        return f"({self.rows},)" if self.is_flat else f"({self.rows}, {self.width})"

    def take_column(self, name: str) -> tuple["Matrix", pl.Series | None]:
        """The matrix without a frame's column of that name, and the column, if it has one."""
        if not (self.header and self.columns and name in self.header):
            return self, None
        at = self.header.index(name)
        header = [*self.header[:at], *self.header[at + 1 :]]
        columns = [*self.columns[:at], *self.columns[at + 1 :]]
        return Matrix(self.rows, len(header), columns, header), self.columns[at]

    def in_order_of(self, header: list[str]) -> "Matrix":
        """The frame with its columns in this order."""
        columns = dict(zip(self.header or (), self.columns or (), strict=True))
        return replace(self, header=header, columns=[columns[name] for name in header])

    def as_input(self, labels: Sequence[str] | None, is_truth: bool) -> tuple[dict[str, pl.Series], dict[str, Any]]:
        """The table's columns, and the config's keys for its layout. `labels` names the positions."""
        if self.columns is not None:
            names = self.header or labels or []
            return {_PREFIX + name: each for name, each in zip(names, self.columns, strict=True)}, {
                "columns": _PREFIX + "{label}"
            }
        assert self.names is not None
        keys: dict[str, Any] = {"tags": "tags"}
        if labels and self.names.dtype != pl.List(pl.String):
            keys["names"] = list(labels)
        if self.values is None:
            return {"tags": self.names}, keys
        return {"tags": self.names, "values": self.values}, keys | {"value" if is_truth else "scores": "values"}


def as_matrix(name: str, given: Any) -> Matrix:
    """Reads the argument of this name."""
    if _is_one_array_per_label(given):
        given = _chances_of_yes(name, given)
    if hasattr(given, "tocsr"):
        return _from_sparse(given.tocsr(copy=True))
    if isinstance(given, pl.LazyFrame) or hasattr(given, "columns"):
        table = open_in_memory(name, given)
        header = table.header[: getattr(given, "shape", [None])[-1]]  # less a pandas frame's index
        header = [name for name in header if not name.startswith("__index_level_")]
        columns = list(table.read(range(len(header))).values())
        is_named = header not in (
            [str(at) for at in range(len(columns))],
            [f"column_{at}" for at in range(len(columns))],
        )
        return Matrix(table.rows, len(columns), columns, header if is_named else None, is_frame=True)
    if getattr(given, "ndim", 1) == 1 and not isinstance(given, str | dict | set) and np.iterable(given):
        given = given.to_list() if isinstance(given, pl.Series) else given if _is_numeric(given) else list(given)
        if not _is_numeric(given) and _holds_sets(given):
            return _from_sets(name, given)
    try:
        array = np.asarray(given.astype(float).filled(np.nan) if np.ma.is_masked(given) else given)
        array = array if _is_numeric(array) else array.astype(np.float64)
    except (TypeError, ValueError, RuntimeError) as error:
        raise AuditError(
            f"Cannot read {name} ({error}). Pass an array, a sparse matrix, a frame or a list of sets."
        ) from None
    if array.ndim not in (1, 2):
        raise AuditError(
            f"{name} has the shape {array.shape}. It needs a row for each item and a column for each label."
        )
    by_label = np.ascontiguousarray(np.atleast_2d(array.T), np.float32 if array.dtype == np.float16 else None)
    return Matrix(len(array), len(by_label), [pl.Series(column) for column in by_label], is_flat=array.ndim == 1)


def _is_one_array_per_label(given: Any) -> bool:
    """As a forest's `predict_proba` returns them, each with the chances of no and of yes."""
    is_list = isinstance(given, list) and bool(given)
    return is_list and all(_is_numeric(each) and each.ndim == 2 and each.shape[1] <= 2 for each in given)


def _chances_of_yes(name: str, arrays: list[Any]) -> Any:
    if any(each.shape != (len(arrays[0]), 2) for each in arrays):
        raise AuditError(
            f"Not every array of {name} has the chances of no and of yes for each item, as when the model saw only one "
            "class of a label. Stack the chances of yes yourself, with a column for each label."
        )
    return np.column_stack([each[:, 1] for each in arrays])


def _is_numeric(values: Any) -> bool:
    return isinstance(values, np.ndarray) and values.dtype.kind in "biuf"


def _holds_sets(rows: list[Any]) -> bool:
    """Lists of numbers that are all of one length are the rows of a matrix."""
    if not all(isinstance(row, set | frozenset | list | tuple | np.ndarray) for row in rows):
        return False
    is_matrix = len({len(row) for row in rows}) == 1 and len(rows[0]) > 0
    return not is_matrix or any(isinstance(row, set | frozenset) or isinstance(row[0], str) for row in rows)


def _from_sets(name: str, rows: list[Any]) -> Matrix:
    kinds = {type(each) for row in rows for each in row}
    if all(issubclass(kind, str) for kind in kinds):
        names = pl.Series([list(map(str, row)) for row in rows], dtype=pl.List(pl.String))
        return Matrix(len(rows), None, names=names)
    if all(issubclass(kind, int | np.integer) and kind is not bool for kind in kinds):
        positions = pl.Series([list(map(int, row)) for row in rows], dtype=pl.List(pl.Int64))
        return Matrix(len(rows), None, names=positions)
    raise AuditError(
        f"The rows of {name} differ in length, but hold neither only labels' names nor only their positions."
    )


def _from_sparse(matrix: Any) -> Matrix:
    """A pair that is not stored is a no, and so is a stored zero."""
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    lengths = np.diff(matrix.indptr)
    values = None if (matrix.data == 1).all() else regroup(pl.Series(matrix.data), lengths)
    return Matrix(matrix.shape[0], matrix.shape[1], names=regroup(pl.Series(matrix.indices), lengths), values=values)
