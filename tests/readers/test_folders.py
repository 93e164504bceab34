import json
import struct
import sys
import zlib

import polars as pl
import pytest

from tests.support.reports import codes, counts_by_label
from tests.support.tables import synthetic, table

SCORES, TRUTH = synthetic(120)


def test_a_delta_table_is_read_through_its_log(project, monkeypatch):
    folder = project.folder / "delta"
    table(TRUTH).with_columns(pl.format("old-{}", "id").alias("id")).write_delta(folder)
    table(TRUTH).write_delta(folder, mode="overwrite")
    assert counts_by_label(project.report(SCORES, folder)) == counts_by_label(project.report(SCORES, TRUTH))
    assert "is a table of Delta" in project.refusal(SCORES, folder / "**" / "*.parquet")
    monkeypatch.setitem(sys.modules, "deltalake.exceptions", None)
    assert "label-audit[delta]" in project.refusal(SCORES, folder)


@pytest.mark.parametrize("name", ["plain", "my données"])
def test_rows_that_a_deletion_vector_removes_stay_deleted(project, name):
    folder = project.folder / name / "delta"
    table(TRUTH).write_delta(folder, delta_write_options={"configuration": {"delta.enableDeletionVectors": "true"}})
    bitmap = struct.pack("<IQIIIHHI2H", 1681511377, 1, 0, 12346, 1, 0, 1, 16, 0, 1)  # of the rows 0 and 1
    vector = struct.pack(">BI", 1, len(bitmap)) + bitmap + struct.pack(">I", zlib.crc32(bitmap))
    (folder / "deletion_vector_00000000-0000-0000-0000-000000000000.bin").write_bytes(vector)
    (log,) = folder.glob("_delta_log/*.json")
    actions = [json.loads(line) for line in log.read_text().splitlines()]
    place = {"storageType": "u", "pathOrInlineDv": "0" * 20, "offset": 1, "sizeInBytes": len(bitmap), "cardinality": 2}
    next(each["add"] for each in actions if "add" in each)["deletionVector"] = place
    log.write_text("\n".join(map(json.dumps, actions)))
    assert counts_by_label(project.report(SCORES, folder)) == counts_by_label(project.report(SCORES, table(TRUTH)[2:]))


@pytest.mark.parametrize(
    ("kind", "marker"), [("Iceberg", "metadata/v1.metadata.json"), ("Hudi", ".hoodie/hoodie.properties")]
)
def test_other_table_formats_are_refused_by_name(project, kind, marker):
    project.file(f"table/{marker}", "{}")
    project.file("table/data/0", TRUTH)
    for path in ("table", "table/data"):
        assert f"is a table of {kind}" in project.refusal(SCORES, project.folder / path)


def test_no_table_in_a_folder_is_passed_over_in_silence(project):
    folder = project.file("truth/a", table(TRUTH)[:60]).parent
    table(TRUTH)[60:].write_csv(folder / "000001_0")
    project.file("truth/README.md", "About")
    report = project.report(SCORES, folder)
    assert counts_by_label(report) == counts_by_label(project.report(SCORES, TRUTH))
    assert "files-ignored" not in codes(report)
    project.file("truth/more.dat", "id")
    assert "files-ignored" in codes(project.report(SCORES, folder))
    project.file("truth/more.xls", "id")
    assert "more.xls is a table in a format that is not read" in project.refusal(SCORES, folder)


def test_corrections_in_a_folder_that_does_not_exist(project):
    corrections = str(project.folder / "corections" / "*.csv")
    assert "There is no file or folder" in project.refusal(SCORES, TRUTH, truth={"corrections": corrections})


@pytest.mark.parametrize("is_one_odd", [False, True])
def test_many_small_files_keep_their_rows_and_names(project, is_one_odd):
    for at, part in enumerate(table(SCORES).iter_slices(2)):
        odd = part.with_columns(note=1) if is_one_odd and at == 7 else part
        project.file(f"scores/half={at // 30}/{at}", odd.rename({"note": ""}, strict=False))
    report = project.report(project.folder / "scores", TRUTH, items={"slices": ["half"]})
    whole = project.report(table(SCORES).with_columns(half=pl.int_range(120) // 60), TRUTH, items={"slices": ["half"]})
    assert report.slices == whole.slices
    assert [each.rows for each in report.run.inputs if each.role == "predictions"] == [2] * 60
