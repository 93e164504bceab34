"""The files of corrections, or of a queue's answers: who has said what, and where a new answer goes."""

import hashlib
import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import polars as pl

from audit.commands.curate.cards import Answer, CardKey, check_unchanged
from audit.commands.curate.catalog import ItemDetails
from audit.commands.sample.worksheet import Worksheet, edit_worksheet
from audit.common.errors import AuditError
from audit.compute.workspace import open_workspace
from audit.config.schema import Config
from audit.files.bucket import Stamp
from audit.files.locations import AnyPath, as_path
from audit.files.tree import WILDCARD, is_folder
from audit.inputs.corrections import queue_file, read_votes
from audit.inputs.labels import LabelSet
from audit.model.terms import ANSWER_COLUMN, CURATOR_COLUMN, NOTE_COLUMN, SHEET_SUFFIXES, WITHDRAWN
from audit.readers.file import File
from audit.readers.locate import Located, locate

_ANSWER_HEADER = (
    "id",
    "label",
    "score",
    "title",
    "link",
    ANSWER_COLUMN,
    NOTE_COLUMN,
    CURATOR_COLUMN,
)  # fits a queue too


class Ballot(NamedTuple):
    """One curator's last word on one pair."""

    applies: bool | None  # None if it was withdrawn
    note: str
    location: str

    def as_answer(self, label: str) -> Answer:
        return Answer(self.applies is not None, frozenset([label] if self.applies else []), self.note)


Ballots = Mapping[CardKey, Mapping[str, Ballot]]  # and then by curator, in lower case


class _ReadFile(NamedTuple):
    stamp: Stamp | None
    sha256: str
    ballots: list[tuple[CardKey, str, Ballot]]


@dataclass(frozen=True)
class AnswerFiles:
    """The files at one location, each read again only when it has changed."""

    location: str
    config: Config
    labels: LabelSet
    is_queue: bool  # which curators answer in one file, as they would in a spreadsheet
    _known: dict[str, _ReadFile]

    def ballots(self) -> Ballots:
        """Every curator's last word on every pair."""
        found: dict[CardKey, dict[str, Ballot]] = {}
        for file in self._read_all():
            for key, voter, ballot in file.ballots:
                found.setdefault(key, {})[voter] = ballot
        return found

    def digests(self) -> list[str]:
        """The SHA-256 of each file."""
        return [file.sha256 for file in self._read_all()]

    def save(self, curator: str, key: CardKey, item: ItemDetails, answer: Answer, seen: str) -> Answer:
        """Saves it in the file that has the curator's last word on the pair, which might overrule any other."""
        own = self.ballots().get(key, {}).get(curator.lower())
        path, before = as_path(own.location) if own else self._file_for(curator), Answer()
        if path.suffix.lower() not in SHEET_SUFFIXES or not (own or path.suffix.lower() == ".csv" or path.is_file()):
            raise AuditError(f"Answers cannot be saved in {path.name}. Name a folder or a .csv file in the config.")

        def change(content: bytes | None) -> Worksheet:
            nonlocal before
            now = self.ballots().get(key, {}).get(curator.lower())
            check_unchanged(before := now.as_answer(key.label) if now else Answer(), answer, seen, path.name)
            sheet = Worksheet.parse(path.name, content, [*_ANSWER_HEADER[:2], ANSWER_COLUMN]) if content else None
            if content and sheet is None:
                raise AuditError(f"{path.name} is not a file of answers. Move it out of the way.")
            sheet = sheet or Worksheet.blank(path.name, _ANSWER_HEADER)
            word = ("yes" if answer.labels else "no") if answer.is_given else WITHDRAWN
            values = {ANSWER_COLUMN: word, NOTE_COLUMN: answer.note, CURATOR_COLUMN: curator}
            if (row := _row_to_fill(sheet, curator, key, values)) is not None:
                return sheet.edited(row, values)
            described = {
                name: text
                for name, text in (("title", item.title), ("link", item.link))
                if text and name in sheet.header
            }
            return sheet.edited(sheet.height, {"id": key.item, "label": key.label} | described | values)

        edit_worksheet(path, change)
        self._known.pop(str(path), None)  # two saves within a tick of the clock can leave the same stamp
        return before

    def _file_for(self, curator: str) -> AnyPath:
        if self.is_queue and not is_folder(as_path(self.location)):
            return queue_file(self.location)
        words = "-".join(re.findall("[a-z0-9]+", curator.lower()))[:30]
        stem = (
            "queue" if self.is_queue else f"answers-{words}-{hashlib.sha256(curator.lower().encode()).hexdigest()[:8]}"
        )
        path = as_path(self.location)
        if is_folder(path) or not (path.suffix or path.is_file() or "*" in path.name):
            path = path / f"{stem}.csv"
        elif not path.is_file():
            path = path.with_name(path.name.replace("*", stem, 1) + ".csv" * path.name.endswith("*"))
        if WILDCARD.search(str(path)) and not (
            path.is_file() or (is_folder(path.parent) and not WILDCARD.search(path.name))
        ):
            raise AuditError(f"It is not clear where in {self.location} a new file would be found. Name a folder.")
        return path

    def _read_all(self) -> list[_ReadFile]:
        return [self._read(file) for file in locate(self.location, may_be_empty=True, may_be_absent=True).files]

    def _read(self, file: File) -> _ReadFile:
        known = self._known.get(file.location)
        if known and known.stamp == file.stamp:
            return known
        with open_workspace(self.config.compute.model_copy(update={"dask": None})) as workspace:
            votes, (read,), _ = read_votes(Located([file]), self.config, self.labels, workspace)
        voter = pl.col("curator").str.normalize("NFC").str.to_lowercase().fill_null("")
        ballots = [
            (CardKey(item, self.labels.names[label]), name, Ballot(applies, note or "", file.location))
            for item, label, name, applies, note in votes.select("id", "label", voter, "applies", "note").iter_rows()
        ]
        known = self._known[file.location] = _ReadFile(file.stamp, read.sha256, ballots)
        return known


def _row_to_fill(sheet: Worksheet, curator: str, key: CardKey, values: Mapping[str, str]) -> int | None:
    """The curator's last row on the pair, or else one that nobody has touched."""
    rows = ((sheet.column("id") == key.item) & (sheet.column("label") == key.label)).arg_true().to_list()
    filled = {row: sheet.cells(row, [CURATOR_COLUMN, *values]) for row in reversed(rows)}
    own = (row for row, cells in filled.items() if (cells[0] or "").lower() == curator.lower())
    untouched = (row for row, cells in filled.items() if not cells.count())
    return next(own, next(untouched, None))
