"""A corpus to sample from, and curators who know its truth."""

import polars as pl

from tests.support.tables import synthetic, table

SCORES, TRUTH = map(table, synthetic(2000, 2, digits=5, prevalence=0.05, noise=1))
LABELS = ["label 0", "label 1"]


def read(path):
    return pl.read_csv(path, infer_schema=False)


def fill(path, rows=None):
    sheet = read(path)
    answers = sheet.select("id").join(TRUTH, on="id", how="left", maintain_order="left")
    is_done = pl.int_range(sheet.height) < (rows or sheet.height)
    marks = {name: pl.when(is_done & answers[name]).then(pl.lit("x")) for name in LABELS}
    sheet.with_columns(**marks, reviewed=pl.when(is_done).then(pl.lit("yes"))).write_csv(path)
    return path
