"""Which runs keep their decisions. Nothing else of a run is ever deleted."""

from contextlib import suppress
from pathlib import Path

from audit.errors import AuditError
from audit.runs.baseline import automatic_baseline
from audit.runs.stored import stored_runs


def prune_decisions(home: Path, keep: int, bin_folder: Path) -> None:
    """Moves the decisions that are no longer needed into `bin_folder`, each run's in one step."""
    runs = stored_runs(home)
    older = [run for run in runs if run.decisions.is_dir()][keep:]
    if not older:
        return
    baseline = automatic_baseline(runs)
    pinned = set()
    for run in runs:
        with suppress(AuditError):
            pinned.add(run.summary.pinned)
    for run in older:
        if run != baseline and run.id not in pinned and run.standing != "accepted":
            run.decisions.rename(bin_folder / run.id)
