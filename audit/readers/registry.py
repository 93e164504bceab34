"""Every format that is read, and the choice among them."""

import re
from dataclasses import replace

from audit.common.errors import AuditError
from audit.readers.arrow import ARROW_FILE, ARROW_STREAM
from audit.readers.delimited import DELIMITED
from audit.readers.delta import DELTA, is_commit
from audit.readers.excel import EXCEL
from audit.readers.file import File, explaining_errors
from audit.readers.format import Format, ReadOptions
from audit.readers.json_files import JSON
from audit.readers.npy import NPY, NPZ
from audit.readers.parquet import PARQUET
from audit.readers.table import Table
from audit.readers.text import unpacked

_FORMATS = (PARQUET, ARROW_FILE, ARROW_STREAM, NPY, NPZ, EXCEL, JSON, DELIMITED)  # the first that fits is used
_UNSUPPORTED_SIGNATURES = (b"\xd0\xcf\x11\xe0", b"\x80")  # .xls or an encrypted workbook, and a pickle
_JSON_START = re.compile(rb'\s*(\[\s*)?\{\s*"')

TABLE_SUFFIXES = tuple(suffix for each in _FORMATS for suffix in each.suffixes)


def open_file(file: File, options: ReadOptions) -> list[Table]:
    """Opens a file of any format. A large text file gives several tables with one header."""
    with explaining_errors(file):
        tables = _format_of(file).open(file, options)
    return [replace(table, decimal=options.keys.decimal or table.decimal) for table in tables]


def _format_of(file: File) -> Format:
    if is_commit(file):
        return DELTA
    with file.path.open("rb") as stream:
        start = stream.read(8)
    if not start:
        raise AuditError(f"{file.name} is empty. Try again when it has been written, or delete it if it stays so.")
    fitting = (f for f in _FORMATS if start.startswith(f.signatures) or (f.trusts_suffix and file.suffix in f.suffixes))
    found = next(fitting, DELIMITED)
    if not found.signatures and start.startswith(_UNSUPPORTED_SIGNATURES) and file.suffix not in DELIMITED.suffixes:
        raise AuditError(f"{file.name} is in a format that is not read. Save it as Parquet, CSV or plain .xlsx.")
    if found is DELIMITED and file.suffix not in DELIMITED.suffixes:
        with unpacked(file) as stream:
            return JSON if _JSON_START.match(stream.read(100)) else DELIMITED
    return found
