"""What a publication would change: its table against the live one, label by label."""

from pathlib import Path
from typing import NamedTuple

import polars as pl

from audit.common.names import Aliases
from audit.model.live import LiveLabel
from audit.release.draft import Draft
from audit.release.kept import NO_TAGS, scan_table, table_behind
from audit.store.publications import Publications


class LabelChange(NamedTuple):
    """One label as it is live and as it would be. It may be missing from either side."""

    label: str
    before: LiveLabel | None
    after: LiveLabel | None
    added: int
    removed: int


def changes_of(draft: Draft, kept: Publications, aliases: Aliases, scratch: Path) -> list[LabelChange]:
    """Those that lose the most tags come first."""
    table = table_behind(kept.live, kept, scratch) if kept.live else None
    live = kept.live_labels()
    today = {label.label: aliases[label.label] for label in live}
    old = _pairs_in(scan_table(table) if table else NO_TAGS).with_columns(pl.col("label").replace(today))
    new = _pairs_in(scan_table(draft.table))
    added = _count_only_in(new, old)
    removed = _count_only_in(old, new)
    before = {today[label.label]: label for label in live}
    after = {label.label: label for label in draft.labels}
    changes = (
        LabelChange(name, before.get(name), after.get(name), added.get(name, 0), removed.get(name, 0))
        for name in after | before
    )
    return sorted(changes, key=lambda change: (-change.removed, -change.added))


def _pairs_in(table: pl.LazyFrame) -> pl.LazyFrame:
    ids = pl.exclude("label", "score", "source").cast(pl.String)
    return table.select(id=pl.concat_str(ids, separator="\0"), label=pl.col("label").cast(pl.String))


def _count_only_in(these: pl.LazyFrame, others: pl.LazyFrame) -> dict[str, int]:
    return dict(these.join(others, on=["id", "label"], how="anti").group_by("label").len().collect().rows())
