"""What a folder holds, on a disk or in a bucket. Globs are matched here, so that both follow the same rules."""

import os
import re
from abc import ABC, abstractmethod
from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import suppress
from fnmatch import fnmatchcase
from pathlib import Path

from audit.common.errors import AuditError, DeniedError
from audit.files.bucket import BucketPath, Stamp
from audit.files.locations import AnyPath

WILDCARD = re.compile(r"[*?\[]")


class Tree(ABC):
    """The files and folders under `root`. Names are relative to it, and a folder's ends in a slash or is empty."""

    root: AnyPath

    @abstractmethod
    def children(self, folder: str) -> Mapping[str, bool]:
        """The names directly within a folder, and whether each is a folder."""

    @abstractmethod
    def stamp(self, name: str) -> Stamp:
        """The size and version of a file."""

    @abstractmethod
    def start_of(self, name: str, size: int) -> bytes:
        """The first bytes of a file."""

    def glob(self, pattern: str, folder: str = "") -> Iterator[str]:
        """The files and folders that a pattern matches. `**` stands for any number of folders."""
        part, _, rest = pattern.partition("/")
        if not part:
            yield folder
            return
        if part == "**":
            for inner in self.folders(folder):
                yield from self.glob(rest or "*", inner)
            return
        children = self.children(folder)
        names = (name for name in children if fnmatchcase(name, part)) if WILDCARD.search(part) else [part]
        for name in names:
            if children.get(name):
                yield from self.glob(rest, f"{folder}{name}/")
            elif name in children and not rest:
                yield folder + name

    def folders(self, folder: str) -> Iterator[str]:
        """The folder and all within it, but for hidden ones."""
        yield folder
        for name, has_files in self.children(folder).items():
            if has_files and not name.startswith("."):
                yield from self.folders(f"{folder}{name}/")


def tree_at(root: AnyPath) -> Tree:
    """The tree under a folder, which need not exist."""
    return _BucketTree(root) if isinstance(root, BucketPath) else _DiskTree(root)


def stamp_of(path: AnyPath) -> Stamp | None:
    """The size and version of a file; None if there is no such file. An empty object may just mark a folder."""
    if not isinstance(path, BucketPath):
        return _stamp_on_disk(str(path)) if path.is_file() else None
    stamp = path.stamp()
    if stamp and is_folder(path):
        if stamp.size:
            raise _two_meanings(path)
        return None
    return stamp


def is_folder(path: AnyPath) -> bool:
    """Whether a path is a folder. To credentials that may not list, nothing in a bucket is."""
    try:
        return any(name for name, _ in path.objects()) if isinstance(path, BucketPath) else path.is_dir()
    except DeniedError:
        return False


def read_ends(path: AnyPath, size: int) -> bytes:
    """So many bytes from a file's start, and then from its end. There are none if it is absent."""
    stamp = stamp_of(path)
    if stamp is None or stamp.size <= 2 * size:
        return path.read_bytes() if stamp else b""
    if isinstance(path, BucketPath):
        return path.read_part(0, size) + path.read_part(stamp.size - size, size)
    with path.open("rb") as stream:
        start = stream.read(size)
        stream.seek(-size, os.SEEK_END)
        return start + stream.read()


def _two_meanings(path: AnyPath) -> AuditError:
    return AuditError(f"{path} is both a file and a folder. Delete the one that is out of date.")


def _stamp_on_disk(path: str) -> Stamp:
    status = os.stat(path)  # noqa: PTH116 - pathlib is slow for thousands of files
    return Stamp(status.st_size, str(status.st_mtime_ns))


class _DiskTree(Tree):
    def __init__(self, root: Path) -> None:
        self.root = root
        self._children: dict[str, dict[str, bool]] = {}

    def children(self, folder: str) -> Mapping[str, bool]:
        if folder not in self._children:
            self._children[folder] = {}
            with suppress(OSError), os.scandir(f"{self.root}/{folder}") as entries:
                self._children[folder] = {entry.name: entry.is_dir() for entry in entries}
        return self._children[folder]

    def stamp(self, name: str) -> Stamp:
        return _stamp_on_disk(f"{self.root}/{name}")

    def start_of(self, name: str, size: int) -> bytes:
        with Path(f"{self.root}/{name}").open("rb") as stream:
            return stream.read(size)


class _BucketTree(Tree):
    """One listing gives all of it."""

    root: BucketPath

    def __init__(self, root: BucketPath) -> None:
        self.root = root
        self._stamps = {name: stamp for name, stamp in root.objects() if name}
        self._children: dict[str, dict[str, bool]] = defaultdict(dict)
        self._checked: set[str] = set()
        for name in self._stamps:
            *folders, last = name.split("/")
            parent = ""
            for folder in folders:
                self._children[parent][folder] = True
                parent += f"{folder}/"
            self._children[parent].setdefault(last, False)

    def children(self, folder: str) -> Mapping[str, bool]:
        if (namesake := self._stamps.get(folder[:-1])) and namesake.size:
            raise _two_meanings(self.root / folder)
        children = self._children[folder]
        if folder not in self._checked:
            self._checked.add(folder)
            children |= {name: has_files or self._is_marker(folder + name) for name, has_files in children.items()}
        return children

    def stamp(self, name: str) -> Stamp:
        return self._stamps[name]

    def start_of(self, name: str, size: int) -> bytes:
        return (self.root / name).read_part(0, size) if self._stamps[name].size else b""

    def _is_marker(self, name: str) -> bool:
        """Consoles and Hadoop stand an empty object `name/` in for a folder, and the listing drops its slash."""
        is_doubtful = not self._stamps[name].size and re.search(r"(^|/)[^_./][^./]*$|=[^/]*$", name)
        return bool(is_doubtful) and not (self.root / name).is_file()
