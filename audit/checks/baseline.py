"""Which baseline was used and at which cut-offs, and the warnings about that."""

import os

import numpy as np

from audit.checks.flaws import NO_LABELS, Flaw
from audit.common.names import Names
from audit.common.wording import listing, quote, quoted
from audit.config.schema import DEFAULT_CUTOFF, BaselineSection
from audit.dataset.load import Dataset
from audit.model.report import Comparison, Notices


def baseline_cutoffs(dataset: Dataset) -> list[float | None]:
    """The cut-off at which the baseline is judged for each label; None where it has no scores."""
    spec = dataset.spec
    stored = dataset.baseline.stored
    assert spec.baseline is not None
    if stored:
        names = Names(spec.labels.aliases[name] for name in stored.labels)
        return [None if (at := names.find(name)) is None else stored.cutoffs[at] for name in spec.labels.names]
    has_scores = spec.baseline.has_label & ~spec.baseline.is_yes_no
    return [cutoff if has else None for cutoff, has in zip(spec.baseline.cutoffs.tolist(), has_scores, strict=True)]


def borrowed_cutoffs(dataset: Dataset) -> dict[str, float]:
    """The labels for which a baseline's file is judged by the candidate's [decision], with those cut-offs."""
    section = dataset.config.baseline or BaselineSection()
    labels = dataset.spec.labels
    if not dataset.spec.baseline or dataset.baseline.stored or section.config or section.cutoff is not None:
        return {}
    own = Names(labels.aliases[name] for name in (section.cutoffs.cutoffs if section.cutoffs else ()))
    pairs = zip(labels.names, baseline_cutoffs(dataset), strict=True)
    return {name: cutoff for name, cutoff in pairs if cutoff is not None and name not in own}


def baseline_notices(dataset: Dataset, comparison: Comparison | None) -> Notices:
    """The warnings about which baseline was used, and about what could not be compared."""
    notices = Notices()
    stored = dataset.baseline.stored
    if stored and not (stored.is_pinned or stored.publication):
        notices.add(
            "baseline-not-pinned",
            f"The baseline, run {stored.run_id}, is not pinned, so small losses can add up unseen from run to run. "
            "Pin the deployed model with [baseline] run or path.",
        )
    if comparison:
        _note_what_was_not_compared(comparison, notices)
    elif dataset.config.baseline:
        hope = "Accept this run to make it the baseline, or name the deployed model as [baseline] path."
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
            notices.add(
                "baseline-labels-differ",
                f"Not compared, as only the {owner} has them: {quoted(labels, 20)}. "
                "If one was renamed, give its old name under [aliases].",
            )
    if not comparison.items:
        notices.add(
            "baseline-unreviewed",
            "The baseline scored none of the reviewed items, so nothing was compared. Score them with it.",
        )


def assumed_cutoffs(dataset: Dataset) -> Flaw | None:
    """The flaw of a baseline that is judged at this model's cut-offs, where the deployed ones may be others."""
    if dataset.spec.baseline is None:
        return None
    borrowed = borrowed_cutoffs(dataset)
    moved = {name: cutoff for name, cutoff in borrowed.items() if cutoff != DEFAULT_CUTOFF}
    remedy = "Give the deployed cut-offs as [baseline] cutoff and cutoffs, or its whole config with --baseline-config."
    if shared := dataset.config.shared_cutoff_file:
        labels = [dataset.spec.labels.names[at] for at in dataset.spec.own_cutoffs] + list(moved)
        evidence = f"The baseline takes its cut-offs from this model's own file, {shared[0]}."
        remedy = "Name a copy of the deployed cut-offs as [baseline] cutoffs, or in the baseline's own config."
    elif _is_the_candidate(dataset):
        labels = list(borrowed)
        evidence = "The baseline is this model's own file, at the same cut-offs."
        if not borrowed:
            remedy = "If another model is deployed, name its predictions as [baseline] path."
    elif moved:
        labels = list(moved)
        cutoffs = [f"{cutoff:g} for {quote(name)}" for name, cutoff in moved.items()]
        evidence = f"The baseline was judged at this model's cut-offs ({listing(cutoffs, 3)})."
    else:
        return None
    effect = (
        "That can hide a loss, so those labels cannot pass until it has its own." if labels else "No loss can show."
    )
    return Flaw(
        code="baseline-cutoffs-assumed",
        doubt="the baseline's cut-offs are not known",
        evidence=f"{evidence} {effect}",
        remedy=remedy,
        labels=frozenset([None, *labels]) if labels else NO_LABELS,
    )


def _is_the_candidate(dataset: Dataset) -> bool:
    """Whether the baseline is read from the candidate's own cells, at the same cut-offs."""
    config = dataset.config
    deployed = dataset.config.as_deployed()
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
