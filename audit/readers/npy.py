"""NumPy's arrays and SciPy's sparse matrices, whose columns `names` or `labels` names. Nothing is ever unpickled."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from audit.common.errors import AuditError
from audit.common.wording import count, quoted
from audit.readers.file import File
from audit.readers.format import Format, ReadOptions, refuse_bomb
from audit.readers.table import Table, from_frame


def _open_npy(file: File, options: ReadOptions) -> list[Table]:
    try:
        return [_dense_table(np.load(file.path, mmap_mode="r", allow_pickle=False), file, options)]
    except ValueError as error:
        raise AuditError(f"{file.name} is cut short, or holds Python objects. Save an array of numbers.") from error


def _open_npz(file: File, options: ReadOptions) -> list[Table]:
    with np.load(file.path, allow_pickle=False) as arrays:
        unpacked = sum(member.file_size for member in arrays.zip.infolist())
        refuse_bomb(file, unpacked, options.staging.sizes)
        if len(arrays) == 1:
            return [_dense_table(arrays[arrays.files[0]], file, options)]
        if "format" not in arrays:
            raise AuditError(f"{file.name} holds the arrays {quoted(arrays)}. Save each in a file of its own.")
        refuse_bomb(file, 8 * int(arrays["shape"][0]), options.staging.sizes)
    return [_sparse_table(file, options)]


def _dense_table(array: NDArray[Any], file: File, options: ReadOptions) -> Table:
    columns = array[np.newaxis] if array.ndim == 1 else array.T
    labels = _column_names(columns, file, options)
    native = array.dtype.newbyteorder("=")
    frame = pl.DataFrame({str(at): np.array(column, dtype=native) for at, column in enumerate(columns)})
    return from_frame(file.name, labels, frame)


def _sparse_table(file: File, options: ReadOptions) -> Table:
    """A list of records for each row, so that it never takes the room of a dense table."""
    import pyarrow
    import scipy.sparse

    matrix = scipy.sparse.load_npz(file.path)
    labels = _column_names(matrix.T, file, options)
    matrix = matrix.tocsr()
    matrix.check_format()
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    entries = pl.DataFrame({"label": pl.Series(labels).gather(matrix.indices), "score": matrix.data}).to_struct()
    lists = pl.Series("tags", pyarrow.LargeListArray.from_arrays(matrix.indptr, entries.rechunk().to_arrow()))
    return replace(from_frame(file.name, ["tags"], lists.to_frame()), tags="tags")


def _column_names(columns: Any, file: File, options: ReadOptions) -> Sequence[str]:
    if columns.dtype.kind not in "biuf" or columns.ndim != 2:
        raise AuditError(f"{file.name} must hold numbers, with a row for each item and a column for each label.")
    if options.wanted or len(options.labels or ()) != columns.shape[0]:
        raise AuditError(
            f"{file.name} is a bare array with {count(columns.shape[0], 'column')}. Name each of them, in order, "
            f"in `labels` or in [{options.section}] names, and set [{options.section}] id = false."
        )
    return options.labels or ()


NPY = Format(_open_npy, (".npy",), (b"\x93NUMPY",))
NPZ = Format(_open_npz, (".npz",), trusts_suffix=True)
