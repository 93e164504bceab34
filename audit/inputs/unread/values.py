"""Unread scores or answers beside names; and beside scores, the cut-offs or decisions of production."""

import re
from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import polars as pl

from audit.common.arrays import Floats, Mask
from audit.common.names import Names, fold
from audit.common.questions import Keys
from audit.common.wording import quote, quoted
from audit.config.schema import DecisionSection
from audit.inputs.cell_stats import CellKind
from audit.inputs.ids import as_text
from audit.inputs.lists import flatten, lengths_of
from audit.inputs.unread.names import names_in
from audit.inputs.unread.sample import ROWS_AS_PROOF, Sample, follows_from
from audit.inputs.values import YES, parse_numbers, parse_scores
from audit.inputs.vectors import read_value_lists

# A name counts only where the contents leave it open.
_VALUE_LIKE = re.compile(r"(?i)value|score|prob(?!l)|confiden|answer|applies|decision|verdict|status|outcome|\baction")
_CUTOFF_LIKE = re.compile(r"(?i)thr(?!ee|ead)|cut.?off")
_DATE = r"^\d{1,4}[-/.]\d\d?[-/.]\d{1,4}\b"
_MOST_ANSWERS = 4


def unread_values(decision: DecisionSection, sample: Sample) -> Iterator[str]:
    """Columns that would say no to some names of a list or long input, which all count as a yes."""
    is_truth = sample.section == "truth"
    key = "value"
    if sample.keys.tags and not is_truth:
        key = "scores"
    if getattr(sample.keys, key, False) is not None or not sample.unread or sample.has_values:
        return
    kinds = {name: kind for name in sample.unread if (kind := _kind_of_values(decision, sample, name))}
    if kinds:
        names = sorted(kinds, key=lambda name: (kinds[name] == "scores") == is_truth)
        pairs = sample.pairs
        first = names[0]
        has_every_pair = pairs.height == pairs["id"].n_unique() * pairs["name"].n_unique() > pairs["id"].n_unique()
        is_plain = kinds[first] == "scores" and not is_truth
        is_evident = [*kinds.values()].count(kinds[first]) == 1 and (
            is_plain or has_every_pair or bool(_VALUE_LIKE.search(first))
        )
        readings = {f"{quote(name)} holds the {kinds[name]}": {key: name} for name in names[:4]}
        seems = "seems to say no to some labels, and without it all count as a yes"
        yield sample.ask(
            first, seems, {**readings, "all are a yes": {key: False}}, is_evident=is_evident, ignorable=False
        )


def withdrawn_pairs(truth: Sample) -> Iterator[str]:
    """A time that only some rows of a long truth have, as where a database marks a tag as deleted."""
    for name in truth.unread if truth.keys.label and not truth.has_values else ():
        cells = _beside_names(truth, name)
        if cells is not None and 0 < as_text(cells).count() < len(cells) and as_text(cells).str.contains(_DATE).all():
            seems = "has a date in some rows. If those tags were taken back, empty their label, or they count as a yes"
            yield truth.ask(name, seems, {})


def rival_answers(decision: DecisionSection, model: Sample, truth: Sample | None) -> Iterator[str]:
    """Two words beside a model's scores that follow neither from those nor from the truth, and may be its answers."""
    key = "value" if model.keys.label else "scores"
    for name in model.unread if getattr(model.keys, key, None) and truth else ():
        cells = _beside_names(model, name)
        if truth is None or cells is None or cells.n_unique() != 2:
            continue
        pairs = model.pairs.with_columns(pl.col("name").str.to_lowercase(), said=cells, tag=is_tagged(decision, model))
        true_pairs = truth.pairs.select("id", pl.col("name").str.to_lowercase(), true=pl.col("value") == YES)
        reviewed = pairs.filter(pl.col("id").is_in(truth.ids.implode()))
        pairs = reviewed.join(true_pairs, on=["id", "name"], how="left")
        causes = [pairs["id"]], [pairs["name"]], [pairs["tag"], pairs["true"].fill_null(False)]
        if not any(follows_from(pairs["said"], *cause, proof=0) for cause in causes):
            yield model.ask(
                name, "may hold the model's answers, which differ from its scores", {"it does": {key: name}}
            )


def _kind_of_values(decision: DecisionSection, sample: Sample, name: str) -> str | None:
    cells = _beside_names(sample, name)
    pairs = sample.pairs
    if cells is None:
        return None
    is_named = bool(_VALUE_LIKE.search(name))
    others = (pairs["id"], pairs["name"])
    if not is_named and any(follows_from(cells, each) for each in others):
        return None  # it describes the item or the label
    varies = not any(follows_from(cells, each, proof=0) for each in others)
    is_sure = is_named or varies or "." in name
    parsed = parse_scores(cells, sample.table.decimal, sample.keys.words)
    yes, no, numbers = (np.sum(parsed.kinds.get(kind, 0)) for kind in (CellKind.YES, CellKind.NO, CellKind.NUMBER))
    is_answers = yes + no > 0.9 * (filled := as_text(cells).count()) and not numbers
    if numbers > 0.5 * filled:
        scores = parse_numbers(cells, sample.table.decimal)
        are_fractions = (scores % 1 > 0).any() and (is_sure or 0 <= np.nanmin(scores) <= np.nanmax(scores) <= 1)
        is_telling = is_named or (are_fractions and sample.section != "truth")
        return "scores" if is_telling and _says_no(decision, sample, name) else None
    if is_answers and (is_sure or sample.keys.label):
        return "answers" if _says_no(decision, sample, name) else None
    is_each_once = pairs.n_unique(["id", "name"]) == pairs.height  # or else it says who gave each
    is_about_pairs = varies or (is_named and sample.keys.label)
    return "answers" if is_about_pairs and is_each_once and 1 < cells.n_unique() <= _MOST_ANSWERS else None


def _beside_names(sample: Sample, name: str) -> pl.Series | None:
    """A column's value for each pair of a long or list input, if it has one for each."""
    cells = sample.cells(name)
    if sample.keys.label or isinstance(cells.dtype, pl.Struct):
        return None if cells.dtype.is_nested() else cells
    lists = read_value_lists(cells)
    lengths = np.bincount(sample.pairs["row"], minlength=len(cells))
    fits = lengths_of(lists) == lengths
    if fits.mean() <= 0.9 or not lengths.any() or flatten(lists).dtype.is_nested():
        return None
    places = pl.int_range(len(sample.pairs), eager=True)
    return flatten(lists.filter(fits)).gather(
        places.set(pl.Series(~np.repeat(fits, lengths)), None).rank().cast(int) - 1
    )


def _says_no(decision: DecisionSection, sample: Sample, name: str) -> bool:
    """Whether some value in the whole input could miss a cut-off. Those on another scale than 0 to 1 always could."""
    highest = max([decision.general_cutoff, *(decision.cutoffs.cutoffs.values() if decision.cutoffs else ())])
    for cells in sample.whole(name):
        cells = cells if sample.keys.label else flatten(read_value_lists(cells))
        scores = parse_scores(cells, sample.table.decimal, sample.keys.words).values.cast(pl.Float64).to_numpy()
        is_low = scores < 1 if sample.section == "truth" else ~_reaches(decision, scores, highest)
        has_a_choice = decision.is_auto and len(np.unique(scores)) > 1
        if is_low.any() or has_a_choice or (decision.cutoff is None and (scores > 1.001).any()):
            return True
    return False


def unread_decisions(decision: DecisionSection, sample: Sample) -> Iterator[str]:
    """Columns that show cut-offs other than the config's: as a number for each label, or by a yes or no."""
    if not (sample.unread and sample.has_values and sample.pairs.height >= ROWS_AS_PROOF):
        return
    pairs = sample.pairs
    ours = is_tagged(decision, sample)
    for (name, *others), cells in _beside_scores(sample):
        score = pl.col("value")
        theirs = pl.col("theirs")
        frame = pairs.with_columns(theirs=parse_scores(cells, sample.table.decimal).values.cast(pl.Float64), ours=ours)
        frame = frame.filter(theirs.is_finite())
        numbers = frame["theirs"]
        is_labels_own = any(fold(own) in fold(name) for own in frame["name"][:1].drop_nulls())
        if {*numbers.unique()} == {0, 1}:
            cutoff = score.filter(theirs == 1).min()
            tags = theirs == 1
        elif numbers.n_unique() > 1 or _CUTOFF_LIKE.search(name) or is_labels_own:
            cutoff = theirs.first()
            tags = score >= theirs
            is_in_range = numbers.is_between(pairs["value"].min(), pairs["value"].max()).all()
            frame = frame.filter(follows_from(numbers, frame["name"]) and is_in_range)
        else:
            continue
        by_label = frame.group_by("name", maintain_order=True).agg(
            cutoff=cutoff.round(7),
            fits=(tags == (score >= cutoff)).all(),
            differs=(tags != pl.col("ours")).any(),
            tags=tags.any(),
        )
        moved = by_label.filter("differs", "tags")
        if moved.height and by_label["fits"].all():
            cutoffs = dict(decision.cutoffs.cutoffs if decision.cutoffs else {}) | dict(moved["name", "cutoff"].rows())
            seems = "seems to show that production uses other cut-offs than the config"
            seems = f"with {quoted(others, 3)} {seems}" if others else seems
            readings: dict[str, Keys] = {
                "it does": {"decision.cutoffs": cutoffs},
                "it does not": {"ignore": [name, *others]},
            }
            yield sample.ask(name, seems, readings, ignorable=False)
            return


def _beside_scores(sample: Sample) -> Iterator[tuple[list[str], pl.Series]]:
    """What unread columns say about each pair: beside it, for its row, by naming it, or in a column of its own."""
    pairs = sample.pairs
    siblings = defaultdict[str, dict[str, str]](dict)
    labels = Names(pairs["name"].drop_nulls().unique())
    for name in sample.unread:
        if label := max((each for each in labels.names if fold(each) in fold(name)), key=len, default=""):
            siblings[fold(name).replace(fold(label), "")][label] = name
        if not sample.input.layout.is_dense and (cells := _beside_names(sample, name)) is not None:
            yield [name], cells
        elif (named := names_in(sample, name, labels)) is not None:
            pair = pl.format("{} {}", "row", pl.col("name").str.to_lowercase())
            yield [name], pairs.select(pair).to_series().is_in(named.select(pair).to_series().implode())
        elif _CUTOFF_LIKE.search(name) and not label:
            yield [name], sample.cells(name).gather(pairs["row"])
    for columns in siblings.values():
        own = {label: cells for label, name in columns.items() if not (cells := sample.cells(name)).dtype.is_nested()}
        if own:
            firsts = pairs["name"].replace_strict(list(own), np.arange(len(own)) * len(sample.ids), default=None)
            yield [columns[label] for label in own], pl.concat(map(as_text, own.values())).gather(firsts + pairs["row"])


def is_tagged(decision: DecisionSection, sample: Sample) -> pl.Series:
    """Which of a model's pairs the config would tag."""
    own = (
        {fold(sample.options.aliases[name]): each for name, each in decision.cutoffs.cutoffs.items()}
        if decision.cutoffs
        else {}
    )
    names = sample.pairs["name"]
    scores = sample.pairs["value"].to_numpy()
    cutoffs = names.str.to_lowercase().replace_strict(own, default=decision.general_cutoff, return_dtype=pl.Float64)
    return pl.Series(_reaches(decision, scores.astype(np.float32), cutoffs.to_numpy().astype(np.float32)))


def _reaches(decision: DecisionSection, scores: Floats, cutoffs: Floats | float) -> Mask:
    return scores > cutoffs if decision.rule == ">" else scores >= cutoffs
