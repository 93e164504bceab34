"""What to show curators of each item: its title, its link and its text, from an input or from a catalogue."""

import re
from collections.abc import Container, Sequence
from contextlib import suppress
from pathlib import Path

import polars as pl

from audit.commands.init.guess import InputGuess
from audit.commands.init.keys import shared_keys
from audit.commands.init.profile import Profile, profiles_of
from audit.common.errors import AuditError
from audit.common.names import fold
from audit.config.schema import SourceSection
from audit.config.writing import Setting
from audit.readers.format import ReadOptions, Staging

# Titles go by name alone: other text could be the model's reasons, which curators must not see.
_TITLES = ("title", "headline", "name", "subject", "caption", "question", "text", "sentence", "comment", "content")
_TEXTS = ("abstract", "description", "summary", "text", "body", "content")
_OF_A_MODEL = re.compile(r"model|pred|label|class|tag|categor|topic|annotator|reviewer|curator|user|author|file")
_CATALOGUE = re.compile(r"(?i)catalog|metadata|^(items|titles|corpus|documents)$")
_WHY = "shown to curators"


def describing_settings(profiles: Sequence[Profile], used: Container[str]) -> list[Setting]:
    """The keys of [items] that name columns of these inputs, other than the `used` ones."""
    columns = {
        name: profile.cells[at]
        for profile in profiles
        for at, name in enumerate(profile.header)
        if fold(name) not in used and profile.cells[at].dtype == pl.String and not profile.holds_lists(at)
    }
    links = [name for name, cells in columns.items() if _holds_links(cells)] or _named(columns, ("link", "url"))
    texts = {name: cells for name, cells in columns.items() if name not in links}
    titles = _named(texts, _TITLES)[:1]
    shown = [name for name in _named(texts, _TEXTS) if name not in titles][:1]
    found = {"title": next(iter(titles), None), "link": next(iter(links), None), "show": shown}
    return [Setting(f"items.{key}", value, _WHY) for key, value in found.items() if value]


def catalogue_settings(location: str, model: InputGuess, staging: Staging) -> list[Setting]:
    """The keys of [items] for a catalogue, less its path. Raises unless it describes the model's items."""
    profile = profiles_of(location, ReadOptions(staging, "items"), SourceSection())[0]
    keys = [theirs for ours, theirs in shared_keys(model.profile, profile) if ours == model.key]
    if not keys:
        raise AuditError(f"{profile.table.name} shares no id with the predictions. Name a catalogue that does.")
    names = [profile.header[at] for at in keys[0]]
    settings = [Setting("items.id", names[0] if len(names) == 1 else names)] * (names != model.key_names)
    return settings + describing_settings([profile], set(map(fold, names)))


def catalogue_beside(predictions: str, model: InputGuess, staging: Staging) -> str | None:
    """A file beside the predictions that is named like a catalogue, and has titles for their items."""
    own = Path(predictions)
    for path in sorted(own.parent.iterdir()) if own.exists() else ():
        if _CATALOGUE.search(path.stem) and path != own:
            with suppress(AuditError):
                if any(each.key == "items.title" for each in catalogue_settings(str(path), model, staging)):
                    return str(path)
    return None


def _named(columns: dict[str, pl.Series], words: Sequence[str]) -> list[str]:
    """The columns whose name ends in one of the words, in the words' order. One that is just the word comes first."""
    steps = {name: re.split(r"[\W_]+", fold(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))) for name in columns}
    fitting = [name for name in columns if steps[name][-1] in words and not _OF_A_MODEL.search(fold(name))]
    return sorted(fitting, key=lambda name: (words.index(steps[name][-1]), len(steps[name])))


def _holds_links(cells: pl.Series) -> bool:
    return bool(cells.count()) and 2 * int(cells.str.contains("^https?://").sum()) > cells.count()
