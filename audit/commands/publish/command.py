"""Publishes a stored run: on request, and as the last step of a run that has [publish] path."""

from collections.abc import Iterator, Mapping
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import polars as pl

from audit.commands.publish.permission import permission_for
from audit.commands.publish.queue import write_queue
from audit.commands.publish.reload import reload_inputs, require_same_standards
from audit.commands.publish.request import PublishRequest, PublishResult, check_targets, queue_notes
from audit.commands.publish.tags import Tagged, tag_dataset
from audit.common.errors import AuditError, problems_of
from audit.common.hashing import digest_json
from audit.common.wording import count, quote, quoted, suggestion
from audit.compute.workspace import Progress, Workspace, open_workspace
from audit.config.schema import Config, PublishSection
from audit.files.locations import AnyPath, absolute_location, as_path
from audit.files.writing import digest_file, replacing
from audit.inputs.corrections import locate_answers, read_corrections
from audit.model.records import Publication
from audit.model.report import LabelFigures
from audit.readers.locate import fetch
from audit.readers.opened import digest_input
from audit.render.html.stored_pages import StoredPages
from audit.store.pages import refresh_pages
from audit.store.rejections import rejected_twin
from audit.store.run_store import RunStore
from audit.store.stored_run import StoredRun


def publish_stored(
    config: Config,
    run_id: str | None,
    out: AnyPath | None,
    queue: AnyPath | None,
    is_partial: bool,
    progress: Progress | None = None,
) -> PublishResult:
    """Publishes that run, or the newest, and shows that on its page and in the history."""
    out = out or (as_path(config.publish.path) if config.publish.path else None)
    if out is None and queue is None:
        raise AuditError("Nothing says where the tags go. Give --out FILE, or set [publish] path.")
    request = PublishRequest(out, queue, is_partial or config.publish.partial)
    run, store = _choose_run(config, run_id), RunStore.of(config)
    with open_workspace(config.compute, progress) as workspace:
        result = publish_run(config, run, request, {}, workspace)
    try:
        if result.publication:
            refresh_pages(store, StoredPages(), run.id)
    except (AuditError, OSError) as error:
        return replace(result, notes=[*result.notes, f"The history pages are out of date. {problems_of(error)[0]}"])
    return result


def is_due(config: Config, run: StoredRun, workspace: Workspace) -> bool:
    """Whether [publish] path lacks what this run could give it, by its verdict or by its queue's answers."""
    if config.publish.path is None or run.report.verdict == "error":
        return False
    has_answers = bool(locate_answers(config).files)
    hoped = {each.label for each in run.report.labels if _has_queue(each) and has_answers}
    if permission_for(run, hoped, config.publish.partial, datetime.now(UTC).date()).refusal:
        return False
    done = [each.answers for each in run.publications if each.path == config.publish.path]
    return not (done and done[-1] == _digest_answers(config, workspace) and as_path(config.publish.path).exists())


def was_due(run: StoredRun) -> bool:
    """Whether a run that was stopped had yet to publish, going by its own config and its verdict."""
    settings = PublishSection.model_validate(run.report.run.config.get("publish", {}))
    if settings.path is None or run.report.verdict == "error" or run.publications:
        return False
    return permission_for(run, (), settings.partial, run.report.run.started.date()).refusal is None


def publish_run(
    config: Config, run: StoredRun, request: PublishRequest, tables: Mapping[str, object], workspace: Workspace
) -> PublishResult:
    """Writes the queue if asked, and the tags as far as the verdict and the queue's answers allow."""
    check_targets(config, run.report.run, request)
    dataset, digest = reload_inputs(config, run.report.run, tables, workspace), _digest_answers(config, workspace)
    names, positions = dataset.spec.labels.names, {name: at for at, name in enumerate(dataset.spec.labels.names)}
    answers, _, notices = read_corrections(locate_answers(config), config, dataset.spec.labels, workspace)
    triage = {positions[each.label]: each.triage for each in run.report.labels if each.triage and _has_queue(each)}
    tagged = tag_dataset(dataset, answers, triage, workspace)
    if request.queue:
        write_queue(request.queue, tagged.queue, dataset, workspace)

    left = np.bincount(tagged.queue["label"].to_numpy(), minlength=len(names))
    waiting = {names[at]: int(left[at]) for at in triage if left[at]}
    has_answers = bool(locate_answers(config).files)  # or a queue that the truth covers would rescue a label unasked
    rescued = [names[at] for at in triage if not left[at] and has_answers]
    permission = permission_for(run, set(rescued), request.is_partial, datetime.now(UTC).date())
    if not (request.queue or config.publish.answers):
        waiting = {label: left for label, left in waiting.items() if label not in permission.labels}
    runs = RunStore.of(config).runs()
    notes = [*(each.message for each in notices), *queue_notes(config, run.report, request, bool(waiting))]
    notes += filter(None, [*_about_the_answers(answers, tagged, digest, runs), permission.caveat])
    refusal = permission.refusal
    if not refusal and (twin := rejected_twin(run, runs)):
        rejection = f"{quote(twin.reviews[-1].by)} rejected the same predictions and cut-offs, in run {twin.id}."
        if request.is_automatic:
            refusal = f"{rejection} Accept this run, or publish it by hand."
        else:
            notes.append(rejection)
    result = PublishResult(run, request, refusal=refusal, waiting=waiting, notes=notes)
    if refusal or request.out is None:
        return result
    require_same_standards(config, run.report.run)

    out = as_path(absolute_location(str(request.out), Path.cwd()))

    def write() -> Publication:
        plain = set(permission.labels) - set(rescued)
        with replacing(out) as draft:
            as_audited, triaged = ([positions[name] for name in labels] for labels in (plain, rescued))
            tags, sha256 = tagged.write(draft, out.suffix.lower(), as_audited, triaged, run.id), digest_file(draft)
        withheld = [name for name in names if name not in plain and name not in rescued]
        fields = {"tags": tags, "labels": len(permission.labels), "triaged": rescued, "withheld": withheld}
        return Publication.model_validate(
            fields | {"at": datetime.now(UTC), "path": str(out), "sha256": sha256, "answers": digest}
        )

    publication = RunStore.of(config).publish(run, write, out if request.is_automatic else None)
    refusal = None if publication else "Meanwhile this run was rejected, or a later one has published."
    return replace(result, publication=publication, refusal=refusal)


def _about_the_answers(answers: pl.DataFrame, tagged: Tagged, digest: str, runs: list[StoredRun]) -> Iterator[str]:
    given, (known, contradicted) = answers["applies"].count(), tagged.answers.tolist()
    if tied := answers.filter(pl.col("applies").is_null()).select("id", "label").rows():
        pairs = quoted((f"{item}: {tagged.labels[label]}" for item, label in tied), 3)
        yield f"In the queue, curators are evenly split on {pairs}. One more answer, or a changed one, settles that."
    if given > known:
        unknown = count(given - known, "answer is", "answers are")
        yield f"In the queue, {unknown} about items that the run lacks. Check that no spreadsheet changed the ids."
    if contradicted:
        overruled = count(contradicted, "answer overrules", "answers overrule")
        yield f"In the queue, {overruled} the truth or a correction. Delete those rows if they are out of date."
    publications = (each for run in runs for each in run.history_entry().publications)
    if digest == digest_json([]) and any(each.answers != digest for each in publications):
        yield "Earlier tags had the answers of a queue, and [publish] answers now finds none. Check that key."


def _has_queue(label: LabelFigures) -> bool:
    return label.triage is not None and label.triage.low is not None


def _digest_answers(config: Config, workspace: Workspace) -> str:
    return digest_json([digest_input(file) for file in fetch(locate_answers(config).files, workspace.scratch)])


def _choose_run(config: Config, run_id: str | None) -> StoredRun:
    runs = RunStore.of(config).runs(verified=run_id)
    if not runs:
        raise AuditError(f"{quote(config.name)} has no run in {config.reports}. Audit first, with `label-audit run`.")
    run = next((run for run in runs if run_id in (None, run.id)), None)
    if run is None:
        raise AuditError(
            f"{quote(config.name)} has no run {quote(run_id)}. {suggestion(run_id or '', (run.id for run in runs))}"
        )
    if run.report.verdict == "error":
        raise AuditError(f"Run {run.id} could not audit. Mend that and audit again, or name an earlier one with --run.")
    return run
