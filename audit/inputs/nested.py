"""Dotted paths: into records, through lists of records, and into JSON that is written in a text cell."""

import re
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Sequence
from contextlib import suppress
from functools import lru_cache, partial, reduce
from itertools import compress
from typing import Any

import numpy as np
import polars as pl

from audit.common.names import Names
from audit.config.values import COLUMN_JOINER
from audit.inputs.ids import id_text
from audit.inputs.list_text import one_answer, parse_nested, unwrap
from audit.inputs.values import parse_numbers
from audit.readers.json_document import json_text
from audit.readers.table import Table

_WHO = re.compile(r"(?i)_?(annotator|completed_by|curator|labell?er|rater|reviewer|user|worker)[ _]?(id|name)?")
_STATES = ("was_cancelled", "status")
_CHOICE = re.compile(r"([^.=]+)=([^.]+)\.(.+)")  # of the records to follow, as in from_name=about.value
_CELLS_TO_SAMPLE = 200
_MOST_PATHS = 200


class _Crossed(list[Any]):
    """What a path led to in each record of a list."""


def with_paths(tables: Sequence[Table], names: Iterable[str]) -> list[Table]:
    """Adds a column for each name that no table has, but that joins columns, inverts one, or is a path to a value."""
    names = list(names)
    tables = list(tables)
    parts = (part for name in names for part in name.removeprefix("1/").split(COLUMN_JOINER))
    for name in dict.fromkeys(part for part in parts if "." in part):
        if any(name in Names(table.header) for table in tables):
            continue
        starts = [first_step(table.header, name) for table in tables]
        hits = (hit for table, start in zip(tables, starts, strict=True) if start for hit in _hits(table, *start))
        if (first := next(hits, None)) is not None or any(map(_native_type, tables, starts)):
            for at, (table, start) in enumerate(zip(tables, starts, strict=True)):
                if start:
                    dtype = _native_type(table, start) or pl.String()
                    tables[at] = table.with_column(name, dtype, partial(_read_path, *start, _has_annotations(first)))
    return [reduce(_with_derived_column, names, table) for table in tables]


def columns_behind(header: Sequence[str], name: str) -> list[int]:
    """The positions of the columns that a list of names joins. It is empty for any other name."""
    if COLUMN_JOINER not in name:
        return []
    known = Names(header)
    found = [known.matches(part) for part in name.split(COLUMN_JOINER)]
    return list(dict.fromkeys(at for own in found for at in own)) if all(found) else []


def _with_derived_column(table: Table, name: str) -> Table:
    if name in table.header:
        return table
    if name.startswith("1/") and (at := Names(table.header).find(name[2:])) is not None:
        return table.with_column(name, pl.Float64(), partial(_read_inverse, at))
    positions = columns_behind(table.header, name)
    return table.with_column(name, pl.List(pl.String), partial(_read_joined, positions)) if positions else table


def _read_inverse(at: int, table: Table, first: int, rows: int) -> pl.Series:
    return 1 / pl.Series(parse_numbers(table.read([at], first, rows)[at], table.decimal))


def _part_as_text(cells: pl.Series, table: Table) -> pl.Series:
    is_nested = cells.dtype.is_nested()
    return pl.Series(map(json_text, cells.to_list()), dtype=pl.String) if is_nested else id_text(cells, table.is_text)


def _read_joined(positions: list[int], table: Table, first: int, rows: int) -> pl.Series:
    cells = table.read(positions, first, rows)
    return pl.select(
        pl.concat_list(pl.lit(_part_as_text(cells[at], table)) for at in positions).list.drop_nulls()
    ).to_series()


def paths_in(table: Table, *, everywhere: bool = False, plain: Container[int] = ()) -> list[str]:
    """The paths to the values within records: the first few of the first rows, or all that are `everywhere`.

    The columns that are known to be `plain` are not read.
    """
    found: dict[str, None] = {}
    nested = [at for at, dtype in enumerate(table.dtypes) if dtype.is_nested()]
    texts = [at for at, dtype in enumerate(table.dtypes) if at not in plain and dtype == pl.String]
    samples = table.read([*nested, *texts], rows=_CELLS_TO_SAMPLE)
    if texts:
        has_brace = pl.concat(samples[at] for at in texts).str.contains(r"(?s)^.{0,19}\{").fill_null(False)
        nested += compress(texts, np.ravel(has_brace.to_numpy().reshape(len(texts), -1).any(axis=1)))
    for at in sorted(nested):
        is_whole = everywhere and table.dtypes[at] == pl.String  # a typed record has all its keys in every row
        for cell in (table.read([at]) if is_whole else samples)[at].to_list():
            found |= dict.fromkeys(_leaves(cell, (table.header[at],)))
    return list(found)[: None if everywhere else _MOST_PATHS]


def _leaves(value: Any, keys: tuple[str, ...]) -> Iterator[str]:
    value = as_nested(value)
    if isinstance(value, dict):
        for key, inner in value.items():
            yield from _leaves(inner, (*keys, key))
    elif isinstance(value, list) and value and isinstance(value[0], dict):
        for each in value[:20]:
            yield from _leaves(each, keys)
    elif len(keys) > 1 and value != []:
        yield ".".join(keys)


def first_step(keys: Sequence[str], path: str) -> tuple[int, str] | None:
    """The position of the key with which a path begins, and the rest of the path. A key may itself hold dots."""
    known = Names(keys)
    parts = path.split(".")
    for length in range(len(parts), 0, -1):
        if (at := known.find(".".join(parts[:length]))) is not None:
            return at, ".".join(parts[length:])
    return None


_cached_step = lru_cache(maxsize=4096)(first_step)


def _native_type(table: Table, start: tuple[int, str] | None) -> pl.DataType | None:
    found = _follow_natively(pl.Series(dtype=table.dtypes[start[0]]), start[1]) if start else None
    return None if found is None else found.dtype


def _follow_natively(column: pl.Series, path: str) -> pl.Series | None:
    """None where the path leaves Polars' records, or may meet several annotations."""
    while path:
        column = column.arr.to_list() if isinstance(column.dtype, pl.Array) else column
        record = column.dtype.inner if isinstance(column.dtype, pl.List) else column.dtype
        keys = [each.name for each in record.fields] if isinstance(record, pl.Struct) else []
        if not (step := first_step(keys, path)):
            return None
        at, path = step
        if isinstance(column.dtype, pl.List):
            column = column.list.eval(pl.element().struct[at])
            if isinstance(column.dtype.inner, pl.List | pl.Array) or has_curator(keys) or {*keys} & {*_STATES}:  # type: ignore[attr-defined]
                return None
        else:
            column = column.struct.unnest().to_series(at)
    return column


def _hits(table: Table, at: int, path: str) -> Iterator[Any]:
    """What the path leads to in each row where it leads anywhere."""
    if _native_type(table, (at, path)) or table.dtypes[at].is_numeric():
        return
    for first in range(0, table.rows, 10_000):
        for cell in table.read([at], first, 10_000)[at].drop_nulls().to_list():
            if (found := follow_path(cell, path)) is not None and (not isinstance(found, _Crossed) or flat(found)):
                yield found


def _read_path(at: int, path: str, has_annotations: bool, table: Table, first: int, rows: int) -> pl.Series:
    column = table.read([at], first, rows)[at]
    if (native := _follow_natively(column, path)) is not None:
        return native
    return pl.Series([_as_cell(follow_path(cell, path), has_annotations) for cell in column.to_list()], dtype=pl.String)


def follow_path(value: Any, path: str) -> Any:
    """What a path leads to within one cell; None where it leads nowhere."""
    if not path:
        return value
    value = as_nested(value)
    if isinstance(value, dict):
        step = _cached_step(keys := tuple(value), path)
        return follow_path(value[keys[step[0]]], step[1]) if step else None
    if not isinstance(value, list):
        return None
    records = [each for each in value if not is_withdrawn(each)]
    if choice := _CHOICE.fullmatch(path):
        key, wanted, path = choice.groups()
        records = [each for each in records if str(follow_path(each, key)) in wanted.split("|")]
    found = _Crossed(follow_path(each, path) for each in records)
    if records and isinstance(records[0], dict) and not _has_annotations(found):
        for who in (key for key in records[0] if has_curator([key])):  # one label in each record, beside who gave it
            by_curator = defaultdict(list)
            for record, label in zip(records, found, strict=True):
                by_curator[str(record.get(who)) if isinstance(record, dict) else ""].append(label)
            return _Crossed(by_curator.values())
    return found


def as_nested(value: Any) -> Any:
    """The list or record that a text spells. Any other value stays as it is."""
    if isinstance(value, str):
        text = unwrap(value) if "```" in value and value.lstrip()[:1] not in "[{" else value.strip()
        with suppress(ValueError):
            return parse_nested(text) if text[:1] in ("[", "{") else value
    return value


def has_curator(names: Iterable[str]) -> bool:
    """Whether some field or column is named like who answered."""
    return any(map(_WHO.fullmatch, names))


def is_withdrawn(record: Any) -> bool:
    """An annotation that was skipped or thrown away is no answer, even if it has labels."""
    return isinstance(record, dict) and (
        record.get("was_cancelled") is True or record.get("status") in ("discarded", "draft")
    )


def _has_annotations(found: Any) -> bool:
    return isinstance(found, _Crossed) and any(isinstance(each, list) for each in found)


def flat(found: Any) -> list[Any]:
    """The values that a path led to. A list of lists of names holds the steps of a taxonomy's paths."""
    if type(found) is list and all(isinstance(each, list) and {*map(type, each)} == {str} for each in found):
        return ["/".join(steps) for steps in found]
    if isinstance(found, list):
        return [leaf for each in found for leaf in flat(each)]
    return [] if found is None else [found]


def _as_cell(found: Any, has_annotations: bool) -> str | None:
    if isinstance(found, _Crossed) and (has_annotations or _has_annotations(found)):
        annotations = [flat(each) for each in found if each is not None]
        found = one_answer(annotations) if annotations else None
    return json_text(found)
