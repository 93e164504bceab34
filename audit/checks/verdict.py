"""Runs the guards and every kind of check, and gives the verdict. With corrections there are two truths."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import cached_property

import numpy as np

from audit.checks.corrections import corrections_flaw, with_and_without
from audit.checks.flaws import Flaw
from audit.checks.guards import find_flaws
from audit.checks.minimums import Optimism, Tested, check_minimums, optimism_of
from audit.checks.regression import compare_with_baseline
from audit.checks.standard import Standard, has_every_tag, standard_for
from audit.checks.uncovered import Uncovered, find_uncovered
from audit.checks.uncovered_flaw import uncovered_flaw
from audit.checks.waivers import WaiverStates, apply_waivers
from audit.checks.what_if import LabelRules
from audit.dataset.load import Dataset
from audit.inputs.bins import bin_names
from audit.measure.measurement import Measurement
from audit.measure.tally import TruthCounts
from audit.model.checks import Check, CheckKey, Slice
from audit.model.report import Comparison
from audit.model.terms import Verdict, gravest
from audit.stats.counts import FP, TP, CountTables
from audit.stats.paired import PairedComparison
from audit.stats.rates import ConfusionArray, N, RateTable

_Tables = dict[Slice | None, RateTable]  # of the whole, and of each slice


@dataclass(frozen=True)
class Findings:
    """The figures and the checks under one truth, before waivers."""

    tables: _Tables
    standard: Standard
    tested: dict[CheckKey, Tested]
    regressions: list[Check]
    comparison: Comparison | None
    pairing: PairedComparison | None

    @property
    def whole(self) -> RateTable:
        return self.tables[None]

    @property
    def slices(self) -> dict[Slice, RateTable]:
        return {where: table for where, table in self.tables.items() if where}

    @property
    def checks(self) -> list[Check]:
        return [*(each.check for each in self.tested.values()), *self.regressions]


@dataclass(frozen=True)
class Judgement:
    """The checks that stand, and all that they rest on."""

    found: Findings
    uncorrected: Findings | None
    deciding: list[Findings]  # a check must pass in each of these
    checks: list[Check]
    flaws: list[Flaw]
    uncovered: Uncovered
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
        return verdict_of(self.checks)


def verdict_of(checks: Sequence[Check]) -> Verdict:
    """The gravest status of the checks that are not waived. Without any check it is inconclusive."""
    return gravest("pass" if check.waived else check.status for check in checks) or "inconclusive"


def judge(dataset: Dataset, measurement: Measurement, today: date) -> Judgement:
    """Runs the guards, and then the checks, with the corrections and without."""
    tally = measurement.tally
    uncovered = find_uncovered(dataset, tally)
    gap = uncovered_flaw(dataset, tally, uncovered)
    flaws = find_flaws(dataset, measurement, gap)
    tables = _rate_tables(dataset, measurement, tally.counts)
    optimism = optimism_of(tables[None], _cross_fitted_confusion(measurement))

    def findings(counts: TruthCounts, tables: _Tables) -> Findings:
        standard = standard_for(dataset, tally, counts, tables, uncovered, flaws)
        return _check_truth(dataset, measurement, counts, tables, standard, optimism)

    found = findings(tally.counts, tables)
    deciding = [found]
    checks = found.checks
    uncorrected = None
    corrections = None
    if tally.uncorrected:
        uncorrected = findings(tally.uncorrected, _rate_tables(dataset, measurement, tally.uncorrected))
        corrections = corrections_flaw(dataset, found.checks, uncorrected.checks)
        if not dataset.config.truth.allow_biased:
            deciding.append(uncorrected)
            checks = with_and_without(found.checks, uncorrected.checks)

    # A small gap is a flaw only if it tips a check.
    tips = [key for each in deciding for key, (_, test, at) in each.tested.items() if test.is_tipped[at]]
    tipping = uncovered_flaw(dataset, tally, uncovered, tips) if tips else gap
    reported = [tipping if flaw is gap else flaw for flaw in flaws] if gap else [*flaws, tipping]
    checks, waivers = apply_waivers(checks, dataset.spec.waivers, today)
    return Judgement(
        found, uncorrected, deciding, checks, list(filter(None, [*reported, corrections])), uncovered, waivers
    )


def rules_by_label(dataset: Dataset, measurement: Measurement, judgement: Judgement) -> dict[int, LabelRules]:
    """What each label that has scores is held to, so that it can be judged at other cut-offs."""
    spec = dataset.spec
    pairing = judgement.found.pairing
    edges = [each.pairing.worse_between() for each in judgement.deciding if each.pairing]
    surely = edges[0][0] if edges else 0
    possibly = np.max([own for _, own in edges], axis=0) if edges else np.zeros(len(spec.minimums))
    standards = [each.standard for each in judgement.deciding]
    auto_labels = set(dataset.auto_labels)
    slice_minimums = dataset.config.minimums.slices.active()
    return {
        at: LabelRules(
            at=at,
            minimums=spec.minimums[at],
            slice_minimums=slice_minimums,
            standards=standards,
            cross_fit=analysis.cross_fit,
            max_drop=pairing.max_drop if pairing else 0,
            worse_between=(surely, possibly[at]),
            is_auto=at in auto_labels,
        )
        for at, analysis in measurement.analyses.items()
    }


def _rate_tables(dataset: Dataset, measurement: Measurement, counts: TruthCounts) -> _Tables:
    labels = len(dataset.spec.labels.names)
    guards = measurement.guards if dataset.is_weighted else None
    tables: _Tables = {None: RateTable(counts.whole, labels, guards)}
    columns = zip(dataset.config.items.sliced, measurement.tally.slice_values, counts.slices, strict=True)
    for column, values, counted in columns:
        reviewed = counted.by_slice()
        nothing = CountTables(counted.cells.clear(), counted.items.clear(), counted.averaged)
        bins = [name for name in bin_names(dataset.config.items.edges_of(column)) if name in values]
        for value in [*bins, *sorted(values.difference(bins))]:
            tables[Slice(column=column, value=value)] = RateTable(reviewed.get(value, nothing), labels, guards)
    return tables


def _check_truth(
    dataset: Dataset,
    measurement: Measurement,
    counts: TruthCounts,
    tables: _Tables,
    standard: Standard,
    optimism: Optimism,
) -> Findings:
    config = dataset.config
    tally = measurement.tally
    confusion = tables[None].confusions["label"]
    unreviewed_tags = tally.tags[0] - confusion[N, TP] - confusion[N, FP]
    is_whole = has_every_tag(confusion, unreviewed_tags) & dataset.has_design
    tested = {each.check.key: each for each in check_minimums(tables, dataset.spec, standard, optimism, is_whole)}
    if not counts.pairs:
        return Findings(tables, standard, tested, [], None, None)
    max_drop = config.baseline.max_drop if config.baseline else 0
    pairing = PairedComparison(counts.pairs, len(dataset.spec.labels.names), max_drop, config.minimums.min_count)
    comparison, regressions = compare_with_baseline(dataset, tally, pairing)
    return Findings(tables, standard, tested, regressions, comparison, pairing)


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
