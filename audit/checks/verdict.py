"""Runs every kind of check under one truth, and gives the verdict. With corrections there are two truths."""

from collections import defaultdict
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from audit.checks.bias import evidence_of_bias
from audit.checks.flaws import Flaw, find_flaws
from audit.checks.minimums import check_minimums
from audit.checks.outdated import Growth, find_growth
from audit.checks.regression import compare_with_baseline
from audit.checks.waivers import WaiverStates, apply_waivers
from audit.checks.what_if import LabelRules
from audit.dataset.load import Dataset
from audit.measure.measurement import Measurement
from audit.measure.tally import TruthCounts
from audit.model.checks import Check, Slice
from audit.model.report import Comparison
from audit.model.terms import Verdict, gravest
from audit.stats.counts import CountTables
from audit.stats.paired import PairedComparison
from audit.stats.rates import ConfusionArray, RateTable


@dataclass(frozen=True)
class Judgement:
    """The figures, the checks and the verdict under one truth."""

    whole: RateTable
    slices: dict[Slice, RateTable]
    comparison: Comparison | None
    checks: list[Check]
    flaws: list[Flaw]
    growth: Growth
    bias: str | None  # the evidence of it, in words
    pairing: PairedComparison | None
    waivers: WaiverStates

    @cached_property
    def checks_by_label(self) -> dict[str | None, list[Check]]:
        """The checks of each label, and under None those of the averages."""
        found: dict[str | None, list[Check]] = defaultdict(list)
        for check in self.checks:
            found[check.label].append(check)
        return found

    @cached_property
    def verdict(self) -> Verdict:
        """The gravest status of the checks that are not waived. Without any check it is inconclusive."""
        return gravest("pass" if check.waived else check.status for check in self.checks) or "inconclusive"


def judge(dataset: Dataset, measurement: Measurement, counts: TruthCounts, today: date) -> Judgement:
    """Runs every kind of check on `counts`."""
    config, tally = dataset.config, measurement.tally
    labels, guards = len(dataset.spec.labels.names), measurement.guards if dataset.is_weighted else None
    whole, slices = RateTable(counts.whole, labels, guards), {}
    for column, values, counted in zip(config.items.slices, tally.slice_values, counts.slices, strict=True):
        reviewed, nothing = counted.by_slice(), CountTables(counted.cells.clear(), counted.items.clear())
        for value in sorted(values):
            slices[Slice(column=column, value=value)] = RateTable(reviewed.get(value, nothing), labels, guards)
    growth, bias = find_growth(dataset, tally), evidence_of_bias(dataset, measurement, counts)
    flaws = find_flaws(dataset, tally, growth, is_biased=bias is not None)
    checks = check_minimums(whole, slices, dataset.spec, config.minimums, flaws, _cross_fitted_confusion(measurement))
    comparison = pairing = None
    if counts.pairs:
        max_drop = config.baseline.max_drop if config.baseline else 0
        pairing = PairedComparison(counts.pairs, labels, max_drop, config.minimums.min_count)
        comparison, regressions = compare_with_baseline(dataset, tally, pairing)
        checks += regressions
    checks, waivers = apply_waivers(checks, dataset.spec.waivers, today)
    return Judgement(whole, slices, comparison, checks, flaws, growth, bias, pairing, waivers)


def rules_by_label(dataset: Dataset, measurement: Measurement, judgement: Judgement) -> dict[int, LabelRules]:
    """What each label that has scores is held to, so that it can be judged at other cut-offs."""
    spec, pairing = dataset.spec, judgement.pairing
    surely, possibly = pairing.worse_between() if pairing else (0, np.zeros(len(spec.minimums)))
    return {
        at: LabelRules(
            label=spec.labels.names[at],
            minimums=spec.minimums[at],
            section=dataset.config.minimums,
            flaws=judgement.flaws,
            cross_fit=analysis.cross_fit,
            max_drop=pairing.max_drop if pairing else 0,
            worse_between=(surely, possibly[at]),
        )
        for at, analysis in measurement.analyses.items()
    }


def _cross_fitted_confusion(measurement: Measurement) -> ConfusionArray | None:
    """Today's counts, with the cross-fitted ones in place of those of each tuned cut-off that is not certified."""
    if not measurement.is_tuned_on_this_truth:
        return None
    inputs = measurement.curve_inputs
    confusion = inputs.confusion.copy()
    for label, analysis in measurement.analyses.items():
        if analysis.cross_fit and analysis.cross_fit.certified != inputs.lowest_flagged[label]:
            confusion[:, :, [label]] = analysis.cross_fit.applied_to(confusion[:, :, [label]])
    return confusion
