"""The ledger: every answer that was given in the app, as lines in numbered files. Lines are only added."""

import hashlib
import re
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from datetime import datetime
from typing import Literal

from pydantic import ValidationError

from audit.answers.place import ledger_folder, refuse_orphans
from audit.common.errors import AuditError, DamageError, TransientError, problems_of
from audit.common.redaction import redact
from audit.common.wording import count
from audit.config.schema import Config
from audit.files.locations import AnyPath, as_path, real_location, writable_path
from audit.files.writing import update_file
from audit.model.base import Record
from audit.model.report import InputFile, Notices
from audit.model.terms import LEDGER_SUFFIX

Purpose = Literal["truth", "correction", "queue", "label"]  # the last: about a label that came after the review
_AUDITED: tuple[Purpose, ...] = ("truth", "correction", "label")
Said = Literal["yes", "no", "withdrawn"]

_PART_BYTES = 2**17  # from which a file is full, and never changes again
_PART_NAME = re.compile(rf"([0-9]{{6}}){re.escape(LEDGER_SUFFIX)}")


class Answer(Record):
    """What one curator said about one item at one time."""

    format: Literal[1] = 1
    purpose: Purpose
    item: str
    curator: str
    at: datetime
    applies: dict[str, Said]
    """By label."""
    on_file: dict[str, Said]
    """What the curator's own files said at that time."""
    in_sample: Said | None = None
    """For a correction: what the curator had said on that pair in the sample."""
    note: str = ""


class Ledger:
    """The answers in one folder, as far as they have been read. Any number of processes may add to it at once."""

    def __init__(self, folder: AnyPath | None) -> None:
        self.folder = folder
        self.answers: list[Answer] = []
        self.notices = Notices()
        self._lines: list[bytes] = []  # of each answer
        self._part = 1  # the last file that was read
        self._part_content = b""

    @classmethod
    def of(cls, config: Config) -> "Ledger":
        """An audit's ledger, read whole."""
        ledger = cls(None)
        try:
            ledger.folder = ledger_folder(config)
            ledger.refresh()
        except (AuditError, PermissionError) as error:
            # Credentials may reach the truth and nothing beside it.
            if config.ledger or ledger.answers or isinstance(error, TransientError | DamageError):
                raise
            cause = problems_of(error)[0]
            ledger.notices.add("ledger-unread", f"Any answers given in the app are left out. {cause} Or set `ledger`.")
            return ledger
        if ledger.folder and not config.ledger:
            refuse_orphans(ledger.folder)
        return ledger

    def refresh(self) -> None:
        """Reads the answers that have been added."""
        numbers = self._part_numbers()
        last = max(numbers, default=0)
        if len(numbers) < last or (self.answers and last < self._part):
            raise DamageError(f"Files of answers are missing from {self.folder}. Restore them.")
        unread = range(self._part, last + 1)
        with ThreadPoolExecutor(8) as pool:
            contents = pool.map(lambda number: self._path_of(number).read_bytes(), unread)
            for number, content in zip(unread, contents, strict=True):
                self._take_in(number, content)

    def append(self, make_answer: Callable[[], Answer]) -> None:
        """Adds an answer, which is made once all earlier ones have been read. It is on disk when this returns."""
        number = self._part
        written = b""

        def change(present: bytes | None) -> bytes:
            nonlocal written
            present = present or b""
            self._take_in(number, present)
            if len(present) >= _PART_BYTES:
                written = b""
                return present
            unended = b"\n" if present and not present.endswith(b"\n") else b""
            written = present + unended + make_answer().model_dump_json().encode() + b"\n"
            return written

        update_file(writable_path(str(self._path_of(number))), change)
        while not written:
            number += 1
            update_file(self._path_of(number), change)
        self._take_in(number, written)

    def digest(self, *purposes: Purpose, first: int | None = None) -> str:
        """The SHA-256 of the answers for these purposes, among all or the `first` so many."""
        lines = zip(self.answers[:first], self._lines, strict=False)
        return hashlib.sha256(b"\n".join(line for answer, line in lines if answer.purpose in purposes)).hexdigest()

    def as_input(self) -> list[InputFile]:
        """Its entry among a run's inputs, if it has answers. Those of a queue change no figure, and so no digest."""
        if not self.answers:
            return []
        digest = self.digest(*_AUDITED)
        return [InputFile(role="ledger", path=redact(str(self.folder)), sha256=digest, rows=len(self.answers))]

    def hold_against(self, earlier: list[InputFile | None]) -> None:
        """Raises if answers are gone that earlier runs read. `earlier` has each run's ledger, newest first."""
        newest_by_path = {file.path: file for file in reversed(earlier) if file}
        for file in newest_by_path.values():
            if len(self.answers) >= file.rows and self.digest(*_AUDITED, first=file.rows) == file.sha256:
                continue
            then = as_path(file.path)
            read = f"An earlier run read {count(file.rows, 'answer')} from {file.path}"
            is_here = self.folder is not None and real_location(self.folder) == real_location(then)
            if not is_here and then.exists():
                raise AuditError(
                    f"{read}, and this one would not. Name that folder as `ledger` in the config, or move it to "
                    f"{self.folder or 'such a place'}. To go on without them, move it away."
                )
            if self.folder and self.folder.name == then.name:  # the project may have moved
                raise AuditError(
                    f"{read}, and they are gone or changed. Restore {self.folder}. "
                    "To go on without them, set `ledger` to a folder of another name."
                )
            if file is earlier[0]:
                self.notices.add("ledger-unread", f"{read}, which is gone. If it has moved, name it as `ledger`.")

    def _part_numbers(self) -> list[int]:
        with suppress(FileNotFoundError, NotADirectoryError):
            found = (_PART_NAME.fullmatch(path.name) for path in (self.folder.iterdir() if self.folder else ()))
            return [int(match[1]) for match in found if match]
        return []

    def _path_of(self, number: int) -> AnyPath:
        if self.folder is None:
            raise AuditError('Answers have no place. Add ledger = "answers.ledger" at the top of the config.')
        return self.folder / f"{number:06}{LEDGER_SUFFIX}"

    def _take_in(self, number: int, content: bytes) -> None:
        known = self._part_content if number == self._part else b""
        path = self._path_of(number)
        if not content.startswith(known):
            raise DamageError(f"{path} has lost answers. Restore it, or start `label-audit ui` again.")
        lines = [line for line in content[len(known) :].splitlines() if line]
        try:
            self.answers += [Answer.model_validate_json(line) for line in lines]
        except ValidationError:
            raise DamageError(f"{path} is damaged, or a later version wrote it. Restore it, or upgrade.") from None
        self._lines += lines
        if content:
            self._part = number
            self._part_content = content
