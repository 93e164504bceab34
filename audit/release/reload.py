"""Reads a run's inputs again, and makes sure that they, and the rules for reading them, are still what it judged."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from audit.common.errors import AuditError
from audit.common.redaction import is_url
from audit.common.wording import quoted
from audit.compute.workspace import Workspace
from audit.config.digest import digest_config, own_path, resolved_config, setting_of
from audit.config.schema import Config, SourceSection
from audit.dataset.load import Dataset, load_dataset
from audit.model.report import Report, Run, digests_of

_AGAIN = "Audit again with `label-audit run`, and then publish."
_RULES = ("labels", "aliases", "parents", "decision", "predictions", "truth")
_STANDARDS = ("minimums", "waivers")
_CHANGES = {
    "decision": "The cut-offs, or other keys of [decision], have changed",
    **{key: f"The {key} have changed" for key in _STANDARDS},
}
# The corrections have digests.
_NOT_ABOUT_TAGS = ("corrections", "allow_biased", "allow_equal", "max_new", "random_sample")


def reload_inputs(config: Config, report: Report, tables: Mapping[str, object], workspace: Workspace) -> Dataset:
    """The dataset of a run, less its baseline. Raises if anything that bears on the tags has changed."""
    run = report.run
    _require_same(config, run, _RULES)
    sections = {role: _as_run(config, run, role) for role in ("predictions", "truth") if role not in tables}
    own_tables = {role: table for role, table in tables.items() if role != "baseline"}
    dataset = load_dataset(config.model_copy(update={**sections, "baseline": None}), workspace, own_tables)
    for role in ("predictions", "truth", "corrections", "design", "items", "ledger"):
        old = digests_of(run.inputs, role)
        new = digests_of(dataset.inputs, role)
        if old != new:
            changed = set(old) ^ set(new)
            names = dict.fromkeys(
                Path(file.path).name for file in run.inputs + dataset.inputs if file.sha256 in changed
            )
            raise AuditError(f"Since run {run.id}, the {role} changed ({quoted(names)}). {_AGAIN}")
    return dataset.at_cutoffs(report.cutoffs)


def require_same_standards(config: Config, run: Run) -> None:
    """Raises if the minimums or the waivers are no longer those by which the run was judged."""
    _require_same(config, run, _STANDARDS)


def changed_rules(config: Config, run: Run, keys: Iterable[str] = (*_RULES, *_STANDARDS)) -> list[str]:
    """A clause for each part of the config that bears on a run's tags, and has changed since."""
    now = resolved_config(config)
    changed = (key for key in keys if _digest_of(now, key) != _digest_of(run.config, key))
    return [_CHANGES.get(key, f"The config's `{key}` has changed") for key in changed]


def _require_same(config: Config, run: Run, keys: Iterable[str]) -> None:
    for change in changed_rules(config, run, keys):
        raise AuditError(f"{change} since run {run.id}. {_AGAIN}")


def _digest_of(config: Mapping[str, Any], key: str) -> str:
    value = config.get(key) or None
    if key == "truth" and value:
        value = {name: each for name, each in value.items() if name not in _NOT_ABOUT_TAGS}
    return digest_config({key: value})


def _as_run(config: Config, run: Run, role: str) -> SourceSection:
    """The run may have had a path of its own. The config's is tried where that is gone."""
    section: SourceSection = getattr(config, role)
    if setting_of(run.config, role, "path") is None:
        raise AuditError("That run audited a table in memory. Save it to a file and audit that, or set [publish] path.")
    path = own_path(run.config, config, role)
    is_usable = path and (is_url(path) or Path(path).parent.exists() or "*" in path)
    return section.model_copy(update={"path": path}) if is_usable or not section.path else section
