"""All that releases 0.1 and 0.2 stored in another form than today's. It is read as it is, and never written."""

from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import polars as pl
from pydantic import JsonValue, ValidationError

from audit.common.errors import DamageError
from audit.common.hashing import hash_texts
from audit.config.digest import setting_of
from audit.files.locations import AnyPath
from audit.model.records import Publication, PublicationEvent, Review
from audit.model.report import Report, digests_of
from audit.model.tag_set import HIGHEST_HASH, TagSet

_Line = TypeVar("_Line", Review, Publication)

# They had no log, but these files in each run's folder.
RECORD_FILES = {Review: "reviews.jsonl", Publication: "publications.jsonl"}


def records_in(folder: AnyPath, kind: type[_Line], read: Callable[[str], bytes]) -> list[_Line]:
    """The reviews or publications in a run's folder, whose files `read` reads. None was written without a line."""
    try:
        content = read(RECORD_FILES[kind])
    except FileNotFoundError:
        return []
    except OSError:
        content = b""
    with suppress(ValidationError):
        if lines := [kind.model_validate_json(line) for line in content.splitlines() if line.strip()]:
            return lines
    way_out = "delete it and review the run again" if kind is Review else "delete it"
    raise DamageError(f"{folder / RECORD_FILES[kind]} is empty or damaged. Restore it, or {way_out}.")


def as_event(publication: Publication, run_id: str, model: str | None) -> PublicationEvent:
    """A publication as the log would have it. Its id begins with its run's, and a plus."""
    own = f"{run_id}+{publication.at:%Y%m%dT%H%M%S%f}"
    return PublicationEvent(
        **dict(publication), event="published", id=own, kept=own, family=own, run=run_id, model=model
    )


def is_copy(publication: Publication, report: Report) -> bool:
    """Whether it went to another file than the config's."""
    return setting_of(report.run.config, "publish", "path") not in (None, publication.path)


def config_as_today(config: dict[str, JsonValue]) -> dict[str, JsonValue]:
    """A report's config without the default for `max_new` that 0.2 recorded."""
    truth = config.get("truth")
    if isinstance(truth, dict) and truth.get("max_new") == 0.1 and "random_sample" not in truth:
        return config | {"truth": truth | {"max_new": None}}
    return config


def tag_set_from_decisions(labels: list[str], files: list[AnyPath]) -> TagSet:
    """They kept no tag sets, but with [baseline] every item's decisions."""
    parts = []
    for file in files:
        decisions = pl.read_parquet(file.read_bytes())
        decisions = decisions.with_columns(key=hash_texts(decisions["id"]))
        tags = decisions.explode("tags", empty_as_null=False)
        positions = tags["tags"].replace_strict(labels, range(len(labels)), return_dtype=pl.Int64)
        part = TagSet(labels, HIGHEST_HASH, decisions["key"].to_numpy(), tags["key"].to_numpy(), positions.to_numpy())
        parts.append(TagSet.merge([part]))
    return TagSet.merge(parts)


def has_same_source(earlier: Report, report: Report) -> bool:
    """Whether a run cut the same predictions off at the same scores. Without decisions, nothing more is known."""
    cutoffs = {each.label: each.cutoff for each in report.labels}.items()
    is_cut_alike = earlier.rule == report.rule and all((each.label, each.cutoff) in cutoffs for each in earlier.labels)
    return bool(earlier.labels) and is_cut_alike and _predictions_of(earlier) == _predictions_of(report)


def _predictions_of(report: Report) -> list[str]:
    return sorted(digests_of(report.run.inputs, "predictions"))
