import json

import duckdb
import numpy as np
import polars as pl
import pytest
import scipy.sparse

from tests.support.reports import counts_by_label
from tests.support.tables import synthetic, table

IDS = [f"00000000-0000-4000-8000-00000000000{at}" for at in range(2)]


def test_uuids_json_and_intervals_are_valid_parquet(project):
    rows = ", ".join(
        f"""('{id_}'::UUID, '{{"tags": {tags}}}'::JSON, INTERVAL 1 DAY)"""
        for id_, tags in zip(IDS, ('["a"]', "[]"), strict=True)
    )
    duckdb.sql(f"SELECT * FROM (VALUES {rows}) t(id, fields, took)").write_parquet(
        str(path := project.folder / "t.parquet")
    )
    report = project.report({"id": IDS, "a": [0.9, 0.9]}, path, truth={"tags": "fields.tags"})
    assert counts_by_label(report) == {"a": (1, 1, 0, 0)}


@pytest.mark.parametrize("kind", [scipy.sparse.csr_matrix, scipy.sparse.csc_array, scipy.sparse.coo_array])
def test_sparse_matrices_count_as_dense_tables_do(project, kind):
    scores, truth = synthetic(50)
    for name, columns in (("s", scores), ("t", truth)):
        dense = np.array(list(columns.values())).T
        scipy.sparse.save_npz(project.folder / name, kind(dense * (dense > 0.2)))
    paths = project.folder / "s.npz", project.folder / "t.npz"
    report = project.report(*paths, labels=list(scores), predictions={"id": False})
    assert counts_by_label(report) == counts_by_label(project.report(scores, truth))


def test_names_gives_an_array_its_own_order(project):
    np.save(project.folder / "s.npy", [[0.9, 0.1]])
    keys = {"id": False, "names": ["b", "a"]}
    report = project.report(project.folder / "s.npy", pl.DataFrame({"a": [1], "b": [1]}), predictions=keys)
    assert counts_by_label(report) == {"a": (0, 0, 1, 0), "b": (1, 0, 0, 0)}


def test_a_delta_table_with_column_mapping_keeps_its_ids(project):
    scores, truth = map(table, synthetic(20, labels=1))
    physical = {"id": "col-a", "label 0": "col-b"}
    data = project.file("delta/data", scores.rename(physical))
    mapping = [
        {"delta.columnMapping.id": at, "delta.columnMapping.physicalName": own}
        for at, own in enumerate(physical.values(), 1)
    ]
    fields = [
        {"name": name, "type": kind, "nullable": True, "metadata": own}
        for name, kind, own in zip(physical, ("string", "double"), mapping, strict=True)
    ]
    about = {"id": "a", "format": {"provider": "parquet", "options": {}}, "partitionColumns": []}
    about["schemaString"] = json.dumps({"type": "struct", "fields": fields})
    about["configuration"] = {"delta.columnMapping.mode": "name", "delta.columnMapping.maxColumnId": "2"}
    added = {
        "path": data.name,
        "size": data.stat().st_size,
        "partitionValues": {},
        "modificationTime": 0,
        "dataChange": True,
    }
    actions = [{"protocol": {"minReaderVersion": 2, "minWriterVersion": 5}}, {"metaData": about}, {"add": added}]
    project.file(f"delta/_delta_log/{0:020}.json", "\n".join(map(json.dumps, actions)))
    assert counts_by_label(project.report(data.parent, truth)) == counts_by_label(project.report(scores, truth))
