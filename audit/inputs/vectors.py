"""A column in which each cell holds several values: real lists, their printed forms, and Spark's vectors."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl

from audit.common.arrays import Mask
from audit.inputs.ids import as_text
from audit.inputs.lists import flatten, lengths_of

_WRAPPING = r"[A-Za-z_][\w.]*\(|,\s*(dtype|device|grad_fn|shape)=.*$"  # as in array([...], dtype=float32)
_VALUE = r"""[^\s,;|:\[\](){}'"]+"""
_VALUE_WITH_COMMA = r"[^\s;|]+"
_SPARSE = r"^(?:SparseVector)?\(\s*(\d+)\s*,\s*(?:\[(.*?)\]\s*,\s*\[(.*?)\]|\{(.*)\})\s*\)$"


@dataclass(frozen=True)
class Vectors:
    """A column of vectors, parsed. A sparse one has a size and indices, and is 0 elsewhere."""

    values: pl.Series  # lists; null for a blank cell
    sizes: pl.Series  # null for a dense vector
    indices: pl.Series  # likewise

    def has_size(self, size: int) -> Mask:
        """Which cells are blank, or are sound vectors of this size."""
        lengths = self.values.list.len()
        is_within = self.indices.list.eval(pl.element().is_between(0, size - 1).fill_null(False)).list.all()
        is_sparse = (self.sizes == size) & is_within & (self.indices.list.n_unique() == lengths)
        is_sound = is_sparse.fill_null(False).zip_with(self.sizes.is_not_null(), lengths == size)
        return is_sound.fill_null(True).to_numpy()

    def columns(self, size: int) -> Iterator[pl.Series]:
        """The values at each place. Every cell must be blank or of this size."""
        lengths = lengths_of(self.values)
        values = flatten(self.values)
        rows = np.repeat(np.arange(len(lengths)), lengths)
        places = np.arange(len(values)) - (np.cumsum(lengths) - lengths)[rows]
        is_sparse = self.sizes.is_not_null().to_numpy()
        places[is_sparse[rows]] = flatten(self.indices.filter(is_sparse)).to_numpy()
        # After the values come a zero and a null, for the places that a cell does not give.
        values = values.extend_constant(None, 2).scatter(len(rows), pl.Series([0]).cast(values.dtype)).rechunk()
        sources = np.tile((len(rows) + ~is_sparse).astype(np.uint32), (size, 1))
        sources[places, rows] = np.arange(len(rows))
        return (values.gather(each) for each in sources)


def read_value_lists(column: pl.Series) -> pl.Series:
    """Each cell as a list of values, which stay text if they were written so. A single value is a list of one."""
    if isinstance(column.dtype, pl.List | pl.Array):
        lists = (
            column.cast(pl.List(column.dtype.inner))
            if column.dtype.inner != pl.Null
            else column.cast(pl.List(pl.String))
        )
        return lists.list.eval(pl.element().explode()) if lists.dtype.inner in (pl.List, pl.Array) else lists  # type: ignore[attr-defined]
    if column.dtype != pl.String:
        return pl.select(pl.when(column.is_not_null()).then(pl.concat_list(column))).to_series()
    text = as_text(column).str.replace_all(_WRAPPING, "")
    has_decimal_commas = text.str.contains(r"^[^\[(]*[;|]|^0,[0-9]{2,}$")
    lists = text.str.extract_all(_VALUE)
    if has_decimal_commas.any():
        lists = text.str.extract_all(_VALUE_WITH_COMMA).zip_with(has_decimal_commas, lists)
    if text.str.contains("null|None").any():
        lists = lists.list.eval(pl.element().replace({"null": None, "None": None}))
    return lists


def read_vectors(column: pl.Series) -> Vectors:
    """Parses dense and sparse vectors, which one column may mix."""
    keys = ("size", "indices", "values")
    if isinstance(column.dtype, pl.Struct) and "values" in column.struct.fields:
        fields = column.struct.unnest()
        sizes, indices, values = (fields.get_column(key, default=pl.Series([None] * len(column))) for key in keys)
    elif column.dtype == pl.String and column.str.contains(r"^\s*(\{|\w*\(\s*\d+\s*,\s*[\[{])").any():
        sizes, indices, values = _from_spark_text(column.str.strip_chars())
    else:
        sizes = indices = pl.Series([None] * len(column))
        values = column
    indices = read_value_lists(indices).cast(pl.List(pl.Int64), strict=False)
    return Vectors(read_value_lists(values), sizes.cast(pl.Int64, strict=False), indices)


def _from_spark_text(text: pl.Series) -> tuple[pl.Series, pl.Series, pl.Series]:
    size, indices, values, pairs = text.str.extract_groups(_SPARSE).struct.unnest()
    size = size.fill_null(text.str.extract(r"""['"]size['"]:\s*"?(\d+)"""))
    indices = ("[" + indices).fill_null(text.str.extract(r"""['"]indices['"]:\s*(\[.*?)\]"""))
    values = ("[" + values).fill_null(text.str.extract(r"""['"]values['"]:\s*(\[.*?)\]"""))
    indices = indices.fill_null("[" + pairs.str.replace_all(":[^,]*", ""))
    return size, indices, values.fill_null("[" + pairs.str.replace_all("[^,]*:", "")).fill_null(text)
