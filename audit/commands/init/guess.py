"""One way in which the inputs could fit together, and how much speaks for it."""

from collections.abc import Set
from dataclasses import dataclass
from functools import cached_property

import polars as pl

from audit.commands.init.layouts import Evidence, LayoutGuess
from audit.commands.init.profile import Profile
from audit.inputs.ids import combine_key, id_text


@dataclass(frozen=True, eq=False)
class InputGuess:
    """One way to read one input: its id columns and its layout."""

    profile: Profile
    key: list[int]
    layout: LayoutGuess

    @property
    def key_names(self) -> list[str]:
        return [self.profile.header[at] for at in self.key]

    @property
    def keys(self) -> dict[str, str]:
        """The dotted keys that choose this reading."""
        sheet = {"sheet": self.profile.keys.sheet} if self.profile.keys.sheet else {}
        keys = sheet | (self.layout.keys or {"columns": "{label}"})
        return {f"{self.profile.section}.{key}": value for key, value in keys.items()}

    @cached_property
    def likely_columns(self) -> set[int]:
        """Those of a wide layout, less a model's whole numbers, such as a year, beside scores or answers."""
        columns = {*self.layout.by_column}
        profile = self.profile
        return columns if profile.section == "truth" else columns & (profile.scores | profile.answers) or columns

    @cached_property
    def likely_labels(self) -> set[str]:
        """The bare names of its labels."""
        by_column = self.layout.by_column
        return {by_column[at] for at in self.likely_columns} if by_column else {*self.layout.names}

    @cached_property
    def ids(self) -> pl.Series:
        """Those of the profile's rows."""
        cells = self.profile.cells
        is_text = self.profile.table.is_text
        parts = [id_text(cells[at], is_text) for at in self.key]
        return combine_key(parts or [pl.int_range(len(cells[0]), eager=True).cast(pl.String)]).alias("id")

    @cached_property
    def yeses(self) -> pl.DataFrame:
        """The id and the bare name of each yes."""
        return self.layout.yeses.select("name", self.ids.gather(self.layout.yeses["row"])).drop_nulls().unique()

    def columns_of(self, names: Set[str]) -> frozenset[int]:
        """The columns that hold the answers for these labels."""
        by_column = self.layout.by_column
        return frozenset(at for at in self.layout.columns if at not in by_column or by_column[at] in names)

    def evidence_for(self, names: Set[str]) -> Evidence:
        """How surely it holds these labels."""
        has_scores = self.layout.by_column and self.columns_of(names) & self.profile.scores
        return Evidence.SCORES if has_scores else self.layout.evidence

    def says_the_same_as(self, other: "InputGuess") -> bool:
        """Whether both say yes to the same labels of the items that they share, and neither has scores."""
        names = self.likely_labels & other.likely_labels
        if Evidence.SCORES in (self.evidence_for(names), other.evidence_for(names)):
            return False
        is_shared = pl.col("name").is_in(names)
        ours = self.yeses.filter(is_shared, pl.col("id").is_in(other.ids.implode()))
        theirs = other.yeses.filter(is_shared, pl.col("id").is_in(self.ids.implode()))
        return 0 < ours.height == theirs.height == ours.join(theirs, on=["id", "name"]).height

    def adds_to(self, other: "InputGuess") -> bool:
        """Whether it hardly repeats the other's yeses, and so holds further labels, which the trial run asks about."""
        is_lists = "tags" in self.layout.keys and "tags" in other.layout.keys and self.profile is other.profile
        return is_lists and 10 * self.yeses.join(other.yeses, on=["id", "name"]).height <= self.yeses.height


@dataclass(frozen=True, eq=False)
class Guess:
    """A reading of the predictions and, if there is one, of the truth."""

    predictions: InputGuess
    truth: InputGuess | None

    @property
    def sides(self) -> list[InputGuess]:
        return [self.predictions, *filter(None, [self.truth])]

    @cached_property
    def shared(self) -> set[str]:
        """The bare labels that every side has, or could have once its places or numbers are named."""
        named = [side.likely_labels for side in self.sides if side not in self.nameless]
        shared = set.intersection(*named) if named else {*map(str, range(self.predictions.layout.places))}
        fits = all(
            len(shared) == side.layout.places or (len(shared) < side.layout.places and not self._has_dense_names)
            for side in self.nameless
            if side.layout.places
        )
        return shared if fits else set()

    @cached_property
    def nameless(self) -> list[InputGuess]:
        """The sides that are vectors without names, or lists of numbers beside a side that has words."""
        numbered = [side for side in self.sides if all(name.isdecimal() for name in side.layout.names.values())]
        return [
            side
            for side in numbered
            if (side.layout.places and not side.layout.names)
            or (
                len(numbered) < len(self.sides)
                and side.layout.names
                and side.layout.evidence
                and not side.layout.is_dense
            )
        ]

    @property
    def has_only_numbers(self) -> bool:
        return all(name.isdecimal() for name in self.shared)

    @property
    def _has_dense_names(self) -> bool:
        return any(side.layout.is_dense for side in self.sides if side not in self.nameless)

    @property
    def misnamed(self) -> list[InputGuess]:
        """The sides that seem to be the other side, by their names or because a truth has scores."""
        model = self.predictions
        truth = self.truth
        is_models = truth and (truth.layout.leaning > 0 or truth.layout.evidence is Evidence.SCORES)
        if truth and truth.layout.keys == model.layout.keys and truth.layout.evidence < Evidence.SCORES:
            return []  # a name that both have tells nothing
        is_peoples = model.layout.leaning < 0 and model.evidence_for(self.shared) < Evidence.SCORES
        return [model] * is_peoples + ([truth] if truth and is_models else [])
