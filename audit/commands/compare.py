"""`compare`: several models on one truth, each with its verdict and its differences from the first."""

import re
from collections.abc import Sequence
from pathlib import PurePath

from audit.checks.regression import compare_with_baseline
from audit.checks.winners import among_rivals
from audit.commands.provenance import describe_run
from audit.commands.steps import RunContext, check, choose_cutoffs, load, measure
from audit.common.errors import AuditError
from audit.common.redaction import redact
from audit.compute.workspace import Progress, Workspace, open_workspace
from audit.config.loading import load_config
from audit.config.schema import DEFAULT_CUTOFF, BaselineSection, Config, CutoffFile
from audit.dataset.load import load_dataset
from audit.files.locations import AnyPath
from audit.files.writing import replace_file
from audit.measure.counting import count_dataset
from audit.measure.tally import TallyOptions
from audit.model.report import Comparison, Report
from audit.render.html.report import render_side_by_side
from audit.stats.paired import PairedComparison
from audit.store.outputs import is_replaceable, refuse_inputs_and_stored

_COMPARISON_PAGE = re.compile(rb"<h1>\d+ models, side by side</h1>")


def compare_models(
    source: str, predictions: Sequence[str], page: AnyPath | None = None, progress: Progress | None = None
) -> list[Report]:
    """A report for each file of predictions, with the first as its `comparison`. A pass must stand among so many."""
    if len(predictions) < 2:
        raise AuditError("A comparison needs two files of predictions or more. To audit one, use `label-audit run`.")
    configs = [
        load_config(source, {"predictions.path": path, "predictions.model": name})
        for path, name in zip(predictions, _model_names(predictions), strict=True)
    ]
    if page:
        _check_page(page, configs[0])
    reports: list[Report] = []
    for config in configs:
        with open_workspace(config.compute, progress) as workspace:
            context = RunContext(config, describe_run(config), workspace)
            dataset = choose_cutoffs(context, load(context))
            report = check(context, dataset, measure(context, dataset))
            del dataset  # before the two models are read together
            comparison = _against(configs[0], reports[0], config, report, workspace) if reports else None
        reports.append(report.model_copy(update={"comparison": comparison}))
    reports = among_rivals(reports)
    if page:
        replace_file(page, render_side_by_side(reports).encode())
    return reports


def _check_page(path: AnyPath, config: Config) -> None:
    if path.suffix.lower() not in (".html", ".htm"):
        raise AuditError(f"The comparison is a web page. Give {path.name} the ending .html.")
    refuse_inputs_and_stored(path, config)
    if not is_replaceable(path, _COMPARISON_PAGE):
        raise AuditError(f"{path} exists, and is not a comparison of models. Choose another name.")


def _model_names(predictions: Sequence[str]) -> list[str]:
    """The shortest of their files' names that tell the models apart."""
    paths = [PurePath(redact(path)) for path in predictions]
    choices = ([path.stem for path in paths], [path.parent.name for path in paths], [str(path) for path in paths])
    return next(
        (names for names in choices if all(names) and len(set(names)) == len(names)),
        [f"{at + 1}: {path}" for at, path in enumerate(paths)],
    )


def _against(first: Config, of_first: Report, config: Config, report: Report, workspace: Workspace) -> Comparison:
    baseline = BaselineSection(path=first.predictions.path)
    if config.decision.is_auto:
        chosen = {label: cutoff for label, cutoff in of_first.cutoffs.items() if cutoff is not None}
        baseline = baseline.model_copy(update={"cutoff": DEFAULT_CUTOFF, "cutoffs": CutoffFile(cutoffs=chosen)})
    dataset = load_dataset(config.model_copy(update={"baseline": baseline}), workspace).at_cutoffs(report.cutoffs)
    tally = count_dataset(dataset, TallyOptions(), workspace)
    assert tally.counts.pairs is not None
    pairing = PairedComparison(tally.counts.pairs, len(dataset.spec.labels.names), 0, config.minimums.min_count)
    return compare_with_baseline(dataset, tally, pairing)[0].model_copy(update={"model": first.predictions.model})
