"""How often random mistakes show a pattern, and how often a planted one is found."""

import numpy as np
import polars as pl
from scipy.special import expit

from tests.benchmarks.draws import as_runs, rate, shares_by, write_chosen_sample
from tests.support.texts import SEARCHED, described

MINIMUMS = {"precision": 0.99, "recall": 0.99}


def explained(project, *inputs, items=SEARCHED, **sections):
    return project.explained(project.config(*inputs, items=items, minimums=MINIMUMS, **sections))[0].labels


def random_tags(is_true, chance):
    """About 75% precision and recall at a prevalence of 10%, by uniform draws."""
    return is_true ^ (chance < np.where(is_true, 0.25, 0.028))


def false_patterns(project, random, corpora=10, labels=200):
    def fair(items, family=1, with_baseline=False, **keys):
        def shared():
            return np.repeat(random.random((labels, items // family)), family, axis=1)

        is_true = shared() < 0.1
        is_own = random.random(is_true.shape) < (0.3 if family > 1 else 1)
        chance = np.where(is_own, random.random(is_true.shape), shared())
        columns = pl.DataFrame(described(items // family, random)).with_row_index("family")
        truth = as_runs(is_true).hstack(columns[np.arange(items) // family])
        truth = truth if keys else truth.drop("family")
        deployed = [as_runs(random_tags(is_true, shared()))] if with_baseline else []
        return explained(project, as_runs(random_tags(is_true, chance)), truth, *deployed, items=SEARCHED | keys)

    for title, draw in {
        "1,000 reviews": lambda: fair(1_000),
        "20,000 reviews": lambda: fair(20_000),
        "4,000, with a baseline": lambda: fair(4_000, with_baseline=True),
        "4,000 in families of 10, with `group`": lambda: fair(4_000, 10, group="family"),
        "4,000 in families of 10, without": lambda: fair(4_000, 10),
    }.items():
        print(f"{title:44}{rate(label.has_patterns for _ in range(corpora) for label in draw())}", flush=True)
    shown = (label.has_patterns for _ in range(corpora) for label in chosen_samples(project, random))
    print(f"{'4,000 chosen by `sample`':44}{rate(shown)}", flush=True)


def chosen_samples(project, random, items=52_000, samples=20, planted=0.0):
    """Yields four labels of each sample. Titles name the subjects of four rare others, which it draws more often."""
    prevalences = np.array([0.1, 0.05, 0.05, 0.03, 0.01, 0.01, 0.005, 0.005])[:, np.newaxis]
    is_true = random.random((8, items)) < prevalences
    noise = random.standard_normal(is_true.shape)
    columns = described(items, random)
    is_planted = random.random(items) < planted
    scores = as_runs(expit(5 * is_true - 4 + 1.5 * noise + 3.5 * (is_planted & ~is_true)))
    for at, has_it in enumerate([*is_true[4:], is_planted]):
        columns["title"] = columns["title"] + pl.Series(np.where(has_it, f" subject{at}", " "))
    truth = as_runs(is_true)
    catalog = project.file("catalog", truth.select("id").with_columns(**columns))
    shares = shares_by(scores)
    scores_file = project.file("corpus", scores)
    for _ in range(samples):
        sheet = write_chosen_sample(project, truth, shares, int(random.integers(2**31)), 4_000)
        yield from explained(project, scores_file, sheet, items=SEARCHED | {"path": str(catalog)})[:4]


def planted_patterns(project, random, runs=100):
    """A label has 300 right tags and 100 false alarms. One right tag in a hundred has the word, or the age, too."""
    is_true = np.arange(400) < 300
    for having in (5, 8, 10, 15, 25):
        found = {"word": [], "range": []}
        for _ in range(runs):
            has_it = np.where(is_true, random.random(400) < 0.01, np.arange(400) < 300 + having)
            word, old = described(400, random), described(400, random)
            word["title"] = word["title"] + pl.Series(np.where(has_it, " reservoir", " w7"))
            old["age"] = np.where(has_it, 95 + old["age"] % 10, old["age"])
            for kind, columns in (("word", word), ("range", old)):
                (label,) = explained(project, {"a": [True] * 400}, {"a": is_true, **columns})
                found[kind].append(any(each.value == "reservoir" or each.column == "age" for each in label.patterns))
        print(
            f"{having:3} of 100 false alarms: a word {rate(found['word'])}, a range {rate(found['range'])}", flush=True
        )
    labels = [label for _ in range(5) for label in chosen_samples(project, random, samples=5, planted=0.003)]
    found = [[each for each in label.patterns if each.value == "subject4"] for label in labels]
    share = np.mean([own[0].share for own in found if own])
    print(f"In a chosen sample, a word behind {share:.0%} of the false alarms: {rate(map(bool, found))}")


SIMULATIONS = (false_patterns, planted_patterns)
