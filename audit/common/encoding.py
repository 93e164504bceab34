"""Which encoding a text file is in."""

from audit.common.errors import AuditError

_ENCODINGS = ["utf-8", "utf-8-sig", "cp1252", "utf-16", "utf-16-le", "utf-16-be", "utf-32"]


def guess_encoding(data: bytes, name: str, fix: str) -> tuple[str, str | None]:
    """The encoding, and a warning if it is not UTF-8 and no byte-order mark declares it. `name` is the file's."""
    if data.isascii() and b"\0" not in data:  # the library takes a tenth of a second to load
        return "utf-8", None
    import chardet

    found = chardet.detect(data, max_bytes=len(data) + 1, include_encodings=_ENCODINGS, compat_names=False)["encoding"]
    if found is None:
        raise AuditError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. {fix}")
    is_guessed = found in ("cp1252", "utf-16-le", "utf-16-be")
    return found, f"{name} is not UTF-8, and was read as {found}, which may garble names. {fix}" if is_guessed else None
