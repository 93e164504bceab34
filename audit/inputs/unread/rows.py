"""What unread columns say about whole rows: who gave them, what they weigh, and whether anyone reviewed them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace

import numpy as np
import polars as pl

from audit.common.questions import Keys
from audit.common.wording import count, quote
from audit.config.schema import TruthSection
from audit.inputs.cell_stats import CellKind
from audit.inputs.chunks import ChunkParser, is_among
from audit.inputs.ids import as_text
from audit.inputs.nested import has_curator
from audit.inputs.unread.sample import ROWS_AS_PROOF, Sample, follows_from
from audit.inputs.values import parse_truth, parse_weights
from audit.readers.json_document import json_text

# A name counts only where the contents leave it open.
_WEIGHT_LIKE = re.compile(r"(?i)(.*\.)?\s*((sampl\w*?|design|survey|item|row)[ _.-]?)?(weights?|wt|wgt)\s*")
_STATE_LIKE = re.compile(r"(?i)(.*[._])?(answer|status)\s*")
_SKIPPED = r"(?i)^(ignored?|reject|discarded|skipped|cancell?ed)$|^\[.*\b(discarded|draft)\b"
_MOST_SOURCES = 1_000
_MOST_STATES = 6
_BEYOND_CHANCE = 1e-6
Tags = Callable[[], pl.DataFrame]  # gives the `id` and the `tags` of the model's first items


def several_sources(sample: Sample) -> Iterator[str]:
    """A column which shows that several people, or models, each labelled the same items, and differently."""
    if not sample.unread or sample.input.has("curator") or getattr(sample.keys, "curator", None) is False:
        return
    repeats = sample.pairs.height - sample.pairs.n_unique(["id", "name"]) if sample.ids.is_duplicated().any() else 0
    columns = {name: sample.cells(name) for name in sample.unread} if repeats else {}
    columns = {name: as_text(cells) for name, cells in columns.items() if not cells.dtype.is_nested()}
    for name in sorted(columns, key=lambda name: (not has_curator([name]), columns[name].n_unique())):
        by = columns[name]
        pairs = sample.pairs.with_columns(by=by.gather(sample.pairs["row"])).unique(["id", "name", "by"])
        if 2 * (sample.pairs.height - pairs.height) >= repeats or by.n_unique() > min(_MOST_SOURCES, len(by) / 2):
            continue  # it does not explain why pairs repeat
        sources = pl.DataFrame({"id": sample.ids, "by": by}).group_by("id").agg(sources=pl.col("by").n_unique())
        votes = pairs.drop_nulls("name").group_by("id", "name", "value").len().join(sources, on="id")
        if (votes["len"] < votes["sources"]).any():
            values = by.drop_nulls().unique(maintain_order=True).to_list()
            is_truth = sample.section == "truth"
            readings: dict[str, Keys] = {"they are curators": {"curator": name}} if is_truth else {}
            readings |= {f"{quote(value)} alone counts": {"where": {name: value}} for value in values[:_MOST_STATES]}
            seems = f"has {count(len(values), 'value')}, under which the same items have different labels"
            is_evident = is_truth and has_curator([name])
            can_join = sample.keys.label and not sample.has_values
            yield sample.ask(name, seems, readings, is_evident=is_evident, ignorable=bool(can_join))
        return


def doubtful_weights(truth: Sample, tags: Tags, corpus: int) -> Iterator[str]:
    """Unread numbers that add up to the corpus or follow from the model's `tags`; read ones that follow from labels."""
    if getattr(truth.keys, "weight", False) is not None or truth.input.has("reviewed"):
        return
    if (at := truth.columns.named.get("weight")) is not None:
        weights = pl.concat(each.column(at) for each in truth.first_chunks())
        labels = truth.true_names
        if weights.filter(labels.is_duplicated()).n_unique() > 1 and follows_from(weights, labels):
            name = truth.table.header[at]
            seems = "follows from the labels, as weights for training do"
            readings: dict[str, Keys] = {
                "they are for training": {"weight": False},
                "the items were drawn by them": {"weight": name},
            }
            yield truth.ask(name, seems, readings, ignorable=False)
        return
    for name in truth.unread:
        weights = pl.Series(parse_weights(truth.cells(name), truth.table.decimal), nan_to_null=True)
        if weights.filter(weights > 0).n_unique() < 2:
            continue
        readings = {"it does": {"weight": name}, "it does not": {"weight": False}}
        if (weights <= 1).all():
            readings = {"it is each row's chance of being drawn": {"weight": f"1/{name}"}} | readings
            weights = 1 / weights
        own = pl.DataFrame({"id": truth.ids, "weight": weights}).unique("id")
        adds_up = own.height < 0.8 * corpus and abs(own["weight"].fill_null(0).to_numpy().sum() / corpus - 1) < 0.02
        is_sound = (weights > 0).fill_null(False).all()
        if _WEIGHT_LIKE.fullmatch(name) or (is_sound and (adds_up or _follows_tags(own, tags()))):
            seems = "would change every rate if it says how many items each row stands for"
            yield truth.ask(name, seems, readings, ignorable=False)


def _follows_tags(weights: pl.DataFrame, tags: pl.DataFrame) -> bool:
    """Whether they go by one label's tag, or by having any."""
    both = weights.join(tags, on="id")
    if both["weight"].n_unique() != 2 or both["weight"].unique_counts().min() < ROWS_AS_PROOF / 2:  # type: ignore[operator]
        return False
    names = both["tags"].explode(empty_as_null=False).drop_nulls().unique().head(100)
    splits = [both["tags"].list.len() > 0, *(both["tags"].list.contains(name) for name in names)]
    return any(follows_from(both["weight"], split) for split in splits)


def unreviewed_rows(truth: Sample, tags: Tags) -> Iterator[str]:
    """Rows that have no label because nobody looked: the last of a file of lists, or those with some mark."""
    assert isinstance(truth.keys, TruthSection)
    for name in truth.unread:
        cells = truth.cells(name)
        if cells.n_unique() > _MOST_STATES and not _STATE_LIKE.fullmatch(name):
            continue
        marks = (
            pl.Series(map(json_text, cells.to_list()), dtype=pl.String) if cells.dtype.is_nested() else as_text(cells)
        )
        marks = marks.fill_null("")
        if (marks == "[]").any() and not _STATE_LIKE.fullmatch(name):
            continue  # a field of the labels' own records
        said = marks.filter(marks.str.contains(_SKIPPED)).unique() if _STATE_LIKE.fullmatch(name) else marks.clear()
        if skipped := sorted(
            {*said, *(mark for mark in marks.unique()[:_MOST_STATES] if _is_blank(truth, marks == mark, tags))}
        ):
            seems = f"is {quote(skipped[0])} in some rows that seem not to have been reviewed, and would count as noes"
            kept = [mark for mark in marks.unique().sort() if mark not in skipped]
            yield truth.ask(
                name, seems, {"they were not": {"where": {name: kept}}} if kept and not truth.keys.label else {}
            )
    if (
        truth.keys.tags
        and not (truth.keys.blank or truth.input.has("reviewed"))
        and truth.input.rows <= truth.most_rows
    ):
        is_last = (truth.true_names != "").cum_sum(reverse=True) == 0
        if _is_blank(truth, is_last, tags):
            seems = f"is empty in the last {is_last.sum():,} rows, as in an unfinished export. If nobody has reviewed "
            seems += "them, delete them, or mark the others in a column `reviewed`"
            yield truth.ask(truth.keys.tags, seems, {"none has a label": {"blank": "negative"}}, ignorable=False)


def _is_blank(truth: Sample, rows: pl.Series, tags: Tags) -> bool:
    """Whether too many rows for chance have no label, although the model tags them much as it does the others."""
    is_empty = truth.true_names == ""
    if (
        rows.all()
        or not is_empty.filter(rows).all()
        or float(is_empty.to_numpy().mean()) ** int(rows.sum()) > _BEYOND_CHANCE
    ):
        return False
    both = pl.DataFrame({"id": truth.ids, "own": rows}).join(tags(), on="id")
    is_tagged = pl.col("tags").list.len() > 0
    shares = dict(both.group_by("own").agg(is_tagged.mean()).rows())
    return bool(2 * shares.get(True, 1) > shares.get(False, 0))


def lost_items(truth: Sample) -> Iterator[str]:
    """A `where` that keeps a long truth's yeses, and so loses the items that have only noes."""
    if not truth.keys.label or truth.keys.value or getattr(truth.keys, "unlisted", None) == "negative":
        return
    for at, values in truth.columns.where.items():
        others = replace(truth.columns, where={own: each for own, each in truth.columns.where.items() if own != at})
        chunk = replace(truth.chunks[0], columns=replace(others, named=others.named | {"filter": at}))
        parser = ChunkParser(replace(chunk, rows=len(chunk.column(at))), truth.options)
        name = truth.table.header[at]
        rows = pl.DataFrame({"id": parser.ids, "name": parser.text(others.named["label"]), "cell": parser.text(at)})
        rows = rows.with_columns(kept=is_among(parser.cells[at], values)).unique()
        lost = rows.filter(~pl.col("kept").any().over("id"))
        says_no = np.any(parse_truth(lost["cell"], words=truth.keys.words).kinds.get(CellKind.NO, 0))
        is_about_pairs = not follows_from(rows["kept"], rows["id"], proof=0) and rows.n_unique(["id", "name"]) == len(
            rows
        )
        if lost.height and (says_no or is_about_pairs) and name not in truth.keys.ignore:
            yield (
                f"[truth] where loses {count(lost['id'].n_unique(), 'item')} of {truth.table.name}, and any wrong "
                f"tags on them: their {quote(name)} is {quote(lost['cell'][0])}. If that column holds the answers, set "
                f"[truth] value = {quote(name)} in place of `where`. If it does not, add ignore = [{quote(name)}]."
            )
