from pathlib import Path
from typing import NamedTuple

import numpy as np
import polars as pl
import pytest

import audit


class Audited(NamedTuple):
    report: audit.Report
    file: Path

    @property
    def html(self):
        return self.file.read_text(encoding="utf-8")


@pytest.fixture
def audited(tmp_path):
    """Audits two tables, with the config's sections as keywords."""

    def run(predictions, truth_table, baseline_table=None, **config):
        report = audit.run(
            {"minimums": {"precision": 0.9, "recall": 0.85}} | config,
            predictions=pl.DataFrame(predictions),
            truth=pl.DataFrame(truth_table),
            baseline=baseline_table,
            reports=tmp_path / "reports",
        )
        return Audited(report, tmp_path / "reports" / report.name / report.run.id / "report.html")

    return run


@pytest.fixture
def tables():
    """Makes seeded predictions and truth for these labels, with a title, link and site for each item."""

    def make(labels=("Floods", "Heat"), items=400, seed=0):
        random = np.random.default_rng(seed)
        truth = np.random.default_rng(0).random((len(labels), items)) < 0.3
        scores = 1 / (1 + np.exp(2 - 4 * truth + random.normal(0, 1.5, truth.shape)))
        ids = [f"item-{number}" for number in range(items)]
        facts = {
            "title": [f"The title of {id_}" for id_ in ids],
            "url": [f"https://example.org/{id_}" for id_ in ids],
            "site": ["islet" if number < 6 else ("north", "south")[number % 2] for number in range(items)],
        }
        return (
            pl.DataFrame({"id": ids} | dict(zip(labels, scores, strict=True))),
            pl.DataFrame({"id": ids} | dict(zip(labels, truth, strict=True)) | facts),
        )

    return make


@pytest.fixture
def in_full(audited, tables):
    """An audit with every optional part of the page."""
    return audited(
        *tables(),
        tables(seed=1)[0],
        items={"title": "title", "link": "url", "slices": ["site"]},
        minimums={"precision": 0.9, "recall": 0.85, "f1": 0.88, "slices": {"precision": 0.9}},
        costs={"miss": 3, "chosen_by": "the portal team", "why": "A miss hides a data set."},
    )


@pytest.fixture
def visit(browser):
    """Opens a report in a fresh profile, with its sections open. An error or a use of the network fails the test."""
    contexts, faults = [], []

    def open_page(audited, before=None, folded=False, **options):
        contexts.append(context := browser.new_context(**options))
        context.set_default_timeout(10_000)
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda message: message.type == "error" and faults.append(message.text))
        context.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
        if before:
            context.add_init_script(before)
        page = context.new_page()
        page.goto(audited.file.as_uri())
        if not folded:
            page.locator(".fold").evaluate_all("parts => parts.forEach(part => part.open = true)")
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert faults == []
