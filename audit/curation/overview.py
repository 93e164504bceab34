"""Where an audit stands for one curator: its newest runs, what is waiting for them, and the one next step."""

from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from audit.answers.votes import Pair
from audit.common.errors import Problems
from audit.common.wording import count
from audit.curation.desk import Desk
from audit.curation.tasks import TASK_NAMES, TaskName, Tasks
from audit.model.live import AuditStatus
from audit.model.records import HistoryEntry
from audit.model.report import Report
from audit.release.gate import Permission, PublishRequest, gate
from audit.release.outcome import describe_replacement
from audit.release.rejections import records_of
from audit.release.reload import changed_rules
from audit.release.status import status_of
from audit.render.html.standing import Standing, standing_of_report
from audit.render.rescue import Rescued, as_rescued
from audit.sampling.place import RoundsState, state_of_rounds
from audit.store.stored_run import StoredRun

Step = Literal[
    "restore", "sample", "labels", "disputes", "round", "audit", "publish", "queue", "wait", "hand-over", "none"
]


class Workload(NamedTuple):
    """How many of a task's cards a curator has answered, and how many are left."""

    task: TaskName
    answered: int
    waiting: int
    tied: list[Pair]


@dataclass
class Overview:
    """A fault in one part leaves the others usable, and is among `problems`."""

    desk: Desk
    status: AuditStatus | None = None
    newest: HistoryEntry | None = None
    judged: list[StoredRun] = field(default_factory=list)  # the newest run that has a verdict, and the one before
    workloads: dict[TaskName, Workload] = field(default_factory=dict)
    team: dict[str, tuple[int, int]] = field(default_factory=dict)  # see `Labelling.progress`
    rounds: RoundsState | None = None
    problems: Problems = field(default_factory=Problems)
    # The rest is about the newest run that has a verdict.
    rescued: list[str] = field(default_factory=list)
    permission: Permission | None = None
    replaced: str | None = None  # what has replaced its tags, if they were live before
    unseen: list[str] = field(default_factory=list)  # what has changed since, as sentences

    @property
    def run(self) -> StoredRun | None:
        return next(iter(self.judged), None)

    @property
    def rescue(self) -> Rescued:
        """What the answers to the run's queues have come to."""
        if self.run is None or self.permission is None or self.unseen or self._is_wholly_published:
            return Rescued.by(self.run.publications if self.run else ())
        is_enough = len(self.permission.labels) == len(self.run.report.labels)
        return Rescued(self.rescued, is_enough, is_published=not self.adds_to_the_live_tags)

    @property
    def report(self) -> Report | None:
        """As it reads now that its queues may have been answered."""
        return as_rescued(self.run.report, self.rescue) if self.run else None

    @property
    def is_live(self) -> bool:
        """Whether any live label is this run's."""
        labels = self.status.live.labels if self.status and self.status.live else []
        return any(self.run and label.run == self.run.id for label in labels)

    @property
    def standing(self) -> Standing | None:
        """How the run stands, with its reviews, its rescue and its publication."""
        report = self.report
        if self.run is None or report is None:
            return None
        if self.is_under_review and not self.run.reviews:
            settled = f"{len(report.labels) - len(report.open_labels):,} of {count(len(report.labels), 'label')}"
            return Standing("inconclusive", "under review", f"The review is under way, and has settled {settled}.")
        return standing_of_report(report, self.run.reviews, self.rescue, None)

    @property
    def adds_to_the_live_tags(self) -> bool:
        """Whether any label may be published that this run has not published before."""
        published = self.run.publications[-1:] if self.run else []
        if self.permission is None or not published:
            return bool(self.permission and self.permission.labels)
        is_rescued_since = not set(self.rescued) <= set(published[0].triaged)
        return is_rescued_since or not set(self.permission.labels).isdisjoint(published[0].withheld)

    @property
    def is_under_review(self) -> bool:
        """Whether a sample in rounds is still being labelled, so that figures would sway the curators."""
        report = self.report
        return bool(report and report.round and (self._is_unfinished or report.is_under_review) and not self.is_live)

    @property
    def step(self) -> Step:
        """The one thing that this curator should do next."""
        if self._should_restore:
            return "restore"
        if self._is_waiting("sample"):
            return "sample"
        if self._is_unfinished:
            return "wait"
        for task in ("labels", "disputes"):
            if self._is_waiting(task):
                return task
        if self.rounds == "to begin":
            return "round"
        if self.run is None or self.unseen:
            return "audit"
        if self._can_publish:
            return "publish"
        report = self.run.report
        is_undecided = self.run.standing is None
        if is_undecided and self.rounds and (report.needs_a_round or report.needs_a_top_up):
            return "round"
        if is_undecided and self._is_waiting("queue") and (report.verdict == "fail" or "queue" in report.best_ways):
            return "queue"
        is_stuck = self.replaced or self.has_a_problem
        return "none" if self._is_wholly_published and not is_stuck else "hand-over"

    @property
    def has_a_problem(self) -> bool:
        """Whether something could not be read, by the app or by the newest audit."""
        return bool(self.problems or (self.newest and self.run and self.newest.id != self.run.id))

    @property
    def _can_publish(self) -> bool:
        has_a_place = self.desk.tasks.config.publish.path is not None
        return has_a_place and self.adds_to_the_live_tags and not (self.unseen or self.replaced)

    @property
    def _should_restore(self) -> bool:
        """Not if better tags are ready, nor if these were accepted although they fall short."""
        alarms = {alarm.kind for alarm in self.status.alarms} if self.status else set()
        is_known = alarms == {"short"} and self.is_live and self.run and self.run.standing == "accepted"
        return "rejected" in alarms or bool(alarms and not (is_known or self._can_publish))

    @property
    def _is_unfinished(self) -> bool:
        return any(done < due for done, due in self.team.values())

    @property
    def _is_wholly_published(self) -> bool:
        return bool(self.run and self.run.publications and not self.run.publications[-1].withheld)

    def _is_waiting(self, task: TaskName) -> bool:
        return task in self.workloads and self.workloads[task].waiting > 0


def overview_of(desk: Desk, curator: str) -> Overview:
    """Reads the files as they are now."""
    overview = Overview(desk)
    for source in (desk, desk.tasks):  # under a config that has become invalid, the last good one serves
        with overview.problems.gathering():
            source.refresh()
            break
    tasks = desk.tasks
    overview.judged = tasks.judged
    with overview.problems.gathering():
        overview.newest = next((run.history_entry() for run in tasks.store.runs()), None)
        overview.status = status_of(tasks.config.name, tasks.store.publications(), tasks.config.publish.path)
    for name in TASK_NAMES:
        with overview.problems.gathering():
            pile = tasks.pile(name, curator)
            if pile.answered or pile.waiting:
                overview.workloads[name] = Workload(name, pile.answered, pile.waiting, tasks.tied(name))
    with overview.problems.gathering():
        overview.team = tasks.team()
        overview.rounds = state_of_rounds(tasks.config)
    for run in tasks.judged[:1]:
        with overview.problems.gathering():
            overview.unseen = _changes_since(run, tasks)
            overview.rescued = [] if overview.unseen else tasks.rescued_labels(run)
            request = PublishRequest(None, is_partial=tasks.config.publish.partial)
            records = records_of(tasks.config)
            overview.permission = gate(run, request, overview.rescued, records)
            by_itself = gate(run, replace(request, is_automatic=True), overview.rescued, records)
            overview.replaced = describe_replacement(by_itself) if by_itself.replaced else None
    if overview.is_under_review:
        overview.workloads.pop("queue", None)  # which each round shortens
    overview.problems = Problems(dict.fromkeys(overview.problems))
    return overview


def _changes_since(run: StoredRun, tasks: Tasks) -> list[str]:
    changes = [f"{change} since this verdict." for change in changed_rules(tasks.config, run.report.run)]
    if tasks.has_answers_since(run):
        changes.append("There are answers that this verdict has not seen.")
    return changes
