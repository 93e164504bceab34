"""Every flag that names a place takes an s3:// URL, or refuses it. None makes a folder called `s3:`."""

import csv
import io

import pytest
from typer.testing import CliRunner

from flows.cli.app import app
from tests.support.portal import Portal
from tests.support.reports import codes


@pytest.fixture
def portal(tmp_path, bucket, monkeypatch):
    monkeypatch.chdir(tmp_path)
    yield Portal(tmp_path, reports=bucket / "audits")
    assert not list(tmp_path.glob("s3*"))


def call(*arguments, code=0):
    done = CliRunner().invoke(app, [*map(str, arguments)])
    assert done.exit_code == code, done.output
    return done.output


def test_a_sheet_in_a_bucket_is_drawn_filled_extended_and_held_against_its_design(portal, bucket):
    sheet = bucket / "samples/sheet.csv"
    call("sample", portal.path, "--size", 120, "--out", sheet)
    rows = list(csv.DictReader(sheet.read_bytes().decode("utf-8-sig").splitlines()))
    writer = csv.DictWriter(filled := io.StringIO(), list(rows[0]))
    writer.writeheader()
    writer.writerows(row | {"reviewed": "yes", portal.labels[int(row["id"][-1]) % 2]: "x"} for row in rows)
    sheet.write_bytes(filled.getvalue().encode())
    call("run", portal.path, "--truth", sheet, "--no-prefect")
    assert [file.role for file in portal.latest.run.inputs] == ["predictions", "truth", "design"]
    assert "may hold answers" in call("sample", portal.path, "--size", 120, "--out", sheet, code=2)
    assert "30 of them new" in call("sample", portal.path, "--size", 150, "--out", sheet, "--extend", sheet)
    assert sheet.read_bytes().count(b",yes,") == 120


def test_cutoffs_pages_queues_and_tags_are_written_to_a_bucket(portal, bucket):
    call("tune", portal.path, "--goal", "f1", "--write", bucket / "cutoffs.toml")
    portal.configure(decision={"cutoffs": f"{bucket}/cutoffs.toml"}, publish={"answers": f"{bucket}/queue.csv"})
    assert "tuned-on-this-truth" in codes(portal.audit().report)
    call("compare", portal.path, "good.parquet", "bad.parquet", "--out", bucket / "page.html")
    published = call("publish", portal.path, "--out", bucket / "tags.csv", "--queue", bucket / "queue.csv")
    assert "Answers count only where" not in published
    assert (bucket / "tags.csv").read_bytes().count(b"\n") == 201
    assert (bucket / "page.html").read_bytes().rstrip().endswith(b"</html>")
    assert "file that is read" in call("publish", portal.path, "--out", f"{bucket}//queue.csv", code=2)


def test_init_writes_a_config_for_files_in_a_bucket(portal, bucket):
    for name in ("good.parquet", "truth.parquet"):
        (bucket / name).write_bytes(portal.folder / name)
    call("init", bucket / "good.parquet", bucket / "truth.parquet")
    call("run", "audit.toml", "--no-prefect")


@pytest.mark.parametrize(
    "arguments", [("demo",), ("init", "good.parquet", "--out"), ("run", "portal.toml", "--no-prefect", "--markdown")]
)
def test_what_must_be_on_a_disk_says_so(portal, bucket, arguments):
    assert "must be on a disk" in call(*arguments, bucket / "x", code=2)
