"""Labels or ids of two inputs that differ only in case, spacing, punctuation, a common prefix or a path."""

import re
from collections.abc import Callable
from os.path import commonprefix

import polars as pl

from audit.common.names import fold
from audit.common.wording import quote

_Form = Callable[[pl.Series], pl.Series]


def bare(names: pl.Series) -> pl.Series:
    """The names in lower case, less spaces, punctuation and leading zeros. C++ and C# stay apart."""
    return names.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[^\w+#]|_", "").str.replace(r"^0+(.)", "$1")


def near_pairs(ours: pl.Series, theirs: pl.Series) -> dict[str, str]:
    """Each of their distinct names that we lack, with the one of ours that it nearly is, if just one is."""
    names = ours, theirs
    is_open = [~ours.is_in(theirs.implode()), ~theirs.is_in(ours.implode())]
    pairs: dict[str, str] = {}
    whole: _Form = pl.Series.clone
    for forms in (
        (whole, whole),
        (whole, _less_affixes),
        (_less_affixes, whole),
        (whole, _last_step),
        (_last_step, whole),
    ):
        if not (fewest := min(mask.sum() for mask in is_open)):
            break
        left, right = (
            pl.DataFrame({"name": own, "bare": form(own)}).filter(mask).with_columns(pl.col("bare").map_batches(bare))
            for own, form, mask in zip(names, forms, is_open, strict=True)
        )
        found = right.unique("bare", keep="none").join(left.unique("bare", keep="none"), on="bare")
        found = found.filter(pl.col("bare") != "").sort("name")
        if forms == (whole, whole) or 2 * found.height >= fewest:  # or else it is chance
            pairs |= dict(found.select("name", "name_right").iter_rows())
            is_open = [is_open[0] & ~ours.is_in([*pairs.values()]), is_open[1] & ~theirs.is_in([*pairs])]
    return pairs


def describe_difference(theirs: str, ours: str) -> str:
    """How a pair of `near_pairs` differs, with the pair as its example."""
    how = "a prefix or an ending"
    if fold(theirs) == fold(ours):
        how = "letter case"
    elif bare(pl.Series([theirs, ours])).n_unique() == 1:
        how = "spaces, underscores, brackets or the like"
    return f"only in {how}, as {quote(theirs)} does from {quote(ours)}"


def _less_affixes(names: pl.Series) -> pl.Series:
    """Less the words with which all of them begin and end."""
    if len(names) < 2:
        return names
    prefix, suffix = (_common_start(each) for each in (names, names.str.reverse()))
    return names.str.strip_prefix(prefix).str.strip_suffix(suffix[::-1])


def _common_start(names: pl.Series) -> str:
    first, last = str(names.min()), str(names.max())
    shared = commonprefix([first, last])  # noqa: RUF071
    words = re.match(r".*[\W_]|\D*(?=\d)|", first[: len(shared) + 1])
    return words[0][: len(shared)] if words else ""


def _last_step(names: pl.Series) -> pl.Series:
    return names.str.replace(r"^.*[/\\>:]", "")
