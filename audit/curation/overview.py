"""Where an audit stands for one curator: its newest runs, and what is waiting for them."""

from dataclasses import dataclass, field
from typing import NamedTuple

from audit.common.errors import Problems
from audit.curation.desk import Desk
from audit.curation.tasks import TASK_NAMES, TaskName, Tasks
from audit.model.live import AuditStatus
from audit.model.records import HistoryEntry
from audit.release.gate import Permission, PublishRequest, gate
from audit.release.queue import rescuable_labels
from audit.release.rejections import records_of
from audit.release.status import status_of
from audit.store.stored_run import StoredRun


class Workload(NamedTuple):
    """How many of a task's cards a curator has answered, and how many are left."""

    task: TaskName
    answered: int
    waiting: int
    is_pressing: bool  # it stands between the audit and published tags


@dataclass
class Overview:
    """A fault in one part leaves the others usable, and is among `problems`."""

    desk: Desk
    status: AuditStatus | None = None
    newest: HistoryEntry | None = None
    judged: list[StoredRun] = field(default_factory=list)  # the newest run that has a verdict, and the one before
    workloads: list[Workload] = field(default_factory=list)
    team: dict[str, tuple[int, int]] = field(default_factory=dict)  # see `Labelling.progress`
    permission: Permission | None = None  # for the newest of those, if its queues are wholly answered
    has_new_answers: bool = False
    problems: Problems = field(default_factory=Problems)


def overview_of(desk: Desk, curator: str) -> Overview:
    """Reads the files as they are now."""
    overview = Overview(desk)
    with overview.problems.gathering():
        tasks = desk.refresh()
        overview.newest = next((run.history_entry() for run in tasks.store.runs()), None)
        overview.judged = tasks.judged
        with overview.problems.gathering():
            overview.status = status_of(tasks.config.name, tasks.store.publications(), tasks.config.publish.path)
        for name in TASK_NAMES:
            with overview.problems.gathering():
                overview.workloads += _workload(tasks, name, curator)
        with overview.problems.gathering():
            overview.team = tasks.team()
        for run in tasks.judged[:1]:
            rescuable = rescuable_labels(run.report, tasks.queue_digest())
            overview.permission = gate(
                run, PublishRequest(None, is_partial=tasks.config.publish.partial), rescuable, records_of(tasks.config)
            )
            overview.has_new_answers = tasks.has_answers_since(run)
    overview.problems = Problems(dict.fromkeys(overview.problems))
    return overview


def _workload(tasks: Tasks, name: TaskName, curator: str) -> list[Workload]:
    pile = tasks.pile(name, curator)
    if not (pile.answered or pile.waiting):
        return []
    # Corrections cannot pass a model, and tags that are only unproven need more reviews sooner than a queue.
    has_failed = any(run.summary.verdict == "fail" for run in tasks.judged[:1])
    is_pressing = name in ("sample", "disputes") or (name == "queue" and has_failed)
    return [Workload(name, pile.answered, pile.waiting, is_pressing)]
