"""Digests of tables in memory, which have no bytes of a file to go by."""

import hashlib

import polars as pl

from audit.inputs.lists import flatten


def digest_rows(frame: pl.DataFrame, header: list[str]) -> str:
    """The SHA-256 of a chunk's header and parsed rows."""
    digest = hashlib.sha256(repr(header).encode())
    for column in frame.drop("key"):
        for values in (column.list.len(), flatten(column)) if column.dtype == pl.List else (column,):
            if values.dtype == pl.String:
                digest.update(values.fill_null("").str.join("\0").cast(pl.Binary).item())
            else:
                digest.update(values.cast(pl.Float64).to_numpy().tobytes())
    return digest.hexdigest()


def combine_digests(digests: list[str]) -> str:
    """One digest of several, in their order."""
    return hashlib.sha256("".join(digests).encode()).hexdigest()
