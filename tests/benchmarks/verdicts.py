"""Simulations of the guards and of the advice, which `simulate` runs."""

from collections import Counter

import numpy as np
import polars as pl
from scipy.special import expit, logit

from tests.benchmarks.draws import (
    correlated_corpus,
    misses_a_minimum,
    normal_corpus,
    rate,
    shares_by,
    some,
    write_chosen_sample,
)
from tests.support.project import Project
from tests.support.reports import codes
from tests.support.tables import table

MINIMUMS = {"precision": 0.9, "recall": 0.85}
FAMILY_SIZES = {"random": 1, "chosen": 1, "chosen by another model": 1, "whole families": 10, "nearly all": 1}
PREVALENCES = np.geomspace(0.03, 0.2, 4)


def good_corpus(items, random):
    """One label, with about 97% precision and 95% recall."""
    truth = random.random(items) < 0.2
    return table({"a": expit(4.1 * truth - 2.45 + random.standard_normal(items))}), table({"a": truth})


def growth(project, random, runs=300, old=10_000):
    """The new items have ordinary scores, and nobody reviews them, so their tags could as well be wrong."""
    for grown in (0.25, 1, 2):
        own = Project(project.folder / str(grown))
        scores, truth = good_corpus(int(old * (1 + grown)), random)
        own.stored(scores[:old], some(truth[:old], 1000, random), minimums=MINIMUMS)
        scores = own.file("grown", scores)
        passes = [
            rate(
                own.report(scores, some(truth[:old], 1000, random), minimums=MINIMUMS, truth=keys).verdict == "pass"
                for _ in range(runs)
            )
            for keys in ({"max_new": 1}, {})
        ]
        print(f"grown by {grown:4.0%}: an old truth passes {passes[0]} without the rule, and {passes[1]} with it")


def sure_items(project, random, runs=300):
    scores, truth = correlated_corpus(30_000, PREVALENCES, random)
    matrix, is_true = scores.drop("id").to_numpy(), truth.drop("id").to_numpy()
    is_tagged, sureness = (matrix >= 0.5).any(axis=1), np.abs(logit(matrix)).min(axis=1)
    # The surer half of the tagged items and of the others, so that the share of tagged items is the corpus's.
    is_sure = sureness > np.where(is_tagged, np.median(sureness[is_tagged]), np.median(sureness[~is_tagged]))

    def trained_on(size):
        rows = random.choice(len(matrix), size, replace=False)
        learnt = logit(matrix)
        learnt[rows] += 1.5 * (2 * is_true[rows] - 1)
        return table(dict(zip(scores.columns[1:], expit(learnt).T, strict=True))), truth[rows]

    draws = {
        "the surest items": lambda size: (scores, some(truth.filter(is_sure), size, random)),
        "trained on": trained_on,
    }
    for name, draw in draws.items():
        for size in (500, 2000):
            caught = rate("biased-sample" in codes(project.report(*draw(size))) for _ in range(runs))
            print(f"{name}, {size:,} reviews: caught {caught}")


def families(project, random, runs=2000, size=10):
    """Each family has a precision of its own, around 89%. For a label, each column is one run."""
    minimums = {"precision": 0.9, "confidence": 0.95}

    def is_right(groups, columns, shared=False):
        own = random.beta(0.89, 0.11, (1 if shared else columns, groups))  # a correlation of 0.5 within a family
        rows = random.random((columns, groups * size)) < np.repeat(own, size, axis=1)
        return {f"run {at}": row for at, row in enumerate(rows)}

    def audits(truth, groups, scores=None, deployed=None, **sections):
        scores = scores or dict.fromkeys(truth, np.ones(groups * size, bool))
        truth = truth | {"family": np.arange(groups * size) // size}
        labels = list(scores)
        return [
            project.report(scores, truth, deployed, labels=labels, items=items, **sections)
            for items in ({}, {"group": "family"})
        ]

    for groups in (30, 100, 300):
        found = {
            "a label": [
                [c.status == "pass" for c in each.checks]
                for each in audits(is_right(groups, runs), groups, minimums=minimums)
            ]
        }
        averages = {"micro": {"precision": 0.9}, "macro": {"precision": 0.9}, "confidence": 0.95}
        pairs = [audits(is_right(groups, 4, shared=True), groups, minimums=averages) for _ in range(runs // 5)]
        for at, scope in enumerate(("micro", "macro")):
            found[scope] = [[pair[side].checks[at].status == "pass" for pair in pairs] for side in (0, 1)]
        everything = {"run 0": np.ones(groups * size, bool)}
        pairs = [audits(everything, groups, is_right(groups, 1), is_right(groups, 1)) for _ in range(runs // 5)]
        found["equal models worse"] = [[pair[side].verdict == "fail" for pair in pairs] for side in (0, 1)]
        print(
            f"{groups} families:",
            *(f"{name} {rate(without)} to {rate(grouped)};" for name, (without, grouped) in found.items()),
        )


def thin_baseline(project, random, runs=300):
    """The baseline gives one of four labels only to its three surest items. The candidate is better in every way."""
    rejected = {0: [], 20: []}
    for _ in range(runs):
        scores, truth = correlated_corpus(3000, PREVALENCES, random)
        deployed = scores.with_columns((pl.col("label 3").rank(descending=True) <= 3).cast(pl.Float64))
        for min_count, outcomes in rejected.items():
            report = project.report(scores, truth, deployed, minimums={"min_count": min_count})
            outcomes.append(report.verdict == "fail")
    print(f"rejected with min_count = 0: {rate(rejected[0])}, and with the default: {rate(rejected[20])}")


def broken_slice(project, random, runs=300):
    """One slice of twenty, with 2% of the items, has a recall of 4%."""
    for size in (1000, 3000):
        named = []
        for _ in range(runs):
            scores, truth = good_corpus(size, random)
            site = pl.Series(np.where(random.random(size) < 0.02, 0, random.integers(1, 20, size)))
            is_lost = (site == 0) & pl.Series(random.random(size) > 0.04)
            scores = scores.with_columns(a=pl.when(is_lost).then(0.01).otherwise("a"), site=site)
            report = project.report(scores, truth, minimums=MINIMUMS, items={"slices": ["site"]})
            named.append('site is "0"' in report.summary)
        print(f"{size:,} reviews: named {rate(named)}")


def triage(project, random, runs=1000, at_once=250):
    """A model that no cut-off rescues, on a corpus of 20,000, and curators who answer rightly."""
    for distance in (2.0, 2.6):
        scores, truth = normal_corpus(distance, 20_000, at_once, random)
        file = project.file("corpus", scores)
        for size in (250, 1000, 5000):
            misses, queued = [], []
            for _ in range(runs // at_once):
                report = project.report(file, some(truth, size, random), minimums=MINIMUMS, decision={"cutoff": 0.0})
                for each in (each for each in report.labels if each.triage.low is not None):
                    score, is_true = scores[each.label], truth[each.label]
                    is_tagged = (score > (each.triage.high or np.inf)) | (is_true & (score >= each.triage.low))
                    misses.append(misses_a_minimum(is_tagged, is_true))
                    queued.append(each.triage.items / 20_000)
            print(
                f"{size:5,} reviews, distance {distance}: offered {len(misses) / runs:.1%}, "
                f"missing {rate(misses)}, queue {np.mean(queued):.1%} of the corpus"
            )

    scores, truth = correlated_corpus(52_000, np.geomspace(0.01, 0.05, 8), random)
    scores_file, shares, misses = project.file("corpus", scores), shares_by(scores), []
    for seed in range(runs // 5):
        sheet = write_chosen_sample(project, truth, shares, seed, 2000)
        for each in project.report(scores_file, sheet, minimums={"precision": 0.95, "recall": 0.9}).labels:
            if each.triage and each.triage.low is not None:
                score, is_true = scores[each.label].to_numpy(), truth[each.label].to_numpy()
                caught, wrong = (
                    (is_true & (score >= each.triage.low)).sum(),
                    (~is_true & (score > (each.triage.high or 1))).sum(),
                )
                misses.append(caught / is_true.sum() < 0.9 or caught / (caught + wrong) < 0.95)
    print(f"chosen samples of 2,000: {len(misses):,} queues, missing {rate(misses)}")


def retrained(project, random, runs=400):
    """A sample is drawn by one model's scores, and then judges another, whose tags have very unequal weights."""
    scores, truth = correlated_corpus(52_000, np.geomspace(0.003, 0.05, 8), random)
    matrix, is_true = logit(scores.drop("id").to_numpy()), truth.drop("id").to_numpy()
    matrix = 0.6 * matrix + 0.4 * (6.2 * is_true - 4) + 1.1 * random.standard_normal(matrix.shape)
    later = project.file("later", dict(zip(scores.columns[1:], expit(matrix).T, strict=True)))
    shares, whole = shares_by(scores), project.report(later, truth)
    reports = (project.report(later, write_chosen_sample(project, truth, shares, seed, 1500)) for seed in range(runs))
    is_above = np.array(
        [
            [
                (own.precision.low or 0) > true.precision.value
                for own, true in zip(each.labels, whole.labels, strict=True)
            ]
            for each in reports
        ]
    )
    print(
        f"precision's lower limit is too high in {is_above.mean():.1%}; worst label {is_above.mean(axis=0).max():.1%}"
    )


def false_alarms(project, _, runs=1000, kinds=tuple(FAMILY_SIZES)):
    """Fair samples of a corpus that has doubled since it was remembered, with 20 slices and a baseline."""
    for name in kinds:
        family, random = FAMILY_SIZES[name], np.random.default_rng(0)  # so that each kind can be run alone
        own, items = Project(project.folder / name), 3000 if name == "nearly all" else 20_000
        scores, truth = correlated_corpus(items, PREVALENCES, random, family=family)
        deployed, shares = own.file("deployed", scores), shares_by(scores)
        if name == "chosen by another model":
            logits = logit(scores.drop("id").to_numpy())
            shares = shares_by(
                table(dict(zip(scores.columns[1:], expit(logits + random.normal(0, 2, logits.shape)).T, strict=True)))
            )
        # Every slice truly lies at the minimums, which is where a false alarm is likeliest.
        wanted = {
            each.label: {key: getattr(each, key).value for key in MINIMUMS} for each in own.report(scores, truth).labels
        }
        number = pl.int_range(items) // family
        scores = scores.with_columns(site=number % 20, family=number)
        sections = {"minimums": {"labels": wanted}, "items": {"slices": ["site"], "group": "family"}}
        if family == 1:
            del sections["items"]["group"]
            scores = scores.drop("family")
        own.stored(scores[: items // 2], some(truth[: items // 2], 500, random), **sections)
        scores, alarms = own.file("scores", scores), []
        for seed in range(runs):
            size = int(random.choice([300, 1000, 2000]))
            if name.startswith("chosen"):
                sample = write_chosen_sample(own, truth, shares, seed, size)
            elif name == "nearly all":
                sample = some(truth, items - size // 100, random)
            else:
                drawn = random.choice(items // family, size // family, replace=False)
                sample = truth.filter(np.isin(np.arange(items) // family, drawn))
            alarms.append(codes(own.report(scores, sample, deployed, **sections)))
        each = dict(Counter(code for found in alarms for code in found))
        print(f"{name}: {rate(map(bool, alarms))} {each}")


SIMULATIONS = (growth, sure_items, families, thin_baseline, broken_slice, triage, retrained, false_alarms)
