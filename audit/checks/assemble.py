"""The check step: puts the verdict, the figures and the warnings together as one `Report`."""

from audit.checks.curation import curation_of
from audit.checks.figures import ReportFields, figures_of, summary_of
from audit.checks.labels import label_entries
from audit.checks.live import measure_live
from audit.checks.mistakes import report_mistakes
from audit.checks.more_reviews import Forecaster, total_advice
from audit.checks.notices import audit_notices
from audit.checks.summary import summarise_verdict
from audit.checks.verdict import Findings, judge, verdict_of
from audit.checks.waivers import apply_waivers
from audit.checks.weak_slices import find_weak_slices, weaker_slices
from audit.dataset.join_stats import JoinTopic
from audit.dataset.load import Dataset
from audit.measure.measurement import Measurement
from audit.model.report import Items, Report, Run


def assemble_report(run: Run, dataset: Dataset, measurement: Measurement) -> Report:
    """Judges a measurement, with and without the curators' corrections, and returns the whole report."""
    config = dataset.config
    tally = measurement.tally
    names = dataset.spec.labels.names
    today = run.started.date()
    judgement = judge(dataset, measurement, today)
    found = judgement.found
    uncorrected = judgement.uncorrected
    items = _items(dataset, measurement, found)
    mistakes = report_mistakes(dataset, measurement)
    labels = label_entries(dataset, measurement, judgement, items)
    worst_first = sorted(labels, key=lambda entry: entry["rank"])
    deciding = {
        check.label for check in judgement.checks if check.status == judgement.verdict != "pass" and not check.waived
    }
    blocking = [entry["label"] for entry in worst_first if entry["label"] in deciding]
    weak = find_weak_slices(found.whole, found.slices, dataset.spec, config.minimums)
    weaker = weaker_slices(found.whole, found.slices)
    by_label = {entry["label"]: entry["advice"] for entry in labels}
    advice = total_advice(Forecaster(dataset, tally, judgement), by_label)
    more_reviews = advice.more_items if advice and all(by_label[name].more_items for name in blocking) else None
    can_move = bool(blocking) and all(by_label[name].cutoff is not None for name in blocking)

    fields: ReportFields = {
        "name": config.name,
        "verdict": judgement.verdict,
        "summary": summarise_verdict(judgement, blocking, weak, more_reviews, can_move),
        "blocking": blocking,
        "advice": advice,
        "round": dataset.plan and dataset.plan.round,
        "waivers": judgement.waivers.used,
        "run": run.model_copy(update={"inputs": dataset.inputs}),
        "items": items,
        "coverage": judgement.uncovered.as_reported(dataset, tally, run.id),
        "rule": config.decision.rule,
        "min_count": config.minimums.min_count,
        "confidence": config.minimums.confidence or None,
        "labels": labels,
        **{scope: figures_of(found.whole, scope)[0] for scope in ("micro", "macro", "any")},
        "checks": judgement.checks,
        "warnings": audit_notices(dataset, measurement, judgement, weak),
        "slices": [
            {**dict(where), "items": tables.audited, "weaker": where in weaker, **summary_of(tables, names)}
            for where, tables in found.slices.items()
        ],
        "comparison": found.comparison,
        "live": measure_live(dataset, measurement, judgement.flaws),
        "curation": curation_of(dataset, tally),
        "mistakes": mistakes,
    }
    if uncorrected:
        answers = {key: tally.join_stats.corrected[key] for key in ("answers", "pairs", "changed")}
        verdict = verdict_of(apply_waivers(uncorrected.checks, dataset.spec.waivers, today)[0])
        fields["corrections"] = {**answers, "verdict": verdict, **summary_of(uncorrected.whole, names)}
    if config.costs:
        total = sum(entry["cost"] for entry in labels if entry["averaged"])
        fields["costs"] = {"total": total, "chosen_by": config.costs.chosen_by, "why": config.costs.why}
    return Report.model_validate(fields)


def _items(dataset: Dataset, measurement: Measurement, found: Findings) -> Items:
    join_stats = measurement.tally.join_stats
    counted = found.whole.counted
    scored = join_stats["predictions", JoinTopic.ITEMS].count
    return Items(
        scored=scored,
        reviewed=join_stats["truth", JoinTopic.ITEMS].count,
        audited=found.whole.audited,
        unlisted=scored - measurement.tally.counts.sample["reviewed"],
        unscored=join_stats["truth", JoinTopic.UNSCORED].count,
        groups=len(counted.groups) if counted.is_grouped else None,
        represented=counted.represented if dataset.is_weighted else None,
    )
