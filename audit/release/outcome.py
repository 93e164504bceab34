"""What is asked of `publish`, and what came of it, in words."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field

from audit.common.wording import count, quote, quoted, share, shorten
from audit.config.schema import DEFAULT_CONFIDENCE
from audit.model.records import PublicationEvent
from audit.release.gate import Permission, PublishRequest
from audit.release.preview import LabelChange
from audit.store.stored_run import StoredRun

_MOST_LABELS = 10
_REFUSALS = {
    "error": "It could not audit.",
    "unchecked": "Nothing was checked against a minimum.",
    "average": "An average over the labels did not pass.",
}
_HOW_TO_ACCEPT = "accept the run first. The app does that, and so does `label-audit review`."


@dataclass(frozen=True)
class PublishResult:
    """What was written, or why not."""

    run: StoredRun
    request: PublishRequest
    permission: Permission
    publication: PublicationEvent | None = None
    rescued: Sequence[str] = ()  # the labels whose queue is wholly answered
    waiting: Mapping[str, int] = field(default_factory=dict)  # the answers that each label's queue still needs
    notes: Sequence[str] = ()
    handed_down: Sequence[str] = ()  # what became of the labels that were live and are not this run's
    terms: str = ""  # a digest of what a preview rests on, beside the run and the live tags
    changes: Sequence[LabelChange] = ()  # in a preview

    def in_words(self) -> list[str]:
        """What became of the queue and of the tags, as lines."""
        tags = self._about_the_tags() if self.request.out else ()
        return [*self._about_the_queue(), *self.notes, *tags, *self.handed_down]

    def _about_the_queue(self) -> Iterator[str]:
        if self.request.queue and self.waiting:
            yield f"Wrote the queue to {self.request.queue}. Put yes or no under label_applies in each row."
        elif self.request.queue:
            yield "No item is waiting for an answer."
        for label, left in list(self.waiting.items())[:_MOST_LABELS]:
            yield f"{quote(label)} still needs {count(left, 'answer')} in its queue."
        if self.request.queue:
            barred = [(each.label, each.triage.reason) for each in self.run.report.labels if each.triage]
            lines = [f"{quote(label)} has no queue, because {reason}." for label, reason in barred if reason]
            yield from lines[:_MOST_LABELS]

    def _about_the_tags(self) -> Iterator[str]:
        report = self.run.report
        source = f"run {self.run.id}"
        if report.run.model:
            source += f", model {shorten(report.run.model)}"
        if self.permission.too_narrow:
            yield (
                f"{quoted(self.permission.too_narrow)} passed too narrowly to be picked from among "
                f"{count(len(report.labels), 'label')}, of which some could pass by luck. "
                "More reviews will settle that."
            )
        done = self.publication
        if self.changes:
            return
        if done is None:
            yield " ".join([f"Nothing was published from {source}.", *explain_refusal(self.permission, self.run)])
            return
        if self.permission.has_unmet_average:
            yield "An average over the labels did not pass. Partial publishing goes by each label's own checks."
        yield f"Published {count(done.tags, 'tag')} of {count(done.labels, 'label')} to {done.path}, from {source}."
        if done.triaged:
            sure = share(report.confidence or DEFAULT_CONFIDENCE)
            yield f"Rescued by answers, and {sure} sure to meet the minimums: {quoted(done.triaged, 20)}."
        unproven = [label for label in report.blocking if label not in done.triaged]
        if unproven and self.run.standing == "accepted":
            yield f"Live because the run was accepted, although they did not pass: {quoted(unproven, 20)}."
        if left_out := [label for label in done.withheld if label not in done.carried]:
            yield f"Left out: {quoted(left_out, 20)}."


def explain_refusal(permission: Permission, run: StoredRun) -> Iterator[str]:
    """Why a run's tags were not published, as sentences."""
    if permission.refusal is None:
        yield "Another publication overtook it."
        return
    if rejection := permission.rejection:
        what = "this run" if rejection.run == run.id else f"the same tags, in run {rejection.run}"
        yield f"{quote(rejection.by)} rejected {what}. To publish them all the same, {_HOW_TO_ACCEPT}"
        if run.report.verdict != "pass":
            yield "That lets the labels that did not pass go live too."
        return
    if permission.replaced:
        yield describe_replacement(permission)
        how = _HOW_TO_ACCEPT if permission.is_also_unmet else "run `label-audit publish`."
        yield f"To go back to them, {how}"
        return
    if permission.refusal == "fewer":
        yield from describe_losses(permission)
        yield "If that is meant, run `label-audit publish --allow-fewer`."
        return
    yield from (waiver.expiry for waiver in permission.ended_waivers)
    yield _REFUSALS.get(permission.refusal, f"{quoted(permission.at_fault)} did not pass.")
    if permission.could_be_partial:
        yield "With --partial, or [publish] partial, the labels that passed are published."
    if run.report.verdict == "inconclusive":
        yield f"To publish tags that are not proven, {_HOW_TO_ACCEPT}"


def describe_replacement(permission: Permission) -> str:
    """What has replaced the tags that a run would bring back."""
    live = permission.live
    if live is None or live.restores is not None:
        return "These tags were live before, and a rollback has taken them back."
    since = f"model {shorten(live.model)}" if live.model else "a later publication"
    return f"These tags were live before, and {since} has replaced them, so the config may name an older model."


def describe_losses(permission: Permission) -> Iterator[str]:
    """What of the live tags a run lacks, as sentences."""
    if permission.lacking:
        lacking = share(round(permission.lacking, 2))
        yield f"Its predictions lack {lacking} of the items behind the live tags, which would lose theirs."
    if permission.lost:
        yield f"It lacks the live tags' {quoted(permission.lost)}. If a label was renamed, say so under [aliases]."
