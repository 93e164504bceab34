"""Seeded simulations, through the real engine: `python -m tests.benchmarks.simulate [NAME...]`."""

import sys
import tempfile
from collections import defaultdict
from pathlib import Path

import numpy as np
from scipy.special import ndtr

from tests.benchmarks import patterns, proof, rounds, verdicts
from tests.benchmarks.draws import correlated_corpus, shares_by, write_chosen_sample
from tests.support.project import Project

METRICS = ("precision", "recall", "f1")


def rates(report):
    groups = [("label", each) for each in report.labels] + [("micro", report.micro), ("macro", report.macro)]
    return [((scope, metric), getattr(group, metric)) for scope, group in groups for metric in METRICS]


def tally_intervals(reports, whole):
    """By scope and metric: whether each interval held the value for the whole corpus, and its width."""
    covered, widths = defaultdict(list), defaultdict(list)
    for report in reports:
        for (key, rate), (_, true) in zip(rates(report), rates(whole), strict=True):
            if rate.value is not None:
                covered[key].append(rate.low <= true.value <= rate.high)
            widths[key].append(1 if rate.value is None else rate.high - rate.low)
    return covered, widths


def print_coverage(title, covered):
    for scope in ("label", "micro", "macro"):
        print(
            f"{title:34}{scope:8}" + "".join(f"{metric} {np.mean(covered[scope, metric]):.1%}   " for metric in METRICS)
        )


def coverage(project, random, runs=1000):
    scores, truth = correlated_corpus(2_000_000, np.geomspace(0.02, 0.25, 8), random)
    whole = project.report(scores, truth)
    for items in (300, 3000):
        draws = (random.choice(scores.height, items, replace=False) for _ in range(runs))
        reports = (project.report(scores[rows], truth[rows]) for rows in draws)
        print_coverage(f"{items:,} random reviews", tally_intervals(reports, whole)[0])


def certification(project, random, runs=2000):
    """Scores are normal, so the true precision and recall of any cut-off are known."""
    options = {"minimums": {"precision": 0.9, "recall": 0.85}, "decision": {"cutoff": 0.0}}
    # At a distance of 3.0 no cut-off quite meets both minimums, and at 3.3 only a narrow range does.
    for positives, distance in ((count, distance) for count in (50, 200, 1000) for distance in (3.0, 3.3, 4.0)):
        is_true = random.random((runs, positives * 5)) < 0.2
        truth = {f"run {at}": row for at, row in enumerate(is_true)}
        scores = dict(zip(truth, random.standard_normal(is_true.shape) + distance * is_true, strict=True))
        found = {}
        for goal in ("safe", "precision"):
            labels = project.tune(goal, scores, truth, **options).tuning.labels
            cutoffs = np.array([each.cutoff for each in labels])
            recall, false_alarms = ndtr(distance - cutoffs), ndtr(-cutoffs)
            misses = (recall < 0.85) | (recall / (recall + 4 * false_alarms) < 0.9)
            found[goal] = misses, np.array([each.certified for each in labels])
        (misses, certified), (edge_misses, _) = found.values()
        print(
            f"{positives:5,} positives, distance {distance}: certified {certified.mean():6.1%}, certified and missing "
            f"{(certified & misses).mean():.1%}; the goal `precision` misses {edge_misses.mean():.1%}"
        )


def sampling(project, random, runs=200, size=1500):
    for blind_spot in (0, 0.1):
        scores, truth = correlated_corpus(52_000, np.geomspace(0.003, 0.05, 8), random, blind_spot)
        scores_file = project.file("corpus", scores)
        whole, shares = project.report(scores_file, truth), shares_by(scores)

        def chosen(seed, scores_file=scores_file, truth=truth, shares=shares):
            return project.report(scores_file, write_chosen_sample(project, truth, shares, seed, size))

        covered, widths = tally_intervals(map(chosen, range(runs)), whole)
        print_coverage(f"{size:,} chosen, blind spot {blind_spot:.0%}", covered)
        found = {f"{size:,} chosen": widths}
        for times in (1, 2, 3):
            draws = (random.choice(scores.height, times * size, replace=False) for _ in range(runs // 2))
            found[f"{times * size:,} random"] = tally_intervals(
                (project.report(scores[at], truth[at]) for at in draws), whole
            )[1]
        for name, each in found.items():
            precision, recall = (np.mean(each["label", metric]) for metric in METRICS[:2])
            print(f"  {name}: mean width of a label's precision {precision:.3f}, recall {recall:.3f}")


ELSEWHERE = (each for module in (proof, verdicts, rounds, patterns) for each in module.SIMULATIONS)
SIMULATIONS = {each.__name__: each for each in (coverage, certification, sampling, *ELSEWHERE)}

if __name__ == "__main__":
    for name in sys.argv[1:] or SIMULATIONS:
        print(f"\n{name}", flush=True)
        with tempfile.TemporaryDirectory() as folder:
            SIMULATIONS[name](Project(Path(folder)), np.random.default_rng(0))
