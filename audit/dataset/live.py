"""The live tags, as far as an audit needs them: on the reviewed items, and the curators' answers among them."""

import math
from pathlib import Path

import polars as pl

from audit.common import limits
from audit.common.hashing import hash_texts
from audit.inputs.labels import LabelSet
from audit.inputs.sources import Input
from audit.model.records import StoredBaseline
from audit.readers.file import explaining_errors
from audit.readers.locate import fetch, locate


def live_tags_on(truth: Input, is_whole: bool, live: StoredBaseline, labels: LabelSet, scratch: Path) -> pl.DataFrame:
    """A row for each tag of a reviewed item, or one without a `label`. A truth that `is_whole` covers all items."""
    ids = truth.distinct_ids().alias("id")
    files = fetch(locate(live.decisions).files, scratch)
    with explaining_errors(files[0]):
        decisions = pl.scan_parquet([file.path for file in files], glob=False, hive_partitioning=False)
        reviewed = decisions.select(pl.len()).collect().item() if is_whole else len(ids)
        decisions = decisions.gather_every(max(1, math.ceil(reviewed / limits.REMEMBERED_IDS)))
        if not is_whole:
            decisions = decisions.join(ids.to_frame().lazy(), on="id", how="semi")
        tags = decisions.select("id", label="tags").explode("label", empty_as_null=True).collect()
    return _by_position(tags, labels)


def answers_among(live: StoredBaseline | None, labels: LabelSet, scratch: Path) -> pl.DataFrame | None:
    """The `id`, `label` and `applies` of the answers that were laid over a baseline, if there are any."""
    if live is None or live.answers is None:
        return None
    (file,) = fetch(locate(live.answers).files, scratch)
    with explaining_errors(file):
        answers = _by_position(pl.read_parquet(file.path, glob=False), labels)
    return answers.drop_nulls("label").unique(["id", "label"], keep="last", maintain_order=True)


def _by_position(pairs: pl.DataFrame, labels: LabelSet) -> pl.DataFrame:
    """With each label's position among the audit's, or null, and each id's hash as `key`."""
    positions = {name: labels.position_of(name) for name in pairs["label"].drop_nulls().unique()}
    label = pl.col("label").replace_strict(positions, default=None, return_dtype=pl.Int64)
    return pairs.with_columns(label.cast(pl.Int64, strict=False), key=hash_texts(pairs["id"]))
