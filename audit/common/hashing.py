"""Fixed hashes. Buckets, folds, samples, stored fingerprints and digests rest on them, so they must never change."""

import hashlib
import json
from collections.abc import Iterator

import numpy as np
import polars as pl

from audit.common.arrays import Hashes, Ints, Mask

BUCKETS = 256
FOLDS = 5
GLANCE = 64
EMPTY_DIGEST = hashlib.sha256().hexdigest()

_CHUNK = 2**16  # small enough to stay in the processor's cache
_GOLDEN = 0x9E3779B97F4A7C15
_KEEP_BYTES = np.array([2 ** (8 * count) - 1 for count in range(9)], np.uint64)


def mix(values: Hashes) -> Hashes:
    """Scrambles 64-bit values with the finaliser of SplitMix64."""
    values = values ^ (values >> np.uint64(30))
    values *= np.uint64(0xBF58476D1CE4E5B9)
    values ^= values >> np.uint64(27)
    values *= np.uint64(0x94D049BB133111EB)
    values ^= values >> np.uint64(31)
    return values


def hash_texts(texts: pl.Series) -> Hashes:
    """A 64-bit hash of each text: its length in UTF-8, with its bytes mixed in eight at a time."""
    hashes = np.empty(len(texts), np.uint64)
    for first, (joined, lengths) in zip(range(0, len(texts), _CHUNK), as_bytes(texts), strict=True):
        is_even = lengths.max() * len(lengths) == len(joined)
        hashes[first : first + _CHUNK] = _hash_even(joined, len(lengths)) if is_even else _hash_joined(joined, lengths)
    return hashes


def as_bytes(texts: pl.Series) -> Iterator[tuple[bytes, Ints]]:
    """Yields the texts in slices, each as its bytes end to end and the length of each text."""
    for first in range(0, len(texts), _CHUNK):
        chunk = texts.slice(first, _CHUNK)
        joined = chunk.str.join("").cast(pl.Binary).item()
        yield joined, chunk.str.len_bytes().to_numpy().astype(np.int64)


def _hash_even(joined: bytes, texts: int) -> Hashes:
    """The hashes of texts that are all of one length, as most ids are."""
    length = len(joined) // texts
    padded = joined + bytes(-length % 8)
    hashes = np.full(texts, length * _GOLDEN % 2**64, np.uint64)
    for done in range(0, length, 8):
        words: Hashes = np.ndarray(texts, "<u8", padded, offset=done, strides=(length,))
        hashes ^= words if done + 8 <= length else words & _KEEP_BYTES[length - done]
        hashes = mix(hashes)
    return hashes


def _hash_joined(joined: bytes, lengths: Ints) -> Hashes:
    words: Hashes = np.ndarray(len(joined) + 1, "<u8", joined + bytes(8), strides=(1,))
    starts = np.cumsum(lengths) - lengths
    hashes = lengths.astype(np.uint64) * np.uint64(_GOLDEN)
    shortest = int(lengths.min())
    longest = int(lengths.max())
    whole_words = shortest // 8 * 8
    for done in range(0, whole_words, 8):
        hashes = mix(hashes ^ words[starts + done])
    active = np.arange(len(lengths))
    for done in range(whole_words, longest, 8):
        active = active[lengths[active] > done]
        word = words[starts[active] + done] & _KEEP_BYTES[np.minimum(lengths[active] - done, 8)]
        hashes[active] = mix(hashes[active] ^ word)
    return hashes


def buckets_of(keys: Hashes) -> Ints:
    """The bucket of each id's hash. Folds and the intervals of macro averages group items by it."""
    return keys.astype(np.uint8)  # the lowest byte


def shards_of(keys: Hashes, shards: int) -> Ints:
    """The shard of each id's hash, which is independent of its bucket."""
    return ((keys >> np.uint64(8)).astype(np.uint16) % shards).astype(np.uint16)


def is_in_glance(keys: Hashes) -> Mask:
    """One id in GLANCE, whatever its bucket and its shard."""
    return np.asarray(keys & np.uint64((GLANCE - 1) << 24) == 0)


def digest_json(value: object) -> str:
    """A short digest of anything that JSON can hold, whatever the order of its keys."""
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]
