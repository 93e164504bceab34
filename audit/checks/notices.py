"""Warnings: what the guards found, and what else the reader can act on. docs/reports.md lists their codes."""

from collections.abc import Sequence

from audit.checks.baseline import baseline_notices
from audit.checks.curation import agreement_notices
from audit.checks.verdict import Judgement
from audit.checks.weak_slices import WeakFigure
from audit.common.wording import count, listing
from audit.dataset.load import Dataset
from audit.measure.measurement import Measurement
from audit.measure.tally import Tally
from audit.model.report import Notice, Notices


def input_notices(dataset: Dataset, tally: Tally, judgement: Judgement) -> Notices:
    """The warnings about the inputs alone, which `tune` gives too."""
    notices = Notices(flaw.notice for flaw in judgement.flaws)
    told = {flaw.remedy for flaw in judgement.flaws}
    others = [*tally.join_stats.notices(dataset.config, dataset.shards.names), *dataset.spec.notices]
    notices += dataset.ledger.notices
    notices += agreement_notices(dataset, tally)
    notices += [notice for notice in others if notice.message not in told]
    return notices


def audit_notices(
    dataset: Dataset, measurement: Measurement, judgement: Judgement, weak: Sequence[WeakFigure]
) -> list[Notice]:
    """All of a report's warnings, in the order in which they are shown."""
    notices = input_notices(dataset, measurement.tally, judgement)
    notices += judgement.waivers.notices()
    if weak:
        own = f"{weak[0].metric} = {weak[0].minimum:g}"
        own = own if weak[0].label is not None else f"micro = {{ {own} }}"
        notices.add(
            "weak-slice",
            f"The model fails part of the corpus: {listing([str(figure) for figure in weak], 3)}. No minimum applies "
            f"within slices, so the verdict ignores this. To make it count, set [minimums] slices = {{ {own} }}. "
            "A minimum of 0 there turns this warning off.",
        )
    if not judgement.checks:
        notices.add("no-minimums", "Nothing was checked. Set [minimums], such as precision = 0.9 and recall = 0.85.")
    if measurement.is_tuned_on_this_truth:
        rule = "A cut-off that is not certified must therefore pass on its cross-fitted figures too."
        if all(check.p_value is not None for check in judgement.checks if check.kind == "minimum"):
            rule = "The bounds that decide allow for that."
        notices.add(
            "tuned-on-this-truth",
            f"The cut-offs were tuned on the very truth that judges them, which flatters the figures. {rule} "
            "To say how good the tags are, quote each label's figures for new items (`cross_fitted`).",
        )
    _about_small_slices(dataset, judgement, notices)
    return notices + baseline_notices(dataset, judgement.found.comparison)


def _about_small_slices(dataset: Dataset, judgement: Judgement, notices: Notices) -> None:
    minimums = dataset.config.minimums
    per_slice = len(dataset.spec.labels.names) * len(minimums.slices.active()) + len(minimums.slices.micro.active())
    wanted = len(judgement.found.slices) * per_slice
    if skipped := wanted - sum(check.slice is not None for check in judgement.checks):
        notices.add(
            "small-slices",
            f"{skipped:,} of {count(wanted, 'figure')} within slices rest on fewer than {max(1, minimums.min_count):,} "
            f"{'groups' if dataset.config.items.group else 'items'}, and were not checked. To check them, review more "
            "items or lower [minimums] min_count.",
        )
