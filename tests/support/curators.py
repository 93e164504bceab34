"""An audit with a sample for curators, the app around it, and a curator who uses that without a browser."""

import html
import re
import subprocess
from contextlib import contextmanager

import httpx
import polars as pl

from audit.answers.ledger import Ledger
from audit.commands.export import export_answers
from audit.commands.sample import write_sample
from audit.files.locations import as_path
from audit.sampling.team import Team
from tests.support.portal import ITEMS, Portal
from tests.support.processes import finish

TOKEN = "a-t0ken-for-tests"
CARDS = "audits/portal/cards/"


class Studio(Portal):
    """Floods applies to the even items and Heat to the odd ones, as good.parquet says."""

    def __init__(self, folder, **options):
        super().__init__(folder, **options)
        ids = [f"item-{number}" for number in range(ITEMS)]
        facts = {"title": [f"Title of {each}" for each in ids], "abstract": [f"All about {each}." for each in ids]}
        self.file("catalog", pl.DataFrame({"id": ids, **facts, "url": [f"https://example.org/{each}" for each in ids]}))
        (folder / "corrections").mkdir()
        self.configure(
            truth={"path": "truth.parquet", "corrections": "corrections"},
            items={"path": "catalog.parquet", "title": "title", "link": "url", "show": ["abstract"]},
            minimums={"precision": 0.9, "recall": 0.85, "min_count": 0},
            publish={"path": "tags.csv", "answers": "answers"},
            guidelines={self.labels[0]: "Water where it should not be."},
        )

    def draw(self, size, curators=(), out="sample", **team):
        """Draws a sample, and makes it the truth."""
        target = as_path(out) if "://" in out else self.folder / out
        write_sample(self.saved_config, size, target, None, None, team=Team(curators, **team))
        self.configure(truth=self.settings["truth"] | {"path": out})
        return target

    def label_of(self, item):
        return self.labels[int(item.rpartition("-")[2]) % 2]

    def answers(self):
        """The ledger's, oldest first."""
        return Ledger.of(self.saved_config).answers

    def exported(self, for_training=False):
        return export_answers(self.saved_config, self.folder / "export.parquet", for_training)

    def ticked(self):
        """The labels that count as a yes, by item."""
        return {item: rows.filter("applies")["label"].to_list() for (item,), rows in self.exported().group_by("id")}

    @contextmanager
    def serving(self, *options):
        """A real `label-audit ui`, and the address that it printed."""
        process = self.start("ui", self.path, "--port", 0, *options, LABEL_AUDIT_TOKEN=TOKEN)
        try:
            address = next((line.strip() for line in process.stdout if line.startswith("http")), None)
            assert address, finish(process).stderr
            yield process, address
        finally:
            process.terminate()
            try:
                process.wait(60)
            except subprocess.TimeoutExpired:
                process.kill()


def client_of(address):
    origin = address.partition("/?")[0]
    return httpx.Client(base_url=origin, headers={"Origin": origin}, trust_env=False, timeout=60, verify=False)


class Visitor:
    """A curator who is signed in."""

    def __init__(self, client, name):
        self.client = client
        self.page = client.post("sign-in", data={"name": name, "token": TOKEN}, follow_redirects=True)
        assert self.page.status_code == 200, self.page.text

    @property
    def text(self):
        """The page's words, without its tags."""
        body = self.page.text.partition("<main")[2].partition(">")[2].partition("</main>")[0]
        return " ".join(html.unescape(re.sub("<[^>]*>", " ", body)).split())

    @property
    def card(self):
        """The hidden fields of the card on the page; empty if there is none."""
        form = self.page.text.partition('class="card question"')[2]
        return {name: html.unescape(value) for name, value in re.findall(r'hidden" name="(\w+)" value="([^"]*)"', form)}

    def open(self, route, **query):
        self.page = self.client.get(route, params=query or None, follow_redirects=True)
        return self

    def post(self, route, **fields):
        self.page = self.client.post(route, data=fields, follow_redirects=True)
        return self

    def preview(self, home="audits/portal/"):
        """Opens the preview of a publication, and returns the fields of its form."""
        return dict(re.findall(r'hidden" name="(\w+)" value="([^"]*)"', self.open(home + "publish").page.text))

    def publish(self, home="audits/portal/"):
        return self.post(home + "publish", **self.preview(home))

    def answer(self, action="save", card=None, **fields):
        """Answers the card on the page, or one that an earlier page showed."""
        return self.post(self.page.url.copy_with(query=None), **(card or self.card), action=action, **fields)
