"""Arrow's file format, also called Feather, and its stream format."""

from functools import partial

import polars as pl

from audit.readers.file import File
from audit.readers.format import Format, ReadOptions
from audit.readers.in_memory import open_in_memory
from audit.readers.metadata import with_metadata
from audit.readers.table import Table, from_scan


def _open_file(file: File, options: ReadOptions) -> list[Table]:
    import pyarrow.ipc

    with pyarrow.ipc.open_file(str(file.path)) as reader:
        table = from_scan(file.name, partial(pl.scan_ipc, file.path, glob=False, hive_partitioning=False))
        return [with_metadata(table, reader.schema.metadata)]


def _open_stream(file: File, options: ReadOptions) -> list[Table]:
    import pyarrow.ipc

    with pyarrow.ipc.open_stream(str(file.path)) as stream:
        return [open_in_memory(file.name, stream.read_all())]


ARROW_FILE = Format(_open_file, (".arrow", ".ipc", ".feather"), (b"ARROW1",))
ARROW_STREAM = Format(_open_stream, (".arrows",), (b"\xff\xff\xff\xff",))
