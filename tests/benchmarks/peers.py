"""The bare arithmetic of an audit in other tools: match by id, count at 0.5, and trace each label's exact curve.

`python peers.py NAME FOLDER` prints the total of tp, fp and fn. Each peer imports only what it needs.
"""

import json
import sys


def scikit_learn(predictions, truth):
    import pandas as pd
    from sklearn.metrics import classification_report, precision_recall_curve

    scores = pd.read_parquet(predictions)
    labels = scores.columns.drop("id")
    joined = scores.merge(pd.read_parquet(truth), on="id", suffixes=("", " true"), validate="1:1")
    score, true = joined[labels].to_numpy(), joined[labels + " true"].to_numpy()
    report = classification_report(true, score >= 0.5, output_dict=True, zero_division=0)["micro avg"]
    for label in range(len(labels)):
        precision_recall_curve(true[:, label], score[:, label])
    return _counts_behind(report)


def scikit_learn_sparse(predictions, truth):
    import numpy as np
    import pandas as pd
    import pyarrow as pa
    import pyarrow.compute as pc
    import pyarrow.parquet as pq
    from scipy.sparse import csc_array
    from sklearn.metrics import classification_report, precision_recall_curve

    scored, reviewed = pq.read_table(predictions), pq.read_table(truth)
    records, answers = pc.list_flatten(scored["tags"]), pc.list_flatten(reviewed["tags"])
    named = pc.struct_field(records, "label")
    labels = pd.Index(pc.unique(named).to_pandas()).union(pc.unique(answers).to_pandas())
    items = pd.Index(scored["id"].to_pandas())

    def matrix(table, names, values):
        rows = items.get_indexer(table["id"].to_pandas())[pc.list_parent_indices(table["tags"])]
        columns = pc.index_in(names, pa.array(labels)).to_numpy()
        return csc_array((values, (rows, columns)), (len(items), len(labels)))

    score = matrix(scored, named, pc.struct_field(records, "score").to_numpy())
    true = matrix(reviewed, answers, np.ones(len(answers), bool))
    report = classification_report(true, score >= 0.5, output_dict=True, zero_division=0)["micro avg"]
    for label in range(len(labels)):
        run, positives = slice(*score.indptr[label : label + 2]), true.indices[slice(*true.indptr[label : label + 2])]
        if (is_true := np.isin(score.indices[run], positives)).any():
            precision_recall_curve(is_true, score.data[run])
    return _counts_behind(report)


def _counts_behind(report):
    tp = round(report["recall"] * report["support"])
    return tp, round(tp / report["precision"]) - tp, round(report["support"]) - tp


def duckdb(predictions, truth):
    import duckdb

    labels = [name for name in duckdb.read_parquet(predictions).columns if name != "id"]
    columns = ", ".join(f"p.{label}, t.{label} AS {label}_true" for label in labels)
    duckdb.execute(
        f"CREATE TABLE joined AS SELECT {columns} FROM read_parquet(?) p JOIN read_parquet(?) t USING (id)",
        [predictions, truth],
    )
    counts = []
    for label in labels:
        flagged, true = f"{label} >= 0.5", f"{label}_true"
        outcomes = (f"{flagged} AND {true}", f"{flagged} AND NOT {true}", f"NOT {flagged} AND {true}")
        counts.append(
            duckdb.sql(f"SELECT {', '.join(f'count_if({each})' for each in outcomes)} FROM joined").fetchall()[0]
        )
        duckdb.sql(f"""
            WITH steps AS (SELECT {label} AS score, count_if({true}) AS caught, count(*) AS tags FROM joined GROUP BY 1)
            SELECT max(precision) FROM (
                SELECT sum(caught) OVER down / sum(tags) OVER down AS precision FROM steps
                WINDOW down AS (ORDER BY score DESC)
            )""").fetchall()
    return [sum(column) for column in zip(*counts, strict=True)]


def _joined_in_polars(predictions, truth):
    import polars as pl

    scores = pl.read_parquet(predictions)
    return scores.join(pl.read_parquet(truth), on="id", suffix="_true", validate="1:1"), scores.columns[1:]


def rapidstats(predictions, truth):
    from rapidstats import metrics

    joined, labels = _joined_in_polars(predictions, truth)
    matrices = []
    for label in labels:
        matrices.append(metrics.confusion_matrix(joined[f"{label}_true"], joined[label] >= 0.5))
        metrics.confusion_matrix_at_thresholds(joined[f"{label}_true"], joined[label], metrics=["precision", "tpr"])
    return [sum(getattr(matrix, name) for matrix in matrices) for name in ("tp", "fp", "fn")]


def polars_ds(predictions, truth):
    import polars as pl
    from polars_ds import query_binary_metrics

    joined, labels = _joined_in_polars(predictions, truth)
    pairs = {label: (pl.col(f"{label}_true"), pl.col(label)) for label in labels}
    joined.select(
        query_binary_metrics(true.cast(pl.UInt32), score.cast(pl.Float64)).alias(label)
        for label, (true, score) in pairs.items()
    )
    return joined.select(
        tp=pl.sum_horizontal((true & (score >= 0.5)).sum() for true, score in pairs.values()),
        fp=pl.sum_horizontal((~true & (score >= 0.5)).sum() for true, score in pairs.values()),
        fn=pl.sum_horizontal((true & (score < 0.5)).sum() for true, score in pairs.values()),
    ).row(0)


PEERS = {
    "scikit-learn": scikit_learn,
    "scikit-learn, sparse": scikit_learn_sparse,
    "DuckDB": duckdb,
    "rapidstats": rapidstats,
    "polars-ds": polars_ds,
}

if __name__ == "__main__":
    name, folder = sys.argv[1:]
    print(json.dumps([int(count) for count in PEERS[name](f"{folder}/predictions.parquet", f"{folder}/truth.parquet")]))
