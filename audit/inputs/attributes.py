"""The columns that describe items, and those among them in which patterns are sought."""

from collections.abc import Iterator, Mapping
from dataclasses import replace

import numpy as np

from audit.common.names import Names, fold
from audit.config.schema import Config
from audit.inputs.sources import Input
from audit.inputs.values import holds_values, parse_numbers
from audit.model.terms import Role
from audit.readers.header import is_index

DESCRIBING: tuple[Role, ...] = ("items", "truth", "predictions")  # the one to believe first
_SEARCHED = ("title", "slice", "shown", "explained")
_ROWS_TO_JUDGE = 1_000


def attribute_columns(config: Config) -> dict[str, str]:
    """The columns that [items] names, by their name in the engine."""
    items = config.items
    described = {"title": items.title, "link": items.link, "group": items.group}
    described |= {f"slice {at}": column for at, column in enumerate(items.sliced)}
    described |= {f"shown {at}": column for at, column in enumerate(items.show)}
    described |= {f"explained {at}": column for at, column in enumerate(items.explained)}
    return {name: column for name, column in described.items() if column}


def searched_columns(config: Config, inputs: Mapping[Role, Input], labels: Names) -> dict[str, str]:
    """Those in which patterns are sought, each once. A label's own column would only explain itself."""
    extras = (inputs[role].options.extras for role in DESCRIBING if role in inputs)
    columns = {name: column for own in extras for name, column in own.items() if column not in labels}
    distinct: dict[tuple[str, bool], str] = {}
    for name in (name for kind in _SEARCHED for name in columns if name.startswith(kind)):
        is_binned = name.startswith("slice") and bool(config.items.edges_of(columns[name]))
        distinct.setdefault((fold(columns[name]), is_binned), name)
    return {name: columns[name] for name in distinct.values()}


def with_spare_columns(inputs: Mapping[Role, Input]) -> dict[Role, Input]:
    """For `explain = true`: also reads the columns that have no other use, in the inputs with one row for an item."""
    known = Names()
    widened = dict(inputs)
    for role in (role for role in DESCRIBING if role in inputs):
        own = inputs[role]
        if own.layout.has_row_per_label or own.has("curator"):
            continue
        spare = {}
        for column in _spare_columns(own):
            at = known.find(column)
            spare[f"explained {known.add(column) if at is None else at}"] = column
        chunks = []
        for chunk in own.chunks:
            header = Names(chunk.table.header)
            found = {name: at for name, column in spare.items() if (at := header.find(column)) is not None}
            chunks.append(replace(chunk, columns=replace(chunk.columns, named=chunk.columns.named | found)))
        widened[role] = replace(
            own, chunks=chunks, options=replace(own.options, extras={**own.options.extras, **spare})
        )
    return widened


def _spare_columns(own: Input) -> Iterator[str]:
    chunk = own.chunks[0]
    table = chunk.table
    source = own.options.source
    taken = {*chunk.columns.key, *chunk.columns.named.values(), *chunk.columns.where}
    may_be_labels = set(chunk.columns.of_labels)
    other_uses = Names([*source.ignore, *own.options.other_uses])
    for at, column in enumerate(table.header):
        if (
            at in taken
            or is_index(column)
            or column in other_uses
            or table.dtypes[at].is_nested()
            or at in table.faults
        ):
            continue
        if at in may_be_labels:
            cells = table.read([at], rows=_ROWS_TO_JUDGE)[at]
            numbers = parse_numbers(cells, table.decimal)
            is_scores = np.isfinite(numbers).any() and not (np.abs(numbers) > 1).any()
            if is_scores or holds_values(cells, table.decimal, source):
                continue
        yield column
