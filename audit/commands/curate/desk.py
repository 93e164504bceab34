"""One audit as its curators share it. Only who looks at which card, and what could be undone, is kept in memory."""

import threading
import time
from collections import defaultdict, deque
from functools import partial
from pathlib import Path
from typing import NamedTuple

from audit.commands.curate.auditing import BackgroundAudit
from audit.commands.curate.cards import Answer, Card, CardKey
from audit.commands.curate.tasks import TaskName, Tasks
from audit.common.errors import AuditError
from audit.common.names import safe_name
from audit.common.redaction import redact
from audit.common.wording import quote
from audit.config.loading import RunRequest, load_config
from audit.files.bucket import Stamp
from audit.files.locations import absolute_location, as_path
from audit.files.tree import stamp_of
from audit.model.report import Run

_CLAIM_SECONDS = 600
_UNDO_STEPS = 100


class SavedAnswer(NamedTuple):
    """An answer that can be undone."""

    key: CardKey
    before: Answer
    after: Answer


class Desk:
    """Any number of threads may use it at once."""

    def __init__(self, config: str) -> None:
        self.path = absolute_location(config, Path.cwd())
        self._version: tuple[Stamp | None, Tasks] = stamp_of(as_path(self.path)), Tasks(load_config(self.path))
        self.name = self._version[1].config.name
        self.folder = safe_name(self.name)
        self.audit: BackgroundAudit | None = None
        self._lock = threading.Lock()
        self._claims: dict[tuple[TaskName, str], tuple[CardKey, float]] = {}
        self._saved: dict[tuple[TaskName, str], deque[SavedAnswer]] = defaultdict(partial(deque, maxlen=_UNDO_STEPS))
        self._undone: dict[tuple[TaskName, str], SavedAnswer] = {}

    @property
    def tasks(self) -> Tasks:
        """Under the config as it is now."""
        if (stamp := stamp_of(as_path(self.path))) != self._version[0]:
            config = load_config(self.path)
            if config.name != self.name:
                raise AuditError(f"This audit is now called {quote(config.name)}. Start `label-audit ui` again.")
            self._version = stamp, Tasks(config)
        return self._version[1]

    def next_card(self, task: TaskName, curator: str, cards: list[Card], after: CardKey | None) -> Card | None:
        """The first open card after that one, going round. One that another curator is looking at comes last."""
        start = next((at + 1 for at, card in enumerate(cards) if card.key == after), 0)
        waiting = [card for card in cards[start:] + cards[:start] if not card.is_answered]
        with self._lock:
            taken = {
                key
                for (name, voter), (key, since) in self._claims.items()
                if name == task and voter != curator.lower() and time.monotonic() - since < _CLAIM_SECONDS
            }
            card = next((card for card in waiting if card.key not in taken), next(iter(waiting), None))
            if card:
                self._claims[task, curator.lower()] = card.key, time.monotonic()
        return card

    def save(self, task: TaskName, curator: str, key: CardKey, answer: Answer, seen: str) -> None:
        """Saves an answer. It is on disk when this returns."""
        before = self.tasks.task(task).save(curator, key, answer, seen)
        self._undone.pop((task, curator.lower()), None)
        if before != answer:
            self._saved[task, curator.lower()].append(SavedAnswer(key, before, answer))

    def last_saved(self, task: TaskName, curator: str) -> SavedAnswer | None:
        """What `undo` would take back."""
        return next(reversed(self._saved[task, curator.lower()]), None)

    def undo(self, task: TaskName, curator: str, key: CardKey) -> None:
        """Puts back what was on file before the curator's last answer, which must be on that card."""
        last = self.last_saved(task, curator)
        if last is None or last.key != key:
            raise AuditError("That answer can no longer be undone. Change it under Your answers.")
        self.tasks.task(task).save(curator, last.key, last.before, last.after.digest)
        self._undone[task, curator.lower()] = self._saved[task, curator.lower()].pop()

    def draft(self, task: TaskName, curator: str, key: CardKey, on_file: Answer) -> Answer:
        """What a card's form starts with. A first answer that was just undone is there to be mended, unsaved."""
        undone = self._undone.get((task, curator.lower()))
        return undone.after if undone and undone.key == key and not on_file.is_given else on_file

    def other_model(self, run: Run) -> RunRequest | None:
        """The request that repeats a run, if that was of other predictions than the config's, as after a retraining."""
        config, then = self.tasks.config, {key: value for key, value in run.config.items() if isinstance(value, dict)}
        predictions, baseline = (then.get(section, {}).get("path") for section in ("predictions", "baseline"))
        if not isinstance(predictions, str) or predictions == redact(config.predictions.path or ""):
            return None
        is_configs = baseline == redact((config.baseline and config.baseline.path) or "")
        baseline = baseline if isinstance(baseline, str) and not is_configs else None
        return RunRequest(self.path, predictions, model=run.model, baseline=baseline, publish=False)

    def start_audit(self, curator: str, like: Run | None) -> None:
        """Audits the model of that run, or else the config's, unless an audit is running. It publishes nothing."""
        request = (self.other_model(like) if like else None) or RunRequest(self.path, publish=False)
        with self._lock:
            if not (self.audit and self.audit.is_running):
                self.audit = BackgroundAudit(request, curator)
