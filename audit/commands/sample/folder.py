"""A sample that curators share: a folder with a sheet for each, and one design."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import polars as pl

from audit.commands.sample.design import Design
from audit.commands.sample.sheet import Sheet, SheetReader, store_sheet
from audit.commands.sample.team import DEFAULT_OVERLAP, Team, deal, deal_again, sheet_stem
from audit.common.errors import AuditError
from audit.common.names import fold
from audit.files.locations import AnyPath, as_path
from audit.files.writing import replacing
from audit.inputs.marks import read_marks
from audit.model.terms import REVIEWED_COLUMN, SHEET_SUFFIXES
from audit.readers.locate import FOLDER_DESIGN, locate

_PAIRS = pl.DataFrame(schema={"id": pl.String, "voter": pl.String, "is_done": pl.Boolean})


@dataclass(frozen=True)
class EarlierFolder:
    """What a folder holds before it is extended."""

    design: Design
    sheets: dict[AnyPath, Sheet]

    @classmethod
    def read(cls, folder: AnyPath, read: SheetReader) -> "EarlierFolder":
        """Reads the design and every sheet."""
        if not (folder / FOLDER_DESIGN).is_file():
            raise AuditError(f"{folder} has no {FOLDER_DESIGN}, and the weights rest on it. Put it back.")
        paths = [as_path(file.location) for file in locate(str(folder), may_be_empty=True).files]
        if odd := [path.name for path in paths if path.suffix.lower() not in SHEET_SUFFIXES]:
            raise AuditError(f"{odd[0]} cannot be extended. Save it as .csv or .xlsx, or move it out of {folder}.")
        return cls(Design.read(folder / FOLDER_DESIGN), {path: read(path) for path in paths})

    def listed(self, key: list[str]) -> pl.Series:
        """The ids of the sample, each once."""
        chosen = self.design.items.filter("chosen")["id"]
        return pl.concat([chosen, *(sheet.ids(key) for sheet in self.sheets.values())]).unique(maintain_order=True)

    def rows(self, key: list[str]) -> pl.DataFrame:
        """The `id` of every row of the sheets, its curator in lower case as `voter`, and whether it `is_done`."""
        frames = (
            pl.DataFrame([sheet.ids(key), sheet.curators(), pl.Series(read_marks(marks)[0])], schema=_PAIRS.schema)
            for sheet in self.sheets.values()
            if (marks := sheet.column(REVIEWED_COLUMN)) is not None
        )
        return pl.concat([_PAIRS, *frames])


def refuse_used_folder(out: AnyPath) -> None:
    """Raises unless a new sample can have this folder to itself."""
    if out.suffix.lower() in SHEET_SUFFIXES or out.is_file():
        raise AuditError(f"With --curators, --out names a folder for their sheets, and not a file such as {out.name}.")
    if locate(str(out), may_be_empty=True, may_be_absent=True).files or (out / FOLDER_DESIGN).is_file():
        raise AuditError(f"{out} has files that may hold answers. Choose another folder, or top it up with --extend.")


def with_curators(design: Design, team: Team, earlier: Design | None) -> Design:
    """The design with curators for every chosen item. Those of an `earlier` one keep their items."""
    before = (
        earlier.items.filter("chosen").select("id", "curators") if earlier else _PAIRS.select("id", curators="voter")
    )
    names = before["curators"].str.split(",").explode(empty_as_null=False).drop_nulls().unique().sort()
    known = {fold(name): name for name in names}
    curators = [known.get(fold(name), name) for name in team.curators] or list(known.values())
    overlap = next(
        each for each in (team.overlap, earlier.overlap if earlier else None, DEFAULT_OVERLAP) if each is not None
    )
    chosen = design.shuffled().select("id").join(before, on="id", how="left", maintain_order="left")
    assigned = deal(chosen["curators"].to_list(), curators, overlap)
    if team.overlap is not None:
        assigned = deal_again(assigned, curators, overlap)
    dealt = chosen.with_columns(curators=pl.Series(assigned))
    return replace(design, items=design.items.join(dealt, on="id", how="left", maintain_order="left"), overlap=overlap)


def write_folder(
    out: AnyPath,
    design: Design,
    earlier: EarlierFolder | None,
    suffix: str | None,
    blank: Callable[[pl.DataFrame], Sheet],
    read: SheetReader,
    key: list[str],
) -> dict[AnyPath, int]:
    """Writes the design and the sheets, and returns how many rows each sheet has gained."""
    sheets, rows = (earlier.sheets, earlier.rows(key)) if earlier else ({}, _PAIRS)
    chosen = design.shuffled().select("id", "weight", curator=pl.col("curators").str.split(","))
    due = chosen.with_columns(needed=pl.col("curator").list.len()).explode("curator", empty_as_null=False)
    due = due.with_columns(voter=pl.col("curator").str.to_lowercase())
    due = due.join(rows, on=["id", "voter"], how="anti", maintain_order="left")
    due = due.join(rows.filter("is_done").group_by("id").len(), on="id", how="left", maintain_order="left")
    due = due.filter(pl.col("len").fill_null(0) < pl.col("needed"))  # another curator may have stood in

    suffix = suffix or next((path.suffix for path in sheets), ".csv")
    additions = {
        _sheet_of(curator, sheets) or out / f"{sheet_stem(curator)}{suffix}": own.select("id", "weight", "curator")
        for (curator,), own in due.group_by("curator", maintain_order=True)
    }
    plans = {}
    for path in dict.fromkeys([*sheets, *additions]):
        kept = chosen.with_columns(curator=pl.lit(""))
        kept = kept.filter(pl.col("id").is_in(sheets[path].ids(key).implode())) if path in sheets else kept.clear()
        plans[path] = blank(pl.concat([kept, additions.get(path, kept.clear())]).unique("id", maintain_order=True))
    with replacing(out / FOLDER_DESIGN) as draft:  # first, so that a kill leaves a sample that cannot pass
        design.write(draft)
    for path, sheet in plans.items():
        store_sheet(sheet, out / path.name, path if path in sheets else None, read, key)
    return {out / path.name: additions[path].height if path in additions else 0 for path in plans}


def _sheet_of(curator: str, sheets: dict[AnyPath, Sheet]) -> AnyPath | None:
    """By its name, or else by its rows, since a curator may have saved it under another."""
    by_name = (path for path in sheets if fold(path.stem) == fold(sheet_stem(curator)))
    by_rows = (path for path, sheet in sheets.items() if set(sheet.curators()) == {curator.lower()})
    return next(by_name, None) or next(by_rows, None)
