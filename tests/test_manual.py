"""The manual's links lead somewhere, its configs are valid, and its commands work."""

import re
import shlex
import shutil
import subprocess
import tomllib
from pathlib import Path

import pytest
from typer.main import get_command

from audit.commands.demo.command import audit_earlier_models, write_demo
from audit.config.schema import Config, CutoffFile
from flows.cli.app import app
from tests.support.portal import Portal
from tests.support.processes import COMMAND

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", ROOT / "reports/README.md", *sorted(ROOT.glob("docs/*.md"))]
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
NOT_RUN = re.compile(r"label-audit (ui|serve|trigger) |RUN_ID")  # which wait, or need a name filled in


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", page.read_text(encoding="utf-8"), re.DOTALL)


def commands(page):
    return [line for block in blocks(page, "sh") for line in block.splitlines()]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", page.read_text(encoding="utf-8"), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@each_page
def test_every_link_leads_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r"\]\(([^)#:]*)(?:#([^)]*))?\)", page.read_text(encoding="utf-8")):
        target = page.parent / file if file else page
        assert target.exists(), file
        assert not anchor or anchor in anchors(target), f"{file}#{anchor}"


@each_page
def test_every_example_is_a_valid_config_or_command(page):
    for document in map(tomllib.loads, blocks(page, "toml")):
        if "format" in document:
            CutoffFile.model_validate(document)
        else:
            Config.model_validate({"items": {"slices": ["archive"]}} | document)
    for line in (line for line in commands(page) if line.startswith("label-audit ") and "--help" not in line):
        _, name, *arguments = shlex.split(line, comments=True)
        get_command(app).commands[name].make_context(name, arguments)


def test_every_key_of_the_config_is_described():
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES[3:])
    sections = [Config, *filter(None, map(Config.subsection, Config.model_fields))]
    keys = {key for section in sections for key in section.model_fields}
    assert [key for key in keys if not re.search(rf"(^|[`\[ ]){key}([`\].]| +=)", text, re.MULTILINE)] == []


@pytest.fixture(scope="module")
def demo(tmp_path_factory):
    written = write_demo(tmp_path_factory.mktemp("manual"))
    list(audit_earlier_models(written))
    return written.config.parent


@pytest.mark.parametrize("guide", ["gate", "start", "monthly"])
def test_a_guides_commands_run_on_the_demo(demo, tmp_path, guide):
    folder = shutil.copytree(demo, tmp_path / "demo")
    environment = Portal(tmp_path / "elsewhere").environment()
    lines = [line for line in commands(ROOT / f"docs/{guide}.md") if not NOT_RUN.search(line)]
    assert len(lines) > 2
    for line in lines:
        program, *arguments = shlex.split(line, comments=True)
        command = [*(COMMAND if program == "label-audit" else [program]), *arguments]
        done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, check=False)
        expected = re.search(r"# exits (\d)", line)
        assert done.returncode == (int(expected[1]) if expected else 0), f"{line}\n{done.stdout}{done.stderr}"
