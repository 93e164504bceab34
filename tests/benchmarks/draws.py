"""Synthetic corpora for the simulations, and samples of them."""

import numpy as np
from scipy.special import expit, ndtri

from audit.readers.locate import design_beside
from audit.sampling.design import Design, Interest, shares_of
from tests.support.tables import table


def correlated_corpus(items, prevalences, random, blind_spot=0.0, family=1):
    """Labels and errors are both correlated within an item, and within each `family` of so many.

    In the blind spot, true items score like false ones.
    """
    shape = (len(prevalences), items)

    def correlated():
        shared = np.repeat(random.standard_normal(items // family), family)
        return 0.7 * shared + np.sqrt(0.51) * random.standard_normal(shape)

    truth = correlated() < ndtri(prevalences)[:, np.newaxis]
    scores = expit(6.2 * (truth & (random.random(shape) >= blind_spot)) - 4 + 1.5 * correlated())
    return [table({f"label {at}": row for at, row in enumerate(matrix)}) for matrix in (scores, truth)]


def shares_by(scores):
    rows = np.arange(scores.height)
    return shares_of([Interest.of(rows, each.to_numpy(), 0.5, len(rows)) for each in scores.drop("id")], len(rows))


def write_chosen_sample(project, truth, shares, seed, size):
    """The sheet that `sample` would draw, filled in, with its design beside it."""
    design = Design.draw(truth["id"], shares, seed, size)
    sheet = truth.with_columns(sample_weight=design.items["weight"], reviewed=True).filter(design.items["chosen"])
    design.write(design_beside(path := project.file("sheet", sheet)))
    return path


def some(frame, size, random):
    return frame[np.sort(random.choice(frame.height, size, replace=False))]


def rate(outcomes):
    return f"{np.mean(list(outcomes)):6.1%}"


def as_runs(matrix):
    """A table with a label for each row of the matrix. Where labels do not bear on each other, each is one run."""
    return table({f"run {at}": row for at, row in enumerate(matrix)})


def corpus_at(precision, recall, items, labels, random, prevalence=0.2):
    """Scores and truth in which every label has just these figures at 0.5, and most mistakes lie near that."""
    true = round(prevalence * items)
    caught = round(recall * true)
    counts = [caught, round(caught / precision) - caught, true - caught]
    outcome = np.repeat(np.arange(4), [*counts, items - sum(counts)])
    outcome = random.permuted(np.tile(outcome, (labels, 1)), axis=1)
    sureness = random.random(outcome.shape) ** np.array([0.5, 2, 2, 0.5])[outcome]
    scores = 0.5 + np.where(outcome < 2, 0.49, -0.49) * (0.001 + sureness)
    return as_runs(scores.astype(np.float32)), as_runs(outcome % 2 == 0)


def normal_corpus(distance, items, labels, random):
    """Normal scores whose means lie so many deviations apart, at a prevalence of 20%."""
    is_true = random.random((labels, items)) < 0.2
    return as_runs((random.standard_normal(is_true.shape) + distance * is_true).astype(np.float32)), as_runs(is_true)


def misses_a_minimum(is_tagged, is_true):
    """Whether these tags miss 90% precision or 85% recall."""
    caught = (is_tagged & is_true).sum()
    return caught < 0.9 * is_tagged.sum() or caught < 0.85 * is_true.sum()
