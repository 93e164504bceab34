"""From a path, folder, glob or URL to the files that it stands for."""

import re
import uuid
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path, PurePath, PurePosixPath

from audit.common import limits
from audit.common.errors import AuditError
from audit.common.redaction import is_url, redact
from audit.common.wording import quoted, suggestion
from audit.files.bucket import BucketPath, Stamp
from audit.files.download import local_copy
from audit.files.locations import AnyPath, as_path, is_web
from audit.files.tree import WILDCARD, Tree, stamp_of, tree_at
from audit.model.report import Notice, Notices
from audit.model.terms import LEDGER_SUFFIX, SHEET_SUFFIXES
from audit.readers.delta import newest_commit, refuse_table_formats
from audit.readers.file import File, explaining_errors
from audit.readers.parquet import PARQUET
from audit.readers.registry import TABLE_SUFFIXES

DESIGN_SUFFIX = ".design.parquet"
FOLDER_DESIGN = f"curators{DESIGN_SUFFIX}"  # of the sample whose sheets are in that folder
_UNVERSIONED = Stamp(0, "")  # a download is one request, and so of one version
_DOWNLOADS_AT_ONCE = 8
# Hidden files, Spark's and Hadoop's markers, and Excel's lock files.
_NOT_DATA = re.compile(r"(^|/)([._](?!/|$)|~\$)[^/=]*(/|$)|_\$folder\$$")
_UNDECODED = re.compile(r"[\udc80-\udcff]")  # as a zip file from Windows leaves accents
_SURELY_NO_TABLE = re.compile(
    r"(?i)(readme|licen[cs]e|notice|changelog|citation|(make|docker)file)(\.\w+)?|dataset_(info|dict)\.json"
    r"|thumbs\.db|.*\.(md|rst|pdf|html|png|jpe?g|svg|log|crc|ini|toml|ya?ml|py|ipynb|r|sh)"
)
_UNREAD_TABLES = re.compile(
    r"(?i).*\.(xls|xlsb|numbers|orc|avro|sav|dta|rds|sas7bdat|(csv|tsv|jsonl?)\.(bz2|xz|zst|zip))"
)


@dataclass(frozen=True)
class Located:
    """The data files at a location, and a warning about any others there."""

    files: list[File]
    notices: Sequence[Notice] = ()


def locate(location: str, *, may_be_empty: bool = False, may_be_absent: bool = False) -> Located:
    """The data files at a location, in the order of their names, with part-2 before part-10."""
    if is_web(location):
        return Located([File(location, PurePosixPath(redact(location)).name, _UNVERSIONED)])
    path = as_path(location)
    if stamp := stamp_of(path):
        return Located([File(str(path), path.name, stamp)])
    root = next(parent for parent in (path, *path.parents) if parent.is_dir())
    pattern = PurePath(str(path)).relative_to(str(root)).as_posix() if root != path else ""
    first = pattern.partition("/")[0]
    if first and not WILDCARD.search(first):
        if may_be_absent:
            return Located([])
        raise _absence(root / first if WILDCARD.search(pattern) else path, root, first, may_be_empty)
    tree = tree_at(root)
    if not pattern and (commit := newest_commit(tree)):
        return Located([commit])
    located = _data_files(tree, pattern)
    if not located.files and not may_be_empty:
        raise AuditError(f"There are no data files in {path}. Check the path and the files' endings.")
    return located


def fetch(files: Sequence[File], scratch: Path) -> list[File]:
    """The same files, with a copy in scratch of each that is remote."""

    def fetched(file: File) -> File:
        if file.copy:
            return file
        copy = local_copy(file.location, file.stamp or _UNVERSIONED, scratch)
        if copy is None:
            raise changed_meanwhile(file)
        return replace(file, copy=copy)

    if not any(is_url(file.location) for file in files):
        return list(files)
    with ThreadPoolExecutor(_DOWNLOADS_AT_ONCE) as pool:
        return list(pool.map(fetched, files))


def snapshots(files: Sequence[File], scratch: Path) -> list[File]:
    """The same files, with a copy in scratch of each that may be a sheet in which curators are at work."""

    def copied(file: File) -> File:
        if file.suffix not in SHEET_SUFFIXES or not (file.stamp and 0 < file.stamp.size < limits.SHEET_BYTES):
            return file
        with explaining_errors(file):
            (copy := scratch / f"{uuid.uuid4().hex}.copy").write_bytes(as_path(file.location).read_bytes())
        return replace(file, copy=copy)

    return list(map(copied, files))


def changed_meanwhile(file: File) -> AuditError:
    """The error for a file that is no longer as it was found."""
    return AuditError(f"{file.name} changed while it was being read. Try again when it is finished.")


def design_beside(sheet: AnyPath) -> AnyPath:
    """Where a sample's design is kept. It fits the sheet in whichever format that is saved again."""
    return sheet.with_name(File("", sheet.name).stem + DESIGN_SUFFIX)


def _absence(absent: AnyPath, root: AnyPath, name: str, may_be_empty: bool) -> AuditError:
    nearby = suggestion(name, [each.name for each in root.iterdir()])
    if may_be_empty and isinstance(root, BucketPath):
        nearby += " A bucket has no empty folders: until there are files for it, put a README.md there."
    return AuditError(f"There is no file or folder {absent}. {nearby.strip()}")


def _data_files(tree: Tree, pattern: str) -> Located:
    names: set[str] = set()
    others: set[str] = set()
    for match in filter(is_data, tree.glob(pattern)):
        if match and not match.endswith("/"):
            names.add(match)
            continue
        for name in _files_under(tree, match):
            (names if _is_table(tree, name) else others).add(name)
    refuse_table_formats(tree, names)
    if garbled := [ascii(name) for name in sorted(names) if _UNDECODED.search(name)]:
        raise AuditError(f"In {tree.root.name}, the name {garbled[0]} is not in this system's encoding. Rename it.")
    root = tree.root
    notices = Notices()
    if ignored := quoted(sorted(name for name in others if not _SURELY_NO_TABLE.fullmatch(name.rpartition("/")[2]))):
        notices.add(
            "files-ignored",
            f"In {root.name}, {ignored} had no table's ending. Move that away, or give a glob, which reads any ending.",
        )
    folder = f"{root.name}/" if "=" not in root.name else ""
    kept = sorted((name for name in names if not _is_empty_partition(tree, name)), key=_natural_order)
    return Located([File(f"{root}/{name}", folder + name, tree.stamp(name)) for name in kept], notices)


def is_data(name: str) -> bool:
    """Whether a file in a folder may be an input."""
    return not _NOT_DATA.search(name) and not name.endswith((DESIGN_SUFFIX, LEDGER_SUFFIX, ".ledger"))


def _files_under(tree: Tree, top: str) -> Iterator[str]:
    for folder in tree.folders(top):
        names = [name for name, is_folder in tree.children(folder).items() if not is_folder]
        if {"state.json", "dataset_info.json"} <= set(names):  # Hugging Face's `save_to_disk`, with its caches
            names = [name for name in names if name.endswith(".arrow") and not name.startswith("cache-")]
        yield from filter(is_data, (folder + name for name in names))


def _is_table(tree: Tree, name: str) -> bool:
    """Hive and Athena give their files no ending, and to pass over those would lose rows in silence."""
    if _UNREAD_TABLES.fullmatch(name):
        raise AuditError(
            f"{tree.root.name}/{name} is a table in a format that is not read. Save it as CSV, or move it away."
        )
    if _SURELY_NO_TABLE.fullmatch(name.rpartition("/")[2]):
        return False
    if File("", name).suffix in ("", *TABLE_SUFFIXES):
        return True
    return tree.start_of(name, 4) in PARQUET.signatures


def _is_empty_partition(tree: Tree, name: str) -> bool:
    """Spark writes those as empty files. Its marker shows that they are not just unfinished."""
    return "_SUCCESS" in tree.children(name[: name.rfind("/") + 1]) and not tree.stamp(name).size


def _natural_order(name: str) -> tuple[list[str | int], str]:
    stem = re.sub(r"\.\w+$", "", name)  # so that a browser's "fixes (1).csv" follows "fixes.csv"
    return [int(part) if at % 2 else part for at, part in enumerate(re.split(r"([0-9]+)", stem))], name
