"""The labels of an audit, and what a curator is shown of each item. It holds no score and no answer."""

from contextlib import suppress
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import polars as pl

from audit.answers.votes import Pair
from audit.common.errors import AuditError
from audit.compute.workspace import Workspace, open_workspace
from audit.config.schema import Config
from audit.dataset.load import load_dataset
from audit.dataset.passes import map_batches
from audit.inputs.labels import LabelSet


class ItemDetails(NamedTuple):
    """What describes one item."""

    id: str
    title: str | None
    link: str | None
    shown: dict[str, str]  # by column of [items] show
    is_known: bool


@dataclass(frozen=True)
class ItemCatalog:
    """The labels with their guidelines, and the items in the order of their ids."""

    labels: LabelSet
    guidelines: dict[str, str]
    names_every_label: bool  # lists of tags do not name one that the model never gives
    unasked: list[Pair]  # reviewed items, each with a label that came later
    _items: pl.DataFrame
    _shown: list[str]

    @classmethod
    def load(cls, config: Config) -> "ItemCatalog":
        """Reads the inputs. The truth may add labels and titles, but curators can work while it has a fault."""
        truth = config.truth.model_copy(update={"corrections": None, "unscored": "missed"})
        config = config.model_copy(update={"baseline": None, "truth": truth})
        with open_workspace(config.compute.model_copy(update={"dask": None})) as workspace:
            with suppress(AuditError):
                return cls._read(config, workspace, with_truth=True)
            return cls._read(config, workspace, with_truth=False)

    @classmethod
    def _read(cls, config: Config, workspace: Workspace, with_truth: bool) -> "ItemCatalog":
        dataset = load_dataset(config, workspace, with_truth=with_truth)
        parts = map_batches(
            dataset, "Reading", lambda batch: batch.describe(np.arange(batch.grid.rows)), pl.concat, workspace
        )
        items = pl.concat(part for _, part in parts if part is not None).sort("id").rechunk()
        spec = dataset.spec
        guidelines = {spec.labels.names[at]: text for at, text in spec.guidelines.items()}
        return cls(
            spec.labels,
            guidelines,
            spec.model.layout.is_dense or bool(config.labels),
            dataset.unasked,
            items,
            config.items.show,
        )

    def __contains__(self, item: str) -> bool:
        return bool(self._row(item))

    def details(self, item: str) -> ItemDetails:
        """An item that the inputs have lost since has its id alone."""
        row = self._row(item)
        shown = {column: text for at, column in enumerate(self._shown) if (text := row.get(f"shown {at}"))}
        return ItemDetails(item, row.get("title"), row.get("link"), shown, is_known=bool(row))

    def _row(self, item: str) -> dict[str, str]:
        at = self._items["id"].search_sorted(item)
        return self._items.row(at, named=True) if at < self._items.height and self._items["id"][at] == item else {}
