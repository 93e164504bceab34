"""The live tags as a reference: whether they still stand, and how a run's tags relate to those published before."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from itertools import pairwise

from audit.common.errors import DamageError
from audit.model.live import LiveLabel
from audit.model.records import PublicationEvent, StoredBaseline
from audit.release.rejections import rejection_of
from audit.release.run_tags import RunTags
from audit.store.log import ReviewEvent
from audit.store.publications import Publications

_MODELS_COMPARED = 20  # the newest, and as many of the same name; any other is known by its very tag set


def rejections_among(labels: Sequence[LiveLabel], publications: Publications) -> dict[str, ReviewEvent]:
    """By run: the rejections that bind any of these labels."""
    runs = {label.run: label.tag_set for label in labels}
    found = {run: rejection_of(RunTags.named(run, name, publications), [publications]) for run, name in runs.items()}
    return {run: review for run, review in found.items() if review}


def publications_of(
    own: RunTags, publications: Publications, at_any_cutoff: bool = False
) -> Iterator[PublicationEvent]:
    """The last publication of each model that had the same tags as a run, newest first.

    With `at_any_cutoff`, those of the same scores at other cut-offs count too.
    """
    last: dict[str, PublicationEvent] = {}
    for each in reversed(publications.all):
        if each.labels:
            last.setdefault(each.family, each)
    model = own.report.run.model if own.report else None
    namesakes = [each for each in last.values() if each.model == model]
    compared = {each.id for each in (*list(last.values())[:_MODELS_COMPARED], *namesakes[:_MODELS_COMPARED])}
    for each in last.values():
        with suppress(DamageError):  # an old tag set may have been cleared away
            is_near = each.id in compared or (own.name and each.tag_set == own.name)
            other = RunTags.named(each.run, each.tag_set, publications)
            if is_near and own.is_same_as(other, at_any_cutoff and own.cutoffs != other.cutoffs):
                yield each


def replaced_publication(own: RunTags, labels: Sequence[str], publications: Publications) -> PublicationEvent | None:
    """The earlier publication that these labels of a run would bring back, after it was replaced or rolled back."""
    live = publications.live
    alike = list(publications_of(own, publications)) or list(publications_of(own, publications, at_any_cutoff=True))
    if not (live and alike):
        return None
    if alike[0].family != live.family:
        return alike[0]
    # The live tags are this model's, but a rollback may have taken back some of its labels.
    undone = {each.id for each, after in pairwise(publications.all) if after.restores is not None}
    adds_a_label = not set(labels).isdisjoint(live.withheld)
    return next((each for each in alike[1:] if each.id in undone and adds_a_label), None)


def live_decisions(publications: Publications) -> StoredBaseline | None:
    """The decisions behind the live tags, of the labels that have any."""
    live = publications.live
    labels = [label for label in publications.live_labels() if label.has_decisions]
    if not (live and live.kept and labels):
        return None
    answers = publications.answers_of(live.kept)
    return StoredBaseline(
        run_id=live.run,
        model=models_of(labels),
        labels=[label.label for label in labels],
        cutoffs=[label.cutoff for label in labels],
        decisions=str(publications.decisions_of(live.kept)),
        is_pinned=False,
        publication=len(publications.all),
        answers=str(answers) if answers.is_file() else None,
    )


def models_of(labels: Sequence[LiveLabel]) -> str | None:
    """The names of the models behind some labels."""
    return " and ".join(dict.fromkeys(label.model for label in labels if label.model)) or None
