"""The commands that mend a truth or rescue a label, ready to be run from the folder in which the audit was."""

import shlex
from itertools import count as numbers
from pathlib import Path

from audit.common.wording import count
from audit.config.schema import Config
from audit.dataset.join_stats import JoinTopic
from audit.dataset.load import Dataset
from audit.files.locations import AnyPath, as_path
from audit.inputs.corrections import queue_file
from audit.measure.tally import Tally
from audit.model.terms import SHEET_SUFFIXES
from audit.readers.locate import FOLDER_DESIGN, design_beside

_FEWEST_REVIEWS, _MOST_REVIEWS = 500, 5_000


def review_anew(dataset: Dataset, tally: Tally) -> str:
    """How to replace the truth with a fair sample of today's corpus, of about its size."""
    size = min(max(tally.coverage.reviewed.total, _FEWEST_REVIEWS), _MOST_REVIEWS, tally.coverage.scored.total)
    folder = Path(next(iter(dataset.config.arguments), "")).parent
    sheets = (folder / f"sample{f'-{number}' if number > 1 else ''}.csv" for number in numbers(1))
    sheet = next(path for path in sheets if not path.exists() and not design_beside(path).exists())
    command = _sample_command(dataset, "--size", str(size), "--out", str(sheet))
    return f"Run {command}, review that sheet, and name it as [truth] path."


def review_new_items(dataset: Dataset, tally: Tally) -> str:
    """How to cover the items that came since: a sample's sheet is topped up, and any other truth is replaced."""
    command = _extend_command(dataset)
    return f"Run {command}, and review the rows that it adds." if command else review_anew(dataset, tally)


def restore_rows(dataset: Dataset, tally: Tally) -> str:
    """How to get back the rows of a sample that are gone, after a space. It is empty if none is."""
    if not (deleted := tally.join_stats["truth", JoinTopic.DELETED]):
        return ""
    blank = f", or run {command} for blank ones" if (command := _extend_command(dataset)) else ""
    return f" Rows are missing for {count(deleted.count, 'item')}: put them back{blank}."


def queue_command(config: Config) -> str:
    """The command that writes the queue where [publish] answers finds it, as far as the config shows."""
    queue = queue_file(config.publish.answers or "queue.csv")
    return f"`label-audit publish {shlex.join([*(config.arguments[:1] or ['CONFIG']), '--queue', _as_typed(queue)])}`"


def _extend_command(dataset: Dataset) -> str | None:
    sheet = next(file.path for file in dataset.inputs if file.role == "truth")
    if not (dataset.has_design and sheet.lower().endswith(SHEET_SUFFIXES)):
        return None
    design = next(as_path(file.path) for file in dataset.inputs if file.role == "design")
    name = _as_typed(design.parent if design.name == FOLDER_DESIGN else as_path(sheet))
    return _sample_command(dataset, "--extend", name, "--out", name)


def _as_typed(path: AnyPath) -> str:
    return str(path.relative_to(Path.cwd()) if isinstance(path, Path) and path.is_relative_to(Path.cwd()) else path)


def _sample_command(dataset: Dataset, *options: str) -> str:
    return f"`label-audit sample {shlex.join([*(dataset.config.arguments or ['CONFIG']), *options])}`"
