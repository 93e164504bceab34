"""The commands that mend a truth or rescue a label, ready to be run from the folder in which the audit was."""

import shlex
from itertools import count as numbers
from pathlib import Path

from audit.answers.files import queue_file
from audit.common.wording import count, round_up
from audit.config.schema import Config
from audit.dataset.join_stats import JoinTopic
from audit.dataset.load import Dataset
from audit.files.locations import AnyPath, as_path
from audit.measure.tally import Tally
from audit.model.terms import CURATOR_COLUMN, SHEET_SUFFIXES
from audit.readers.locate import FOLDER_DESIGN, design_beside
from audit.stats.forecast import chosen_reviews_to_prove
from audit.stats.rates import N

_FEWEST_REVIEWS = 500
_MOST_REVIEWS = 5_000


def review_anew(dataset: Dataset, tally: Tally) -> str:
    """How to replace the truth with a fair sample of today's corpus, which can prove a good model."""
    scored = tally.coverage.scored.total
    needed = max(chosen_reviews_to_prove(dataset.spec.minimums, tally.tags[0].tolist(), scored))
    size = min(max(round_up(needed), _FEWEST_REVIEWS), _MOST_REVIEWS, scored)
    return f"Run {_new_sample_command(dataset, size)}, review that sheet, and name it as [truth] path."


def review_more(dataset: Dataset, tally: Tally, more: int) -> str:
    """How to get so many more reviews."""
    reviewed = tally.coverage.reviewed.total
    scored = tally.coverage.scored.total
    if dataset.plan:
        return _next_round(dataset)
    if more > scored - reviewed and tally.counts.reviews[N].min() < reviewed:
        return "Answer every label on the items that were reviewed for only some, and then review the other items."
    if reviewed == scored:
        return "Every scored item was reviewed, so draw them at random from further items, and score those too."
    if dataset.config.items.group:
        return "Pick whole groups at random from those that nobody has reviewed, and add them to the truth."
    listed = tally.join_stats["truth", JoinTopic.ITEMS].count
    if command := _extend_command(dataset, "--size", str(listed + more)):
        return f"Run {command}, and review the rows that it adds."
    anew = f"review the sheet of {_new_sample_command(dataset, reviewed + more)} and name it as [truth] path"
    if dataset.is_weighted:
        return f"Draw them as the others were drawn, and work out all weights again; or {anew}."
    return f"Pick them at random from the unreviewed items, and add them to the truth; or {anew}."


def review_again(dataset: Dataset) -> str:
    """How to mend a truth that has many errors, without favouring the model."""
    fair = "The fair way to mend a truth is a second review of all its items, by someone who sees no earlier answer."
    if _sample_folder(dataset) and (command := _extend_command(dataset, "--curators", "NAME,NAME", "--overlap", "1")):
        return f"{fair} Run {command} with the curators' names, and have the new rows reviewed."
    rows = "their rows, with the same weights," if dataset.is_weighted else "their rows"
    return f"{fair} Add {rows} to the truth, with each row's curator in a column {CURATOR_COLUMN}."


def review_new_items(dataset: Dataset, tally: Tally) -> str:
    """How to cover the items that came since: a sample's sheet is topped up, and any other truth is replaced."""
    if dataset.plan:
        return _next_round(dataset)
    command = _extend_command(dataset)
    return f"Run {command}, and review the rows that it adds." if command else review_anew(dataset, tally)


def restore_rows(dataset: Dataset, tally: Tally) -> str:
    """How to get back the rows of a sample that are gone, after a space. It is empty if none is."""
    if not (deleted := tally.join_stats["truth", JoinTopic.DELETED]):
        return ""
    command = _sample_command(dataset) if dataset.plan else _extend_command(dataset)
    blank = f", or run {command} for blank ones" if command else ""
    return f" Rows are missing for {count(deleted.count, 'item')}: put them back{blank}."


def queue_command(config: Config) -> str:
    """The command that writes the queue where [publish] answers finds it, as far as the config shows."""
    queue = queue_file(config.publish.answers or "queue.csv")
    return f"`label-audit publish {shlex.join([*(config.arguments[:1] or ['CONFIG']), '--queue', _as_typed(queue)])}`"


def _next_round(dataset: Dataset) -> str:
    return f"Start the next round. The curators' app does that, and so does {_sample_command(dataset)}."


def _extend_command(dataset: Dataset, *options: str) -> str | None:
    sheet = next(file.path for file in dataset.inputs if file.role == "truth")
    if not (dataset.has_design and sheet.lower().endswith(SHEET_SUFFIXES)):
        return None
    name = _as_typed(as_path(sheet) if (folder := _sample_folder(dataset)) is None else folder)
    return _sample_command(dataset, *options, "--extend", name, "--out", name)


def _sample_folder(dataset: Dataset) -> AnyPath | None:
    """The folder of the curators' sheets, if the truth is one."""
    designs = (as_path(file.path) for file in dataset.inputs if file.role == "design")
    return next((design.parent for design in designs if design.name == FOLDER_DESIGN), None)


def _new_sample_command(dataset: Dataset, size: int) -> str:
    folder = Path(next(iter(dataset.config.arguments), "")).parent
    sheets = (folder / f"sample{f'-{number}' if number > 1 else ''}.csv" for number in numbers(1))
    sheet = next(path for path in sheets if not path.exists() and not design_beside(path).exists())
    # The seed of an earlier sample would draw its items again, and the model may have been trained on them.
    seed = 1 + int(next(file.sha256 for file in dataset.inputs if file.role == "truth"), 16) % 999
    return _sample_command(dataset, "--size", str(size), "--seed", str(seed), "--out", str(sheet))


def _as_typed(path: AnyPath) -> str:
    return str(path.relative_to(Path.cwd()) if isinstance(path, Path) and path.is_relative_to(Path.cwd()) else path)


def _sample_command(dataset: Dataset, *options: str) -> str:
    return f"`label-audit sample {shlex.join([*(dataset.config.arguments or ['CONFIG']), *options])}`"
