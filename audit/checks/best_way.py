"""More reviews, a queue and a better model are alternatives. This gives the cost of each, and recommends one."""

from audit.checks.remedies import queue_command
from audit.common.wording import count, share
from audit.dataset.load import Dataset
from audit.model.report import Advice, Items, Triage
from audit.stats.rounds import FIRST_ROUND

_LONGEST_RESCUE = 1 / 3  # of the corpus


def with_best_way(advice: Advice, triage: Triage | None, has_scores: bool, items: Items, dataset: Dataset) -> Advice:
    """The advice for one label, with its `best_way` and what speaks for that."""
    if advice.is_about_the_truth:
        return advice
    if advice.cutoff is not None:
        return _adding(advice, "cutoff")
    if triage is None or triage.confidence is None or not triage.items:
        return _without_a_queue(advice, items)
    if triage.items > _LONGEST_RESCUE * items.scored:
        too_long = f"A queue would take {triage.items:,} of the {count(items.scored, 'item')}, which is no rescue."
        return _without_a_queue(_adding(advice, None, too_long), items)
    # A queue is due again with each model, so rounds come first while they would at most double the sample.
    if advice.more_items and advice.more_items <= max(triage.items, items.reviewed if dataset.plan else 0):
        answers = count(triage.items, "answer")
        return _adding(advice, "reviews", f"That is the best way: a queue would take {answers}, for each new model.")

    work = f"answering {count(triage.items, 'doubtful item')}"
    work = work if has_scores else f"checking its {count(triage.items, 'tag')}"
    lead = "It is cheaper for curators to" if advice.more_items else "Meanwhile, curators can"
    offer = f"{lead} rescue this label by {work}"
    promise = f"If their answers are right, it is then {share(triage.confidence)} sure to meet its minimums."
    offered = _adding(advice, "queue", f"{offer}, which {queue_command(dataset.config)} lists. {promise}")
    return offered.model_copy(update={"message_in_app": f"{advice.message} {offer}. {promise}"})


def _without_a_queue(advice: Advice, items: Items) -> Advice:
    if not advice.more_items:
        return _adding(advice, "model")
    check = advice.blocking
    looks_short = check and check.value is not None and check.value < (check.minimum or 0)
    if looks_short and advice.more_items > max(items.reviewed, 2 * FIRST_ROUND):
        return _adding(advice, "model", "Those may well end in a fail, so a better model is the likelier way.")
    return _adding(advice, "reviews")


def _adding(advice: Advice, way: str | None, sentence: str = "") -> Advice:
    return advice.model_copy(update={"best_way": way, "message": f"{advice.message} {sentence}".strip()})
