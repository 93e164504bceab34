"""The tag sets of an audit's runs: tag-sets/DIGEST.npz. Runs with equal tags share a file."""

import hashlib
import io
import json

import numpy as np

from audit.common.errors import DamageError
from audit.files.locations import AnyPath
from audit.files.writing import replace_file
from audit.model.tag_set import TagSet
from audit.store import paths


def write_tag_set(home: AnyPath, tags: TagSet) -> str:
    """Stores a tag set unless it is there already, and returns its name."""
    items = np.sort(tags.items)
    rows = np.searchsorted(items, tags.tag_items)
    labels, rows = np.divmod(np.sort(tags.tag_labels * len(items) + rows), len(items))
    about = json.dumps({"format": 1, "labels": tags.labels, "limit": tags.limit})
    stream = io.BytesIO()
    np.savez(stream, about=about.encode(), items=items, rows=rows.astype(np.uint32), labels=labels.astype(np.uint32))
    content = stream.getvalue()
    name = _name_of(content)
    if _stored(home, name) is None:
        replace_file(_path_of(home, name), content)
    return name


def read_tag_set(home: AnyPath, name: str) -> TagSet:
    """Raises if the file is not as it was written."""
    content = _stored(home, name)
    if content is None:
        raise DamageError(
            f"{_path_of(home, name)} is missing or damaged, so it is not known whether these tags were rejected. "
            f"Restore it, or audit that model again, or delete the lines of {paths.LOG} that name it."
        )
    with np.load(io.BytesIO(content)) as arrays:
        about = json.loads(arrays["about"].item())
        items = arrays["items"]
        return TagSet(about["labels"], about["limit"], items, items[arrays["rows"]], arrays["labels"].astype(np.int64))


def _stored(home: AnyPath, name: str) -> bytes | None:
    try:
        content = _path_of(home, name).read_bytes()
    except FileNotFoundError:
        return None
    return content if _name_of(content) == name else None


def _name_of(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:32]


def _path_of(home: AnyPath, name: str) -> AnyPath:
    return home / paths.TAG_SETS / f"{name}.npz"
