"""Publishing a stored run: its inputs are read again, the gate is asked, and the table is replaced."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from pathlib import Path

from audit.common.errors import AuditError
from audit.common.hashing import digest_json
from audit.compute.workspace import Workspace
from audit.config.schema import Config, PublishSection
from audit.files.locations import absolute_location, as_path
from audit.release.draft import Drafting
from audit.release.gate import Permission, PublishRequest, gate
from audit.release.kept import keep_the_live_one
from audit.release.outcome import PublishResult, describe_replacement
from audit.release.preview import changes_of
from audit.release.queue import Rescue, rescuable_labels, todays_answers, write_queue
from audit.release.rejections import records_of
from audit.release.reload import require_same_standards
from audit.release.table import confirm_and_prune, confirm_interrupted, is_overtaken, replace_table, take_table
from audit.release.tags import require_table_ending
from audit.store.outputs import refuse_inputs_and_stored
from audit.store.run_store import RunStore
from audit.store.stored_run import StoredRun


def automatic_request(config: Config) -> PublishRequest:
    """What a run asks for by itself."""
    out = as_path(config.publish.path) if config.publish.path else None
    return PublishRequest(out, is_partial=config.publish.partial, is_automatic=True)


def has_queue_answers(config: Config, run: StoredRun, workspace: Workspace) -> bool:
    """Whether curators may have rescued any of a run's labels."""
    return any(each.triage for each in run.report.labels) and bool(
        rescuable_labels(run.report, todays_answers(config, workspace))
    )


def permission_due(config: Config, run: StoredRun, workspace: Workspace) -> Permission | None:
    """What the gate says at best, if [publish] path lacks what this run could give it."""
    path = config.publish.path
    if path is None:
        return None
    answers = todays_answers(config, workspace)
    done = [each.answers for each in run.publications if each.path == path]
    if done and done[-1] == answers and as_path(path).exists():
        return None
    return gate(run, automatic_request(config), rescuable_labels(run.report, answers), records_of(config))


def was_due(config: Config, stopped: StoredRun) -> bool:
    """Whether a run that was stopped had yet to publish, going by its own config and its verdict."""
    settings = PublishSection.model_validate(stopped.report.run.config.get("publish", {}))
    if settings.path is None:
        return False
    confirm_interrupted(RunStore.of(config))
    run = StoredRun.at(stopped.folder)
    request = automatic_request(config.model_copy(update={"publish": settings}))
    return not (run.publications or gate(run, request, (), records_of(config)).refusal)


def publish_run(
    config: Config, run: StoredRun, request: PublishRequest, tables: Mapping[str, object], workspace: Workspace
) -> PublishResult:
    """Writes the queue if asked, and the tags as far as the gate allows."""
    _check_targets(config, run, request)
    store = RunStore.of(config)
    confirm_interrupted(store)
    events_before = len(store.log().events)
    rescue = Rescue.of(config, run, tables, workspace)
    earlier_queue = write_queue(request.queue, rescue.tagged, workspace) if request.queue else None

    records = records_of(config)
    permission = gate(run, request, rescue.labels, records)
    waiting = rescue.waiting
    if not request.queue:
        waiting = {label: left for label, left in waiting.items() if label not in permission.labels}
    notes = list(rescue.notes(request.queue, bool(waiting), records[0]))
    notes += [f"The earlier queue is kept as {earlier_queue}."] if earlier_queue else []
    result = PublishResult(run, request, permission, rescued=rescue.labels, waiting=waiting, notes=notes)
    if permission.refusal or request.out is None:
        return result
    require_same_standards(config, run.report.run)
    terms = digest_json([list(permission.labels), rescue.labels, rescue.digest])
    if request.previewed not in (None, terms):
        raise AuditError("Answers or a sign-off have changed since the preview. Look at it again first.")

    table = as_path(absolute_location(str(request.out), Path.cwd()))
    before = records[0]
    if not request.is_preview:
        take_table(table, config.name, store, by_force=request.is_forced)
        keep_the_live_one(before, table)
    draft = Drafting(run, rescue, set(permission.labels), before, workspace.scratch).draft(table, request.is_copy)
    if request.is_preview:
        changes = changes_of(draft, before, rescue.spec.labels.aliases, workspace.scratch)
        by_itself = gate(run, replace(request, is_automatic=True), rescue.labels, records)
        notes += [describe_replacement(by_itself)] if by_itself.replaced else []
        return replace(result, notes=notes, terms=terms, changes=changes, handed_down=draft.handed_down)
    announcement = draft.announcement
    later_runs = {each for each in before.runs if each > run.id} if request.is_automatic else set()

    def ask_again() -> Permission:
        return gate(run, request, rescue.labels, records_of(config))

    if not store.record(announcement, unless=partial(is_overtaken, announcement, events_before, later_runs)):
        return replace(result, permission=ask_again())
    if announcement.kept:
        before.keep(announcement, draft.labels, draft.table, draft.decisions, draft.answers)
    if not replace_table(announcement, draft.table, store, lambda: ask_again().includes(permission)):
        return replace(result, permission=ask_again())
    publication, problems = confirm_and_prune(announcement, store, config.publish.keep)
    return replace(result, publication=publication, notes=[*notes, *problems], handed_down=draft.handed_down)


def _check_targets(config: Config, run: StoredRun, request: PublishRequest) -> None:
    read = [file.path for file in run.report.run.inputs]
    if request.out:
        require_table_ending(request.out)
        refuse_inputs_and_stored(request.out, config, [*read, config.publish.answers, request.queue])
    if request.queue:
        if request.queue.suffix.lower() != ".csv":
            raise AuditError(f"A queue is written as .csv. Change the ending of {request.queue.name}.")
        refuse_inputs_and_stored(request.queue, config, read)
