"""What the report says about curators: what is waiting for each, their disputes, and how well they agree."""

import numpy as np

from audit.checks.figures import ReportFields, rates_of
from audit.checks.flaws import Flaw
from audit.checks.remedies import restore_rows
from audit.common import limits
from audit.common.wording import count, listing, percent, quote, quoted, share, shorten
from audit.dataset.join_stats import JoinTopic
from audit.dataset.load import Dataset
from audit.measure.tally import Tally
from audit.model.report import Curation, CuratorShare, Notices
from audit.stats.intervals import FEWEST_TRIALS, agreement_on_yeses

_TOO_FEW = f"fewer than {FEWEST_TRIALS} items that two curators reviewed got this label from either"


def curation_of(dataset: Dataset, tally: Tally) -> Curation | None:
    """The report's `curation`."""
    curators = _shares(dataset, tally)
    disputes = int(tally.curation.disputed.sum())
    if not (curators or disputes):
        return None
    shown = curators[: limits.CURATORS_IN_REPORT]
    return Curation(curators=shown, shared_items=tally.curation.shared_items, disputes=disputes)


def agreement_by_label(tally: Tally) -> list[ReportFields | None]:
    """The fields of each label's `agreement`."""
    counts = tally.curation
    if not counts.shared_items:
        return [None] * len(counts.disputed)
    return [*rates_of(agreement_on_yeses(counts.both_say_yes, counts.one_says_yes), _TOO_FEW)]


def unfinished_flaw(dataset: Dataset, tally: Tally) -> Flaw | None:
    """The flaw of a sample that has rows still to review."""
    if not (unfinished := tally.join_stats["truth", JoinTopic.UNFINISHED]):
        return None
    return Flaw(
        code="unfinished-sample",
        doubt="the sample is not finished",
        evidence=f"The sample has {count(unfinished.count, 'item')} still to be reviewed "
        f"({_who_is_awaited(dataset, tally) or unfinished.examples}). "
        "Its weights hold only when all are done, so no check can pass yet.",
        remedy=f"Finish reviewing the sample first.{restore_rows(dataset, tally)}",
    )


def new_label_flaw(dataset: Dataset) -> Flaw | None:
    """The flaw of labels that came after some of the sample was reviewed."""
    if not dataset.unasked:
        return None
    labels = list(dict.fromkeys(pair.label for pair in dataset.unasked))
    items = count(len({pair.item for pair in dataset.unasked}), "reviewed item")
    return Flaw(
        code="new-label",
        doubt=f"nobody was asked about {quoted(labels)} on {items}",
        evidence=f"Nobody was asked about {quoted(labels)} on {items}, so it is unknown there, and cannot pass yet.",
        remedy=f"Have {quoted(labels)} answered on the items that were reviewed before: in the curators' app, or with "
        "a yes or a no in each row of its column in the sheets. If it is not to be audited, leave it out of `labels`.",
        labels=frozenset([None, *labels]),
    )


def disputes_flaw(dataset: Dataset, tally: Tally) -> Flaw | None:
    """The flaw of answers on which curators are evenly split."""
    if not (disputes := int(tally.curation.disputed.sum())):
        return None
    labels = [dataset.spec.labels.names[at] for at in np.flatnonzero(tally.curation.disputed)]
    return Flaw(
        code="disputed",
        doubt=f"curators are evenly split on {count(disputes, 'answer')}",
        evidence=f"Curators are evenly split on {count(disputes, 'answer')}, about {quoted(labels)}. Those count for "
        "nothing, and no check that they bear on can pass until they are settled.",
        remedy="Settle the disputes first: in the curators' app, or in a copy of disputes.csv among the corrections.",
        labels=frozenset([None, *labels]),
    )


def agreement_notices(dataset: Dataset, tally: Tally) -> Notices:
    """The warning about curators who seldom agree."""
    notices = Notices()
    names = dataset.spec.labels.names
    low = [
        f"{quote(name)} ({percent(rate['value'], highest)}, against a minimum of {share(highest)})"
        for name, rate, minimums in zip(names, agreement_by_label(tally), dataset.spec.minimums, strict=True)
        if rate and rate.get("value", 1) < (highest := max(minimums.values(), default=0))
    ]
    if low:
        notices.add(
            "curators-disagree",
            f"Curators agree with each other less often than the model must agree with them, on {listing(low, 3)}. "
            "Even a good model may fail on such a truth. Say under [guidelines] what is meant, and review again.",
        )
    return notices


def _shares(dataset: Dataset, tally: Tally) -> list[CuratorShare]:
    counts = tally.join_stats.curators
    shares = (
        CuratorShare(name=name, reviewed=counts[key, "reviewed"], waiting=counts[key, "waiting"])
        for key, name in dataset.spec.curators.items()
    )
    return sorted(shares, key=lambda each: (-each.waiting, -each.reviewed, each.name))


def _who_is_awaited(dataset: Dataset, tally: Tally) -> str:
    counts = tally.join_stats.curators
    awaited = [
        f"{counts[key, 'waiting']:,} by {shorten(name)}" + ("" if counts[key, "rows"] else ", whose sheet is missing")
        for key, name in sorted(dataset.spec.curators.items())
        if counts[key, "waiting"]
    ]
    return "; ".join(awaited[:20])
