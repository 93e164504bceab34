"""Delta tables, and the other table formats whose folders also hold files that were superseded."""

from collections.abc import Iterable
from pathlib import Path, PurePosixPath

from audit.common.errors import AuditError, DeniedError, is_disk_full
from audit.files.bucket import BucketPath
from audit.files.connection import outage_in, s3_options
from audit.files.locations import AnyPath, as_path
from audit.files.tree import Tree, tree_at
from audit.readers.file import File
from audit.readers.format import Format, ReadOptions
from audit.readers.parquet import PARQUET
from audit.readers.table import Table

_LOG = "_delta_log"
_MARKERS = {
    "Delta": (_LOG, "*.json"),
    "Iceberg": ("metadata", "*.metadata.json"),
    "Hudi": (".hoodie", "hoodie.properties"),
}


def newest_commit(tree: Tree) -> File | None:
    """The file that stands for a Delta table, if the tree is one. Its digest is that of the table's version."""
    commit = max(tree.glob(f"{_LOG}/{'[0-9]' * 20}.json"), default=None)
    return File(str(tree.root / commit), tree.root.name, tree.stamp(commit)) if commit else None


def is_commit(file: File) -> bool:
    """Whether `newest_commit` gave this file."""
    return Path(file.location).parent.name == _LOG


def refuse_table_formats(tree: Tree, names: Iterable[str]) -> None:
    """Raises if any of these files lies in a table that only its own log can read."""
    parents = {PurePosixPath(name.rpartition("/")[0]) for name in names}
    inner = parents.union(*(parent.parents for parent in parents))
    for kind, (log, pattern) in _MARKERS.items():
        tables = [tree.root / str(each) for each in inner if any(tree.glob(f"{log}/{pattern}", _as_folder(each)))]
        tables += (folder for folder in tree.root.parents if inner and _has_match(folder / log, pattern))
        if tables:
            fix = "Give the path of its folder, or export it" if kind == "Delta" else "Export it"
            raise AuditError(
                f"{tables[0].name} is a table of {kind}, whose files include superseded ones. {fix} as Parquet."
            )


def _as_folder(path: PurePosixPath) -> str:
    return "".join(f"{part}/" for part in path.parts)


def _has_match(folder: AnyPath, pattern: str) -> bool:
    try:
        return any(tree_at(folder).glob(pattern))
    except DeniedError:  # the credentials may reach no higher than the input
        return False


def _open_delta(file: File, options: ReadOptions) -> list[Table]:
    import pyarrow.parquet

    try:
        from deltalake import DeltaTable, QueryBuilder
        from deltalake.exceptions import DeltaError
    except ImportError:
        raise AuditError(f"{file.name} is a Delta table. To read it, install the extra label-audit[delta].") from None
    commit = as_path(file.location)
    copy = options.staging.new_path(".parquet")
    settings = s3_options(commit.bucket) if isinstance(commit, BucketPath) and commit.bucket.startswith("s3") else None
    try:
        # One copy, since two scans of the table need not give its rows in the same order.
        table = DeltaTable(str(commit.parents[1]), int(commit.stem), settings)
        # Polars would miss the rows that a deletion vector removes, where the path has a space or an accent.
        rows = pyarrow.RecordBatchReader.from_stream(QueryBuilder().register("t", table).execute("select * from t"))
        with pyarrow.parquet.ParquetWriter(copy, rows.schema, compression="lz4") as writer:
            for batch in rows:
                writer.write_batch(batch)
    except (DeltaError, pyarrow.ArrowException, OSError) as error:
        if is_disk_full(error):
            raise
        failure = f"Cannot read the Delta table {file.name}"
        raise outage_in(failure, str(error)) or AuditError(f"{failure} ({error}). Export it as Parquet.") from None
    return PARQUET.open(File(str(copy), file.name), options)


DELTA = Format(_open_delta, ())
