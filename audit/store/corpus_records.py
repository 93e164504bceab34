"""The records of an audit's corpus: corpus/RUN_ID.TRUTH.npz, where TRUTH is a digest of the truth's files."""

import io
from typing import Any
from zipfile import BadZipFile

import numpy as np

from audit.common.errors import AuditError
from audit.common.hashing import digest_json
from audit.files.locations import AnyPath
from audit.files.tree import tree_at
from audit.files.writing import replacing
from audit.model.corpus import CorpusRecord, IdSample
from audit.model.report import InputFile, digests_of

_RECORD_FORMAT = 1
_SETS = ("scored", "reviewed")


def read_record(folder: AnyPath, inputs: list[InputFile]) -> CorpusRecord | None:
    """The newest record that was made with this very truth, or else the newest of all.

    So a trial with a fresh truth does not make the old one look up to date.
    """
    records = [folder / name for name in sorted(tree_at(folder).glob("[0-9]*.npz"))]
    path = next(reversed([path for path in records if path.name.endswith(_ending(inputs))] or records), None)
    if path is None:
        return None
    try:
        with np.load(io.BytesIO(path.read_bytes())) as arrays:
            if arrays["format"] != _RECORD_FORMAT:
                raise AuditError(f"{path} was written by a later version. Upgrade label-audit.")
            sets = (IdSample(int(arrays[f"{name}_total"]), arrays[name]) for name in _SETS)
            return CorpusRecord(str(arrays["run"]), *sets)
    except (OSError, EOFError, KeyError, ValueError, BadZipFile):
        raise AuditError(
            f"{path} is damaged. It says which items the truth was drawn from. Restore it, or delete its folder if "
            "the truth is a fair sample of today's corpus."
        ) from None


def write_record(folder: AnyPath, inputs: list[InputFile], record: CorpusRecord) -> None:
    """Stores a record beside the earlier ones. Unlike Parquet, the archive has checksums that are read."""
    arrays: dict[str, Any] = {"format": _RECORD_FORMAT, "run": record.run_id}
    for name, each in zip(_SETS, (record.scored, record.reviewed), strict=True):
        arrays |= {name: np.sort(each.keys), f"{name}_total": each.total}
    with replacing(folder / f"{record.run_id}{_ending(inputs)}") as draft, draft.open("wb") as stream:
        np.savez(stream, **arrays)


def _ending(inputs: list[InputFile]) -> str:
    return f".{digest_json(digests_of(inputs, 'truth'))}.npz"
