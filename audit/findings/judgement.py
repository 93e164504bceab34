"""The figures and checks under one truth. With corrections there are two truths, and so two judgements."""

from dataclasses import dataclass
from functools import cached_property

from audit.config.model import METRICS, Metric, Verdict
from audit.findings.baseline import compare
from audit.findings.checks import Doubts, check_minimums, verdict_of
from audit.inputs.corpus import Corpus
from audit.inputs.matches import Topic
from audit.metrics.bias import BIASED_BELOW, chance_of_fair_sample, labels_reviewed_where_flagged
from audit.metrics.counts import Counted
from audit.metrics.figures import Confusion, Tables
from audit.metrics.measurement import Measurement
from audit.metrics.tally import Counts, Tally
from audit.report.model import Check, Comparison, Notice, Slice
from audit.wording import percent, quoted


@dataclass(frozen=True)
class Flaw:
    """Something about the truth that keeps checks from passing."""

    metrics: tuple[Metric, ...]
    doubt: str
    remedy: str


@dataclass(frozen=True)
class Judgement:
    whole: Tables
    slices: dict[Slice, Tables]
    comparison: Comparison | None
    checks: list[Check]
    flaws: list[Flaw]

    @cached_property
    def verdict(self) -> Verdict:
        return verdict_of(self.checks)


def judge(corpus: Corpus, measurement: Measurement, counts: Counts) -> Judgement:
    labels, guards = len(corpus.plan.labels.names), measurement.guards if corpus.is_weighted else None
    whole, slices = Tables(counts.whole, labels, guards), {}
    for column, values, counted in zip(
        corpus.config.items.slices, measurement.tally.slice_values, counts.slices, strict=True
    ):
        reviewed, nothing = counted.by_slice(), Counted(counted.cells.clear(), counted.items.clear())
        for value in sorted(values):
            slices[Slice(column=column, value=value)] = Tables(reviewed.get(value, nothing), labels, guards)
    flaws = _flaws(corpus, measurement.tally, counts)
    doubts = Doubts({metric: flaw.doubt for flaw in flaws for metric in flaw.metrics}, _cross_fitted(measurement))
    checks = check_minimums(whole, slices, corpus.plan, corpus.config.minimums, doubts)
    comparison, regressions = compare(corpus, measurement.tally, counts.pairs) if counts.pairs else (None, [])
    return Judgement(whole, slices, comparison, checks + regressions, flaws)


def bias_notice(corpus: Corpus, tally: Tally, counts: Counts) -> Notice | None:
    evidence = _evidence_of_bias(corpus, tally, counts)
    if evidence is None:
        return None
    effect = "[truth] allow_biased lets checks pass anyway" if corpus.config.truth.allow_biased else "no check can pass"
    message = (
        f"What was reviewed is not a random sample: {evidence}. Precision and recall may be far off, and {effect}. "
        "`label-audit sample` chooses items that give fair figures."
    )
    return Notice(code="biased-sample", message=message)


def _evidence_of_bias(corpus: Corpus, tally: Tally, counts: Counts) -> str | None:
    scored, names = tally.matches["predictions", Topic.ITEMS].count, corpus.plan.labels.names
    reviewed, flagged = counts.sample["reviewed"], counts.sample["flagged"]
    is_part = not corpus.is_weighted and 0 < reviewed < scored
    if is_part and chance_of_fair_sample(scored, tally.flagged_items, reviewed, flagged) < BIASED_BELOW:
        return (
            f"the model tags {percent(flagged / reviewed)} of the reviewed items, "
            f"but {percent(tally.flagged_items / scored)} of the corpus"
        )
    if corpus.is_weighted:
        return None
    whole = Tables(counts.whole, len(names))
    labels = labels_reviewed_where_flagged(whole.confusions["label"], tally.tags[0], scored, whole.audited)
    return (
        f"the truth answers for {quoted(names[at] for at in labels)} mostly where the model gave the tag"
        if labels
        else None
    )


def _flaws(corpus: Corpus, tally: Tally, counts: Counts) -> list[Flaw]:
    flaws = []
    if tally.matches["truth", Topic.UNFINISHED]:
        flaws.append(Flaw(METRICS, "the sample is not finished", "Finish reviewing the sample first."))
    if not corpus.config.truth.allow_biased and bias_notice(corpus, tally, counts):
        remedy = "Review a fair sample first; `label-audit sample` chooses one."
        flaws.append(Flaw(METRICS, "the reviewed items are not a random sample", remedy))
    if corpus.plan.truth and not corpus.plan.truth.says_no:
        remedy = 'Mark the noes in the truth, or remove [truth] blank = "unreviewed".'
        flaws.append(Flaw(("precision", "f1"), "the truth never says no, so no tag could count as wrong", remedy))
    return flaws


def _cross_fitted(measurement: Measurement) -> Confusion | None:
    if not measurement.is_tuned_on_this_truth:
        return None
    confusion = measurement.context.confusion.copy()
    for label, study in measurement.studies.items():
        if study.cross_fitted_outcomes is not None:
            confusion[:2, :, label] = study.cross_fitted_outcomes
    return confusion
