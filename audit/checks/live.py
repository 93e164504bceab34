"""How good the live tags are, by a run's truth."""

from collections.abc import Container, Sequence

from audit.checks.figures import figures_of
from audit.checks.flaws import Flaw
from audit.common.names import Names
from audit.dataset.load import Dataset
from audit.inputs.spec import AuditSpec
from audit.measure.measurement import Measurement
from audit.model.report import LiveFigures, Rate, surely_short
from audit.model.terms import Metric
from audit.stats.rates import RateTable

_UNFIT_TRUTHS = ("unfinished-sample", "biased-sample", "design-missing")  # whose figures may be far off


def measure_live(dataset: Dataset, measurement: Measurement, flaws: Sequence[Flaw]) -> list[LiveFigures]:
    """The report's `live`."""
    tally = measurement.tally
    spec = dataset.spec
    if not (dataset.live and tally.live and tally.live.items.height):
        return []
    if any(flaw.code in _UNFIT_TRUTHS and flaw.labels != frozenset() for flaw in flaws):
        return []
    table = RateTable(tally.live, len(spec.labels.names), measurement.guards if dataset.is_weighted else None)
    is_exact = not (tally.is_partial or dataset.is_weighted or dataset.config.minimums.confidence)
    live = Names(spec.labels.aliases[name] for name in dataset.live.labels)
    return figures_of_tags(table, spec, {name for name in spec.labels.names if name in live}, is_exact)


def figures_of_tags(table: RateTable, spec: AuditSpec, labels: Container[str], is_exact: bool) -> list[LiveFigures]:
    """The precision and recall of some labels' counts, held against the minimums."""
    found = []
    for label, fields, minimums in zip(spec.labels.names, figures_of(table, "label"), spec.minimums, strict=True):
        rates: dict[Metric, Rate] = {"precision": Rate(**fields["precision"]), "recall": Rate(**fields["recall"])}
        if label in labels:
            short = surely_short(rates, minimums, is_exact)
            found.append(LiveFigures(label=label, precision=rates["precision"], recall=rates["recall"], short=short))
    return found
