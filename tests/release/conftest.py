import pytest


@pytest.fixture
def portal(portal_on_either):
    return portal_on_either
