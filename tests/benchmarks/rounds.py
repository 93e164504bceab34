"""Simulations of rounds, and of `cutoff = "auto"`. `simulate` runs them."""

import shutil
from contextlib import contextmanager
from unittest.mock import patch

import numpy as np
from scipy.special import ndtr

from audit.commands import steps
from tests.benchmarks.draws import as_runs, rate
from tests.support.rounds import hidden_corpus, rounds_of

_MINIMUMS = {"precision": 0.9, "recall": 0.85}
_PREVALENCES = np.geomspace(0.01, 0.08, 8)
_ITEMS = 52_000


def _blank_config(project, scores, **sections):
    shutil.rmtree(project.folder / "reviews", ignore_errors=True)
    return project.config(scores, truth={"path": str(project.folder / "reviews")}, minimums=_MINIMUMS, **sections)


@contextmanager
def _watching_audits():
    """Gathers the report by which each round is planned."""
    reports, check = [], steps.check
    with patch.object(steps, "check", lambda *given: reports.append(check(*given)) or reports[-1]):
        yield reports


def cost_of_rounds(project, random, runs=40):
    models = {
        "96% and 95%": ({}, {}),
        "one label at 93% precision": ({"precision": [0.96] * 4 + [0.93] + [0.96] * 3}, {}),
        "misses like negatives": ({"hides_misses": True}, {}),
        "96% and 95%, auto": ({}, {"decision": {"cutoff": "auto"}}),
    }
    for name, (model, sections) in models.items():
        scores, truth = hidden_corpus(_ITEMS, _PREVALENCES, random, **model)
        found, passed = [], []
        for seed in range(runs):
            with _watching_audits() as reports:
                first, *others = (
                    each.summary for each in rounds_of(_blank_config(project, scores, **sections), truth, seed=seed)
                )
            found.append((others[-1].size, len(others), first.expected, others[0].expected))
            passed.append(reports[-1].verdict == "pass")
        sizes, rounds, at_first, after_one = np.array(found).T
        print(
            f"{name}: median {np.median(sizes):,.0f} reviews ({np.quantile(sizes, 0.1):,.0f} to "
            f"{np.quantile(sizes, 0.9):,.0f}) in {np.median(rounds):.0f} rounds, {rate(rounds <= 5)} in five or fewer; "
            f"passed {rate(passed)}; expected {np.median(at_first):,.0f} and then {np.median(after_one):,.0f}",
            flush=True,
        )


def luck_in_rounds(project, random, runs=40):
    models = {
        "89% precision": ({"precision": 0.89}, {}),
        "84% recall": ({"recall": 0.84}, {}),
        "84% recall, misses like negatives": ({"recall": 0.84, "hides_misses": True}, {}),
        "89% and 84%, auto": ({"precision": 0.89, "recall": 0.84}, {"decision": {"cutoff": "auto"}}),
    }
    for name, (model, sections) in models.items():
        scores, truth = hidden_corpus(_ITEMS, _PREVALENCES, random, **model)
        passed = np.zeros((runs, len(_PREVALENCES)), bool)
        for seed in range(runs):
            with _watching_audits() as reports:
                list(rounds_of(_blank_config(project, scores, **sections), truth, seed=seed))
            passed[seed] = np.any([[each.status == "pass" for each in report.labels] for report in reports], axis=0)
        print(f"{name}: passed in some round {rate(passed.ravel())}, the rarest label {rate(passed[:, 0])}", flush=True)


def auto_cutoffs(project, random, runs=500):
    """Scores are normal, so the true precision and recall of any cut-off are known."""
    for reviews, distance in ((size, distance) for size in (300, 1000, 3000) for distance in (3.0, 3.2, 3.5, 4.0)):
        is_true = random.random((runs, reviews)) < 0.2
        scores = as_runs(random.standard_normal(is_true.shape) + distance * is_true)
        minimums = _MINIMUMS | {"confidence": 0.975}  # the default bound, for a corpus without end
        labels = project.report(scores, as_runs(is_true), minimums=minimums, decision={"cutoff": "auto"}).labels
        cutoffs = np.array([each.cutoff for each in labels])
        passes = np.array([each.status == "pass" for each in labels])
        recall, false_alarms = ndtr(distance - cutoffs), ndtr(-cutoffs)
        misses = (recall < 0.85) | (recall / (recall + 4 * false_alarms) < 0.9)
        print(f"{reviews:5,} reviews, distance {distance}: passed {rate(passes)}, yet missed {rate(passes & misses)}")


SIMULATIONS = (cost_of_rounds, luck_in_rounds, auto_cutoffs)
