"""The explain step: adds patterns to a report, and marks the mistakes that have them."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import replace

import polars as pl

from audit.checks.mistakes import report_mistakes
from audit.dataset.load import Dataset
from audit.explain.counting import SUM_NAMES, count_findings
from audit.explain.finding import FoundTrait, find_all
from audit.explain.gathering import gather_cases
from audit.measure.measurement import Measurement
from audit.model.patterns import Pattern
from audit.model.report import Report
from audit.stats.counts import FP, TP
from audit.stats.rates import N, W


def with_patterns(report: Report, dataset: Dataset, measurement: Measurement) -> tuple[Report, Measurement]:
    """Both with the patterns of the labels that do not pass. No figure and no verdict changes."""
    searched = dataset.spec.searched
    labels = [at for at, each in enumerate(report.labels) if each.is_unmet]
    if not (searched and labels):
        return report, measurement
    findings = find_all(gather_cases(dataset, measurement, labels), list(searched))
    if findings:
        report, measurement = _with_findings(report, dataset, measurement, findings)
    mistakes = report.mistakes.model_copy(update={"searched": list(dict.fromkeys(searched.values()))})
    return report.model_copy(update={"mistakes": mistakes}), measurement


def _with_findings(
    report: Report, dataset: Dataset, measurement: Measurement, findings: list[FoundTrait]
) -> tuple[Report, Measurement]:
    counts = count_findings(dataset, findings, measurement.workspace)
    names = []
    fields: dict[int, dict[str, list[Pattern]]] = defaultdict(lambda: defaultdict(list))
    for finding, sums in zip(findings, counts.sums.tolist(), strict=True):
        pattern = _as_pattern(finding, dict(zip(SUM_NAMES, sums, strict=True)), dataset, measurement)
        fields[finding.label]["new_patterns" if finding.is_of_the_new else "patterns"].append(pattern)
        names.append(pattern.name)

    tally = measurement.tally
    assert tally.mistakes is not None
    in_words = pl.col("patterns").list.eval(pl.element().replace_strict(dict(enumerate(names)), return_dtype=pl.String))
    examples = replace(counts.examples, listed=counts.examples.listed.with_columns(in_words))
    measurement = replace(measurement, tally=replace(tally, mistakes=tally.mistakes.with_examples(examples)))
    labels = [each.model_copy(update=fields[at]) if at in fields else each for at, each in enumerate(report.labels)]
    return report.model_copy(update={"labels": labels, "mistakes": report_mistakes(dataset, measurement)}), measurement


def _as_pattern(finding: FoundTrait, sums: Mapping[str, float], dataset: Dataset, measurement: Measurement) -> Pattern:
    spec = dataset.spec
    label, outcome, trait, *_ = finding
    confusion = measurement.curve_inputs.confusion[:, :, label]
    right, wrong = confusion[W, [TP, outcome]]
    having = sums["wrong_weight"] + sums["right_weight"]
    items = sums["wrong"] + sums["right"]
    has_others = confusion[N, TP] + confusion[N, outcome] > items
    is_everywhere = spec.providers[trait.attribute] != ["truth"] or not measurement.tally.is_partial
    is_compared = spec.baseline and spec.baseline.has_label[label]
    return Pattern(
        mistake="false alarm" if outcome == FP else "miss",
        column=spec.searched[trait.attribute],
        match=trait.match,
        value=trait.value,
        mistakes=int(sums["wrong"]),
        items=int(items),
        share=_share(sums["wrong_weight"], wrong),
        within=_share(sums["right_weight"], having),
        without=_share(right - sums["right_weight"], right + wrong - having) if has_others else None,
        tags=int(sums["tags"]) if is_everywhere else None,
        new=int(sums["new"]) if is_compared else None,
        all_new=int(sums["all_new"]) if is_compared else None,
    )


def _share(part: float, whole: float) -> float:
    """Sums of the same weights in another order differ in their last digits."""
    return min(1, max(0, round(float(part / whole), 12)))
