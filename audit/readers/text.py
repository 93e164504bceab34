"""From bytes as saved, gzipped or not and in any encoding, to UTF-8 with plain line ends."""

import codecs
import gzip
import io
from collections.abc import Callable
from dataclasses import dataclass, replace
from mmap import ACCESS_READ, mmap
from pathlib import Path
from typing import IO, TextIO, cast

from audit.common import limits
from audit.common.encoding import guess_encoding
from audit.common.errors import AuditError
from audit.model.report import Notice
from audit.readers.file import File
from audit.readers.format import ReadOptions, refuse_bomb
from audit.readers.table import Table

_HEAD_BYTES = 32 * limits.MIB  # from which the encoding is told


@dataclass(frozen=True)
class TextFile:
    """A file's copy in UTF-8 with plain line ends, and its name for messages."""

    name: str
    path: Path

    def open(self) -> TextIO:
        return self.path.open(encoding="utf-8", newline="\n")

    def contains(self, part: bytes, start: int = 0) -> bool:
        """Whether these bytes occur from `start` on. The file must not be empty."""
        with self.path.open("rb") as stream, mmap(stream.fileno(), 0, access=ACCESS_READ) as data:
            return data.find(part, start) >= 0


def open_as_text(
    parse: Callable[[TextFile, ReadOptions], list[Table]], file: File, options: ReadOptions
) -> list[Table]:
    """Calls `parse` on a decoded copy of the file, which lasts as long as the call."""
    text = TextFile(file.name, options.staging.new_path(".txt"))
    try:
        doubt = _decode(file, text.path, options)
        notices = [Notice(code="encoding-guessed", message=doubt)] if doubt else []
        return [replace(table, notices=notices) for table in parse(text, options)]
    finally:
        text.path.unlink(missing_ok=True)


def unpacked(file: File) -> IO[bytes]:
    """Opens a file, through gzip if it needs that."""
    with file.path.open("rb") as stream:
        is_gzip = stream.read(2) == b"\x1f\x8b"
    return cast(IO[bytes], gzip.open(file.path)) if is_gzip else file.path.open("rb")


def _decode(file: File, target: Path, options: ReadOptions) -> str | None:
    """Writes the copy, and returns a warning if its letters may be wrong."""
    with unpacked(file) as stream:
        is_marked = stream.read(3) == codecs.BOM_UTF8  # as our own sheets are, in a folder of another encoding
    encoding = "utf-8" if is_marked else options.keys.encoding
    doubt = None
    fix = f"Save it as UTF-8, or name its encoding as [{options.section}] encoding."
    if encoding is None:
        with unpacked(file) as stream:
            head = stream.read(_HEAD_BYTES)
            rest_of_line = stream.readline(limits.LINE_CHARACTERS)
        # Ends on a whole character, also where a line end takes two bytes or four.
        encoding, doubt = guess_encoding(head + rest_of_line + bytes(-len(rest_of_line) % 4), file.name, fix)
    longest_line = limits.JSON_DOCUMENT_BYTES if file.suffix == ".json" else limits.LINE_CHARACTERS
    size = line = 0
    with io.TextIOWrapper(unpacked(file), encoding, "replace") as source, target.open("wb") as copy:
        while block := source.read(limits.MIB):
            copy.write((block if size else block.removeprefix("\N{BYTE ORDER MARK}")).encode())
            size += len(block)
            line = len(block) - block.rindex("\n") if "\n" in block else line + len(block)
            refuse_bomb(file, size, options.staging.sizes)
            if "\0" in block:
                raise AuditError(f"{file.name} has NUL bytes, so it is damaged or not text. Save it again as CSV.")
            if line > longest_line:
                raise AuditError(
                    f"{file.name} has a line of over {longest_line:,} characters, which is the limit. "
                    "Save it with one row a line."
                )
            if "\N{REPLACEMENT CHARACTER}" in block:
                doubt = doubt or f"{file.name} has characters that could not be decoded, and read as \ufffd. {fix}"
    return doubt
