"""The `init` command: a short commented config that fits the files, tried out before it is written."""

import os
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from audit.commands.curate.places import make_corrections_folder
from audit.commands.init.choice import LAYOUT_KEYS, Choice, choose
from audit.commands.init.guess import Guess, InputGuess
from audit.commands.init.profile import FILE_COLUMN
from audit.commands.init.settings import Setting, as_toml, parse_flag
from audit.commands.init.trial import Trial, try_dataset
from audit.common.errors import AuditError
from audit.common.names import fold
from audit.common.redaction import is_url
from audit.common.wording import quote
from audit.compute.workspace import Workspace, open_workspace
from audit.config.loading import load_config
from audit.config.schema import ComputeSection, Config
from audit.dataset.load import load_dataset
from audit.files.locations import absolute_location, real_location
from audit.readers.format import Staging

# What the files leave open. A trial run's problems name these keys; each choice is the one that assumes least.
_OPEN_QUESTIONS = (
    Setting("truth", "unscored", "skip", 'reviewed items without a prediction are left out; or "missed"'),
    Setting("truth", "blank", "unreviewed", 'blanks count for nothing; "negative" if they mean no'),
    Setting("truth", "unknown", [-1], 'taken to mean "not reviewed for this label"'),
)
_LOGITS = Setting("decision", "cutoff", 0.0, "the scores are not between 0 and 1; 0 suits logits")
_PERCENTS = Setting("decision", "cutoff", 50.0, "the scores seem to run from 0 to 100")
_MINIMUMS = (
    Setting("minimums", "precision", 0.9, "the share of tags that must be right; choose your own"),
    Setting("minimums", "recall", 0.85, "the share of true labels that must be found; choose your own"),
)


@dataclass(frozen=True)
class InitResult:
    """A config that was written, and what a run with it will find."""

    config: Path
    choice: Choice
    trial: Trial
    to_check: list[Setting]  # those that the files left open


def write_starter_config(
    predictions: str, truth: str | None, out: Path, force: bool, flags: Sequence[str] = ()
) -> InitResult:
    """Works out how the files fit together, tries that out, and writes it as a config. `flags` are those of --set."""
    paths = {section: path for section, path in (("predictions", predictions), ("truth", truth)) if path}
    if out.exists() and any(Path(path).exists() and out.samefile(path) for path in paths.values()):
        raise AuditError(f"{out} is one of the inputs. Choose another name with --out.")
    if out.exists() and not force:
        raise AuditError(f"{out} exists. Choose another name with --out, or overwrite it with --force.")
    locations = {section: absolute_location(path, Path.cwd()) for section, path in paths.items()}
    given = [parse_flag(each) for each in flags]
    with open_workspace(ComputeSection()) as workspace:
        choice = choose(_as_partial_config(given, locations), Staging(workspace.scratch, workspace.sizes))
        overruled = {(each.section, each.key) for each in given}
        settings = _settings(choice, locations, out.absolute().parent)
        settings = [each for each in settings if (each.section, each.key) not in overruled] + given
        model = choice.guess.predictions
        lowest, highest = model.profile.score_range(model.layout.by_column)
        questions = (*_OPEN_QUESTIONS, _PERCENTS if lowest >= 0 and 10 < highest <= 100 else _LOGITS)
        while True:
            trial, problems = _try_settings([*_MINIMUMS, *settings], locations, workspace)
            raised = [each for each in questions if any(_is_about(each, problem) for problem in problems)]
            answers = [each for each in raised if each not in settings and (each.section, each.key) not in overruled]
            if not answers:
                break
            settings += answers
    out.parent.mkdir(parents=True, exist_ok=True)
    places = _places_for_answers(out, locations, overruled)
    out.write_text(as_toml([*_MINIMUMS, *settings, *places]), encoding="utf-8")
    for place in (each for each in places if each.key == "corrections"):
        make_corrections_folder(out.parent / place.value)
    if trial is None:
        raise AuditError(f"Wrote {out}, but it will not run until the following is mended.", *problems)
    return InitResult(out, choice, trial, [each for each in settings if each.comment and each.section != "items"])


def _places_for_answers(out: Path, locations: dict[str, str], given: set[tuple[str, str]]) -> list[Setting]:
    """None where an input is the config's own folder, which would read the answers as its rows."""
    if any(out.resolve().is_relative_to(real_location(location)) for location in locations.values()):
        return []
    places = (
        Setting("truth", "corrections", f"{out.stem}-corrections", "for curators' answers on mistakes and disputes"),
        Setting("publish", "answers", f"{out.stem}-answers", "and on a queue of doubtful items"),
    )
    return [each for each in places if (each.section, each.key) not in given]


def _settings(choice: Choice, locations: dict[str, str], folder: Path) -> list[Setting]:
    found, settings = choice.guess, []
    columns = [label for side in found.sides for label in side.layout.by_column.values() if fold(label) in found.shared]
    if choice.array_names or (found.nameless and columns):
        comment = "the order of the scores is assumed to be that of the other file's columns"
        settings.append(Setting("", "labels", choice.array_names or columns, comment))
    elif labels := found.labels_to_list():
        settings.append(Setting("", "labels", labels, "the labels that can be audited; the others are left out"))
    for side in found.sides:
        section, location = side.profile.section, locations[side.profile.section]
        path = location if is_url(location) else Path(os.path.relpath(location, folder.resolve())).as_posix()
        settings += [Setting(section, "path", path), *_reading(side, found)]
    if none_label := found.none_label:
        comment = f'{quote(none_label)} seems to stand for "no label"'
        settings.append(Setting("decision", "none_label", none_label, comment))
    if any(FILE_COLUMN in (*side.key_names, *side.layout.keys.values()) for side in found.sides):
        settings.append(Setting("items", "file_column", FILE_COLUMN, "a column of each file's name, less its ending"))
    return settings + _title_and_link(found)


def _reading(side: InputGuess, found: Guess) -> list[Setting]:
    profile, section = side.profile, side.profile.section
    settings = [Setting(section, "sheet", profile.keys.sheet)] if profile.keys.sheet else []
    if side is found.predictions or side.key_names != found.predictions.key_names:
        doubt = "no shared id: rows match by position" if not side.key else ""
        if side.key == [profile.index] and side.key[0] not in profile.ids:
            doubt = "no shared id: rows match by their unnamed index"
        settings.append(
            Setting(section, "id", side.key_names[0] if len(side.key) == 1 else side.key_names or False, doubt)
        )
    doubts = {"separator": "this seems to part the labels"}
    keys = {} if profile.table.tags else side.layout.keys  # a sparse matrix has no columns to name
    return settings + [Setting(section, key, value, doubts.get(key, "")) for key, value in keys.items()]


def _title_and_link(found: Guess) -> list[Setting]:
    used = {*found.shared, *(fold(str(name)) for side in found.sides for name in side.layout.keys.values())}
    columns = {
        fold(name.rpartition(".")[2]): name
        for side in found.sides
        for at, name in reversed(list(enumerate(side.profile.header)))
        if not side.profile.holds_lists(at) and fold(name) not in used
    }
    likely = {"title": ("title", "name", "text"), "link": ("link", "url")}
    picks = {key: next((columns[name] for name in names if name in columns), None) for key, names in likely.items()}
    return [Setting("items", key, column, "shown beside each mistake") for key, column in picks.items() if column]


def _as_config(settings: list[Setting], locations: dict[str, str]) -> Config:
    try:
        keys = tomllib.loads(as_toml(settings))
    except tomllib.TOMLDecodeError as error:
        raise AuditError(f"The keys of --set contradict each other ({error}). Give each once.") from error
    return load_config(keys, {f"{section}.path": location for section, location in locations.items()})


def _as_partial_config(given: list[Setting], locations: dict[str, str]) -> Config:
    """The keys of a layout are left unchecked, since `value` may be given alone and `label` then be found."""
    loose = [each for each in given if each.section in locations and each.key in LAYOUT_KEYS | {"separator"}]
    config = _as_config([each for each in given if each not in loose], locations)
    keys = {
        section: {each.key: each.value and str(each.value) for each in loose if each.section == section}
        for section in locations
    }
    return config.model_copy(update={name: getattr(config, name).model_copy(update=own) for name, own in keys.items()})


def _try_settings(
    settings: list[Setting], locations: dict[str, str], workspace: Workspace
) -> tuple[Trial | None, list[str]]:
    """What a run would find, or else its problems."""
    try:
        dataset = load_dataset(_as_config(settings, locations), workspace, with_truth="truth" in locations)
        return try_dataset(dataset, workspace), []
    except AuditError as error:
        return None, error.problems


def _is_about(question: Setting, problem: str) -> bool:
    return f"[{question.section}] {question.key}" in problem and (question.key != "unknown" or '"-1' in problem)
