"""Runs the searches of every label: for its false alarms and its misses, and for the new ones among each."""

from collections.abc import Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from audit.common.arrays import Ints, Mask
from audit.compute.workers import ThreadWorkers
from audit.explain.candidates import sources_in
from audit.explain.gathering import GatheredCases
from audit.explain.search import PatternSearch
from audit.explain.traits import Trait
from audit.stats.association import Cases
from audit.stats.counts import FN, FP, TP

_FALSE_PATTERNS = 0.05  # at most, as a share of the labels whose mistakes are random
_CASES_AT_ONCE = 20_000  # whose texts are split into words together


class FoundTrait(NamedTuple):
    """A trait that stands out."""

    label: int
    outcome: int  # FP or FN
    trait: Trait
    is_of_the_new: bool  # and not of all such mistakes


def find_all(gathered: GatheredCases, attributes: Sequence[str]) -> list[FoundTrait]:
    """By label and search, and within each the strongest first."""
    cases = gathered.cases.sort("label", "key")
    labels = cases["label"].to_numpy()
    portions = np.searchsorted(labels, labels) // _CASES_AT_ONCE
    parts = cases.with_columns(portion=portions).partition_by("portion")
    found = ThreadWorkers().map(partial(_search_portion, gathered, attributes), parts)
    return [each for own in found for each in own]


def _search_portion(gathered: GatheredCases, attributes: Sequence[str], cases: pl.DataFrame) -> list[FoundTrait]:
    gathered = gathered.of_cases(cases)
    keys, weights, groups, is_background = (
        gathered.items[name].to_numpy() for name in ("key", "weight", "group", "is_background")
    )
    columns = {attribute: gathered.column(attribute) for attribute in attributes}
    sources = [source for name, column in columns.items() for source in sources_in(name, column, is_background)]
    found: dict[tuple[int, int, Trait], FoundTrait] = {}
    for (label,), own in cases.partition_by("label", as_dict=True).items():
        searches = list(_searches(own, np.searchsorted(keys, own["key"].to_numpy())))
        alpha = _FALSE_PATTERNS / max(2, len(searches))
        for outcome, is_of_the_new, rows, is_wrong in searches:
            tested = Cases.of(is_wrong, weights[rows], groups[rows])
            for trait in PatternSearch(sources, columns, rows).find(tested, alpha):
                found.setdefault((label, outcome, trait), FoundTrait(label, outcome, trait, is_of_the_new))
    return list(found.values())


def _searches(cases: pl.DataFrame, rows: Ints) -> Iterator[tuple[int, bool, Ints, Mask]]:
    """Each holds some mistakes against the items that were caught."""
    outcomes = cases["outcome"].to_numpy()
    is_paired = cases["was_right"].is_not_null().to_numpy()
    was_right = cases["was_right"].fill_null(False).to_numpy()
    is_caught = outcomes == TP
    for outcome in (FP, FN):
        is_wrong = outcomes == outcome
        is_new = is_wrong & was_right
        if is_wrong.any():
            yield outcome, False, rows[is_wrong | is_caught], is_wrong[is_wrong | is_caught]
        if 0 < is_new.sum() < is_wrong.sum():
            is_case = is_new | (is_caught & is_paired)
            yield outcome, True, rows[is_case], is_new[is_case]
