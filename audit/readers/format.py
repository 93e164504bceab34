"""What a file format is given, and what it must offer."""

import uuid
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

import polars as pl

from audit.common import limits
from audit.common.errors import AuditError
from audit.common.sizes import Sizes
from audit.common.wording import quote
from audit.config.schema import TableSection
from audit.readers.file import File
from audit.readers.table import Table, from_frame


class Staging:
    """Keeps tables that were read whole in memory up to a budget, and moves the rest to scratch."""

    def __init__(self, scratch: Path, sizes: Sizes, opened: dict[str, Any] | None = None) -> None:
        self.scratch = scratch
        self.sizes = sizes
        self.opened = {} if opened is None else opened  # the files that need not be opened again
        self._held_bytes = 0.0

    def new_path(self, suffix: str) -> Path:
        """A fresh name in scratch."""
        return self.scratch / f"{uuid.uuid4().hex}{suffix}"

    def keep(self, name: str, header: Sequence[str], frame: pl.DataFrame) -> Table:
        """The frame as a table."""
        table = from_frame(name, header, frame)
        self._held_bytes += frame.estimated_size() + 16 * frame.height * frame.dtypes.count(pl.String())
        if self._held_bytes <= self.sizes.held_bytes:
            return table
        frame.write_parquet(path := self.new_path(".parquet"), compression="lz4")
        return replace(table, scan=partial(pl.scan_parquet, path, glob=False, hive_partitioning=False))

    def keep_text(self, name: str, header: Sequence[str], frame: pl.DataFrame) -> Table:
        """The same for cells that were saved as text, whose length is limited."""
        for at, column in enumerate(frame):
            is_large = column.dtype == pl.String and column.estimated_size() > limits.CELL_CHARACTERS
            if is_large and (column.str.len_chars() > limits.CELL_CHARACTERS).any():
                raise too_long(f"{name}, column {quote(header[at])},")
        return replace(self.keep(name, header, frame), is_text=True)


@dataclass(frozen=True)
class ReadOptions:
    """What the config says about a table, for the formats that cannot describe themselves."""

    staging: Staging
    section: str = "predictions"  # of the config, for messages
    keys: TableSection = field(default_factory=TableSection)
    wanted: Sequence[str] = ()  # columns that its header should have
    labels: Sequence[str] | None = None  # the names of an array's columns


@dataclass(frozen=True)
class Format:
    """A file format: how it is recognised, and the function that opens it."""

    open: Callable[[File, ReadOptions], list[Table]]
    suffixes: tuple[str, ...]  # by which its files are found in a folder
    signatures: tuple[bytes, ...] = ()  # with which its files begin
    trusts_suffix: bool = False  # the ending is enough to recognise it


def too_long(place: str) -> AuditError:
    """The error for a cell with more characters than the limit."""
    return AuditError(
        f"{place} has a cell of more than {limits.CELL_CHARACTERS:,} characters, which is the limit. "
        "Look for a quote that is never closed, or drop that column."
    )


def refuse_too_many_columns(name: str, columns: int) -> None:
    """Raises if a table is wider than the limit."""
    if columns > limits.COLUMNS:
        raise AuditError(f"{name} has more than {limits.COLUMNS:,} columns, which is the limit. Drop some.")


def refuse_bomb(file: File, unpacked_bytes: int, sizes: Sizes) -> None:
    """Raises if a compressed file has unpacked to more than the limit."""
    if unpacked_bytes > max(sizes.gzip_free_bytes, limits.GZIP_RATIO * file.path.stat().st_size):
        raise AuditError(
            f"{file.name} unpacks to over {limits.GZIP_RATIO} times its size, which is the limit. "
            "If it is sound, save it without compression."
        )
