"""JSON Lines, read by Polars, and the choice between them and one JSON document."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from typing import Any, cast

import polars as pl

from audit.readers.file import File
from audit.readers.format import Format, ReadOptions
from audit.readers.json_document import json_records, json_text, open_document, parse_json, refuse_scattered_keys
from audit.readers.table import Table
from audit.readers.text import TextFile, open_as_text

_LINES_TO_SAMPLE = 100
_RARE_ESCAPE = r'\\[\\bft]|\\u00[01]|\\[^u][^"]*"\s*:'  # or any in a key
_Schema = dict[str, pl.DataType]


def _open_json(text: TextFile, options: ReadOptions) -> list[Table]:
    tables = list(_open_lines(text, options)) if _is_json_lines(text) else [open_document(text, options)]
    return [replace(table, omits_nulls=True) for table in tables]


def _is_json_lines(text: TextFile) -> bool:
    with text.open() as stream:
        lines = filter(None, map(str.strip, stream))
        first = next(lines, "")
        if File("", text.name).suffix in (".jsonl", ".ndjson"):
            return not first.startswith("[")
        return first.startswith("{") and first.endswith("}") and next(lines, "").startswith("{")


def _open_lines(text: TextFile, options: ReadOptions) -> Iterator[Table]:
    schema: _Schema = {}
    pattern = getattr(options.keys, "columns", "")
    record = pattern.partition(".")[0] if "." in pattern else None  # the key under which the labels are
    first_line = 1
    with text.path.open("rb") as stream:
        while block := stream.read(options.staging.sizes.table_bytes) + stream.readline():
            lines = pl.read_lines(block, name="line").with_row_index("number", first_line)
            first_line += lines.height
            lines = lines.filter(pl.col("line").str.contains(r"\S"))
            if lines.height:
                _add_keys(text.name, lines.head(_LINES_TO_SAMPLE), lines.height, schema, record)
                frame = _read_block(text.name, block, lines, schema)
                yield options.staging.keep_text(text.name, list(schema), frame)


def _read_block(name: str, block: bytes, lines: pl.DataFrame, schema: _Schema) -> pl.DataFrame:
    """Polars would take longer to find every key than to read the values, so it is given those of a sample.

    Lines that seem to have other keys are then looked at, and what they add joins `schema`.
    """
    with suppress(pl.exceptions.ComputeError):
        frame = pl.read_ndjson(block, schema=schema)
        if frame.height == lines.height and not (b"\\" in block and _may_be_garbled(lines["line"], frame)):
            odd = lines.filter(_unread_values(lines["line"], frame) != 0)
            has_new_keys = _add_keys(name, odd, lines.height, schema)
            if odd.height and _as_text(schema):
                return _read_block(name, block, lines, schema)
            if has_new_keys:
                frame = pl.read_ndjson(block, schema=schema)
            return frame.rename({key: str(at) for at, key in enumerate(schema)})
    if _as_text(schema):
        return _read_block(name, block, lines, schema)
    # Polars refuses Python's bare NaN, and text among numbers, and does not say in which line JSON is broken.
    _add_keys(name, lines, lines.height, schema)
    records = [json.loads(line) for line in lines["line"]]
    columns = ([json_text(each.get(key)) for each in records] for key in schema)
    return pl.DataFrame([pl.Series(str(at), cells, pl.String) for at, cells in enumerate(columns)])


def _add_keys(name: str, lines: pl.DataFrame, rows: int, schema: _Schema, typed: str | None = None) -> bool:
    known = len(schema)
    values = 0
    for record in json_records([parse_json(line, name, number) for number, line in lines.iter_rows()], name):
        values += len(record)
        for key, value in record.items():
            if key not in schema:
                schema[key] = (
                    _record_type(value) if key == typed and isinstance(value, dict) else None
                ) or _plain_type(value)
    refuse_scattered_keys(name, rows, len(schema), values * rows // lines.height if values else rows * len(schema))
    return len(schema) > known


def _plain_type(value: Any) -> pl.DataType:
    return pl.Float64() if isinstance(value, float) and value % 1 > 0 else pl.String()


def _record_type(value: Any) -> pl.DataType | None:
    """That of numbers within records, which Polars follows far quicker than Python does their text."""
    if isinstance(value, dict) and value:
        fields = {key: _record_type(inner) for key, inner in value.items()}
        return pl.Struct(cast(_Schema, fields)) if all(fields.values()) else None
    return pl.Float64() if isinstance(value, int | float) and not isinstance(value, bool) else None


def _as_text(schema: _Schema) -> bool:
    """Gives up the types of any records, which some line does not fit. Returns whether there were any."""
    records = [key for key, dtype in schema.items() if dtype.is_nested()]
    schema |= dict.fromkeys(records, pl.String())
    return bool(records)


def _may_be_garbled(lines: pl.Series, frame: pl.DataFrame) -> bool:
    """Polars gives a list or a record back as JSON text, in which it escapes only the commonest characters."""
    rare = frame.filter(lines.str.contains(_RARE_ESCAPE)).select(pl.col(pl.String))
    return any(column.str.contains(r"^[\[{]").any() for column in rare)


def _unread_values(lines: pl.Series, frame: pl.DataFrame) -> pl.Series:
    """For each line, how many more keys with a value it seems to have than were read, as with a repeated key."""
    return _keys_with_values(lines) - sum(map(_values_in, frame))


def _values_in(column: pl.Series) -> pl.Series:
    own = column.is_not_null().cast(pl.Int32)
    if column.dtype == pl.Struct:
        return own + sum(map(_values_in, column.struct.unnest()))
    return own + _keys_with_values(column) if column.dtype == pl.String else own


def _keys_with_values(texts: pl.Series) -> pl.Series:
    text = pl.first().str
    keys = text.count_matches('":', literal=True).cast(pl.Int32) - text.count_matches('": ?null').cast(pl.Int32)
    return texts.to_frame().lazy().select(keys.fill_null(0)).collect().to_series()


JSON = Format(partial(open_as_text, _open_json), (".json", ".jsonl", ".ndjson"), trusts_suffix=True)
