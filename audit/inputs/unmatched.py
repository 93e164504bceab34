"""Labels that one input has and the other lacks, and what could be behind that."""

import difflib
import re
from collections import defaultdict
from itertools import chain

import polars as pl

from audit.common.names import Names, fold, label_in
from audit.common.questions import Keys, Question
from audit.common.wording import count, quote, quoted, suggestion
from audit.config.schema import Config
from audit.inputs.labels import LabelSet, ParsedInput, missing_from_some_files
from audit.inputs.near import bare, describe_difference, near_pairs


def unmatched_labels(config: Config, labels: LabelSet, sides: list[ParsedInput]) -> list[str]:
    """The problems of labels that are spelled in two ways, or else of those that a dense input has no column for."""
    ours = list(sides[0].likely_labels)
    theirs = list(sides[-1].likely_labels)
    if near := _spelled_two_ways(config, labels, sides, ours, theirs):
        return [near]
    own = Names(labels.with_finer.names)
    problems = []
    pairs = {side.input.role: own.pair_with(Names(side.names)) for side in sides if side.is_dense}
    lacking = {role: labels.lacking_among(set(found.values())) for role, found in pairs.items()}
    for side in (side for side in sides if side.is_dense):
        found = pairs[side.input.role]
        if absent := list(dict.fromkeys(chain.from_iterable(lacking[side.input.role].values()))):
            readings = _renamings(_only(ours, theirs), _only(theirs, ours))
            if kept := [name for name in labels.names if not any(each[name] for each in lacking.values())]:
                readings |= {"what either file lacks need not be audited, nor published": {"labels": kept}}
            if len(absent) == 1 and not (labels.none_label or config.labels):
                readings |= {'it stands for "no label"': {"decision.none_label": absent[0]}}
            spare = [name for name in side.names if name not in found]
            problems.append(_no_column(side, absent, spare, readings, kept))
        problems += missing_from_some_files(side.input, list(found))
    return problems


def _spelled_two_ways(
    config: Config, labels: LabelSet, sides: list[ParsedInput], ours: list[str], theirs: list[str]
) -> Question | None:
    if not (unmatched := _only(ours, theirs) + _only(theirs, ours)):
        return None
    audited = Names(labels.names)
    listed = Names(config.labels or ())
    aliased = Names(config.aliases)
    near = near_pairs(*(pl.Series(each, dtype=pl.String) for each in (ours, theirs)))
    pairs = {
        other: own
        for other, own in (near | _second_spellings(unmatched, _only(ours, unmatched))).items()
        if fold(other) != fold(own) and (own in audited or other in audited)
        if not (own in listed and other in listed) and other not in aliased
    }
    if not pairs:
        return None
    other, own = next(iter(pairs.items()))
    aliases = defaultdict(list)
    for label, alias in (pair[::-1] if pair[1] in audited else pair for pair in pairs.items()):
        aliases[label].append(alias)
    same: Keys = {"aliases": dict(aliases)}
    for side, names, long, short in ((sides[1], theirs, other, own), (sides[0], ours, own, other)):
        options = side.input.options
        pattern = long.replace(short, "{label}", 1)
        takes_a_pattern = options.source.columns == "{label}" and not options.source.vector
        if takes_a_pattern and short in long and {label_in(name, pattern) for name in names} <= {*ours, *theirs}:
            same = {f"{options.section}.columns": pattern}
    return Question(
        f"Between {sides[0].input.name} and {sides[1].input.name}, "
        f"{count(len(pairs), 'label differs', 'labels differ')} {describe_difference(other, own)}.",
        {"they are the same": same, "they are not": {"aliases": {name: [name] for name in pairs}}},
    )


def _second_spellings(unmatched: list[str], shared: list[str]) -> dict[str, str]:
    """The unmatched names that nearly are a label which both inputs have. In a code, a point or a zero counts."""
    own, others = (bare(pl.Series(each, dtype=pl.String)) for each in (unmatched, shared))
    by_bare = dict(zip(others, shared, strict=True))
    return {name: by_bare[key] for name, key in zip(unmatched, own, strict=True) if key in by_bare and key.isalpha()}


def _only(names: list[str], others: list[str]) -> list[str]:
    known = Names(others)
    return [name for name in names if name not in known]


def _renamings(ours: list[str], theirs: list[str]) -> dict[str, Keys]:
    """If the truth has one label that the model lacks, it may be the old name of one that the truth lacks."""
    likeliest = difflib.get_close_matches(theirs[0], ours, 1, cutoff=0) if len(theirs) == 1 else []
    return {f"{quote(theirs[0])} was renamed to that": {"aliases": {own: theirs}} for own in likeliest}


def _no_column(
    side: ParsedInput, absent: list[str], spare: list[str], readings: dict[str, Keys], kept: list[str]
) -> str:
    what = f"the label {quote(absent[0])}" if len(absent) == 1 else f"{count(len(absent), 'label')}: {quoted(absent)}"
    hint = f" {suggestion(absent[0], spare).replace('The choices', 'Its other columns')}" if spare else ""
    cause = f"{side.input.name} has no column for {what}.{hint}"
    if len(spare) == len(side.names):
        keys = f"[{side.input.options.section}] columns, tags, label or vector"
        return f"{cause} Say how the labels are laid out with {keys}, and check `labels` and [aliases]."
    is_about = (each for each in kept if re.search(rf"(?i)(^|[\W_]){re.escape(each)}($|[\W_])", absent[0]))
    if side.input.role == "predictions" and (label := next(is_about, None)):
        cause += (
            f" If {quote(absent[0])} corrects {quote(label)}, copy its answers over those: left out, it would hide the "
            "mistakes that it shows."
        )
    fix = "Add it, with an answer in every row" if side.input.role == "truth" else "Add it"
    return Question(
        f"{cause} {fix}, or give a label's other names under [aliases], or its parent under [parents].", readings
    )
