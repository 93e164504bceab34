"""Parquet."""

import os
from collections.abc import Sequence
from dataclasses import replace
from functools import partial

import polars as pl

from audit.readers.file import File
from audit.readers.format import Format, ReadOptions
from audit.readers.header import is_index
from audit.readers.metadata import with_metadata
from audit.readers.table import Table, from_scan

os.environ.setdefault("POLARS_IMPORT_INTERVAL_AS_STRUCT", "1")  # or an INTERVAL column panics, even if it is unused
pl.Config.reload_env_vars()

_FILE_COLUMN = "\0file"


def _open_parquet(file: File, options: ReadOptions) -> list[Table]:
    table = from_scan(file.name, partial(pl.scan_parquet, file.path, glob=False, hive_partitioning=False))
    return [with_metadata(_with_blank_intervals(table), pl.read_parquet_metadata(file.path))]


def _with_blank_intervals(table: Table) -> Table:
    """Polars lists an INTERVAL column but cannot read it, and no audit has a use for one."""

    def blanks(table: Table, first: int, rows: int) -> pl.Series:
        return pl.repeat(None, rows, dtype=pl.String, eager=True)

    records = {at: dtype for at, dtype in enumerate(table.dtypes) if isinstance(dtype, pl.Struct)}
    intervals = [at for at, dtype in records.items() if [*dtype.to_schema()][:2] == ["months", "days"]]
    return replace(table, made_columns=dict.fromkeys(intervals, blanks))


def open_together(files: Sequence[File], options: ReadOptions) -> Table | None:
    """Reads many small files as one table, which is far quicker. None if they must be opened one by one."""
    paths = [str(file.copy or file.location) for file in files]
    try:
        (first,) = _open_parquet(files[0], options)
        if any(not is_index(first.header[at]) for at in first.virtual_columns):
            return None  # each file's metadata holds its own ids
        frame = pl.read_parquet(paths, glob=False, hive_partitioning=False, include_file_paths=_FILE_COLUMN)
    except (pl.exceptions.PolarsError, OSError):  # their columns differ, or one is damaged and must be named
        return None
    rows = dict(frame.drop_in_place(_FILE_COLUMN).rle().struct.unnest().select("value", "len").iter_rows())
    if not rows.keys() <= set(paths):
        return None
    table = options.staging.keep(f"{files[0].name} to {files[-1].name}", frame.columns, frame.rechunk())
    sizes = [(file, rows.get(path, 0)) for file, path in zip(files, paths, strict=True)]
    return replace(table, class_names=first.class_names, files=sizes)


PARQUET = Format(_open_parquet, (".parquet", ".pq", ".parq"), (b"PAR1",), trusts_suffix=True)
