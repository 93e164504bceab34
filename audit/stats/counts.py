"""Tables of counts that add up exactly across batches and shards, and from which every rate follows."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import polars as pl

from audit.common.arrays import Floats, Ints
from audit.common.hashing import BUCKETS
from audit.stats.groups import GroupSums, rows_by_group

TP, FP, FN, TN = range(4)
# True negatives are too many to list. They follow from the complete rows and from these exceptions to them.
EXCLUDED, INCLUDED = 4, 5
LEFT_OUT_OF_ANY = 4
STATES = 8
SUMS = ("n", "w", "w2")  # how many, their weight, and the sum of their squared weights
_SLOTS_PER_ROW = 4  # up to which a slot for every possible key is quicker than grouping
_MOST_SLOTS = 2**18  # in one batch; with more, the tables raise the peak memory


@dataclass(frozen=True)
class CountTables:
    """The counts of cells and of items. Both end in the columns of SUMS, and have `slice` where split by one.

    `cells` is keyed by `code`, which packs a label, a bucket and a state. `items` is keyed by how many outcomes of each
    kind an item has, which is what the intervals of the averages need, as one item's labels are correlated.
    With [items] group, both are keyed by `group` too.
    """

    cells: pl.DataFrame
    items: pl.DataFrame
    averaged: int | None = None  # the first so many labels count in the averages and in `items`; all if None

    @classmethod
    def merge(cls, parts: Sequence["CountTables"]) -> "CountTables":
        """The sum of several parts' counts."""
        return cls(add_up([part.cells for part in parts]), add_up([part.items for part in parts]), parts[0].averaged)

    def of_averages(self) -> "CountTables":
        """The counts of the labels that count in the averages."""
        if self.averaged is None:
            return self
        return CountTables(self.cells.filter(pl.col("code") < self.averaged * BUCKETS * STATES), self.items)

    @property
    def is_grouped(self) -> bool:
        return "group" in self.items.columns

    @property
    def represented(self) -> float:
        """The sum of the items' weights."""
        return float(self.items["w"].to_numpy().sum())

    @cached_property
    def groups(self) -> Ints:
        """The keys of the groups, in order."""
        return np.unique(self.items["group"].to_numpy())

    @cached_property
    def group_size(self) -> float:
        """The mean size of an item's group, which is 1 without groups."""
        sizes = self.per_group(self.items["n"].to_numpy()) if self.is_grouped else np.ones(1)
        return float(sizes @ sizes / sizes.sum())

    def per_group(self, values: Floats | Ints) -> Floats:
        """Adds up a value for each row of `items` within each group."""
        return np.asarray(np.bincount(self.group_of(self.items), values, len(self.groups)), np.float64)

    def group_of(self, table: pl.DataFrame) -> Ints:
        """The position among `groups` of each row of `cells` or of `items`."""
        return np.searchsorted(self.groups, table["group"].to_numpy())

    def by_group_and_label(self, labels: int) -> tuple[Floats, Ints, Ints]:
        """The cells' number and weight by state, in a row for each group and label that has any; and those two."""
        label, _, state = self.unpack()
        pairs, row = np.unique(self.group_of(self.cells) * labels + label, return_inverse=True)
        rows = rows_by_group(row, len(pairs), state, STATES, self.cells["n"].to_numpy(), self.cells["w"].to_numpy())
        return rows, pairs // labels, pairs % labels

    def by_group(self, table: pl.DataFrame, state: Ints, states: int) -> GroupSums:
        """The sums over groups of `cells` or `items`, for all labels together."""
        number = len(self.groups)
        rows = rows_by_group(self.group_of(table), number, state, STATES, table["n"].to_numpy(), table["w"].to_numpy())
        return GroupSums.of(rows[:, :states], np.zeros(number, np.int64), 1)

    def by_slice(self) -> dict[str, "CountTables"]:
        """The counts of each value of `slice`."""
        cells = self.cells.partition_by("slice", as_dict=True)
        items = self.items.partition_by("slice", as_dict=True)
        return {
            key[0]: CountTables(cells.get(key, self.cells.clear()), frame, self.averaged)
            for key, frame in items.items()
        }

    def unpack(self) -> tuple[Ints, Ints, Ints]:
        """The label, the bucket and the state of each row of `cells`."""
        codes = self.cells["code"].to_numpy()
        return codes // (BUCKETS * STATES), codes // STATES & (BUCKETS - 1), codes & (STATES - 1)

    def per_state(self, labels: int) -> Floats:
        """The cells' sums as an array by sum, state and label."""
        label, _, state = self.unpack()
        places = state * labels + label
        sums = [np.bincount(places, self.cells[name].to_numpy(), STATES * labels) for name in SUMS]
        return np.array(sums, np.float64).reshape(len(SUMS), STATES, labels)


def add_up(tables: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """Sums the rows with equal keys, which are all columns but SUMS. The result is sorted by them."""
    keys = [name for name in tables[0].columns if name not in SUMS]
    whole = pl.concat(tables)
    if keys == ["code"]:
        slots = max(int(table["code"].to_numpy().max(initial=0)) for table in tables) + 1
        if slots <= _SLOTS_PER_ROW * whole.height:
            return _add_in_slots(tables, slots)
    # Unlike the streaming engine, the one in memory adds floats in the same order every time.
    return whole.lazy().group_by(keys).sum().sort(keys).collect(engine="in-memory")


def _add_in_slots(tables: Sequence[pl.DataFrame], slots: int) -> pl.DataFrame:
    """Where the codes are crowded, a slot for each is ten times quicker than hashing them."""
    columns: dict[str, Ints | Floats] = {}
    for name in SUMS:
        sums: Ints | Floats = np.zeros(slots, np.int64) if name == "n" else np.zeros(slots)
        for table in tables:
            np.add.at(sums, table["code"].to_numpy(), table[name].to_numpy())
        if name == "n":
            columns["code"] = codes = np.flatnonzero(sums > 0)
        columns[name] = sums[codes]
    return pl.DataFrame(columns)


def count_by(keys: Mapping[str, Ints], weights: Floats | None) -> pl.DataFrame:
    """A row for each distinct combination of the keys, with its SUMS."""
    sizes = [int(values.max(initial=0)) + 1 for values in keys.values()]
    # Grouping by one integer is several times faster than by many, and faster again when it is sorted.
    can_pack = math.prod(sizes) < 2**63
    columns = {"packed": _packed(list(keys.values()), sizes)} if can_pack else dict(keys)
    if weights is None and can_pack and math.prod(sizes) <= min(_SLOTS_PER_ROW * len(columns["packed"]), _MOST_SLOTS):
        slots = np.bincount(columns["packed"])
        taken = (slots > 0).nonzero()[0]
        n = slots[taken]
        found = np.unravel_index(taken, sizes)
        return pl.DataFrame({**dict(zip(keys, found, strict=True)), "n": n, "w": n * 1.0, "w2": n * 1.0})
    if weights is None and can_pack:
        frame = pl.LazyFrame(np.sort(columns["packed"]), ["packed"]).set_sorted("packed")
    else:
        frame = pl.LazyFrame(columns if weights is None else columns | {"weight": weights})
    groups = frame.group_by(list(columns))
    length = pl.len().cast(pl.Int64)
    weight = pl.col("weight")
    if weights is None:
        counted = groups.agg(n=length).with_columns(w=pl.col("n") * 1.0, w2=pl.col("n") * 1.0)
    else:
        counted = groups.agg(n=length, w=weight.sum(), w2=(weight * weight).sum())
    table = counted.collect(engine="in-memory")
    if can_pack:
        table = table.with_columns(**dict(zip(keys, np.unravel_index(table["packed"].to_numpy(), sizes), strict=True)))
    return table.select(*(pl.col(name).cast(pl.Int64) for name in keys), *SUMS)


def _packed(keys: Sequence[Ints], sizes: Sequence[int]) -> Ints:
    """Equals `np.ravel_multi_index`, without its slow checks."""
    packed = keys[0].astype(np.int64, copy=len(keys) > 1)
    for values, size in zip(keys[1:], sizes[1:], strict=True):
        packed *= size
        packed += values
    return packed
