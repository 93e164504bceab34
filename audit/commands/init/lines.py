"""The settings that a choice of readings comes to."""

import os
from pathlib import Path

from audit.commands.init.choice import Choice
from audit.commands.init.describing import catalogue_settings, describing_settings
from audit.commands.init.guess import Guess, InputGuess
from audit.commands.init.profile import FILE_COLUMN
from audit.common.names import fold
from audit.common.redaction import is_url
from audit.config.writing import Setting
from audit.readers.format import Staging

_MINIMUMS = [
    Setting("minimums.precision", 0.9, "the share of tags that must be right; choose your own"),
    Setting("minimums.recall", 0.85, "the share of true labels that must be found; choose your own"),
]


def settings_for(choice: Choice, locations: dict[str, str], folder: Path, staging: Staging) -> list[Setting]:
    """The paths, ids and layouts, and what to show of an item."""
    found = choice.guess
    settings = [*_MINIMUMS]
    for side in found.sides:
        section = side.profile.section
        settings += [Setting(f"{section}.path", _seen_from(folder, locations[section])), *_reading(side, found)]
    if any(FILE_COLUMN in (*side.key_names, *side.layout.keys.values()) for side in found.sides):
        settings.append(Setting("items.file_column", FILE_COLUMN, "a column of each file's name, less its ending"))
    settings += _title_and_link(found)
    if catalogue := locations.get("items"):
        settings += [Setting("items.path", _seen_from(folder, catalogue))]
        settings += catalogue_settings(catalogue, found.predictions, staging)
    return settings


def _seen_from(folder: Path, location: str) -> str:
    return location if is_url(location) else Path(os.path.relpath(location, folder.resolve())).as_posix()


def _reading(side: InputGuess, found: Guess) -> list[Setting]:
    profile = side.profile
    section = side.profile.section
    keys = {} if profile.table.tags else side.keys  # a sparse matrix has no columns to name
    settings = [Setting(key, value) for key, value in keys.items() if value != "{label}"]
    if side is found.predictions or side.key_names != found.predictions.key_names:
        doubt = "no shared id: rows match by position" if not side.key else ""
        if side.key == [profile.index] and side.key[0] not in profile.ids:
            doubt = "no shared id: rows match by their unnamed index"
        settings.insert(
            0, Setting(f"{section}.id", side.key_names[0] if len(side.key) == 1 else side.key_names or False, doubt)
        )
    if counts := [
        profile.header[at] for at in sorted(side.layout.by_column.keys() & profile.numeric - side.likely_columns)
    ]:
        settings.append(Setting(f"{section}.ignore", counts, "whole numbers, and so no labels"))
    return settings


def _title_and_link(found: Guess) -> list[Setting]:
    used = {
        fold(name)
        for side in found.sides
        for name in (*side.layout.keys.values(), *(side.profile.header[at] for at in side.columns_of(found.shared)))
    }
    return describing_settings([side.profile for side in found.sides], used)
