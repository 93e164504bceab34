"""Labels or ids of two inputs that differ only in case, spacing, punctuation, a common prefix or a path."""

import re
from collections.abc import Iterator
from os.path import commonprefix

import polars as pl

from audit.common.names import fold
from audit.common.wording import quote


def bare(names: pl.Series) -> pl.Series:
    """The names in lower case, less spaces, punctuation and leading zeros. C++ and C# stay apart."""
    return names.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"[^\w+#]|_", "").str.replace(r"^0+(.)", "$1")


def near_pairs(ours: pl.Series, theirs: pl.Series) -> dict[str, str]:
    """Each of their distinct names that we lack, with the one of ours that it nearly is, if just one is."""
    is_open = ~ours.is_in(theirs.implode()), ~theirs.is_in(ours.implode())
    pairs: dict[str, str] = {}
    for forms in _forms(ours, theirs):
        if not (fewest := min(mask.sum() for mask in is_open)):
            break
        left, right = (
            pl.DataFrame({"name": own.filter(mask), "bare": bare(form.filter(mask))}).unique("bare", keep="none")
            for own, form, mask in zip((ours, theirs), forms, is_open, strict=True)
        )
        found = right.join(left, on="bare").filter(pl.col("bare") != "").sort("name")
        is_whole = forms[0] is ours and forms[1] is theirs
        if is_whole or 2 * found.height >= fewest:  # or else it is chance
            pairs |= dict(found.select("name", "name_right").iter_rows())
            is_open = is_open[0] & ~ours.is_in([*pairs.values()]), is_open[1] & ~theirs.is_in([*pairs])
    return pairs


def describe_difference(theirs: str, ours: str) -> str:
    """How a pair of `near_pairs` differs, with the pair as its example."""
    how = "a prefix or an ending"
    if fold(theirs) == fold(ours):
        how = "letter case"
    elif bare(pl.Series([theirs, ours])).n_unique() == 1:
        how = "spaces, underscores, brackets or the like"
    return f"only in {how}, as {quote(theirs)} does from {quote(ours)}"


def _forms(ours: pl.Series, theirs: pl.Series) -> Iterator[tuple[pl.Series, pl.Series]]:
    """The names as they are; less the words with which all begin and end, if one side only adds some; less a path."""
    yield ours, theirs
    starts = [_common_start(each) for each in (ours, theirs)]
    ends = [_common_start(each.str.reverse())[::-1] for each in (ours, theirs)]
    (short, long), (shorter, longer) = (sorted(map(str.lower, each), key=len) for each in (starts, ends))
    if long.endswith(short) and longer.startswith(shorter):
        yield (
            ours.str.strip_prefix(starts[0]).str.strip_suffix(ends[0]),
            theirs.str.strip_prefix(starts[1]).str.strip_suffix(ends[1]),
        )
    yield ours, _last_step(theirs)
    yield _last_step(ours), theirs


def _common_start(names: pl.Series) -> str:
    first = str(names.min())
    last = str(names.max())
    shared = commonprefix([first, last])  # noqa: RUF071
    words = re.match(r".*[\W_]|\D*(?=\d)|", first[: len(shared) + 1])
    return words[0][: len(shared)] if words and len(names) > 1 else ""


def _last_step(names: pl.Series) -> pl.Series:
    return names.str.replace(r"^.*[/\\>:]", "")
