import pytest

from audit import AuditError
from audit.config.loading import load_config
from audit.files.locations import as_path, real_location


def test_a_key_is_taken_as_it_is_written():
    path = as_path("S3://user:secret@lake/run[1]/../a%20b?/")
    assert (str(path), path.name, str(path.parent)) == ("s3://lake/a%20b?", "a%20b?", "s3://lake")
    assert real_location("s3a://lake/a//b") == real_location("s3://lake/a/b")


@pytest.mark.parametrize(
    ("keys", "problem"),
    [
        ({"reports": "gs://bucket/audits"}, "gs:// is not supported"),
        ({"reports": "https://example.org/audits"}, "https:// is not supported"),
        ({"reports": "s3:/bucket/audits"}, "damaged URL"),
        ({"reports": " s3://bucket/audits"}, "damaged URL"),
        ({"reports": "s3:///audits"}, "names no bucket"),
        ({"publish": {"path": "ftp://host/tags.csv"}}, "ftp:// is not supported"),
        ({"compute": {"scratch": "s3://bucket/scratch"}}, "on a disk"),
        ({"reports_url": "audits.example.org"}, "web address"),
    ],
)
def test_a_place_that_cannot_serve_is_refused_with_the_config(keys, problem):
    with pytest.raises(AuditError, match=problem):
        load_config(keys)
