"""Prefect's settings, read and set without importing Prefect, which takes longer than most audits."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from audit.common.errors import AuditError

LOOPBACK = "127.0.0.1"


def configured_api() -> str | None:
    """The URL that Prefect would use: from the environment, .env, prefect.toml, pyproject.toml or the profile."""
    return next(_values("PREFECT_API_URL", "api", "url"), _profile().get("PREFECT_API_URL")) or None


def state_folder() -> Path:
    """Makes and returns the folder in Prefect's home where label-audit keeps its locks and databases."""
    home = Path(next(_values("PREFECT_HOME", "home"), "") or "~/.prefect").expanduser().absolute()
    try:
        (home / "label-audit").mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise AuditError(
            f"Prefect cannot use {home}: {error.strerror}. Set PREFECT_HOME to a writable folder."
        ) from None
    return home / "label-audit"


def refuse_tracking() -> None:
    """Turns Prefect's usage reporting off, unless the environment says otherwise. Call it before the import."""
    os.environ.setdefault("DO_NOT_TRACK", "1")
    os.environ.setdefault("PREFECT_SERVER_ANALYTICS_ENABLED", "false")
    os.environ.setdefault("PREFECT_CLOUD_ENABLE_ORCHESTRATION_TELEMETRY", "false")


def prepare(*, verbose: bool) -> None:
    """Sets Prefect up for a command, which words its own messages. Prefect's log still reaches its API."""
    refuse_tracking()
    if not verbose:
        os.environ.setdefault("PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL", "CRITICAL")
    # Prefect's own patience with a server that has gone runs to minutes.
    os.environ.setdefault("PREFECT_CLIENT_MAX_RETRIES", "3")


def use_local_api(port: int) -> str:
    """Points Prefect at a server on loopback, past any proxy, and returns its URL."""
    for name in [name for name in os.environ if name.upper() == "PREFECT_API_URL"]:
        del os.environ[name]
    url = os.environ["PREFECT_API_URL"] = f"http://{LOOPBACK}:{port}/api"
    bypassed = os.environ.get("no_proxy") or os.environ.get("NO_PROXY")
    if bypassed != "*":
        os.environ["no_proxy"] = f"{bypassed},{LOOPBACK}" if bypassed else LOOPBACK
    return url


def _values(variable: str, *keys: str) -> Iterator[str]:
    """A setting's values outside the profiles, in Prefect's order of precedence."""
    yield from _in_any_case(variable, os.environ)
    if Path(".env").is_file():
        from dotenv import dotenv_values

        yield from _in_any_case(variable, dotenv_values(".env"))
    for file, table in (("prefect.toml", ()), ("pyproject.toml", ("tool", "prefect"))):
        if isinstance(value := _look_up(Path(file), *table, *keys), str):
            yield value


def _in_any_case(variable: str, variables: Mapping[str, str | None]) -> list[str]:
    """Of several spellings, Prefect takes the last."""
    return [value for name, value in variables.items() if name.upper() == variable and value is not None][-1:]


def _profile() -> dict[str, Any]:
    chosen = next(_values("PREFECT_PROFILES_PATH", "profiles_path"), "")
    path = Path(chosen or Path(os.environ.get("PREFECT_HOME") or "~/.prefect", "profiles.toml")).expanduser()
    active = os.environ.get("PREFECT_PROFILE") or _look_up(path, "active")
    return _look_up(path, "profiles", str(active)) or {}


def _look_up(path: Path, *keys: str) -> Any:
    try:
        text = path.read_text(encoding="utf-8", errors="replace")
        found: Any = tomllib.loads(text)
    except OSError:
        return None
    except tomllib.TOMLDecodeError as error:
        if path.name == "pyproject.toml" and "tool.prefect" not in text:
            return None
        raise AuditError(f"{path} holds Prefect's settings, but is not valid TOML: {error}. Correct it.") from None
    for key in keys:
        found = found.get(key) if isinstance(found, dict) else None
    return found
