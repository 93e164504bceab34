"""Where a command may write. What a user names as an output must not cost them an input or a stored file."""

import re
from collections.abc import Iterable
from pathlib import PurePath

from audit.common.errors import AuditError
from audit.config.schema import Config
from audit.files.locations import AnyPath, lies_in, real_location
from audit.files.tree import read_ends
from audit.model.terms import LEDGER_SUFFIX
from audit.store import paths

_SIGNATURE_BYTES = 2**16
_STORED_NAMES = {paths.INDEX, *paths.LATEST, paths.LOG, paths.CATALOG, paths.STATUS}
_STORED_FOLDERS = {paths.CORPUS, paths.TAG_SETS, paths.PUBLICATIONS}


def refuse_inputs_and_stored(target: AnyPath, config: Config, also_read: Iterable[str | AnyPath | None] = ()) -> None:
    """Raises if an audit reads that file or would find it, or keeps it among its reports."""
    read = [*config.arguments[:1], config.predictions.path, config.truth.path, config.truth.corrections]
    read += [config.ledger, config.items.path, config.baseline.path if config.baseline else None]
    if any(lies_in(target, place) for place in (*read, *also_read) if place):
        raise AuditError(f"{target} is, or would become, a file that is read or published. Choose another place.")
    real = PurePath(real_location(target))
    reports = real_location(config.reports)
    names = real.relative_to(reports).parts if real.is_relative_to(reports) else ()
    is_stored = _STORED_NAMES.intersection(names) or _STORED_FOLDERS.intersection(names[1:-1])
    if is_stored or paths.is_run_id(real.parent.name) or real.name.endswith(LEDGER_SUFFIX):
        raise AuditError(f"{target} is among the files that an audit stores. Choose another place.")


def is_replaceable(target: AnyPath, signature: re.Pattern[bytes]) -> bool:
    """Whether a file is absent or empty, or shows by a signature near either end that it is of the kind to write."""
    ends = read_ends(target, _SIGNATURE_BYTES)
    return not ends or signature.search(ends) is not None
