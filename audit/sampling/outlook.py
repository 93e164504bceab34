"""What a round adds, what is still open, and what the whole will likely cost."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from audit.common.names import Aliases, Names
from audit.common.wording import count, quote, quoted, round_up, share, shorten
from audit.model.plan import RoundPlan, RoundSummary
from audit.model.report import Report
from audit.sampling.aims import GROWTH_TO_ALLOW, narrow_proofs
from audit.sampling.design import Design
from audit.sampling.drawing import SampleResult
from audit.sampling.earlier import EarlierSample
from audit.sampling.sheet import Stationery
from audit.stats.rounds import Dials, added_by, rounds_to_prove

_MOST_NAMED = 5


@dataclass(frozen=True)
class RoundResult:
    """A round that was drawn, or would be."""

    number: int | None  # None if it only covers new items
    summary: RoundSummary
    costs: list[str]  # what drives the cost
    advice: list[str]  # where reviews are not the way; it may give the model's figures
    written: SampleResult | None = None

    def in_words(self) -> list[str]:
        """What it adds, what is open, and the likely cost, as lines that give no figure of the model."""
        added, size, labels, expected = dict(self.summary).values()
        lines = [f"There is nothing to add to the {count(size, 'item')} of the sample."]
        if self.written and self.written.shares:
            lines[0] += " Rows that were lost are written again, blank."
        if added == size:
            lines = [f"The first round has {count(size, 'item')} to review."]
        elif added:
            what = f"Round {self.number}" if self.number else "Covering the corpus's new items"
            lines = [f"{what} adds {count(added, 'item')} to review, for {size:,} so far."]
        lines.append(f"Not settled: {quoted(labels, 12)}." if labels else "Every label is settled.")
        if expected > size:
            lines.append(f"It will likely take about {count(expected, 'review')} in all.")
        elif added and added == size:
            lines.append("For a good model, that will likely be all.")
        return lines + self.costs


def describe_round(
    design: Design, earlier: EarlierSample | None, report: Report | None, stationery: Stationery
) -> RoundResult:
    """Goes by the `report` on the earlier sample. Until there is one, it takes the model to be good."""
    assert design.plan is not None
    size = int(design.items["chosen"].sum())
    before = len(earlier.listed) if earlier else 0
    if report:
        labels = [each.label for each in report.open_labels]
        expected = before + ((report.advice.more_items if report.advice else None) or 0.0)
        costs = list(_dearest(report))
        advice = [*_other_ways(report), *(() if size > before else _what_else_to_do(report))]
    else:
        labels = [label for label, own in zip(stationery.labels, stationery.minimums, strict=True) if own]
        more, costs = _cost_of_a_good_model(design.plan, stationery)
        expected = size + more
        advice = [f"The sample has {count(earlier.waiting, 'item')} still to be reviewed first."] if earlier else []
    likely = min(round_up(expected), stationery.items.height) if expected > size else size
    summary = RoundSummary(added=size - before, size=size, open=labels, expected=max(size, likely))
    last = earlier.design.plan if earlier and earlier.design else None
    is_new_round = design.plan.round > (last.round if last else 1)
    return RoundResult(design.plan.round if is_new_round else None, summary, costs, advice)


def _cost_of_a_good_model(plan: RoundPlan, stationery: Stationery) -> tuple[float, list[str]]:
    """The reviews that further rounds will add, and which label drives that."""
    labels = stationery.labels
    corpus = stationery.items.height
    tags = np.array([each.tags for each in stationery.interests])
    aliases = Aliases(stationery.config.aliases)
    dials = Dials.of(plan, labels, aliases)
    waived = Names(aliases[each.label] for each in stationery.config.waivers if each.label and not each.slice)
    minimums = [{} if label in waived else own for label, own in zip(labels, stationery.minimums, strict=True)]
    rounds, on_recall = rounds_to_prove(dials, minimums, tags, corpus)
    if not rounds.any():
        return 0, []

    more = added_by(dials, rounds, on_recall, tags, corpus)
    is_dearest = rounds == rounds.max()
    dearest = [at for at in np.argsort(tags).tolist() if is_dearest[at]]
    driver = f"{quote(labels[dearest[0]])} drives it, with only {count(tags[dearest[0]], 'tag')}"
    sentences = [f"That is for a good model. {driver}."]
    saved = more - added_by(dials, rounds * ~is_dearest, on_recall, tags, corpus)
    if saved >= 1 and 2 * len(dearest) <= len(labels):
        names = quoted(labels[at] for at in dearest)
        sentences.append(f"To waive {names} would save about {count(round_up(saved), 'review')}.")
    return more, [" ".join(sentences)]


def _dearest(report: Report) -> Iterator[str]:
    advised = ((each.label, each.advice) for each in report.open_labels if each.advice)
    costs = {label: advice.more_items for label, advice in advised if advice.more_items}
    if len(costs) > 1:
        dearest = max(costs, key=costs.__getitem__)
        yield f"{quote(dearest)} is the dearest, at about {count(costs[dearest], 'more review')} by itself."


def _other_ways(report: Report) -> Iterator[str]:
    labels = sorted(report.labels, key=lambda each: each.rank)
    advised = [(shorten(each.label), each.advice) for each in labels if each.advice and not each.waived]
    others = [f"{label}: {advice.message}" for label, advice in advised if advice.best_way not in (None, "reviews")]
    yield from others[:_MOST_NAMED]


def _what_else_to_do(report: Report) -> Iterator[str]:
    advice = (each.advice for each in report.labels if each.advice and not each.waived)
    yield from dict.fromkeys(each.message for each in advice if each.is_about_the_truth)
    if not report.advice and (narrow := narrow_proofs(report)):
        names = quoted(dict.fromkeys(check.label or "an average" for check in narrow))
        yield (
            f"{names} passed so narrowly that {share(GROWTH_TO_ALLOW)} more items would undo it, until those are "
            "sampled too. `label-audit sample CONFIG --room` draws a round that leaves room for that."
        )
