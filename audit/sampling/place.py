"""The place of a sample that grows in rounds, which is [truth] path."""

from typing import Literal

from audit.common.errors import AuditError
from audit.config.schema import Config
from audit.files.locations import AnyPath, as_path, is_web
from audit.files.tree import WILDCARD, is_folder
from audit.readers.locate import locate
from audit.sampling.earlier import design_of

RoundsState = Literal["to begin", "begun"]
_EXAMPLE = '[truth] path = "reviews"'


def place_of_rounds(config: Config) -> tuple[AnyPath, bool]:
    """The place, and whether a sample has been begun there. Raises if it holds any other truth."""
    path = config.truth.path
    if path is None or is_web(path) or (WILDCARD.search(path) and not as_path(path).exists()):
        raise AuditError(f"The rounds need a folder. Name one in the config, as {_EXAMPLE}.")
    place = as_path(path)
    is_shared = is_folder(place)
    if design_of(place, is_shared).is_file():
        return place, True
    if (place.suffix and not is_shared) or locate(path, may_be_empty=True, may_be_absent=True).files:
        raise AuditError(
            f"{place.name} is no sample that `sample` drew, or has lost its design, so no round can be added to it. "
            f"To start one, name an empty folder, as {_EXAMPLE}."
        )
    return place, False


def state_of_rounds(config: Config) -> RoundsState | None:
    """None where [truth] path is neither a sample nor the empty place for one."""
    try:
        return "begun" if place_of_rounds(config)[1] else "to begin"
    except AuditError:
        return None
