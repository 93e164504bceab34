"""Synthetic corpora for the simulations, and samples of them."""

import numpy as np
from scipy.special import expit, ndtri

from audit.commands.sample.design import Design, Ranked, shares_of
from audit.readers.locate import design_beside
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
    return shares_of((Ranked(rows, column.to_numpy(), 0.5) for column in scores.drop("id")), scores.height)


def write_chosen_sample(project, truth, shares, seed, size):
    """The sheet that `sample` would draw, filled in, with its design beside it."""
    design = Design.draw(truth["id"], shares, seed, size)
    sheet = truth.with_columns(sample_weight=design.items["weight"], reviewed=True).filter(design.items["chosen"])
    design.write(design_beside(path := project.file("sheet", sheet)))
    return path
