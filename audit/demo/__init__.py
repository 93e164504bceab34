"""The example that `label-audit demo` writes and audits."""

from dataclasses import dataclass
from pathlib import Path

import polars as pl

from audit.demo.corpus import synthesize
from audit.errors import AuditError
from audit.wording import quoted

_CONFIG = Path(__file__).with_name("audit.toml")
_MARKER = ".label-audit-demo"


@dataclass(frozen=True)
class EarlierRun:
    predictions: Path
    model: str


@dataclass(frozen=True)
class Demo:
    config: Path
    earlier: list[EarlierRun]
    """Audit these first, in order, to give the demo a history."""


def write_demo(folder: Path) -> Demo:
    """Writes the files that are missing. None is ever replaced, so edits survive a second run."""
    corpus = synthesize()
    files: dict[str, pl.DataFrame | str] = {
        "catalog.parquet": corpus.catalog,
        "truth.csv": corpus.truth.write_csv(),
        **{f"predictions-{model}.parquet": scores for model, scores in corpus.predictions.items()},
        _CONFIG.name: _CONFIG.read_text(encoding="utf-8"),
    }
    _claim(folder, list(files))
    for name, content in files.items():
        if not (folder / name).exists():
            _write_whole(folder / name, content)
    *earlier, _candidate = corpus.predictions
    return Demo(
        folder / _CONFIG.name, [EarlierRun(folder / f"predictions-{model}.parquet", model) for model in earlier]
    )


def _claim(folder: Path, names: list[str]) -> None:
    """Marks the folder as the demo's, unless someone else's files would be taken for its own."""
    if (folder / _MARKER).exists():
        return
    if folder.is_file():
        raise AuditError(f"{folder} is a file. Name a folder for the demo.")
    if taken := [name for name in names if (folder / name).exists()]:
        raise AuditError(f"{folder} already has {quoted(taken)}, which the demo did not write. Name another folder.")
    folder.mkdir(parents=True, exist_ok=True)
    (folder / _MARKER).write_text("`label-audit demo` wrote its synthetic example here.\n", encoding="utf-8")


def _write_whole(path: Path, content: pl.DataFrame | str) -> None:
    # A file left half written would be kept by every later run.
    partial = path.with_name(f"{_MARKER}.{path.name}")
    if isinstance(content, str):
        partial.write_text(content, encoding="utf-8")
    else:
        content.write_parquet(partial)
    partial.replace(path)
