"""How many more reviews will settle what is not yet proven: for some checks, and for the audit as a whole."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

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
from audit.stats.rounds import Dials, added_by, rounds_to_grow

_ENDLESS = Span(math.inf, math.inf, math.inf)
_MOST_DIALS = 200  # each forecast by rounds takes a pass over them all, so more labels get the even one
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
        return self.for_all({check.label: self.evenly(check)})

    def evenly(self, check: Check) -> Span:
        """The same if the whole sample grew in proportion."""
        tested = (each.tested.get(check.key) for each in self.judgement.deciding)
        spans = [self._for_entry(each) for each in tested if each and each.check.status != "pass"]
        return Span.covering(spans) if spans else _ENDLESS

    def for_all(self, evenly: Mapping[str | None, Span]) -> Span:
        """The reviews that serve all these labels, or under None the averages, given what each takes `evenly`."""
        whole = Span.covering(evenly.values())
        if self.dataset.plan is None or math.isinf(whole.likely) or len(self._positions) > _MOST_DIALS:
            return whole
        ends = ({label: span[end] for label, span in evenly.items()} for end in range(len(whole)))
        return self._within_the_corpus(Span(*map(self._in_rounds, ends)), None)

    def _in_rounds(self, evenly: Mapping[str | None, float]) -> float:
        """Rounds grow only where a label is open, and by whole steps."""
        names = self.dataset.spec.labels.names
        reviewed = max(1, self.tally.coverage.reviewed.total)
        rounds = np.zeros(len(names), np.int64)
        on_recall = np.zeros(len(names), bool)
        for label, more in evenly.items():
            own = slice(None) if label is None else self._positions[label]
            rounds[own] = np.maximum(rounds[own], rounds_to_grow(1 + more / reviewed))
            unsettled = (check for check in self.judgement.checks_by_label[label] if check.status == "inconclusive")
            on_recall[own] |= any(check.metric != "precision" for check in unsettled)
        return max(1, added_by(self._dials, rounds, on_recall, self.tally.tags[0], self.tally.coverage.scored.total))

    @cached_property
    def _positions(self) -> dict[str, int]:
        return {name: at for at, name in enumerate(self.dataset.spec.labels.names)}

    @cached_property
    def _dials(self) -> Dials:
        assert self.dataset.plan is not None
        labels = self.dataset.spec.labels
        return Dials.of(self.dataset.plan, labels.names, labels.aliases)

    def for_prospects(self, prospects: Sequence[Prospect], label: int) -> Span:
        """The reviews that settle a label at another cut-off."""
        if not prospects:
            return _ENDLESS
        span = self._in_reviews(Span.covering(map(growth_to_settle, prospects)), label)
        return self.for_all({self.dataset.spec.labels.names[label]: span})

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
    spans: dict[str | None, Span] = {}
    for label, advice in by_label.items():
        unmet = [check for check in judgement.checks_by_label[label] if check.status != "pass" and not check.waived]
        if not (unmet and advice and advice.more_items and advice.more_items_range):
            continue
        if forecaster.dataset.plan is None:
            spans[label] = Span(advice.more_items_range[0], advice.more_items, advice.more_items_range[1])
        elif all(check.status == "inconclusive" for check in unmet):
            spans[label] = Span.covering(map(forecaster.evenly, unmet))
    # A label that has failed would keep an average open for ever.
    if not (forecaster.dataset.plan and judgement.verdict == "fail"):
        unmet = [
            check for check in judgement.checks_by_label[None] if check.status == "inconclusive" and not check.waived
        ]
        averages = (forecaster.evenly(check) for check in unmet if not flaw_behind([check], judgement.flaws))
        if finite := [span for span in averages if span.likely < math.inf]:
            spans[None] = Span.covering(finite)
    if not spans:
        return None
    advice = with_forecast(Advice(kind="review-more", message=""), forecaster.for_all(spans))
    if advice.more_items is None:
        return None
    lead = f"In all, {likely_reviews(advice)} should settle what is open."
    if all(label is not None and (own := by_label[label]) and own.best_way != "reviews" for label in spans):
        lead = f"If you prefer reviews all the same, {likely_reviews(advice)} should settle what is open."
    dearest = max(spans, key=lambda label: spans[label].likely)
    others = {label: span for label, span in spans.items() if label != dearest}
    if others and 2 * (without := forecaster.for_all(others).likely) <= advice.more_items:
        lead += f" Without {shorten(dearest or 'the averages')}, about {without:,.0f} would do."
    how = review_more(forecaster.dataset, forecaster.tally, advice.more_items)
    if any(flaw.code == "corrections-change-verdict" for flaw in judgement.flaws):
        how += " If the truth has many errors, a second review of its items may take far less."
    message = f"{lead} {how} Audit again only when all are done, as each early look is a chance to pass by luck."
    return advice.model_copy(update={"message": message})
