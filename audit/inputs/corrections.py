"""Curators' answers, which are laid over the truth."""

from pathlib import Path

import numpy as np
import polars as pl

from audit.common.errors import AuditError, Problems
from audit.common.hashing import hash_texts
from audit.common.names import Names
from audit.common.redaction import redact
from audit.common.spreadsheet import unescape
from audit.common.wording import count, quote, quoted, suggestion
from audit.compute.workspace import Workspace
from audit.config.schema import Config
from audit.files.locations import real_location
from audit.inputs.cell_stats import Occurrences
from audit.inputs.columns import find_columns
from audit.inputs.ids import id_text, respell_key
from audit.inputs.labels import LabelSet
from audit.inputs.opening import staging_in
from audit.inputs.options import ParseOptions
from audit.inputs.values import BLANK, YES, parse_truth
from audit.model.report import InputFile, Notice
from audit.readers.file import File
from audit.readers.format import ReadOptions
from audit.readers.locate import Located, fetch, locate
from audit.readers.opened import digest_input
from audit.readers.registry import open_file
from audit.readers.table import Table

_COLUMNS = ("id", "label", "label_applies")
NO_CORRECTIONS = pl.DataFrame(
    schema={"id": pl.String, "label": pl.Int64, "applies": pl.Boolean, "file": pl.String, "key": pl.UInt64}
)


def locate_corrections(config: Config) -> Located:
    """The files of [truth] corrections."""
    return locate(config.truth.corrections, may_be_empty=True) if config.truth.corrections else Located([])


def locate_answers(config: Config) -> Located:
    """The files of [publish] answers, which need not exist yet."""
    location = config.publish.answers
    return locate(location, may_be_empty=True, may_be_absent=True) if location else Located([])


def answers_in_the_truth(config: Config, files: list[InputFile]) -> list[str]:
    """The problem of a queue's answers that would be read as the truth, if there is one."""
    answers = {real_location(file.location) for file in locate_answers(config).files}
    return [
        f"{Path(file.path).name} is among both [publish] answers and the {file.role}. "
        "A queue holds only doubtful items, which would bias the truth. Keep the two in separate folders."
        for file in files
        if file.role in ("truth", "corrections") and real_location(file.path) in answers
    ]


def read_corrections(
    located: Located, config: Config, labels: LabelSet, workspace: Workspace
) -> tuple[pl.DataFrame, list[InputFile], list[Notice]]:
    """The latest answer for each item and label, the files that were read, and the warnings about them."""
    problems, frames, files = Problems(), [NO_CORRECTIONS.drop("key")], []
    options = ReadOptions(staging_in(workspace), "truth", wanted=_COLUMNS)
    notices = list(located.notices)
    for file in fetch(located.files, workspace.scratch):
        with problems.gathering():
            tables = open_file(file, options)
            notices += tables[0].notices
            rows = pl.concat(map(_read_rows, tables))
            path = redact(file.location)
            files.append(InputFile(role="corrections", path=path, sha256=digest_input(file), rows=rows.height))
            frames.append(_answers(rows, file, labels, len(config.key_of(config.predictions))))
    problems.raise_any()
    latest = pl.concat(frames).unique(["id", "label"], keep="last", maintain_order=True)
    return latest.with_columns(key=hash_texts(latest["id"])), files, notices


def _read_rows(table: Table) -> pl.DataFrame:
    absent = [name for name in _COLUMNS if name not in Names(table.header)]
    if absent:
        raise AuditError(f"{table.name} has no column {quoted(absent)}. Corrections have the columns of mistakes.csv.")
    positions = find_columns(table, ParseOptions("truth", _COLUMNS, has_labels=False)).key
    Problems(table.faults[at] for at in positions if at in table.faults).raise_any()
    cells = table.read(positions)
    return pl.DataFrame(
        {name: unescape(id_text(cells[at], table.is_text)) for name, at in zip(_COLUMNS, positions, strict=True)}
    )


def _answers(rows: pl.DataFrame, file: File, labels: LabelSet, key_columns: int) -> pl.DataFrame:
    rows = rows.drop_nulls("label_applies").fill_null("")
    ids = pl.Series([respell_key(written, key_columns) for written in rows["id"]], dtype=pl.String)
    answers = parse_truth(rows["label_applies"]).values.to_numpy()
    problems = Problems()
    if unclear := Occurrences.among(answers == BLANK, ids, values=rows["label_applies"]):
        problems.append(
            f'In {file.name}, "label_applies" is neither yes nor no in {count(unclear.count, "row")} '
            f"({unclear.examples}). Write yes or no, or leave it empty."
        )
    audited, left_out = Names(labels.names), Names(labels.left_out)
    positions = {name: audited.find(labels.aliases[name]) for name in rows["label"].unique(maintain_order=True)}
    for name in [name for name, at in positions.items() if at is None and labels.aliases[name] not in left_out][:10]:
        problems.append(
            f"{file.name} corrects the label {quote(name)}, which no input has. {suggestion(name, labels.names)} "
            "If that label was retired, delete its rows."
        )
    frame = pl.DataFrame(
        {"id": ids, "label": pl.Series([positions[name] for name in rows["label"]], dtype=pl.Int64)}
    ).with_columns(applies=np.asarray(answers == YES), file=pl.lit(file.name))
    frame = frame.filter(answers != BLANK).drop_nulls("label").unique(maintain_order=True)
    torn = frame.filter(frame.select("id", "label").is_duplicated()).unique(["id", "label"], maintain_order=True)
    if torn.height:
        pairs = quoted(f"{item}: {labels.names[at]}" for item, at in torn.select("id", "label").iter_rows())
        problems.append(f"{file.name} answers both yes and no for {pairs}. Keep one answer for each.")
    problems.raise_any()
    return frame
