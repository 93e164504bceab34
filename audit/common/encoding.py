"""Which encoding a text file is in."""

import charset_normalizer

from audit.common.errors import AuditError

_ENCODINGS = ["utf_8", "cp1252", "utf_16", "utf_32"]


def guess_encoding(data: bytes, name: str, fix: str) -> tuple[str, str | None]:
    """The encoding, and a warning if it is not UTF-8 and no byte-order mark declares it. `name` is the file's."""
    match = charset_normalizer.from_bytes(
        data, cp_isolation=_ENCODINGS, threshold=10, preemptive_behaviour=False
    ).best()
    if match is None:
        raise AuditError(f"{name} is not text in UTF-8, UTF-16 or Windows-1252. {fix}")
    if match.encoding == "utf_8" or match.bom:
        return "utf_8_sig" if match.encoding == "utf_8" else match.encoding, None
    return match.encoding, f"{name} is not UTF-8, so all of it was read as Windows-1252, which may garble names. {fix}"
