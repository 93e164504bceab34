"""What the rules pass over in the inputs, although it looks as if it matters."""

import difflib
from collections.abc import Sequence

from audit.common.errors import Problems
from audit.common.names import fold
from audit.common.wording import count, quote, quoted
from audit.inputs.cell_stats import CellKind
from audit.inputs.labels import NONE, LabelSet, ParsedInput
from audit.model.report import Notice, Notices


def note_ignored_columns(side: ParsedInput, positions: dict[str, int], notices: Notices) -> None:
    """Warns of columns that the rules pass over, although they look as if they matter."""
    name = side.input.name
    options = side.input.options
    telling = CellKind.YES if side.input.role == "truth" else CellKind.NUMBER
    others = {slot: side.total(slot, CellKind.TEXT, CellKind.NUMBER) for slot in options.slots if slot not in positions}
    if doubtful := quoted(slot for slot, cells in others.items() if 20 * side.total(slot, telling) >= max(1, cells)):
        message = f"Not taken for labels in {name}, because they mostly hold other values: {doubtful}."
        notices.add("columns-ignored", f"{message} If one is a label, list it in `labels`.")


def note_ignored_cells(side: ParsedInput, problems: Problems, notices: Notices) -> None:
    """Warns of names that do not fit the pattern, and of a model's failures."""
    name = side.input.name
    options = side.input.options
    stats = side.cell_stats
    if stats.failures:
        cells = f"{count(stats.failures.count, 'cell')} that cannot be read ({stats.failures.examples})"
        notices.add("unscored", f"{name} has {cells}. Their labels count as missed.")
    if stats.unfit_names:
        unfit = f"[{options.section}] columns = {quote(options.source.columns)}, such as {quoted(stats.unfit_names)}"
        if not side.names:
            problems.append(f"No name in {name} fits {unfit}. Correct the pattern.")
        notices.add("names-ignored", f"Not taken for labels in {name}: names that do not fit {unfit}.")


def note_labels_left_out(labels: LabelSet, notices: Notices) -> None:
    """Says which of the inputs' labels are not audited."""
    if others := labels.with_finer.left_out:
        left_out = f"{count(len(others), 'label')} of the inputs: {quoted(others, 100)}"
        notices.add("labels-left-out", f"`labels` leaves out {left_out}.")
    if labels.finer:
        message = f"Counted only towards their parents, and neither checked nor published: {quoted(labels.finer, 100)}."
        notices.add("labels-left-out", message)


def unread_answers(truth: ParsedInput | None, notices: Sequence[Notice]) -> list[Notice]:
    """The warnings that some of the truth was passed over, from those about its files and from its rows."""
    found = Notices(notice for notice in notices if notice.code == "files-ignored")
    if truth and (rows := truth.cell_stats.unreviewed_answers):
        found.add(
            "unreviewed-answers",
            f"{truth.input.name} has labels in {count(rows.count, 'row')} not marked as reviewed ({rows.examples}). "
            "Mark each with yes, or with no to leave it out.",
        )
    return found


def check_unused_names(labels: LabelSet, used: set[int], problems: Problems, notices: Notices) -> None:
    """A list may never name a label, so an unused name is an error only where it looks like a misspelling."""
    unused = [name for at, name in enumerate(labels.names) if at not in used and at not in labels.tree.children]
    places = [("`labels`", name, labels.left_out) for name in unused[:100]]
    if labels.none_label and NONE not in used:
        places.append(("[decision] none_label", labels.none_label, labels.names + labels.left_out))
        notices.add(
            "none-label-unused", f"Neither input uses the none_label {quote(labels.none_label)}. Correct or remove it."
        )
    for place, name, others in places:
        spellings = {fold(other): other for other in others}
        for near in difflib.get_close_matches(fold(name), spellings, n=1, cutoff=0.8):
            problems.append(f"{place} names {quote(name)}, which no input has. Did you mean {quote(spellings[near])}?")
