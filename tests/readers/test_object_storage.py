"""A location in a bucket, or on the web, stands for the same files and figures as one on a disk."""

import gzip
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest

from audit.common.errors import AuditError, TransientError
from audit.files.connection import s3_options
from audit.files.writing import replace_file
from audit.readers.locate import locate
from tests.support.reports import counts_by_label, figures
from tests.support.s3 import KEY_SECRET, upload
from tests.support.tables import synthetic, table

SCORES, TRUTH = map(table, synthetic(60))
FILES = [
    *("whole.parquet", "run[1]/p.parquet", "run1/p.parquet", "run2/p.parquet", "a b/100%20#?.csv"),
    *("scores.parquet/part-2.parquet", "scores.parquet/part-10.parquet", "scores.parquet/.part-2.parquet.crc"),
    *("scores.parquet/_temporary/0/part-3.parquet", "scores.parquet/_SUCCESS", "scores.parquet/part-4.empty"),
    *("hive/site=north/000000_0", "hive/site=a%2Fb/000000_0", "hive/notes.dat", "hive/site=north_$folder$"),
    *("iceberg/metadata/v1.metadata.json", "iceberg/data/0.parquet", "old/a.xls", "none/README.md"),
]
LOCATIONS = {
    "whole.parquet": ["whole.parquet"],
    "run[1]/p.parquet": ["p.parquet"],
    "run[1]/*.parquet": ["run[1]/p.parquet"],
    "run[12]/p.parquet": ["lake/run1/p.parquet", "lake/run2/p.parquet"],
    "run?/p.parquet": ["lake/run1/p.parquet", "lake/run2/p.parquet"],
    "a b": ["a b/100%20#?.csv"],
    "scores.parquet": ["scores.parquet/part-2.parquet", "scores.parquet/part-10.parquet"],
    "scores.parquet/**/*.parquet": ["scores.parquet/part-2.parquet", "scores.parquet/part-10.parquet"],
    "hive/": ["hive/site=a%2Fb/000000_0", "hive/site=north/000000_0", "files-ignored"],
    "hive/*=n*": ["hive/site=north/000000_0"],
    "iceberg": "is a table of Iceberg",
    "iceberg/data": "is a table of Iceberg",
    "old": "in a format that is not read",
    "none": "There are no data files",
    "hole.parquet": 'Did you mean "whole.parquet"?',
    "runs/*.parquet": "There is no file or folder",
}


def found_at(location):
    try:
        located = locate(location)
    except AuditError as error:
        return str(error)
    return [*(file.name for file in located.files), *(notice.code for notice in located.notices)]


def at(url):
    return {"predictions": {"path": str(url)}}


def test_a_disk_and_a_bucket_follow_the_same_rules(project, s3, bucket):
    for name in FILES:
        path = project.folder / "lake" / name.replace(".empty", ".parquet")
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"" if name.endswith(("empty", "_SUCCESS", "$")) else b"some content")
    upload(project.folder, bucket)
    for marker in ("hive/", "hive/site=north/", "hive/site=south/"):
        s3.put(bucket / "lake", marker)
    for root in (project.folder, bucket):
        for location, expected in LOCATIONS.items():
            found = found_at(f"{root}/lake/{location}")
            assert expected in found if isinstance(expected, str) else found == expected, (root, location)


def test_a_name_that_is_both_an_object_and_a_folder_is_refused_unless_the_object_is_empty(s3, bucket):
    for name in ("v/scores.parquet", "v/scores.parquet/0.parquet", "v/marked/0.parquet", "odd/a//b.csv"):
        s3.put(bucket, name, b"some content")
    s3.put(bucket, "v/marked")
    for location in ("v/scores.parquet", "v/scores.parquet/", "v/*.parquet", "v"):
        assert "v/scores.parquet is both a file and a folder" in found_at(f"{bucket}/{location}")
    assert found_at(f"{bucket}/v/marked") == ["marked/0.parquet"]
    assert "the key odd/a//b.csv is no valid path" in found_at(f"{bucket}/odd")
    with pytest.raises(AuditError, match="is a folder"):
        replace_file(bucket / "v/marked", b"tags")


def test_every_kind_of_file_gives_the_figures_and_digests_that_it_gives_on_disk(project, bucket):
    project.file("lake/scores/000000_0.x", SCORES[:30].write_csv()).rename(project.folder / "lake/scores/000000_0")
    project.file("lake/scores/1", SCORES[30:40])
    project.file("lake/scores/2.jsonl.gz", gzip.compress(SCORES[40:50].write_ndjson().encode()))
    SCORES[50:].write_ipc(project.folder / "lake/scores/3.arrow")
    TRUTH.write_excel(project.folder / "lake/truth.xlsx")
    project.file("lake/fixes/a.csv", f"id,label,label_applies\nitem-0,label 0,{not TRUTH['label 0'][0]}\n")
    upload(project.folder, bucket)
    local, remote = (
        project.report(
            None, **at(root / "scores"), truth={"path": f"{root}/truth.xlsx", "corrections": f"{root}/fixes"}
        )
        for root in (project.folder / "lake", bucket / "lake")
    )
    assert figures(remote) == figures(local) != figures(project.report(SCORES, TRUTH))
    assert [file.sha256 for file in remote.run.inputs] == [file.sha256 for file in local.run.inputs]
    assert all(file.path.startswith(f"{bucket}/lake/") for file in remote.run.inputs)


def test_a_delta_table_is_read_through_its_log(project, bucket):
    SCORES[:10].write_delta(project.folder / "delta")
    SCORES.write_delta(project.folder / "delta", mode="overwrite")
    report = project.report(None, TRUTH, **at(upload(project.folder, bucket) / "delta"))
    assert counts_by_label(report) == counts_by_label(project.report(SCORES, TRUTH))


def test_a_large_object_is_put_together_from_its_ranges(project, bucket, monkeypatch):
    monkeypatch.setattr("audit.files.bucket._RANGE_BYTES", 500)
    expected = project.report(SCORES, TRUTH)
    report = project.report(None, TRUTH, **at(upload(project.folder, bucket) / "predictions.parquet"))
    assert report.run.inputs[0].sha256 == expected.run.inputs[0].sha256


@pytest.mark.parametrize(("moment", "name"), [("/scores/a.csv", "a.csv"), ("/t.csv", "a.csv"), ("/t.csv", "new.csv")])
def test_an_object_that_is_replaced_or_added_during_the_run_stops_it(project, s3, bucket, moment, name):
    s3.put(bucket, "scores/a.csv", SCORES.write_csv())
    s3.put(bucket, "t.csv", TRUTH.write_csv())

    def replace(asked):
        if asked.method == "GET" and asked.key.endswith(moment):
            s3.put(bucket, f"scores/{name}", SCORES.reverse().write_csv())

    s3.before = replace
    refusal = project.refusal(None, **at(bucket / "scores"), truth={"path": f"{bucket}/t.csv"})
    assert f"{name} changed while it was being read" in refusal


@pytest.mark.parametrize(("status", "is_retried"), [(503, True), (429, True), (403, False), (401, False)])
@pytest.mark.parametrize("method", ["HEAD", "GET"])
def test_only_the_answer_decides_whether_to_retry(s3, bucket, impatient, status, is_retried, method):
    s3.before = lambda asked: status if asked.method in (method, "GET") else None
    with pytest.raises(AuditError, match=str(status)) as raised:
        locate(f"{bucket}/20260404/401 not found/503")
    assert isinstance(raised.value, TransientError) == is_retried


def test_a_service_that_does_not_answer_is_retried(bucket, impatient, monkeypatch, idle_api):
    monkeypatch.setenv("AWS_ENDPOINT_URL", idle_api)
    with pytest.raises(TransientError, match="does not answer"):
        locate(f"{bucket}/20260404/p.parquet")


def test_credentials_that_may_only_get_objects_are_enough_for_files(project, s3, bucket):
    expected, names = project.report(SCORES, TRUTH), ("/predictions.parquet", "/truth.parquet")
    upload(project.folder, bucket)
    s3.before = lambda asked: None if asked.key.endswith(names) else 403
    report = project.report(None, **at(f"{bucket}{names[0]}"), truth={"path": f"{bucket}{names[1]}"})
    assert figures(report) == figures(expected)


def test_a_profile_gives_the_credentials_and_the_endpoint(project, s3, bucket, monkeypatch):
    s3.put(bucket, "a.csv", "id")
    profile = "".join(f"{name.lower()} = {value}\n" for name, value in s3.variables.items() if "KEY" in name)
    profile += f"endpoint_url = {s3.variables['AWS_ENDPOINT_URL']}\n"
    for name in ("AWS_ENDPOINT_URL", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"):
        monkeypatch.delenv(name)
    monkeypatch.setenv("AWS_CONFIG_FILE", str(project.file("aws.ini", f"[profile audits]\n{profile}")))
    monkeypatch.setenv("AWS_PROFILE", "audits")
    options = s3_options(bucket.bucket)
    assert (options["endpoint"], options["secret_access_key"]) == (s3.variables["AWS_ENDPOINT_URL"], KEY_SECRET)
    assert found_at(str(bucket)) == [f"{bucket.name}/a.csv"]
    monkeypatch.setenv("AWS_PROFILE", "misspelt")
    assert "Check the AWS credentials and profile" in found_at(str(bucket))


@pytest.mark.parametrize("url", ["{bucket}/absent.parquet", "s3://user:hunter22@absent/a.parquet"])
def test_a_missing_object_is_named_without_credentials(project, bucket, url):
    message = project.refusal(None, TRUTH, **at(url.format(bucket=bucket)))
    assert "absent" in message
    assert KEY_SECRET not in message
    assert "hunter22" not in message


def test_a_folder_of_corrections_must_exist_and_one_of_answers_need_not(bucket):
    with pytest.raises(AuditError, match=r"put a README\.md there"):
        locate(f"{bucket}/fixes", may_be_empty=True)
    assert locate(f"{bucket}/fixes", may_be_empty=True, may_be_absent=True).files == []
    (bucket / "fixes/README.md").write_bytes(b"")
    assert locate(f"{bucket}/fixes", may_be_empty=True).files == []


def test_other_urls_work_or_are_refused_by_name(project):
    expected = project.report(project.file("scores.csv", SCORES.write_csv()), TRUTH)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=project.folder)) as server:
        threading.Thread(target=server.serve_forever, args=(0.05,), daemon=True).start()
        site = f"http://127.0.0.1:{server.server_port}"
        for url in (f"{site}/scores.csv?token=hunter22", (project.folder / "scores.csv").as_uri()):
            report = project.report(None, TRUTH, **at(url))
            assert figures(report) == figures(expected)
            assert "hunter22" not in report.model_dump_json()
        assert f"{site}/absent.csv (404" in project.refusal(None, TRUTH, **at(f"{site}/absent.csv?token=hunter22"))
        server.shutdown()
    assert "ftp:// is not supported" in project.refusal(None, TRUTH, **at("ftp://127.0.0.1/scores.csv"))
