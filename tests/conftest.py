import os
import shutil
import socket

import pytest
from hypothesis import HealthCheck, settings

from tests.support.portal import Portal
from tests.support.project import Project

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path)


@pytest.fixture
def portal(tmp_path):
    return Portal(tmp_path)


@pytest.fixture(params=["disk", "bucket"])
def portal_on_either(request, tmp_path):
    reports = request.getfixturevalue("bucket") / "audits" if request.param == "bucket" else "reports"
    return Portal(tmp_path, reports=reports)


@pytest.fixture(scope="session")
def s3_server():
    from tests.support.s3 import serving_s3  # slow to import

    with serving_s3() as server:
        yield server


@pytest.fixture
def s3(s3_server, monkeypatch):
    for name in [name for name in os.environ if name.startswith("AWS_")]:
        monkeypatch.delenv(name)
    for name, value in s3_server.variables.items():
        monkeypatch.setenv(name, value)
    yield s3_server
    s3_server.reset()


@pytest.fixture
def bucket(s3):
    return s3.new_bucket()


@pytest.fixture
def impatient(monkeypatch):
    """A request to a bucket is not tried again."""
    monkeypatch.setattr("audit.files.connection._RETRIES", 0)


@pytest.fixture
def idle_api():
    """The URL of a port that is held, so that nobody else can answer on it, but is not listened on."""
    with socket.socket() as holder:
        holder.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{holder.getsockname()[1]}/api"


@pytest.fixture(scope="module")  # Playwright's event loop must be gone before other modules start their own
def browser():
    from playwright.sync_api import sync_playwright  # slow to import

    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Chromium is not installed.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


def pytest_make_parametrize_id(val, argname):
    """Keeps files' contents out of test ids, which every worker must spell alike: gzip bytes hold the time."""
    is_content = isinstance(val, bytes) or (isinstance(val, str) and not val.isprintable())
    return argname if is_content else None
