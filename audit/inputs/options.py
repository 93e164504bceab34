"""What the config says about reading one input."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import polars as pl

from audit.common.names import Aliases
from audit.config.schema import SourceSection


@dataclass(frozen=True)
class ParseOptions:
    """Which columns to look for in an input's tables, and how to parse them."""

    section: str  # of the config, for messages
    key: Sequence[str]
    source: SourceSection = field(default_factory=SourceSection)
    has_labels: bool = True
    extras: Mapping[str, str] = field(default_factory=dict)  # optional columns, by their name in the frame
    other_uses: Sequence[str] = ()  # columns that are therefore no labels
    other_pattern: str | None = None  # of the label columns that belong to the other input in the same file
    labels: Sequence[str] | None = None  # the config's `labels`
    aliases: Aliases = field(default_factory=lambda: Aliases({}))
    failures_are_missed: bool = False  # a cell of the model's that cannot be read gives no tag
    # The rest is known once the inputs are open.
    slots: Sequence[str] = ()  # the names of a dense input's candidate labels, over all its files
    separator: str | None = None
    whole_names: Sequence[str] = ()  # known labels, which are never split
    bins: Mapping[str, Sequence[float]] = field(default_factory=dict)  # the edges, by the name in the frame
    respelled_ids: Mapping[str, str] = field(default_factory=dict)  # as the predictions spell them
    key_types: Sequence[pl.DataType | None] = ()  # of the id's columns that hold dates in some input
