"""Who gets in, and what is served."""

import re

import psutil
import pytest

from audit.web.app import create_app
from tests.support.curators import CARDS, TOKEN, Visitor, client_of
from tests.support.portal import Portal


def routes_of(app, run):
    """Every route but those of signing in, with its blanks filled."""
    blanks = {"folder": "portal", "name": "sample"}
    routes = [(method, path.format(**blanks)) for path, each in app.openapi()["paths"].items() for method in each]
    others = [("get", f"/reports/portal/{run.id}/report.json"), ("get", "/docs"), ("get", "/?token=wrong")]
    return [route for route in routes if route[1] != "/sign-in"] + others


def test_without_the_token_every_route_but_the_sign_in_page_answers_401(studio, connect):
    run = studio.audit()
    studio.draw(10, ["Ann"])
    client = connect()
    client.headers["Cookie"] = f"label-audit-8200-name=Ann; label-audit-8200-session={TOKEN}"
    routes = routes_of(create_app([], None), run)
    assert len(routes) > 12
    assert {client.request(method, path).status_code for method, path in routes} == {401}
    page = client.get("/sign-in")
    assert (page.status_code, "Ann" in page.text) == (200, False)
    assert client.post("/sign-in", data={"name": "Ann", "token": "é"}).status_code == 401


def test_the_token_moves_from_the_address_into_a_cookie_that_does_not_hold_it(connect):
    client = connect()
    answer = client.get("/", params={"token": TOKEN})
    cookie = answer.headers["set-cookie"]
    assert (answer.status_code, answer.headers["location"]) == (303, "./")
    assert "HttpOnly" in cookie and "SameSite=lax" in cookie and TOKEN not in cookie
    assert "Who is reviewing?" in client.get("/", follow_redirects=True).text


def test_signing_out_ends_the_session(sign_in):
    assert sign_in("Ann").post("sign-out").open("").page.status_code == 401


@pytest.mark.parametrize(
    ("host", "status"), [("localhost:9000", 200), ("[::1]", 200), ("127.0.0.1.example.org", 400), ("[", 400), ("", 400)]
)
def test_a_foreign_host_is_refused(connect, host, status):
    assert connect().get("/sign-in", headers={"Host": host}).status_code == status


@pytest.mark.parametrize("origin", ["http://example.org", "http://127.0.0.1:8201", "null", ""])
def test_a_write_from_elsewhere_saves_nothing(studio, sign_in, origin):
    sheet = studio.draw(10, ["Ann"]) / "Ann.csv"
    before, ann = sheet.read_bytes(), sign_in("Ann").open(CARDS + "sample")
    ann.client.headers["Origin"] = origin
    assert (ann.answer().page.status_code, sheet.read_bytes()) == (403, before)


def test_a_large_request_is_refused(sign_in):
    assert sign_in("Ann").post("sign-in", name="Bo", padding="x" * 300_000).page.status_code == 413


def test_only_the_named_audits_own_files_are_served(studio, sign_in):
    studio.configure(baseline={})
    run, other = studio.audit(), Portal(studio.folder / "other", name="other", reports=studio.home.parent).audit()
    ann = sign_in("Ann")
    for name in ("index.html", "latest.json", f"{run.id}/report.html", f"{run.id}/mistakes.csv"):
        assert ann.open(f"reports/portal/{name}").page.content == (studio.home / name).read_bytes()
        assert "frame-ancestors 'none'" in ann.page.headers["content-security-policy"]
    assert ann.open("reports/portal/latest.html").page.content == run.page.read_bytes()
    outside = ["other/index.html", f"portal/%2e%2e/other/{other.id}/report.json", "portal/%2e%2e/%2e%2e/portal.toml"]
    outside += [
        f"portal/{run.id}/%2e%2e/%2e%2e/index.html",
        f"portal/{run.id}/decisions",
        f"portal/{run.id}/disputes.csv",
    ]
    assert {ann.open(f"reports/{name}").page.status_code for name in outside} == {404}
    assert "other" not in ann.open("reports/index.html").text


def test_pages_have_a_policy_and_keep_users_text_as_text(studio, sign_in):
    markup = "<img src=x onerror=alert(1)>"
    studio.file("catalog", {"title": [markup] * 200, "abstract": [markup] * 200, "url": ["javascript:alert(1)"] * 200})
    studio.configure(guidelines={"Heat": markup})
    studio.draw(10, out="sheet.csv")
    ann = sign_in(f"A{markup}").open(CARDS + "sample").answer(note=markup)
    for route in (CARDS + "sample", "audits/portal/answers/sample", "audits/portal/", "sign-in"):
        assert markup in ann.open(route).text
        assert "<img" not in ann.page.text and 'href="javascript' not in ann.page.text
        assert re.search(
            r"default-src 'none'.* script-src 'sha256-[^ ]+';", ann.page.headers["content-security-policy"]
        )


def test_a_proxy_may_leave_its_name_and_its_prefix_on(connect):
    client = connect("http://audits.example/curators")
    client.headers.update({"Host": "audits.example", "Origin": "http://audits.example"})
    assert client.get("/curators?token=x").headers["location"] == "/curators/?token=x"
    signed_in = client.post("/curators/sign-in", data={"name": "Ann", "token": TOKEN}, follow_redirects=True)
    assert (signed_in.status_code, signed_in.url.path) == (200, "/curators/")
    assert 'href="../../" class="brand"' in client.get("/curators/audits/portal/").text
    assert "Secure" in client.get(f"/?token={TOKEN}", headers={"X-Forwarded-Proto": "https"}).headers["set-cookie"]


def test_the_token_is_printed_once_and_the_app_listens_on_loopback(studio):
    studio.configure(publish={})
    with (
        studio.serving() as (process, address),
        client_of(address) as client,
    ):
        assert client.get(address).status_code == 303
        assert "There is no verdict yet" in Visitor(client, "Ann").text
        assert {each.laddr.ip for each in psutil.Process(process.pid).net_connections()} == {"127.0.0.1"}
        taken = studio.call("ui", studio.path, "--port", client.base_url.port)
    out, err = process.communicate()
    assert (process.returncode, address.endswith(TOKEN), TOKEN in out + err) == (0, True, False)
    assert (taken.returncode, "Change --port" in taken.stderr) == (2, True)


@pytest.mark.parametrize("prefix", ["/audits", "/reports"])
@pytest.mark.parametrize("is_left_on", [False, True])
def test_a_prefix_may_be_named_like_a_route(studio, connect, prefix, is_left_on):
    studio.audit()
    client = connect(f"http://127.0.0.1{prefix}")
    Visitor(client, "Ann")
    routes = ["/", "/sign-in", "/audits/portal/", "/reports/portal/index.html"]
    assert [client.get(prefix * is_left_on + route).status_code for route in routes] == [200] * 4
    assert 'href="../../" class="brand"' in client.get(prefix * is_left_on + "/audits/portal/").text
