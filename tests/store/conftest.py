import pytest

from tests.support.portal import Portal


@pytest.fixture(params=["disk", "bucket"])
def portal(request, tmp_path):
    """The store's tests run on both back ends."""
    reports = request.getfixturevalue("bucket") / "audits" if request.param == "bucket" else "reports"
    return Portal(tmp_path, reports=reports)
