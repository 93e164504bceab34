"""The steps of an audit. The in-process path and the Prefect flow call these same functions."""

from collections.abc import Mapping
from contextlib import nullcontext, suppress
from dataclasses import dataclass, field, replace
from functools import cache, partial

from audit.checks.assemble import assemble_report
from audit.checks.auto_cutoffs import with_chosen_cutoffs
from audit.common.errors import DamageError
from audit.compute.workspace import Workspace
from audit.config.schema import Config
from audit.dataset.load import Dataset, load_dataset
from audit.measure.measurement import Measurement, measure_dataset
from audit.model.corpus import CorpusRecord
from audit.model.plan import RoundPlan
from audit.model.records import BaselineChoice, PublicationEvent
from audit.model.report import Report, Run
from audit.release.live import live_decisions, rejections_among
from audit.release.outcome import PublishResult
from audit.release.publishing import automatic_request, publish_run
from audit.release.rejections import with_rejection
from audit.render.html.report import render_report
from audit.render.mistakes_csv import render_disputes, render_mistakes
from audit.store.repeats import is_rerun_of, same_audit
from audit.store.run_store import RunStore
from audit.store.stored_run import StoredRun


@dataclass(frozen=True)
class RunContext:
    """One run in progress."""

    config: Config
    run: Run
    workspace: Workspace
    tables: Mapping[str, object] = field(default_factory=dict)  # inputs in memory, by role
    plan: RoundPlan | None = None  # to stand in for that of a design which has none


def load(context: RunContext) -> Dataset:
    """Reads and checks every input, with what earlier runs add to them."""
    dataset = load_with_history(context.config, context.workspace, context.tables)
    return replace(dataset, plan=dataset.plan or context.plan)


def load_with_history(config: Config, workspace: Workspace, tables: Mapping[str, object]) -> Dataset:
    """The inputs, the live tags, the baseline, and the record of the corpus."""
    store = RunStore.of(config)
    section = None if "baseline" in tables else config.baseline
    is_automatic = section is not None and not (section.path or section.run)
    publications = store.publications()
    publication = live = None
    with nullcontext() if is_automatic else suppress(DamageError):  # the wrong baseline could hide a regression
        publication = publications.live
        live = live_decisions(publications)
    if is_automatic and live and not rejections_among(publications.live_labels(), publications):
        baseline = BaselineChoice(live)
    else:
        baseline = store.baseline(section)
    dataset = load_dataset(config, workspace, tables, baseline, live=live)
    dataset.ledger.hold_against(store.ledgers_read())
    first_items = cache(partial(store.first_items, dataset.inputs))
    record = store.corpus_record(dataset.inputs)
    return replace(dataset, publication=publication, record=record, first_items=first_items)


def find_repeat(context: RunContext, dataset: Dataset) -> StoredRun | None:
    """The newest run, if nothing that bears on its report has changed since."""
    run = context.run.model_copy(update={"inputs": dataset.inputs})
    runs = RunStore.of(context.config).runs()
    return same_audit(context.config, runs, run, dataset.record, dataset.baseline.stored, dataset.publication)


def choose_cutoffs(context: RunContext, dataset: Dataset) -> Dataset:
    """The dataset at the cut-offs that `auto` chooses, if the config asks for that."""
    baseline = dataset.baseline.stored
    if baseline and context.config.decision.is_auto:
        earlier = RunStore.of(context.config).publications().runs.get(baseline.run_id)
        # A run that has become the baseline would sway the choice of its own rerun.
        if earlier and is_rerun_of(earlier, context.run.model_copy(update={"inputs": dataset.inputs})):
            return dataset.at_cutoffs(earlier.report.cutoffs)
    return with_chosen_cutoffs(dataset, context.workspace)


def measure(context: RunContext, dataset: Dataset) -> Measurement:
    """Counts the outcomes and traces the curves."""
    return measure_dataset(dataset, context.workspace)


def check(context: RunContext, dataset: Dataset, measurement: Measurement) -> Report:
    """Holds the measurement against the minimums and the baseline, and its tags against those that were rejected."""
    report = assemble_report(context.run, dataset, measurement)
    return with_rejection(report, measurement.tally.tag_set, context.config)


def explain(dataset: Dataset, measurement: Measurement, report: Report) -> tuple[Report, Measurement]:
    """Finds what the mistakes of the labels that do not pass have in common, and marks those mistakes."""
    from audit.explain.explaining import with_patterns  # which an audit that passes need not load

    return with_patterns(report, dataset, measurement)


def needs_explaining(dataset: Dataset, report: Report) -> bool:
    """Whether a label does not pass, and the config names columns in which to look for patterns."""
    return bool(dataset.spec.searched) and any(each.is_unmet for each in report.labels)


def write(context: RunContext, report: Report, measurement: Measurement, live: PublicationEvent | None) -> StoredRun:
    """Stores the run, and its corpus if later runs are to be held against that."""
    if report.coverage and report.coverage.remembered_by == report.run.id:
        counts = measurement.tally.coverage
        record = CorpusRecord(report.run.id, counts.scored, counts.reviewed)
        RunStore.of(context.config).remember_corpus(report.run.inputs, record)
    return save_run(context.config, report, measurement, live)


def publish(context: RunContext, run: StoredRun) -> PublishResult:
    """Writes the tags of a stored run to [publish] path."""
    return publish_run(context.config, run, automatic_request(context.config), context.tables, context.workspace)


def save_run(
    config: Config, report: Report, measurement: Measurement | None = None, live: PublicationEvent | None = None
) -> StoredRun:
    """Renders a report and stores it. A run that could not audit has no measurement."""
    mistakes = render_mistakes(measurement.mistakes if measurement else None, config.items.sliced)
    disputes = render_disputes(measurement.disputes) if measurement and measurement.disputes.height else None
    return RunStore.of(config).save(
        report,
        render_report(report),
        mistakes,
        disputes,
        decisions=measurement.decisions if measurement else None,
        tag_set=measurement.tally.tag_set if measurement else None,
        measured=live.kept if live else None,
        keep=config.baseline.keep if config.baseline else None,
    )
