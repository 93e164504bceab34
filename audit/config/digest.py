"""The config as a report records it, and a digest of its rules, by which the history marks that they changed."""

import posixpath
from pathlib import Path

from pydantic import JsonValue
from pydantic_core import to_jsonable_python

from audit.common.hashing import digest_json
from audit.common.redaction import is_url, redact
from audit.config.schema import BaselineSection, Config, Section

# These say where things are and when they run, and change with every model. They do not change how it is judged.
_INCIDENTAL = {"name", "reports", "reports_url", "ledger", "schedule", "notify", "publish", "compute", "path", "model"}
_FOR_READERS = {"guidelines", "show", "explain"}

# Stored digests cover these keys even at their defaults. Add none: any other key counts only once it is set.
_FORMAT_1_KEYS = """
    labels predictions truth items decision minimums costs baseline id columns tags separator label value sheet
    unscored unlisted blank unknown allow_biased weight reviewed corrections title link slices file_column
    cutoff cutoffs rule none_label none_wins format tuned_on goal fingerprint precision recall f1 min_count confidence
    micro macro any miss false_alarm chosen_by why run max_drop keep
"""


def resolved_config(config: Config) -> dict[str, JsonValue]:
    """The config as a report records it."""
    return {key: _without_secrets(value) for key, value in config.model_dump(mode="json").items()}


def setting_of(resolved: dict[str, JsonValue], section: str, key: str) -> str | None:
    """The text that a recorded config has for a key, if any."""
    table = resolved.get(section)
    value = table.get(key) if isinstance(table, dict) else None
    return value if isinstance(value, str) else None


def own_path(resolved: dict[str, JsonValue], config: Config, section: str) -> str | None:
    """The path that a run had for an input, unless that is the config's, even in a project that has since moved."""
    then = setting_of(resolved, section, "path")
    now = getattr(getattr(config, section), "path", None)
    if then is None or now is None:
        return then
    moved = moved_with_reports(then, resolved, redact(config.reports))
    if redact(now) in (then, moved):
        return None
    return moved if not (is_url(then) or Path(then).exists()) and Path(moved).exists() else then


def moved_with_reports(path: str, resolved: dict[str, JsonValue], reports: str) -> str:
    """Where a run's path would be, had it moved along with the folder that is now `reports`."""
    scheme, mark, folder = reports.rpartition("://")
    moved = posixpath.join(folder, posixpath.relpath(path, str(resolved.get("reports"))))
    return scheme + mark + posixpath.normpath(moved)


def digest_config(resolved: dict[str, JsonValue], schema: type[Section] = Config) -> str:
    """Digests a report's `run.config`. A key that a later version adds changes nothing while it has its default."""
    rules = _essential(_without_later_defaults(resolved, schema))
    return digest_json({key: _essential(value) if isinstance(value, dict) else value for key, value in rules.items()})


def _without_secrets(value: JsonValue) -> JsonValue:
    if isinstance(value, dict):
        return {key: _without_secrets(inner) for key, inner in value.items()}
    return redact(value) if isinstance(value, str) and is_url(value) else value


def _essential(table: dict[str, JsonValue]) -> dict[str, JsonValue]:
    return {key: value for key, value in table.items() if key not in _INCIDENTAL | _FOR_READERS}


def _without_later_defaults(table: dict[str, JsonValue], section: type[Section]) -> dict[str, JsonValue]:
    kept = {}
    for key, value in table.items():
        is_older = key in _FORMAT_1_KEYS.split() and (section, key) != (BaselineSection, "cutoff")
        if is_older or value != _default_of(section, key):
            inner = section.subsection(key) or section
            kept[key] = _without_later_defaults(value, inner) if isinstance(value, dict) else value
    return kept


def _default_of(section: type[Section], key: str) -> object:
    field = section.model_fields.get(key)
    default = field.get_default(call_default_factory=True) if field else None
    return to_jsonable_python(default, serialize_unknown=True)
