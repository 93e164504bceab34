"""Publishing a stored run: its inputs are read again, the gate is asked, and the table is replaced."""

import uuid
from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path

from audit.common.errors import AuditError, problems_of
from audit.compute.workspace import Workspace
from audit.config.schema import Config, PublishSection
from audit.files.locations import AnyPath, absolute_location, as_path
from audit.files.writing import digest_file
from audit.release.gate import Permission, gate
from audit.release.outcome import PublishRequest, PublishResult
from audit.release.queue import Rescue, rescuable_labels, todays_answers, write_queue
from audit.release.reload import require_same_standards
from audit.release.table import confirm_interrupted, confirm_publication, events_at, replace_table, take_table
from audit.release.tags import require_table_ending
from audit.store.log import Event, PublicationEvent
from audit.store.outputs import refuse_inputs_and_stored
from audit.store.run_store import RunStore
from audit.store.stored_run import StoredRun


def is_due(config: Config, run: StoredRun, workspace: Workspace) -> bool:
    """Whether [publish] path lacks what this run could give it, by its verdict or by its queue's answers."""
    path = config.publish.path
    if path is None:
        return False
    answers = todays_answers(config, workspace)
    if gate(config, run, rescuable_labels(run.report, answers), config.publish.partial).refusal:
        return False
    done = [each.answers for each in run.publications if each.path == path]
    return not (done and done[-1] == answers and as_path(path).exists())


def was_due(config: Config, stopped: StoredRun) -> bool:
    """Whether a run that was stopped had yet to publish, going by its own config and its verdict."""
    settings = PublishSection.model_validate(stopped.report.run.config.get("publish", {}))
    if settings.path is None:
        return False
    confirm_interrupted(RunStore.of(config))
    run = StoredRun.at(stopped.folder)
    return not (run.publications or gate(config, run, (), settings.partial).refusal)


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

    def ask_the_gate() -> Permission:
        return gate(config, run, rescue.labels, request.is_partial)

    permission = ask_the_gate()
    waiting = rescue.waiting
    if not request.queue:
        waiting = {label: left for label, left in waiting.items() if label not in permission.labels}
    notes = list(rescue.notes(request.queue, bool(waiting), store))
    notes += [f"The earlier queue is kept as {earlier_queue}."] if earlier_queue else []
    result = PublishResult(run, request, permission, waiting=waiting, notes=notes)
    if permission.refusal or request.out is None:
        return result
    require_same_standards(config, run.report.run)

    table = as_path(absolute_location(str(request.out), Path.cwd()))
    take_table(table, config.name, store, by_force=request.is_forced)
    draft = workspace.scratch / f"{uuid.uuid4().hex}{table.suffix.lower()}"
    announcement = _write_draft(draft, table, rescue, result)
    later_runs = {each.id for each in store.runs() if each.id > run.id} if request.is_automatic else set()
    is_overtaken = partial(_is_overtaken, announcement, events_before, later_runs)
    if not replace_table(announcement, draft, store, is_overtaken, lambda: ask_the_gate().includes(permission)):
        return replace(result, permission=ask_the_gate())
    try:
        return replace(result, publication=confirm_publication(announcement, store))
    except (AuditError, OSError) as error:
        problem = f"The new tags are live, but the history lacks them until the next run. {problems_of(error)[0]}"
        return replace(result, publication=announcement, notes=[*notes, problem])


def _write_draft(draft: Path, table: AnyPath, rescue: Rescue, result: PublishResult) -> PublicationEvent:
    permitted = set(result.permission.labels)
    tags = rescue.tagged.write(draft, permitted, set(rescue.labels), result.run.id)
    return PublicationEvent(
        event="publishing",
        id=uuid.uuid4().hex,
        run=result.run.id,
        at=datetime.now(UTC),
        path=str(table),
        sha256=digest_file(draft),
        tags=tags,
        labels=len(permitted),
        triaged=[label for label in rescue.labels if label in permitted],
        withheld=[label for label in rescue.tagged.labels if label not in permitted],
        answers=rescue.digest,
    )


def _is_overtaken(own: PublicationEvent, events_before: int, later_runs: set[str], events: list[Event]) -> bool:
    """Whether tags that are at least as new have been announced since this began, or one of `later_runs` is out."""
    meanwhile = events_at(own.path, events[events_before:])
    if any(each.event == "publishing" and each.run >= own.run and each.id != own.id for each in meanwhile):
        return True
    return any(each.event == "published" and each.run in later_runs for each in events_at(own.path, events))


def _check_targets(config: Config, run: StoredRun, request: PublishRequest) -> None:
    read = [file.path for file in run.report.run.inputs]
    if request.out:
        require_table_ending(request.out)
        refuse_inputs_and_stored(request.out, config, [*read, config.publish.answers, request.queue])
    if request.queue:
        if request.queue.suffix.lower() != ".csv":
            raise AuditError(f"A queue is written as .csv. Change the ending of {request.queue.name}.")
        refuse_inputs_and_stored(request.queue, config, read)
