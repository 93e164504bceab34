"""A corpus whose truth is hidden, and reviewers who fill in its sheets."""

import numpy as np
import polars as pl
from scipy.special import expit, ndtri

from audit.commands.rounds import RoundRequest, plan_round
from tests.support.sheets import read
from tests.support.tables import table


def hidden_corpus(items, prevalences, random, precision=0.96, recall=0.95, hides_misses=False):
    """Scores and truth in which each label has just these figures at 0.5. Its log-odds are normal.

    With `hides_misses`, every miss scores like an ordinary negative.
    """
    scores, truth = {}, {}
    for at, (prevalence, own) in enumerate(zip(prevalences, np.broadcast_to(precision, len(prevalences)), strict=True)):
        true = round(prevalence * items)
        caught = round(recall * true)
        positives = _normal_with(caught, true)
        negatives = _normal_with(round(caught / own) - caught, items - true)
        if hides_misses:
            positives[positives < 0] = random.choice(negatives[negatives < 0], true - caught)
        order = random.permutation(items)
        scores[f"label {at}"] = expit(np.concatenate([positives, negatives]))[order]
        truth[f"label {at}"] = order < true
    return table(scores), table(truth)


def _normal_with(above_zero, size):
    return ndtri((np.arange(size) + 0.5) / size) + ndtri(above_zero / size)


def review(sheets, truth):
    """Fills in the rows of some sheets that are not reviewed yet."""
    for sheet in sheets:
        rows = read(sheet)
        answers = rows.select("id").join(truth, on="id", how="left", maintain_order="left")
        is_open = pl.col("reviewed").is_null()
        labels = [label for label in truth.columns[1:] if label in rows.columns]
        marks = {each: pl.when(is_open & answers[each]).then(pl.lit("x")).otherwise(pl.col(each)) for each in labels}
        rows.with_columns(**marks, reviewed=pl.lit("yes")).write_csv(sheet)


def rounds_of(config, truth, most=30, **options):
    """Draws and reviews rounds until one adds nothing. Yields each once it is reviewed, and that last one."""
    for _ in range(most):
        result = plan_round(config, RoundRequest(**options))
        if result.written:
            review(result.written.shares or [result.written.sheet] * bool(result.summary.added), truth)
        yield result
        if not result.summary.added:
            return
