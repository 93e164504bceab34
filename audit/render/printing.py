"""Tables and paragraphs for a terminal. Users' words go in as `Text`, never as markup."""

from collections.abc import Iterable, Sequence

from rich.cells import cell_len
from rich.console import Console
from rich.text import Text

from audit.common.wording import printable
from audit.model.report import Notice
from audit.render.scoreboard import TextRow

STYLES = {"pass": "green", "fail": "red", "inconclusive": "yellow", "error": "red", None: ""}
_HANG = "    "


def print_table(console: Console, header: Sequence[str], rows: Sequence[TextRow], words: int = 1) -> None:
    """Figures sit between the first `words` columns and the last. Rich's own table would cut them to fit."""
    table = [[Text(title, "bold") for title in header]]
    table += [[Text(cell.text, STYLES[cell.status]) for cell in row] for row in rows]
    for position, column in enumerate(zip(*table, strict=True)):
        width = max(cell_len(cell.plain) for cell in column)
        for cell in column:
            cell.align("right" if words <= position < len(header) - 1 else "left", width)
    for cells in table:
        line = Text("  ").join(cells)
        line.rstrip()
        console.print(line, soft_wrap=True)


def print_warnings(console: Console, warnings: Sequence[Notice]) -> None:
    """Prints a paragraph of them."""
    print_paragraph(console, (Text.assemble(("Warning: ", "yellow"), printable(each.message)) for each in warnings))


def print_paragraph(console: Console, lines: Iterable[Text]) -> None:
    """Prints an empty line, and then these, if there are any."""
    for position, line in enumerate(lines):
        if position == 0:
            console.line()
        print_prose(console, line)


def print_prose(console: Console, line: Text) -> None:
    """Wrapped between words for a person; left whole for a log, where it will be searched."""
    parts = line.wrap(console, max(console.width - len(_HANG), 20)) if console.is_terminal else [line]
    console.print(Text(f"\n{_HANG}").join(parts), soft_wrap=True)
