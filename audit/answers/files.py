"""People's own files of answers on pairs: corrections, and the answers to a queue."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from audit.answers.ledger import Answer, Purpose, Said
from audit.answers.votes import Pair, Poll, Vote, Votes, voter_of
from audit.common.errors import AuditError, Problems
from audit.common.names import Names
from audit.common.redaction import redact
from audit.common.spreadsheet import unescape
from audit.common.wording import count, quote, quoted
from audit.compute.workspace import Workspace
from audit.config.schema import Config
from audit.files.locations import AnyPath, as_path, real_location
from audit.inputs.cell_stats import Occurrences
from audit.inputs.columns import find_columns
from audit.inputs.ids import id_text, respell_key
from audit.inputs.labels import LabelSet, hint_at_label
from audit.inputs.opening import staging_in
from audit.inputs.options import ParseOptions
from audit.inputs.values import BLANK, YES, parse_truth
from audit.model.report import InputFile, Notice
from audit.model.terms import ANSWER_COLUMN, CURATOR_COLUMN, NOTE_COLUMN, WITHDRAWN
from audit.readers.file import File
from audit.readers.format import ReadOptions
from audit.readers.locate import Located, fetch, locate, snapshots
from audit.readers.opened import digest_input
from audit.readers.registry import open_file
from audit.readers.table import Table

_COLUMNS = ("id", "label", ANSWER_COLUMN)


@dataclass(frozen=True)
class AnswerFiles:
    """What the files at one location say."""

    votes: Votes  # each curator's last, going by the files' names
    files: list[InputFile]
    notices: list[Notice]

    @classmethod
    def read(cls, located: Located, config: Config, labels: LabelSet, workspace: Workspace) -> "AnswerFiles":
        """Raises one error with the problems of them all."""
        problems = Problems()
        frames = []
        files = []
        notices = list(located.notices)
        options = ReadOptions(staging_in(workspace), "truth", wanted=_COLUMNS)
        for file in fetch(snapshots(located.files, workspace.scratch), workspace.scratch):
            with problems.gathering():
                tables = open_file(file, options)
                notices += tables[0].notices
                rows = pl.concat(map(_read_rows, tables))
                path = redact(file.location)
                files.append(InputFile(role="corrections", path=path, sha256=digest_input(file), rows=rows.height))
                frames.append(_answers(rows, file, labels, len(config.key_of(config.predictions))))
        problems.raise_any()
        if not frames:
            return cls({}, files, notices)
        given = pl.concat(frames)
        return cls(_as_votes(given, labels), files, notices + _overruled_files(given, labels))

    def poll(self, purpose: Purpose, labels: LabelSet, answers: Iterable[Answer]) -> Poll:
        """Their votes, with the ledger's answers laid over them."""
        poll = Poll(purpose, labels, self.votes)
        for answer in answers:
            poll.record(answer)
        return poll


def locate_corrections(config: Config) -> Located:
    """The files of [truth] corrections."""
    return locate(config.truth.corrections, may_be_empty=True) if config.truth.corrections else Located([])


def locate_answers(config: Config) -> Located:
    """The files of [publish] answers, which need not exist yet."""
    location = config.publish.answers
    return locate(location, may_be_empty=True, may_be_absent=True) if location else Located([])


def queue_file(answers: str) -> AnyPath:
    """Where to write a queue so that the location `answers` finds it, as far as that shows."""
    path = as_path(answers)
    path = path.with_name(path.name.replace("*", "queue"))
    return path.with_suffix(".csv") if path.suffix else path / "queue.csv"


def answers_in_the_truth(config: Config, files: list[InputFile]) -> list[str]:
    """The problem of a queue's answers that would be read as the truth, if there is one."""
    answers = {real_location(file.location) for file in locate_answers(config).files}
    return [
        f"{Path(file.path).name} is among both [publish] answers and the {file.role}. "
        "A queue holds only doubtful items, which would bias the truth. Keep the two in separate folders."
        for file in files
        if file.role in ("truth", "corrections") and real_location(file.path) in answers
    ]


def _as_votes(given: pl.DataFrame, labels: LabelSet) -> Votes:
    words: dict[bool | None, Said] = {True: "yes", False: "no", None: "withdrawn"}
    votes: dict[Pair, dict[str, Vote]] = {}
    for item, label, applies, curator, note, file in given.fill_null("").iter_rows():
        by_voter = votes.setdefault(Pair(item, labels.names[label]), {})
        by_voter[voter_of(curator)] = Vote(words[applies], curator, note, file)
    return votes


def _read_rows(table: Table) -> pl.DataFrame:
    header = Names(table.header)
    if absent := [name for name in _COLUMNS if name not in header]:
        raise AuditError(f"{table.name} has no column {quoted(absent)}. Corrections have the columns of mistakes.csv.")
    extras = {"curator": CURATOR_COLUMN} | ({"note": NOTE_COLUMN} if header.find(NOTE_COLUMN) is not None else {})
    columns = find_columns(table, ParseOptions("truth", _COLUMNS, has_labels=False, extras=extras))
    Problems(table.faults[at] for at in columns.key if at in table.faults).raise_any()
    positions = dict(zip(_COLUMNS, columns.key, strict=True)) | columns.named
    cells = table.read(positions.values())
    rows = pl.DataFrame({name: unescape(id_text(cells[at], table.is_text)) for name, at in positions.items()})
    blanks = [pl.lit(None, pl.String).alias(name) for name in ("curator", "note") if name not in positions]
    return rows.with_columns(blanks).select(*_COLUMNS, "curator", "note")


def _answers(rows: pl.DataFrame, file: File, labels: LabelSet, key_columns: int) -> pl.DataFrame:
    rows = rows.drop_nulls(ANSWER_COLUMN).with_columns(pl.col("id", "label").fill_null(""))
    ids = pl.Series([respell_key(written, key_columns) for written in rows["id"]], dtype=pl.String)
    answers = parse_truth(rows[ANSWER_COLUMN]).values.to_numpy()
    is_unclear = (answers == BLANK) & (rows[ANSWER_COLUMN].str.to_lowercase() != WITHDRAWN).to_numpy()
    problems = Problems()
    if unclear := Occurrences.among(is_unclear, ids, values=rows[ANSWER_COLUMN]):
        problems.append(
            f'In {file.name}, "{ANSWER_COLUMN}" is neither yes nor no in {count(unclear.count, "row")} '
            f"({unclear.examples}). Write yes, no or {WITHDRAWN}, or leave it empty."
        )
    left_out = Names(labels.left_out)
    positions = {name: labels.position_of(name) for name in rows["label"].unique(maintain_order=True)}
    for name in [name for name, at in positions.items() if at is None and labels.aliases[name] not in left_out][:10]:
        problems.append(
            f"{file.name} corrects the label {quote(name)}, which no input has. {hint_at_label(name, labels.names)} "
            "If it was retired, delete its rows."
        )
    frame = rows.select(
        id=ids,
        label=pl.Series([positions[name] for name in rows["label"]], dtype=pl.Int64),
        applies=pl.when(pl.Series(answers != BLANK)).then(pl.Series(answers == YES)),
        curator="curator",
        note="note",
        file=pl.lit(file.name),
    ).drop_nulls("label")
    unnamed = frame.filter(pl.col("curator").is_null()).select("id", "label", "applies")
    if torn := _split_pairs(unnamed, labels):
        problems.append(
            f"{file.name} answers both yes and no for {quoted(torn)}. Keep one answer for each, "
            f"or say who gave which in a column {CURATOR_COLUMN}."
        )
    problems.raise_any()
    return frame


def _overruled_files(given: pl.DataFrame, labels: LabelSet) -> list[Notice]:
    """Without names, a change of mind cannot be told from two curators who disagree."""
    withdrawals = pl.col("applies").is_null().cum_sum(reverse=True).over("id", "label")
    standing = given.filter(pl.col("curator").is_null()).filter(withdrawals == 0)
    if not (torn := _split_pairs(standing, labels)):
        return []
    message = (
        f"Files of answers differ on {count(len(torn), 'pair')} ({quoted(torn, 3)}), and the one whose name sorts last "
        f"was taken. If curators disagree, name each in a column {CURATOR_COLUMN}, and the majority decides."
    )
    return [Notice(code="corrections-disagree", message=message)]


def _split_pairs(answers: pl.DataFrame, labels: LabelSet) -> list[str]:
    """The pairs that have both a yes and a no, in words."""
    is_split = pl.col("applies").any() & ~pl.col("applies").all()
    pairs = answers.group_by("id", "label", maintain_order=True).agg(is_split).filter("applies")
    return [f"{item}: {labels.names[at]}" for item, at, _ in pairs.iter_rows()]
