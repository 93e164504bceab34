"""The ways in which an input's columns could hold labels."""

import os
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum
from itertools import product

import numpy as np
import polars as pl

from audit.commands.init.profile import Profile
from audit.common.arrays import Ints
from audit.common.names import fold, label_in, tidy
from audit.inputs.ids import as_text
from audit.inputs.list_text import DISAGREEMENT
from audit.inputs.lists import LabelLists, are_vectors, find_separator, flatten, lengths_of, read_lists
from audit.inputs.near import bare
from audit.inputs.values import is_yes, parse_numbers
from audit.inputs.vectors import read_vectors
from audit.model.terms import REVIEWED_COLUMN, WEIGHT_COLUMN
from audit.readers.header import is_index

_NOT_LABELS = (WEIGHT_COLUMN, REVIEWED_COLUMN)
_MOST_COMPARED = 200  # wide columns, in looking for a copy of the truth
_FASTTEXT_PREFIX = "__label__"
_OF_A_MODEL = re.compile(r"(?i)pred|prob(?!l)|score|confiden|logit|model|suggest|output|(^|[\W_y])hat|^p[_.]")
_OF_PEOPLE = re.compile(
    r"(?i)true|truth|gold|actual|target|annotat|respons|review|human|manual|expected|correct|accept|label_ids"
)


class Evidence(IntEnum):
    """How surely a layout holds labels. Any column of text could be read as lists, but few are."""

    TEXT = 0
    LABELS = 1
    SCORES = 2


@dataclass(frozen=True, eq=False)
class LayoutGuess:
    """One way to read an input's labels."""

    keys: dict[str, str]  # of its section of the config
    names: dict[str, str]  # by their bare spelling
    columns: frozenset[int]  # that hold the answers
    evidence: Evidence
    yeses: pl.DataFrame  # the `row` and the bare `name` of each yes
    by_column: dict[int, str] = field(default_factory=dict)  # the bare names, if there is a column for each label
    places: int = 0  # the length of a vector
    lengths: bytes = b""  # of its lists or vectors, row by row

    @property
    def is_dense(self) -> bool:
        """Whether it must have every label that is audited."""
        return bool(self.by_column or self.places)

    @property
    def leaning(self) -> int:
        """1 if its columns are named like a model's, -1 if like people's answers, and otherwise 0."""
        names = " ".join(self.keys.get(key, "") for key in ("columns", "tags", "vector")).replace("{label}", "")
        return bool(_OF_A_MODEL.search(names)) - bool(_OF_PEOPLE.search(names))


def layouts_of(profile: Profile, key: list[int]) -> list[LayoutGuess]:
    """Every way in which the columns other than `key` could hold labels."""
    header = profile.header
    others = [at for at, name in enumerate(header) if at not in key and not is_index(name)]
    others = [at for at in others if fold(header[at]) not in _NOT_LABELS and header[at] not in profile.keys.where]
    values = [at for at in others if at in profile.scores or at in profile.answers]
    # A truth may say yes and no in words of its own.
    found = [
        *_wide(profile, [at for at in others if at in profile.numeric or at in profile.answers or at in profile.worded])
    ]
    for at in (
        at
        for at in others
        if at not in profile.scores and at not in profile.answers and not _is_covered(profile, at, found)
    ):
        listed = _as_list_column(profile, at)
        # One name to a row, beside one value, is long even where no id happens to repeat.
        is_pairs = len(values) == 1 and listed.yeses["name"].count() == profile.cells[at].count()
        is_long = key and not profile.holds_lists(at) and (is_pairs or not profile.is_unique(key))
        found += _with_other_names(profile, at, _long(profile, key, at, values) if is_long else listed)
    # Scores that run alongside names are in the order of those, which changes from row to row.
    lengths = {
        each.lengths
        for each in found
        if "tags" in each.keys and not all(name.isdecimal() for name in each.names.values())
    }
    return [each for each in found if not (each.places and each.lengths in lengths and not profile.keys.vector)]


def _is_covered(profile: Profile, at: int, found: list[LayoutGuess]) -> bool:
    """Whether a column lists records' ids, or lies within records that are read whole, which is far quicker."""
    name = profile.header[at]
    if at < profile.first_path or name == profile.keys.tags:
        return False
    whole = (each for each in found if each.evidence is Evidence.SCORES and each.keys.keys() == {"tags"})
    return any(at in each.columns for each in whole) or (name.endswith(".id") and _are_serial_numbers(profile, at))


def _are_serial_numbers(profile: Profile, at: int) -> bool:
    return profile.holds_lists(at) and 10 * profile.cells[at].n_unique() > 9 * profile.cells[at].count()


def _wide(profile: Profile, columns: list[int]) -> Iterator[LayoutGuess]:
    fits = Counter[str]()
    for name in {tidy(profile.header[at]): None for at in columns[:20] + columns[-20:]}:
        cuts = list(re.finditer(r"[\s_.:/-]+", name))
        starts = ["", *(name[: cut.end()] for cut in cuts[:3])]
        ends = ["", *(name[cut.start() :] for cut in cuts[-3:])]
        fits.update(f"{start}{{label}}{end}" for start, end in product(starts, ends) if len(start + end) < len(name))
    patterns = dict.fromkeys([profile.keys.columns, *(each for each in fits if fits[each] > (len(columns) > 40))])
    rows = {
        at: np.flatnonzero(is_yes(profile.cells[at])) for at in columns[:_MOST_COMPARED] if at not in profile.scores
    }
    for pattern in (pattern for pattern in patterns if pattern.count("{label}") == 1):
        reachable = (at for at in columns if at < profile.first_path or "." in pattern)
        if labels := {at: label for at in reachable if (label := label_in(profile.header[at], pattern))}:
            by_column = dict(zip(labels, bare(pl.Series(list(labels.values()))), strict=True))
            own = [at for at in labels if at in rows]
            names = pl.Series([labels[at] for at in own], dtype=pl.String).gather(
                np.repeat(range(len(own)), [len(rows[at]) for at in own]).astype(int)
            )
            yeses = _yeses(np.concatenate([[], *(rows[at] for at in own)]), names)
            keys = {} if pattern == "{label}" else {"columns": pattern}
            yield LayoutGuess(keys, _by_bare(labels.values()), frozenset(labels), Evidence.LABELS, yeses, by_column)


def _as_list_column(profile: Profile, at: int) -> LayoutGuess:
    """The column as vectors, or else as lists of names."""
    column = profile.cells[at]
    has_prefix = column.dtype == pl.String and column.str.contains(_FASTTEXT_PREFIX).any()
    separator = profile.keys.separator or find_separator([column], _FASTTEXT_PREFIX * has_prefix)
    lists = read_lists(column, separator, (), profile.table.is_text)
    entries = flatten(lists.names)
    lengths = lengths_of(lists.names)
    if vector := _vector(profile, at, lists):
        return replace(vector, lengths=lengths.tobytes())
    names = _by_bare(name for name in entries.drop_nulls().unique(maintain_order=True) if name != DISAGREEMENT)
    values = np.ones(len(entries)) if lists.scores is None else parse_numbers(flatten(lists.scores))
    are_lists = profile.holds_lists(at) or (len(entries) > lists.names.count() and 2 * len(names) < len(entries))
    are_options = len(lengths) > 1 and (lengths == len(names)).all() and values.all()  # every row lists every name
    evidence = Evidence.SCORES if (values % 1 > 0).any() else Evidence(are_lists and not are_options)
    paths = range(profile.first_path, len(profile.header))
    within = frozenset({at, *(each for each in paths if profile.header[each].startswith(f"{profile.header[at]}."))})
    yeses = _yeses(np.repeat(np.arange(len(lengths)), lengths), entries).filter(values != 0)
    return LayoutGuess({"tags": profile.header[at]}, names, within, evidence, yeses, lengths=lengths.tobytes())


def _vector(profile: Profile, at: int, lists: LabelLists) -> LayoutGuess | None:
    column = profile.cells[at]
    name = profile.header[at]
    known = profile.keys.names or profile.table.class_names.get(name) or []
    lengths = lengths_of(lists.names)
    is_plain = lists.scores is None and are_vectors(column, flatten(lists.names), lengths)
    is_sparks = f"{name}.values" in profile.header or (
        column.dtype == pl.String and column.str.contains(r"^(\w+\(|\(\d+,\s*\[)").any()
    )
    if not (is_plain or is_sparks) or (name.endswith(".values") and f"{name[:-7]}.type" in profile.header):
        return None
    vectors = read_vectors(column)
    places = max(vectors.sizes.fill_null(0).to_numpy().max(), lengths_of(vectors.values).max())
    numbers = parse_numbers(flatten(vectors.values), profile.table.decimal)
    if len(known) not in (0, places) or np.isnan(numbers).all():
        return None
    evidence = Evidence.SCORES if (numbers % 1 > 0).any() else Evidence.LABELS
    return LayoutGuess({"vector": name}, _by_bare(known), frozenset([at]), evidence, _NO_YESES, places=int(places))


def _long(profile: Profile, key: list[int], at: int, values: list[int]) -> LayoutGuess:
    """Which column holds the values, if any, is left to the trial run."""
    names = as_text(profile.cells[at])
    leaves_much = len(values) > 1 + (at not in profile.numeric)  # it may well be the second column of a wide file's id
    evidence = Evidence.TEXT if profile.is_unique(key) or leaves_much else Evidence.LABELS
    if evidence and profile.section != "truth" and profile.scores & {*values}:
        evidence = Evidence.SCORES
    yeses = _NO_YESES if values else _yeses(np.arange(len(names)), names)
    found = _by_bare(names.drop_nulls().unique(maintain_order=True))
    return LayoutGuess({"label": profile.header[at]}, found, frozenset([at]), evidence, yeses)


def _with_other_names(profile: Profile, at: int, layout: LayoutGuess) -> Iterator[LayoutGuess]:
    """The layout, and the same with its numbers named or without a prefix that all its names have."""
    yield layout
    if layout.places:
        return
    known = profile.keys.names or profile.table.class_names.get(profile.header[at]) or []
    prefix = re.match(r"(.*[_:/])?", os.path.commonprefix(list(layout.names.values())))  # noqa: RUF071
    if known and all(name.isdecimal() for name in layout.names.values()):
        yield _renamed(layout, {str(number): name for number, name in enumerate(known)})
    elif prefix and prefix[0] and len(layout.names) > 1:
        bare = _renamed(layout, {folded: name.removeprefix(prefix[0]) for folded, name in layout.names.items()})
        yield replace(bare, keys=layout.keys | {"columns": prefix[0] + "{label}"})


def _renamed(layout: LayoutGuess, names: dict[str, str]) -> LayoutGuess:
    yeses = _yeses(layout.yeses["row"].to_numpy(), layout.yeses["name"].replace(names))
    return replace(layout, names=_by_bare(names.values()), yeses=yeses)


def _yeses(rows: Ints, names: pl.Series) -> pl.DataFrame:
    return pl.DataFrame({"row": rows.astype(np.int64), "name": bare(names.cast(pl.String))})


def _by_bare(names: Iterable[str]) -> dict[str, str]:
    tidied = pl.Series([tidy(name) for name in names if tidy(name)], dtype=pl.String)
    return dict(zip(bare(tidied), tidied, strict=True))


_NO_YESES = pl.DataFrame(schema={"row": pl.Int64, "name": pl.String})
