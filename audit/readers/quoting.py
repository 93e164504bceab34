"""Mends the quotes of a CSV as people and Spark write them, since Polars reads only the strict form."""

import re
from mmap import ACCESS_READ, mmap

import polars as pl

from audit.common.errors import AuditError
from audit.readers.format import ReadOptions
from audit.readers.text import TextFile

_QUOTED = rb'"(?:[^"]++|"")*+"'
_ESCAPED = rb'"(?:[^"\\]++|\\.)*+"'  # as Spark writes a quote within a cell


def mend_quotes(text: TextFile, start: int, delimiter: str, width: int, options: ReadOptions) -> None:
    """Rewrites the cells from the byte `start` on whose quotes are not strict. Raises where that is ambiguous."""
    if not text.contains(b'"') or _is_plainly_strict(text, delimiter):
        return
    mark = re.escape(delimiter.encode())
    begins = rb"(?<![^%b\n])" % mark
    ends = rb"(?![^%b\n])" % mark
    strict = re.compile(rb'(?:[^"]*+%b"(?:[^"\n]++|"")*+"%b)*+[^"]*+' % (begins, ends))
    cell = re.compile(
        rb"%b(?:(%b)%b|(%b)%b)|[^%b\n]*" % (b" *" * (delimiter != "\t"), _QUOTED, ends, _ESCAPED, ends, mark), re.DOTALL
    )
    copy = text.path.with_suffix(".strict")
    copied = 0
    with text.path.open("rb") as source, mmap(source.fileno(), 0, access=ACCESS_READ) as data, copy.open("wb") as out:
        while (quote_at := _end(strict, data, start)) < len(data):
            first = (
                max(data.rfind(delimiter.encode(), start, quote_at), data.rfind(b"\n", start, quote_at), start - 1) + 1
            )
            found = cell.match(data, first)
            assert found is not None
            if found[1] and options.keys.quotes is None and _swallows_rows(data, found, delimiter, width):
                raise _stray_quote(text, data, first, options, "would join rows that look complete into one cell")
            if not found.lastindex and found[0].lstrip(b" " * (delimiter != "\t")).startswith(b'"'):
                raise _stray_quote(text, data, first, options, "is not closed at the end of its cell")
            if found[1] != found[0]:
                bare = re.sub(rb"\\(.)", rb"\1", found[2][1:-1], flags=re.DOTALL) if found[2] else found[0]
                out.writelines([data[copied:first], found[1] or b'"%b"' % bare.replace(b'"', b'""')])
                copied = found.end()
            start = found.end()
        if copied:
            out.write(data[copied:])
    if copied:
        copy.replace(text.path)


def _is_plainly_strict(text: TextFile, delimiter: str) -> bool:
    """Whether each line is a row with sound quotes. Polars tells that several times faster than `re` can."""
    mark = pl.escape_regex(delimiter)
    cell = rf'("([^"]|"")*"|[^"{mark}]*)'
    lines = pl.scan_lines(text.path, name="line", glob=False)
    return bool(lines.select(pl.col("line").str.contains(f"^{cell}({mark}{cell})*$").all()).collect().item())


def _end(pattern: re.Pattern[bytes], data: mmap, start: int) -> int:
    found = pattern.match(data, start)
    return found.end() if found else start


def _swallows_rows(data: mmap, cell: re.Match[bytes], delimiter: str, width: int) -> bool:
    """Whether each line that a quoted cell runs over is a whole row without it."""
    if b"\n" not in cell[0] or width < 2:
        return False
    end = data.find(b"\n", cell.end())
    lines = data[data.rfind(b"\n", 0, cell.start()) + 1 : len(data) if end < 0 else end].split(b"\n")
    return all(line.count(delimiter.encode()) == width - 1 for line in lines if line)


def _stray_quote(text: TextFile, data: mmap, at: int, options: ReadOptions, fault: str) -> AuditError:
    line = data[:at].count(b"\n") + 1
    return AuditError(
        f"{text.name} has a stray or unclosed quote in line {line:,}, which {fault}. "
        f"Set [{options.section}] quotes = false if quotes are plain characters in it, or true if they enclose cells, "
        'within which " is written as "".'
    )
