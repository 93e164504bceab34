"""Standard output and standard error, for lines that may hold users' text."""

import os
import shutil
import sys
import textwrap
from collections.abc import Sequence
from typing import TextIO

from audit.common.errors import AuditError
from audit.common.wording import listing, printable


def say(*lines: str) -> None:
    """Prints lines on standard output."""
    _write(sys.stdout, lines)


def note(*lines: str) -> None:
    """Prints lines on standard error."""
    _write(sys.stderr, lines)


def choose_one(question: str, choices: Sequence[str]) -> int:
    """Asks on the terminal until one of the choices is taken, and returns its place. There is no default."""
    numbers = [str(number) for number in range(1, len(choices) + 1)]
    note("", question, *map("  {}. {}".format, numbers, choices))
    while True:
        put(sys.stderr, f"Type {listing(numbers, len(numbers), 'or')}, or Ctrl-C to stop: ")
        if not (line := sys.stdin.readline()):
            raise AuditError("The question was not answered, so nothing was written.")
        if line.strip() in numbers:
            return numbers.index(line.strip())


def ask_for_text(question: str) -> str:
    """Asks on the terminal, and returns the line that is typed."""
    note("", question)
    return sys.stdin.readline().strip()


def _write(stream: TextIO, lines: Sequence[str]) -> None:
    """Wrapped between words for a person; left whole for a log, where it will be searched."""
    width = shutil.get_terminal_size().columns
    for line in map(printable, lines):
        if stream.isatty():
            indent = " " * (len(line) - len(line.lstrip()) + 2)
            line = textwrap.fill(line, width, subsequent_indent=indent, break_long_words=False, break_on_hyphens=False)
        put(stream, line + "\n")


def put(stream: TextIO, text: str) -> None:
    """Writes text as it is, even if the reader has left."""
    try:
        print(text, end="", file=stream, flush=True)
    except BrokenPipeError:  # the reader has left, as `head` does; the work and its exit code still count
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
