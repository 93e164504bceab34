"""Unread columns that hold further labels, and records that answer another question than those that are read."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np
import polars as pl

from audit.common.names import Names
from audit.common.wording import quote, quoted
from audit.inputs.lists import find_separator, flatten, lengths_of, read_lists
from audit.inputs.nested import columns_behind, first_step, flat, follow_path, has_curator
from audit.inputs.unread.sample import Sample

_CELLS_TO_WALK = 2_000
_MOST_CONTROLS = 4


def names_in(sample: Sample, column: str, labels: Names) -> pl.DataFrame | None:
    """The `row` and the lower-case `name` of each name in an unread column, if most of them are labels."""
    if (cells := sample.cells(column)).dtype != pl.String and not isinstance(cells.dtype, pl.List):
        return None
    for part in (cells.drop_nulls().head(100), cells):  # a few rule out free text, which is slow to read as lists
        lists = read_lists(part, find_separator([part]), labels.names, sample.table.is_text).names
        names = flatten(lists).fill_null("").str.strip_chars().str.to_lowercase()
        if 2 * names.is_in([name.lower() for name in labels.names]).sum() <= len(names):
            return None
    rows = np.repeat(np.arange(len(cells), dtype=np.uint32), lengths_of(lists))
    return pl.DataFrame({"row": rows, "name": names})


def further_labels(sample: Sample, known: Names) -> Iterator[str]:
    """They differ from another opinion, such as a copy of the truth, in that they hardly repeat a row's own labels."""
    if not (sample.keys.tags and sample.unread):
        return
    own = sample.pairs.select("row", pl.col("name").str.strip_chars().str.to_lowercase())
    labels = Names([*known.names, *own["name"].drop_nulls().unique()])
    header = sample.table.header
    further = []
    for name in (name for name, at in sample.unread.items() if at < len(header) or name in sample.fields):
        named = names_in(sample, name, labels)
        if named is None or named["name"].str.contains(r"^\d+$").all():
            continue
        if 10 * named.join(own, on=["row", "name"]).height <= named.height:
            further.append(name)
        elif sample.section == "truth" and named["row"].n_unique() < 0.8 * own["row"].n_unique():
            seems = f"names labels in some rows. If it removes or replaces those of {quote(sample.keys.tags)}, change "
            yield sample.ask(name, seems + "that column to match, or the mistakes that it shows stay hidden", {})
    if further:
        read = [header[at] for at in columns_behind(header, sample.keys.tags)] or [sample.keys.tags]
        readings = {"they are": {"tags": read + further}, "they are something else": {"ignore": further}}
        if scores := getattr(sample.keys, "scores", None):
            readings["they are"]["scores"] = [_scores_of(sample, name, read[0], scores) for name in read + further]
        yield sample.ask(further[0], f"seems to hold further labels beside {quoted(read)}", readings, ignorable=False)


def _scores_of(sample: Sample, name: str, tags: str, scores: str) -> str:
    """The column or field that lies beside `name` as the `scores` lie beside the `tags`."""
    header = sample.table.header
    if name in sample.fields or tags in sample.fields:
        return f"{name.rpartition('.')[0] or name}.{scores.rpartition('.')[2]}"
    step = header.index(scores) - header.index(tags) if scores in header and tags in header else 0
    return header[(header.index(name) + step) % len(header)]


def mixed_records(sample: Sample) -> Iterator[str]:
    """Records that list the same labels, and differ in a field within one item, as an annotation tool's controls do."""
    path = sample.keys.tags or ""
    if "=" in path or not (step := first_step(sample.own_header, path)) or "." not in step[1]:
        return
    steps = step[1].split(".")
    cells = sample.table.read([step[0]], rows=_CELLS_TO_WALK)[step[0]].to_list()
    for depth in range(1, len(steps)):
        above = ".".join(steps[:depth])
        below = ".".join(steps[depth:])
        for field, lists in _labels_by_field([flat(follow_path(cell, above)) for cell in cells], below).items():
            share_labels = sum(map(len, lists.values())) > len(set().union(*lists.values()))
            if share_labels and len(lists) <= _MOST_CONTROLS:
                chosen = {f"{quote(value)} alone counts": value for value in lists} | {"all count": "|".join(lists)}
                start = path.removesuffix(below)
                seems = f"joins records whose {quote(field)} is {quoted(lists)}"
                readings = {meaning: {"tags": f"{start}{field}={value}.{below}"} for meaning, value in chosen.items()}
                yield sample.ask(path, seems, readings, ignorable=False)
                return


def _labels_by_field(items: list[list[Any]], path: str) -> dict[str, dict[str, set[str]]]:
    """For each field that differs among one item's records: the labels that each of its values comes with."""
    labels = defaultdict[str, dict[str, set[str]]](lambda: defaultdict(set))
    mixed = set()
    for records in items:
        values = defaultdict(set)
        for record in (each for each in records if isinstance(each, dict) and not has_curator(each)):
            if isinstance(names := follow_path(record, path), list):
                for field, value in ((field, value) for field, value in record.items() if isinstance(value, str)):
                    values[field].add(value)
                    labels[field][value] |= {*map(str, flat(names))}
        mixed |= {field for field, own in values.items() if len(own) > 1}
    return {field: labels[field] for field in sorted(mixed)}
