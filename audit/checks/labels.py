"""The report's entry for each label, and the order in which they need attention."""

from collections.abc import Sequence

from audit.checks.advice import advise
from audit.checks.best_way import with_best_way
from audit.checks.curation import agreement_by_label
from audit.checks.detail import judge_detail
from audit.checks.figures import ReportFields, figures_of, rates_of
from audit.checks.mistakes import confusions_by_label
from audit.checks.more_reviews import Forecaster
from audit.checks.verdict import Judgement, rules_by_label
from audit.checks.ways_out import ways_out
from audit.common import limits
from audit.dataset.load import Dataset
from audit.measure.label_curve import point_fields
from audit.measure.measurement import Measurement
from audit.model.checks import Check, is_waived
from audit.model.report import Items
from audit.model.terms import gravest, severity_rank
from audit.stats.counts import FN, TP
from audit.stats.rates import N, W


def label_entries(dataset: Dataset, measurement: Measurement, judgement: Judgement, items: Items) -> list[ReportFields]:
    """The fields of each label's `LabelFigures`, in the labels' order."""
    spec = dataset.spec
    checks = judgement.checks_by_label
    entries = _plain_entries(dataset, measurement, judgement, items)
    rules = rules_by_label(dataset, measurement, judgement)
    found, triage = ways_out(dataset, measurement, judgement, rules)
    forecaster = Forecaster(dataset, measurement.tally, judgement)
    for at, name in enumerate(spec.labels.names):
        advice = advise(at, checks[name], found.get(at), at in rules, forecaster)
        entries[at].update(
            advice=advice and with_best_way(advice, triage.get(at), at in rules, items, dataset),
            triage=triage.get(at),
            waived=is_waived(checks[name]),
        )

    unmet = [at for at, entry in enumerate(entries) if entry["advice"]]
    for at, confusions in confusions_by_label(measurement, unmet).items():
        entries[at]["confusions"] = confusions

    order = sorted(range(len(entries)), key=lambda at: _need(entries[at], checks[entries[at]["label"]]))
    for rank, at in enumerate(order):
        entries[at].update(rank=rank, detailed=rank < limits.DETAILED_LABELS)
    for at, detail in measurement.details(order[: limits.DETAILED_LABELS]).items():
        curve, trade_off = judge_detail(detail, rules[at], entries[at]["status"], found.get(at))
        entries[at].update(curve=curve, trade_off=trade_off)
        if spec.prices:
            entries[at]["prices"]["other_ratios"] = detail.other_ratios
    return entries


def _plain_entries(
    dataset: Dataset, measurement: Measurement, judgement: Judgement, items: Items
) -> list[ReportFields]:
    spec = dataset.spec
    tables = judgement.found.whole
    entries = figures_of(tables, "label")
    accuracy = rates_of(tables.accuracy(), "no item was reviewed for this label")
    npv = rates_of(tables.npv(), "no reviewed item is left untagged")
    counts, weights = (tables.confusions["label"][kind].T.tolist() for kind in (N, W))
    tagged = measurement.tally.tags[0].tolist()
    cutoffs = spec.model.cutoffs.tolist()
    disputed = measurement.tally.curation.disputed.tolist()
    agreement = agreement_by_label(measurement.tally)
    for at, (name, entry) in enumerate(zip(spec.labels.names, entries, strict=True)):
        analysis = measurement.analyses.get(at)
        prices = spec.prices[at] if spec.prices else None
        total = sum(weights[at])
        entry.update(
            label=name,
            children=[spec.labels.with_finer.names[child] for child in spec.labels.tree.children.get(at, ())],
            averaged=at < spec.labels.averaged,
            status=gravest(check.status for check in judgement.checks_by_label[name]),
            minimums=spec.minimums[at],
            guideline=spec.guidelines.get(at),
            cutoff=cutoffs[at] if analysis else None,
            tagged=tagged[at],
            unknown=items.audited - int(sum(counts[at])),
            disputed=disputed[at],
            agreement=agreement[at],
            accuracy=accuracy[at],
            npv=npv[at],
            prevalence=(weights[at][TP] + weights[at][FN]) / total if total else None,
            **{key: getattr(analysis, key, None) for key in ("average_precision", "roc_auc", "cross_fitted")},
        )
        for key, tags in (("flag_everything", items.scored), ("flag_nothing", 0)):
            number, weight = (_all_or_nothing(sums[at], tags > 0) for sums in (counts, weights))
            entry[key] = point_fields(number, weight, spec.minimums[at], prices) | {"cutoff": None, "tagged": tags}
        if prices:
            entry["cost"] = point_fields(counts[at], weights[at], {}, prices)["cost"]
            entry["prices"] = {"miss": prices[0], "false_alarm": prices[1], "cheapest": analysis and analysis.cheapest}
    return entries


def _all_or_nothing(outcomes: Sequence[float], is_all_flagged: bool) -> list[float]:
    tp, fp, fn, tn = outcomes
    return [tp + fn, fp + tn, 0, 0] if is_all_flagged else [0, 0, tp + fn, fp + tn]


def _need(entry: ReportFields, checks: Sequence[Check]) -> tuple[int, float, float]:
    margins = [
        (check.bound if check.status == "inconclusive" and check.bound is not None else check.value) - check.minimum
        for check in checks
        if check.value is not None and check.minimum is not None
    ]
    return severity_rank(entry["status"]), min(margins, default=0), entry["f1"].get("value", 2)
