import pytest

BOTH_OPINIONS = """
from flows.runtime.settings import configured_api
print(configured_api())
from prefect.settings import get_current_settings
print(get_current_settings().api.url or None)
"""

SOURCES = {  # in order of precedence
    ".env": "export PREFECT_API_URL='http://127.0.0.1/dotenv'  # a comment",
    "prefect.toml": '[api]\nurl = "http://127.0.0.1/toml"',
    "pyproject.toml": '[tool.prefect]\napi.url = "http://127.0.0.1/pyproject"',
    "prefect/profiles.toml": ('active = "a"\n[profiles.a]\nPREFECT_API_URL = "http://127.0.0.1/profile"\n[profiles.b]'),
}


@pytest.mark.parametrize(
    ("skipped", "variables", "expected"),
    [
        (0, {"PREFECT_API_URL": "http://127.0.0.1/environment"}, "environment"),
        (0, {"prefect_api_url": "http://127.0.0.1/lower-case"}, "lower-case"),
        (0, {}, "dotenv"),
        (1, {}, "toml"),
        (2, {}, "pyproject"),
        (3, {}, "profile"),
        (3, {"PREFECT_PROFILE": "b"}, "None"),
    ],
)
def test_the_api_is_found_where_prefect_finds_it(portal, skipped, variables, expected):
    (portal.folder / "prefect").mkdir()
    for name, text in list(SOURCES.items())[skipped:]:
        (portal.folder / name).write_text(text)
    ours, prefects = portal.python(BOTH_OPINIONS, **variables).stdout.split()
    assert ours == prefects
    assert ours.endswith(expected)


def test_a_broken_pyproject_matters_only_if_it_has_settings_for_prefect(portal):
    for text, code in (("[project", 0), ("[tool.prefect", 2)):
        (portal.folder / "pyproject.toml").write_text(text)
        assert portal.call("run", portal.path).returncode == code


def test_importing_the_flow_turns_usage_reporting_off(portal):
    script = (
        "import os; del os.environ['DO_NOT_TRACK']; import flows.audit, prefect.settings as s;"
        "print(os.environ['DO_NOT_TRACK'], s.get_current_settings().server.analytics_enabled)"
    )
    assert portal.python(script).stdout.split() == ["1", "False"]
