"""The `init` command: a short commented config that fits the files, tried out before it is written."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from audit.commands.init.choice import Choice
from audit.commands.init.describing import catalogue_beside
from audit.commands.init.interview import Ask, settle
from audit.commands.init.trial import Trial, Trials
from audit.commands.rounds import RoundRequest, plan_round
from audit.common.errors import AuditError
from audit.compute.workspace import open_workspace
from audit.config.loading import load_config
from audit.config.schema import ComputeSection
from audit.config.values import AUTO
from audit.config.writing import Setting, as_toml, parse_flag
from audit.files.locations import absolute_location, real_location
from audit.files.writing import replace_file
from audit.inputs.opening import staging_in
from audit.store.outputs import is_replaceable

_WHICH_CATALOGUE = "Curators would see bare ids. Which file has the items' titles? Press Enter to do without."
_AUTO = Setting("decision.cutoff", AUTO, "each run chooses them; give a number if your service has its own")
_CONFIG_TEXT = re.compile(rb"(?m)^\W*predictions\s*[].=]")


@dataclass(frozen=True)
class InitResult:
    """A config that was written, and what a run with it will find."""

    config: Path
    choice: Choice
    trial: Trial
    to_check: list[Setting]  # those that rest on a reading of the files
    items: dict[str, object]  # the keys of [items]
    outlook: list[str]  # without a truth: what the review will cost, or what stands in its way


def write_starter_config(
    predictions: str,
    truth: str | None,
    out: Path,
    force: bool,
    flags: Sequence[str] = (),
    ask: Ask | None = None,
    catalogue: str | None = None,
    ask_for_path: Callable[[str], str] | None = None,
) -> InitResult:
    """Works out how the files fit together, tries that out, and writes it as a config. `flags` are those of --set.

    What the files leave open goes to `ask`. Without that, it raises with every question.
    """
    named = {"predictions": predictions, "truth": truth, "items": catalogue}
    paths = {section: path for section, path in named.items() if path}
    if out.exists() and any(Path(path).exists() and out.samefile(path) for path in paths.values()):
        raise AuditError(f"{out} is one of the inputs. Choose another name with --out.")
    if out.exists() and not force:
        raise AuditError(f"{out} exists. Choose another name with --out, or overwrite it with --force.")
    if out.suffix != ".toml" and not is_replaceable(out, _CONFIG_TEXT):
        raise AuditError(f"{out} exists, and is not a config. Choose another name with --out.")
    locations = {section: absolute_location(path, Path.cwd()) for section, path in paths.items()}
    with open_workspace(ComputeSection()) as workspace:
        workspace = replace(workspace, opened={})
        given = [*([] if truth else [_AUTO]), *map(parse_flag, flags)]
        attempt = settle(Trials(locations, out.absolute().parent, workspace), given, ask)
        if attempt.choice and not truth and attempt.keys.isdisjoint(("items.title", "items.path")):
            beside = catalogue_beside(locations["predictions"], attempt.choice.guess.predictions, staging_in(workspace))
            if catalogue := beside or (ask_for_path(_WHICH_CATALOGUE) if ask_for_path else None):
                locations["items"] = absolute_location(catalogue, Path.cwd())
                attempt = Trials(locations, out.absolute().parent, workspace).attempt(attempt.given)
    if attempt.choice is None:
        raise AuditError(*attempt.problems)
    places = [each for each in _places_for_answers(out, locations) if each.key not in attempt.keys]
    out.parent.mkdir(parents=True, exist_ok=True)
    out.write_text(as_toml([*attempt.settings, *places]), encoding="utf-8")
    for place in (each for each in places if each.key == "truth.corrections"):
        _make_corrections_folder(out.parent / place.value)
    if attempt.trial is None:
        raise AuditError(f"Wrote {out}, but it will not run until the following is mended.", *attempt.problems)
    commented = (each for each in attempt.settings if each.comment and each != _AUTO)
    to_check = [each for each in commented if not each.key.startswith(("items", "minimums"))]
    shown = {each.key.removeprefix("items."): each.value for each in attempt.settings if each.key.startswith("items.")}
    return InitResult(out, attempt.choice, attempt.trial, to_check, shown, [] if truth else _outlook(out))


def _outlook(config: Path) -> list[str]:
    try:
        first, _open_labels, *costs = plan_round(load_config(config), RoundRequest(is_preview=True)).in_words()
    except AuditError as error:
        return error.problems
    return [" ".join([first, *costs])]


def _places_for_answers(out: Path, locations: dict[str, str]) -> list[Setting]:
    """None where an input is the config's own folder, which would read the answers as its rows."""
    if any(out.resolve().is_relative_to(real_location(location)) for location in locations.values()):
        return []
    day_one = [
        Setting("truth.path", f"{out.stem}-reviews", "the folder for the rounds of reviews"),
        Setting("publish.path", f"{out.stem}-tags.parquet", "where tags go once they are proven"),
    ]
    return [
        *([] if "truth" in locations else day_one),
        Setting("ledger", f"{out.stem}.ledger", "where the app keeps curators' answers"),
        Setting("truth.corrections", f"{out.stem}-corrections", "for answered copies of mistakes.csv"),
        Setting("publish.answers", f"{out.stem}-answers", "for an answered queue of doubtful items"),
    ]


def _make_corrections_folder(folder: Path) -> None:
    """With a file in it, since neither git nor a bucket keeps an empty one. An audit stops without it."""
    if not folder.exists():
        replace_file(folder / "README.md", b"Answered copies of mistakes.csv and disputes.csv go here.\n")
