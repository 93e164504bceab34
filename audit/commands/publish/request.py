"""What is asked of `publish`, and what came of it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import PurePath

from audit.common.errors import AuditError
from audit.common.wording import count, listing, quote, quoted, share, shorten
from audit.config.schema import DEFAULT_CONFIDENCE, Config
from audit.files.locations import AnyPath, real_location
from audit.inputs.corrections import locate_answers
from audit.model.records import Publication
from audit.model.report import Report, Run
from audit.model.terms import PUBLISHED_SUFFIXES
from audit.store.stored_run import StoredRun

_MOST_NOTES = 10


@dataclass(frozen=True)
class PublishRequest:
    """What to write. Either path may be left out."""

    out: AnyPath | None
    queue: AnyPath | None = None
    is_partial: bool = False
    is_automatic: bool = False  # and so gives way to a later run that has published


@dataclass(frozen=True)
class PublishResult:
    """What was written, or why not."""

    run: StoredRun
    request: PublishRequest
    publication: Publication | None = None
    refusal: str | None = None
    waiting: Mapping[str, int] = field(default_factory=dict)  # the answers that each label's queue still needs
    notes: Sequence[str] = ()

    def in_words(self) -> list[str]:
        """What became of the queue and of the tags, as lines."""
        lines = []
        if self.request.queue and self.waiting:
            lines.append(f"Wrote the queue to {self.request.queue}. Put yes or no under label_applies in each row.")
        elif self.request.queue:
            lines.append("No item is waiting for an answer.")
        for label, left in list(self.waiting.items())[:_MOST_NOTES]:
            lines.append(f"{quote(label)} still needs {count(left, 'answer')} in its queue.")
        return [*lines, *self.notes, *(self._about_the_tags() if self.request.out else ())]

    def _about_the_tags(self) -> Iterator[str]:
        report, done = self.run.report, self.publication
        source = f"run {self.run.id}" + (f", model {shorten(report.run.model)}" if report.run.model else "")
        if done is None:
            yield f"Nothing was published from {source}. {self.refusal}"
            return
        yield f"Published {count(done.tags, 'tag')} of {count(done.labels, 'label')} to {done.path}, from {source}."
        if done.triaged:
            sure = share(report.confidence or DEFAULT_CONFIDENCE)
            yield f"Rescued by answers, and {sure} sure to meet the minimums: {quoted(done.triaged, 20)}."
        if done.withheld:
            yield f"Left out: {quoted(done.withheld, 20)}."


def check_targets(config: Config, run: Run, request: PublishRequest) -> None:
    """Raises for an ending that cannot be written, and for a place among the inputs."""
    out, queue = request.out, request.queue
    if out and out.suffix.lower() not in PUBLISHED_SUFFIXES:
        raise AuditError(
            f"Tags are written as {listing(PUBLISHED_SUFFIXES, last='or')}. Change the ending of {out.name}."
        )
    if queue and queue.suffix.lower() != ".csv":
        raise AuditError(f"A queue is written as .csv. Change the ending of {queue.name}.")
    read = [*(file.path for file in run.inputs), config.predictions.path, config.truth.path, config.truth.corrections]
    for target, taken in ((out, [*read, config.publish.answers, queue]), (queue, read)):
        if target and any(_lies_in(target, each) for each in taken if each):
            raise AuditError(f"{target} is, or would become, one of the files that are read. Choose another place.")


def queue_notes(config: Config, report: Report, request: PublishRequest, is_waiting: bool) -> list[str]:
    """Why a label has no queue, and whether the queue's answers will be found."""
    if request.queue is None:
        hint = "List the items with --queue FILE, and name that file as [publish] answers."
        return [hint] if is_waiting and not config.publish.answers else []
    barred = [(each.label, each.triage.reason) for each in report.labels if each.triage and each.triage.reason]
    notes = [f"{quote(label)} has no queue, because {reason}." for label, reason in barred[:_MOST_NOTES]]
    if real_location(request.queue) not in {real_location(file.location) for file in locate_answers(config).files}:
        notes.append(f"Answers count only where [publish] answers finds them. Name {request.queue} there, or move it.")
    return notes


def _lies_in(target: AnyPath, location: str | AnyPath) -> bool:
    """Whether a file is the one at a location, or would be found in that folder or by that glob."""
    real, place = PurePath(real_location(target)), real_location(location)
    return real.is_relative_to(place) or real.match(place)
