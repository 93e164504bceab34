"""The checks of the kind `minimum`: each metric against its minimum, overall and within slices."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from audit.checks.minimum_test import MinimumTest
from audit.checks.standard import Standard
from audit.common.arrays import Floats, Mask
from audit.inputs.spec import AuditSpec
from audit.model.checks import Check, Slice
from audit.model.terms import METRICS, Metric, Scope
from audit.stats.intervals import SHOWN_ALPHA, RateEstimate, survives_holm
from audit.stats.rates import ConfusionArray, RateTable, in_macro, macro_value, value_of

Optimism = Mapping[tuple[Scope, Metric], Floats]
_Targets = dict[Scope, list[dict[Metric, float]]]  # the minimums of each label, or of an average


class Tested(NamedTuple):
    """A check, and the entry of the test that it came from."""

    check: Check
    test: MinimumTest
    at: int


def check_minimums(
    tables: Mapping[Slice | None, RateTable],
    spec: AuditSpec,
    standard: Standard,
    optimism: Optimism,
    has_every_tag: Mask,
) -> list[Tested]:
    """A check for each minimum that is set, in the whole and then in each slice."""
    names = spec.labels.names
    rules = standard.rules
    of_the_whole: _Targets = {
        "label": spec.minimums,
        "micro": [rules.micro.active()],
        "macro": [rules.macro.active()],
        "any": [rules.any.active()],
    }
    of_slices: _Targets = {"label": [rules.slices.active()] * len(names), "micro": [rules.slices.micro.active()]}

    def entries_of(where: Slice | None) -> Iterator[tuple[MinimumTest, int]]:
        for scope, each in (of_slices if where else of_the_whole).items():
            tests = {}
            for metric in METRICS:
                if (wanted := np.array([minimums.get(metric, 0) for minimums in each])).any():
                    tests[metric] = standard.test(
                        (scope, where, metric),
                        _estimate_to_test(tables[where], scope, metric, standard),
                        wanted,
                        optimism=optimism.get((scope, metric), 0),
                        has_every_tag=has_every_tag,
                    )
            for at, minimums in enumerate(each):
                yield from ((tests[metric], at) for metric in minimums if tests[metric].applies[at])

    entries = [entry for where in tables for entry in entries_of(where)]
    are_sure = np.ones(len(entries), bool)
    if rules.confidence or standard.is_in_rounds:
        chances = np.nan_to_num([test.chances[at] for test, at in entries], nan=1)
        are_sure = (
            survives_holm(chances, 1 - rules.confidence) if rules.confidence else chances * len(chances) < SHOWN_ALPHA
        )
    return [
        Tested(test.check(at, names[at] if test.scope == "label" else None, is_sure), test, at)
        for (test, at), is_sure in zip(entries, are_sure.tolist(), strict=True)
    ]


def _estimate_to_test(table: RateTable, scope: Scope, metric: Metric, standard: Standard) -> RateEstimate:
    """A macro average leaves out the labels that a sample has no case of. For a proof, they count as 0."""
    estimate = table.estimates[scope, metric]
    if scope != "macro" or standard.rules.confidence is not None:
        return estimate
    is_counted = in_macro(table.confusions["label"], metric)[table.averaged]
    unseen = np.count_nonzero(~is_counted & (standard.reviewed[None][table.averaged] < 1))
    return (
        replace(estimate, scale=estimate.scale * is_counted.sum() / (is_counted.sum() + unseen)) if unseen else estimate
    )


def optimism_of(whole: RateTable, cross_fitted: ConfusionArray | None) -> Optimism:
    """How far each figure lies above its cross-fitted one. Slices borrow that from the whole, and `any` from micro."""
    optimism: dict[tuple[Scope, Metric], Floats] = {}
    if cross_fitted is None:
        return optimism
    averaged = cross_fitted[:, :, whole.averaged]
    for metric in METRICS:
        expected: dict[Scope, Floats | float] = {
            "label": value_of(cross_fitted, metric),
            "micro": value_of(averaged.sum(axis=2, keepdims=True), metric),
            "macro": macro_value(averaged, metric),
        }
        for scope, value in expected.items():
            optimism[scope, metric] = whole.estimates[scope, metric].value - value
        optimism["any", metric] = optimism["micro", metric]
    return optimism
