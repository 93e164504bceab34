"""Warnings: what the reader should know before trusting the figures. docs/reports.md lists their codes."""

from collections.abc import Sequence

import numpy as np

from audit.checks.baseline import baseline_notices
from audit.checks.curation import curation_notices
from audit.checks.flaws import uncovered_part
from audit.checks.outdated import Growth
from audit.checks.remedies import review_anew, review_new_items
from audit.checks.verdict import Judgement
from audit.checks.weak_slices import WeakFigure
from audit.common import limits
from audit.common.wording import count, day, listing, quoted, share, shorten
from audit.config.schema import DEFAULT_MAX_NEW
from audit.dataset.load import Dataset
from audit.measure.measurement import Measurement
from audit.measure.tally import Tally
from audit.model.checks import describe_slice
from audit.model.records import Review
from audit.model.report import Mistakes, Notice, Notices
from audit.readers.locate import DESIGN_SUFFIX, FOLDER_DESIGN
from audit.stats.counts import FN, FP, TP
from audit.stats.rates import N

_ITEMS_FOR_SOUND_INTERVALS = 300
_ITEMS_TOO_GOOD = 100


def input_notices(dataset: Dataset, tally: Tally, judgement: Judgement) -> Notices:
    """The warnings about the inputs alone, which `tune` gives too."""
    notices = Notices()
    _about_growth(dataset, tally, judgement.growth, notices)
    if earlier := judgement.growth.all_reviewed_before:
        notices.add(
            "corpus-first-seen",
            f"An earlier run scored only the {count(earlier, 'reviewed item')}, and this one scores "
            f"{tally.coverage.scored.total:,}. The figures hold for the rest only if the reviewed ones were drawn at "
            f"random from them all, which later runs will take for granted. If not: {review_anew(dataset, tally)}",
        )
    if dataset.spec.truth and dataset.spec.truth.is_sample_sheet and not dataset.has_design:
        is_shared = sum(file.role == "truth" for file in dataset.inputs) > 1 and dataset.spec.curators
        name = f"the name {FOLDER_DESIGN}" if is_shared else f"the sheet's name, with the ending {DESIGN_SUFFIX}"
        notices.add(
            "design-missing",
            f"{dataset.shards.names['truth']} looks like a sheet from `sample`, but its design is not beside it. "
            "Without that, rows that were deleted go unnoticed, and so may items that came later. Give the design "
            f"{name}, and keep the two together.",
        )
    if judgement.bias:
        effect = "no check can pass unless [truth] allow_biased is set"
        if dataset.config.truth.allow_biased:
            effect = "[truth] allow_biased lets checks pass anyway"
        notices.add(
            "biased-sample",
            f"What was reviewed is not a random sample: {judgement.bias}. That happens when items are picked by hand, "
            f"or when the model was trained on them. The figures may be far off, and {effect}. "
            f"{review_anew(dataset, tally)}{_hint_at_groups(dataset)}",
        )
    notices += tally.join_stats.notices(dataset.config, dataset.shards.names) + curation_notices(dataset, tally)
    notices += dataset.spec.notices
    return notices


def audit_notices(
    dataset: Dataset,
    measurement: Measurement,
    judgement: Judgement,
    uncorrected: Judgement | None,
    mistakes: Mistakes,
    weak: Sequence[WeakFigure],
) -> list[Notice]:
    """All of a report's warnings, in the order in which they are shown."""
    notices = _about_rejection(dataset.rejection)
    notices += input_notices(dataset, measurement.tally, judgement)
    notices += judgement.waivers.notices()
    if weak:
        own = f"{weak[0].metric} = {weak[0].minimum:g}"
        own = own if weak[0].label is not None else f"micro = {{ {own} }}"
        few = f" and min_count = {weak[0].count}" if weak[0].count < dataset.config.minimums.min_count else ""
        notices.add(
            "weak-slice",
            f"The model fails part of the corpus: {listing([str(figure) for figure in weak], 3)}. No minimum applies "
            f"within slices, so the verdict ignores this. To make it count, set [minimums] slices = {{ {own} }}{few}. "
            "A minimum of 0 there turns this warning off.",
        )
    if _is_too_good(dataset, uncorrected or judgement):
        notices.add(
            "predictions-equal-truth",
            f"The model has not one mistake in {count(judgement.whole.audited, 'item')}. Check that the predictions "
            "are not a copy of the truth, nor the truth of them. If they are not, set [truth] allow_equal = true.",
        )
    if not judgement.checks:
        notices.add("no-minimums", "Nothing was checked. Set [minimums], such as precision = 0.9 and recall = 0.85.")
    if uncorrected and uncorrected.verdict != judgement.verdict:
        notices.add(
            "corrections-change-verdict",
            f"The corrections change the verdict from {uncorrected.verdict} to {judgement.verdict}. Checking only the "
            "model's mistakes again can only flatter it, so confirm this on newly reviewed items.",
        )
    if measurement.is_tuned_on_this_truth:
        notices.add(
            "tuned-on-this-truth",
            "The cut-offs were tuned on the very truth that judges them, which flatters the figures. "
            "A cut-off that is not certified must therefore pass on its cross-fitted figures too.",
        )
    if dataset.spec.truth and not dataset.spec.truth.says_no:
        notices.add(
            "truth-never-says-no",
            'The truth has only yeses and blanks, and [truth] blank = "unreviewed" leaves the blanks out. '
            "No tag can count as wrong, so precision means nothing.",
        )
    _about_the_figures(dataset, judgement, notices)
    if mistakes.in_csv < mistakes.total:
        notices.add(
            "mistakes-cut",
            f"mistakes.csv holds the {mistakes.in_csv:,} most confident of {mistakes.total:,} mistakes: at most "
            f"{limits.MISTAKES_PER_LABEL_AND_KIND:,} of each label and kind, and {limits.MISTAKES_IN_CSV:,} in all.",
        )
    return notices + baseline_notices(dataset, judgement.comparison)


def _about_rejection(review: Review | None) -> Notices:
    notices = Notices()
    if review:
        note = f": “{shorten(review.note, 300)}”" if review.note else "."
        notices.add(
            "rejected-before",
            "No run publishes these tags until a curator accepts them, since "
            f"{shorten(review.by)} rejected the same predictions and cut-offs on {day(review.at.date())}{note}",
        )
    return notices


def _about_growth(dataset: Dataset, tally: Tally, growth: Growth, notices: Notices) -> None:
    """An owner who allows more than the default still hears of it. A sample's sheet is easily topped up, so always."""
    max_new = dataset.config.truth.max_new
    limit = max_new if growth.is_outdated.any() else min(max_new, DEFAULT_MAX_NEW)
    if max(growth.of_items.max(), growth.of_tags.max()) <= (0 if dataset.has_design else limit) and not growth.slices:
        return
    cause = f"The corpus has gained {count(growth.new_items, 'item')} since the review"
    if growth.slices:
        cause = f"No item was reviewed where {listing([describe_slice(each) for each in growth.slices], 3, 'or')}"
    effect = f"[truth] max_new allows {share(max_new)}"
    effect += ", so the checks that this touches cannot pass" if growth.is_outdated.any() else ", so the verdict stands"
    instead = f" Or add {count(growth.more_reviews, 'new item')}, picked at random from all of those, to the truth."
    notices.add(
        "sample-outdated",
        f"{cause}, so the figures say nothing about {uncovered_part(dataset, growth, limit)}. {effect}. "
        f"{review_new_items(dataset, tally)}{'' if dataset.is_weighted else instead}",
    )


def _hint_at_groups(dataset: Dataset) -> str:
    return "" if dataset.config.items.group else " If whole families of items were drawn at random, set [items] group."


def _is_too_good(dataset: Dataset, judgement: Judgement) -> bool:
    whole, is_flawless = judgement.whole, not judgement.whole.confusions["micro"][N, [FP, FN]].any()
    is_watched = dataset.spec.model.is_yes_no.all() and not dataset.config.truth.allow_equal
    return bool(is_watched and is_flawless and whole.audited >= _ITEMS_TOO_GOOD)


def _about_the_figures(dataset: Dataset, judgement: Judgement, notices: Notices) -> None:
    counts, names = judgement.whole.confusions["label"][N], np.array(dataset.spec.labels.names, object)
    is_true, is_tagged = counts[TP] + counts[FN] > 0, counts[TP] + counts[FP] > 0
    if found := quoted(names[is_true & ~is_tagged], 20):
        notices.add("never-predicted", f"No reviewed item is tagged with {found}. Macro precision counts that as 0.")
    if found := quoted(names[~is_true & is_tagged], 20):
        notices.add("no-true-items", f"No reviewed item has {found}. Macro recall leaves that out.")
    if found := quoted(names[~is_true & ~is_tagged], 20):
        message = f"No reviewed item has, or is tagged with, {found}. The macro figures leave that out."
        notices.add("unused-label", message)
    if judgement.whole.audited < _ITEMS_FOR_SOUND_INTERVALS:
        notices.add(
            "few-items",
            f"With {count(judgement.whole.audited, 'audited item')}, the intervals of the averages may be too narrow. "
            f"They are sound from about {_ITEMS_FOR_SOUND_INTERVALS} on.",
        )
    minimums = dataset.config.minimums
    wanted = len(judgement.slices) * (len(names) * len(minimums.slices.active()) + len(minimums.slices.micro.active()))
    if skipped := wanted - sum(check.slice is not None for check in judgement.checks):
        notices.add(
            "small-slices",
            f"{skipped:,} of {count(wanted, 'figure')} within slices rest on fewer than {max(1, minimums.min_count):,} "
            f"{'groups' if dataset.config.items.group else 'items'}, and were not checked.",
        )
