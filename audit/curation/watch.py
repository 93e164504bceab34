"""Noticing that people's files have changed, at the price of one request."""

from functools import cached_property

from audit.files.bucket import BucketPath
from audit.files.locations import as_path, is_web
from audit.files.tree import WILDCARD, is_folder
from audit.readers.locate import Located, is_data, locate


class WatchedFiles:
    """The files at a location, which need not exist."""

    def __init__(self, location: str | None) -> None:
        self._location = location
        self.located = Located([])
        self.version: object = None  # changes whenever they do

    def look(self) -> None:
        """Brings `located` and `version` up to date."""
        if self._location is None:
            return
        glance = self._glance()
        if glance is None or glance != self.version:
            self.located = locate(self._location, may_be_empty=True, may_be_absent=True)
            self.version = [(file, file.stamp) for file in self.located.files] if glance is None else glance

    def _glance(self) -> object:
        """In a bucket, the stamps of all that the location may stand for. To locate its files takes more requests."""
        path, is_listed = self._root
        if path is None:
            return None
        return [(name, stamp) for name, stamp in path.objects() if is_data(name)] if is_listed else [path.stamp()]

    @cached_property
    def _root(self) -> tuple[BucketPath | None, bool]:
        path = None if self._location is None or is_web(self._location) else as_path(self._location)
        if not isinstance(path, BucketPath):
            return None, False
        if path.is_file():
            return path, False
        root = next(each for each in (path, *path.parents) if not WILDCARD.search(each.key))
        return root, root != path or not path.suffix or is_folder(path)
