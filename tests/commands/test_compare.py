import json

import pytest

from audit.commands.compare import compare_models
from audit.render.terminal import format_side_by_side


@pytest.fixture
def reports(portal):
    portal.write_model("<i>fair.parquet", misses=48)
    models = [str(portal.folder / f"{name}.parquet") for name in ("bad", "<i>fair", "good")]
    return compare_models(str(portal.path), models, portal.folder / "models.html")


def test_each_model_has_its_own_verdict_and_only_a_real_difference_is_marked(portal, reports):
    assert [(each.run.model, each.verdict) for each in reports] == [
        ("bad", "fail"),
        ("<i>fair", "fail"),
        ("good", "pass"),
    ]
    rows = [line.split() for line in format_side_by_side(reports).splitlines()[2:5]]
    assert rows == [
        ["Heat", "bad", "100.0%", "50.0%", "!"],
        ["<i>fair", "100.0%", "52.0%", "!"],
        ["good", "100.0%", "100.0%", "+"],
    ]
    assert not portal.home.exists()


def test_the_page_shows_the_same_and_keeps_names_as_text(portal, reports):
    page = (portal.folder / "models.html").read_text()
    assert "+50.0 better" in page and "+2.0 better" not in page
    assert "&lt;i&gt;fair" in page and "<i>" not in page


def test_being_worse_than_the_first_is_shown_but_fails_nothing(portal):
    portal.configure(minimums={"recall": 0.4})
    done = portal.call("compare", portal.path, "good.parquet", "bad.parquet", "--json")
    first, second = map(json.loads, done.stdout.splitlines())
    assert (done.returncode, first["comparison"], second["verdict"], second["comparison"]["broken"]) == (
        0,
        None,
        "pass",
        50,
    )
