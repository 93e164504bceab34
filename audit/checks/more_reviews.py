"""How many more reviews will settle what is not yet proven: for some checks, and for the audit as a whole."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from audit.checks.flaws import flaw_behind
from audit.checks.minimums import Tested
from audit.checks.remedies import review_more
from audit.checks.verdict import Judgement
from audit.common.wording import count, round_up, shorten
from audit.dataset.load import Dataset
from audit.measure.tally import Tally
from audit.model.checks import Check
from audit.model.report import Advice
from audit.stats.forecast import Prospect, Span, growth_to_reach, growth_to_settle, random_reviews_to_prove
from audit.stats.rates import N

_ENDLESS = Span(math.inf, math.inf, math.inf)
_TO_DRAW_EVERY_TAG = 1.1  # times their weight, since some are a little heavier than the rest


@dataclass(frozen=True)
class Forecaster:
    """Turns what the checks show so far into numbers of further reviews."""

    dataset: Dataset
    tally: Tally
    judgement: Judgement

    def left(self, label: int | None) -> int:
        """How many scored items have not been reviewed for a label, or for all."""
        reviews = self.tally.counts.reviews[N, :-1]
        return self.tally.coverage.scored.total - int(reviews.min() if label is None else reviews[label])

    def for_check(self, check: Check) -> Span:
        """The reviews that settle one of today's checks, with the corrections and without."""
        tested = (each.tested.get(check.key) for each in self.judgement.deciding)
        spans = [self._for_entry(each) for each in tested if each and each.check.status != "pass"]
        return Span.covering(spans) if spans else _ENDLESS

    def for_prospects(self, prospects: Sequence[Prospect], label: int) -> Span:
        """The reviews that settle a label at another cut-off."""
        if not prospects:
            return _ENDLESS
        return self._in_reviews(Span.covering(map(growth_to_settle, prospects)), label)

    def _for_entry(self, tested: Tested) -> Span:
        check, test, at = tested
        label = at if check.label is not None else None
        if not check.count:
            return self._for_unseen(tested, label)
        evidence = check.groups or check.count
        wanted = test.rules.min_count
        growths = [growth_to_reach(evidence, wanted)] if evidence < wanted else []
        if not (growths and test.sampled_bound[at] >= test.minimum[at]):
            growths.append(growth_to_settle(test.prospect(at)))
        growth = Span.covering(growths)
        guards = self.judgement.found.whole.guards
        if (
            guards
            and label is not None
            and self.dataset.has_design
            and test.is_proof[at]
            and check.metric == "precision"
        ):
            every_tag = _TO_DRAW_EVERY_TAG * float(guards["precision"][label])
            growth = Span(*(min(factor, every_tag) for factor in growth)) if evidence >= wanted else growth
        return self._in_reviews(growth, label)

    def _for_unseen(self, tested: Tested, label: int | None) -> Span:
        """No reviewed item bears on the check, so only the number of tags says how rare its cases are."""
        tags = int(self.tally.tags[0].sum() if label is None else self.tally.tags[0, label])
        if not (tags and self.left(label)):
            return _ENDLESS
        minimums = {tested.check.metric: float(tested.test.minimum[tested.at])}
        needed = random_reviews_to_prove(minimums, tags, self.tally.coverage.scored.total)
        return self._within_the_corpus(Span(needed / 4, needed, math.inf), label)

    def _in_reviews(self, growth: Span, label: int | None) -> Span:
        reviews = self.tally.coverage.scored.total - self.left(label) or self.tally.coverage.reviewed.total
        return self._within_the_corpus(Span(*((factor - 1) * reviews for factor in growth)), label)

    def _within_the_corpus(self, span: Span, label: int | None) -> Span:
        """Rounds it up. By default, a label that is reviewed on every item is exact, so no more can be needed."""
        left = self.left(label)
        most = left if left and not self.dataset.config.minimums.confidence else math.inf
        return Span(*(min(most, round_up(more) if more < math.inf else more) for more in span))


def with_forecast(advice: Advice, span: Span) -> Advice:
    """Adds the numbers of a forecast that has any."""
    if math.isinf(span.likely):
        return advice
    high = span.high if span.high < math.inf else 10 * span.likely
    return advice.model_copy(update={"more_items": int(span.likely), "more_items_range": (int(span.low), int(high))})


def likely_reviews(advice: Advice) -> str:
    """The forecast of an advice that has one, as in "about 600 more reviews (likely 200 to 2,400)"."""
    assert advice.more_items is not None and advice.more_items_range is not None
    low, high = advice.more_items_range
    reviews = count(advice.more_items, "more review")
    return f"about {reviews} (likely {low:,} to {high:,})" if low < high else reviews


def total_advice(forecaster: Forecaster, by_label: Mapping[str, Advice | None]) -> Advice | None:
    """One number of reviews for all that is open and not waived. Each review counts for every label."""
    judgement = forecaster.judgement
    spans = {}
    for label, advice in by_label.items():
        is_open = any(check.status != "pass" and not check.waived for check in judgement.checks_by_label[label])
        if is_open and advice and advice.more_items and advice.more_items_range:
            low, high = advice.more_items_range
            spans[shorten(label)] = Span(low, advice.more_items, high)
    for check in judgement.checks_by_label[None]:
        if check.status == "inconclusive" and not check.waived and not flaw_behind([check], judgement.flaws):
            span = forecaster.for_check(check)
            name = f"the {check.scope} average"
            spans |= {name: Span.covering([span, spans.get(name, span)])} if span.likely < math.inf else {}
    if not spans:
        return None
    advice = with_forecast(Advice(kind="review-more", message=""), Span.covering(spans.values()))
    assert advice.more_items is not None
    dearest, *others = sorted(spans, key=lambda name: -spans[name].likely)
    lead = f"In all, {likely_reviews(advice)} should settle what is open."
    if others and 2 * (without := spans[others[0]].likely) <= advice.more_items:
        lead += f" Without {dearest}, about {without:,.0f} would do."
    how = review_more(forecaster.dataset, forecaster.tally, advice.more_items)
    if any(flaw.code == "corrections-change-verdict" for flaw in judgement.flaws):
        how += " If the truth has many errors, a second review of its items may take far less."
    message = f"{lead} {how} Audit again only when all are done, as each early look is a chance to pass by luck."
    return advice.model_copy(update={"message": message})
