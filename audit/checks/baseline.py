"""Which baseline was used and at which cut-offs, and the warnings about that."""

import os

import numpy as np

from audit.common.names import Names
from audit.common.wording import count, listing, quote, quoted
from audit.config.schema import DEFAULT_CUTOFF, BaselineSection
from audit.dataset.load import Dataset
from audit.model.report import Comparison, Notices


def baseline_cutoffs(dataset: Dataset) -> list[float | None]:
    """The cut-off at which the baseline is judged for each label; None where it has no scores."""
    spec, stored = dataset.spec, dataset.baseline.stored
    assert spec.baseline is not None
    if stored:
        names = Names(spec.labels.aliases[name] for name in stored.labels)
        return [None if (at := names.find(name)) is None else stored.cutoffs[at] for name in spec.labels.names]
    has_scores = spec.baseline.has_label & ~spec.baseline.is_yes_no
    return [cutoff if has else None for cutoff, has in zip(spec.baseline.cutoffs.tolist(), has_scores, strict=True)]


def borrowed_cutoffs(dataset: Dataset) -> dict[str, float]:
    """The labels for which a baseline's file is judged by the candidate's [decision], with those cut-offs."""
    section, labels = dataset.config.baseline or BaselineSection(), dataset.spec.labels
    if not dataset.spec.baseline or dataset.baseline.stored or section.config or section.cutoff is not None:
        return {}
    own = Names(labels.aliases[name] for name in (section.cutoffs.cutoffs if section.cutoffs else ()))
    pairs = zip(labels.names, baseline_cutoffs(dataset), strict=True)
    return {name: cutoff for name, cutoff in pairs if cutoff is not None and name not in own}


def baseline_notices(dataset: Dataset, comparison: Comparison | None) -> Notices:
    """The warnings about which baseline was used, and about what could not be compared."""
    notices, stored = Notices(), dataset.baseline.stored
    if stored and not stored.is_pinned:
        notices.add(
            "baseline-not-pinned",
            f"The baseline, run {stored.run_id}, is not pinned, so small losses can add up unseen from run to run. "
            "Pin the deployed model with [baseline] run or path.",
        )
    if comparison:
        _note_assumed_cutoffs(dataset, notices)
        _note_what_was_not_compared(comparison, notices)
    elif dataset.config.baseline:
        hope = "A run that passes, or is accepted, will be the baseline."
        notices.add("no-baseline", f"There is no earlier run to compare with yet. {hope}")
    if passed_over := dataset.baseline.passed_over:
        instead = f"Run {stored.run_id} was used instead." if stored else "Nothing was compared."
        notices.add(
            "baseline-without-decisions",
            f"Run {passed_over} would be the baseline, but it was made without [baseline] and kept no decisions. "
            f"{instead} To compare with that model, give its predictions as [baseline] path.",
        )
    return notices


def _note_what_was_not_compared(comparison: Comparison, notices: Notices) -> None:
    for labels, owner in ((comparison.new_labels, "candidate"), (comparison.dropped_labels, "baseline")):
        if labels:
            notices.add("baseline-labels-differ", f"Not compared, as only the {owner} has them: {quoted(labels, 20)}.")
    for items, owner in ((comparison.new_items, "candidate"), (comparison.dropped_items, "baseline")):
        if items:
            message = f"The comparison leaves out {count(items, 'item')} that only the {owner} scored."
            notices.add("baseline-items-differ", message)
    if not comparison.items:
        notices.add("baseline-unreviewed", "The baseline scored none of the reviewed items, so nothing was compared.")


def _note_assumed_cutoffs(dataset: Dataset, notices: Notices) -> None:
    borrowed = borrowed_cutoffs(dataset)
    fix = "give the deployed ones as [baseline] cutoff and cutoffs, or its whole config with --baseline-config."
    if _is_the_candidate(dataset):
        notices.add(
            "baseline-cutoffs-assumed",
            "The baseline is this model's own file at the same cut-offs, so the comparison can show no loss. Name the "
            f"deployed model's predictions as [baseline] path. If only the cut-offs changed, {fix}",
        )
    elif moved := [f"{cutoff:g} for {quote(name)}" for name, cutoff in borrowed.items() if cutoff != DEFAULT_CUTOFF]:
        notices.add(
            "baseline-cutoffs-assumed",
            f"The baseline was judged at this model's cut-offs ({listing(moved, 3)}). If it is deployed with others, "
            f"the comparison is wrong, and can hide a loss: {fix}",
        )


def _is_the_candidate(dataset: Dataset) -> bool:
    """Whether the baseline is read from the candidate's own cells, at the same cut-offs."""
    config, deployed = dataset.config, dataset.config.as_deployed()
    if not (config.baseline and config.baseline.path and config.predictions.path):
        return False
    files = [
        {os.path.realpath(file.path) for file in dataset.inputs if file.role == role}
        for role in ("predictions", "baseline")
    ]
    layouts = [each.predictions.model_dump(exclude={"path", "model"}) for each in (config, deployed)]
    if files[0] != files[1] or layouts[0] != layouts[1]:
        return False
    assert dataset.spec.baseline is not None
    return np.array_equal(dataset.spec.baseline.lowest_flagged(), dataset.spec.model.lowest_flagged())
