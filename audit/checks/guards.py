"""The guards: each looks for one reason why a pass could be wrong. docs/reports.md lists them."""

from collections.abc import Iterator

import numpy as np

from audit.checks.baseline import assumed_cutoffs
from audit.checks.bias import evidence_of_bias
from audit.checks.curation import disputes_flaw, new_label_flaw, unfinished_flaw
from audit.checks.flaws import NO_LABELS, Flaw
from audit.checks.left_out import left_out_flaw
from audit.checks.remedies import review_anew
from audit.common.wording import count, quoted
from audit.dataset.load import Dataset
from audit.measure.measurement import Measurement
from audit.measure.tally import Tally, TruthCounts
from audit.readers.locate import DESIGN_SUFFIX, FOLDER_DESIGN
from audit.stats.counts import FN, FP, TP
from audit.stats.rates import N, confusion_of

_TOO_GOOD = 200  # true cases without a mistake
_MOST_UNSETTLED = 0.01  # of a parent's tags on reviewed items


def find_flaws(dataset: Dataset, measurement: Measurement, uncovered: Flaw | None) -> list[Flaw]:
    """What the guards find, the one to mend first at the front. `uncovered` is found beforehand."""
    tally = measurement.tally
    found = [
        *_unread_answers(dataset),
        _missing_design(dataset, tally),
        unfinished_flaw(dataset, tally),
        new_label_flaw(dataset),
        left_out_flaw(dataset, tally.join_stats, tally.flagged_items) if dataset.has_design else None,
        disputes_flaw(dataset, tally),
        uncovered,
        _biased_sample(dataset, measurement),
        _truth_without_noes(dataset),
        _half_answered_parents(dataset, tally),
        _copy_of_the_truth(dataset, measurement, tally.counts)
        or (tally.uncorrected and _copy_of_the_truth(dataset, measurement, tally.uncorrected)),
        _unmatched_catalogue(dataset, tally),
        assumed_cutoffs(dataset),
    ]
    return [flaw for flaw in found if flaw]


def _unread_answers(dataset: Dataset) -> Iterator[Flaw]:
    for notice in dataset.spec.unread_answers:
        yield Flaw(
            notice.code, "some answers were not read", "No check can pass while answers are left out.", notice.message
        )


def _missing_design(dataset: Dataset, tally: Tally) -> Flaw | None:
    truth = dataset.spec.truth
    if dataset.has_design or dataset.config.truth.is_vouched_for or not (truth and truth.is_sample_sheet):
        return None
    is_shared = dataset.spec.curators and sum(file.role == "truth" for file in dataset.inputs) > 1
    name = f"the name {FOLDER_DESIGN}" if is_shared else f"the sheet's name and the ending {DESIGN_SUFFIX}"
    return Flaw(
        code="design-missing",
        doubt="the sample has lost its design",
        evidence=f"{dataset.shards.names['truth']} looks like a sheet from `sample`, but its design is not beside it. "
        "Lost rows would go unnoticed, so no check can pass, unless [truth] random_sample = true vouches that the "
        "sample is whole.",
        remedy=f"Put the design back, with {name}. If it is lost: {review_anew(dataset, tally)}",
    )


def _biased_sample(dataset: Dataset, measurement: Measurement) -> Flaw | None:
    if not (evidence := evidence_of_bias(dataset, measurement)):
        return None
    is_allowed = dataset.config.truth.allow_biased
    effect = "no check can pass unless [truth] allow_biased is set"
    if is_allowed:
        effect = "[truth] allow_biased lets checks pass anyway"
    groups = (
        "" if dataset.config.items.group else " If whole families of items were drawn at random, set [items] group."
    )
    return Flaw(
        code="biased-sample",
        doubt="the reviewed items are not a random sample",
        evidence=f"What was reviewed is not a random sample: {evidence}. That happens when items are picked by hand, "
        f"or when the model was trained on them. The figures may be far off, and {effect}.{groups}",
        remedy="Review a fair sample, of items that the model was not trained on. "
        + review_anew(dataset, measurement.tally),
        labels=NO_LABELS if is_allowed else None,
    )


def _truth_without_noes(dataset: Dataset) -> Flaw | None:
    if dataset.spec.truth is None or dataset.spec.truth.says_no:
        return None
    return Flaw(
        code="truth-never-says-no",
        doubt="the truth never says no, so no tag could count as wrong",
        evidence="The truth has only yeses and blanks, and the blanks are left out, so precision means nothing.",
        remedy='Mark the noes in the truth, or remove [truth] blank = "unreviewed".',
        metrics=("precision", "f1"),
    )


def _half_answered_parents(dataset: Dataset, tally: Tally) -> Flaw | None:
    """One child's yes settles a parent, and one child's no does not. Where others are unknown, only yeses count."""
    half_answered = tally.tags[4]
    parents = [dataset.spec.labels.names[at] for at in np.flatnonzero(half_answered > _MOST_UNSETTLED * tally.tags[3])]
    if not parents:
        return None
    return Flaw(
        code="parent-half-answered",
        doubt="some tagged items have an answer for only some of a parent's labels",
        evidence=f"For {quoted(parents)}, such items count only where an answer is yes, which hides false alarms.",
        remedy="Answer all of a parent's labels on the same items, or give the truth a column for the parent itself.",
        labels=frozenset(parents),
        metrics=("precision", "f1"),
    )


def _copy_of_the_truth(dataset: Dataset, measurement: Measurement, counts: TruthCounts) -> Flaw | None:
    """Predictions without a mistake or a shade of doubt: in all labels together, or in one by itself."""
    if dataset.config.truth.allow_equal:
        return None
    names = dataset.spec.labels.names
    confusion = confusion_of(counts.whole, len(names))[N]
    model = dataset.spec.model
    is_flawless = confusion[FP] + confusion[FN] == 0
    if model.has_scores:  # which a parent's yes or no does not show
        is_flawless[model.unnamed_parents] = False
    flawless = np.flatnonzero(is_flawless).tolist()
    scores = {at: measurement.analyses[at].two_scores if at in measurement.analyses else set() for at in flawless}
    suspects = {at: values for at, values in scores.items() if values is not None}
    if len(suspects) < len(names) or len(set().union(*suspects.values())) > 2:
        suspects = {at: values for at, values in suspects.items() if confusion[TP, at] >= _TOO_GOOD}
    cases = confusion[TP, list(suspects)].sum()
    if cases < _TOO_GOOD:
        return None
    labels = [names[at] for at in suspects]
    return Flaw(
        code="predictions-equal-truth",
        doubt="the predictions look like a copy of the truth",
        evidence=f"On {quoted(labels)}, the model has not one mistake in {count(cases, 'true case')}, and its scores "
        "take only two values. Those checks cannot pass unless [truth] allow_equal is set.",
        remedy="Audit the model's own output, without curators' answers laid over it, against a truth that was not "
        "made from it. If that is what this is, set [truth] allow_equal = true.",
        labels=frozenset([None, *labels]),
    )


def _unmatched_catalogue(dataset: Dataset, tally: Tally) -> Flaw | None:
    """Items that the catalogue lacks have no slice and no group, so the checks that need those would go easy."""
    config = dataset.config
    providers = dataset.spec.providers
    checked = config.items.sliced if config.minimums.slices.active() or config.minimums.slices.micro.active() else []
    needed = ["group", *(f"slice {at}" for at in range(len(checked)))]
    if not any(providers.get(name) == ["items"] for name in needed):
        return None
    for notice in tally.join_stats.few_matches(dataset.shards.names, ["items"]):
        evidence = "Most items have no slice or group, so no check can pass while [items] asks for those."
        return Flaw(notice.code, "the catalogue lacks most items", evidence, notice.message)
    return None
