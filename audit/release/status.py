"""The status of an audit: the one source of what `status`, the app and the history say about the live tags."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, date, datetime, timedelta
from typing import cast

from audit.common.errors import DamageError
from audit.common.hashing import digest_json
from audit.common.names import Aliases, fold
from audit.common.wording import count, day, listing, percent, quoted, shorten
from audit.config.digest import moved_with_reports, setting_of
from audit.files.locations import AnyPath, as_path
from audit.model.live import Alarm, AlarmKind, AuditStatus, Fallback, LiveLabel, LivePublication
from audit.model.records import PublicationEvent
from audit.model.report import LiveFigures
from audit.release.gate import PublishRequest, gate
from audit.release.kept import is_table_of
from audit.release.live import models_of, publications_of, rejections_among
from audit.release.outcome import explain_refusal
from audit.release.rollback import fallback_of
from audit.release.run_tags import RunTags
from audit.store.log import ReviewEvent
from audit.store.publications import Publications
from audit.store.stored_run import StoredRun

_MOST_NAMED = 3


def status_of(name: str, publications: Publications, path: str | None = None) -> AuditStatus:
    """`path` is the config's [publish] path, where that is at hand."""
    newest = next(iter(publications.runs.values()), None)
    waiting, steps = _about_the_newest(newest, publications)
    event = publications.live
    if event is None:
        summary = "Nothing has been published yet."
        return AuditStatus(name=name, summary=summary, alarms=[], waiting=waiting, next=steps, fallback=None, live=None)

    labels = _as_last_measured(event, publications)
    rejections = rejections_among(labels, publications)
    table = as_path(path) if path else _table_of(event, publications)
    live = LivePublication(
        publication=len(publications.all),
        at=event.at,
        path=str(table),
        sha256=event.sha256,
        intact=is_table_of(event, table),
        restores=event.restores,
        by=event.by,
        labels=[label.model_copy(update={"rejected": label.run in rejections}) for label in labels],
    )
    number = fallback_of(publications)
    fallback = Fallback(publication=number, model=publications.all[number - 1].model) if number else None
    alarms = list(_alarms(live, event, rejections))
    steps = [*_remedies(alarms, live, fallback), *steps]
    summary = _summary(live, event)
    return AuditStatus(
        name=name, summary=summary, alarms=alarms, waiting=waiting, next=steps, fallback=fallback, live=live
    )


def _table_of(event: PublicationEvent, publications: Publications) -> AnyPath:
    """Where it was written, unless it is intact where the project has moved to, or where the newest run would write."""
    places = [event.path]
    runs = (publications.runs.get(event.run), next(iter(publications.runs.values()), None))
    for run in () if is_table_of(event, as_path(event.path)) else filter(None, runs):
        with suppress(DamageError):
            config = run.report.run.config
            places.append(moved_with_reports(event.path, config, str(publications.home.parent)))
            places += filter(None, [setting_of(config, "publish", "path")])
    return as_path(next((place for place in places[1:] if is_table_of(event, as_path(place))), event.path))


def _as_last_measured(event: PublicationEvent, publications: Publications) -> list[LiveLabel]:
    """With the figures of the newest run that has measured them, if any has, and with that run's waivers."""
    labels = publications.labels_of(event)
    for run in publications.runs.values():
        with suppress(DamageError):
            if run.summary.measured == event.kept and run.report.live:
                figures = {each.label: each for each in run.report.live}
                return [_as_measured_by(run, figures, label) for label in labels]
    return labels


def _as_measured_by(run: StoredRun, figures: dict[str, LiveFigures], label: LiveLabel) -> LiveLabel:
    aliases = Aliases(run.summary.aliases)
    name = aliases[label.label]
    changes = dict(figures.get(name, {}))
    if label.until:
        waivers = cast(list[dict[str, str]], run.report.run.config.get("waivers", []))
        days = (each["until"] for each in waivers if fold(aliases[each["label"] or name]) == fold(name))
        withdrawn = min(label.until, run.summary.started.date() - timedelta(days=1))
        changes["until"] = max(map(date.fromisoformat, days), default=withdrawn)
    return label.model_copy(update=changes | {"label": label.label})


def _summary(live: LivePublication, event: PublicationEvent) -> str:
    by = f" by {shorten(live.by)}" if live.by else ""
    if not live.labels:
        return f"Nothing is live: all tags were withdrawn{by} on {day(live.at.date())}."
    models = models_of(live.labels)
    source = f", from model {shorten(models, 200)}" if models else ""
    how = f", restored{by} from publication {live.restores}" if live.restores else ""
    tags = f"{count(event.tags, 'tag')} of {count(len(live.labels), 'label')}"
    return f"Live: {tags}{source}. That is publication {live.publication}, of {day(live.at.date())}{how}."


def _alarms(live: LivePublication, event: PublicationEvent, rejections: dict[str, ReviewEvent]) -> Iterator[Alarm]:
    def alarm(kind: AlarmKind, labels: list[LiveLabel], message: str, *about: object) -> Alarm:
        key = digest_json([kind, event.family, [label.label for label in labels], *map(str, about)])
        return Alarm(kind=kind, key=key, message=message)

    def these(labels: list[LiveLabel]) -> str:
        is_all = len(labels) == len(live.labels)
        return "These tags are live" if is_all else f"The tags of {quoted(each.label for each in labels)} are live"

    for run, review in rejections.items():
        own = [label for label in live.labels if label.run == run]
        yield alarm("rejected", own, f"{these(own)}, although {shorten(review.by)} rejected them.", review.at)
    today = datetime.now(UTC).date()
    if short := [label for label in live.labels if label.short and not label.until]:
        figures = [
            f"{shorten(label.label)} has {percent(getattr(label, metric).value)} {metric}"
            for label in short
            for metric in label.short
        ]
        yield alarm(
            "short", short, f"These tags are live, and surely under a minimum: {listing(figures, _MOST_NAMED)}."
        )
    if ended := [label for label in live.labels if label.until and label.until < today]:
        last_day = min(label.until or today for label in ended)
        yield alarm("waiver", ended, f"{these(ended)}, although their waiver ended on {day(last_day)}.", last_day)
    if not live.intact:
        yield alarm("changed", [], f"{live.path} is missing, or is not the file that was published.", event.id)


def _remedies(alarms: list[Alarm], live: LivePublication, fallback: Fallback | None) -> Iterator[str]:
    kinds = {alarm.kind for alarm in alarms}
    if kinds == {"changed"}:
        yield f"Put the table back with `label-audit rollback CONFIG --to {live.publication}`."
    elif kinds and fallback:
        model = f", of model {shorten(fallback.model)}," if fallback.model else ""
        earlier = f"publication {fallback.publication}{model}"
        yield f"Restore {earlier} with `label-audit rollback CONFIG`, or publish a better run."
    elif kinds:
        yield "Publish a better run, or withdraw all tags with `label-audit rollback CONFIG --to 0`."


def _about_the_newest(run: StoredRun | None, publications: Publications) -> tuple[list[str], list[str]]:
    """What the newest run is waiting for, and the steps that it calls for."""
    if run is None:
        return [], ["Audit with `label-audit run CONFIG`."]
    try:
        report = run.report
    except DamageError as error:
        return [], error.problems
    newest = "The newest run" + (f", of model {shorten(report.run.model)}," if report.run.model else "")
    if report.verdict == "error":
        return [f"{newest} could not audit."], report.problems[:1]
    done = [each for each in publications.all if each.run == run.id]
    if done and not done[-1].withheld:
        return [], [each.message for each in report.warnings if each.code == "sample-outdated"]
    alike = list(publications_of(RunTags.of(run), publications))
    rescued_live = [label for each in alike if each == publications.live for label in each.triaged]
    permission = gate(run, PublishRequest(None, is_automatic=True), () if done else rescued_live, [publications])
    # A run that the gate lets by has either new tags or the live ones.
    if permission.refusal is None and alike:
        return [f"{newest} is of the live model. Publishing it would add any new items and answers."], []
    if permission.refusal is None:
        return [f"{newest} may be published, and is not live."], ["Publish it with `label-audit publish CONFIG`."]
    if permission.refusal == "rejected":
        return [f"{newest} has tags that were rejected."], []
    if permission.refusal in ("replaced", "fewer"):
        return [f"{newest} is not live."], [" ".join(explain_refusal(permission, run))]
    rescued = done[-1].triaged if done else rescued_live
    unmet = set(permission.at_fault)
    at_fault = [each for each in sorted(report.labels, key=lambda each: each.rank) if each.label in unmet]
    advice = [(each.label, each.advice) for each in at_fault if each.advice and each.label not in rescued]
    steps = [each.message if each.is_about_the_truth else f"{shorten(label)}: {each.message}" for label, each in advice]
    steps = [*dict.fromkeys(steps[:_MOST_NAMED]), *([report.advice.message] if report.advice else [])]
    if any(each.triage and each.triage.low is not None and each.label not in rescued for each in at_fault):
        steps.append("`label-audit publish CONFIG` says how many answers a queue still needs, or else publishes it.")
    outcome = "was published in part" if done else "did not pass"
    return [f"{newest} {outcome}. {report.summary}"], steps or [" ".join(explain_refusal(permission, run))]
