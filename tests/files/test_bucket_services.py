"""What S3 itself does, and its stand-in does not unless it is told to."""

import os

import pytest
from werkzeug import Response

from audit.common.errors import DeniedError, TransientError
from audit.files.tree import is_folder
from audit.readers.locate import locate
from tests.support.s3 import upload
from tests.support.tables import synthetic, table


def refusal(status, code):
    return Response(f"<Error><Code>{code}</Code></Error>", status)


@pytest.mark.parametrize("is_there", [False, True])
def test_a_write_that_met_another_in_flight_is_made_again(s3, bucket, impatient, is_there):
    version = (bucket / "a").write_if(None, b"old") if is_there else None
    answers = [refusal(409, "ConditionalRequestConflict")]
    s3.before = lambda asked: answers.pop() if answers else None
    assert (bucket / "a").write_if(version, b"new")
    assert (bucket / "a").read_bytes() == b"new"


@pytest.mark.parametrize(("status", "code"), [(400, "RequestTimeout"), (409, "ConditionalRequestConflict")])
def test_some_refusals_may_pass(s3, bucket, impatient, status, code):
    s3.before = lambda asked: refusal(status, code)
    with pytest.raises(TransientError, match=code):
        (bucket / "a").write_bytes(b"")


@pytest.mark.parametrize("headers", [{"Content-Length": "9999", "Connection": "close"}, {}])
def test_a_listing_that_is_cut_short_is_no_absent_folder(s3, bucket, impatient, headers):
    def cut(asked):
        return Response(iter([b"<ListBucketResult><Contents><Key>a"]), 200, headers) if asked.method == "GET" else None

    s3.before = cut
    with pytest.raises(TransientError):
        is_folder(bucket / "scores")


def test_an_outage_on_a_delta_tables_data_may_pass(project, s3, bucket, monkeypatch):
    scores, truth = map(table, synthetic(10))
    scores.write_delta(project.folder / "delta")
    upload(project.folder, bucket)
    monkeypatch.setenv("AWS_MAX_RETRIES", "0")
    s3.before = lambda asked: 503 if asked.key.endswith(".parquet") else None
    with pytest.raises(TransientError, match="503"):
        project.report(None, truth, predictions={"path": f"{bucket}/delta"})


@pytest.mark.parametrize("location", ["x/scores", "x/scores/", "x/scores/*.csv", "x/scores/a.csv"])
def test_a_role_for_one_folder_can_read_it(s3, bucket, location):
    for name in ("x/scores/a.csv", "x/secret.csv"):
        s3.put(bucket, name, "id")

    def allow_only_the_folder(asked):
        is_within = "/x/scores/" in asked.key
        return None if is_within and (asked.method == "GET" or asked.key.endswith("/a.csv")) else 403

    s3.before = allow_only_the_folder
    assert [file.location for file in locate(f"{bucket}/{location}").files] == [f"{bucket}/x/scores/a.csv"]
    with pytest.raises(DeniedError):
        locate(f"{bucket}/x/secret.csv")


def test_each_bucket_is_asked_in_its_own_region(s3):
    regions = {s3.new_bucket(): region for region in ("eu-west-1", "ap-south-1")}

    def redirect(asked):
        region = next(own for bucket, own in regions.items() if bucket.name in asked.key)
        is_right = f"/{region}/s3/" in asked.headers.get("Authorization", "")
        return None if is_right else Response(status=301, headers={"x-amz-bucket-region": region})

    s3.before = redirect
    for bucket in regions:
        (bucket / "a").write_bytes(b"content")
        assert (bucket / "a").read_bytes() == b"content"


def test_a_rewritten_file_of_credentials_is_read_again(project, s3, bucket, monkeypatch):
    monkeypatch.delenv("AWS_ACCESS_KEY_ID")
    monkeypatch.delenv("AWS_SECRET_ACCESS_KEY")
    monkeypatch.setenv("AWS_SHARED_CREDENTIALS_FILE", str(file := project.folder / "credentials"))
    for moment, key in enumerate(("first-key", "second-key")):
        file.write_text(f"[default]\naws_access_key_id = {key}\naws_secret_access_key = not-real\n")
        os.utime(file, (moment, moment))
        (bucket / "a").write_bytes(b"")
        assert f"Credential={key}/" in s3.log[-1].headers["Authorization"]


def test_a_profiles_endpoint_for_s3_comes_before_its_general_one(project, s3, bucket, monkeypatch, idle_api):
    settings = f"[default]\nservices = own\nendpoint_url = {idle_api}\n[services own]\ns3 =\n"
    settings += f"  endpoint_url = {s3.variables['AWS_ENDPOINT_URL']}\n"
    monkeypatch.delenv("AWS_ENDPOINT_URL")
    monkeypatch.setenv("AWS_CONFIG_FILE", str(project.file("aws.ini", settings)))
    s3.put(bucket, "a", b"content")
    assert (bucket / "a").read_bytes() == b"content"


def test_every_upload_has_a_checksum(project, s3, bucket):
    large = project.file("large.bin", os.urandom(11 * 2**20))
    (bucket / "large").write_bytes(large)
    (bucket / "small").write_if(None, b"content")
    uploads = [asked for asked in s3.log if asked.method == "PUT"]
    assert len(uploads) > 2
    assert all("X-Amz-Checksum-Sha256" in asked.headers for asked in uploads)
    assert (bucket / "large").read_bytes() == large.read_bytes()
