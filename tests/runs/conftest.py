import pytest

from tests.portal import Portal


@pytest.fixture
def portal(tmp_path):
    return Portal(tmp_path)
