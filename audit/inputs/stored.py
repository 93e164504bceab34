"""An earlier run's decisions, which can stand in for its predictions as the baseline."""

from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class StoredBaseline:
    run_id: str
    model: str | None
    labels: list[str]
    decisions: Path  # a folder of Parquet files with the columns `id` and `tags`
    is_pinned: bool
