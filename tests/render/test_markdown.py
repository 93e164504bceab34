import html

import pytest
from markdown_it import MarkdownIt

from audit import AuditError
from audit.render.markdown import render_markdown
from tests.support.portal import Portal


def rendered(run):
    markdown = render_markdown(run.report, str(run.page))
    return MarkdownIt("commonmark").enable(["table", "strikethrough"]).render(markdown)


def test_it_has_the_verdict_the_table_and_the_path(portal):
    run = portal.audit("bad")
    page = rendered(run)
    assert page.startswith("<h1>Fail</h1>")
    assert page.index("<td>Heat</td>") < page.index("50.0% &lt; 85%</td>") < page.index("<td>Floods</td>")
    assert str(str(run.page)) in page


@pytest.mark.parametrize("label", ["a|b", "<img src=x>", "![a](http://x)", "**a** `b` ~~c~~", "# a &amp; \\", "1. a"])
def test_a_label_stays_text(tmp_path, label):
    page = rendered(Portal(tmp_path, labels=("Floods", label)).audit("bad"))
    assert f"<td>{html.escape(label)}</td>" in page
    assert not any(tag in page for tag in ("<img", "<a ", "<strong>", "<s>", "<ol"))


def test_an_error_lists_its_problems(portal):
    with pytest.raises(AuditError):
        portal.audit("absent")
    page = rendered(portal.runs[0])
    assert page.startswith("<h1>Error</h1>")
    assert "absent.parquet" in page
    assert "<table>" not in page
