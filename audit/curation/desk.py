"""One audit as its curators share it. Only who looks at which card, and what could be undone, is kept in memory."""

import threading
import time
from collections import defaultdict, deque
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import NamedTuple

from audit.answers.votes import Pair, voter_of
from audit.commands.rounds import RoundRequest, plan_round
from audit.common.errors import AuditError
from audit.common.names import safe_name
from audit.common.wording import quote
from audit.config.digest import own_path
from audit.config.loading import RunRequest, load_config
from audit.curation.auditing import BackgroundAudit
from audit.curation.cards import Pile, Reply
from audit.curation.tasks import TaskName, Tasks
from audit.files.locations import absolute_location, as_path
from audit.files.tree import stamp_of
from audit.model.report import Run
from audit.sampling.outlook import RoundResult

_CLAIM_SECONDS = 600
_UNDO_STEPS = 100


class SavedAnswer(NamedTuple):
    """An answer that can be undone."""

    key: Pair
    before: Reply
    after: Reply


@dataclass
class _Sitting:
    """One curator's work on one task."""

    card: Pair | None = None  # that they are looking at
    since: float = 0
    saved: deque[SavedAnswer] = field(default_factory=partial(deque, maxlen=_UNDO_STEPS))
    undone: SavedAnswer | None = None


class Desk:
    """Any number of threads may use it at once."""

    def __init__(self, config: str) -> None:
        self.path = absolute_location(config, Path.cwd())
        self._stamp = stamp_of(as_path(self.path))
        self.tasks = Tasks(load_config(self.path))
        self.name = self.tasks.config.name
        self.folder = safe_name(self.name)
        self.audit: BackgroundAudit | None = None
        self.is_refreshed = False
        self._lock = threading.Lock()
        self._drawing = threading.Lock()
        self._sittings: dict[tuple[TaskName, str], _Sitting] = defaultdict(_Sitting)

    def refresh(self) -> Tasks:
        """The tasks under the config, the runs and the files as they are now. Between two cards, that can wait."""
        stamp = stamp_of(as_path(self.path))
        tasks = self.tasks if stamp == self._stamp else Tasks(load_config(self.path))
        if tasks.config.name != self.name:
            raise AuditError(f"This audit is now called {quote(tasks.config.name)}. Start `label-audit ui` again.")
        tasks.refresh()
        self.tasks = tasks
        self._stamp = stamp
        self.is_refreshed = True
        return tasks

    def next_card(self, task: TaskName, curator: str, pile: Pile, after: Pair) -> Pair | None:
        """The first open card after that one, going round. One that another curator is looking at comes last."""
        own = self._sitting(task, curator)
        now = time.monotonic()
        with self._lock:
            others = (each for (name, _), each in self._sittings.items() if name == task and each is not own)
            own.card = pile.next_open(after, {each.card for each in others if now - each.since < _CLAIM_SECONDS})
            own.since = now
            return own.card

    def save(self, task: TaskName, curator: str, key: Pair, reply: Reply, seen: str) -> None:
        """Saves an answer. It is on disk when this returns."""
        before = self.tasks.save(task, curator, key, reply, seen)
        sitting = self._sitting(task, curator)
        sitting.undone = None
        if before != reply:
            sitting.saved.append(SavedAnswer(key, before, reply))

    def last_saved(self, task: TaskName, curator: str) -> SavedAnswer | None:
        """What `undo` would take back."""
        return next(reversed(self._sitting(task, curator).saved), None)

    def last_undone(self, task: TaskName, curator: str) -> SavedAnswer | None:
        """What `undo` took back, until the next answer."""
        return self._sitting(task, curator).undone

    def undo(self, task: TaskName, curator: str, key: Pair) -> None:
        """Puts back what counted before the curator's last answer, which must be on that card."""
        last = self.last_saved(task, curator)
        if last is None or last.key != key:
            raise AuditError("That answer can no longer be undone. Change it under Your answers.")
        self.tasks.save(task, curator, key, last.before, seen=last.after.digest)
        sitting = self._sitting(task, curator)
        sitting.undone = sitting.saved.pop()

    def draft(self, task: TaskName, curator: str, key: Pair, saved: Reply) -> Reply:
        """What a card's form starts with. A first answer that was just undone is there to be mended, unsaved."""
        undone = self.last_undone(task, curator)
        return undone.after if undone and undone.key == key and not saved.is_given else saved

    def other_model(self, run: Run) -> RunRequest | None:
        """The request that repeats a run, if that was of other predictions than the config's, as after a retraining."""
        config = self.tasks.config
        predictions = own_path(run.config, config, "predictions")
        if predictions is None:
            return None
        baseline = own_path(run.config, config, "baseline")
        return RunRequest(self.path, predictions, model=run.model, baseline=baseline, publish=False)

    def plan_round(self, like: Run | None, size: int | None) -> RoundResult:
        """The next round for that run's model. It is drawn if it still comes to the `size` that a preview showed."""
        config = self._request_like(like).load()
        with self._drawing:
            preview = plan_round(config, RoundRequest(is_preview=True))
            if size is None:
                return preview
            if size != preview.summary.size:
                raise AuditError("The sample has changed since this page was shown. Go back to the audit.")
            return plan_round(config, RoundRequest())

    def start_audit(self, curator: str, like: Run | None) -> None:
        """Audits the model of that run, or else the config's, unless an audit is running. It publishes nothing."""
        request = self._request_like(like)
        with self._lock:
            if not (self.audit and self.audit.is_running):
                self.audit = BackgroundAudit(request, curator, like)

    def _request_like(self, run: Run | None) -> RunRequest:
        return (self.other_model(run) if run else None) or RunRequest(self.path, publish=False)

    def _sitting(self, task: TaskName, curator: str) -> _Sitting:
        with self._lock:
            return self._sittings[task, voter_of(curator)]
