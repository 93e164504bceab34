"""CSV and its relatives. Every cell stays text until the column's use is known."""

import csv
import re
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from itertools import islice

import polars as pl

from audit.common import limits
from audit.common.errors import AuditError
from audit.common.wording import count, quote
from audit.readers.format import Format, ReadOptions, refuse_too_many_columns, too_long
from audit.readers.header import ROWS_TO_SEARCH, count_wanted, find_header, rows_of_given_header
from audit.readers.quoting import mend_quotes
from audit.readers.table import DecimalMark, Table
from audit.readers.text import TextFile, open_as_text

_DELIMITERS = (",", ";", "\t", "|")
_CELLS_TO_SEARCH = 20_000
_UNIT_SEPARATOR = "\x1f"  # a delimiter that no table uses


@dataclass(frozen=True)
class _Dialect:
    delimiter: str
    header: list[str]
    start: int  # the byte at which the data begin
    fit: tuple[int, bool, float, int]
    decimal: DecimalMark


def _open_delimited(text: TextFile, options: ReadOptions) -> list[Table]:
    dialect = _sniff(text, options)
    width = len(dialect.header)
    delimiter = dialect.delimiter
    with text.path.open("rb") as stream:
        lines_above = stream.read(dialect.start).count(b"\n")
    if delimiter == " " or not delimiter.isascii():
        delimiter = _with_plain_delimiter(text, dialect)
    if options.keys.quotes is not False and text.path.stat().st_size:
        mend_quotes(text, dialect.start, delimiter, width, options)
    if text.path.stat().st_size > dialect.start and width > 1:  # in one column, an empty line is an empty cell
        _refuse_if_cut_short(text, delimiter, width)
        _drop_empty_lines(text, dialect.start, options.keys.quotes is not False)

    def read(columns: int) -> list[Table]:
        frames = pl.scan_csv(
            text.path,
            has_header=False,
            separator=delimiter,
            skip_lines=lines_above,
            schema={str(at): pl.String for at in range(columns)},
            missing_columns="insert",
            quote_char=None if options.keys.quotes is False else '"',
            glob=False,
            raise_if_empty=False,
        ).collect_batches(chunk_size=max(1, options.staging.sizes.table_bytes // (16 * columns)))
        return [options.staging.keep_text(text.name, dialect.header, _trimmed(each, width, text)) for each in frames]

    try:
        tables = read(width)
    except (pl.exceptions.ComputeError, pl.exceptions.SchemaError):  # some rows are longer than the header
        marks = pl.scan_lines(text.path, name="line", glob=False).select(
            pl.col("line").str.count_matches(delimiter, literal=True).max()
        )
        tables = read(width + min(marks.collect().item(), max(width, 1_000)))
    empty = pl.DataFrame(schema={str(at): pl.String for at in range(width)})
    return [
        replace(each, decimal=dialect.decimal)
        for each in tables or [options.staging.keep_text(text.name, dialect.header, empty)]
    ]


def _sniff(text: TextFile, options: ReadOptions) -> _Dialect:
    csv.field_size_limit(max(csv.field_size_limit(), limits.CELL_CHARACTERS))
    with text.open() as stream:
        lines = stream.readlines(limits.MIB)
        lines += islice(stream, 3)
    declared = re.fullmatch(r'"?sep=(.)"?[,;\t|]*\n?', lines[0], re.IGNORECASE) if lines else None
    if declared and declared[1] not in '"\n':
        candidates = [declared[1]]
    else:
        # A space splits titles too, so it must earn its place by revealing the id column.
        declared = None
        candidates = [*_DELIMITERS, *([" "] if options.wanted else [])]
    tried = (_try_delimiter(lines, bool(declared), delimiter, options) for delimiter in candidates)
    dialects = [each for each in tried if each and (each.delimiter != " " or declared or each.fit[0])]
    best = max(dialects, key=lambda dialect: dialect.fit, default=None)
    if best is None:
        if text.path.stat().st_size > limits.CELL_CHARACTERS:
            raise too_long(text.name)
        raise AuditError(f"{text.name} has no header. Its first row should name the columns.")
    refuse_too_many_columns(text.name, len(best.header))
    return best if len(best.header) > 1 else replace(best, delimiter=_UNIT_SEPARATOR)


def _try_delimiter(lines: list[str], skip: int, delimiter: str, options: ReadOptions) -> _Dialect | None:
    quote_mark = None if options.keys.quotes is False else '"'
    reader = csv.reader(lines[skip:], delimiter=delimiter, skipinitialspace=delimiter != "\t", quotechar=quote_mark)
    rows = []
    ends = [skip]
    cells = 0
    with suppress(csv.Error):  # the rows so far will do; reading the whole file reports the fault
        for row in islice(reader, ROWS_TO_SEARCH):
            rows.append(row)
            ends.append(skip + reader.line_num)
            cells += len(row)
            if cells > _CELLS_TO_SEARCH and len(rows) > 3:
                break
    header = options.keys.header
    wanted = options.wanted
    at = rows_of_given_header(rows, header) - 1 if header else find_header(rows, wanted)
    if at is None:
        return None
    data = [row for row in rows[at + 1 :] if row]
    if header is None:
        header = rows[at]
        has_extra_cell = data and all(len(row) == len(header) + 1 and row[-1].strip() for row in data)
        # A stray delimiter adds a cell too, so the header or the first cells must look like R's write.table.
        could_be_names = len(header) > 1 and (not count_wanted(header, wanted) or all(row[0].isdigit() for row in data))
        if has_extra_cell and (lines[ends[at + 1] - 1].startswith('"') or could_be_names):
            header = ["", *header]
    regular = sum(len(row) == len(header) for row in data) / max(len(data), 1)
    fit = count_wanted(header, wanted or ["id"]), len(header) > 1, regular, len(header)
    if options.keys.header:
        # Nothing but the rows' width tells the delimiters apart, and a tab is the least likely in text.
        fit = delimiter != " " or regular == 1, True, regular, delimiter == "\t"
    has_commas = delimiter == ";" or any(re.fullmatch(r"0,[0-9]+", cell) for row in data for cell in row if "," in cell)
    start = len("".join(lines[: ends[at + 1]]).encode())
    return _Dialect(delimiter, header, start, fit, "likely comma" if has_commas else "unknown")


def _with_plain_delimiter(text: TextFile, dialect: _Dialect) -> str:
    """Polars splits at one byte, and takes each of a run of spaces for a delimiter."""
    content = text.path.read_bytes()
    marks = re.compile(rb'("[^"]*")|^ +|(%b *)' % re.escape(dialect.delimiter.encode()), re.MULTILINE)
    rows = marks.sub(lambda found: found[1] or _UNIT_SEPARATOR.encode() * bool(found[2]), content[dialect.start :])
    text.path.write_bytes(content[: dialect.start] + rows)
    return _UNIT_SEPARATOR


def _trimmed(frame: pl.DataFrame, width: int, text: TextFile) -> pl.DataFrame:
    """Drops the cells beyond the header, which must be empty."""
    for column in reversed(frame.get_columns()[width:]):
        if (long := frame.filter(column.str.strip_chars() != "")).height:
            raise AuditError(
                f"{text.name} has a row of {count(int(column.name) + 1, 'cell')} under a header of {width:,}: the one "
                f"that starts with {quote(long.item(0, 0) or '')}. Put quotes around cells that hold the delimiter."
            )
    return frame[:, :width] if frame.width > width else frame


def _refuse_if_cut_short(text: TextFile, delimiter: str, width: int) -> None:
    with text.path.open("rb") as stream:
        stream.seek(max(0, text.path.stat().st_size - limits.MIB))
        _, line_end, line = stream.read().decode(errors="ignore").rpartition("\n")
    is_whole = line.count('"') % 2 or re.sub('"[^"]*"', "", line).count(delimiter) >= width - 1
    if line_end and line.strip(delimiter) and not is_whole:
        raise AuditError(f"{text.name} ends in the middle of a row, so it seems cut short. Save it again.")


def _drop_empty_lines(text: TextFile, start: int, has_quotes: bool) -> None:
    """Polars would take each for a row of blanks."""
    if not text.contains(b"\n\n", max(0, start - 1)):
        return
    copy = text.path.with_suffix(".full")
    is_in_cell = False
    with text.path.open("rb") as source, copy.open("wb") as out:
        out.write(source.read(start))
        for line in source:
            out.write(line if is_in_cell or line != b"\n" else b"")
            is_in_cell ^= has_quotes and line.count(b'"') % 2 == 1
    copy.replace(text.path)


DELIMITED = Format(partial(open_as_text, _open_delimited), (".csv", ".tsv", ".tab", ".txt"))
