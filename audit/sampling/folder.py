"""A sample that curators share: a folder with one design, and a sheet for each curator and round."""

from dataclasses import replace
from itertools import count as numbers

import polars as pl

from audit.common.errors import AuditError
from audit.common.names import fold
from audit.files.locations import AnyPath
from audit.files.writing import replacing
from audit.model.terms import ROUND_COLUMN, SHEET_SUFFIXES
from audit.readers.locate import FOLDER_DESIGN, locate
from audit.sampling.design import Design
from audit.sampling.earlier import NO_ROWS, EarlierSample
from audit.sampling.sheet import Stationery
from audit.sampling.team import ANYONE, DEFAULT_OVERLAP, Team, deal, deal_again, sheet_stem

_NOBODY = pl.DataFrame(schema={"id": pl.String, "curators": pl.String})


def refuse_used_folder(out: AnyPath) -> None:
    """Raises unless a new sample can have this folder to itself."""
    if out.suffix.lower() in SHEET_SUFFIXES or out.is_file():
        raise AuditError(f"With --curators, --out names a folder for their sheets, and not a file such as {out.name}.")
    if locate(str(out), may_be_empty=True, may_be_absent=True).files or (out / FOLDER_DESIGN).is_file():
        raise AuditError(f"{out} has files that may hold answers. Choose another folder, or top it up with --extend.")


def with_curators(design: Design, team: Team, earlier: EarlierSample | None) -> Design:
    """The design with curators for every chosen item. Those of an `earlier` one keep their items."""
    before = earlier.chosen.select("id", "curators") if earlier else _NOBODY
    names = before["curators"].str.split(",").explode(empty_as_null=False).drop_nulls().unique().sort()
    known = {fold(name): name for name in names}
    curators = (
        [known.get(fold(name), name) for name in team.curators] or [name for name in known.values() if name] or [ANYONE]
    )
    overlaps = (team.overlap, earlier.design.overlap if earlier and earlier.design else None, DEFAULT_OVERLAP)
    overlap = next(each for each in overlaps if each is not None)
    chosen = design.shuffled().select("id").join(before, on="id", how="left", maintain_order="left")
    assigned = deal(chosen["curators"].to_list(), curators, overlap)
    if team.overlap is not None:
        assigned = deal_again(assigned, curators, overlap)
    dealt = chosen.with_columns(curators=pl.Series(assigned))
    return replace(design, items=design.items.join(dealt, on="id", how="left", maintain_order="left"), overlap=overlap)


def with_rounds(design: Design, earlier: EarlierSample) -> Design:
    """The design with the round in which each item was chosen. An audit then takes its weights from there."""
    before = earlier.chosen
    if ROUND_COLUMN not in before.columns:
        before = before.with_columns(pl.lit(1).alias(ROUND_COLUMN))
    items = design.items.join(before.select("id", ROUND_COLUMN), on="id", how="left", maintain_order="left")
    rounds = pl.col(ROUND_COLUMN)
    return replace(design, items=items.with_columns(pl.when("chosen").then(rounds.fill_null(rounds.max() + 1))))


def write_folder(
    out: AnyPath, design: Design, earlier: EarlierSample | None, suffix: str | None, stationery: Stationery
) -> dict[AnyPath, int]:
    """Writes the design, and a new sheet for each curator who has new rows. Returns their numbers of rows."""
    suffixes = (sheet.suffix.lower() for sheet in (earlier.sheets if earlier else ()))
    suffix = suffix or next((each for each in suffixes if each in SHEET_SUFFIXES), ".csv")
    ending = f"{_round_of(design, earlier)}{suffix}" if earlier else suffix
    due = _rows_due(design, earlier.rows if earlier else NO_ROWS)
    shares = {
        out / f"{sheet_stem(curator)}{ending}": rows.select("id", "weight", "curator")
        for (curator,), rows in due.group_by("curator", maintain_order=True)
    }
    stationery.blank(due.select("id", "weight", "curator"))  # raises before anything is written
    with replacing(out / FOLDER_DESIGN) as draft:  # first, so that a kill leaves a sample that cannot pass
        design.write(draft)
    for path, rows in shares.items():
        stationery.write(rows, path)
    return {path: rows.height for path, rows in shares.items()}


def _rows_due(design: Design, rows: pl.DataFrame) -> pl.DataFrame:
    """The `id`, `weight` and `curator` of each review that the design asks for, and that no sheet has a row for."""
    due = design.shuffled().select("id", "weight", curator=pl.col("curators").str.split(","))
    due = due.with_columns(needed=pl.col("curator").list.len()).explode("curator", empty_as_null=False)
    due = due.with_columns(voter=pl.col("curator").str.to_lowercase())
    due = due.join(rows, on=["id", "voter"], how="anti", maintain_order="left")
    due = due.join(rows.group_by("id").len(), on="id", how="left", maintain_order="left")
    turn = pl.col("len").fill_null(0) + pl.int_range(pl.len()).over("id")  # another curator may have stood in
    return due.filter(turn < pl.col("needed"))


def _round_of(design: Design, earlier: EarlierSample) -> str:
    """How the names of the new sheets end. Rows that were only put back count as a round too."""
    endings = (f"-round-{number}" for number in numbers(max(2, *design.items[ROUND_COLUMN].drop_nulls().unique())))
    return next(ending for ending in endings if not any(fold(sheet.stem).endswith(ending) for sheet in earlier.sheets))
