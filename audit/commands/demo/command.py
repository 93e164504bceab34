"""The example that `label-audit demo` writes and audits."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from audit.commands.demo.corpus import synthesize
from audit.commands.run import run_audit
from audit.common.errors import AuditError
from audit.common.wording import quoted
from audit.config.loading import RunRequest
from audit.files.writing import replacing
from audit.model.report import Report

_CONFIG = "audit.toml"
_FRESH_CONFIG = "fresh-review.toml"
_MARKER = ".label-audit-demo"


@dataclass(frozen=True)
class EarlierRun:
    """A model from before the demo's candidate."""

    predictions: Path
    model: str


@dataclass(frozen=True)
class Demo:
    """The example, as it was written to disk."""

    config: Path
    earlier: list[EarlierRun]
    """Audit these first, in order, to give the demo a history."""

    @property
    def fresh_config(self) -> Path:
        """That of the same model's audit from no labels."""
        return self.config.with_name(_FRESH_CONFIG)


def write_demo(folder: Path) -> Demo:
    """Writes the example's files that are missing. None is ever replaced, so edits survive a second run."""
    corpus = synthesize()
    files: dict[str, pl.DataFrame | str] = {
        "catalog.parquet": corpus.catalog,
        "corrections/README.md": "Answered copies of mistakes.csv go here.\n",
        "truth.csv": corpus.truth.write_csv(),
        "synthetic-answers.csv": corpus.answers.write_csv(),
        **{f"predictions-{model}.parquet": scores for model, scores in corpus.predictions.items()},
        **{name: f"{_own_text(name)}\n{_own_text('guidelines.toml')}" for name in (_CONFIG, _FRESH_CONFIG)},
    }
    _claim(folder, [*files, "corrections", "reviews"])
    for name, content in files.items():
        if not (folder / name).exists():
            with replacing(folder / name) as draft:  # a file left half written would be kept by every later run
                if isinstance(content, str):
                    draft.write_text(content, encoding="utf-8")
                else:
                    content.write_parquet(draft)
    *earlier, _candidate = corpus.predictions
    return Demo(folder / _CONFIG, [EarlierRun(folder / f"predictions-{model}.parquet", model) for model in earlier])


def audit_earlier_models(demo: Demo) -> Iterator[Report]:
    """Gives the demo a history: audits each earlier model against the one before it, if there is one."""
    deployed = None
    for earlier in demo.earlier:
        config = RunRequest(str(demo.config), str(earlier.predictions), model=earlier.model, baseline=deployed).load()
        result = run_audit(config if deployed else config.model_copy(update={"baseline": None}))
        if result.cause:
            raise result.cause
        yield result.report
        deployed = str(earlier.predictions)


def _own_text(name: str) -> str:
    return Path(__file__).with_name(name).read_text(encoding="utf-8")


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
