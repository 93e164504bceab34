"""What each release stored still opens whole. The folders beside this file are never edited; a new format adds one."""

import json
import tomllib
from pathlib import Path

import pytest

from audit.config.schema import CutoffFile
from audit.store.stored_run import StoredRun
from tests.support.reports import assert_holds

HERE = Path(__file__).parent
RUNS = sorted(file.parent for file in HERE.glob("format-*/reports/*/*/report.json"))


@pytest.mark.parametrize("folder", RUNS, ids=lambda folder: folder.name)
def test_every_key_of_every_run_is_read(folder):
    run = StoredRun.at(folder)
    records = {
        "report.json": [run.report],
        "summary.json": [run.summary],
        "reviews.jsonl": run.reviews,
        "publications.jsonl": run.publications,
    }
    for file in filter(Path.exists, (folder / name for name in records)):
        stored = [json.loads(line) for line in file.read_bytes().splitlines()]
        if file.name == "summary.json":
            stored[0].pop("tags", None)  # a digest of what the report holds too
        assert_holds([record.model_dump(mode="json") for record in records[file.name]], stored)


@pytest.mark.parametrize("file", sorted(HERE.glob("format-*/cutoffs.toml")), ids=lambda file: file.parent.name)
def test_every_key_of_the_cutoff_file_is_read(file):
    stored = tomllib.loads(file.read_text(encoding="utf-8"))
    assert_holds(CutoffFile.model_validate(stored).model_dump(), stored)
