"""The measure step: the counts, then each label's curve."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import polars as pl

from audit.common import limits
from audit.common.arrays import Floats
from audit.common.hashing import hash_texts
from audit.compute.workspace import Workspace
from audit.config.schema import DEFAULT_CONFIDENCE
from audit.dataset.load import Dataset
from audit.measure import fingerprint
from audit.measure.counting import count_dataset
from audit.measure.guards import choose_guards
from audit.measure.label_analysis import CurveOptions, LabelAnalysis, LabelDetail, analyse_label, detail_label
from audit.measure.label_curve import CurveInputs, map_curves
from audit.measure.mistakes import as_listed
from audit.measure.tally import Tally, TallyOptions
from audit.model.checks import Slice
from audit.model.terms import Metric
from audit.stats.bias import BandSums
from audit.stats.rates import Guards, confusion_of


@dataclass(frozen=True)
class Measurement:
    """Everything that was counted and traced, before anything is judged."""

    tally: Tally
    curve_inputs: CurveInputs
    analyses: dict[int, LabelAnalysis]  # for the labels that have scores
    is_tuned_on_this_truth: bool
    decisions: Path | None
    workspace: Workspace

    @cached_property
    def mistakes(self) -> pl.DataFrame:
        """The rows of mistakes.csv."""
        assert self.tally.mistakes is not None
        return as_listed(self.tally.mistakes.listed, self.curve_inputs.spec)

    @property
    def disputes(self) -> pl.DataFrame:
        """The rows of disputes.csv."""
        disputes = self.tally.curation.disputes
        return disputes.with_columns(label=pl.Series(self.curve_inputs.spec.labels.names).gather(disputes["label"]))

    @cached_property
    def guards(self) -> Guards:
        """The weight of a mistake that a sample may hide: by its design if known, else by its own weights."""
        by_design: dict[Metric, Floats] = defaultdict(lambda: np.full(len(self.tally.highest), np.nan))
        for label, analysis in self.analyses.items():
            for metric, weight in analysis.guards.items():
                by_design[metric][label] = weight[0]
        return choose_guards(by_design, self.curve_inputs.confusion, self.tally.heaviest_unflagged)

    def details(self, labels: Sequence[int]) -> dict[int, LabelDetail]:
        """The details of these labels. Among many, which need attention is known only after the checks."""
        known = {
            label: detail for label in labels if label in self.analyses and (detail := self.analyses[label].detail)
        }
        missing = [label for label in labels if label in self.analyses and label not in known]
        return known | map_curves(self.curve_inputs, missing, False, detail_label, self.workspace)


def measure_dataset(dataset: Dataset, workspace: Workspace, to_tune: Mapping[int, str] | None = None) -> Measurement:
    """Counts every item's outcomes, then analyses the curve of each label that has scores.

    With labels `to_tune`, it takes their fingerprint last, and leaves out what only a report needs.
    """
    config = dataset.config
    spec = dataset.spec
    tuned_on = config.decision.cutoffs.tuned_on if config.decision.cutoffs else None
    decisions = workspace.subfolder("decisions") if config.baseline and not to_tune else None
    options = TallyOptions(
        config.items.sliced,
        mistakes=None if to_tune else workspace.sizes,
        tuned_labels=[labels for labels in (spec.own_cutoffs if tuned_on else {}, to_tune) if labels],
        decisions=decisions,
        record=dataset.record,
        has_slice_minimums=bool(config.minimums.slices.active()),
    )
    tally = count_dataset(dataset, options, workspace)

    goal = None
    tuned = frozenset[int]()
    if tuned_on and spec.own_cutoffs and fingerprint.is_mostly_within(tally.fingerprints[0], tuned_on.fingerprint):
        tuned = frozenset(at for at, name in spec.own_cutoffs.items() if name not in tuned_on.kept)
        goal = tuned_on.goal if tuned else None
    totals = BandSums(*(sums[-1:] for sums in tally.band_sums)) if tally.is_partial else None
    in_detail = len(spec.labels.names) <= limits.DETAILED_LABELS and not to_tune
    analyse = partial(
        analyse_label, CurveOptions(goal, tuned, tally.tags[0], tally.coverage.scored.total, totals, in_detail)
    )
    curve_inputs = _curve_inputs(dataset, tally)
    scored = np.flatnonzero(~spec.model.is_yes_no).tolist()
    analyses = map_curves(curve_inputs, scored, goal is not None, analyse, workspace)
    return Measurement(tally, curve_inputs, analyses, goal is not None, decisions, workspace)


def _curve_inputs(dataset: Dataset, tally: Tally) -> CurveInputs:
    config = dataset.config
    spec = dataset.spec
    counted = tally.counts.whole
    slices = {
        Slice(column=column, value=value): (f"slice {at}", key)
        for at, column in enumerate(config.items.sliced if config.minimums.slices.active() else ())
        for value, key in _with_hashes(tally.slice_values[at])
    }
    return CurveInputs(
        spec,
        tally.rankings,
        confusion_of(counted, len(spec.labels.names)),
        spec.model.lowest_flagged(),
        tally.highest,
        risk=(1 - (config.minimums.confidence or DEFAULT_CONFIDENCE)) / 2,
        group_size=counted.group_size,
        design=(tally.weights.frame[-1], tally.weights.design[-1]),
        heaviest=tally.heaviest,
        slices=slices,
        is_grouped=counted.is_grouped,
        is_all_paired=tally.counts.pairs is None or tally.counts.pairs.items["n"].sum() == counted.items["n"].sum(),
    )


def _with_hashes(values: set[str]) -> Iterator[tuple[str, int]]:
    return zip(sorted(values), hash_texts(pl.Series(sorted(values))).tolist(), strict=True)
