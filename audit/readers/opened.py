"""The files at a location, or a table in memory, opened as tables."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from audit.common.errors import Problems
from audit.common.names import Names
from audit.files.writing import digest_file
from audit.model.report import Notice
from audit.readers.file import File, explaining_errors
from audit.readers.format import ReadOptions
from audit.readers.in_memory import open_in_memory
from audit.readers.locate import changed_meanwhile, fetch, locate, snapshots
from audit.readers.parquet import PARQUET, open_together
from audit.readers.registry import open_file
from audit.readers.table import Table

_IN_MEMORY = "<in memory>"
_MANY_FILES = 50  # fewer are opened one by one, so that messages name each


@dataclass(frozen=True)
class OpenedFiles:
    """The tables at one location, and the files that they came from."""

    tables: list[Table]
    files: list[File]
    location: str | None = None  # None for a table in memory
    notices: Sequence[Notice] = ()
    may_change: bool = False  # each is a copy, and holds whatever the others do

    def rows_by_file(self) -> dict[File, int]:
        """How many rows each file has."""
        rows = dict.fromkeys(self.files, 0)
        for file, number in (pair for table in self.tables for pair in table.files):
            rows[file] += number
        return rows

    def refuse_if_changed(self) -> None:
        """Raises if a file has been replaced, added or removed since they were opened."""
        now = locate(self.location).files if self.location and not self.may_change else self.files
        before, after = ({(file, file.stamp) for file in files} for files in (self.files, now))
        if changed := [file for file, _ in before ^ after]:
            raise changed_meanwhile(min(changed, key=lambda file: file.name))


def open_table_in_memory(name: str, table: object) -> OpenedFiles:
    """A table in memory, in the place of a file called `name`."""
    file = File(_IN_MEMORY, name)
    return OpenedFiles([_from_file(open_in_memory(name, table), file)], [file])


def open_files(location: str, options: ReadOptions, *, copy_sheets: bool = False) -> OpenedFiles:
    """Opens every file that a path, folder, glob or URL stands for."""
    keys = options.keys
    known = options.staging.opened
    how = repr((location, options.labels, keys.sheet, keys.header, keys.encoding, keys.quotes, keys.decimal))
    # The wanted columns help to find the header, so one that lacks some may be the wrong one.
    if how not in known or not all({*options.wanted} <= {*table.header} for table in known[how].tables):
        known[how] = _open_afresh(location, options, copy_sheets)
    opened: OpenedFiles = known[how]
    return opened


def _open_afresh(location: str, options: ReadOptions, copy_sheets: bool) -> OpenedFiles:
    located = locate(location)
    problems = Problems()
    scratch = options.staging.scratch
    files = fetch(snapshots(located.files, scratch) if copy_sheets else located.files, scratch)
    tables: list[Table] = []
    for group in _groups(files, options.staging.sizes.table_bytes):
        if len(group) >= _MANY_FILES and (joined := open_together(group, options)):
            tables.append(joined)
            continue
        for file in group:
            with problems.gathering():
                tables += [_from_file(table, file) for table in open_file(file, options)]
    problems.raise_any()
    notices = [*located.notices, *dict.fromkeys(notice for table in tables for notice in table.notices)][:10]
    return OpenedFiles(_with_omitted_keys(tables), files, location, notices)


def digest_input(file: File) -> str:
    """The SHA-256 of an input's file."""
    with explaining_errors(file):
        return digest_file(file.path)


def _from_file(table: Table, file: File) -> Table:
    return replace(table, files=[(file, table.rows)])


def _groups(files: list[File], most_bytes: int) -> Iterator[list[File]]:
    """Runs of small Parquet files that are partitioned alike. Any other file is a group of its own."""
    group: list[File] = []
    size = 0
    for file in files:
        weight = file.stamp.size if file.stamp and file.suffix in PARQUET.suffixes else most_bytes
        if group and (size + weight >= most_bytes or file.partitions.keys() != group[0].partitions.keys()):
            yield group
            group = []
            size = 0
        group.append(file)
        size += weight
    yield group


def _with_omitted_keys(tables: list[Table]) -> list[Table]:
    header = Names(dict.fromkeys(name for table in tables if table.omits_nulls for name in table.header))
    for at, table in enumerate(tables):
        own = Names(table.header if table.omits_nulls else header.names)
        for name in (name for name in header.names if name not in own):
            tables[at] = tables[at].with_texts(name, [(None, table.rows)])
    return tables
