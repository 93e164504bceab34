"""`cutoff = "auto"`: chooses each label's cut-off by the audit's own checks."""

from collections.abc import Mapping
from dataclasses import replace
from datetime import UTC, datetime
from functools import partial

from audit.checks.search import Recommendation, search_cutoffs
from audit.checks.standard import Standard
from audit.checks.uncovered import MOST_UNCOVERED
from audit.checks.verdict import judge, rules_by_label
from audit.checks.what_if import LabelRules
from audit.compute.workspace import Workspace
from audit.dataset.load import Dataset
from audit.measure.label_curve import LabelCurve, map_curves
from audit.measure.measurement import measure_dataset


def with_chosen_cutoffs(dataset: Dataset, workspace: Workspace) -> Dataset:
    """The dataset at the cut-offs that `auto` chooses, if the config asks for that."""
    spec = dataset.spec
    labels = dataset.auto_labels
    if not labels:
        return dataset
    measurement = measure_dataset(dataset, workspace, to_tune={at: spec.labels.names[at] for at in labels})
    rules = rules_by_label(dataset, measurement, judge(dataset, measurement, datetime.now(UTC).date()))
    chosen = map_curves(measurement.curve_inputs, labels, False, partial(_choose, rules), workspace)
    return dataset.at_cutoffs({spec.labels.names[at]: cutoff for at, cutoff in chosen.items()})


def _choose(rules_of: Mapping[int, LabelRules], curve: LabelCurve) -> float | None:
    rules = rules_of[curve.label]
    found = search_cutoffs(replace(rules, standards=list(map(_without_guards, rules.standards))), curve)
    if found is None:
        return None
    return (found.point if isinstance(found, Recommendation) else found.nearest).cutoff


def _without_guards(standard: Standard) -> Standard:
    """They are left to the audit itself. So is an uncovered share that no cut-off could make up for."""
    uncovered = {figure: shares * (shares <= MOST_UNCOVERED) for figure, shares in standard.uncovered.items()}
    return replace(standard, flaws=[], uncovered=uncovered)
