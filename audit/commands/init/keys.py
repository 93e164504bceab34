"""Which columns could be the id by which the inputs match."""

import re
from collections.abc import Iterator
from itertools import combinations, product
from typing import NamedTuple

import polars as pl

from audit.commands.init.profile import Profile
from audit.common.errors import AuditError
from audit.common.names import Names, fold
from audit.common.questions import Question
from audit.common.wording import quote, suggestion
from audit.inputs.near import near_pairs

_ID_LIKE = re.compile(r"(?i:(^|[^a-z])(id|key|uuid|index))$|[a-z](Id|ID)$")
_ROW_COUNTERS = ("index", "level_0")

Key = list[int]  # the positions of an id's columns; none for matching by position


class _Fit(NamedTuple):
    """How well a column of each input would serve as their id. The earlier fields weigh more."""

    shares_any: bool
    is_named_id: bool
    unique_sides: int
    is_no_counter: bool
    is_named_alike: bool
    shared: int

    def rivals(self, best: "_Fit") -> bool:
        return self.unique_sides == 2 and self.is_no_counter and 2 * self.shared > best.shared


def own_keys(profile: Profile) -> list[Key]:
    """The likeliest ids of an input that stands alone."""
    if profile.keys.id is not None:
        return [_given_key(profile, profile.keys.id)]
    columns = sorted(profile.ids, key=lambda at: (not _is_named_id(profile.header[at]), not profile.is_unique([at])))
    keys = [[at] for at in columns[:1] if _is_named_id(profile.header[at]) or profile.is_unique([at])]
    pairs = (list(pair) for pair in combinations(columns[:4], 2) if not any(profile.is_unique([at]) for at in pair))
    found = [*keys, *filter(profile.is_unique, pairs)]
    return sorted(found, key=lambda key: any(_is_prose(profile, at) for at in key)) or [[]]


def _is_prose(profile: Profile, at: int) -> bool:
    """A title may be unique too."""
    return not _is_named_id(profile.header[at]) and bool(profile.ids[at].head(100).str.contains(" ").all())


def shared_keys(model: Profile, truth: Profile) -> Iterator[tuple[Key, Key]]:
    """The likeliest id first, as the first of equally good guesses wins."""
    if model.keys.id is not None:
        yield own_keys(model)[0], _given_key(truth, model.keys.id if truth.keys.id is None else truth.keys.id)
        return
    ranks = {}
    for (ours, left), (theirs, right) in product(model.ids.items(), truth.ids.items()):
        names = model.header[ours], truth.header[theirs]
        shared = right.drop_nulls().unique().is_in(left.drop_nulls().unique().implode()).sum()
        is_alike = fold(names[0]) == fold(names[1])
        is_id_like = any(_ID_LIKE.search(name.strip()) for name in names)
        is_most = 2 * shared > min(left.n_unique(), right.n_unique())
        if (is_alike and is_id_like) or (shared and (is_alike or is_most)):
            unique = model.is_unique([ours]) + truth.is_unique([theirs])
            only_counts = fold(names[0]) in _ROW_COUNTERS
            is_named_id = is_id_like and not only_counts
            ranks[ours, theirs] = _Fit(bool(shared), is_named_id, unique, not only_counts, is_alike, int(shared))
    pairs = sorted(ranks, key=ranks.__getitem__, reverse=True)[:4]
    best = ranks[pairs[0]] if pairs else None
    has_id = bool(best and (best.is_named_id or best.unique_sides))
    if best and has_id:
        rivals = [pair for pair in pairs if ranks[pair].rivals(best)]
        _refuse_rival_ids(model, truth, rivals)
        yield [pairs[0][0]], [pairs[0][1]]
    for both in combinations(sorted(pairs), 2):
        left_key, right_key = (list(side) for side in zip(*both, strict=True))
        could_be_key = len({*left_key}) == len({*right_key}) == 2 and not any(ranks[pair][2] for pair in both)
        if could_be_key and (has_id or model.is_unique(left_key) or truth.is_unique(right_key)):
            yield left_key, right_key
    if not has_id:
        for (ours, left), (theirs, right) in product(model.ids.items(), truth.ids.items()):
            if model.is_unique([ours]) and truth.is_unique([theirs]):
                left = left.drop_nulls().unique()
                right = right.drop_nulls().unique()
                if 2 * len(near_pairs(left, right)) > min(len(left), len(right)):
                    yield [ours], [theirs]  # the trial run asks about them
                    return
        if model.index is not None and truth.index is not None and not truth.only_counts_rows:
            yield [model.index], [truth.index]
        if model.rows == truth.rows:
            yield [], []
        yield from (([ours], [theirs]) for ours, theirs in pairs)


def _is_named_id(name: str) -> bool:
    return bool(_ID_LIKE.search(name.strip())) and fold(name) not in _ROW_COUNTERS


def _given_key(profile: Profile, names: list[str]) -> Key:
    header = Names(profile.header)
    for name in (name for name in names if name not in header):
        raise AuditError(f"{profile.table.name} has no column {quote(name)}. {suggestion(name, profile.header)}")
    return [header.matches(name)[0] for name in names]


def _refuse_rival_ids(model: Profile, truth: Profile, pairs: list[tuple[int, int]]) -> None:
    """Raises if two columns would each serve as the id, but would pair the rows differently."""

    def partners(pair: tuple[int, int]) -> pl.DataFrame:
        ours, theirs = (
            side.ids[at].to_frame("id").with_row_index(side.section)
            for side, at in zip((model, truth), pair, strict=True)
        )
        return theirs.unique("id", keep="first").join(ours.unique("id", keep="first"), on="id")

    for rival in pairs[1:]:
        both = partners(pairs[0]).join(partners(rival), on="truth")
        if 2 * (both["predictions"] != both["predictions_right"]).sum() > both.height:
            names = [(model.header[ours], truth.header[theirs]) for ours, theirs in (pairs[0], rival)]
            readings = {f"it is {quote(own)}": {"predictions.id": own, "truth.id": other} for own, other in names}
            raise AuditError(Question("Two columns could be the id, and they pair the rows differently.", readings))
