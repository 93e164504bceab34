"""One JSON document, in any of the shapes that pandas and R write. Values become text, as in a CSV."""

import json
import re
from collections.abc import Sequence
from itertools import chain
from typing import Any

import numpy as np
import polars as pl

from audit.common import limits
from audit.common.errors import AuditError
from audit.common.wording import count, quote
from audit.readers.format import ReadOptions, refuse_too_many_columns
from audit.readers.header import count_wanted
from audit.readers.table import Table
from audit.readers.text import TextFile

_STRING = re.compile(r'"(?:[^"\\]++|\\.)*+"?')
_LARGEST_EXACT_FLOAT = 2**53
_ENCODER = json.JSONEncoder(ensure_ascii=False, default=str)
_Columns = dict[str, list[Any]]


def open_document(text: TextFile, options: ReadOptions) -> Table:
    """Opens a list of records, or a table that is saved by column, by index or split."""
    if text.path.stat().st_size > limits.JSON_DOCUMENT_BYTES:
        raise AuditError(
            f"{text.name} is over {limits.JSON_DOCUMENT_BYTES // limits.MIB} MiB, the limit for one JSON document. "
            "Save it as JSON Lines or Parquet."
        )
    columns = _columns(parse_json(text.path.read_text(encoding="utf-8"), text.name), options.wanted, text.name)
    frame = pl.DataFrame(
        [pl.Series(str(at), [*map(json_text, cells)], pl.String) for at, cells in enumerate(columns.values())]
    )
    return options.staging.keep_text(text.name, list(columns), frame)


def refuse_scattered_keys(name: str, rows: int, keys: int, values: int) -> None:
    """Raises for records that share so few keys that a table of them would be vast and nearly empty."""
    refuse_too_many_columns(name, keys)
    if rows * keys > max(limits.JSON_FREE_CELLS, limits.JSON_CELLS_PER_VALUE * values):
        raise AuditError(
            f"{name} has {count(keys, 'key')} in {count(rows, 'record')}, and under one in "
            f"{limits.JSON_CELLS_PER_VALUE} has a value, which is the limit. Put each item's labels under one key."
        )


def nests_too_deeply(document: str) -> bool:
    """Whether JSON text opens more brackets at once than the limit."""
    if document.count("[") + document.count("{") <= limits.JSON_DEPTH:
        return False
    characters = np.frombuffer(_STRING.sub("", document).encode(), np.uint8) | 0x20  # [ and ] become { and }
    brackets = characters[(characters == ord("{")) | (characters == ord("}"))]
    return bool(np.cumsum(np.where(brackets == ord("{"), 1, -1)).max(initial=0) > limits.JSON_DEPTH)


def parse_json(document: str, name: str, first_line: int = 1) -> Any:
    """Parses JSON, with errors that name the file and the line. A repeated key is an error too."""

    def without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        record = dict(pairs)
        if len(record) < len(pairs):
            repeated = next(key for (key, _), kept in zip(pairs, [*record, None], strict=False) if key != kept)
            raise AuditError(f"{name} has an object with the key {quote(repeated)} twice. Keep one.")
        return record

    if nests_too_deeply(document):
        raise AuditError(f"{name} nests more than {limits.JSON_DEPTH} levels deep, which is the limit. Flatten it.")
    try:
        return json.loads(document, object_pairs_hook=without_repeats)
    except json.JSONDecodeError as error:
        raise AuditError(
            f"{name} is not valid JSON at line {first_line + error.lineno - 1:,} ({error.msg}). "
            "It may be half-written. Save it again."
        ) from error


def json_records(rows: Any, name: str) -> list[dict[str, Any]]:
    """The rows, which must be a list of objects."""
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        raise AuditError(f'{name} is not a table. Save it as one object for each row, like [{{"id": "a1", ...}}].')
    return rows


def _columns(document: Any, wanted: Sequence[str], name: str) -> _Columns:
    """A list of records, or any of the other shapes that pandas and R write."""
    if not isinstance(document, dict):
        records = json_records(document, name)
        keys = dict.fromkeys(chain.from_iterable(records))
        refuse_scattered_keys(name, len(records), len(keys), sum(map(len, records)))
        return {key: [record.get(key) for record in records] for key in keys}
    values = list(document.values())
    if _is_split(document):
        rows = [dict(zip(map(str, document["columns"]), row, strict=True)) for row in document["data"]]
        index = document.get("index")
        return ({"": index} if isinstance(index, list) and len(index) == len(rows) else {}) | _columns(
            rows, wanted, name
        )
    if values and all(isinstance(value, dict) for value in values):
        flipped = _columns(values, wanted, name)
        # Failing a known column, go by the shape: a table has more rows than columns.
        if (count_wanted(list(flipped), wanted), len(document)) > (count_wanted(list(document), wanted), len(flipped)):
            return {"": list(document)} | flipped
        return {"": list(flipped)} | {key: [column.get(row) for row in flipped] for key, column in document.items()}
    tables = [value for value in values if isinstance(value, list) and value and isinstance(value[0], dict)]
    if len(tables) == 1 and not count_wanted(list(document), wanted):
        columns = _columns(tables[0], wanted, name)
        schema = document.get("schema")
        has_index = isinstance(schema, dict) and schema.get("primaryKey") == ["index"] and "index" not in wanted
        return {"" if has_index and key == "index" else key: column for key, column in columns.items()}
    if all(isinstance(value, list) for value in values):
        if len(set(map(len, values))) > 1:
            raise AuditError(f"{name} has columns of different lengths. Give each a value for every row.")
        return document
    return _columns([document], wanted, name)


def _is_split(document: dict[str, Any]) -> bool:
    header = document.get("columns")
    rows = document.get("data")
    if not isinstance(header, list) or not isinstance(rows, list) or len(set(map(str, header))) < len(header):
        return False
    return all(isinstance(row, list) and len(row) == len(header) for row in rows)


def json_text(value: Any) -> str | None:
    """A parsed value as the text of a cell."""
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, float):
        if value != value:  # pandas' blank
            return None
        return str(int(value)) if value.is_integer() and abs(value) < _LARGEST_EXACT_FLOAT else repr(value)
    if isinstance(value, list | dict):
        return _ENCODER.encode(value)
    return str(value).lower() if isinstance(value, bool) else str(value)
