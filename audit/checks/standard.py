"""What every figure of one truth is held to: the rule, how much was reviewed, and what the guards found."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from audit.checks.flaws import Flaw, flaw_of
from audit.checks.minimum_test import MinimumTest
from audit.checks.uncovered import Uncovered
from audit.common.arrays import Floats, Ints, Mask
from audit.config.schema import MinimumsSection
from audit.dataset.load import Dataset
from audit.measure.coverage import ALL_ITEMS
from audit.measure.tally import Tally, TruthCounts
from audit.model.checks import Slice
from audit.model.terms import METRICS, Metric, Scope
from audit.stats.counts import FP, TP
from audit.stats.intervals import SHOWN_ALPHA, RateEstimate, divide
from audit.stats.rates import ConfusionArray, N, RateTable, W

_SCOPES: tuple[Scope, ...] = ("label", "micro", "macro", "any")


@dataclass(frozen=True)
class Standard:
    """Makes the `MinimumTest` of any figure, today's or one at another cut-off."""

    rules: MinimumsSection
    flaws: Sequence[Flaw]
    labels: Sequence[str]
    reviewed: Mapping[Slice | None, Floats]  # each label's share of the items, in the whole and in each slice
    uncovered: Mapping[tuple[Scope, Metric], Floats]  # the shares that count as wrong
    small_slice_alpha: float
    is_in_rounds: bool

    def test(
        self,
        figure: tuple[Scope, Slice | None, Metric],
        estimate: RateEstimate,
        minimum: Floats | float,
        *,
        optimism: Floats | float = 0,
        has_every_tag: Mask | bool = False,
        label: int | None = None,
    ) -> MinimumTest:
        """The test of each label's figure, or of an average. With a `label`, the entries are its cut-offs."""
        scope, where, metric = figure
        size = len(estimate.value)
        reviewed = self.reviewed[where]
        uncovered = self.uncovered[scope, metric]
        if scope != "label":
            reviewed = np.floor(reviewed.min(keepdims=True))
            flaws = [flaw_of(self.flaws, None, metric)]
        elif label is None:
            flaws = [flaw_of(self.flaws, name, metric) for name in self.labels]
        else:
            reviewed = np.full(size, reviewed[label])
            uncovered = np.full(size, uncovered[label])
            flaws = [flaw_of(self.flaws, self.labels[label], metric)] * size
        if (scope, metric) == ("label", "precision"):
            reviewed = np.where(has_every_tag, 1, reviewed)
        return MinimumTest(
            scope=scope,
            slice=where,
            metric=metric,
            estimate=estimate,
            minimum=np.full(size, minimum, np.float64),
            rules=self.rules,
            flaws=flaws,
            reviewed=reviewed,
            uncovered=uncovered,
            optimism=optimism,
            small_slice_alpha=self.small_slice_alpha,
            is_in_rounds=self.is_in_rounds,
        )


def standard_for(
    dataset: Dataset,
    tally: Tally,
    counts: TruthCounts,
    tables: Mapping[Slice | None, RateTable],
    uncovered: Uncovered,
    flaws: Sequence[Flaw],
) -> Standard:
    """The standard of the truth that gave these `counts`, whose `tables` are those of the whole and of each slice."""
    rules = dataset.config.minimums
    weight = 1 if uncovered.max_new is None else 0  # an owner's limit is the only one
    return Standard(
        rules=rules,
        flaws=flaws,
        labels=dataset.spec.labels.names,
        reviewed=_reviewed_shares(tally, counts, tables),
        uncovered={(scope, metric): weight * uncovered.share(scope, metric) for scope in _SCOPES for metric in METRICS},
        small_slice_alpha=SHOWN_ALPHA / max(1, _count_small_figures(tables, rules)),
        is_in_rounds=dataset.plan is not None,
    )


def has_every_tag(confusion: ConfusionArray, unreviewed_tags: Floats | Ints) -> Mask:
    """Where a sample's design drew each tag for sure, so that precision is exact although other items have weights."""
    number, weight = confusion[[N, W]][:, [TP, FP]].sum(axis=1)
    return np.asarray((unreviewed_tags == 0) & np.isclose(weight, number, rtol=1e-9))


def _reviewed_shares(
    tally: Tally, counts: TruthCounts, tables: Mapping[Slice | None, RateTable]
) -> dict[Slice | None, Floats]:
    """For a slice, it is the share if all unreviewed items were its own. Weights and groups leave only 0 or 1."""
    reviews, weights = counts.reviews[[N, W], :ALL_ITEMS]
    unreviewed = tally.coverage.scored.total - reviews
    if tally.heaviest or counts.whole.is_grouped:
        is_exact = (unreviewed == 0) & (weights == reviews) & (tally.heaviest <= 1)
        return dict.fromkeys(tables, is_exact * 1.0)
    answered = {where: table.confusions["label"][N].sum(axis=0) for where, table in tables.items()}
    unscored = answered[None] - reviews
    scored = {where: np.maximum(own - unscored, 0) for where, own in answered.items()}
    return {where: divide(own, own + unreviewed, 1) for where, own in scored.items()}


def _count_small_figures(tables: Mapping[Slice | None, RateTable], rules: MinimumsSection) -> int:
    """How many figures within slices have a minimum, and some items but fewer than `min_count`."""
    figures: list[tuple[Scope, Metric]] = [("label", metric) for metric in rules.slices.active()]
    figures += [("micro", metric) for metric in rules.slices.micro.active()]
    sizes = (table.estimates[figure].count for where, table in tables.items() if where for figure in figures)
    return sum(int(np.count_nonzero((size > 0) & (size < rules.min_count))) for size in sizes)
