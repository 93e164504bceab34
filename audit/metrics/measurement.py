"""The measure step: the counts, then each label's curve."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

import numpy as np
import polars as pl

from audit import limits
from audit.cutoffs.study import Detail, Questions, Study, study_in_detail, study_label
from audit.cutoffs.view import Context, view_labels
from audit.inputs.corpus import Corpus
from audit.metrics import fingerprint
from audit.metrics.counting import count_corpus
from audit.metrics.counts import FP, TP
from audit.metrics.figures import Guards, N, W, confusion_of
from audit.metrics.intervals import divide
from audit.metrics.mistakes import as_listed
from audit.metrics.tally import Tally, Wanted
from audit.workspace import Workspace

_DEFAULT_CONFIDENCE = 0.95


@dataclass(frozen=True)
class Measurement:
    tally: Tally
    context: Context
    studies: dict[int, Study]  # for the labels that have scores
    is_tuned_on_this_truth: bool
    decisions: Path | None
    workspace: Workspace

    @cached_property
    def mistakes(self) -> pl.DataFrame:
        """The rows of mistakes.csv."""
        assert self.tally.mistakes is not None
        return as_listed(self.tally.mistakes.listed, self.context.plan)

    @cached_property
    def guards(self) -> Guards:
        """From the sample's design where it is known, and otherwise from the sample's own weights."""
        flagged = self.context.confusion[:, [TP, FP]].sum(axis=1)
        guards = {"precision": divide(flagged[W], flagged[N], 0), "recall": self.tally.heaviest_unflagged.copy()}
        for label, study in self.studies.items():
            for metric, weight in study.guards.items():
                guards[metric][label] = weight
        return {"precision": guards["precision"], "recall": guards["recall"], "f1": guards["recall"]}

    def details(self, labels: Sequence[int]) -> dict[int, Detail]:
        """Among many labels, which ones need attention is known only after the checks."""
        known = {label: detail for label in labels if label in self.studies and (detail := self.studies[label].detail)}
        missing = [label for label in labels if label in self.studies and label not in known]
        return known | view_labels(self.context, missing, False, study_in_detail, self.workspace)


def measure_corpus(corpus: Corpus, workspace: Workspace) -> Measurement:
    config, plan = corpus.config, corpus.plan
    tuned_on = config.decision.cutoffs.tuned_on if config.decision.cutoffs else None
    decisions = workspace.scratch / "decisions" if config.baseline else None
    if decisions:
        decisions.mkdir(exist_ok=True)
    wanted = Wanted(
        config.items.slices, mistakes=True, tuned_labels=plan.own_cutoffs if tuned_on else (), decisions=decisions
    )
    tally = count_corpus(corpus, wanted, workspace)

    context = context_of(corpus, tally)
    goal = tuned_on.goal if tuned_on and fingerprint.is_mostly_within(tally.fingerprint, tuned_on.fingerprint) else None
    in_detail = len(plan.labels.names) <= limits.DETAILED_LABELS
    questions = Questions(goal, frozenset(plan.own_cutoffs), tuple(tally.design), in_detail)
    scored = np.flatnonzero(~plan.model.is_yes_no).tolist()
    studies = view_labels(context, scored, goal is not None, partial(study_label, questions), workspace)
    return Measurement(tally, context, studies, goal is not None, decisions, workspace)


def context_of(corpus: Corpus, tally: Tally) -> Context:
    plan = corpus.plan
    confusion = confusion_of(tally.counts.whole, len(plan.labels.names))
    risk = (1 - (corpus.config.minimums.confidence or _DEFAULT_CONFIDENCE)) / 2
    return Context(plan, tally.rankings, confusion, plan.model.lowest_flagged(), tally.highest, risk)
