"""Counts one label at many cut-offs at once, in every way that its checks need: by slice, by group and in pairs."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from audit.common.arrays import Floats, Ints, Mask
from audit.dataset.scores import ScoreArrays
from audit.measure.guards import choose_guards
from audit.measure.label_curve import LabelCurve
from audit.measure.rankings import scores_of
from audit.measure.tracing import SCORES_AT_ONCE, count_unreviewed
from audit.model.checks import Slice
from audit.stats.counts import STATES, SUMS
from audit.stats.curves import Cumulative
from audit.stats.groups import GroupSums, rows_by_group
from audit.stats.paired import FLAGGED_AFTER, FLAGGED_BEFORE, IS_TRUE, OUTCOME_OF_STATE, confusion_by
from audit.stats.rates import Guards, N


@dataclass(frozen=True)
class SumsByCutoff:
    """Some reviewed cells by sum, state and cut-off. Those that no cut-off and no model tags may be left out."""

    sums: Floats
    groups: GroupSums | None


@dataclass(frozen=True)
class CutoffCounts:
    """One label at each of some cut-offs. The states are the four outcomes, and in `pairs` those of two models."""

    lowest_flagged: Floats  # at each cut-off, from the highest down
    whole: SumsByCutoff
    slices: Mapping[Slice, SumsByCutoff]
    pairs: SumsByCutoff | None
    guards: Guards | None
    unreviewed_tags: Ints | None  # where the truth has a design
    uncorrected: "CutoffCounts | None" = None  # if corrections changed the label's truth


def count_at_cutoffs(curve: LabelCurve, lowest_flagged: Floats, with_pairs: bool = True) -> CutoffCounts:
    """Counts a label's reviewed cells as if each of these falling scores were the lowest that is tagged."""
    lowest_flagged = lowest_flagged.astype(curve.sweep.stops.dtype)
    parts = list(_signed_cells(curve, lowest_flagged))
    counts = _add_cells(curve, lowest_flagged, parts, with_pairs)
    if curve.changes is None:
        return counts
    states = IS_TRUE * curve.changes["true"] | FLAGGED_BEFORE * curve.changes["before"]
    undoing = _entered(lowest_flagged, curve.changes, states, curve.changes["n"])
    undoing = _rows(undoing, (undoing["score"] >= lowest_flagged[-1]) | (states > 0))
    return replace(counts, uncorrected=_add_cells(curve, lowest_flagged, [*parts, undoing], with_pairs))


def _add_cells(curve: LabelCurve, lowest_flagged: Floats, parts: list[ScoreArrays], with_pairs: bool) -> CutoffCounts:
    inputs = curve.inputs
    baseline = curve.inputs.spec.baseline
    cells = {
        name: np.concatenate([part[name] for part in parts]) for name in parts[0] if all(name in part for part in parts)
    }
    size = len(lowest_flagged)
    whole = _outcomes(cells, size)
    slices = {
        where: _outcomes(_rows(cells, cells[field] == key), size) for where, (field, key) in inputs.slices.items()
    }
    pairs = guards = None
    if with_pairs and baseline and baseline.has_label[curve.label]:
        paired = cells if inputs.is_all_paired else _rows(cells, cells["paired"])
        pairs = SumsByCutoff(_by_state(paired, size), _by_group(paired, size, np.arange(STATES)))
    if inputs.heaviest:
        by_design = curve.design.guards(lowest_flagged) if curve.design else {}
        guards = choose_guards(by_design, whole.sums, np.full(size, inputs.heaviest))
    unreviewed = count_unreviewed(curve.rankings, curve.label, lowest_flagged) if curve.design else None
    return CutoffCounts(lowest_flagged, whole, slices, pairs, guards, unreviewed)


def _entered(lowest_flagged: Floats, cells: ScoreArrays, state: Ints | int, n: Ints | int) -> ScoreArrays:
    steps = len(lowest_flagged) - np.searchsorted(lowest_flagged[::-1], cells["score"], side="right")
    states = np.broadcast_to(state, len(steps)).astype(np.uint8)
    return {**cells, "step": steps.astype(np.int32), "state": states, "n": np.full(len(steps), n, np.int8)}


def _signed_cells(curve: LabelCurve, lowest_flagged: Floats) -> Iterator[ScoreArrays]:
    """Entries of `n` cells, with their `state` while untagged and the `step`, or cut-off, from which they are tagged.

    The reviewed scores do not say which cells are true, or tagged by the baseline. So all enter as neither, and those
    that are either are taken out again and entered as what they are.
    """
    inputs = curve.inputs
    sweep = curve.sweep
    floor = lowest_flagged[-1]
    entered = partial(_entered, lowest_flagged)

    def from_the_sweep(counted: Cumulative, state: int) -> ScoreArrays:
        n = np.diff(counted.n[np.append(stops, -1)], prepend=0)
        return {"step": np.arange(len(n)), "state": np.full(len(n), state), "n": n}

    stops = len(sweep.stops) - 1 - np.searchsorted(sweep.stops[::-1], lowest_flagged)
    is_plain = inputs.is_all_paired and not (inputs.heaviest or inputs.slices or inputs.is_grouped)
    # Where the sweep has the counts already, a large truth is spared a pass.
    is_swept = is_plain and np.array_equal(sweep.stops[stops], lowest_flagged)
    if is_swept:
        yield from_the_sweep(sweep.false_alarms, 0)
    else:
        for cells in scores_of(curve.rankings, "reviewed", curve.label, SCORES_AT_ONCE):
            yield entered(_rows(cells, cells["score"] >= floor), 0, 1)
    if is_swept and not inputs.spec.baseline:
        yield from_the_sweep(sweep.caught, IS_TRUE)
        return
    for cells in scores_of(curve.rankings, "positives", curve.label):
        yield entered(cells, IS_TRUE | FLAGGED_BEFORE * cells.get("before", 0), 1)
        if not is_swept:
            yield entered(_rows(cells, cells["score"] >= floor), 0, -1)
    for cells in scores_of(curve.rankings, "deployed", curve.label):
        yield entered(cells, FLAGGED_BEFORE, 1)
        yield entered(_rows(cells, cells["score"] >= floor), 0, -1)


def _rows(cells: ScoreArrays, among: Mask | Ints) -> ScoreArrays:
    return {name: values[among] for name, values in cells.items()}


def _outcomes(cells: ScoreArrays, cutoffs: int) -> SumsByCutoff:
    confusion = confusion_by(_by_state(cells, cutoffs), FLAGGED_AFTER)
    return SumsByCutoff(confusion, _by_group(cells, cutoffs, OUTCOME_OF_STATE[FLAGGED_AFTER]))


def _by_state(cells: ScoreArrays, cutoffs: int) -> Floats:
    places = cells["state"].astype(np.intp) * (cutoffs + 1) + cells["step"]
    weights = cells.get("weight")
    values = [cells["n"]] if weights is None else [cells["n"] * weights**power for power in range(len(SUMS))]
    binned = np.array([np.bincount(places, each, STATES * (cutoffs + 1)) for each in values], np.float64)
    binned = np.broadcast_to(binned, (len(SUMS), binned.shape[1])).reshape(len(SUMS), STATES, -1)
    untagged = np.cumsum(binned[:, :, ::-1], axis=2)[:, :, -2::-1]
    tagged = np.cumsum(binned, axis=2)[:, np.arange(STATES) ^ FLAGGED_AFTER, :-1]
    sums = untagged + tagged
    return np.where(sums[N] > 0, sums, 0)


def _by_group(cells: ScoreArrays, cutoffs: int, counted_as: Ints) -> GroupSums | None:
    """`counted_as` has, for each state of two models, the state under which it is summed."""
    if "group" not in cells:
        return None
    cells = _rows(cells, np.lexsort((cells["step"], cells["group"])))
    keys, group = np.unique(cells["group"], return_inverse=True)
    states = counted_as.max() + 1
    each = np.arange(len(group))
    amounts = (cells["n"], cells["n"] * cells.get("weight", 1.0))
    untagged = counted_as[cells["state"]]
    tagged = counted_as[cells["state"] | FLAGGED_AFTER]
    moves = rows_by_group(each, len(each), tagged, states, *amounts) - rows_by_group(
        each, len(each), untagged, states, *amounts
    )
    return GroupSums.along(
        rows_by_group(group, len(keys), untagged, states, *amounts), moves, group, cells["step"], cutoffs
    )
