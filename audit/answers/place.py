"""Where an audit's ledger is. A ledger that is looked for in the wrong place would lose its answers in silence."""

from contextlib import suppress
from pathlib import Path

from audit.common.errors import AuditError
from audit.config.schema import Config
from audit.files.locations import AnyPath, absolute_location, as_path, is_web, real_location
from audit.files.tree import WILDCARD
from audit.files.writing import replace_file
from audit.readers.file import File

_ENDING = ".ledger"


def ledger_folder(config: Config, truth: str | None = None) -> AnyPath | None:
    """The config's `ledger`, or else the one beside its truth, or beside that other one."""
    truth = truth or config.truth.path
    if config.ledger:
        place = as_path(config.ledger)
    elif truth and not is_web(truth):
        place = _named_after(as_path(truth))
    else:
        return None
    if not place.is_file():
        return place
    return as_path(absolute_location(place.read_bytes().decode().strip(), place.parent))


def share_ledger(config: Config, earlier: AnyPath, extended: AnyPath) -> None:
    """Gives a sample that was extended into another place the earlier one's ledger, by a file that names it."""
    ledger = ledger_folder(config, str(earlier))
    if ledger is None or real_location(ledger) == real_location(ledger_folder(config, str(extended)) or ""):
        return
    place = _named_after(extended)
    is_beside = real_location(ledger.parent) == real_location(place.parent)
    name = ledger.name if is_beside else absolute_location(str(ledger), Path.cwd())
    replace_file(place, f"{name}\n".encode())


def refuse_orphans(own: AnyPath) -> None:
    """Raises if a ledger beside this default one has lost its truth, which may just have been renamed."""
    others: list[AnyPath] = []
    with suppress(OSError):
        others += own.parent.iterdir()
    stems = {_stem_of(path) for path in others if path.suffix != _ENDING}
    for path in others:
        if path.suffix == _ENDING and path.name != own.name and path.stem not in stems and path.is_dir():
            raise AuditError(
                f"{path} holds answers from the app, and no truth beside it has that name. If they are this audit's, "
                f'put ledger = "{path.name}" at the top of the config, and otherwise ledger = "{own.name}".'
            )


def _named_after(truth: AnyPath) -> AnyPath:
    for part in (truth, *truth.parents):
        if WILDCARD.search(part.name) and not part.exists():
            truth = part  # the outermost step of a glob
    stem = _stem_of(truth)
    if not stem or stem.startswith("."):  # as for folder/*.csv
        return truth.parent.with_name(_stem_of(truth.parent) + _ENDING)
    return truth.with_name(stem + _ENDING)


def _stem_of(path: AnyPath) -> str:
    return File("", WILDCARD.sub("", path.name)).stem.strip("-_ ")
