"""The catalog of an audit in a bucket: a copy of each run's small files, so that the history takes a few requests.

It is only a cache. Every reading holds the newest runs against a listing, and every change another stretch of the rest.
"""

import gzip
import zlib
from collections import defaultdict
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache, partial
from typing import Literal

from pydantic import BaseModel, ValidationError

from audit.files.bucket import BucketPath, Stamp
from audit.store import paths
from audit.store.earlier import RECORD_FILES
from audit.store.log import Log
from audit.store.stored_run import StoredRun

_STRETCH = 100  # runs, whose objects fit one page of a listing
_COPIED = (paths.SUMMARY, paths.PAGE_DIGEST, *RECORD_FILES.values())
_FIRST, _LAST = "0", ":"  # every run's id sorts between these


class _Copy(BaseModel):
    version: str
    text: str  # the file's bytes as Latin-1, which keeps even damaged ones


_Listed = dict[str, _Copy | None]  # what a run's folder holds, by name


class _Catalog(BaseModel):
    format: Literal[1] = 1
    runs: dict[str, _Listed] = {}
    next_stretch: str = _FIRST


def read_runs(home: BucketPath, verified: str | None) -> list[StoredRun]:
    """Newest first. Nothing is written."""
    stamp = (home / paths.CATALOG).stamp()
    stored = _stored_catalog(home / paths.CATALOG, stamp) if stamp else _Catalog()
    runs = _refreshed(home, stored.runs, [verified] if verified else [])
    log = Log(home)
    return [StoredRun(home / run_id, log, _contents(runs[run_id])) for run_id in sorted(runs, reverse=True)]


def update_catalog(home: BucketPath, changed: Sequence[str]) -> None:
    """Brings the catalog up to date with these runs, the newest ones and the next stretch of the others."""

    def change(present: bytes | None) -> bytes:
        catalog = _parse_catalog(present)
        runs = _refreshed(home, catalog.runs, changed)
        stretch = [run_id for run_id in sorted(runs)[:-_STRETCH] if run_id > catalog.next_stretch][:_STRETCH]
        runs = _relisted(home, runs, catalog.next_stretch, stretch[-1] if stretch else catalog.next_stretch)
        next_stretch = stretch[-1] if len(stretch) == _STRETCH else _FIRST
        return gzip.compress(_Catalog(runs=runs, next_stretch=next_stretch).model_dump_json().encode(), 3, mtime=0)

    (home / paths.CATALOG).update(change)


def _contents(files: _Listed) -> dict[str, bytes | None]:
    return {name: copy.text.encode("latin-1") if copy else None for name, copy in files.items()}


@lru_cache(maxsize=4)
def _stored_catalog(path: BucketPath, stamp: Stamp) -> _Catalog:
    content = path.read()
    return _parse_catalog(content.data if content else None)


def _parse_catalog(data: bytes | None) -> _Catalog:
    with suppress(OSError, EOFError, zlib.error, ValidationError):
        return _Catalog.model_validate_json(gzip.decompress(data or b""))
    return _Catalog()


def _refreshed(home: BucketPath, runs: dict[str, _Listed], older: Sequence[str]) -> dict[str, _Listed]:
    """With the newest runs listed again, and those named."""
    first = sorted(runs)[-_STRETCH] if len(runs) > _STRETCH else _FIRST
    runs = _relisted(home, runs, first, _LAST)
    for run_id in (run_id for run_id in older if run_id < first):
        runs = _relisted(home, runs, run_id, run_id)
    return runs


def _relisted(home: BucketPath, runs: dict[str, _Listed], first: str, last: str) -> dict[str, _Listed]:
    """With the runs from `first` to `last` as the bucket has them now."""
    if last == _FIRST:
        return runs
    found: dict[str, dict[str, Stamp]] = defaultdict(dict)
    for key, stamp in home.objects(after=first):
        run_id, name, *_ = *key.split("/"), ""
        if run_id > last:
            break
        if paths.is_run_id(run_id) and name:
            found[run_id][name] = stamp
    whole = {key: files for key, files in found.items() if paths.REPORT_JSON in files or paths.UNFINISHED not in files}
    with ThreadPoolExecutor(16) as pool:
        listed = pool.map(partial(_with_copies, home, runs), whole, whole.values())
        kept = {run_id: files for run_id, files in runs.items() if not first <= run_id <= last}
        return kept | dict(zip(whole, listed, strict=True))


def _with_copies(home: BucketPath, known: dict[str, _Listed], run_id: str, stamps: dict[str, Stamp]) -> _Listed:
    listed: _Listed = dict.fromkeys(stamps)
    for name in stamps.keys() & _COPIED:
        copy = known.get(run_id, {}).get(name)
        is_current = copy and copy.version == stamps[name].version
        listed[name] = copy if is_current else _copy_of(home / run_id / name, stamps[name])
    return listed


@lru_cache(maxsize=4096)
def _copy_of(path: BucketPath, stamp: Stamp) -> _Copy | None:
    content = path.read()
    return _Copy(version=content.version, text=content.data.decode("latin-1")) if content else None
