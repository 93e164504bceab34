"""Which items to review, and how many items each then stands for. docs/statistics.md has the method."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import polars as pl

from audit.common.arrays import Floats, Hashes, Ints
from audit.common.errors import AuditError
from audit.common.hashing import hash_texts, mix
from audit.common.wording import count
from audit.files.locations import AnyPath
from audit.inputs.cell_stats import Occurrences
from audit.model.plan import RoundPlan, read_design_notes
from audit.model.terms import ASKED_COLUMN
from audit.readers.file import File, explaining_errors
from audit.stats.forecast import BY_RANK

FORMAT = 1
_NOTHING_ASKED = pl.DataFrame(schema={"id": pl.String, ASKED_COLUMN: pl.Int32})


@dataclass(frozen=True)
class Interest:
    """One label's interest in items: 1 / max(rank, tags). Those that are not among `rows` tie for the last rank."""

    rows: Ints
    places: Ints  # max(rank, tags) of each
    tags: int

    @classmethod
    def of(cls, rows: Ints, scores: Floats, lowest_flagged: float, items: int) -> "Interest":
        """Ranks are used, not scores, so a miscalibrated model does no harm."""
        order = np.argsort(scores)
        scores = scores[order]
        ranks = np.where(scores > -np.inf, len(scores) - np.searchsorted(scores, scores), items)
        tags = int(np.count_nonzero(scores >= lowest_flagged))
        return cls(rows[order].astype(np.int32), np.maximum(ranks, tags).astype(np.int32), tags)


def greatest_interest(labels: Sequence[Interest], dials: Floats, items: int) -> Floats:
    """Each item's interest for the label where that is greatest, after each label's is multiplied by its dial."""
    interest = np.full(items, dials.max() / items)
    for label, dial in zip(labels, dials.tolist(), strict=True):
        if dial:
            interest[label.rows] = np.maximum(interest[label.rows], dial / label.places)
    return interest


def shares_of(labels: Sequence[Interest], items: int) -> Floats:
    """Each item's relative chance to be drawn in a first sample."""
    interest = greatest_interest(labels, np.ones(len(labels)), items)
    return np.asarray(BY_RANK * interest / np.sort(interest).sum() + (1 - BY_RANK) / items)


@dataclass(frozen=True)
class Design:
    """How a sample was drawn. `items` has every item's `id`, `share` and `weight`, and whether it was `chosen`.

    If curators share the sample, it also has the `curators` of each chosen item, joined by commas.
    """

    items: pl.DataFrame
    seed: int
    overlap: float | None = None  # the share of the items that go to two curators
    plan: RoundPlan | None = None  # if its last round was planned
    labels: list[str] | None = None  # in the order in which they came; an item was `asked` about the first so many

    @classmethod
    def draw(cls, ids: pl.Series, shares: Floats, seed: int, size: int) -> "Design":
        """Chooses the `size` items with the lowest priorities, and works out every item's weight."""
        priorities = priorities_of(ids, shares, seed)
        limit = np.partition(priorities, size)[size] if size < len(ids) else np.inf
        columns = {
            "id": ids,
            "share": shares,
            "weight": 1 / np.minimum(1, shares * limit),
            "chosen": priorities < limit,
        }
        return cls(pl.DataFrame(columns), seed)

    @classmethod
    def read(cls, path: AnyPath) -> "Design":
        """Reads a design that `write` stored."""
        with explaining_errors(File(str(path), path.name)):
            content = path.read_bytes()
            notes = pl.read_parquet_metadata(content)
            if notes.get("format") != str(FORMAT):
                raise AuditError(
                    f"{path.name} is not a sample's design that this version can read. Upgrade label-audit."
                )
            overlap = float(notes["overlap"]) if "overlap" in notes else None
            return cls(pl.read_parquet(content), int(notes["seed"]), overlap, *read_design_notes(notes))

    def write(self, path: Path) -> None:
        """Stores the design as Parquet, with all but its items in the metadata."""
        notes: dict[str, object] = {"format": FORMAT, "seed": self.seed, "overlap": self.overlap}
        notes |= {"plan": self.plan and self.plan.model_dump_json(), "labels": self.labels and json.dumps(self.labels)}
        self.items.write_parquet(path, metadata={key: str(value) for key, value in notes.items() if value is not None})

    def asking(self, labels: Sequence[str], earlier: "Design | None", on_sheets: pl.Series) -> "Design":
        """The design with the labels that each chosen item is asked about. Those already `on_sheets` keep theirs."""
        known = earlier.labels or [] if earlier else []
        every = list(dict.fromkeys([*known, *labels]))
        before = earlier.items.select("id", ASKED_COLUMN) if earlier else _NOTHING_ASKED
        before = before.filter(pl.col("id").is_in(on_sheets.implode()))
        items = self.items.join(before, on="id", how="left", maintain_order="left")
        asked = pl.when("chosen").then(pl.col(ASKED_COLUMN).fill_null(len(every)))
        return replace(self, items=items.with_columns(asked), labels=every)

    def shuffled(self) -> pl.DataFrame:
        """The chosen items, in an order that says nothing about them."""
        chosen = self.items.filter("chosen")
        return chosen[np.argsort(mix(_lots(chosen["id"], self.seed)))]


def extended_design(
    items: pl.DataFrame, sheet: str, path: AnyPath, listed: pl.Series, seed: int | None, size: int | None
) -> Design:
    """The design at `path`, drawn again on today's `items` so that it keeps the ids `listed` in a sheet.

    Items keep the shares that they were drawn with, whatever the model has learned since.
    """
    has_design = path.exists()
    if has_design:
        earlier = Design.read(path)
        if seed not in (None, earlier.seed):
            raise AuditError(f"{sheet} was drawn with the seed {earlier.seed}. Leave out --seed to extend it.")
        seed = earlier.seed
        shares = earlier.items.select("id", "share")
        still_wanted = pl.concat([items["id"], listed]).unique().to_frame()
        kept = shares.join(still_wanted, on="id", how="semi", maintain_order="left")
        items = pl.concat([kept, items.select("id", "share").join(shares, on="id", how="anti", maintain_order="left")])
    refuse_unknown_rows(sheet, listed, items["id"])
    priorities = priorities_of(items["id"], items["share"].to_numpy(), seed or 0)
    needed = np.count_nonzero(priorities <= priorities[items["id"].is_in(listed.implode()).to_numpy()].max(initial=0))
    if (size or 0) < needed and not has_design and needed > len(listed):
        raise AuditError(f"{path.name} is missing, and the weights rest on it. Put it back beside {sheet}.")
    if size and size < needed:
        raise AuditError(
            f"--size counts the rows that {sheet} already has. To keep them all, give at least {needed:,}."
        )
    return Design.draw(items["id"], items["share"].to_numpy(), seed or 0, size or int(needed))


def refuse_unknown_rows(sheet: str, listed: pl.Series, known: pl.Series) -> None:
    """Raises unless each id that is `listed` in a sheet is known, and there once."""
    if strangers := Occurrences.of(listed.filter(~listed.is_in(known.implode()).fill_null(False)).fill_null("")):
        raise AuditError(
            f"{sheet} has {count(strangers.count, 'row')} of unknown items ({strangers.examples}). Restore the ids."
        )
    if repeated := Occurrences.of(listed.filter(listed.is_duplicated()).unique()):
        raise AuditError(
            f"{sheet} has {count(repeated.count, 'id')} twice ({repeated.examples}). Keep one row for each."
        )


def priorities_of(ids: pl.Series, shares: Floats, seed: int) -> Floats:
    """Each item's random number over its share. The lowest are drawn first, so samples are nested."""
    return np.asarray(((_lots(ids, seed) >> np.uint64(12)) + 0.5) / 2**52 / shares)


def _lots(ids: pl.Series, seed: int) -> Hashes:
    return mix(hash_texts(ids) ^ hash_texts(pl.Series([f"seed {seed}"])))
