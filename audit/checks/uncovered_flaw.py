"""Words what the truth leaves uncovered: the cause, the remedy, and the key that overrules it."""

import math
from collections.abc import Collection

import numpy as np

from audit.checks.flaws import Flaw
from audit.checks.remedies import review_anew, review_new_items
from audit.checks.uncovered import MOST_UNCOVERED, Uncovered
from audit.common.wording import count, listing, percent, quote, share
from audit.dataset.load import Dataset
from audit.measure.tally import Tally
from audit.model.checks import CheckKey, describe_slice
from audit.model.terms import WEIGHT_COLUMN
from audit.stats.intervals import divide

_VOUCH = "If the reviewed items were drawn at random from all of today's, set [truth] random_sample = true."


def uncovered_flaw(
    dataset: Dataset, tally: Tally, uncovered: Uncovered, tips: Collection[CheckKey] = ()
) -> Flaw | None:
    """The flaw of a gap that is past the limit or `tips` some checks, or the warning about one worth mending."""
    growth = uncovered.growth
    is_past = uncovered.is_past_the_limit
    widest = max(uncovered.of_items.max(), uncovered.of_tags.max())
    is_easily_topped_up = dataset.has_design and growth.of_items.any()
    if not (is_past.any() or tips or widest > MOST_UNCOVERED or is_easily_topped_up or growth.slices):
        return None
    part = _uncovered_part(dataset, uncovered)
    cause, remedy = _cause_and_remedy(dataset, tally, uncovered)
    if uncovered.max_new is not None:
        effect = "the checks that this touches cannot pass" if is_past.any() else "the verdict stands"
        effect = f"[truth] max_new allows {share(uncovered.max_new)}, so {effect}."
    elif is_past.any():
        effect = (
            f"Past {share(MOST_UNCOVERED)}, the checks that this touches cannot pass, unless [truth] max_new allows it."
        )
    else:
        effect = "That share is taken off each check's bound, unless [truth] max_new allows it."
    is_first_seen = growth.follows_a_test_set and uncovered.widest.cause == "new items"
    names = [*dataset.spec.labels.names, None]
    return Flaw(
        code="corpus-first-seen" if is_first_seen else "sample-outdated",
        doubt=f"the review does not cover {part}",
        evidence=f"{cause}, so the figures say nothing about {part}. {effect}",
        remedy=remedy,
        labels=frozenset(names[at] for at in np.flatnonzero(is_past)),
        tips=frozenset(tips),
    )


def _cause_and_remedy(dataset: Dataset, tally: Tally, uncovered: Uncovered) -> tuple[str, str]:
    growth = uncovered.growth
    gap = uncovered.widest
    worst = int(np.argmax(np.maximum(gap.of_items, gap.of_tags)))
    label = quote(dataset.spec.labels.names[worst])
    fill_in = f"Have {label} answered on every reviewed item."
    if gap.cause == "unknown":
        return f"Some of the sample's rows have no answer for {label}", fill_in
    if gap.cause == "old items":
        return f"The label {label} was reviewed mostly on the newest items", fill_in
    if gap.cause == "thin part" and (thin := uncovered.thin):
        cause = (
            f"{percent(thin.of_reviews)} of the reviews are of {thin.name}, which are {percent(thin.of_items)} of all"
        )
        weigh = f"Or give each row a {WEIGHT_COLUMN}: how many items each review of its part stands for."
        return cause, f"{review_anew(dataset, tally)} {weigh} {_VOUCH}"
    reviews = tally.counts.reviews[0]
    if gap.cause == "file end" and reviews[worst] < (1 - gap.of_items[worst] / 2) * reviews[-1]:
        return f"Nothing at one end of the predictions was reviewed for {label}", f"{fill_in} {_VOUCH}"

    outside = gap.of_items[worst] if gap.cause == "file end" else growth.share
    items = count(outside * tally.coverage.scored.total, "item")
    remedy = review_new_items(dataset, tally)
    if not (dataset.is_weighted or growth.follows_a_test_set):
        more = math.ceil(tally.coverage.reviewed.total * divide(gap.of_items.max(), 1 - outside, 1))
        remedy += f" Or add {count(more, 'item')}, picked at random from the uncovered ones, to the truth."
    if dataset.config.truth.unlisted == "negative":
        remedy = "Review the new items, and list them in the truth, also those that have no label."
    if gap.cause == "file end":
        return f"None of the {items} at one end of the predictions, or both, was reviewed", f"{remedy} {_VOUCH}"
    if growth.slices:
        return (
            f"No item was reviewed where {listing([describe_slice(each) for each in growth.slices], 3, 'or')}",
            remedy,
        )
    if growth.follows_a_test_set:
        return f"An earlier run scored only the reviewed items, and this one has {items} more", f"{remedy} {_VOUCH}"
    return f"The corpus has gained {items} since the review", remedy


def _uncovered_part(dataset: Dataset, uncovered: Uncovered) -> str:
    """The share of the items, or the worst label's where they differ much."""
    of_items = uncovered.of_items
    of_tags = uncovered.of_tags
    shares = np.maximum(of_items, of_tags)
    worst = int(np.argmax(shares))
    limit = min(uncovered.limit, MOST_UNCOVERED) if not uncovered.is_past_the_limit.any() else uncovered.limit
    past = int((shares > limit).sum())

    def above(value: float) -> str:
        return percent(float(value), beside=math.nextafter(limit, 2))

    if of_items.min() > limit or (not past and of_items.min() >= of_items.max() / 2 > 0):
        return f"{above(of_items.mean())} of today's items"
    what = "the tags" if of_tags[worst] > of_items[worst] else "today's items"
    others = f", nor enough for {count(past - 1, 'other label')}" if past > 1 else ""
    return f"{above(shares[worst])} of {what} for {quote(dataset.spec.labels.names[worst])}{others}"
