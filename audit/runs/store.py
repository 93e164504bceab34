"""Storing a run. Everything is written aside first and then renamed into place, so it appears whole or not at all."""

import shutil
from contextlib import suppress
from pathlib import Path

import polars as pl

from audit.config.model import Config
from audit.errors import AuditError
from audit.report.html import render_report
from audit.report.model import Report
from audit.report.spreadsheet import write_mistakes
from audit.runs.disk import digest_files, flush, replace_file, reports_lock
from audit.runs.folders import DECISIONS, LATEST, MISTAKES, REPORT_HTML, REPORT_JSON, SUMMARY, audit_folder, run_ids
from audit.runs.journal import staging_folder
from audit.runs.retention import prune_decisions
from audit.runs.summary import summarise


def save_run(config: Config, report: Report, mistakes: pl.DataFrame | None, decisions: Path | None) -> Path:
    home = audit_folder(config)
    folder = home / report.run.id
    staging = staging_folder(home, report.run.id)
    try:
        _stage(staging, report, mistakes, decisions)
        with reports_lock(home):
            (staging / "run").rename(folder)
            if run_ids(home)[0] == folder.name:  # a run that began later may have ended sooner
                for name in LATEST:
                    (staging / name).replace(home / name)
            if config.baseline:
                with suppress(AuditError, OSError):  # when in doubt, keep everything
                    prune_decisions(home, config.baseline.keep, staging)
    finally:
        shutil.rmtree(staging, ignore_errors=True)
    return folder


def refresh_latest(home: Path) -> None:
    """Catches up after a run that was stopped between storing its folder and moving `latest`."""
    with reports_lock(home):
        newest = home / run_ids(home)[0]
        for name, original in LATEST.items():
            replace_file(home / name, (newest / original).read_bytes())


def _stage(staging: Path, report: Report, mistakes: pl.DataFrame | None, decisions: Path | None) -> None:
    """Takes all the space that the run needs, so that a full disk strikes before anything is visible."""
    folder = staging / "run"
    folder.mkdir(parents=True)
    (folder / REPORT_JSON).write_bytes(report.model_dump_json().encode() + b"\n")
    (folder / REPORT_HTML).write_bytes(render_report(report).encode())
    write_mistakes(mistakes, folder / MISTAKES)
    if decisions:
        shutil.move(decisions, folder / DECISIONS)
    summary = summarise(report, digest_files(folder / DECISIONS) if decisions else None)
    (folder / SUMMARY).write_bytes(summary.model_dump_json().encode() + b"\n")
    for name, original in LATEST.items():
        shutil.copyfile(folder / original, staging / name)
    for path in staging.rglob("*"):
        if path.is_file():
            flush(path)
