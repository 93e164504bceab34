"""`compare`: several models on one truth, each with its verdict and its differences from the first."""

from collections.abc import Sequence
from pathlib import PurePath

from audit.checks.regression import compare_with_baseline
from audit.checks.winners import among_rivals
from audit.commands.provenance import describe_run
from audit.commands.steps import RunContext, audit_in_memory
from audit.common.errors import AuditError
from audit.common.redaction import redact
from audit.compute.workspace import Progress, Workspace, open_workspace
from audit.config.loading import load_config
from audit.config.schema import BaselineSection, Config
from audit.dataset.load import load_dataset
from audit.files.locations import AnyPath
from audit.files.writing import replace_file
from audit.measure.counting import count_dataset
from audit.measure.tally import TallyOptions
from audit.model.report import Comparison, Report
from audit.render.html.side_by_side import render_side_by_side
from audit.stats.paired import PairedComparison


def compare_models(source: str, predictions: Sequence[str], progress: Progress | None = None) -> list[Report]:
    """A report for each file of predictions, with the first as its `comparison`. A pass must stand among so many."""
    if len(predictions) < 2:
        raise AuditError("A comparison needs two files of predictions or more. To audit one, use `label-audit run`.")
    configs = [
        load_config(source, {"predictions.path": path, "predictions.model": name})
        for path, name in zip(predictions, _model_names(predictions), strict=True)
    ]
    reports = []
    for config in configs:
        with open_workspace(config.compute, progress) as workspace:
            report = audit_in_memory(RunContext(config, describe_run(config), workspace))
            comparison = None if config is configs[0] else _against(configs[0], config, workspace)
        reports.append(report.model_copy(update={"comparison": comparison}))
    return among_rivals(reports)


def write_comparison_page(reports: Sequence[Report], path: AnyPath) -> None:
    """Saves the comparison as one HTML file."""
    if path.suffix.lower() not in (".html", ".htm"):
        raise AuditError(f"The comparison is a web page. Give {path.name} the ending .html.")
    replace_file(path, render_side_by_side(reports).encode())


def _model_names(predictions: Sequence[str]) -> list[str]:
    """The shortest of their files' names that tell the models apart."""
    paths = [PurePath(redact(path)) for path in predictions]
    choices = ([path.stem for path in paths], [path.parent.name for path in paths], [str(path) for path in paths])
    return next(
        (names for names in choices if all(names) and len(set(names)) == len(names)),
        [f"{at + 1}: {path}" for at, path in enumerate(paths)],
    )


def _against(first: Config, config: Config, workspace: Workspace) -> Comparison:
    dataset = load_dataset(
        config.model_copy(update={"baseline": BaselineSection(path=first.predictions.path)}), workspace
    )
    tally = count_dataset(dataset, TallyOptions(), workspace)
    assert tally.counts.pairs is not None
    pairing = PairedComparison(tally.counts.pairs, len(dataset.spec.labels.names), 0, config.minimums.min_count)
    return compare_with_baseline(dataset, tally, pairing)[0].model_copy(update={"model": first.predictions.model})
