"""Reading what is kept of a publication, and keeping the live one of an earlier release before it is replaced."""

import shutil
from functools import lru_cache
from pathlib import Path

import polars as pl

from audit.files.bucket import Stamp
from audit.files.locations import AnyPath, as_path
from audit.files.tree import stamp_of
from audit.files.writing import digest_file
from audit.model.records import PublicationEvent
from audit.readers.locate import fetch, locate
from audit.store.publications import Publications

NO_TAGS = pl.LazyFrame(schema={"id": pl.String, "label": pl.String, "score": pl.Float64, "source": pl.String})


def is_table_of(publication: PublicationEvent, path: AnyPath) -> bool:
    """Whether a file has the very bytes that were published."""
    stamp = stamp_of(path)
    return stamp is not None and _digest_of(path, stamp) == publication.sha256


def table_behind(publication: PublicationEvent, publications: Publications, scratch: Path) -> Path | None:
    """A copy in scratch of a publication's table: the kept one, or else the published one, if either is intact."""
    for path in (publications.table_of(publication), as_path(publication.path)):
        if is_table_of(publication, path):
            (file,) = fetch(locate(str(path)).files, scratch)
            return Path(shutil.copyfile(file.path, scratch / f"{publication.sha256}{path.suffix.lower()}"))
    return None


def scan_table(path: Path) -> pl.LazyFrame:
    """The rows of a table of tags. Those of a CSV are all text."""
    if path.suffix == ".parquet":
        return pl.scan_parquet(path, glob=False, hive_partitioning=False)
    if path.suffix == ".csv":
        return pl.scan_csv(path, infer_schema=False, glob=False)
    return pl.read_ndjson(path.read_bytes(), infer_schema_length=None).lazy() if path.stat().st_size else NO_TAGS


def scan_decisions(kept: str, publications: Publications, scratch: Path) -> pl.LazyFrame | None:
    """A kept publication's decisions, if it has any."""
    located = locate(str(publications.decisions_of(kept)), may_be_empty=True, may_be_absent=True)
    files = [file.path for file in fetch(located.files, scratch)]
    return pl.scan_parquet(files, glob=False, hive_partitioning=False) if files else None


def keep_the_live_one(publications: Publications, table: AnyPath) -> None:
    """Keeps the live publication unless that has been done, as it has not for an earlier release's."""
    live = publications.live
    if live is None or live.kept is None or not live.labels or publications.is_kept(live):
        return
    for path in (table, as_path(live.path)):  # the project may have moved
        if is_table_of(live, path):
            labels = publications.labels_of(live)
            folder = publications.decisions_of(live.kept)
            has_decisions = any(label.has_decisions for label in labels)
            files = [as_path(file.location) for file in locate(str(folder)).files] if has_decisions else []
            publications.keep(live, labels, path, files)
            return


@lru_cache(maxsize=64)
def _digest_of(path: AnyPath, stamp: Stamp) -> str:
    return digest_file(path)
