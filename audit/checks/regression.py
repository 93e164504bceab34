"""The checks of the kind `regression`: the comparison with the baseline."""

from collections.abc import Iterator
from pathlib import PurePath

import numpy as np

from audit.checks.baseline import baseline_cutoffs, borrowed_cutoffs
from audit.checks.figures import ReportFields, defined
from audit.dataset.join_stats import JoinTopic
from audit.dataset.load import Dataset
from audit.measure.tally import Tally
from audit.model.checks import Check
from audit.model.report import Change, Comparison, LabelMovement, Rate
from audit.model.terms import METRICS, Metric, Scope
from audit.render.reasons import worded
from audit.stats.paired import Difference, PairedComparison


def compare_with_baseline(dataset: Dataset, tally: Tally, pairing: PairedComparison) -> tuple[Comparison, list[Check]]:
    """The comparison, and a failed check for each figure that is worse than chance explains."""
    spec = dataset.spec
    stored = dataset.baseline.stored
    assert spec.baseline is not None
    names = spec.labels.names
    shared = spec.baseline.has_label.tolist()
    places: list[tuple[Scope, int, str | None]] = [("label", at, name) for at, name in enumerate(names) if shared[at]]
    places += [("micro", 0, None), ("macro", 0, None)]
    moved = {"fixed": pairing.fixed, "broken": pairing.broken, "appear": tally.tags[1], "disappear": tally.tags[2]}
    cutoffs = baseline_cutoffs(dataset)
    borrowed = len(borrowed_cutoffs(dataset))
    scored = sum(cutoff is not None for cutoff in cutoffs)
    comparison = Comparison(
        baseline=stored.run_id if stored else PurePath(dataset.shards.names["baseline"]).name,
        model=stored.model if stored else None,
        publication=stored.publication if stored else None,
        cutoffs_from="run" if stored else "baseline" if not borrowed else "candidate" if borrowed == scored else "both",
        items=pairing.items,
        changes=list(_changes(pairing, places)),
        labels=[
            LabelMovement(label=name, cutoff=cutoffs[at], **{key: int(counts[at]) for key, counts in moved.items()})
            for at, name in enumerate(names)
            if shared[at]
        ],
        new_labels=[name for name, has in zip(names, shared, strict=True) if not has],
        dropped_labels=spec.dropped_labels,
        new_items=tally.join_stats["baseline", JoinTopic.LACKING].count,
        dropped_items=tally.join_stats["baseline", JoinTopic.UNSCORED].count,
        **{key: int(counts.sum()) for key, counts in moved.items()},
    )
    return comparison, [
        regression_check(scope, label, metric, pairing.differences[scope, metric], at, pairing.max_drop)
        for scope, at, label in places
        for metric in METRICS
        if pairing.statuses[scope, metric][at] == "worse"
    ]


def regression_check(
    scope: Scope, label: str | None, metric: Metric, difference: Difference, at: int, max_drop: float
) -> Check:
    """The failed check of one entry of a difference."""
    before = float(difference.before[at])
    after = float(difference.after[at])
    check = Check(
        kind="regression",
        scope=scope,
        label=label,
        metric=metric,
        minimum=before - max_drop,
        value=after,
        count=int(difference.count[at]),
        status="fail",
        finding="fell",
        span=(after, before),
    )
    return worded(check)


def _changes(pairing: PairedComparison, places: list[tuple[Scope, int, str | None]]) -> Iterator[Change]:
    differences = pairing.differences.items()
    rows = {key: np.column_stack([each.before, each.after, *each.limits()]) for key, each in differences}
    for scope, at, label in places:
        for metric in METRICS:
            before, after, low, high = rows[scope, metric][at].tolist()
            change = Rate(reason="one model's figure is undefined")
            if defined(after - before) is not None:
                change = Rate(value=after - before, low=defined(low), high=defined(high))
            where: ReportFields = {
                "scope": scope,
                "label": label,
                "metric": metric,
                "status": pairing.statuses[scope, metric][at],
                "beyond_chance": pairing.beyond_chance[scope, metric][at],
            }
            yield Change.model_validate({**where, "before": defined(before), "after": defined(after), "change": change})
