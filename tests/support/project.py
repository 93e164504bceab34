"""A folder of inputs, and the engine run on them without writing any report."""

from contextlib import contextmanager
from copy import deepcopy
from datetime import UTC, datetime
from functools import reduce
from pathlib import Path

import pytest

from audit.commands import steps
from audit.commands.run import run_audit
from audit.commands.tune import tune
from audit.common.errors import AuditError
from audit.common.sizes import DEFAULT_SIZES
from audit.compute.workspace import open_workspace
from audit.config.loading import load_config
from audit.model.report import Run
from tests.support.reports import counts_by_label
from tests.support.tables import table

LENIENT = {"min_count": 0, "recall": 0.01}


class Project:
    """An input is a path, the text of a CSV, a Polars table, or a dict of columns that gets ids unless it has some."""

    def __init__(self, folder):
        folder.mkdir(exist_ok=True)
        self.folder = folder
        self.sizes = DEFAULT_SIZES

    def file(self, name, content):
        if isinstance(content, Path):
            return content
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str | bytes):
            path = path if path.suffix else path.with_suffix(".csv")
            path.write_bytes(content.encode() if isinstance(content, str) else content)
        else:
            path = path.with_suffix(".parquet")
            table(content).write_parquet(path)
        return path

    def config(self, scores, answers=None, deployed=None, **sections):
        inputs = {"predictions": scores, "truth": answers, "baseline": deployed}
        for name, content in inputs.items():
            if content is not None:
                sections[name] = {"path": str(self.file(name, content))} | sections.get(name, {})
        return load_config({"reports": str(self.folder / "reports"), "minimums": LENIENT} | sections)

    def report(self, *inputs, **sections):
        return self.measure(self.config(*inputs, **sections))[0]

    def mistakes(self, *inputs, **sections):
        return self.measure(self.config(*inputs, **sections))[1]

    def measure(self, config):
        with self.measuring(config) as (audit, dataset, measurement):
            return steps.check(audit, dataset, measurement), measurement.mistakes

    def explained(self, config):
        with self.measuring(config) as (audit, dataset, measurement):
            report, measurement = steps.explain(dataset, measurement, steps.check(audit, dataset, measurement))
            return report, measurement.mistakes

    @contextmanager
    def measuring(self, config, progress=None):
        with open_workspace(config.compute, progress, self.sizes) as workspace:
            audit = steps.RunContext(config, Run(id="run", started=datetime(2020, 1, 1, tzinfo=UTC)), workspace)
            dataset = steps.choose_cutoffs(audit, steps.load(audit))
            yield audit, dataset, steps.measure(audit, dataset)

    def refusal(self, *inputs, **sections):
        with pytest.raises(AuditError) as caught:
            self.report(*inputs, **sections)
        return str(caught.value)

    def readings(self, *inputs, **sections):
        """The first question that the audit stops with, and the counts that the keys of each reading give."""
        with pytest.raises(AuditError) as caught:
            self.report(*inputs, **sections)
        question = next(each for each in caught.value.problems if getattr(each, "readings", None))
        counts = []
        for keys in question.readings.values():
            settings = deepcopy(sections)
            for key, value in keys.items():
                *tables, last = key.split(".")
                reduce(lambda inner, name: inner.setdefault(name, {}), tables, settings)[last] = value
            try:
                counts.append(counts_by_label(self.report(*inputs, **settings)))
            except AuditError:
                counts.append(None)
        return question, counts

    def stored(self, *inputs, **sections):
        """A whole run, which later ones remember."""
        return run_audit(self.config(*inputs, **sections)).report

    def tune(self, goal, *inputs, only_failing=False, **sections):
        return tune(self.config(*inputs, **sections), goal, only_failing=only_failing)
