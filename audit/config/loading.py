"""Reading configs and cut-off files, with errors in the user's terms."""

import json
import os
import re
import tomllib
import unicodedata
from collections.abc import Mapping
from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path, PurePath
from typing import Any, TypeVar, get_origin

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from audit.common.encoding import guess_encoding
from audit.common.errors import AuditError, Problems
from audit.common.redaction import is_url, redact
from audit.common.wording import quote, suggestion
from audit.config.schema import Config, CutoffFile, DeployedConfig, Section
from audit.files.locations import AnyPath, absolute_location, as_path, real_location
from audit.model.report import Notices

ConfigSource = str | os.PathLike[str] | Mapping[str, Any]
SectionT = TypeVar("SectionT", bound=Section)

_PATH_KEYS = (
    "ledger",
    "predictions.path",
    "truth.path",
    "truth.corrections",
    "items.path",
    "baseline.path",
    "baseline.config",
    "publish.path",
    "publish.answers",
    "compute.scratch",
)
_REPLACED_KEYS = {"baseline.path": ("run",), "baseline.config": ("run", "path", "cutoff", "cutoffs")}


@dataclass(frozen=True)
class RunRequest:
    """What one run was asked to do: a config, and what replaces its keys. Prefect stores it as parameters."""

    config: str
    predictions: str | None = None
    truth: str | None = None
    model: str | None = None
    reports: str | None = None
    baseline: str | None = None
    dask: str | None = None
    baseline_config: str | None = None
    publish: bool = True

    def without_secrets(self) -> "RunRequest":
        """The same request without the credentials in its URLs."""
        urls: dict[str, Any] = {
            key: redact(each) for key, each in vars(self).items() if isinstance(each, str) and is_url(each)
        }
        return replace(self, **urls)

    def load(self) -> Config:
        """The config with the replacements made."""
        overrides = {
            "predictions.path": self.predictions,
            "predictions.model": self.model,
            "truth.path": self.truth,
            "reports": self.reports,
            "baseline.config": self.baseline_config,
            "baseline.path": self.baseline,
            "compute.dask": self.dask,
        }
        config = load_config(self.config, overrides)
        return (
            config
            if self.publish
            else config.model_copy(update={"publish": config.publish.model_copy(update={"path": None})})
        )


def load_config(source: ConfigSource, overrides: Mapping[str, str | os.PathLike[str] | None] | None = None) -> Config:
    """Reads a TOML file, or a mapping of its shape. `overrides` holds keys such as "truth.path" from the caller."""
    notices = Notices()
    folder: AnyPath
    if isinstance(source, Mapping):
        document = deepcopy(dict(source))
        folder = Path.cwd()
        origin = "the config"
    else:
        path = as_path(absolute_location(os.fspath(source), Path.cwd()))
        document = {"name": path.stem} | _read_toml(path, notices)
        folder = path.parent
        origin = path.name
    has_own_reports = "reports" in document
    _resolve_paths(document, folder)
    own_reports = document["reports"]
    given = {key: os.fspath(value) for key, value in (overrides or {}).items() if value is not None}
    _name_the_model(document, given)
    for key, value in given.items():
        _override(document, key, value)
    is_elsewhere = real_location(str(own_reports)) != real_location(str(document["reports"]))
    if has_own_reports and is_elsewhere:
        document.pop("reports_url", None)  # it leads to the config's own folder

    problems = Problems()
    cutoff_files = []
    for section in ("decision", "baseline"):
        with problems.gathering():
            cutoff_files += _inline_cutoff_file(document.get(section), folder, notices)
    with problems.gathering():
        cutoff_files += _inline_deployed_config(document.get("baseline"), notices)
    with problems.gathering():
        config = _validate(Config, document, origin)
    problems.raise_any()
    if len(set(cutoff_files)) < len(cutoff_files) and config.baseline and config.baseline.path:
        config.shared_cutoff_file.append(Path(cutoff_files[0]).name)
    config.notices.extend(notices)
    if is_elsewhere:
        config.replaced_reports.append(str(own_reports))
    if not isinstance(source, Mapping):
        predictions = given.get("predictions.path")
        config.arguments.extend(
            [redact(os.fspath(source)), *(["--predictions", redact(predictions)] if predictions else [])]
        )
    return config


def load_places(source: str) -> Config:
    """A config's name, reports folder and [publish], which serve whatever has happened to the rest of it."""
    path = as_path(absolute_location(source, Path.cwd()))
    document = {"name": path.stem} | _read_toml(path, Notices())
    _resolve_paths(document, path.parent)
    return _validate(
        Config, {key: document[key] for key in ("name", "reports", "publish") if key in document}, path.name
    )


def _name_the_model(document: dict[str, Any], given: dict[str, str]) -> None:
    """Other predictions than the config's are never shown under its model's name."""
    section = document.get("predictions")
    if "predictions.path" not in given or "predictions.model" in given or not isinstance(section, dict | None):
        return
    own = (section or {}).get("path")
    other = absolute_location(given["predictions.path"], Path.cwd())
    is_unnamed = not (section or {}).get("model")
    if real_location(str(own)) != real_location(other) if own else is_unnamed:
        path = PurePath(redact(other))
        is_vague = "*" in path.name or path.name == PurePath(str(own)).name
        given["predictions.model"] = f"{path.parent.name}/{path.name}" if is_vague else path.name


def _resolve_paths(document: dict[str, Any], folder: AnyPath) -> None:
    document.setdefault("reports", "reports")
    for section, _, key in (dotted.rpartition(".") for dotted in ("reports", *_PATH_KEYS)):
        table = document.get(section) if section else document
        location = table.get(key) if isinstance(table, dict) else None
        if isinstance(table, dict) and isinstance(location, str | Path) and location:
            # A config from Windows may spell its relative paths with backslashes.
            text = str(location)
            is_exact = "\\" not in text or (not is_url(text) and (folder / text).exists())
            table[key] = absolute_location(text if is_exact else text.replace("\\", "/"), folder)


def _override(document: dict[str, Any], dotted_key: str, value: str) -> None:
    section, _, key = dotted_key.rpartition(".")
    table = document.setdefault(section, {}) if section else document
    if isinstance(table, dict):
        for replaced in _REPLACED_KEYS.get(dotted_key, ()):
            table.pop(replaced, None)
        table[key] = absolute_location(value, Path.cwd()) if value and key in ("path", "reports", "config") else value


def _inline_cutoff_file(table: object, folder: AnyPath, notices: Notices) -> list[str]:
    """Replaces a section's `cutoffs` with the file that it names, if it names one, and returns that."""
    if not (isinstance(table, dict) and isinstance(table.get("cutoffs"), str)):
        return []
    path = as_path(absolute_location(table.pop("cutoffs"), folder))
    table["cutoffs"] = _read_cutoffs(path, notices)
    return [real_location(path)]


def _inline_deployed_config(baseline: object, notices: Notices) -> list[str]:
    """Replaces [baseline] config with what that file says of its model, and returns its file of cut-offs, if any."""
    if not (isinstance(baseline, dict) and isinstance(baseline.get("config"), str)):
        return []
    path = as_path(baseline.pop("config"))
    document = _read_toml(path, notices)
    _resolve_paths(document, path.parent)
    cutoff_files = _inline_cutoff_file(document.get("decision"), path.parent, notices)
    wanted = {key: document[key] for key in DeployedConfig.model_fields if key in document}
    deployed = _validate(DeployedConfig, wanted, f"the baseline's config {path.name}")
    if not baseline.setdefault("path", deployed.predictions.path):
        raise AuditError(f"The baseline's config {path.name} has no [predictions] path. Add it, or pass --baseline.")
    layout = deployed.predictions.model_copy(update={"path": None, "model": None})
    baseline["config"] = deployed.model_copy(update={"predictions": layout})
    return cutoff_files


def _read_cutoffs(path: AnyPath, notices: Notices) -> CutoffFile:
    if not path.exists():
        raise AuditError(f"There is no file {path}. Check the path, or drop `cutoffs` until `tune` has written it.")
    text = _read_text(path, notices)
    document = _cutoffs_in_json(text, path.name) if text.lstrip().startswith("{") else _parse_toml(text, path.name)
    if "cutoffs" not in document:
        raise AuditError(f"{path.name} has no [cutoffs] table. Write one with `label-audit tune --write`.")
    return _validate(CutoffFile, document, path.name)


def _cutoffs_in_json(text: str, name: str) -> dict[str, Any]:
    """An object with a number for each label, which may be the one object within another."""
    try:
        table = json.loads(text)
    except (ValueError, RecursionError) as error:
        raise AuditError(f"{name} is not valid JSON: {error}. Correct that line.") from None
    inner = [each for each in table.values() if isinstance(each, dict)]
    return {"cutoffs": inner[0] if len(inner) == 1 else table}


def _read_toml(path: AnyPath, notices: Notices) -> dict[str, Any]:
    return _parse_toml(_read_text(path, notices), path.name)


def _read_text(path: AnyPath, notices: Notices) -> str:
    try:
        raw = path.read_bytes()
    except OSError as error:
        raise AuditError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    encoding, doubt = guess_encoding(raw, path.name, "Save it as UTF-8.")
    if doubt:
        notices.add("encoding-guessed", doubt)
    return raw.decode(encoding).replace("\r\n", "\n").replace("\r", "\n")


def _parse_toml(text: str, name: str) -> dict[str, Any]:
    try:
        return tomllib.loads(text)
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        hint = "Put a path with backslashes in 'single quotes'." if "\\" in text else "Correct that line."
        at = re.search(r"line (\d+), column (\d+)", str(error))
        line, column = map(int, at.groups()) if at else (1, len(text) + 1)
        odd = text.split("\n")[line - 1][column - 1 : column]
        if not odd.isascii():
            hint = f"There is a {unicodedata.name(odd, 'foreign character').lower()} there. Type it again, plainly."
        raise AuditError(f"{name} is not valid TOML: {error}. {hint}") from None


def _validate(model: type[SectionT], document: dict[str, Any], origin: str) -> SectionT:
    try:
        return model.model_validate(document)
    except ValidationError as error:
        # Not chained: pydantic's own message repeats the input, which may hold secrets.
        raise AuditError(*(f"In {origin}, {_describe_error(model, found)}" for found in error.errors())) from None


def _describe_error(model: type[Section], error: ErrorDetails) -> str:
    keys = [key for key in error["loc"] if isinstance(key, str)]
    place = f"[{keys[0]}] {'.'.join(dict.fromkeys(keys[1:]))}" if len(keys) > 1 else f"`{''.join(keys)}`"
    if error["type"] == "extra_forbidden":
        return f"{place} is not a key. {_hint(model, keys)}"
    if error["type"] == "missing":
        return f"{place} is missing. Add it."
    if error["type"] == "value_error":
        return f"{place} {error['ctx']['error']}" if keys else str(error["ctx"]["error"])
    if keys == ["waivers"] and error["type"] == "list_type":
        return "`waivers` must be a list of tables. Begin each with [[waivers]], in double brackets."
    wanted = "should be a table" if error["type"] == "model_type" else error["msg"].removeprefix("Input ")
    given = "" if keys[0] == "notify" or isinstance(error["input"], dict | list) else f", not {quote(error['input'])}"
    return f"{place} {wanted[0].lower()}{wanted[1:]}{given}."


def _hint(model: type[Section], keys: list[str]) -> str:
    *parents, wrong = keys
    if "threshold" in wrong.casefold():
        return (
            "For the score at which yes begins, set [decision] cutoff. "
            "For the lowest acceptable precision or recall, set [minimums]."
        )
    homes = [name for name in model.model_fields if wrong in getattr(model.subsection(name), "model_fields", ())]
    if homes:
        return f"It belongs under {' or '.join(f'[{home}]' for home in homes)}."
    if parents and wrong in model.model_fields:
        return "It belongs at the top of the file, above the first table."
    remaining = iter(parents)
    for key in remaining:
        if get_origin(model.model_fields[key].annotation) is dict:
            next(remaining)  # a label's name
        model = model.subsection(key) or model
    return suggestion(wrong, model.model_fields)
