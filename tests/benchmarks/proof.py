"""Simulations of what a pass is worth with the default settings, and of what it costs. `simulate` runs them."""

import numpy as np
import polars as pl
from scipy.special import expit, logit
from sklearn.ensemble import GradientBoostingClassifier, RandomForestClassifier
from sklearn.linear_model import LogisticRegression
from sklearn.tree import DecisionTreeClassifier

from audit.checks.winners import narrow_passes
from audit.common.wording import round_up
from audit.stats.forecast import chosen_reviews_to_prove
from tests.benchmarks.draws import (
    as_runs,
    corpus_at,
    misses_a_minimum,
    normal_corpus,
    rate,
    shares_by,
    some,
    write_chosen_sample,
)
from tests.support.tables import table

MINIMUMS = {"precision": 0.9, "recall": 0.85}
RULES = {"by default": MINIMUMS, "by the estimate": MINIMUMS | {"confidence": False}}
CORPUS = 20_000


def passing(report):
    return [each.status == "pass" for each in report.labels]


def luck(project, random, runs=2000, at_once=250):
    for precision in (0.88, 0.899, 0.97):
        scores, truth = corpus_at(precision, 0.95, CORPUS, at_once, random)
        scores = project.file("corpus", scores)
        for size in (300, 1000, 2000):
            samples = [some(truth, size, random) for _ in range(runs // at_once)]
            found = {
                name: rate(passing(project.report(scores, each, minimums=minimums)) for each in samples)
                for name, minimums in RULES.items()
            }
            print(f"precision {precision:.1%}, {size:5,} reviews: passes {found}")


def averages(project, random, runs=1000):
    """Four labels just under the minimums, on few reviews."""
    scores, truth = corpus_at(0.899, 0.849, 5000, 4, random)
    scores = project.file("corpus", scores)
    minimums = {"micro": MINIMUMS, "macro": MINIMUMS}
    for size in (50, 100, 300):
        reports = (project.report(scores, some(truth, size, random), minimums=minimums) for _ in range(runs))
        passes = np.mean([[check.status == "pass" for check in report.checks] for report in reports], axis=0)
        print(f"{size} reviews: the likeliest of the four checks to pass does in {passes.max():.1%}")


def typed_cutoffs(project, random, runs=1000, at_once=250):
    """The advised cut-off is typed in, and audited on the same reviews. At 3.2, a narrow range meets both minimums."""
    for distance in (2.6, 3.0, 3.2, 4.0):
        scores, truth = normal_corpus(distance, CORPUS, at_once, random)
        file = project.file("corpus", scores)
        for size in (300, 1000, 3000):
            kinds, wrong, broken = [], [], 0
            for _ in range(runs // at_once):
                sample = some(truth, size, random)
                labels = project.report(file, sample, minimums=MINIMUMS, decision={"cutoff": 0.0}).labels
                moved = {each.label: each.advice.cutoff for each in labels if each.advice.cutoff is not None}
                after = project.report(file, sample, minimums=MINIMUMS, decision={"cutoff": 0.0, "cutoffs": moved})
                broken += sum(each.status != "pass" for each in after.labels if each.label in moved)
                kinds += [each.advice.kind for each in labels]
                wrong += [misses_a_minimum(scores[name] >= cutoff, truth[name]) for name, cutoff in moved.items()]
            shares = {kind: rate(each == kind for each in kinds) for kind in sorted(set(kinds))}
            print(f"distance {distance}, {size:5,} reviews: {shares}; ", end="")
            print(f"moved and truly missing {sum(wrong) / runs:.1%}; {broken} do not pass when moved")


def rechecked(project, random, runs=500, size=3000):
    """Curators slip on 1% of the items, and on a quarter of the false alarms. Others then look at the mistakes."""
    scores, truth = corpus_at(0.86, 0.95, CORPUS, runs, random)
    rows = np.sort(random.choice(CORPUS, size, replace=False))
    is_tagged, is_true = (frame[rows].drop("id").to_numpy() >= 0.5 for frame in (scores, truth))
    slips = np.where(is_tagged & ~is_true, 0.25, 0.01)
    first, second = (is_true ^ (random.random(is_true.shape) < slips) for _ in range(2))
    sample = pl.DataFrame(first, truth.columns[1:]).with_columns(truth["id"][rows])
    item, label = np.nonzero(first != is_tagged)
    columns = {
        "id": sample["id"][item],
        "label": np.array(truth.columns[1:])[label],
        "label_applies": second[item, label],
    }
    keys = {"corrections": str(project.file("fixes", pl.DataFrame(columns)))}
    for name, allowed in (("by default", False), ("if corrections counted", True)):
        report = project.report(scores, sample, minimums=MINIMUMS, truth=keys | {"allow_biased": allowed})
        print(f"{name}: passes {rate(passing(report))}; precision reads {report.micro.precision.value:.1%}")


def trained_on_the_sample(project, random, runs=200, size=1500):
    """A model learns the sheet that `sample` drew by an earlier one's scores. Elsewhere its precision is 82%."""
    earlier, truth = corpus_at(0.82, 0.95, CORPUS, 1, random)
    sign, shares = 2 * truth["run 0"].to_numpy() - 1, shares_by(earlier)
    for learnt in (0.8, 1.5, 4):
        found = {name: [] for name in ("by default", "without the guard")}
        for seed in range(runs):
            sheet = write_chosen_sample(project, truth, shares, seed, size)
            is_learnt = truth["id"].is_in(pl.read_parquet(sheet)["id"].implode()).to_numpy()
            scores = table({"run 0": expit(logit(earlier["run 0"].to_numpy()) + learnt * sign * is_learnt)})
            for passes, allowed in zip(found.values(), (False, True), strict=True):
                passes += passing(project.report(scores, sheet, minimums=MINIMUMS, truth={"allow_biased": allowed}))
        print(f"learnt by {learnt} in its log-odds: passes", {name: rate(each) for name, each in found.items()})


def trained_learners(project, random, runs=20, size=1100):
    """Real learners are fitted to the sheet, for two labels that each follow from two of twenty features."""
    learners = {
        "random forest": RandomForestClassifier(50),
        "gradient boosting": GradientBoostingClassifier(),
        "gradient boosting, 40 trees": GradientBoostingClassifier(n_estimators=40),
        "one tree of depth 8": DecisionTreeClassifier(max_depth=8),
    }
    found = {name: [] for name in learners}
    for seed in range(runs):
        features = random.standard_normal((CORPUS, 20))
        is_true = (features[:, :2] + features[:, 2:4] + 0.35 * random.standard_normal((CORPUS, 2))).T > 1

        def scores_of(learner, rows, features=features, is_true=is_true):
            return as_runs(learner.fit(features[rows], own[rows]).predict_proba(features)[:, 1] for own in is_true)

        truth, shares = as_runs(is_true), shares_by(scores_of(LogisticRegression(), np.arange(60)))
        sheet = write_chosen_sample(project, truth, shares, seed, size)
        rows = truth["id"].is_in(pl.read_parquet(sheet)["id"].implode()).to_numpy()
        for name, learner in learners.items():
            scores = scores_of(learner.set_params(random_state=seed), rows)
            is_bad = any(misses_a_minimum(scores[each] >= 0.5, truth[each]) for each in truth.columns[1:])
            found[name].append(is_bad and project.report(scores, sheet, minimums=MINIMUMS).verdict == "pass")
    for name, passes in found.items():
        print(f"{name}: passes wrongly in {sum(passes)} of {runs}")


def added_label(project, random, runs=200, size=3000):
    """A label is right on the newest quarter of the items, where alone it is reviewed, and wrong on the rest."""
    scores, truth = corpus_at(0.97, 0.95, CORPUS, 2, random)
    is_new = pl.int_range(CORPUS) >= 0.75 * CORPUS
    truth = truth.with_columns(pl.when(is_new).then(pl.col("run 1").cast(int)).otherwise(-1))
    file, shares = project.file("corpus", scores), shares_by(scores)
    draws = {
        "random": lambda seed: some(truth, size, random),
        "chosen": lambda seed: write_chosen_sample(project, truth, shares, seed, size),
    }
    for name, draw in draws.items():
        found = [
            rate(
                passing(project.report(file, draw(seed), minimums=MINIMUMS, truth={"unknown": [-1]} | keys))[1]
                for seed in range(runs)
            )
            for keys in ({}, {"max_new": 1})
        ]
        print(f"{name}: passes {found[0]} by default, and {found[1]} without the guard")


def winners(project, random, runs=500, labels=20):
    for precision in (0.899, 0.97):
        scores, truth = corpus_at(precision, 0.95, CORPUS, labels, random)
        scores, passed, published = project.file("corpus", scores), [], []
        for _ in range(runs):
            report = project.report(scores, some(truth, 2000, random), minimums=MINIMUMS)
            rivals = {each.label: [c for c in report.checks if c.label == each.label] for each in report.labels}
            passed.append(sum(passing(report)))
            published.append(passed[-1] - len(narrow_passes(rivals)))
        print(
            f"{labels} labels at {precision:.1%}: some pass in {rate(np.array(passed) > 0)}, and some are published in "
            f"{rate(np.array(published) > 0)}; {np.mean(published) / labels:.1%} of the labels are"
        )


def forecast(project, random, runs=300):
    """A first audit is inconclusive, and the sample is topped up by the advised number or an end of its range."""
    for kind, labels in (("random", 1), ("random", 4), ("chosen", 1), ("chosen", 4)):
        settled, passed, needs = [], [], []
        for seed in range(runs):
            precision, recall = random.uniform(0.88, 0.99), random.uniform(0.87, 0.99)
            scores, truth = corpus_at(precision, recall, CORPUS, labels, random)
            file, order, shares = project.file("corpus", scores), random.permutation(CORPUS), shares_by(scores)

            def audit(size, file=file, order=order, shares=shares, truth=truth, seed=seed, kind=kind):
                is_random = kind == "random"
                sample = truth[order[:size]] if is_random else write_chosen_sample(project, truth, shares, seed, size)
                return project.report(file, sample, minimums=MINIMUMS)

            first = audit(400)
            if first.verdict == "inconclusive" and first.advice:
                low, high = first.advice.more_items_range
                verdicts = [audit(400 + more).verdict for more in (low, first.advice.more_items, high)]
                settled.append([verdict != "inconclusive" for verdict in verdicts])
                passed.append(verdicts[1] == "pass" and (precision < 0.9))
                needs.append(first.advice.more_items)
        low, likely, high = np.mean(settled, axis=0)
        print(
            f"{kind}, {labels} labels: {len(settled)} audits were told a median of {np.median(needs):,.0f}; settled at "
            f"the low end {low:.0%}, by the advice {likely:.0%}, at the high end {high:.0%}; "
            f"wrongly passed {rate(passed)}"
        )


def first_sample(project, random, runs=100, items=52_000):
    """The sample that `init` suggests, for a model at 97% precision and 95% recall."""
    for prevalences in ([0.2], [0.05] * 3, np.geomspace(0.01, 0.08, 8)):
        parts = [corpus_at(0.97, 0.95, items, 1, random, each) for each in prevalences]
        scores, truth = (
            table({f"label {at}": part[side]["run 0"] for at, part in enumerate(parts)}) for side in (0, 1)
        )
        tags = [int((column >= 0.5).sum()) for column in scores.drop("id")]
        size = round_up(max(chosen_reviews_to_prove([MINIMUMS] * len(tags), tags, items)))
        file, shares = project.file("corpus", scores), shares_by(scores)
        sheets = (write_chosen_sample(project, truth, shares, seed, size) for seed in range(runs))
        passes = np.array([passing(project.report(file, sheet, minimums=MINIMUMS)) for sheet in sheets])
        whole = passes.all(axis=1)
        print(f"{len(tags)} labels, {size:,} reviews: a label passes in {rate(passes)}, and all in {rate(whole)}")


SIMULATIONS = (
    luck,
    averages,
    typed_cutoffs,
    rechecked,
    trained_on_the_sample,
    trained_learners,
    added_label,
    winners,
    forecast,
    first_sample,
)
