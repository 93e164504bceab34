"""No output costs the user a file."""

import pytest

from audit import AuditError
from audit.commands.compare import compare_models


def test_a_comparison_replaces_only_a_comparison(portal):
    run = portal.audit()
    models = [str(portal.folder / f"{name}.parquet") for name in ("good", "bad")]
    for page in (run.page, portal.home / "index.html", portal.file("site.html", "<p>Our portal</p>")):
        before = page.read_bytes()
        with pytest.raises(AuditError, match="Choose another"):
            compare_models(str(portal.path), models, page)
        assert page.read_bytes() == before
    for _ in range(2):
        assert compare_models(str(portal.path), models, portal.folder / "models.html")


@pytest.mark.parametrize("name", ["portal.toml", "items.txt", "sheet.csv", "reports/portal/latest.html"])
def test_markdown_is_not_appended_to_a_config_an_input_or_a_stored_file(portal, name):
    for table in ("items.txt", "sheet.csv"):
        portal.file(table, "id,title\nitem-0,First\n")
    portal.configure(items={"path": "items.txt", "title": "title"})
    portal.audit()
    before = (portal.folder / name).read_bytes()
    assert portal.call("run", portal.path, "--markdown", name).returncode == 2
    assert (portal.folder / name).read_bytes() == before


def test_init_replaces_nothing_but_a_config_even_by_force(portal):
    report = portal.audit().folder / "report.json"
    before = report.read_bytes()
    done = portal.call("init", "good.parquet", "truth.parquet", "--force", "--out", report)
    assert (done.returncode, "is not a config" in done.stderr, report.read_bytes()) == (2, True, before)
