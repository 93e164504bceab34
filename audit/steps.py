"""The four steps of an audit. The in-process path and the Prefect flow call these same functions."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from audit.config.model import Config
from audit.findings import assemble_report
from audit.inputs.corpus import Corpus, load_corpus
from audit.metrics.measurement import Measurement, measure_corpus
from audit.report.model import Report, Run
from audit.runs.baseline import choose_baseline
from audit.runs.store import save_run
from audit.workspace import Workspace


@dataclass(frozen=True)
class Audit:
    """One run in progress."""

    config: Config
    run: Run
    workspace: Workspace
    tables: Mapping[str, object] = field(default_factory=dict)  # inputs in memory, by role


def load(audit: Audit) -> Corpus:
    stored = None if "baseline" in audit.tables else choose_baseline(audit.config)
    return load_corpus(audit.config, audit.workspace, audit.tables, stored)


def measure(audit: Audit, corpus: Corpus) -> Measurement:
    return measure_corpus(corpus, audit.workspace)


def check(audit: Audit, corpus: Corpus, measurement: Measurement) -> Report:
    return assemble_report(audit.run.model_copy(update={"inputs": corpus.inputs}), corpus, measurement)


def write(audit: Audit, report: Report, measurement: Measurement) -> Path:
    return save_run(audit.config, report, measurement.mistakes, measurement.decisions)
